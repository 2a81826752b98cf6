#include "rebuild/table/flushes.h"

#include "rebuild/table/row_sort.h"
#include "tests/unit/support/cases.h"

/* Takes events in their order: "|" is a flush and "*" a compaction. The others are a kind, a column and a digit for the
 * timestamp. The kinds are p for a put, and for markers c and f with older versions, or C and F without. */
static bool depends(const char *events) {
    static const uint8_t types[] = {['p'] = CELL_PUT,
                                    ['c'] = CELL_DELETE_COLUMN,
                                    ['C'] = CELL_DELETE,
                                    ['f'] = CELL_DELETE_FAMILY,
                                    ['F'] = CELL_DELETE_FAMILY_VERSION};
    struct region region = {};
    struct row row = {};
    struct row_sorter sorter = {};
    uint64_t sequence = 1;
    for (const char *at = events; *at; at += strcspn(at, " "), at += *at == ' ', sequence++) {
        if (*at == '|') {
            *vector_add(&region.flushes) = sequence;
        } else if (*at == '*') {
            region.last_compaction = sequence;
        } else {
            /* Column z is in a family of its own. */
            struct cell cell = {at[1] == 'z' ? BYTES("Z") : BYTES("0"),
                                {(const uint8_t *)at + 1, *at != 'f' && *at != 'F'},
                                .timestamp = at[2] - '0',
                                .sequence = sequence,
                                .type = types[(uint8_t)*at]};
            row_sorter_add(&sorter, &row, &cell);
        }
    }
    row_sort(&sorter, &row);
    bool result = row_depends_on_flushes(&row, &region);
    row_sorter_free(&sorter);
    vector_free(&row.cells);
    vector_free(&region.flushes);
    return result;
}

Test(flushes, matter_only_where_they_part_a_marker_from_its_put) {
    static const char *const doubtful[] = {
        "fa5 | * pa3", "ca5 | pa5 *", "Ca5 | * pa5", "fz5 pa1 | * pz3", "pa1 pa2 | Ca2", "pb1 | pb2 | * Fb2",
    };
    static const char *const certain[] = {
        "pa3 | * fa5",     "fa5 pa3 | *",   "fa5 | pa3",     "* fa5 | pa3", "fa5 | * pa6",       "fa5 | * pz3",
        "fa5 | * pa3 pa6", "ca5 | * pb3",   "Ca5 | * pa4",   "pa2 | Ca2",   "fa5 | * pa3 fa7",   "pa1 pa2 Ca2 | *",
        "pa1 pa2 | Ca1",   "pa1 pa2 | ca2", "pa1 pb2 | Fb2", "Fa5 | * pa4", "pa1 pa2 | Ca2 fa1",
    };
    for (size_t i = 0; i < COUNT_OF(doubtful); i++)
        cr_expect(depends(doubtful[i]), "%s", doubtful[i]);
    for (size_t i = 0; i < COUNT_OF(certain); i++)
        cr_expect_not(depends(certain[i]), "%s", certain[i]);
}

Test(flushes, a_put_under_a_compacted_marker_needs_the_tables_files) {
    struct run run = run_on_case(unpack_case("compacted-wals-only"), "rebuild", "-o out --method full");
    cr_assert_eq(run.status, STATUS_REFUSED, "%s", run.err);
    assert_contains(run.err, "the row 'again' of SHOP.ORDERS has a delete marker whose effect depends");
}
