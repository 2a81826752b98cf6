#include "rebuild/table/cluster.h"
#include "tests/forge/forge.h"
#include "tests/unit/support/support.h"

/* Each row's key and value in the snapshot of a table that keeps every value in a MOB file, or else the error. */
static const char *read_mobs(const char *root, const char *overlay) {
    struct resources resources = {.threads = 1, .memory = 64 << 20, .temporary_folder = scratch_folder()};
    struct source_options options = {.resources = &resources};
    struct cluster_options cluster_options = {};
    struct source *source;
    struct cluster *cluster;
    struct table *table;
    struct row *row;
    struct error error;
    assert_ok(source_open(root, &options, &source, &error));
    source_list sources = {&source, 1, 1};
    assert_ok(cluster_open(&sources, &cluster_options, &resources, &cluster, &error));
    assert_ok(cluster_read_table(cluster, "mobs", &table, &error));
    if (overlay)
        assert_ok(table_overlay(table, source, overlay, BYTES("f"), &error));
    struct table_cursor *cursor = table_cursor_for_region(table, 0, FAMILIES_DATA);
    assert_ok(table_cursor_seek(cursor, BYTES(""), &error));
    const char *text = "";
    enum step step;
    while ((step = table_cursor_next(cursor, &row, &error)) == STEP_ITEM) {
        struct bytes value = row->cells.items[0].value;
        text = text_of("%s%.*s=%.*s ", text, (int)row->key.size, row->key.data, (int)value.size, value.data);
    }
    table_cursor_close(cursor);
    cluster_close(cluster);
    source_close(source);
    return step == STEP_END ? text : text_of("status %d: %s", error.status, error.message);
}

Test(mobs, references_give_the_values_and_a_missing_file_is_damage) {
    const char *root = text_of("%s/layout/root", unpack_fixture("layout/layout.tar.zst"));
    cr_assert_str_eq(read_mobs(root, nullptr), "a=value b=value ");
    struct run run = run_shell("find '%s' -name 'd41d8cd98f00b204e9800998ecf8427e*' -delete", root);
    assert_status(run, 0);
    assert_contains(read_mobs(root, nullptr), "status 65: ");
}

/* A MOB compaction drops the values that no reader sees, and leaves the references to them. */
Test(mobs, the_file_of_a_hidden_value_may_be_gone) {
    const char *root = text_of("%s/layout/root", unpack_fixture("layout/layout.tar.zst"));
    assert_status(run_shell("find '%s' -name 'd41d8cd98f00b204e9800998ecf8427e*' -delete", root), 0);
    struct cell marker = {BYTES("f"), .timestamp = INT64_MAX - 1, .type = CELL_DELETE_FAMILY};
    const struct wal_cell cells[] = {{BYTES("a"), marker}, {BYTES("b"), marker}};
    struct hfile_settings settings = {.compression = COMPRESSION_NONE, .block_size = 256};
    forge_hfile_of(text_of("%s/one", root), BYTES("f"), &settings, cells, 1);
    forge_hfile_of(text_of("%s/both", root), BYTES("f"), &settings, cells, 2);
    assert_contains(read_mobs(root, "one"), "status 65: ");
    cr_assert_str_eq(read_mobs(root, "both"), "a= b= ");
}

static struct run build_letters(const char *folder, const char *until) {
    return run_shell("cd '%s' && \"$REKINDLE\" rebuild root -o out-%s --no-stats --index INH.LETTERS_SENDER --method "
                     "full --until %s",
                     folder, until, until);
}

/* HBase deletes expired MOB files long before a compaction removes the references to them. */
Test(mobs, the_file_of_an_expired_value_may_be_gone) {
    const char *folder = unpack_case("inherited");
    assert_status(run_shell("cd '%s/root' && rm -r mobdir data/default/INH.LETTERS/.tabledesc", folder), 0);
    forge_descriptor(text_of("%s/root", folder), "INH.LETTERS", (const char *[]){"0", "M", nullptr},
                     (const char *[]){"IS_MOB", "true", "TTL", "3600", nullptr}, CONSISTENT_INDEXER);
    const char *newest = run_shell("cut -f4 '%s/before/INH.LETTERS.cells' | sort -n | tail -1", folder).out;
    long long written = strtoll(newest, nullptr, 10);
    struct run run = build_letters(folder, text_of("%lld", written + 1000));
    assert_status(run, STATUS_DAMAGED);
    run = build_letters(folder, text_of("%lld", written + 3601000));
    assert_status(run, 0);
}
