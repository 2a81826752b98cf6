/* The binary as operators and their scripts meet it. */
#include "tests/unit/support/support.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define QUERY "tests/fixtures/saved-query/sqlline-1.9-table.txt"

static const char *root_of(const char *name) {
    return text_of("%s/root", unpack_case(name));
}

static const char *text_at(const json_t *value, const char *path) {
    const char *text = json_string_value(json_at(value, path));
    return text ? text : "(no text)";
}

static json_int_t number_at(const json_t *value, const char *path) {
    cr_assert(json_is_integer(json_at(value, path)), "no number at %s", path);
    return json_integer_value(json_at(value, path));
}

/* The line of a report that starts with these words, with the binary for `rekindle`. */
static const char *advised(const char *report, const char *command) {
    const char *line = strstr(report, text_of("\n  rekindle %s ", command));
    cr_assert(line, "no %s in:\n%s", command, report);
    line += strlen("\n  rekindle");
    return text_of("\"$REKINDLE\"%.*s", (int)strcspn(line, "\n"), line);
}

Test(commands, mistakes_are_named_with_a_remedy) {
    static const char *const cases[][2] = {
        {"", "a command is needed"},
        {"rebiuld x", "did you mean 'rebuild'?"},
        {"wal dmup x", "did you mean 'wal dump'?"},
        {"wal", "'wal dump' or 'wal check'"},
        {"--json plan x", "the command comes first"},
        {"plan", "plan needs SOURCE..."},
        {"plan x --indx I", "did you mean --index?"},
        {"plan x --me 1", "--memory or --metrics"},
        {"plan x -qz", "no option -z"},
        {"plan x --since", "--since needs a value"},
        {"plan x --no-stats=1", "takes no value"},
        {"plan x --index=", "--index: the value is empty"},
        {"plan x --method fast", "--method: 'fast' is not one of replay|reconcile|full"},
        {"plan x --overlap 5", "--overlap: '5' is not a duration"},
        {"plan x --memory 512", "give a unit"},
        {"plan x --threads 0", "from 1 to"},
        {"plan x --since 1h --until 2h", "is not before --until"},
        {"plan " QUERY " --index SHOP.BY_CUSTMER", "did you mean BY_CUSTOMER?"},
        {"rebuild x", "needs -o OUT"},
        {"manual a b", "'b' is one operand too many"},
        {"$'\\e[2J'", "'\\x1B[2J'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run run = run_shell("\"$REKINDLE\" %s", cases[i][0]);
        assert_status(run, 64);
        assert_contains(run.err, cases[i][1]);
    }
}

Test(commands, help_has_examples_and_needs_no_operand) {
    static const char *const ways[] = {"--help", "help", "wal --help", "rebuild --help", "help verify", "plan -h"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        struct run run = run_shell("\"$REKINDLE\" %s", ways[i]);
        assert_status(run, 0);
        assert_contains(run.out, "\nExamples:\n");
        cr_expect_str_empty(run.err);
    }
    assert_contains(read_text("CHANGELOG.md"), text_of("## %s", run_rekindle("--version").out + strlen("rekindle ")));
}

Test(commands, failures_reach_json_and_metrics) {
    const char *metrics = scratch_path("run.prom");
    struct run missing = run_rekindle("verify", scratch_path("absent"), "--json", "--metrics", metrics);
    assert_status(missing, 74);
    const json_t *report = parse_json(missing.out);
    cr_expect_eq(number_at(report, "version"), 1);
    cr_expect_eq(number_at(report, "exit_status"), 74);
    cr_expect_str_eq(text_at(report, "command"), "verify");
    assert_contains(text_at(report, "error"), "absent");
    assert_contains(missing.err, "absent");
    assert_contains(read_text(metrics), "rekindle_exit_status{command=\"verify\"} 74\n");

    cr_expect_str_eq(text_at(parse_json(run_rekindle("plan", "--nonsense", "--json").out), "status"), "usage");
}

Test(commands, lost_output_is_a_failure) {
    static const char *const lines[] = {"plan " QUERY " >/dev/full", "plan " QUERY " --json >/dev/full",
                                        "plan --help >/dev/full", "plan " QUERY " >&-"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct run run = run_shell("\"$REKINDLE\" %s", lines[i]);
        assert_status(run, 74);
        assert_contains(run.err, "cannot write to standard output");
    }
}

Test(commands, signals_end_the_run_with_a_report) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    (void)signal(SIGHUP, SIG_DFL);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        const char *pipe = scratch_path("pipe");
        const char *metrics = scratch_path("run.prom");
        cr_assert_eq(mkfifo(pipe, 0600), 0);
        struct running running =
            start_program((const char *[]){rekindle_path(), "plan", pipe, "--json", "--metrics", metrics, nullptr});
        int writer = open(pipe, O_WRONLY | O_CLOEXEC); /* returns once the command is under way */
        cr_assert_eq(kill(running.process, signals[i]), 0);
        struct run run = finish_program(running);
        close(writer);
        assert_status(run, 128 + signals[i]);
        cr_expect_str_eq(text_at(parse_json(run.out), "status"), "interrupted");
        assert_contains(read_text(metrics), text_of("rekindle_exit_status{command=\"plan\"} %d\n", run.status));
    }
}

