/* stats, estimate and rebuild against what real Phoenix wrote and explained. tests/lab/scenarios/guide-posts.sql makes
 * the fixtures, with Phoenix 5.2.1, 5.1.3 and 4.14.3. */
#include "rebuild/output/hfiles.h"
#include "rebuild/stats/count.h"
#include "tests/unit/support/support.h"

#include <nettle/base64.h>

static const char *const releases[] = {"5.2", "5.1"};

static const char *unpack_release(const char *release) {
    return unpack_fixture(text_of("guide-posts/%s.tar.zst", release));
}

static size_t count_lines(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

static void assert_same_posts(const char *out, const char *listing) {
    const char *ours = run_shell("tail -qn+2 %s/stats/*.csv", out).out;
    char *theirs = memory_printf("%s", read_text(listing));
    size_t count = 0;
    for (char *rest = theirs, *line; *(line = strsep(&rest, "\n"));) {
        const char *table = strsep(&line, "\t");
        const char *family = strsep(&line, "\t");
        struct bytes key = from_hex(strsep(&line, "\t"));
        const char *width = strsep(&line, "\t");
        char encoded[200] = {};
        base64_encode_raw(encoded, key.size, key.data);
        /* Whether a marker is left beside real posts is a race between regions, and readers ignore it. */
        if (!key.size && strstr(rest, text_of("%s\t%s\t", table, family)) == rest)
            continue;
        const char *wanted = text_of("\"%s\",\"%s\",%s,%s,%s\n", table, family, encoded, width, line);
        cr_assert(strstr(ours, wanted), "%s lacks %s", listing, wanted);
        count++;
    }
    cr_assert(count > 50 && count == count_lines(ours), "%zu posts, not %zu", count_lines(ours), count);
    free(theirs);
}

static const char *run_stats_on(const char *folder, const char *options) {
    const char *out = scratch_path("out");
    struct run run = run_shell("\"$REKINDLE\" stats %s/root -o %s %s", folder, out, options);
    assert_status(run, 0);
    return out;
}

Test(stats_commands, the_posts_are_those_of_update_statistics) {
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        const char *folder = unpack_release(releases[i]);
        assert_same_posts(run_stats_on(folder, ""), text_of("%s/stats.tsv", folder));
    }
    const char *folder = unpack_case("stats");
    assert_same_posts(run_stats_on(folder, "--table st.readings --width 700"), text_of("%s/stats.tsv", folder));
}

/* In the other tables' indexes, 4.14.3 left unverified rows, and changed them while it counted. */
Test(stats_commands, the_posts_are_those_of_phoenix_4_14) {
    static const char tables[] = "BASE EXPIRING FIXED KEYS LOCALS NARROW PLAIN_KEYS SHELL SMALL TENANTS";
    const char *folder = unpack_release("4.14");
    assert_status(run_shell("cd %s && grep -vP '^G.(PLAIN(?!_KEYS)|SALTED|VERSIONED)' stats.tsv >some.tsv", folder), 0);
    const char *out = run_stats_on(folder, text_of("$(printf -- '--table G.%%s ' %s)", tables));
    assert_same_posts(out, text_of("%s/some.tsv", folder));
}

static const struct {
    const char *plan, *hbase_table, *options;
} queries[] = {
    {"whole", "G.PLAIN", "--table G.PLAIN"},
    {"range", "G.PLAIN", "--table g.plain --range Z..o"},
    {"range", "G.PLAIN", "--table G.PLAIN --range '\\x5A..b' --range a..o"},
    {"range", "G.PLAIN", "--table G.PLAIN --raw --range Z..o"},
    {"prefix", "G.PLAIN", "--table G.PLAIN --range a"},
    {"prefix", "G.PLAIN", "--table G.PLAIN --range '\\x61'"},
    {"union", "G.PLAIN", "--table G.PLAIN --range \"'o' .. 'y'\" --range a..c"},
    {"family", "G.PLAIN", "--table G.PLAIN --family b"},
    {"index", "G.PLAIN_Y", "--table G.PLAIN_Y --range a..x"},
    {"salted-whole", "G.SALTED", "--table G.SALTED"},
    {"salted-range", "G.SALTED", "--table G.SALTED --range -100..1000000000"},
    {"descending", "G.SALTED_Y", "--table G.SALTED_Y --range a..x"},
    {"local", "G.LOCALS", "--table G.LOCALS_X --range 0.."},
    {"small", "G.SMALL", "--table G.SMALL"},
};

