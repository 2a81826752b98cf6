/* WALs alone show every write, but not what flushes and compactions dropped. That rarely changes what a reader sees:
 * only where a marker was dropped before a backdated put that it would hide, or an old version before a marker that
 * would uncover it. */
#pragma once

#include "rebuild/table/model.h"

/* Sets the flushes of each region of a table without files, from its log and its ancestors'. */
void table_find_flushes(struct table *table);
/* Whether what a reader sees of this sorted row may depend on the region's flushes. */
bool row_depends_on_flushes(const struct row *row, const struct region *region);
