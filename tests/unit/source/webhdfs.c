#include "formats/base/clock.h"
#include "tests/unit/source/trees.h"

TestSuite(webhdfs, .timeout = 120);

#define LOG "WALs/host,1,2/host%2C1%2C2.3"

static const char *root;
static struct bytes log_content;

static const char *make_root(void) {
    root = scratch_folder();
    log_content = write_noise(text_of("%s/%s", root, LOG), "PWAL", 300000, 1);
    write_noise(text_of("%s/data/L#0/a b+c&d=e?", root), "", 1000, 2);
    write_noise(text_of("%s/data/\xc3\xa9t\xc3\xa9", root), "", 10, 4); /* HDFS lists it first */
    for (int i = 0; i < 7; i++)
        write_noise(text_of("%s/data/%d", root, i), "", 100 * (size_t)i, 3);
    return root;
}

Test(webhdfs, gives_what_the_folder_holds) {
    static const char *const servers[] = {"",
                                          "--page 2",
                                          "--page 0",
                                          "--lag 0",
                                          "--lag 1000",
                                          "--lag 1000 --gateway",
                                          "--decode-twice data",
                                          "--decode-twice name,data"};
    make_root();
    for (size_t i = 0; i < COUNT_OF(servers); i++) {
        struct source *source = open_tree(start_server(root, servers[i]).address);
        assert_same_tree(source, root);
        cr_expect_str_eq(names_in(source, "absent"), "");
        cr_expect_str_eq(names_in(source, "data/1"), "");
        assert_unreadable(source, "absent", STATUS_IO, "no such file");
        struct source_file *file = nullptr;
        struct error error;
        uint8_t tail[100];
        assert_ok(source_file_open(source, LOG, &file, &error));
        assert_ok(source_file_read(file, 290000, tail, sizeof tail, &error));
        cr_expect_arr_eq(tail, log_content.data + 290000, sizeof tail);
        source_file_close(file);
        source_close(source);
    }
}

Test(webhdfs, fetches_only_the_range_even_beyond_the_listed_length) {
    struct source *source = open_tree(start_server(make_root(), "--lag 1000").address);
    struct source_file *file = nullptr;
    struct error error;
    assert_ok(source_file_open(source, LOG, &file, &error));
    uint64_t before = source_fetched_bytes(source);
    assert_ok(source_file_read(file, 290000, (uint8_t[123]){}, 123, &error));
    cr_expect_eq(source_fetched_bytes(source) - before, 123);
    source_file_close(file);
    source_close(source);
}

Test(webhdfs, follows_a_segment_into_old_wals) {
    struct source *source = open_tree(start_server(make_root(), "").address);
    assert_holds(source, LOG, log_content);
    shell_ok("cd %s && mv WALs/* oldWALs", root);
    assert_holds(source, LOG, log_content);
    shell_ok("rm -r %s/oldWALs", root);
    assert_unreadable(source, LOG, STATUS_IO, "was removed");
    source_close(source);
}

Test(webhdfs, an_address_may_name_a_file_or_an_archive) {
    struct server server = start_server(make_root(), "--lag 5");
    struct source *source = open_tree(text_of("http://%s/gateway/x/webhdfs/v1/%s", server.host, LOG));
    assert_holds(source, names_in(source, ""), log_content);
    source_close(source);
    shell_ok("cd %s && tar -C data -czf data.tgz .", root);
    source = open_tree(text_of("%sdata.tgz", server.address));
    assert_same_tree(source, text_of("%s/data", root));
    source_close(source);
    assert_unopenable(text_of("%sabsent/", server.address), STATUS_IO, "/absent: no such file or folder");
}

