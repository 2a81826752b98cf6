/* Regions that went back to an earlier state, as when a snapshot is restored. The WALs still hold the edits that this
 * undid. Only an opening shows it: at that moment a region is exactly the files that the marker lists. */
#pragma once

#include "rebuild/table/log.h"

/* As log_collect, but without the entries from before the region's ids last started again. Sets `restart_time` and
 * `restored`. */
bool region_collect_log(const struct table *table, struct region *region, struct error *error);
/* The newest opening at which the log shows that files were put back or taken away, or NULL. */
const struct wal_marker *log_last_restoration(const struct region_log *log, const char *region);
/* Ids start again above the files' where a region's folder is made anew, as by a clone under the table's own name, and
 * where it opens after a crash without its WAL. Returns the time of the newest such opening, or 0. */
int64_t log_restart_time(const struct region_log *log);
