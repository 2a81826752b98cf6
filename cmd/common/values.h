/* Times, durations, sizes and counts, as people type and read them. Times and durations are in milliseconds. */
#pragma once

#include "formats/base/clock.h"
#include "formats/base/error.h"

#include <stdint.h>

/* Each fails with STATUS_USAGE, and a message that shows what is accepted. */

/* Epoch milliseconds, @seconds, ISO 8601, "now", or a duration before now. The result is at least 1. */
bool parse_time(const char *text, int64_t *time, struct error *error);
/* "90s", "1.5h", "2 days", "1h30m", "PT5M" or "0". */
bool parse_duration(const char *text, int64_t *duration, struct error *error);
/* "4096", "512k", "1.5 GB", "2GiB". Every unit is a power of 1024, as in HBase and the JVM. */
bool parse_size(const char *text, uint64_t *size, struct error *error);
bool parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count, struct error *error);
/* Gives the position of the text among choices such as "text|json|cells", whatever its letter case. */
bool parse_choice(const char *text, const char *choices, int *position, struct error *error);

struct shown show_duration(int64_t duration); /* 2h 5m */
struct shown show_size(uint64_t size);        /* 1.5 GiB */
struct shown show_count(uint64_t count);      /* 1,234,567 */
