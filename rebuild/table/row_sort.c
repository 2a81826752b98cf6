#include "rebuild/table/row_sort.h"

/* Merges two neighbouring runs in place, from the back, with only the second copied aside. */
static void merge_pair(struct row_sorter *sorter, struct cell *cells, size_t first, size_t middle, size_t end) {
    size_t waiting = end - middle;
    vector_reserve(&sorter->spare, waiting);
    struct cell *aside = memcpy(sorter->spare.items, cells + middle, waiting * sizeof *cells);
    const struct cell *right = aside + waiting;
    const struct cell *left = cells + middle;
    struct cell *to = cells + end;
    while (right != aside && left != cells + first)
        *--to = cell_precedes(right - 1, left - 1) ? *--left : *--right;
    while (right != aside)
        *--to = *--right;
}

static void reverse(struct cell *cells, size_t from, size_t end) {
    for (; from + 1 < end; from++, end--) {
        struct cell moved = cells[from];
        cells[from] = cells[end - 1];
        cells[end - 1] = moved;
    }
}

/* Where the second run is long, its first half trades places with the cells of the first that belong after that, which
 * leaves two smaller merges. So a huge row needs no second copy of itself. */
// NOLINTNEXTLINE(misc-no-recursion)
static void merge_runs(struct row_sorter *sorter, struct cell *cells, size_t first, size_t middle, size_t end) {
    enum { MOST_ASIDE = 1 << 15 };
    if (end - middle <= MOST_ASIDE) {
        merge_pair(sorter, cells, first, middle, end);
        return;
    }
    size_t half = middle + (end - middle) / 2;
    size_t cut = first;
    for (size_t above = middle; cut < above;) {
        size_t probe = cut + (above - cut) / 2;
        if (cell_precedes(&cells[half], &cells[probe]))
            above = probe;
        else
            cut = probe + 1;
    }
    reverse(cells, cut, middle);
    reverse(cells, middle, half);
    reverse(cells, cut, half);
    merge_runs(sorter, cells, first, cut, cut + half - middle);
    merge_runs(sorter, cells, cut + half - middle, half, end);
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
                merge_runs(sorter, row->cells.items, first, ends[i], end);
            ends[i / 2] = first = end;
        }
    }
    sorter->starts.count = 0;
}

void row_sorter_free(struct row_sorter *sorter) {
    vector_free(&sorter->starts);
    vector_free(&sorter->spare);
}
