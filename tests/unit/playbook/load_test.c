/* The decisions of load.sh. The output was made at time 3000 from a copy whose horizon is 2000. */
#include "rebuild/playbook/playbook.h"
#include "tests/unit/playbook/fake.h"

#include <stdlib.h>
#include <unistd.h>

#define PUT "put ./0/0/a1\n"
#define LOAD "load S.I by tool.LoadIncrementalHFiles\n"
#define ALTER(action) "ALTER INDEX \"I\" ON \"S\".\"T\" " action ";\n"
#define RESUME ALTER("REBUILD ASYNC")
#define ACTIVATE ALTER("ACTIVE")
#define UNSTAGE "unstage\n"

static const char *out, *fake;
static json_t *manifest, *the_index, *the_table;

static void update(json_t *object, const char *json) {
    cr_assert_eq(json_object_update(object, (json_t *)parse_json(json)), 0);
}

/* "cells" has the POSIX checksum below. */
static void add_file(const char *path) {
    write_file(text_of("%s/%s", out, path), bytes_of("cells"));
    json_array_append_new(json_object_get(manifest, "files"),
                          json_pack("{s:s, s:i, s:I}", "path", path, "size", 5, "cksum", (json_int_t)3908043917));
}

static void set_up(void) {
    fake = fake_start();
    out = scratch_path("an 'out' $(folder)");
    manifest = (json_t *)parse_json(
        "{\"created\": 3000, \"catalog_table\": \"SYSTEM.CATALOG\", \"files\": [],"
        " \"tables\": [{\"name\": \"S.I\", \"regions\": [\"\"], \"must_be_empty\": false, \"newest_region\": 500}],"
        " \"indexes\": [{\"label\": \"S.I\", \"tenant\": \"\", \"schema\": \"S\", \"name\": \"I\", \"parent\": \"T\","
        "  \"kind\": \"global\", \"data_table\": \"S.T\", \"index_table\": \"S.I\", \"state\": \"x\","
        "  \"state_time\": 1000, \"sequence_number\": 0, \"parent_sequence_number\": 4, \"maintained\": false,"
        "  \"method\": \"replay\", \"window_start\": 800, \"horizon\": 2000}]}");
    the_index = (json_t *)json_at(manifest, "indexes.0");
    the_table = (json_t *)json_at(manifest, "tables.0");
    add_file("hfiles/S.I/0/a1");
    fake_answer("index", "I", "x 1000 900 0 4 0 0");
}

static void set_state(char letter, int time) {
    update(the_index, text_of("{\"state\": \"%c\", \"state_time\": %d, \"maintained\": true}", letter, time));
    fake_answer("index", "I", text_of("%c %d 900 0 4 1 0", letter, time));
}

static struct run load_with(const char *first, const char *second) {
    const char *script = text_of("%s/load.sh", out);
    struct error error;
    unlink(script);
    assert_ok(playbook_write(manifest, out, &error));
    return run_program((const char *const[]){script, first, second, nullptr});
}

static struct run expect(const char *option, int status, const char *expected_calls) {
    struct run run = load_with(option, nullptr);
    assert_status(run, status);
    assert_calls(expected_calls);
    return run;
}

static void expect_refusal(const char *option, const char *reason) {
    const char *message = expect(option, 3, "").err;
    assert_contains(message, reason);
}

TestSuite(load, .init = set_up);

Test(load, an_unmaintained_index_is_loaded_and_resumed_but_not_activated) {
    struct run run = expect(nullptr, 1, PUT LOAD RESUME UNSTAGE);
    assert_contains(run.out, "--index S.I --since 2000");
    expect(nullptr, 1, "");
}

Test(load, writes_stopped_activates_at_once) {
    fake_file("version", "1");
    expect("--writes-stopped", 0, PUT "load S.I by mapreduce.LoadIncrementalHFiles\n" RESUME ACTIVATE UNSTAGE);
    expect(nullptr, 0, "");
}

Test(load, maintenance_since_before_the_horizon_activates) {
    set_state('b', 1999);
    expect(nullptr, 0, PUT LOAD ACTIVATE UNSTAGE);
}

Test(load, maintenance_since_the_horizon_does_not) {
    set_state('b', 2000);
    expect(nullptr, 1, PUT LOAD UNSTAGE);
}

Test(load, an_unknown_horizon_does_not) {
    set_state('b', 1000);
    update(the_index, "{\"horizon\": null}");
    struct run run = expect(nullptr, 1, PUT LOAD UNSTAGE);
    assert_contains(run.out, "--method reconcile");
}

