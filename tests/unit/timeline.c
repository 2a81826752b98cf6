#include "rebuild/run/timeline.h"
#include "rebuild/table/history.h"
#include "rebuild/table/visibility.h"
#include "tests/unit/support/support.h"

static int compare_cells(const void *a, const void *b) {
    return cell_compare(a, b);
}

static struct cell random_cell(struct random *random, uint64_t sequence) {
    static const uint8_t markers[] = {CELL_DELETE, CELL_DELETE, CELL_DELETE_FAMILY_VERSION, CELL_DELETE_COLUMN,
                                      CELL_DELETE_FAMILY};
    uint8_t type = random_below(random, 3) ? CELL_PUT : markers[random_below(random, COUNT_OF(markers))];
    bool of_family = type == CELL_DELETE_FAMILY || type == CELL_DELETE_FAMILY_VERSION;
    return (struct cell){.family = random_below(random, 4) ? BYTES("0") : BYTES("B"),
                         .qualifier = {(const uint8_t *)"ab", of_family ? 0 : random_below(random, 3)},
                         .timestamp = (int64_t)(sequence / 4 + random_below(random, 6)),
                         .sequence = sequence,
                         .origin = ORIGIN_IN_WINDOW,
                         .type = type};
}

Test(timeline, forgetting_versions_changes_no_state) {
    struct random random = {1};
    struct timeline timeline = {};
    struct row row = {}, got = {}, wanted = {};
    for (int round = 0; round < 300; round++) {
        row.cells.count = 0;
        for (uint64_t sequence = 1; sequence <= 40; sequence++)
            *vector_add(&row.cells) = random_cell(&random, sequence);
        vector_sort(&row.cells, compare_cells);
        timeline_start(&timeline, &row, BY_ARRIVAL);
        while (timeline_advance(&timeline)) {
            row_copy(&got, &timeline.past);
            row_copy(&wanted, &row);
            row_keep_if(&wanted, cell, cell->sequence < timeline.step.cells.items[0].sequence);
            row_keep_newest(&got);
            row_keep_newest(&wanted);
            bool same = got.cells.count == wanted.cells.count;
            for (size_t i = 0; same && i < got.cells.count; i++)
                same = got.cells.items[i].sequence == wanted.cells.items[i].sequence;
            if (!same)
                cr_assert_fail("round %d, step %zu", round, timeline.next);
        }
    }
    timeline_free(&timeline);
    vector_free(&row.cells);
    vector_free(&got.cells);
    vector_free(&wanted.cells);
}

Test(timeline, one_deleted_version_does_not_keep_all_the_others) {
    struct timeline timeline = {};
    struct row row = {};
    for (int time = 1000; time; time--)
        *vector_add(&row.cells) =
            (struct cell){.timestamp = time, .origin = ORIGIN_IN_WINDOW, .type = time == 500 ? CELL_DELETE : CELL_PUT};
    size_t most = 0;
    for (timeline_start(&timeline, &row, BY_TIMESTAMP); timeline_advance(&timeline);)
        most = MAX(most, timeline.past.cells.count);
    cr_assert_eq(most, 2);
    timeline_free(&timeline);
    vector_free(&row.cells);
}

Test(timeline, a_wide_row_yields_the_first_cell_of_any_column) {
    struct row row = {};
    for (int i = 0; i < 300; i++)
        *vector_add(&row.cells) = (struct cell){.qualifier = bytes_of(text_of("%03d", i / 3 * 2))};
    for (int column = 0; column < 200; column++)
        cr_assert_eq(row_find(&row, BYTES(""), bytes_of(text_of("%03d", column))),
                     column % 2 ? nullptr : &row.cells.items[column / 2 * 3]);
    vector_free(&row.cells);
}

Test(timeline, a_huge_row_is_sorted_stably_in_little_room) {
    struct random random = {1};
    struct row_sorter sorter = {};
    struct row row = {};
    for (size_t i = 0; i < 150000; i++)
        row_sorter_add(&sorter, &row,
                       &(struct cell){.timestamp = (int64_t)random_below(&random, 999), .value.size = i});
    row_sort(&sorter, &row);
    size_t misplaced = 0;
    for (const struct cell *cell = row.cells.items; cell < vector_last(&row.cells); cell++)
        misplaced += cell->timestamp == cell[1].timestamp ? cell->value.size >= cell[1].value.size
                                                          : cell->timestamp < cell[1].timestamp;
    cr_assert_eq(misplaced, 0);
    cr_assert_lt(sorter.spare.capacity, row.cells.count / 2);
    row_sorter_free(&sorter);
    vector_free(&row.cells);
}
