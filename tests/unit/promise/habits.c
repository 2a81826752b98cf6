/* Single habits of HBase that random histories do not show, staged on the simulator. */
#include "rebuild/table/cluster.h"
#include "rebuild/table/visibility.h"
#include "tests/unit/promise/shop.h"

#include <unistd.h>

enum { HOUR_MS = 60 * 60 * 1000 };

static struct shop shop;
static struct sim *const sim = &shop.sim;

static void stop(void) {
    sim_stop(sim);
}

TestSuite(habits, .fini = stop);

static void write_cell(const char *table, const char *row, enum cell_type type) {
    struct cell cell = {BYTES("0"), type == CELL_PUT ? BYTES("q") : BYTES(""), .timestamp = ++sim->now, .type = type};
    sim_write(sim, table, &(struct wal_cell){bytes_of(row), cell}, 1);
}

/* The table's visible rows, with a bar after each region's; or else the error. */
static const char *rows_of(const char *name) {
    struct resources resources = {.threads = 1, .memory = 64 << 20, .temporary_folder = scratch_folder()};
    struct source_options options = {.resources = &resources};
    struct cluster_options cluster_options = {};
    struct source *source;
    struct cluster *cluster;
    struct table *table;
    struct error error;
    sim_sync(sim);
    assert_ok(source_open(sim->root, &options, &source, &error));
    source_list sources = {&source, 1, 1};
    assert_ok(cluster_open(&sources, &cluster_options, &resources, &cluster, &error));
    bool ok = cluster_read_table(cluster, name, &table, &error);
    const char *text = ok ? "" : text_of("%s", error.message);
    for (size_t i = 0; ok && i < table_region_count(table); i++) {
        struct table_cursor *cursor = table_cursor_for_region(table, i, FAMILIES_DATA);
        assert_ok(table_cursor_seek(cursor, BYTES(""), &error));
        for (struct row *row; table_cursor_next(cursor, &row, &error) == STEP_ITEM;) {
            row_keep_newest(row);
            text = text_of("%s%.*s", text, row->cells.count ? (int)row->key.size : 0, (const char *)row->key.data);
        }
        text = text_of("%s|", text);
        table_cursor_close(cursor);
    }
    cluster_close(cluster);
    source_close(source);
    return text;
}

static void compact_all(struct sim_region *region) {
    while (region->stores[0].files.count > 1)
        sim_compact(sim, region, 0);
}

/* HBase 1.x keeps a compaction's input for as long as a scan reads it, and names the inputs only in the WAL. */
Test(habits, an_input_may_outlast_the_output_that_replaced_it) {
    sim_start(sim, scratch_path("root"), 1);
    sim_create_table(sim, "T", nullptr, (const char *[]){nullptr});
    struct sim_region *region = sim_any_region(sim, "T");
    write_cell("T", "a", CELL_PUT);
    sim_flush(sim, region, EVERY_FAMILY);
    const char *first = region->stores[0].files.items[0].name;
    write_cell("T", "a", CELL_DELETE_FAMILY);
    sim_flush(sim, region, EVERY_FAMILY);
    compact_all(region);
    write_cell("T", "b", CELL_PUT);
    sim_flush(sim, region, EVERY_FAMILY);
    compact_all(region);
    vector_each (path, &sim->lingering)
        cr_assert(strstr(*path, first) || !unlink(*path));
    cr_assert_str_eq(rows_of("T"), "b|");
}

/* Stripe, date-tiered and dual-file compactions write several files, each of which names all the inputs. */
Test(habits, one_of_two_outputs_replaces_no_input) {
    sim_start(sim, scratch_path("root"), 1);
    sim_create_table(sim, "T", nullptr, (const char *[]){nullptr});
    struct sim_region *region = sim_any_region(sim, "T");
    const char *store = text_of("%s/0", region->forged.folder);
    const char *input = "eb4a1d4d6456470fb114abcd0fb54c5e"; /* as this real output names it */
    const char *output = text_of("%s/root/data/default/LOC.GROWN/*/0/be66cebd*", unpack_case("local"));
    write_file(text_of("%s/aa", store), read_file(*matching_paths(output)));
    struct wal_cell cell = {BYTES("only-here"), {BYTES("0"), BYTES("q"), .timestamp = 1, .type = CELL_PUT}};
    struct hfile_settings settings = {.compression = COMPRESSION_NONE, .block_size = 256, .flush_sequence = 1};
    forge_hfile_of(text_of("%s/%s", store, input), BYTES("0"), &settings, &cell, 1);
    sim->now = 1900000000000; /* after the output was written */
    sim_roll(sim, region->server);
    assert_contains(rows_of("T"), "|");
    assert_lacks(rows_of("T"), "only-here");

    struct marker_file files[] = {{BYTES("0"), input, true}, {BYTES("0"), "aa", false}, {BYTES("0"), "bb", false}};
    struct wal_marker marker = {MARKER_COMPACTION, ++region->sequence, ++sim->now, 0, {files, COUNT_OF(files)}};
    forge_wal_marker(sim->servers[region->server].wal, &region->forged, &marker);
    assert_contains(rows_of("T"), "only-here");
}