static void assert_estimate(const char *posts, const char *options, const char *plan) {
    struct run run = run_shell("\"$REKINDLE\" estimate %s %s --scans --json", posts, options);
    assert_status(run, 0);
    const json_t *result = parse_json(run.out);
    const char *ours =
        text_of("CLIENT %zu-CHUNK %lld ROWS %lld BYTES", json_array_size(json_at(result, "scans")),
                json_integer_value(json_at(result, "rows")), json_integer_value(json_at(result, "bytes")));
    cr_assert(strstr(plan, ours), "%s gives %s, but the plan is %s", options, ours, plan);
}

Test(stats_commands, estimates_and_scans_are_those_of_explain) {
    for (size_t release = 0; release < COUNT_OF(releases); release++) {
        const char *folder = unpack_release(releases[release]);
        const char *out = run_stats_on(folder, "");
        for (size_t i = 0; i < COUNT_OF(queries); i++) {
            const char *plan = read_text(text_of("%s/explain/%s", folder, queries[i].plan));
            assert_estimate(text_of("%s/stats/%s.guideposts", out, queries[i].hbase_table), queries[i].options, plan);
            assert_estimate(text_of("%s/root", folder), queries[i].options, plan);
        }
    }
}

Test(stats_commands, estimate_says_what_is_wrong_with_a_query) {
    static const struct {
        const char *arguments;
        int status;
        const char *message;
    } mistakes[] = {
        {"G.PLAIN.guideposts --range m..d", 64, "the range is empty"},
        {"G.PLAIN.guideposts --range '\\x02..\\x01'", 64, "the range is empty"},
        {"G.SALTED_Y.guideposts --range x..a", 64, "the range is empty"},
        {"G.PLAIN.guideposts --range a..b..c", 64, "which dots"},
        {"G.PLAIN.guideposts --range a,x", 64, "--range a,x: N: "},
        {"G.PLAIN.guideposts --range a,1,2", 64, "takes only 2"},
        {"G.PLAIN.guideposts --range '\\x4'", 64, "backslash"},
        {"G.SALTED_Y.guideposts --range a,1..b,2", 64, "opposite ways"},
        {"G.PLAIN.guideposts --family Z", 64, "only for A, B"},
        {"G.LOCALS.guideposts --table NOPE", 64, "G.LOCALS, G.LOCALS_X, G.LOCALS_Y"},
        {"_IDX_G.BASE.guideposts --range a", 64, "--table"},
        {"G.DISABLED.guideposts", 3, "width is 0"},
        {"G.PLAIN.csv", 64, "TABLE.guideposts"},
        {"cut.guideposts", 65, "cut.guideposts: offset"},
    };
    const char *out = run_stats_on(unpack_release("5.2"), "");
    struct bytes whole = read_file(text_of("%s/stats/G.PLAIN.guideposts", out));
    write_file(text_of("%s/stats/cut.guideposts", out), (struct bytes){whole.data, whole.size / 2});
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        struct run run = run_shell("\"$REKINDLE\" estimate %s/stats/%s", out, mistakes[i].arguments);
        assert_status(run, mistakes[i].status);
        assert_contains(run.err, mistakes[i].message);
    }
}

Test(stats_commands, both_draw_a_bar_for_each_region) {
    const char *folder = unpack_release("5.2");
    const char *out = scratch_path("out");
    struct run run = run_rekindle("stats", text_of("%s/root", folder), "-o", out, "--table", "G.PLAIN");
    assert_status(run, 0);
    assert_contains(run.out, "family A: 30 guide posts, 400 B apart");
    assert_contains(run.out, "####################");
    run = run_rekindle("estimate", text_of("%s/stats/G.PLAIN.guideposts", out), "--range", "a..c", "--per-region");
    assert_status(run, 0);
    assert_contains(run.out, "The heaviest region has 4.0 times the mean");
    assert_contains(run.out, "a\\x00\\x00\\x00\\x00\\x00..c\n2 parallel scans");
}

