/* The same repair from every kind of source, through the binary. */
#include "tests/unit/source/trees.h"

TestSuite(sources, .timeout = 600);

/* Returns the manifest. */
static const json_t *assert_same_repair(const char *expected, const char *arguments) {
    const char *out = scratch_path("out");
    shell_ok("\"$REKINDLE\" rebuild -o %s %s", out, arguments);
    shell_ok("diff -r --exclude manifest.json --exclude load.sh %s %s", expected, out);
    return parse_json(read_text(text_of("%s/manifest.json", out)));
}

static const char *repair(const char *arguments) {
    const char *out = scratch_path("out");
    shell_ok("\"$REKINDLE\" rebuild -o %s %s && ls %s/hfiles/*/*/*", out, arguments, out);
    return out;
}

Test(sources, each_case_gives_the_same_repair_from_its_archive) {
    size_t repaired = 0;
    for (const char *const *path = matching_paths("tests/fixtures/cases/*.tar.zst"); *path; path++) {
        const char *top = unpack_case(text_of("%.*s", (int)strcspn(basename(*path), "."), basename(*path)));
        const char *extra = text_of("$(cat %s/args 2>/dev/null)", top);
        const char *out = scratch_path("out");
        struct run run = run_shell("\"$REKINDLE\" rebuild -o %s %s %s", out, top, extra);
        if (!run.status) {
            assert_same_repair(out, text_of("%s %s", *path, extra));
            repaired++;
            continue;
        }
        struct run packed = run_shell("\"$REKINDLE\" rebuild -o %s %s %s", out, *path, extra);
        assert_status(packed, run.status);
    }
    cr_expect_geq(repaired, 20);
}

Test(sources, so_do_other_archives_pipes_and_webhdfs) {
    const char *top = unpack_case("topology");
    const char *expected = repair(text_of("%s/root", top));
    shell_ok("cd %s && tar -czf a.tar.gz root && python3 -m zipfile -c a.zip root && cp -r root packed && zstd -q --rm "
             "-r packed/*WALs",
             top);
    static const char *const ways[] = {"a.tar.gz", "a.zip", "packed"};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        assert_same_repair(expected, text_of("%s/%s", top, ways[i]));
    assert_same_repair(expected, text_of("- < <(tar -C %s -c root)", top));
    struct server server = start_server(top, "--lag 100 --page 3 --fault cut --every 50");
    const json_t *manifest =
        assert_same_repair(expected, text_of("%sroot --bandwidth 1G/s --attempts 9 --timeout 1m", server.address));
    cr_expect_gt(json_integer_value(json_at(manifest, "inputs.0.fetched_bytes")), 10000);
}

/* It must look at the start first, to tell an archive from a saved query. */
Test(sources, plan_takes_an_archive_from_a_pipe) {
    static const char *const ways[] = {"- <$archive", "- < <(zstd -dc $archive)", "<(cat $archive)"};
    const char *archive = "tests/fixtures/cases/first.tar.zst";
    struct run expected = run_rekindle("plan", "-q", archive);
    assert_contains(expected.out, "SHOP.BY_CUSTOMER");
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        struct run run = run_shell("archive=%s && \"$REKINDLE\" plan -q %s", archive, ways[i]);
        assert_status(run, 0);
        cr_expect_str_eq(run.out, expected.out);
    }
}

Test(sources, a_replica_mends_a_damaged_block_and_the_manifest_says_so) {
    const char *top = unpack_case("first");
    const char *expected = repair(text_of("%s/root --method full", top));
    const char *file = matching_paths(text_of("%s/root/data/default/SHOP.ORDERS/*/0/*", top))[0];
    shell_ok("cp -r %s/root %s/copy && printf XXXX | dd of=%s bs=1 seek=200 conv=notrunc", top, top, file);
    struct run run = run_rekindle("rebuild", text_of("%s/root", top), "--method", "full", "-o", scratch_path("out"));
    assert_status(run, STATUS_DAMAGED);
    const json_t *manifest =
        assert_same_repair(expected, text_of("%s/root --method full --replica %s/copy --hedge-after 1m", top, top));
    cr_expect(json_is_true(json_at(manifest, "inputs.0.copies.0.listed_the_files")));
    cr_expect_eq(json_array_size(json_at(manifest, "inputs.0.copies.1.stood_in_for")), 1);
    assert_contains(file, json_string_value(json_at(manifest, "inputs.0.copies.1.stood_in_for.0")));

    run = run_rekindle("plan", scratch_path("absent"), "--replica", text_of("%s/copy", top));
    assert_status(run, 0);
    assert_contains(run.err, "which may be stale");
}

Test(sources, a_token_comes_from_a_file_or_the_environment_and_is_kept_nowhere) {
    const char *top = unpack_case("first");
    const char *address = start_server(text_of("%s/root", top), "--require delegation=SECRET").address;
    const char *json = write_file(scratch_path("token"), BYTES("{\"Token\": {\"urlString\": \"SECRET\"}}\r\n"));
    const char *out = scratch_path("out");
    struct run run = run_rekindle("rebuild", address, "--token-file", json, "--verbose", "-o", out);
    assert_status(run, 0);
    assert_lacks(text_of("%s%s", run.out, run.err), "SECRET");
    cr_expect_eq(run_shell("grep -r SECRET %s", out).status, 1);
    shell_ok("REKINDLE_TOKEN=$' SECRET\\r\\n' \"$REKINDLE\" wal check %s", address);

    const struct run refused[] = {
        run_rekindle("plan", address, "--token-file", "SECRET"),
        run_rekindle("plan", address, "--token-file", write_file(scratch_path("token"), BYTES("SECRET and more"))),
        run_rekindle("plan", address, "--token-file", json, "--replica", text_of("s%s", address)),
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_status(refused[i], STATUS_USAGE);
        assert_lacks(refused[i].err, "SECRET");
    }
}

Test(sources, an_archive_kept_over_webhdfs_makes_up_for_a_deleted_segment) {
    const char *root = text_of("%s/root", unpack_case("first"));
    const char *expected = repair(text_of("%s --method replay", root));
    const char *address = start_server(root, "--lag 0").address;
    const char *kept = scratch_path("kept");
    shell_ok("\"$REKINDLE\" archive %s -o %s && rm $(ls %s/WALs/*/* | grep -v meta$ | sed -n 2p)", address, kept, root);
    struct run run = run_rekindle("rebuild", address, "--method", "replay", "-o", scratch_path("out"));
    assert_status(run, STATUS_REFUSED);
    assert_same_repair(expected, text_of("%s %s --method replay", address, kept));
}
