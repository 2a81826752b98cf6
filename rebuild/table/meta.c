/* A region's row in hbase:meta holds, in family "info": regioninfo, server ("host:port") and serverstartcode (an i64).
 * A split flags the parent's regioninfo; a merge, like any removal, deletes the row. Rows are not in byte order, and
 * removed ones matter too, so the few cells of interest are gathered rather than merged. */
#include "rebuild/table/meta.h"

#include <ctype.h>
#include <inttypes.h>

#define META_TABLE "hbase:meta"

struct gathering {
    VECTOR(struct wal_cell) cells;
    struct arena arena;
};

static void gather_cell(struct gathering *gathering, struct bytes row, const struct cell *cell) {
    bool wanted = cell->type == CELL_DELETE_FAMILY || bytes_equal(cell->qualifier, BYTES("regioninfo")) ||
                  bytes_equal(cell->qualifier, BYTES("server")) ||
                  bytes_equal(cell->qualifier, BYTES("serverstartcode"));
    if (!wanted || !bytes_equal(cell->family, BYTES("info")))
        return;
    struct cell copy = {.qualifier = arena_copy(&gathering->arena, cell->qualifier),
                        .value = arena_copy(&gathering->arena, cell->value),
                        .timestamp = cell->timestamp,
                        .sequence = cell->sequence,
                        .type = cell->type};
    *vector_add(&gathering->cells) = (struct wal_cell){arena_copy(&gathering->arena, row), copy};
}

static bool gather_file(struct gathering *gathering, struct location location, struct error *error) {
    struct hfile *file = nullptr;
    if (!hfile_open(location.source, location.path, &file, error))
        return false;
    struct hfile_cursor *cursor = hfile_cursor_new(file, 0);
    struct row row = {};
    bool ok = hfile_cursor_seek(cursor, (struct bytes){}, error);
    while (ok && hfile_cursor_peek(cursor)) {
        row.cells.count = 0;
        ok = hfile_cursor_read(cursor, &row, error);
        for (size_t i = 0; ok && i < row.cells.count; i++)
            gather_cell(gathering, row.key, &row.cells.items[i]);
    }
    vector_free(&row.cells);
    hfile_cursor_free(cursor);
    hfile_close(file);
    return ok;
}

static bool gather_files(struct gathering *gathering, struct layout *layout, struct error *error) {
    const struct stored_table *table = nullptr;
    if (!layout_table(layout, META_TABLE, &table, error))
        return false;
    for (size_t i = 0; table && i < table->regions.count; i++) {
        vector_each (family, &table->regions.items[i].families) {
            vector_each (file, &family->files) {
                if (file->location.source && !gather_file(gathering, file->location, error))
                    return false;
            }
        }
    }
    return true;
}

static bool gather_segment(struct gathering *gathering, struct location location, struct error *error) {
    struct wal_reader *reader = nullptr;
    if (!wal_reader_open(location.source, location.path, 0, UINT64_MAX, nullptr, nullptr, &reader, error))
        return false;
    const struct wal_entry *entry = nullptr;
    enum step step;
    while ((step = wal_reader_next(reader, &entry, error)) == STEP_ITEM) {
        vector_each (cell, &entry->cells)
            gather_cell(gathering, cell->row, &cell->cell);
    }
    wal_reader_close(reader);
    return step == STEP_END;
}

static bool gather_edits(struct gathering *gathering, const struct wal_survey *survey, struct error *error) {
    vector_each (chain, &survey->chains) {
        for (size_t i = 0; chain->meta && i < chain->segments.count; i++) {
            if (!gather_segment(gathering, chain->segments.items[i].location, error))
                return false;
        }
    }
    return true;
}

static int compare_cells(const void *a, const void *b) {
    const struct wal_cell *first = a;
    const struct wal_cell *second = b;
    int order = bytes_compare(first->row, second->row);
    return order ? order : cell_compare(&first->cell, &second->cell);
}

