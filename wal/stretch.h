/* The summary of one stretch of a segment. Private to wal/. */
#pragma once

#include "wal/survey.h"

struct stretch_span {
    const char *region, *table;
    struct wal_span span; /* without its place */
};

struct stretch_marker {
    size_t span; /* an index */
    struct wal_marker marker;
};

/* Owns its vectors; their strings are in the arena that it was skimmed into. */
struct wal_stretch {
    uint64_t from, to;   /* its entries start between these cuts */
    uint64_t start, end; /* where they were found to start and end */
    enum wal_ending ending;
    bool sound; /* it was skimmed without a fault */
    uint64_t entries;
    int64_t first_time, last_time; /* the write times of its first and last entries */
    VECTOR(struct stretch_span) spans;
    VECTOR(struct stretch_marker) markers;
};

typedef VECTOR(struct wal_stretch) wal_stretches;

enum { STRETCH_SIZE = 4 << 20 };
#define STRETCH_START_UNKNOWN UINT64_MAX

/* Summarises the entries from `start` up to the stretch's `to`, or as many as precede a fault. An unknown start is
 * guessed. A thorough skim also expands values. */
bool wal_stretch_skim(struct wal_stretch *stretch, struct wal_input input, uint64_t start, bool thorough,
                      struct arena *arena, struct error *error);
/* Frees what was found, and keeps the cuts. */
void wal_stretch_clear(struct wal_stretch *stretch);
void wal_stretches_free(wal_stretches *stretches);
