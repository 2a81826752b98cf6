#include "rebuild/table/visibility.h"
#include "tests/bench/generate/generate.h"

#include <inttypes.h>

/* Later than all that a captured region did, or the new files would look like a restored snapshot's. */
enum { LOAD_SEQUENCE = 1000000 };

/* Appends the region's visible rows, each with its cells. */
static void read_rows(const struct table *table, size_t region, struct forged_cells *cells) {
    struct error error;
    struct table_cursor *cursor = table_cursor_for_region(table, region, FAMILIES_DATA);
    forge_must(table_cursor_seek(cursor, BYTES(""), &error));
    struct row *row = nullptr;
    enum step step;
    while ((step = table_cursor_next(cursor, &row, &error)) == STEP_ITEM) {
        row_keep_newest(row);
        struct bytes key = arena_copy(&cells->arena, row->key);
        vector_each (cell, &row->cells) {
            struct cell copy = *cell;
            copy.family = arena_copy(&cells->arena, cell->family);
            copy.qualifier = arena_copy(&cells->arena, cell->qualifier);
            copy.value = arena_copy(&cells->arena, cell->value);
            *vector_add(&cells->cells) = (struct wal_cell){key, copy};
        }
    }
    forge_must(step == STEP_END);
    table_cursor_close(cursor);
}

static struct bytes new_key(struct arena *arena, struct bytes old, bool numeric, uint64_t number) {
    enum { NUMBER_BYTES = 3 };
    struct bytes tail =
        numeric ? (struct bytes){(uint8_t[]){(uint8_t)(number >> 16), (uint8_t)(number >> 8), (uint8_t)number},
                                 NUMBER_BYTES}
                : bytes_of(arena_printf(arena, "-%07" PRIu64, number));
    old.size -= numeric ? NUMBER_BYTES : 0;
    uint8_t *key = arena_take(arena, old.size + tail.size);
    bytes_copy(bytes_copy(key, old), tail);
    return (struct bytes){key, old.size + tail.size};
}

static void amplify_region(const char *root, const struct table *table, size_t number, bool numeric_key,
                           uint64_t rows) {
    const struct region_info *region = table_region(table, number);
    struct forged_cells originals = {};
    struct forged_cells copies = {};
    read_rows(table, number, &originals);
    const struct wal_cell *cells = originals.cells.items;
    for (size_t made = 0, next = 0; made < rows && originals.cells.count; made++, next %= originals.cells.count) {
        struct bytes old = cells[next].row;
        struct bytes key = new_key(&copies.arena, old, numeric_key, made);
        for (; next < originals.cells.count && cells[next].row.data == old.data; next++) {
            if (key_range_holds(region->range, key))
                *vector_add(&copies.cells) = (struct wal_cell){key, cells[next].cell};
        }
    }
    vector_sort(&copies.cells, forge_compare_cells);
    vector_each (family, &table_descriptor(table)->families) {
        struct error error;
        struct hfile_settings settings;
        forge_must(hfile_settings_for(family, &settings, &error));
        char *path = loaded_file_path(root, region, family->name, 0, LOAD_SEQUENCE);
        forge_hfile_of(path, family->name, &settings, copies.cells.items, copies.cells.count);
        free(path);
    }
    forged_cells_free(&originals);
    forged_cells_free(&copies);
}

void amplify_table(const char *root, const char *name, bool numeric_key, uint64_t rows) {
    struct error error = {.message = "no such table"};
    struct opened_root opened;
    struct table *table = nullptr;
    root_open(&opened, root);
    forge_must(cluster_read_table(opened.cluster, name, &table, &error) && table);
    for (size_t region = 0; region < table_region_count(table); region++)
        amplify_region(root, table, region, numeric_key, rows / table_region_count(table));
    root_close(&opened);
}