static const struct cell *newest(const struct wal_cell *cells, size_t count, struct bytes qualifier) {
    for (size_t i = 0; i < count; i++) {
        if (bytes_equal(cells[i].cell.qualifier, qualifier))
            return &cells[i].cell;
    }
    return nullptr;
}

static const char *server_name(struct arena *arena, const struct cell *address, const struct cell *start) {
    if (!address || !start || !address->value.size || start->value.size != sizeof(int64_t))
        return nullptr;
    char *name = arena_printf(arena, "%.*s,%" PRIu64, (int)address->value.size, (const char *)address->value.data,
                              load_be64(start->value.data));
    char *colon = strrchr(name, ':');
    if (colon)
        *colon = ',';
    /* The address keeps the host's case, which the names of servers and their WALs do not. */
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return name;
}

static void add_region(struct meta *meta, const struct wal_cell *cells, size_t count) {
    const struct cell *info = newest(cells, count, BYTES("regioninfo"));
    const struct cell *removal = newest(cells, count, BYTES(""));
    struct meta_region region = {};
    struct error ignored;
    if (!info || !region_info_from_cell(info->value, &meta->arena, &region.info, &ignored))
        return;
    region.live = !region.info.split && !(removal && removal->timestamp >= info->timestamp);
    region.server = server_name(&meta->arena, newest(cells, count, BYTES("server")),
                                newest(cells, count, BYTES("serverstartcode")));
    *vector_add(&meta->regions) = region;
}

static int compare_regions(const void *a, const void *b) {
    const struct region_info *first = &((const struct meta_region *)a)->info;
    const struct region_info *second = &((const struct meta_region *)b)->info;
    int order = strcmp(first->table, second->table);
    return order ? order : strcmp(first->name, second->name);
}

static bool load(struct cluster *cluster, struct error *error) {
    struct gathering gathering = {};
    bool read = gather_files(&gathering, cluster->layout, error) && gather_edits(&gathering, cluster->survey, error);
    if (read || error->status != STATUS_IO)
        cluster->meta = memory_new(struct meta);
    if (read) {
        vector_sort(&gathering.cells, compare_cells);
        const struct wal_cell *cells = gathering.cells.items;
        for (size_t first = 0, end = 1; end <= gathering.cells.count; end++) {
            if (end < gathering.cells.count && bytes_equal(cells[end].row, cells[first].row))
                continue;
            add_region(cluster->meta, cells + first, end - first);
            first = end;
        }
        vector_sort(&cluster->meta->regions, compare_regions);
    }
    vector_free(&gathering.cells);
    arena_free(&gathering.arena);
    return cluster->meta != nullptr;
}

/* The regions of tables that sort before this one, and its own if `inclusive`. */
static size_t count_before(const struct meta *meta, const char *table, bool inclusive) {
    size_t low = 0;
    for (size_t high = meta->regions.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(meta->regions.items[middle].info.table, table) < (int)inclusive)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool meta_regions_of(struct cluster *cluster, const char *table, struct meta_regions *regions, struct error *error) {
    *regions = (struct meta_regions){};
    if (!cluster->meta && !load(cluster, error))
        return false;
    size_t first = count_before(cluster->meta, table, false);
    regions->count = count_before(cluster->meta, table, true) - first;
    regions->items = regions->count ? &cluster->meta->regions.items[first] : nullptr;
    return true;
}

static int compare_name(const void *name, const void *region) {
    return strcmp(name, ((const struct meta_region *)region)->info.name);
}

const struct meta_region *meta_find(struct meta_regions regions, const char *name) {
    return regions.count ? bsearch(name, regions.items, regions.count, sizeof *regions.items, compare_name) : nullptr;
}

void meta_free(struct meta *meta) {
    if (!meta)
        return;
    vector_free(&meta->regions);
    arena_free(&meta->arena);
    free(meta);
}