/* The posts of one family as "KEY ROWS BYTES" lines, or its marker. */
static const char *listing_of(const struct guideposts *posts, const char *name) {
    const struct post_family *family = guideposts_family(posts, bytes_of(name));
    if (!family || !family->total.posts)
        return text_of("marker %zu", family ? family->width : 0);
    struct buffer text = {};
    struct error error;
    struct post_cursor cursor;
    post_cursor_open(&cursor, posts, family);
    assert_ok(post_cursor_seek(&cursor, BYTES(""), &error));
    while (!cursor.at_end) {
        buffer_add_escaped(&text, cursor.post.key);
        buffer_printf(&text, " %zu %zu\n", cursor.post.rows, cursor.post.bytes);
        assert_ok(post_cursor_advance(&cursor, &error));
    }
    post_cursor_close(&cursor);
    const char *listing = text_of("%s", buffer_text(&text));
    buffer_free(&text);
    return listing;
}

/* What a reader finds in SYSTEM.STATS once an output, if any, is loaded. */
static const char *stored_after(const char *folder, const char *out, const char *table, const char *family) {
    struct error error;
    struct resources resources = {.threads = 1, .memory = 64 << 20, .temporary_folder = scratch_folder()};
    struct source_options options = {.resources = &resources};
    struct source *sources[2];
    assert_ok(source_open(text_of("%s/root", folder), &options, &sources[0], &error));
    assert_ok(source_open("/", &options, &sources[1], &error));
    source_list root = {sources, 1, 1};
    struct cluster_options cluster_options = {};
    struct cluster *cluster = nullptr;
    struct table *stats = nullptr;
    assert_ok(cluster_open(&root, &cluster_options, &resources, &cluster, &error));
    assert_ok(cluster_read_table(cluster, "SYSTEM.STATS", &stats, &error));
    for (const char *const *path = matching_paths(text_of("%s/hfiles/SYSTEM.STATS/0/*", out)); *path; path++)
        assert_ok(table_overlay(stats, sources[1], *path + 1, BYTES("0"), &error));
    struct table_posts posts = {};
    assert_ok(posts_from_system_stats(cluster, table, &posts, &error));
    const char *listing = listing_of(&posts.tree, family);
    table_posts_free(&posts);
    cluster_close(cluster);
    source_close(sources[0]);
    source_close(sources[1]);
    return listing;
}

static const char *written_in(const char *out, const char *table, const char *family) {
    struct error error;
    struct guideposts posts;
    assert_ok(guideposts_open_image(&posts, read_file(text_of("%s/stats/%s.guideposts", out, table)), &error));
    const char *listing = listing_of(&posts, family);
    guideposts_close(&posts);
    return listing;
}

Test(stats_commands, loading_puts_the_new_posts_in_place_of_the_old) {
    static const char *const widths[] = {"20", "330", "1M", "0"};
    static const char *const tables[] = {"G.PLAIN", "G.SMALL"};
    const char *folder = unpack_release("5.2");
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        const char *out = run_stats_on(folder, text_of("--table G.PLAIN --table G.SMALL --width %s", widths[i]));
        for (size_t table = 0; table < COUNT_OF(tables); table++) {
            const char *written = written_in(out, tables[table], "A");
            cr_assert_str_neq(stored_after(folder, folder, tables[table], "A"), written);
            cr_assert_str_eq(stored_after(folder, out, tables[table], "A"), written);
        }
    }
}

Test(stats_commands, the_files_do_not_depend_on_the_run) {
    const char *folder = unpack_release("5.2");
    const char *first = run_stats_on(folder, "--width 330 --threads 1");
    const char *second = run_stats_on(folder, "--width 330 --threads 4");
    struct run run =
        run_shell("diff -r %s/hfiles %s/hfiles && diff -r %s/stats %s/stats", first, second, first, second);
    assert_status(run, 0);
}