Test(webhdfs, a_passing_fault_is_retried_and_a_lasting_one_reported) {
    static const char *const faults[][2] = {
        {"stall", "no progress"},   {"trickle", "no progress"},           {"reset", "Empty reply"},
        {"cut", "bytes remaining"}, {"short", "99 bytes instead of 100"}, {"long", "longer than"},
        {"busy", "status 503"},     {"html", "instead of 100"},
    };
    make_root();
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        bool waits = !strcmp(faults[i][1], "no progress");
        test_options()->timeout = waits ? 1500 : 0;
        test_options()->attempts = 3;
        struct server server = start_server(root, text_of("--fault %s --every 2", faults[i][0]));
        struct source *source = open_tree(server.address);
        assert_holds(source, "data/1", read_file(text_of("%s/data/1", root)));
        assert_holds(source, "data/2", read_file(text_of("%s/data/2", root)));
        cr_expect_geq(server_count(server, "excludedatanodes=127.0.0.1"), 1);
        source_close(source);

        source = open_tree(start_server(root, text_of("--fault %s", faults[i][0])).address);
        cr_assert_str_not_empty(names_in(source, "data"));
        test_options()->timeout = waits ? 100 : 0;
        test_options()->attempts = 1;
        assert_contains(assert_unreadable(source, "data/1", STATUS_IO, faults[i][1]),
                        "data/1: cannot read at offset 0");
        source_close(source);
    }
}

Test(webhdfs, a_wrong_listing_is_never_an_empty_folder) {
    static const char *const faults[][2] = {
        {"html", "not what WebHDFS gives"},
        {"endless", "not what WebHDFS gives"},
        {"escape", "not what WebHDFS gives"},
        {"nowhere", "status 404"},
        {"denied", "Permission denied: user=dr.who; check --user"},
        {"circle", "redirects"},
        {"file", "refusing a redirect"},
    };
    make_root();
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        struct source *source = open_tree(start_server(root, text_of("--fault %s --on LIST", faults[i][0])).address);
        struct arena arena = {};
        source_listing listing = {};
        struct error error;
        cr_assert_not(source_list_folder(source, "data", &arena, &listing, &error), "%s", faults[i][0]);
        assert_contains(error.message, faults[i][1]);
        vector_free(&listing);
        arena_free(&arena);
        source_close(source);
    }
}

Test(webhdfs, finds_the_active_name_node_once) {
    struct server standby = start_server(make_root(), "--fault standby --on any");
    struct source *source =
        open_tree(text_of("webhdfs://%s,%s,%s", dead_host(), standby.host, start_server(root, "").host));
    assert_same_tree(source, root);
    cr_expect_eq(server_count(standby, "op="), 1);
    source_close(source);
    assert_unopenable(standby.address, STATUS_IO, "StandbyException");
}

Test(webhdfs, passes_over_a_name_node_that_is_starting) {
    struct server starting = start_server(make_root(), "--fault starting --on any");
    test_options()->token = "SECRET";
    source_close(open_tree(text_of("webhdfs://%s,%s", starting.host, start_server(root, "").host)));
    assert_lacks(assert_unopenable(starting.address, STATUS_IO, "startup mode"), "--token-file");
}

Test(webhdfs, sends_the_user_or_the_token_and_never_shows_the_token) {
    struct server server = start_server(make_root(), "--require 'user.name=h&base'");
    source_close(open_tree(text_of("webhdfs://h&base@%s", server.host)));
    test_options()->user = "h&base";
    source_close(open_tree(server.address));
    assert_unopenable(text_of("%s?user.name=other", server.address), STATUS_IO, "check --user");

    test_options()->token = "SECRET";
    assert_lacks(assert_unopenable(server.address, STATUS_IO, "status 401"), "SECRET");
    struct source *source = open_tree(start_server(root, "--require delegation=SECRET --fault echo").address);
    assert_lacks(assert_unreadable(source, "data/1", STATUS_IO, "IOException"), "SECRET");
    source_close(source);
}