/* As when an operator moves a dead server's WAL aside. The region counts on from its files' last id. */
Test(habits, edits_that_recovery_never_saw_are_not_in_the_table) {
    sim_start(sim, scratch_path("root"), 1);
    sim_create_table(sim, "T", nullptr, (const char *[]){nullptr});
    struct sim_region *region = sim_any_region(sim, "T");
    write_cell("T", "a", CELL_PUT);
    sim_flush(sim, region, EVERY_FAMILY);
    write_cell("T", "b", CELL_PUT);
    write_cell("T", "c", CELL_PUT);
    region->stores[0].memory.count = 0;
    region->sequence = region->stores[0].files.items[0].sequence;
    sim_crash(sim, region->server);
    write_cell("T", "d", CELL_PUT);
    cr_assert_str_eq(rows_of("T"), "ad|");
}

Test(habits, wal_names_have_the_host_in_lower_case_and_meta_does_not) {
    sim_start(sim, scratch_path("root"), 1);
    sim_create_table(sim, "T", nullptr, (const char *[]){nullptr});
    write_cell("T", "a", CELL_PUT);
    sim_flush(sim, sim_any_region(sim, "T"), EVERY_FAMILY);
    for (size_t i = 0; i < SERVER_COUNT; i++)
        sim_roll(sim, i);
    sim_tidy(sim);
    sim_sync(sim);
    assert_status(run_shell("cd '%s' && rm -r oldWALs && sed -i s/host/HOST/ WALs/meta*/*", sim->root), 0);
    cr_assert_str_eq(rows_of("T"), "a|");
}

/* HBase 2 numbers a merged region one above its parents, so all merges of a table's first regions share one id. */
Test(habits, an_unfinished_merge_is_not_vouched_for_by_another) {
    sim_start(sim, scratch_path("root"), 1);
    sim->merges_keep_ids = true;
    sim_create_table(sim, "T", nullptr, (const char *[]){"b", "c", "d", nullptr});
    for (const char *const *row = (const char *[]){"a", "b", "c", "d", nullptr}; *row; row++)
        write_cell("T", *row, CELL_PUT);
    sim_merge(sim, sim->regions.items[2]);
    forge_region(sim->root, "T", (struct key_range){.to = BYTES("c")}, (*vector_last(&sim->regions))->forged.id);
    cr_assert_str_eq(rows_of("T"), "a|b|cd|");
}

static void write_rows(size_t count) {
    while (count--)
        shop_write(&shop);
}

static void flush_data(void) {
    vector_each (region, &sim->regions) {
        if ((*region)->live && !strcmp((*region)->forged.table, DATA_TABLE))
            sim_flush(sim, *region, EVERY_FAMILY);
    }
}

static struct run replay(void) {
    sim_sync(sim);
    return run_shell("rm -rf '%s.out'; \"$REKINDLE\" rebuild '%s' -o '%s.out' --no-stats --method replay --overlap 1ms",
                     sim->root, sim->root, sim->root);
}

static void assert_replay_repairs(void) {
    struct run run = replay();
    assert_status(run, 0);
    cell_list loaded = {};
    cell_list_load(&loaded, text_of("%s.out", sim->root), INDEX_TABLE);
    assert_same_index(shop_index_with(&shop, &loaded), shop_wanted_index(&shop), "replay");
    vector_free(&loaded);
}

/* With a data table of two regions. */
static void open_shop(void) {
    for (uint64_t seed = 1;; seed++) {
        shop_open(&shop, scratch_path("root"), seed);
        if (sim->regions.items[1]->forged.range.to.size)
            return;
        sim_stop(sim);
    }
}

