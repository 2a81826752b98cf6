/* A copy of a running region may have one family's newest flush but not another's. If the WALs end before that flush,
 * its rows would be mixtures that never existed, and an index row made from one could outlive the real ones. */
#pragma once

#include "rebuild/table/model.h"

/* Leaves out such flushes, so that the region is as of the WALs' end, and lowers its `rewound_to`. Refuses if they have
 * been compacted with older files. Needs the region's log and `complete_until`. */
bool region_undo_tearing(struct region *region, struct error *error);