Test(webhdfs, names_no_user_beside_a_kerberos_ticket) {
    struct server server = start_server(make_root(), "--require negotiate");
    cr_assert(!setenv("KRB5CCNAME", scratch_path("no-tickets"), 1));
    cr_assert(!setenv("KRB5_CLIENT_KTNAME", scratch_path("no-keytab"), 1));
    test_options()->user = "other";
    assert_unopenable(server.address, STATUS_IO, "kinit");
    cr_expect_eq(server_count(server, "GETFILESTATUS"), 2);
    cr_expect_eq(server_count(server, "user.name"), 1);
}

Test(webhdfs, has_the_name_node_issue_a_token_only_when_the_last_has_expired) {
    struct server server = start_server(make_root(), "--issue-tokens 9");
    struct source *source = open_tree(server.address);
    for (int i = 0; i < 30; i++)
        assert_holds(source, "data/1", read_file(text_of("%s/data/1", root)));
    cr_expect_eq(server_count(server, "issued"), 3);
    source_close(source);

    source = open_tree(start_server(root, "--issue-tokens 9 --fault echo").address);
    assert_lacks(assert_unreadable(source, "data/1", STATUS_IO, "IOException"), "SECRET");
    source_close(source);
}

Test(webhdfs, bad_addresses_are_explained_without_their_secrets) {
    const char *host = dead_host();
    assert_lacks(assert_unopenable(text_of("webhdfs://%s/?delegation=SECRET", host), STATUS_USAGE, "--token-file"),
                 "SECRET");
    assert_lacks(assert_unopenable(text_of("webhdfs://me:SECRET@%s/", host), STATUS_USAGE, "password"), "SECRET");
    assert_unopenable(text_of("hdfs://%s/hbase", host), STATUS_USAGE, "webhdfs://HOST:9870");
    assert_unopenable(text_of("http://%s/hbase", host), STATUS_USAGE, "/webhdfs/v1");
    assert_unopenable("webhdfs:///hbase", STATUS_USAGE, "HOST[:PORT]");
    assert_unopenable(text_of("WebHDFS://%s/hbase", host), STATUS_IO, host);
}

static const char *make_certificate(const char *name) {
    const char *path = scratch_path("both.pem");
    shell_ok("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext "
             "subjectAltName=%s -keyout %s.key -out %s && cat %s.key >>%s",
             name, path, path, path, path);
    return path;
}

Test(webhdfs, verifies_certificates_and_keeps_to_tls) {
    const char *right = make_certificate("IP:127.0.0.1");
    const char *misnamed = make_certificate("DNS:other.invalid");
    struct server server = start_server(make_root(), text_of("--certificate %s", right));
    test_options()->token = "SECRET";
    assert_unopenable(server.address, STATUS_IO, "--ca-file");
    test_options()->ca_file = scratch_path("absent.pem");
    assert_unopenable(server.address, STATUS_IO, "--ca-file");
    test_options()->ca_file = misnamed;
    assert_unopenable(server.address, STATUS_IO, "certificate");
    assert_unopenable(start_server(root, text_of("--certificate %s", misnamed)).address, STATUS_IO, "subject name");
    cr_expect_eq(server_count(server, "SECRET"), 0);

    test_options()->ca_file = right;
    struct source *source = open_tree(server.address);
    assert_same_tree(source, root);
    source_close(source);

    server = start_server(root, text_of("--certificate %s --plain-data", right));
    source = open_tree(server.address);
    assert_lacks(assert_unreadable(source, "data/1", STATUS_IO, "other than HTTPS"), "SECRET");
    cr_expect_eq(server_count(server, "data /"), 0);
    source_close(source);
}

/* Only a lower bound, which no load on the machine can break. */
Test(webhdfs, keeps_to_the_bandwidth) {
    struct source *source = open_tree(start_server(make_root(), "").address);
    struct bytes content = write_noise(text_of("%s/large", root), "", 500000, 4);
    test_options()->bandwidth = 1000000;
    int64_t start = time_now();
    assert_holds(source, "large", content);
    cr_expect_geq(time_now() - start, 450);
    source_close(source);
}
