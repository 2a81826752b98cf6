/* Sorts files into chains of segments by their names. Private to wal/. */
#pragma once

#include "wal/part.h"

typedef VECTOR(struct wal_part) wal_parts;

/* Fills in the survey's chains, and appends a part for each segment, in the same order. */
void wal_chains_build(const wal_copies *files, struct wal_survey *survey, wal_parts *parts, struct arena *arena);
