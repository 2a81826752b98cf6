/* Whether a region has all the files that its WAL markers name. */
#pragma once

#include "rebuild/table/model.h"

/* Refuses a file that is absent, unless other files or the WALs hold its cells. Call it before dropping the inputs of
 * compactions. */
bool files_check_present(const struct region *region, struct error *error);
/* The highest id in the files of a family that, by a marker, was flushed after its folder was copied; the lowest such,
 * or UINT64_MAX if there is none. */
uint64_t files_behind_from(const struct region *region);
/* Refuses a bulk load after this id whose file is no longer there as it was loaded: its cells are in no WAL. `region`
 * is the live one that has the rows now; `log` may be an ancestor's. */
bool files_check_loads(const struct region *region, const struct region_log *log, uint64_t after, struct error *error);
