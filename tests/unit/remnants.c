/* Index rows that pass for right at first sight. The case's .tsv files show Phoenix 5.2.1 matching a value that was set
 * to NULL, and deleting the rows of an uncovered index that are older or newer than their data rows. */
#include "formats/base/buffer.h"
#include "tests/unit/support/cases.h"

/* Each cell that HBase would return of the rows that end so, with its timestamp or its value. */
static const char *stored_text(const char *folder, const char *when, const char *output, const char *table,
                               const char *id, bool timestamps) {
    cell_list cells = {};
    cell_list visible = {};
    cell_list_add(&cells, parse_cells(read_text(text_of("%s/%s/%s.cells", folder, when, table))));
    if (output)
        cell_list_load(&cells, text_of("%s/%s", folder, output), table);
    visible_cells(&cells, &visible);
    struct buffer text = {};
    vector_each (listed, &visible) {
        if (!memmem(listed->row.data, listed->row.size, id, strlen(id)))
            continue;
        buffer_add_escaped(&text, listed->cell.qualifier);
        if (timestamps)
            buffer_printf(&text, "@%lld", (long long)listed->cell.timestamp);
        else
            buffer_add_escaped(&text, listed->cell.value);
        buffer_add_byte(&text, '\n');
    }
    const char *kept = text_of("%s", buffer_text(&text));
    buffer_free(&text);
    vector_free(&visible);
    vector_free(&cells);
    return kept;
}

static void assert_mended(const char *folder, const char *method, const char *table, const char *id, bool timestamps) {
    const char *wanted = stored_text(folder, "after", nullptr, table, id, timestamps);
    cr_assert_str_neq(stored_text(folder, "before", nullptr, table, id, timestamps), wanted);
    struct run run = run_on_case(folder, "rebuild", text_of("-o %s --method %s --overlap 1ms", method, method));
    assert_status(run, 0);
    cr_assert_str_eq(stored_text(folder, "before", method, table, id, timestamps), wanted, "%s by %s", id, method);
}

Test(remnants, values_set_to_null_leave_the_rows_examined) {
    const char *folder = unpack_case("remnants");
    assert_mended(folder, "replay", "RM.COVERED", "nut", false);
    assert_mended(folder, "reconcile", "RM.COVERED", "nut", false);
    assert_mended(folder, "reconcile", "RM.COVERED", "bolt", false);
}

Test(remnants, such_a_value_is_no_finding) {
    struct run run = run_on_case(unpack_case("remnants"), "verify", "--index RM.COVERED --json");
    const json_t *findings = json_at(parse_json(run.out), "indexes.0.findings");
    cr_assert_eq(json_integer_value(json_at(findings, "right")), 1);
    cr_assert_eq(json_integer_value(json_at(findings, "wrong")), 1);
}

Test(remnants, an_uncovered_row_gets_its_data_rows_timestamp) {
    const char *folder = unpack_case("remnants");
    struct run run = run_on_case(folder, "verify", "--index RM.BARE");
    assert_status(run, STATUS_DIFFERENT);
    assert_contains(run.out, "ID='saw': is older than its data row");
    assert_lacks(run.out, "'file'");
    assert_mended(folder, "replay", "RM.BARE", "saw", true);
    assert_mended(folder, "reconcile", "RM.BARE", "saw", true);
}

Test(remnants, an_uncovered_row_is_never_raised_over_a_marker) {
    struct run run = run_shell("cd '%s' && \"$REKINDLE\" rebuild marked -o out --index RM.MARKED --until now",
                               unpack_case("remnants"));
    assert_status(run, STATUS_REFUSED);
    assert_contains(text_of("%s%s", run.out, run.err), "newer than its data");
}

Test(remnants, a_dropped_column_leaves_timestamps_as_they_are) {
    static const char *const indexes[][2] = {{"RM.SHEDS_BARE", "tin"}, {"RM.LOANS_BRIEF", "van"}};
    static const char *const methods[] = {"full", "reconcile", "replay --since 1"};
    const char *folder = unpack_case("remnants");
    for (size_t i = 0; i < COUNT_OF(indexes); i++) {
        const char *index = indexes[i][0], *id = indexes[i][1];
        const char *live = stored_text(folder, "before", nullptr, index, id, true);
        cr_assert_str_not_empty(live);
        assert_status(run_on_case(folder, "verify", text_of("--index %s --until now", index)), 0);
        for (size_t j = 0; j < COUNT_OF(methods); j++) {
            const char *options = text_of("-o out --index %s --until now --method %s", index, methods[j]);
            assert_status(run_on_case(folder, "rebuild", options), 0);
            cr_assert_str_eq(stored_text(folder, "before", "out", index, id, true), live, "%s", options);
        }
    }
}
