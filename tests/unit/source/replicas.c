#include "tests/unit/source/trees.h"

#include <sys/stat.h>
#include <unistd.h>

TestSuite(replicas, .timeout = 120);

#define DAMAGE_AT "printf XXXX | dd of=file bs=1 conv=notrunc status=none seek="

enum { BLOCK = 100, BLOCKS = 200 };

static const char *root;
static struct bytes content;

static const char *make_root(void) {
    root = scratch_folder();
    content = write_noise(text_of("%s/file", root), "", (size_t)BLOCK * BLOCKS, 1);
    write_file(text_of("%s/WALs/s/log", root), content);
    write_file(text_of("%s/.tabledesc/.tableinfo.1", root), BYTES("new"));
    return root;
}

static const char *copy_of_root(const char *change) {
    const char *copy = scratch_path("copy");
    shell_ok("cp -r %s %s && cd %s && %s", root, copy, copy, change);
    return copy;
}

#define open_copies(...) open_all((const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})))

static struct source *open_all(const char *const *addresses, size_t count) {
    struct source *source = nullptr;
    struct error error;
    assert_ok(source_open_copies(addresses, count, test_options(), &source, &error));
    return source;
}

static struct copy_report report_of(const struct source *source, size_t number) {
    static struct arena arena;
    struct copy_report report;
    cr_assert(source_report_copy(source, number, &arena, &report));
    return report;
}

static bool check_block(void *expected, struct bytes bytes, struct error *error) {
    return !memcmp(expected, bytes.data, bytes.size) || fail(error, STATUS_DAMAGED, "bad checksum");
}

static bool read_block(void *file, size_t task, unsigned, struct error *error) {
    uint8_t block[BLOCK];
    const uint8_t *expected = content.data + task * BLOCK;
    return source_file_read_checked(file, task * BLOCK, block, BLOCK, check_block, (void *)expected, error) &&
           (!memcmp(block, expected, BLOCK) || fail(error, STATUS_DIFFERENT, "wrong bytes passed"));
}

static bool read_blocks(struct source *source, const char *path, size_t count, struct error *error) {
    struct source_file *file = nullptr;
    bool ok = source_file_open(source, path, &file, error) && parallel_for(2, count, read_block, file, error);
    source_file_close(file);
    return ok;
}

Test(replicas, a_healthy_primary_causes_under_two_percent_more_requests) {
    struct server primary = start_server(make_root(), "");
    struct server replica = start_server(root, "");
    test_options()->hedge_after = 2000;
    struct source *source = open_copies(primary.address, replica.address);
    struct error error;
    assert_ok(read_blocks(source, "file", BLOCKS, &error));
    cr_expect_eq(server_count(primary, "data /"), BLOCKS);
    cr_expect_lt(server_count(replica, "op=") * 50, server_count(primary, "op="));
    cr_expect_geq(source_fetched_bytes(source), content.size);
    source_close(source);
}

/* The timeout is beyond the test's own, so only hedging gets it through. */
Test(replicas, a_stalled_read_is_hedged_and_then_cancelled) {
    struct server primary = start_server(make_root(), "--fault stall --every 20");
    test_options()->timeout = 600000;
    struct source *source = open_copies(primary.address, root, root);
    struct error error;
    assert_ok(read_blocks(source, "file", BLOCKS, &error));
    cr_expect_gt(report_of(source, 1).bytes + report_of(source, 2).bytes, 0);
    cr_expect_eq(report_of(source, 0).bytes + report_of(source, 1).bytes + report_of(source, 2).bytes, content.size);
    while (server_count(primary, "abandoned") < server_count(primary, "data /") / 20)
        usleep(10000);
    source_close(source);
}

Test(replicas, a_primary_that_always_stalls_soon_gets_no_head_start) {
    struct server primary = start_server(make_root(), "--fault stall");
    test_options()->timeout = 600000;
    test_options()->hedge_after = 1500; /* for every block, that would pass the test's timeout */
    struct source *source = open_copies(primary.address, root, root, root, root, root, root, root);
    struct error error;
    assert_ok(read_blocks(source, "file", BLOCKS, &error));
    size_t threads = 0;
    for (const char *const *path = matching_paths("/proc/self/task/*"); *path; path++)
        threads++;
    cr_expect_leq(threads, 16 + 4, "the pool's, and a few of the test's own");
    source_close(source);
}

