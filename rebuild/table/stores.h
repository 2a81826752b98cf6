/* A region's HFiles. */
#pragma once

#include "rebuild/table/model.h"

/* Opens the files of every region, on all threads. */
bool stores_open(struct table *table, struct error *error);
/* The same for one region. Call stores_close even after a failure. */
bool stores_open_region(const struct table_descriptor *descriptor, struct region *region, struct error *error);
void stores_close(struct region *region);
/* Leaves out the inputs of finished compactions, which linger beside their outputs. Needs the region's log. */
void stores_drop_compacted(struct region *region);

/* Sets `flushed` from the files. */
void store_find_flushed(struct store *store);
/* The file that the store lists under this name, or NULL. */
const struct store_file *store_find_file(const struct store *store, const char *name);
/* The highest sequence id that any of the region's files has. */
uint64_t region_flushed(const struct region *region);
/* A time before which the edits after this id cannot have been written. */
int64_t region_time_after(const struct region *region, uint64_t sequence);
