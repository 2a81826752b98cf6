/* What a reader sees of a row's stored cells. Each function drops cells in place. */
#pragma once

#include "formats/cell.h"

/* Leaves every version that no marker hides, and of equal keys only the winner. */
void row_keep_unhidden(struct row *row);
/* Leaves only the newest of those in each column. */
void row_keep_newest(struct row *row);
/* The same as a copy, as if the cells with any of these bits in their origin were not there. */
void row_copy_newest(struct row *to, const struct row *from, uint32_t ignored_origins);
/* Drops cells older than the row's newest put in this column, as readers of a consistent index do. */
void row_drop_older_than_column(struct row *row, struct bytes family, struct bytes qualifier);

void row_drop_older_than(struct row *row, int64_t timestamp);
/* Of puts and markers alike; INT64_MIN for a row without cells. */
int64_t row_newest_timestamp(const struct row *row);
/* The copy borrows the same bytes. */
void row_copy(struct row *to, const struct row *from);

/* Keeps the cells for which the condition holds; in it, `cell` names a pointer to each. */
#define row_keep_if(row, cell, condition)                                                                              \
    do {                                                                                                               \
        struct cell *kept_ = (row)->cells.items;                                                                       \
        vector_each (cell, &(row)->cells) {                                                                            \
            if (!(condition))                                                                                          \
                continue;                                                                                              \
            if (kept_ != (cell))                                                                                       \
                *kept_ = *(cell);                                                                                      \
            kept_++;                                                                                                   \
        }                                                                                                              \
        (row)->cells.count = (size_t)(kept_ - (row)->cells.items);                                                     \
    } while (0)
