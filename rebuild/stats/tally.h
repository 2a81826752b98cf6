/* Counting guide posts on every core.
 *
 * Where a post falls depends on all the posts before it in its region, so Phoenix counts each region in one go. Here
 * each piece of a region is added up by itself, into spans of a small part of the width. The spans' sums then show
 * which of them hold a post, and only those are read again. A region narrower than the width needs no second look. */
#pragma once

#include "formats/guideposts/writer.h"
#include "rebuild/stats/repair.h"
#include "rebuild/stats/rules.h"
#include "rebuild/table/table.h"

struct post_tally;

struct row_total {
    uint64_t rows, bytes;
};

/* Borrows everything. The pieces are in key order, and each lies within one of the regions. */
struct post_tally *post_tally_new(const struct count_rules *rules, const struct table_piece *pieces, size_t piece_count,
                                  size_t region_count, const struct resources *resources);
void post_tally_free(struct post_tally *tally);

/* Takes every stored cell of a piece's next row, markers too, and drops cells from the row. Different pieces may be fed
 * on different threads. */
void post_tally_add(struct post_tally *tally, size_t piece, struct row *row);
/* Feeds every piece from the table. Without `repair`, which it borrows, unverified rows count as they are stored. */
bool post_tally_read(struct post_tally *tally, const struct table *table, const struct read_repair *repair,
                     struct error *error);
/* How many did. */
uint64_t post_tally_unverified(const struct post_tally *tally);

/* False if no region is wide enough for a post. */
bool post_tally_needs_table(const struct post_tally *tally);
/* Finds the posts in a table that holds the rows that were added, and writes every family. The table may be NULL if
 * it is not needed. Refuses posts that do not fit in memory. */
bool post_tally_resolve(struct post_tally *tally, const struct table *table, struct guideposts_writer *writer,
                        struct error *error);
/* All that was counted in each region, with what follows its last post. The caller frees the array. */
struct row_total *post_tally_region_totals(const struct post_tally *tally);