Test(replicas, a_stalled_listing_is_asked_again_of_the_same_copy) {
    struct server primary = start_server(make_root(), "--fault stall --on LIST --every 2");
    test_options()->timeout = 600000;
    test_options()->hedge_after = 1000;
    struct source *source = open_copies(primary.address, copy_of_root("rm file"));
    for (int i = 0; i < 2; i++)
        cr_expect_str_eq(names_in(source, ""), ".tabledesc/ WALs/ file");
    source_close(source);
}

Test(replicas, a_block_that_fails_its_check_comes_from_another_copy) {
    make_root();
    const char *first = copy_of_root(DAMAGE_AT "150");
    test_options()->hedge_after = 60000;
    struct source *source = open_copies(first, first, copy_of_root(DAMAGE_AT "950"));
    struct error error;
    assert_ok(read_blocks(source, "file", BLOCKS, &error));
    cr_expect_eq(report_of(source, 0).failures, 1);
    cr_expect_eq(report_of(source, 2).bytes, BLOCK);
    cr_expect_str_eq(report_of(source, 2).files.items[0], "file");
    source_close(source);

    source = open_copies(start_server(root, "--fault corrupt").address, first);
    cr_assert_not(read_blocks(source, "file", 2, &error));
    assert_contains(error.message, "/file: bad checksum; from another copy: bad checksum");
    cr_expect_eq(error.status, STATUS_DAMAGED);
    source_close(source);
}

Test(replicas, a_stale_copy_never_passes_for_the_whole) {
    make_root();
    const char *stale = copy_of_root("truncate -s 1000 WALs/s/log file && printf old >.tabledesc/.tableinfo.1");
    test_options()->hedge_after = 1;
    struct source *source = open_copies(start_server(root, "--latency 0.02 --lag 10").address, stale);
    assert_same_tree(source, root);
    struct error error;
    assert_ok(read_blocks(source, "WALs/s/log", 20, &error));
    cr_expect_leq(report_of(source, 1).bytes, 1000);
    source_close(source);

    source = open_copies(start_server(root, "--fault busy").address, stale);
    assert_unreadable(source, "WALs/s/log", STATUS_IO, "a replica may be stale");
    assert_unreadable(source, "file", STATUS_IO, "holds 1000 bytes instead of 20000");
    assert_unreadable(source, ".tabledesc/.tableinfo.1", STATUS_IO, "status 503");
    source_close(source);
}

Test(replicas, without_the_primary_a_replica_lists_and_the_longest_wal_counts) {
    make_root();
    const char *down = text_of("webhdfs://me@%s/", dead_host());
    const char *stale = copy_of_root("truncate -s 1000 WALs/s/log");
    struct source *source = open_copies(down, stale, root);
    assert_same_tree(source, root);
    cr_expect(!report_of(source, 0).is_authority && report_of(source, 1).is_authority);
    assert_lacks(report_of(source, 0).name, "me@");
    cr_expect_str_eq(source_name(source), stale);
    source_close(source);

    struct error error;
    cr_expect_not(
        source_open_copies((const char *[]){down, scratch_path("absent")}, 2, test_options(), &source, &error));
    assert_contains(error.message, "absent: cannot open");
}

/* Opening a named pipe without a writer hangs as a dead mount does. */
Test(replicas, a_replica_that_hangs_holds_up_neither_reads_nor_closing) {
    const char *hung = scratch_path("hung");
    cr_assert(!mkfifo(hung, 0600));
    test_options()->hedge_after = 1;
    struct source *source = open_copies(start_server(make_root(), "--latency 0.005").address, hung);
    struct error error;
    assert_ok(read_blocks(source, "file", 40, &error));
    cr_expect_leq(report_of(source, 1).requests, 8);
    source_close(source);
}

Test(replicas, a_primary_that_is_silent_from_the_start_is_replaced) {
    struct server primary = start_server(make_root(), "--fault stall --on any");
    test_options()->timeout = 2000;
    test_options()->attempts = 100;
    struct source *source = open_copies(primary.address, root);
    assert_same_tree(source, root);
    cr_expect(report_of(source, 1).is_authority);
    source_close(source);
}

Test(replicas, a_mistyped_replica_is_reported_at_once) {
    const char *addresses[] = {make_root(), text_of("webhdfs://%s/?delegation=SECRET", dead_host())};
    struct source *source = nullptr;
    struct error error;
    cr_assert_not(source_open_copies(addresses, 2, test_options(), &source, &error));
    cr_expect_eq(error.status, STATUS_USAGE);
}