Test(load, pending_disable_does_not) {
    set_state('w', 1000);
    expect(nullptr, 1, PUT LOAD RESUME UNSTAGE);
}

Test(load, cached_metadata_delays_activation) {
    set_state('b', 1000);
    fake_answer("index", "I", "b 1000 900 0 4 1 9223372036854775807");
    expect(nullptr, 1, PUT LOAD UNSTAGE);
    expect("--clients-restarted", 0, ACTIVATE);
}

Test(load, so_does_the_cached_metadata_of_a_related_view) {
    set_state('b', 1000);
    update(the_index, "{\"cache_ms\": 1000}");
    expect(nullptr, 1, PUT LOAD UNSTAGE);
    update(the_index, "{\"cache_ms\": 999}");
    expect(nullptr, 0, ACTIVATE);
}

Test(load, an_index_without_files_is_still_activated) {
    set_state('b', 1000);
    update(manifest, "{\"files\": [], \"tables\": []}");
    expect(nullptr, 0, ACTIVATE);
}

Test(load, an_active_index_keeps_its_state) {
    set_state('a', 2500);
    fake_answer("index", "I", "a 2500 0 0 4 0 0");
    expect(nullptr, 0, PUT LOAD UNSTAGE);
}

Test(load, a_dry_run_changes_nothing) {
    struct run run = load_with("--dry-run", "--writes-stopped");
    assert_status(run, 0);
    assert_contains(run.err, "would run: ALTER INDEX \"I\" ON \"S\".\"T\" ACTIVE");
    assert_calls("");
    cr_assert_null(matching_paths(text_of("%s/../*/load.[jl]*", out))[0]);
}

Test(load, damaged_and_missing_files_are_found) {
    const char *path = write_file(text_of("%s/hfiles/S.I/0/a1", out), bytes_of("sells"));
    expect(nullptr, 65, "");
    unlink(path);
    expect(nullptr, 65, "");
}

Test(load, only_listed_files_are_staged) {
    write_file(text_of("%s/hfiles/S.I/0/b2", out), bytes_of("stray"));
    expect(nullptr, 1, PUT LOAD RESUME UNSTAGE);
}

Test(load, a_changed_index_is_refused) {
    fake_answer("index", "I", "x 1001 900 0 4 0 0");
    expect_refusal("--writes-stopped", "the state of S.I has changed");
    fake_answer("index", "I", "x 1000 900 0 5 0 0");
    expect_refusal(nullptr, "schema");
    fake_answer("index", "I", "x 1000 900 1 4 0 0");
    expect_refusal(nullptr, "schema");
    fake_answer("index", "I", "- 0 0 0 0 0 0");
    expect_refusal(nullptr, "not in this cluster");
}

Test(load, a_changed_table_is_refused) {
    fake_answer("table", "S.I", "online 500 3001 0 x");
    expect_refusal(nullptr, "major compaction");
    fake_answer("table", "S.I", "online 501 0 0 x");
    expect_refusal(nullptr, "emptied");
    fake_answer("table", "S.I", "offline 500 0 0 x");
    expect_refusal(nullptr, "disabled in HBase");
    fake_answer("table", "S.I", "missing 0 0 0 -");
    expect_refusal(nullptr, "not in this cluster");
}

Test(load, compactions_of_a_maintained_index_count_from_the_horizon) {
    set_state('b', 1000);
    fake_answer("table", "S.I", "online 500 2001 0 x");
    expect_refusal(nullptr, "major compaction");
    fake_answer("table", "S.I", "online 500 2000 1 x");
    expect(nullptr, 75, "");
}

Test(load, a_change_during_the_load_prevents_activation) {
    set_state('b', 1000);
    fake_file("after-load", "echo w 5000 900 0 4 1 0 >index-x49");
    expect(nullptr, 3, PUT LOAD UNSTAGE);
    set_state('b', 1000);
    fake_file("after-load", "echo online 500 5000 0 x >table-x532e49");
    expect(nullptr, 3, PUT LOAD UNSTAGE);
}

Test(load, a_local_index_needs_the_same_regions) {
    update(the_index, "{\"kind\": \"local\", \"data_table\": \"S.I\"}");
    update(the_table, "{\"regions\": [\"\", \"61\"]}");
    fake_answer("table", "S.I", "online 500 0 0 x,x61,x62");
    expect_refusal(nullptr, "regions");
    fake_answer("table", "S.I", "online 500 0 0 x,x61");
    expect(nullptr, 1, PUT LOAD RESUME UNSTAGE);
}

static void make_full(void) {
    update(the_index, "{\"method\": \"full\"}");
    update(the_table, "{\"must_be_empty\": true}");
}

