/* The picture of which times each server's segments cover. */
#pragma once

#include "wal/survey.h"

/* The times that a segment is known to cover. Both are 0 if it shows none. */
int64_t segment_start(const struct wal_segment *segment);
int64_t segment_end(const struct wal_segment *segment);

void print_coverage(const struct wal_survey *survey, const wal_gaps *losses);
