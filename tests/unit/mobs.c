#include "rebuild/table/cluster.h"
#include "tests/unit/support/support.h"

/* Each row's key and value in the snapshot of a table that keeps every value in a MOB file, or else the error. */
static const char *read_mobs(const char *root) {
    struct resources resources = {.threads = 1, .memory = 64 << 20, .temporary_folder = scratch_folder()};
    struct source_options options = {.resources = &resources};
    struct cluster_options cluster_options = {0};
    struct source *source;
    struct cluster *cluster;
    struct table *table;
    struct row *row;
    struct error error;
    assert_ok(source_open(root, &options, &source, &error));
    source_list sources = {&source, 1, 1};
    assert_ok(cluster_open(&sources, &cluster_options, &resources, &cluster, &error));
    assert_ok(cluster_read_table(cluster, "mobs", &table, &error));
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
    cr_assert_str_eq(read_mobs(root), "a=value b=value ");
    struct run run = run_shell("find '%s' -name 'd41d8cd98f00b204e9800998ecf8427e*' -delete", root);
    assert_status(run, 0);
    assert_contains(read_mobs(root), "status 65: ");
}