/* Whatever ends a run, and wherever, the next one finishes the job. */
static void expect_rerun_to_finish(const char *event) {
    static const char *const endings[] = {"exit 1", "kill -KILL $PPID; exit"};
    make_full();
    for (int i = 0; i < 4; i++) {
        set_state('b', 1000);
        fake_answer("vacant", "S.I", "0");
        fake_answer("table", "S.I", "online 500 0 0 x");
        unlink(text_of("%s/load.journal", out));
        fake_file(text_of("%s-%s", i < 2 ? "before" : "after", event), endings[i % 2]);
        struct run first = load_with("--writes-stopped", "--empty-index");
        assert_status(first, i % 2 ? 137 : 74);
        struct run second = load_with("--writes-stopped", "--empty-index");
        assert_status(second, 0);
        const char *calls = fake_calls();
        assert_contains(calls, "truncate");
        assert_lacks(strstr(calls, LOAD), "truncate");
        assert_contains(strstr(calls, LOAD), ACTIVATE);
    }
}

Test(load, runs_again_after_failing_to_stage) {
    expect_rerun_to_finish("put");
}

Test(load, runs_again_after_failing_to_alter) {
    expect_rerun_to_finish("sqlline");
}

Test(load, runs_again_after_failing_to_empty) {
    expect_rerun_to_finish("truncate");
}

Test(load, runs_again_after_failing_to_load) {
    expect_rerun_to_finish("load");
}

Test(load, does_not_take_an_erasing_rebuild_for_its_own_change) {
    fake_file("before-sqlline", "echo b 5000 900 0 4 0 0 >index-x49; exit 1");
    expect(nullptr, 74, PUT LOAD UNSTAGE);
    expect_refusal("--writes-stopped", "has changed");
}

Test(load, a_statement_that_had_no_effect_is_a_failure) {
    fake_file("before-sqlline", "exit 0");
    expect("--writes-stopped", 74, PUT LOAD UNSTAGE);
}

Test(load, a_second_run_at_once_is_locked_out) {
    setenv("OUT", out, 1);
    fake_file("before-load", "\"$OUT\"/load.sh; echo nested $? >>calls");
    expect(nullptr, 1, PUT "nested 75\n" LOAD RESUME UNSTAGE);
}

Test(load, full_output_goes_only_into_an_empty_index) {
    make_full();
    expect_refusal("--writes-stopped", "--empty-index");
    fake_answer("vacant", "S.I", "1");
    expect("--writes-stopped", 0, PUT RESUME LOAD ACTIVATE UNSTAGE);
}

Test(load, an_index_in_use_is_disabled_before_it_is_emptied) {
    make_full();
    set_state('a', 1000);
    expect("--empty-index", 1, PUT ALTER("DISABLE") "truncate S.I\n" RESUME LOAD UNSTAGE);
}

Test(load, an_index_emptied_after_the_horizon_is_not_activated) {
    make_full();
    set_state('b', 1000);
    fake_answer("vacant", "S.I", "1");
    fake_answer("table", "S.I", "online 2500 0 0 x");
    expect(nullptr, 1, PUT LOAD UNSTAGE);
}

Test(load, a_table_that_holds_anything_else_is_never_emptied) {
    make_full();
    update(the_index, "{\"kind\": \"local\", \"data_table\": \"S.I\"}");
    expect_refusal("--empty-index", "holds the data too");
    update(the_index, "{\"kind\": \"column-groups\", \"data_table\": \"S.T\"}");
    expect_refusal("--empty-index", "never emptied");
    update(the_index, "{\"kind\": \"global\", \"on_view\": true}");
    fake_answer("residents", "S.I", "2");
    expect_refusal("--empty-index", "holds 2 indexes");

    json_t *neighbour = json_deep_copy(the_index);
    json_array_append_new(json_object_get(manifest, "indexes"), neighbour);
    update(neighbour, "{\"label\": \"S.N\", \"name\": \"N\", \"neighbour\": true, \"state\": \"a\"}");
    fake_answer("index", "N", "a 1000 0 0 4 0 0");
    expect_refusal("--empty-index", "S.N, which is in use");
    update(neighbour, "{\"state\": \"x\"}");
    fake_answer("index", "N", "x 1000 0 0 4 0 0");
    expect("--empty-index", 1, PUT "truncate S.I\n" RESUME LOAD UNSTAGE);
}

Test(load, column_groups_have_no_state) {
    update(the_index, "{\"kind\": \"column-groups\", \"state\": null, \"state_time\": 0}");
    expect(nullptr, 0, PUT LOAD UNSTAGE);
}

