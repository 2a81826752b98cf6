/* Puts a row's cells in order, given where they already are. */
#pragma once

#include "formats/cell.h"

/* Reusable room. A zeroed one is ready. */
struct row_sorter {
    VECTOR(size_t) starts;
    VECTOR(struct cell) spare;
};

/* cell_compare, with the higher origin first among equals. */
[[gnu::always_inline]] static inline bool cell_precedes(const struct cell *a, const struct cell *b) {
    int order = cell_compare(a, b);
    return order ? order < 0 : a->origin > b->origin;
}

/* The cells from this position on may not continue the order of those before it. */
static inline void row_sorter_break(struct row_sorter *sorter, size_t position) {
    if (position && !(sorter->starts.count && *vector_last(&sorter->starts) == position))
        *vector_add(&sorter->starts) = position;
}

/* Appends a cell that may belong anywhere. */
static inline void row_sorter_add(struct row_sorter *sorter, struct row *row, const struct cell *cell) {
    if (row->cells.count && cell_precedes(cell, vector_last(&row->cells)))
        row_sorter_break(sorter, row->cells.count);
    *vector_add(&row->cells) = *cell;
    row->plain = false;
}

void row_sorter_merge(struct row_sorter *sorter, struct row *row);

/* Sorts the row, and forgets the breaks. */
static inline void row_sort(struct row_sorter *sorter, struct row *row) {
    if (sorter->starts.count)
        row_sorter_merge(sorter, row);
}

void row_sorter_free(struct row_sorter *sorter);
