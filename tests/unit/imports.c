/* Local index rows in regions that still refer to another's files, against a raw scan of the cluster that held them. */
#include "rebuild/table/cluster.h"
#include "tests/forge/forge.h"
#include "tests/unit/support/indexes.h"

static void add_rows(struct table_cursor *cursor, struct arena *arena, cell_list *cells) {
    struct error error;
    struct row *row;
    enum step step;
    assert_ok(table_cursor_seek(cursor, BYTES(""), &error));
    while ((step = table_cursor_next(cursor, &row, &error)) == STEP_ITEM) {
        /* The winner of equal keys is first in a row, but last in a list. */
        for (size_t i = row->cells.count; i--;) {
            struct cell cell = row->cells.items[i];
            cell.family = arena_copy(arena, cell.family);
            cell.qualifier = arena_copy(arena, cell.qualifier);
            cell.value = arena_copy(arena, cell.value);
            *vector_add(cells) = (struct listed_cell){arena_copy(arena, row->key), cell};
        }
    }
    assert_ok(step == STEP_END);
}

/* As index_text, or else the error. */
static const char *local_rows(const char *folder, const char *name) {
    struct resources resources = {.threads = 2, .memory = 64 << 20, .temporary_folder = scratch_folder()};
    struct source_options options = {.resources = &resources};
    struct cluster_options cluster_options = {};
    struct source *source;
    struct cluster *cluster;
    struct table *table;
    struct error error;
    assert_ok(source_open(text_of("%s/root", folder), &options, &source, &error));
    source_list sources = {&source, 1, 1};
    assert_ok(cluster_open(&sources, &cluster_options, &resources, &cluster, &error));
    bool ok = cluster_read_table(cluster, name, &table, &error);
    struct arena arena = {};
    cell_list cells = {};
    for (size_t i = 0; ok && i < table_region_count(table); i++) {
        struct table_cursor *cursor = table_cursor_for_region(table, i, FAMILIES_LOCAL_INDEX);
        add_rows(cursor, &arena, &cells);
        table_cursor_close(cursor);
    }
    const char *text = ok ? index_text(&cells, false) : text_of("%s", error.message);
    vector_free(&cells);
    arena_free(&arena);
    cluster_close(cluster);
    source_close(source);
    return text;
}

static cell_list scanned_local_cells(const char *folder, const char *table) {
    struct cell_listing listing = parse_cells(read_text(text_of("%s/before/%s.cells", folder, table)));
    cell_list cells = {};
    vector_each (cell, &listing) {
        if (family_is_local_index(cell->cell.family))
            *vector_add(&cells) = *cell;
    }
    cr_assert_gt(cells.count, 0);
    return cells;
}

Test(imports, each_region_sees_what_phoenix_shows) {
    static const char *const tables[] = {"SPL.MIDDLE", "SPL.JOINED", "SPL.MIXED", "SPL.VIEWED", "SPL.CLONED"};
    const char *folder = unpack_case("local-splits");
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        cell_list scanned = scanned_local_cells(folder, tables[i]);
        assert_same_index(local_rows(folder, tables[i]), index_text(&scanned, false), tables[i]);
        vector_free(&scanned);
    }
}

/* The parent's file is replaced by its cells with another value, as loaded just before the split. */
Test(imports, a_bulk_loaded_file_keeps_its_precedence) {
    const char *folder = unpack_case("local-splits");
    const char *reference = *matching_paths(text_of("%s/root/data/default/SPL.MIDDLE/*/L#0/*.*", folder));
    const char *parent = strrchr(reference, '.') + 1;
    const char *store = text_of("%s/root/data/default/SPL.MIDDLE/%s/L#0", folder, parent);
    struct cell_listing flushed = parse_cells(run_rekindle("hfile", "dump", store, "--format", "cells").out);
    VECTOR(struct wal_cell) loaded = {};
    vector_each (cell, &flushed) {
        *vector_add(&loaded) = (struct wal_cell){cell->row, cell->cell};
        if (cell->cell.type == CELL_PUT && bytes_equal(cell->cell.qualifier, BYTES("\x80\x0B")))
            vector_last(&loaded)->cell.value = BYTES("load");
    }
    struct hfile_settings settings = {.compression = COMPRESSION_NONE, .block_size = 4096};
    forge_hfile_of(text_of("%s/ab_SeqId_999_", store), BYTES("L#0"), &settings, loaded.items, loaded.count);
    vector_free(&loaded);
    assert_status(run_shell("for file in '%s'/root/data/default/SPL.MIDDLE/*/L#0/*.%s; do "
                            "cp \"$file\" \"${file%%/*}/ab_SeqId_999_.%s\"; done",
                            folder, parent, parent),
                  0);
    assert_contains(local_rows(folder, "SPL.MIDDLE"), "\tload\n");
}

Test(imports, a_parent_of_unknown_range_is_refused) {
    const char *folder = unpack_case("local-splits");
    struct run run =
        run_shell("set -e; cd '%s'/root; rm -r data/hbase *WALs/*/*.meta; cd data/default/SPL.MIDDLE; "
                  "parent=$(ls */L#0/*.* | sed 's/.*\\.//;q'); to=../../../archive/data/default/SPL.MIDDLE; "
                  "mkdir -p $to; cp -r $parent $to; rm -r $parent",
                  folder);
    assert_status(run, 0);
    assert_contains(local_rows(folder, "SPL.MIDDLE"), "whose key range the sources do not tell");
}