Test(commands, colour_needs_a_terminal_and_no_refusal) {
    const char *on_terminal = "TERM=xterm SHELL=/bin/sh script -qec '\"$REKINDLE\" plan " QUERY "' /dev/null";
    assert_contains(run_shell("NO_COLOR= %s", on_terminal).out, "\033[1mBY_CUSTOMER\033[0m");
    assert_lacks(run_shell("NO_COLOR=1 %s", on_terminal).out, "\033");
    assert_lacks(run_shell("TERM=xterm \"$REKINDLE\" plan " QUERY).out, "\033");
}

Test(commands, the_saved_query_gives_windows_and_what_to_copy) {
    struct run text = run_shell("cat " QUERY " | \"$REKINDLE\" plan -");
    assert_status(text, 0);
    assert_contains(text.out, "BY_QTY on ORDERS: active");
    assert_contains(text.out, "BY_TOWN: local index on ORDERS\n  state      disabled (x)");
    assert_contains(text.out, "oldWALs/");

    const json_t *report = parse_json(run_rekindle("plan", QUERY, "--json").out);
    cr_expect_eq(json_array_size(json_at(report, "indexes")), 3);
    cr_expect_eq(number_at(report, "indexes.0.window_start"), 1798902336434 - 300000);
    cr_expect_eq(number_at(report, "copy_wals_since"), 1798902336434 - 300000);
    cr_expect(json_is_null(json_at(report, "indexes.1.window_start")));

    report = parse_json(run_rekindle("plan", QUERY, "--json", "-i", "shop.by_customer", "--overlap", "1ms").out);
    cr_expect_eq(json_array_size(json_at(report, "indexes")), 1);
    cr_expect_eq(number_at(report, "indexes.0.window_start"), 1798902336433);
}

Test(commands, each_advised_command_works_as_printed) {
    const char *folder = scratch_folder();
    cr_assert_eq(rename(root_of("first"), text_of("%s/it's $(here)", folder)), 0);
    struct run plan = run_shell("cd %s && \"$REKINDLE\" plan it* --method replay --overlap 1ms", folder);
    assert_status(plan, 0);
    assert_contains(plan.out, "SHOP.BY_CUSTOMER: global index on SHOP.ORDERS\n  state      disabled (x)");

    struct run rebuild = run_shell("cd %s && %s", folder, advised(plan.out, "rebuild"));
    assert_status(rebuild, 0);
    assert_contains(rebuild.out, "replay looks only at rows written in the window");
    assert_contains(rebuild.out, "\n  repair/load.sh\n");
    cr_expect_str_empty(rebuild.err);

    struct run verify = run_shell("cd %s && %s", folder, advised(rebuild.out, "verify"));
    assert_status(verify, 0);
    assert_contains(verify.out, "No difference in 1 index with repair loaded");
}

Test(commands, verify_reports_differences_and_how_to_mend_them) {
    const char *folder = unpack_case("drift");
    const char *verify = text_of("cd %s && \"$REKINDLE\" verify root $(cat args)", folder);
    struct run run = run_shell("%s --quiet --metrics run.prom", verify);
    assert_status(run, 1);
    const json_t *report = parse_json(run_shell("%s --json", verify).out);
    cr_expect_str_eq(text_at(report, "status"), "different");
    static const char *const findings[] = {"missing", "stale", "wrong", "unverified"};
    for (size_t i = 0; i < COUNT_OF(findings); i++) {
        json_int_t count = number_at(report, text_of("indexes.0.findings.%s", findings[i]));
        cr_expect_gt(count, 0);
        assert_contains(run.out, text_of("%lld %s", count, findings[i]));
        assert_contains(run.out, text_of("\n  %s ", findings[i]));
        assert_contains(read_text(text_of("%s/run.prom", folder)),
                        text_of("index=\"DR.BY_CITY\",finding=\"%s\"} %lld\n", findings[i], count));
    }

    struct run rebuild = run_shell("cd %s && %s --quiet", folder, advised(run.out, "rebuild"));
    assert_status(rebuild, 0);
    run = run_shell("%s --quiet --with repair", verify);
    assert_status(run, 0);
    cr_expect_str_empty(text_of("%s%s%s%s", rebuild.out, rebuild.err, run.out, run.err));
}

Test(commands, a_refusal_is_told_even_when_quiet) {
    const char *root = root_of("history");
    const char *output = scratch_path("out");
    struct run run = run_rekindle("rebuild", root, "--method", "replay", "-o", output, "--quiet", "--json");
    assert_status(run, 3);
    const json_t *report = parse_json(run.out);
    cr_expect_str_eq(text_at(report, "status"), "refused");
    cr_expect(json_is_null(json_at(report, "output")));
    assert_contains(run.err, text_at(report, "indexes.0.refusal.message"));
    cr_expect(!path_exists(output));

    struct run plan = run_rekindle("plan", root, "--method", "replay");
    assert_status(plan, 3);
    assert_contains(plan.out, "\n  refused ");
    assert_lacks(plan.out, "Next:");
}

Test(commands, plan_lists_what_it_leaves_alone) {
    struct run run = run_rekindle("plan", root_of("legacy-failure"), "--index", "POST.BY_TOWN");
    assert_status(run, 0);
    assert_contains(run.out, "POST.BY_CARRIER on POST.PARCELS: active\n");
    assert_contains(run.out, "pending active, needs repair but was not asked for");
}

Test(commands, a_whole_index_is_loaded_only_into_an_empty_one) {
    struct run run = run_rekindle("rebuild", root_of("first"), "--method", "FULL", "-o", scratch_path("out"));
    assert_status(run, 0);
    assert_contains(run.out, "/out/load.sh --empty-index\n");
}
