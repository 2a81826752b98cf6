/* SYSTEM.STATS, where Phoenix keeps guide posts. Cells are in family 0 under their column names.
 *
 *   TABLE                     LAST_STATS_UPDATE_TIME
 *   TABLE 00 FAMILY           the empty marker: GUIDE_POSTS_WIDTH is the width, and GUIDE_POSTS_ROW_COUNT is 0
 *   TABLE 00 FAMILY 00 KEY    a post: GUIDE_POSTS_WIDTH is its bytes, and GUIDE_POSTS_ROW_COUNT its rows */
#pragma once

#include "formats/guideposts/reader.h"
#include "formats/guideposts/writer.h"
#include "rebuild/output/hfiles.h"

/* Sets NULL if the sources lack the table. */
bool stored_posts_table(struct cluster *cluster, struct table **stats, struct error *error);
/* Writes what SYSTEM.STATS holds for one HBase table. `newest` is the highest timestamp among those rows' cells and
 * markers, or 0 if there are none. */
bool stored_posts_read(const struct table *stats, const char *table, struct guideposts_writer *writer, int64_t *newest,
                       struct error *error);
/* Writes the rows that put `posts` in place of `old`, in the families of `posts` only. The timestamp must be above the
 * old rows' newest. Without an output, it only checks that they can be written. */
bool stored_posts_replace(const struct guideposts *old, const struct guideposts *posts, int64_t timestamp,
                          struct piece_output *output, struct error *error);