Test(load, a_refused_index_is_left_alone) {
    update(the_index, "{\"method\": null}");
    update(manifest, "{\"files\": []}");
    expect_refusal("--writes-stopped", "refused by rekindle");
}

Test(load, guide_posts_alone_are_loaded) {
    update(manifest, "{\"indexes\": [], \"files\": [], \"tables\": []}");
    add_file("hfiles/SYSTEM:STATS/0/a1");
    fake_answer("table", "SYSTEM:STATS", "online 9000 9000 1 x");
    expect(nullptr, 0, PUT "load SYSTEM:STATS by tool.LoadIncrementalHFiles\n" UNSTAGE);
}

Test(load, guide_posts_are_not_loaded_beside_newer_ones) {
    update(manifest, "{\"indexes\": [], \"files\": [], \"tables\": [], \"statistics\": "
                     "[{\"table\": \"S.I\", \"replaces_until\": 700, \"timestamp\": 800}]}");
    add_file("hfiles/SYSTEM.STATS/0/a1");
    fake_answer("collected", "S.I", "701");
    expect(nullptr, 0, PUT UNSTAGE);
    static const char *const replaceable[] = {"700", "800"};
    for (size_t i = 0; i < COUNT_OF(replaceable); i++) {
        unlink(text_of("%s/load.journal", out));
        fake_answer("collected", "S.I", replaceable[i]);
        expect(nullptr, 0, PUT "load SYSTEM.STATS by tool.LoadIncrementalHFiles\n" UNSTAGE);
    }
}

Test(load, failing_guide_posts_do_not_keep_an_index_inactive) {
    set_state('b', 1000);
    add_file("hfiles/SYSTEM.STATS/0/b2");
    fake_file("after-load", "echo exit 1 >before-load");
    expect(nullptr, 74, "put ./0/0/a1 ./1/0/b2\n" LOAD ACTIVATE UNSTAGE);
    expect(nullptr, 0, "put ./1/0/b2\nload SYSTEM.STATS by tool.LoadIncrementalHFiles\n" UNSTAGE);
}

static void set_text(json_t *object, const char *field, const char *text) {
    json_object_set_new(object, field, json_string(text));
}

#define HOSTILE "a 'b' $(touch $FAKE\\ ran) `c` \\ é"

Test(load, hostile_names_stay_text) {
    set_text(the_index, "name", HOSTILE);
    set_text(the_index, "label", "\"" HOSTILE "\"\n\033[31m");
    set_text(the_index, "tenant", "'\"\n😀é");
    set_text(the_index, "index_table", HOSTILE "\"\n*");
    update(manifest, "{\"files\": [], \"tables\": []}");
    add_file("hfiles/" HOSTILE "\"\n*/L#0 $(x)/a1");
    fake_answer("index", HOSTILE, "x 1000 900 0 4 0 0");

    struct run run = load_with(nullptr, nullptr);
    assert_status(run, 1);
    assert_lacks(run.err, "\033");
    const char *calls = fake_calls();
    assert_contains(calls, "put ./0/L#0 $(x)/a1\nload " HOSTILE "\"\n* by");
    assert_contains(calls, "\\u003d\\u0027\\u0022\\u000a\\ud83d\\ude00\\u00e9\n");
    assert_contains(calls, "\nALTER INDEX \"" HOSTILE "\" ON \"S\".\"T\" REBUILD ASYNC;\n");

    run_program((const char *const[]){"bash", "-c", run.out, nullptr});
    calls = fake_calls();
    assert_contains(calls, "rekindle rebuild SOURCE -o NEW --index \"" HOSTILE "\"\n\033[31m --since 2000\n");
    cr_assert_not(path_exists(text_of("%s ran", fake)));
}

Test(load, names_that_sqlline_would_cut_are_never_sent_to_it) {
    static const char *const names[] = {"a\n!sh b", "a\" ON T DISABLE --", "a;b"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        set_text(the_index, "name", names[i]);
        fake_answer("index", names[i], "x 1000 900 0 4 0 0");
        struct run run = expect("--writes-stopped", 1, i ? "" : PUT LOAD UNSTAGE);
        assert_contains(run.err, "through JDBC");
    }
}

Test(load, bad_arguments_are_usage_errors) {
    expect("--force", 64, "");
    expect("--staging", 64, "");
    struct run run = expect("--help", 0, "");
    assert_contains(run.out, "--writes-stopped");
}

Test(load, an_unwritable_folder_is_reported) {
    struct error error;
    cr_assert_not(playbook_write(manifest, text_of("%s/hfiles/S.I/0/a1", out), &error));
    cr_assert_eq(error.status, STATUS_IO);
}
