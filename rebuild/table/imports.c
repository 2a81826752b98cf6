#include "rebuild/table/imports.h"

#include "rebuild/index/maintainer.h"
#include "rebuild/table/edit_record.h"
#include "rebuild/table/regions.h"

struct import {
    const struct store_file *file;
    uint32_t rank; /* among its store's files */
    struct key_range parent, region;
};

struct importing {
    struct table *table;
    struct maintainer *maintainer;
    bool has_own_indexes; /* local ones of the table itself, not of its views */
    VECTOR(struct import) imports;
};

/* The first region's prefix is as many zeros as its end key is long. */
static size_t prefix_size(struct key_range region) {
    return region.from.size ? region.from.size : region.to.size;
}

/* Phoenix leaves HBase's own reader in place for a table without local indexes of its own, and for the first region of
 * a merge if its prefix still fits (IndexHalfStoreFileReaderGenerator). */
static bool keeps_keys(const struct importing *importing, const struct import *import) {
    return !importing->has_own_indexes ||
           (import->file->stored.half == HALF_TOP && bytes_equal(import->parent.from, import->region.from) &&
            prefix_size(import->parent) == prefix_size(import->region));
}

/* Leaves `key` empty if the region does not see the row: it belongs to the other daughter, or to a view's index, which
 * Phoenix's reader does not know and so drops. */
static void rekey(const struct importing *importing, const struct import *import, struct bytes old,
                  struct buffer *key) {
    if (keeps_keys(importing, import)) {
        buffer_set(key, key_range_holds(import->region, old) ? old : BYTES(""));
        return;
    }
    uint32_t index = 0;
    bool ours = maintainer_owner(importing->maintainer, importing->table->name, old, import->parent, &index) &&
                maintainer_data_key(importing->maintainer, index, old, import->parent, key) &&
                key_range_holds(import->region, buffer_bytes(key));
    key->size = 0;
    if (!ours || old.size < prefix_size(import->parent))
        return;
    size_t size = prefix_size(import->region);
    bytes_copy(memset(buffer_extend(key, size), 0, size), import->region.from);
    buffer_add(key, bytes_after(old, prefix_size(import->parent)));
}

static bool add_cells(struct sorter *sorter, unsigned worker, const struct import *import, struct bytes key,
                      const struct row *row, struct error *error) {
    uint64_t assigned = store_file_assigned_sequence(import->file);
    vector_each (cell, &row->cells) {
        uint8_t *to = sorter_begin(sorter, worker, 0, key, EDIT_HEADER_ROOM + edit_cell_room(cell), error);
        if (!to)
            return false;
        to = edit_store_header(to, assigned ? assigned : cell->sequence, import->rank);
        sorter_end(sorter, worker, edit_store_cell(to, cell, nullptr, false));
    }
    return true;
}

static bool import_file(void *context, size_t task, unsigned worker, struct error *error) {
    const struct importing *importing = context;
    const struct import *import = &importing->imports.items[task];
    struct hfile_cursor *cursor = hfile_cursor_new(import->file->hfile, 0);
    struct row row = {};
    struct buffer key = {};
    bool ok = hfile_cursor_seek(cursor, (struct bytes){}, error);
    while (ok && hfile_cursor_peek(cursor)) {
        row.cells.count = 0;
        ok = hfile_cursor_read(cursor, &row, error);
        if (ok)
            rekey(importing, import, row.key, &key);
        if (ok && key.size && key.size <= ROW_KEY_MAX_SIZE)
            ok = add_cells(importing->table->edits, worker, import, buffer_bytes(&key), &row, error);
    }
    buffer_free(&key);
    vector_free(&row.cells);
    hfile_cursor_free(cursor);
    return ok;
}

static bool find_imports(struct importing *importing, const struct region *region, struct error *error) {
    vector_each (store, &region->stores) {
        vector_each (file, &store->files) {
            const struct region_info *parent = nullptr;
            if (!file->imported)
                continue;
            if (!regions_find(importing->table, file->stored.parent, &parent, error))
                return false;
            if (!parent)
                return fail(error, STATUS_REFUSED,
                            "%s: region %s has local index rows of region %s, whose key range the sources do not "
                            "tell; copy that region's folder too, or compact the table",
                            region->info.table, region->info.name, file->stored.parent);
            *vector_add(&importing->imports) =
                (struct import){file, (uint32_t)(file - store->files.items), parent->range, region->info.range};
        }
    }
    return true;
}

static bool compile_local_indexes(struct importing *importing, struct error *error) {
    const struct table *table = importing->table;
    const struct catalog *catalog = nullptr;
    if (!cluster_catalog(table->cluster, &catalog, error))
        return false;
    importing->maintainer = maintainer_new(catalog, stored_descriptor(table), WRITE_PATH_LEGACY);
    vector_each (index, catalog_indexes(catalog)) {
        uint32_t number = 0;
        struct error refusal; /* whoever works on that index meets it again */
        if ((*index)->kind != INDEX_LOCAL || (*index)->on_view || strcmp((*index)->index_table, table->name) != 0)
            continue;
        importing->has_own_indexes = true;
        maintainer_add(importing->maintainer, *index, stored_descriptor(table), &number, &refusal);
    }
    return true;
}

bool imports_add(struct table *table, struct error *error) {
    struct importing importing = {.table = table};
    bool ok = true;
    for (size_t i = 0; ok && !(table->emptied & FAMILIES_LOCAL_INDEX) && i < table->regions.count; i++)
        ok = find_imports(&importing, &table->regions.items[i], error);
    if (ok && importing.imports.count) {
        ok = compile_local_indexes(&importing, error) &&
             parallel_for(table->cluster->resources->threads, importing.imports.count, import_file, &importing, error);
    }
    if (importing.maintainer)
        maintainer_free(importing.maintainer);
    vector_free(&importing.imports);
    return ok;
}
