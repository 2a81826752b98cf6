/* What a reader sees of a row's stored cells. Each function drops cells in place. */
#pragma once

#include "formats/cell.h"

/* Leaves every version that no marker hides, and of equal keys only the winner. */
void row_keep_unhidden(struct row *row);
/* Leaves only the newest of those in each column. */
void row_keep_newest(struct row *row);
/* Drops cells older than the row's newest put in this column, as readers of a consistent index do. */
void row_drop_older_than_column(struct row *row, struct bytes family, struct bytes qualifier);
/* The first cell of this column, or NULL. */
const struct cell *row_find(const struct row *row, struct bytes family, struct bytes qualifier);