Test(habits, a_merged_regions_id_is_not_the_time_of_the_merge) {
    open_shop();
    sim->merges_keep_ids = true;
    write_rows(100);
    sim->now += HOUR_MS;
    shop_set_state(&shop, 'x');
    write_rows(20);
    sim_merge(sim, sim->regions.items[1]);
    write_rows(20);
    assert_replay_repairs();
}

/* Each of its writes uses an id, so its markers are far apart. */
static void log_after_unlogged_writes(struct sim_region *region, bool flushes) {
    struct sim_segment *segment = sim->servers[region->server].segment;
    region->sequence += 100;
    struct wal_cell cell = {BYTES("a"), {BYTES("0"), BYTES("q"), .timestamp = sim->now, .type = CELL_PUT}};
    if (flushes) {
        *vector_add(&region->stores[0].memory) = cell;
        sim_flush(sim, region, EVERY_FAMILY);
    } else {
        sim_compact(sim, region, 0);
    }
    cr_assert_eq(vector_last(&segment->entries)->region, region);
}

Test(habits, a_table_without_a_wal_betrays_no_loss) {
    open_shop();
    struct forged_table quiet = {"S", "U",
                                 .columns = (const struct forged_column[]){{"ID", .type = 12, .not_null = true}, {}}};
    struct forged_cells cells = {};
    forge_catalog_table(&cells, &quiet, ++sim->now);
    vector_sort(&cells.cells, forge_compare_cells);
    struct wal_cell flag = cells.cells.items[0];
    flag.cell.qualifier = BYTES("DISABLE_WAL");
    flag.cell.value = BYTES("\1");
    flag.cell.timestamp++;
    *vector_add(&cells.cells) = flag;
    sim_write(sim, CATALOG_TABLE, cells.cells.items, cells.cells.count);
    forged_cells_free(&cells);
    sim_create_table(sim, "S.U", nullptr, (const char *[]){"b", "c", "d", "e", nullptr});

    write_rows(40);
    shop_set_state(&shop, 'x');
    write_rows(40);
    flush_data();
    for (int flushes = 1; flushes >= 0; flushes--) {
        for (size_t i = 0; i < SERVER_COUNT; i++)
            sim_roll(sim, i);
        vector_each (region, &sim->regions) {
            if (!strcmp((*region)->forged.table, "S.U"))
                log_after_unlogged_writes(*region, flushes);
        }
        assert_replay_repairs();
    }
}

/* As with hbase.mapreduce.bulkload.assign.sequenceNumbers=false under HBase 1.x. */
Test(habits, a_file_may_be_loaded_without_an_id) {
    open_shop();
    write_rows(40);
    flush_data();
    sim->now += HOUR_MS;
    int64_t made = sim->now;
    shop_set_state(&shop, 'x');
    struct sim_region *region = sim->regions.items[1];
    struct sim_file file = {.name = "abc"};
    *vector_add(&file.cells) = (struct wal_cell){
        BYTES("ab"), {BYTES("0"), BYTES("\x80\x0B"), BYTES("elk"), .timestamp = made - 1, .type = CELL_PUT}};
    struct hfile_settings settings = {.compression = COMPRESSION_NONE, .block_size = 256, .flush_time = made};
    forge_hfile_of(text_of("%s/0/abc", region->forged.folder), BYTES("0"), &settings, file.cells.items, 1);
    *vector_add(&region->stores[0].files) = file;
    assert_replay_repairs();
}

Test(habits, an_index_table_that_was_restored_rules_out_replay) {
    open_shop();
    struct sim_region *region = sim_any_region(sim, INDEX_TABLE);
    write_rows(40);
    shop_set_state(&shop, 'x');
    sim_flush(sim, region, EVERY_FAMILY);
    cr_assert_gt(region->stores[0].files.count, 0);
    struct sim_file *file = vector_last(&region->stores[0].files);
    cr_assert_eq(unlink(text_of("%s/0/%s", region->forged.folder, file->name)), 0);
    vector_free(&file->cells);
    region->stores[0].files.count--;
    sim_move(sim, region);
    struct run run = replay();
    assert_status(run, STATUS_REFUSED);
    assert_contains(run.err, "the index table has gone back to earlier files");
}