Test(stats_commands, posts_that_cannot_retire_the_old_ones_are_not_loadable) {
    const char *folder = unpack_release("5.2");
    write_file(matching_paths(text_of("%s/root/data/default/SYSTEM.STATS/*/.regioninfo", folder))[0], BYTES("torn"));
    const char *out = scratch_path("out");
    struct run run = run_rekindle("stats", text_of("%s/root", folder), "--table", "G.PLAIN", "-o", out);
    assert_status(run, 0);
    assert_contains(run.err, "existing guide posts are kept");
    cr_assert(path_exists(text_of("%s/stats/G.PLAIN.csv", out)) && !path_exists(text_of("%s/hfiles", out)));
}

/* The index stores 107 rows. Of its two unverified ones, the data bears out one. */
Test(stats_commands, unverified_rows_count_as_the_data_has_them) {
    const char *folder = unpack_case("drift");
    struct run run =
        run_rekindle("stats", text_of("%s/root", folder), "-o", scratch_path("out"), "--table", "DR.BY_CITY");
    assert_status(run, 0);
    assert_contains(run.out, "DR.BY_CITY: 106 rows");
    write_file(matching_paths(text_of("%s/root/data/default/DR.CUSTOMERS/*/.regioninfo", folder))[0], BYTES("torn"));
    run = run_rekindle("stats", text_of("%s/root", folder), "-o", scratch_path("out"), "--table", "DR.BY_CITY");
    assert_status(run, 0);
    assert_contains(run.out, "DR.BY_CITY: 107 rows");
    assert_contains(run.err, "2 unverified rows");
}

static const json_t *rebuild(const char *folder, const char *out, const char *options) {
    struct run run = run_shell("\"$REKINDLE\" rebuild %s/root -o %s --json %s", folder, out, options);
    assert_status(run, 0);
    return parse_json(run.out);
}

/* These indexes are healthy, and readers see one version of their rows, so Phoenix's posts are the answer. */
Test(stats_commands, every_method_gives_the_posts_of_the_whole_index) {
    static const char *const methods[] = {"reconcile", "full", "replay --since 1"};
    const char *folder = unpack_release("5.1");
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        const char *out = scratch_path("out");
        const json_t *result =
            rebuild(folder, out, text_of("-i G.SALTED_Y -i G.LOCALS_X -i G.LOCALS_Y --method %s", methods[i]));
        assert_contains(json_string_value(json_at(result, "indexes.0.statistics")), "will replace");
        cr_assert_str_eq(written_in(out, "G.SALTED_Y", "0"), stored_after(folder, folder, "G.SALTED_Y", "0"));
        cr_assert_str_eq(written_in(out, "G.LOCALS", "L#0"), stored_after(folder, folder, "G.LOCALS", "L#0"));
        cr_assert_str_eq(written_in(out, "G.LOCALS", "0"), "marker 0");
        cr_assert_str_eq(stored_after(folder, out, "G.LOCALS", "0"), stored_after(folder, folder, "G.LOCALS", "0"));
    }
}

Test(stats_commands, rebuild_says_when_it_keeps_the_existing_posts) {
    const char *out = scratch_path("out");
    const json_t *result = rebuild(unpack_case("first"), out, "--no-stats");
    assert_contains(json_string_value(json_at(result, "indexes.0.statistics")), "kept, because of --no-stats");
    cr_assert(!path_exists(text_of("%s/stats", out)) && !path_exists(text_of("%s/hfiles/SYSTEM.STATS", out)));
}

Test(stats_commands, full_suggests_split_points_for_too_few_regions) {
    const json_t *result =
        rebuild(unpack_release("5.2"), scratch_path("out"), "-i G.PLAIN_Y -i G.SALTED_Y --method full");
    cr_assert_eq(json_array_size(json_at(result, "indexes.0.split_points")), 3);
    cr_assert_eq(json_array_size(json_at(result, "indexes.1.split_points")), 0);
}
