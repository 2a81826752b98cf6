/* The parts of cmd/common that need no command. */
#include "cmd/common/ending.h"
#include "cmd/common/machine.h"
#include "cmd/common/meter.h"
#include "cmd/common/metrics.h"
#include "cmd/common/print.h"
#include "formats/base/disk.h"
#include "formats/base/spelling.h"
#include "rebuild/output/folder.h"
#include "tests/unit/support/support.h"

#include <sched.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

Test(manners, what_could_steer_a_terminal_is_escaped) {
    struct buffer text = {};
    // NOLINTNEXTLINE(misc-misleading-bidirectional): that is what must be escaped
    buffer_add_printable(&text, BYTES("caf\xc3\xa9 \033[2J\n\xc2\x9b \xff \342\200\256\0"));
    cr_expect_str_eq(buffer_text(&text), "caf\xc3\xa9 \\x1B[2J\\x0A\\xC2\\x9B \\xFF \\xE2\\x80\\xAE\\x00");
    buffer_free(&text);
}

Test(manners, a_shell_reads_a_quoted_word_back) {
    static const char *const words[] = {"plain/path", "", "two words", "it's", "$(echo no)", "a\nb\xff", "\"S\".\"i\""};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        struct buffer word = {};
        buffer_add_shell_word(&word, words[i]);
        assert_lacks(buffer_text(&word), "\n");
        cr_expect_str_eq(run_shell("printf '[%%s]' %s", buffer_text(&word)).out, text_of("[%s]", words[i]));
        buffer_free(&word);
    }
}

static const char *suggested(const char *typed) {
    static const char *const names[] = {"plan", "rebuild", "verify", "stats"};
    struct suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        suggestion_offer(&suggestion, names[i]);
    return suggestion.best ? suggestion.best : "nothing";
}

Test(manners, near_misses_get_a_suggestion) {
    cr_expect_str_eq(suggested("rebiuld"), "rebuild");
    cr_expect_str_eq(suggested("PALN"), "plan");
    cr_expect_str_eq(suggested("status"), "stats");
    cr_expect_str_eq(suggested("compact"), "nothing");
}

static struct resources defaults_under(const char *const files[][2]) {
    const char *root = scratch_folder();
    for (size_t i = 0; files[i][0]; i++)
        write_file(text_of("%s/%s", root, files[i][0]), bytes_of(files[i][1]));
    struct resources resources = {};
    machine_fill_defaults(&resources, root);
    return resources;
}

Test(manners, defaults_respect_a_parent_control_group) {
    struct resources resources = defaults_under((const char *const[][2]){
        {"proc/self/cgroup", "0::/a/b\n"},
        {"sys/fs/cgroup/a/b/memory.max", "max\n"},
        {"sys/fs/cgroup/a/b/cpu.max", "max 100000\n"},
        {"sys/fs/cgroup/a/memory.max", "67108864\n"},
        {"sys/fs/cgroup/a/cpu.max", "50000 100000\n"},
        {nullptr},
    });
    cr_expect_eq(resources.threads, 1);
    cr_expect_eq(resources.memory, 32 << 20);
}

Test(manners, defaults_respect_a_container_with_version_1_groups) {
    struct resources resources = defaults_under((const char *const[][2]){
        {"proc/self/cgroup", "5:memory:/docker/x\n3:cpu,cpuacct:/docker/x\n"},
        {"sys/fs/cgroup/memory/memory.limit_in_bytes", "33554432\n"},
        {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n"},
        {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
        {nullptr},
    });
    cr_expect_eq(resources.threads, 1);
    cr_expect_eq(resources.memory, 16 << 20);
}

Test(manners, defaults_respect_affinity) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    cr_expect_eq(defaults_under((const char *const[][2]){{nullptr}}).threads, 1);
}

Test(manners, the_bar_shows_rate_and_time_left) {
    struct progress progress = {};
    struct meter meter = {};
    cr_expect_str_eq(meter_line(&meter, &progress, 0, 80), "");
    progress.phase = "reading WALs";
    progress.total = 400 << 20;
    (void)meter_line(&meter, &progress, 1, 80);
    progress.done = 100 << 20;
    cr_expect_str_eq(meter_line(&meter, &progress, 11, 80),
                     "reading WALs [#####               ]  25%  100.0 MiB  10.0 MiB/s  31s left");
    cr_expect_eq(strlen(meter_line(&meter, &progress, 11, 20)), 19);
    progress.done = 500 << 20;
    assert_contains(meter_line(&meter, &progress, 12, 80), "100%");
}

Test(manners, metrics_are_grouped_and_escaped) {
    const char *path = scratch_path("run.prom");
    struct error error;
    metric_add("rows", "Rows.", 1, "index", "a\"b\\c\n", nullptr);
    metric_add("other", "Other.", 0.5, nullptr);
    metric_add("rows", "Rows.", 12345678901, "index", "d", nullptr);
    assert_ok(metrics_write(path, &(struct run_summary){.command = "verify", .exit_status = 1}, &error));
    assert_contains(read_text(path), "rekindle_exit_status{command=\"verify\"} 1\n");
    assert_contains(read_text(path), "# HELP rekindle_rows Rows.\n# TYPE rekindle_rows gauge\n"
                                     "rekindle_rows{command=\"verify\",index=\"a\\\"b\\\\c\\\\x0A\"} 1\n"
                                     "rekindle_rows{command=\"verify\",index=\"d\"} 12345678901\n");
    cr_expect(!matching_paths(text_of("%s?*", path))[0]);
}

Test(manners, metrics_replace_only_a_regular_file) {
    const char *path = scratch_path("pipe");
    struct error error;
    cr_assert_eq(mkfifo(path, 0600), 0);
    cr_expect(!metrics_write(path, &(struct run_summary){.command = "plan"}, &error));
    assert_contains(error.message, "not a regular file");
}

Test(manners, running_out_of_memory_leaves_metrics_and_no_output) {
    const char *folder = scratch_folder();
    const char *messages = scratch_path("messages");
    struct invocation invocation = {
        .command = &(struct command){.name = "rebuild"},
        .metrics_path = scratch_path("run.prom"),
    };
    pid_t child = fork();
    if (!child) {
        struct output_folder *output;
        struct error error;
        ending_prepare(&invocation);
        if (freopen(messages, "w", stderr) && !setvbuf(stderr, nullptr, _IONBF, 0) &&
            output_folder_open(text_of("%s/out", folder), &output, &error) &&
            disk_write_whole(text_of("%s/part", output_folder_staging(output)), BYTES("x"), &error))
            memory_exhausted();
        _exit(0);
    }
    int status = 0;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_expect_eq(WEXITSTATUS(status), 74);
    assert_contains(read_text(messages), "out of memory");
    assert_contains(read_text(invocation.metrics_path), "rekindle_exit_status{command=\"rebuild\"} 74\n");
    cr_expect_str_empty(run_shell("find %s -name part -o -name out", folder).out);
}
