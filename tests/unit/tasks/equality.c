/* Tasks must give what one machine gives, over every captured case. */
#include "tests/unit/tasks/scheduler.h"

#include <criterion/parameterized.h>

struct captured {
    char name[32];
    size_t number;
};

/* A sanitized process takes ten times as long to start, so each case then gets just one of the commands. */
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
static constexpr bool SANITIZED = true;
#else
static constexpr bool SANITIZED = false;
#endif

/* Tasks name a file by its absolute path. */
static const char *without(const char *text, const char *part) {
    for (const char *at; (at = strstr(text, part));)
        text = text_of("%.*s%s", (int)(at - text), text, at + strlen(part));
    return text;
}

/* Leaves the output, if there is one, in `out`. Returns what the scheduler was asked. */
static const char *compare_runs(const char *folder, const char *command, unsigned repeats) {
    const char *words = text_of("%s root --json $(cat args 2>/dev/null)", command);
    bool writes = strstr(command, "-o out");
    if (!strncmp(command, "stats", strlen("stats")))
        words = text_of("%s root --json", command);
    if (writes)
        assert_status(run_shell("cd '%s' && rm -rf out alone", folder), 0);
    struct run alone = run_shell("cd '%s' && \"$REKINDLE\" %s", folder, words);
    bool written = writes && path_exists(text_of("%s/out", folder));
    if (written)
        assert_status(run_shell("cd '%s' && mv out alone", folder), 0);

    struct scheduler scheduler = {.repeats = repeats};
    struct run spread = run_scheduled(&scheduler, folder, words);
    assert_status(spread, alone.status);
    cr_assert_str_eq(without(spread.out, text_of("%s/", folder)), alone.out, "%s:\n%s\nnot\n%s", command, spread.out,
                     alone.out);
    cr_assert(scheduler.tasks || alone.status >= STATUS_REFUSED || strstr(alone.out, "\"tables\": []"),
              "%s ran no task", command);
    cr_assert(!writes || path_exists(text_of("%s/out", folder)) == written);
    /* The manifest has every file's checksum. */
    if (written) {
        struct run difference = run_shell("cd '%s' && diff -r -I '\"created\"' -x load.sh alone out", folder);
        cr_assert_eq(difference.status, 0, "%s:\n%s%s", command, difference.out, difference.err);
        cr_assert(path_exists(text_of("%s/out/load.sh", folder)));
    }
    return scheduler.requests;
}

ParameterizedTestParameters(tasks, give_what_one_machine_gives) {
    static struct captured cases[64];
    size_t count = 0;
    for (const char *const *path = matching_paths("tests/fixtures/cases/*.tar.zst"); *path && count < COUNT_OF(cases);
         path++) {
        const char *name = strrchr(*path, '/') + 1;
        cases[count].number = count;
        (void)snprintf(cases[count++].name, sizeof cases[0].name, "%.*s", (int)strcspn(name, "."), name);
    }
    return cr_make_param_array(struct captured, cases, count);
}

ParameterizedTest(struct captured *captured, tasks, give_what_one_machine_gives) {
    static const char *const commands[] = {"stats -o out --width 300", "rebuild -o out --method replay --overlap 1ms",
                                           "rebuild -o out --method full", "rebuild -o out --method reconcile"};
    const char *folder = unpack_case(captured->name);
    size_t count = strcmp(captured->name, "stats") ? COUNT_OF(commands) : 1;
    for (size_t i = 0; i < count; i++) {
        if (!SANITIZED || i == captured->number % count)
            compare_runs(folder, commands[i], 0);
    }
}

Test(tasks, may_run_twice) {
    const char *folder = unpack_case("topology");
    compare_runs(folder, "stats -o out --width 300", 1);
    compare_runs(folder, "rebuild -o out --method replay --overlap 1ms", 1);
    compare_runs(folder, "rebuild -o out --method full", 1);
    compare_runs(folder, "rebuild -o out --no-stats", 1);
}

Test(tasks, verify_an_output_before_it_is_loaded) {
    const char *folder = unpack_case("local");
    compare_runs(folder, "verify", 0);
    compare_runs(folder, "rebuild -o out", 0);
    compare_runs(folder, "verify --with out", 0);
    compare_runs(folder, "rebuild -o out --method full", 0);
    compare_runs(folder, "verify --with out", 0);
}

Test(tasks, a_pass_is_repeated_when_replay_falls_back) {
    const char *folder = unpack_case("first-recent");
    /* The index loses its rows, yet stays large enough that replay looks cheaper. */
    struct run run = run_shell("cd '%s'/root/data/default && find SHOP.BY_CUSTOMER/*/0 -type f -delete && "
                               "cp SHOP.ORDERS/*/0/* SHOP.BY_CUSTOMER/*/0",
                               folder);
    assert_status(run, 0);
    const char *requests = compare_runs(folder, "rebuild -o out --overlap 1ms", 0);
    assert_contains(requests, "replay of SHOP.ORDERS");
    assert_contains(requests, "reconcile of SHOP.ORDERS");
}

Test(tasks, write_an_index_that_the_sources_lack) {
    const char *folder = unpack_case("first-recent");
    assert_status(run_shell("cd '%s' && rm -r root/data/default/SHOP.BY_CUSTOMER", folder), 0);
    compare_runs(folder, "rebuild -o out --overlap 1ms", 0);
    compare_runs(folder, "rebuild -o out --method full", 0);
}

Test(tasks, count_unverified_rows_as_the_data_has_them) {
    const char *requests = compare_runs(unpack_case("drift"), "stats -o out --width 300", 0);
    const char *title = "counting DR.BY_CITY";
    assert_contains(requests, title);
    assert_contains(strstr(requests, title) + 1, title);
}
