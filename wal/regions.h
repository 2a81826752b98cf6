/* Gathers the stretches' summaries by region. Private to wal/. */
#pragma once

#include "wal/stretch.h"

/* NULL is the empty index. */
struct region_index;

/* The stretch's strings must outlive the index. */
bool region_index_add(struct region_index **index, const struct wal_stretch *stretch, size_t chain, size_t segment,
                      struct error *error);
/* Sorts each region's spans and markers, and makes the survey list the regions. */
void region_index_publish(struct region_index *index, struct wal_survey *survey);
const struct wal_region *region_index_find(struct region_index *index, const char *name);
void region_index_free(struct region_index **index);
