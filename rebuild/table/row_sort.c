#include "rebuild/table/row_sort.h"

/* Merges two neighbouring runs in place, from the back, with only the second copied aside. */
static void merge_pair(struct row_sorter *sorter, struct cell *cells, size_t first, size_t middle, size_t end) {
    size_t waiting = end - middle;
    vector_reserve(&sorter->spare, waiting);
    struct cell *aside = memcpy(sorter->spare.items, cells + middle, waiting * sizeof *cells);
    while (waiting && middle > first)
        cells[--end] = cell_precedes(&aside[waiting - 1], &cells[middle - 1]) ? cells[--middle] : aside[--waiting];
    for (size_t i = 0; i < waiting; i++)
        cells[first + i] = aside[i];
}

void row_sorter_merge(struct row_sorter *sorter, struct row *row) {
    /* Each start is also the end of the run before it. */
    *vector_add(&sorter->starts) = row->cells.count;
    size_t *ends = sorter->starts.items;
    for (size_t runs = sorter->starts.count; runs > 1; runs = (runs + 1) / 2) {
        size_t first = 0;
        for (size_t i = 0; i < runs; i += 2) {
            size_t end = ends[MIN(i + 1, runs - 1)];
            if (end > ends[i])
                merge_pair(sorter, row->cells.items, first, ends[i], end);
            ends[i / 2] = first = end;
        }
    }
    sorter->starts.count = 0;
}

void row_sorter_free(struct row_sorter *sorter) {
    vector_free(&sorter->starts);
    vector_free(&sorter->spare);
}
