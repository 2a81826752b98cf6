/* Guide posts in an output folder: stats/TABLE.csv, stats/TABLE.guideposts, and an HFile for SYSTEM.STATS. */
#pragma once

#include "formats/guideposts/reader.h"
#include "rebuild/table/cluster.h"

#include <jansson.h>

/* Writes the files for posts that were opened from an image, and adds them and an element of "statistics" to the
 * manifest. `as_of` is the time up to which the table was counted, or 0.
 *
 * New posts beside old ones would be counted twice. So where the sources do not show all the old ones, there is no
 * HFile, and `kept` is set to a text in the arena that says why; otherwise it is NULL. */
bool posts_publish(struct cluster *cluster, const struct guideposts *posts, int64_t as_of, const char *folder,
                   json_t *manifest, struct arena *arena, const char **kept, struct error *error);
