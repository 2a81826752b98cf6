#include "rebuild/table/visibility.h"

#include "rebuild/table/expiry.h"
#include "rebuild/table/row_sort.h"
#include "tests/unit/support/cases.h"
#include "tests/unit/support/indexes.h"

#include <ctype.h>

Test(visibility, agrees_with_a_naive_reader_on_random_rows) {
    static const char *const names[] = {"", "a", "ab"};
    static const uint8_t types[] = {CELL_PUT,           CELL_PUT,           CELL_PUT,
                                    CELL_PUT,           CELL_PUT,           CELL_DELETE,
                                    CELL_DELETE_COLUMN, CELL_DELETE_FAMILY, CELL_DELETE_FAMILY_VERSION};
    struct random random = {1};
    struct row_sorter sorter = {};
    for (size_t round = 0; round < 3000; round++) {
        struct row row = {};
        cell_list written = {};
        for (uint64_t sequence = 1, count = random_below(&random, 16); sequence <= count; sequence++) {
            struct cell cell = {.family = bytes_of(names[1 + random_below(&random, 2)]),
                                .timestamp = (int64_t)random_below(&random, 6) - 1,
                                .sequence = sequence,
                                .type = types[random_below(&random, COUNT_OF(types))]};
            bool of_family = cell.type == CELL_DELETE_FAMILY || cell.type == CELL_DELETE_FAMILY_VERSION;
            cell.qualifier = bytes_of(names[of_family ? 0 : random_below(&random, 3)]);
            row_sorter_add(&sorter, &row, &cell);
            *vector_add(&written) = (struct listed_cell){BYTES("r"), cell};
        }
        row_sort(&sorter, &row);
        if (round % 2)
            row_keep_unhidden(&row);
        row_keep_newest(&row);
        cell_list expected = {};
        visible_cells(&written, &expected);
        bool same = row.cells.count == expected.count;
        for (size_t i = 0; same && i < expected.count; i++)
            same = row.cells.items[i].sequence == expected.items[i].cell.sequence;
        cr_assert(same, "round %zu", round);
        vector_free(&row.cells);
        vector_free(&written);
        vector_free(&expected);
    }
    row_sorter_free(&sorter);
}

/* Takes "QUALIFIER@SECONDS ..." in order, and gives back what is seen at second 1000 with a TTL of 100. A capital
 * stands for a marker on that column, and a `t` has the tags. A "?" follows what depends on whether markers count. */
static const char *seen(const char *cells, bool whole_rows, const char *min_versions, struct bytes tags) {
    struct setting settings[] = {{"TTL", "100"}, {"MIN_VERSIONS", min_versions}};
    struct family_descriptor family = {BYTES("0"), {settings, COUNT_OF(settings)}};
    struct table_descriptor table = {.families = {&family, 1}};
    struct expiry expiry = expiry_of(&table, whole_rows ? BYTES("0") : BYTES(""), BYTES("_"));
    struct row row = {};
    for (char *at = (char *)cells; *at; at += *at == ' ') {
        struct cell *cell = vector_add(&row.cells);
        *cell = (struct cell){BYTES("0"), bytes_of(text_of("%c", tolower(*at))),
                              .type = isupper(*at) ? CELL_DELETE_COLUMN : CELL_PUT};
        cell_set_tags(cell, *at == 't' ? tags : BYTES(""));
        cell->timestamp = strtoll(at + 2, &at, 10) * 1000;
    }
    expiry.markers_may_count = true;
    bool certain = row_keep_current(&row, &expiry, 1000 * 1000LL);
    const char *text = "";
    vector_each (cell, &row.cells)
        text = text_of("%s%s%c@%d", text, *text ? " " : "", cell->qualifier.data[0], (int)(cell->timestamp / 1000));
    vector_free(&row.cells);
    expiry_free(&expiry);
    return certain ? text : text_of("%s?", text);
}

Test(expiry, cells_expire_one_by_one_in_hbase) {
    cr_assert_str_eq(seen("_@950 a@900 b@899", false, "0", BYTES("")), "_@950 a@900");
    cr_assert_str_eq(seen("_@950 b@899 b@10", false, "1", BYTES("")), "_@950 b@899");
    struct bytes ten_seconds = BYTES("\0\x09\x08\0\0\0\0\0\0\x27\x10");
    cr_assert_str_eq(seen("t@995 t@980", false, "0", ten_seconds), "t@995");
    cr_assert_str_eq(seen("a@980 t@980", false, "0", ten_seconds), "a@980");
}

Test(expiry, rows_expire_whole_from_phoenix_5_2) {
    cr_assert_str_eq(seen("_@899 a@899", true, "0", BYTES("")), "");
    cr_assert_str_eq(seen("_@950 _@860 _@770 a@770", true, "0", BYTES("")), "_@950 a@770");
    cr_assert_str_eq(seen("_@950 _@770 a@770 b@950", true, "0", BYTES("")), "_@950 b@950");
}

/* As Phoenix 5.2.1 shows rows written through HBase's own client. */
Test(expiry, any_version_keeps_a_whole_row_alive) {
    static const char *const rows[][2] = {
        {"_@950 _@770 a@770 b@950 b@860", "_@950 a@770 b@950"},
        {"_@950 a@950 B@2000", "_@950 a@950"},
        {"_@899 a@899 b@950", ""},
        {"a@870 b@950", "a@870 b@950"},
        {"a@770 b@950", "b@950"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        cr_expect_str_eq(seen(rows[i][0], true, "0", BYTES("")), rows[i][1], "%s", rows[i][0]);
}

/* Phoenix 5.2.1 shows `a`. By their source, 5.2.2 and 5.3 do not, as they look for pauses with ordinary scans. */
Test(expiry, markers_and_hidden_puts_may_bridge_a_pause) {
    cr_expect_str_eq(seen("_@950 _@770 a@770 B@950 b@860", true, "0", BYTES("")), "_@950?");
    cr_expect_str_eq(seen("_@950 _@770 a@770 B@860", true, "0", BYTES("")), "_@950?");
    cr_expect_str_eq(seen("_@950 _@770 a@770 B@840", true, "0", BYTES("")), "_@950");
    cr_expect_str_eq(seen("_@950 _@770 a@950 a@770 B@860", true, "0", BYTES("")), "_@950 a@950");
}

Test(expiry, a_row_that_the_releases_show_differently_is_refused) {
    const char *folder = unpack_case("bridged-pause");
    static const char *const methods[] = {"replay --overlap 1ms", "reconcile", "full"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        struct run run = run_on_case(folder, "rebuild", text_of("-o out --method %s", methods[i]));
        assert_status(run, STATUS_REFUSED);
        assert_contains(text_of("%s%s", run.out, run.err), "the row 'bridged' needs an UPSERT");
    }
}

/* As HBase 2.5 shows it. */
Test(expiry, a_put_past_its_own_ttl_uncovers_its_equal) {
    struct cell cells[] = {{BYTES("0"), BYTES("q"), BYTES("later"), nullptr, 980, 2, .type = CELL_PUT},
                           {BYTES("0"), BYTES("q"), BYTES("earlier"), nullptr, 980, 1, .type = CELL_PUT}};
    cell_set_tags(&cells[0], BYTES("\0\x09\x08\0\0\0\0\0\0\0\x0A"));
    struct row row = {.cells = {cells, COUNT_OF(cells), COUNT_OF(cells)}};
    row_keep_current(&row, &(struct expiry){}, 1000);
    cr_assert(row.cells.count == 1 && bytes_equal(cells[0].value, BYTES("earlier")));
}
