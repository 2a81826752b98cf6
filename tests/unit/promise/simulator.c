#include "tests/unit/promise/simulator.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

const char *const family_names[FAMILY_COUNT + 1] = {"0", "B", nullptr};

typedef VECTOR(struct marker_file) marker_files;

bool sim_chance(struct sim *sim, unsigned percent) {
    return random_below(&sim->random, 100) < percent;
}

static void open_segment(struct sim *sim, struct sim_server *server) {
    server->segment = arena_new(&sim->arena, struct sim_segment);
    *server->segment =
        (struct sim_segment){forge_wal_path(sim->root, server->name, ++sim->now), .server = server->name};
    *vector_add(&sim->segments) = server->segment;
    server->wal = forge_wal_open(server->segment->path);
}

static void start_server(struct sim *sim, size_t number) {
    sim->servers[number].name = arena_printf(&sim->arena, "host%zu,16020,%" PRId64, number, sim->now);
    open_segment(sim, &sim->servers[number]);
}

void sim_start(struct sim *sim, const char *root, uint64_t seed) {
    *sim = (struct sim){.root = root, .random = {seed}, .now = 1700000000000};
    for (size_t i = 0; i < SERVER_COUNT; i++)
        start_server(sim, i);
    sim->meta = forge_wal_open(text_of("%s/WALs/meta,1,1/meta%%2C1%%2C1.meta.%" PRId64 ".meta", root, sim->now));
    write_file(text_of("%s/hbase.version", root), BYTES("PBUF\2\n\0018"));
}

static void drop_files(struct sim_store *store, size_t from) {
    while (store->files.count > from) {
        vector_free(&vector_last(&store->files)->cells);
        store->files.count--;
    }
}

void sim_stop(struct sim *sim) {
    forge_wal_close(sim->meta, false);
    for (size_t i = 0; i < SERVER_COUNT; i++)
        forge_wal_close(sim->servers[i].wal, false);
    vector_each (region, &sim->regions) {
        for (struct sim_store *store = (*region)->stores; store < (*region)->stores + FAMILY_COUNT; store++) {
            drop_files(store, 0);
            vector_free(&store->files);
            vector_free(&store->memory);
        }
    }
    vector_each (segment, &sim->segments) {
        free((*segment)->path);
        vector_free(&(*segment)->entries);
    }
    vector_free(&sim->regions);
    vector_free(&sim->segments);
    vector_free(&sim->lingering);
    arena_free(&sim->arena);
}

/* Frees the files. */
static void log_marker(struct sim *sim, struct sim_region *region, enum marker_kind kind, uint64_t named,
                       marker_files files) {
    struct sim_server *server = &sim->servers[region->server];
    struct wal_marker marker = {kind, ++region->sequence, ++sim->now, named, {files.items, files.count}};
    forge_wal_marker(server->wal, &region->forged, &marker);
    *vector_add(&server->segment->entries) = (struct sim_entry){region, region->sequence, false};
    vector_free(&files);
}

static void log_event(struct sim *sim, struct sim_region *region, enum marker_kind kind) {
    marker_files files = {};
    for (size_t family = 0; family < FAMILY_COUNT; family++) {
        vector_each (file, &region->stores[family].files)
            *vector_add(&files) = (struct marker_file){bytes_of(family_names[family]), file->name, false};
    }
    forge_recorded_sequence(&region->forged, region->sequence);
    log_marker(sim, region, kind, ++region->sequence, files);
}

static void record_in_meta(struct sim *sim, const struct sim_region *region) {
    static const struct forged_region meta = {.name = "1588230740", .table = "hbase:meta"};
    const char *server = sim->servers[region->server].name;
    uint8_t start_code[sizeof(uint64_t)];
    store_be64(start_code, strtoull(strrchr(server, ',') + 1, nullptr, 10));
    struct buffer info = {};
    forge_region_info(&region->forged, false, &info);
    const struct bytes columns[][2] = {
        {BYTES("regioninfo"), buffer_bytes(&info)},
        {BYTES("server"), bytes_of(text_of("host%zu:16020", region->server))},
        {BYTES("serverstartcode"), {start_code, sizeof start_code}},
    };
    struct wal_cell cells[COUNT_OF(columns)];
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        cells[i] =
            (struct wal_cell){bytes_of(region->forged.name),
                              {BYTES("info"), columns[i][0], columns[i][1], .timestamp = sim->now, .type = CELL_PUT}};
    forge_wal_entry(sim->meta, &meta, ++sim->meta_sequence, sim->now, cells, COUNT_OF(cells));
    buffer_free(&info);
}

static void open_region(struct sim *sim, struct sim_region *region) {
    region->server = random_below(&sim->random, SERVER_COUNT);
    region->live = true;
    log_event(sim, region, MARKER_OPEN);
    record_in_meta(sim, region);
}

static void close_region(struct sim *sim, struct sim_region *region) {
    sim_flush(sim, region, EVERY_FAMILY);
    log_event(sim, region, MARKER_CLOSE);
    region->live = false;
}

static struct sim_region *add_region(struct sim *sim, const char *table, struct key_range range, int64_t id) {
    struct sim_region *region = arena_new(&sim->arena, struct sim_region);
    region->forged = forge_region(sim->root, table, range, id);
    region->sequence = 1;
    *vector_add(&sim->regions) = region;
    return region;
}

void sim_create_table(struct sim *sim, const char *table, const char *coprocessor, const char *const *splits) {
    forge_descriptor(sim->root, table, family_names, (const char *[]){"DATA_BLOCK_ENCODING", "FAST_DIFF", nullptr},
                     coprocessor);
    int64_t id = ++sim->now;
    for (struct bytes from = {};; from = bytes_of(*splits++)) {
        open_region(sim, add_region(sim, table, (struct key_range){from, bytes_of(*splits ? *splits : "")}, id));
        if (!*splits)
            break;
    }
}

static bool is_of(const struct sim_region *region, const char *table) {
    return region->live && !strcmp(region->forged.table, table);
}

static struct sim_region *region_holding(const struct sim *sim, const char *table, struct bytes row) {
    vector_each (region, &sim->regions) {
        if (is_of(*region, table) && key_range_holds((*region)->forged.range, row))
            return *region;
    }
    abort();
}

struct sim_region *sim_any_region(struct sim *sim, const char *table) {
    for (;;) {
        struct sim_region *region = sim->regions.items[random_below(&sim->random, sim->regions.count)];
        if (region->live && (!table || is_of(region, table)))
            return region;
    }
}

static size_t family_number(const struct wal_cell *cell) {
    return bytes_equal(cell->cell.family, BYTES("B"));
}

static struct wal_cell copy_of(struct sim *sim, const struct wal_cell *cell, uint64_t sequence) {
    struct wal_cell copy = *cell;
    copy.row = arena_copy(&sim->arena, cell->row);
    copy.cell.family = bytes_of(family_names[family_number(cell)]);
    copy.cell.qualifier = arena_copy(&sim->arena, cell->cell.qualifier);
    copy.cell.value = arena_copy(&sim->arena, cell->cell.value);
    copy.cell.sequence = sequence;
    return copy;
}

void sim_write(struct sim *sim, const char *table, const struct wal_cell *cells, size_t count) {
    struct sim_region *region = region_holding(sim, table, cells[0].row);
    struct sim_server *server = &sim->servers[region->server];
    /* Phoenix sometimes uses an id for a write that it then drops. */
    region->sequence += 1 + sim_chance(sim, 3);
    forge_wal_entry(server->wal, &region->forged, region->sequence, sim->now, cells, count);
    *vector_add(&server->segment->entries) = (struct sim_entry){region, region->sequence, true};
    for (size_t i = 0; i < count; i++)
        *vector_add(&region->stores[family_number(&cells[i])].memory) = copy_of(sim, &cells[i], region->sequence);
}

static void add_listed(cell_list *list, const wal_cells *cells, struct bytes row) {
    vector_each (cell, cells) {
        if (!row.size || bytes_equal(cell->row, row))
            *vector_add(list) = (struct listed_cell){cell->row, cell->cell};
    }
}

void sim_read(const struct sim *sim, const char *table, struct bytes row, cell_list *cells) {
    vector_each (region, &sim->regions) {
        for (size_t family = 0; is_of(*region, table) && family < FAMILY_COUNT; family++) {
            vector_each (file, &(*region)->stores[family].files)
                add_listed(cells, &file->cells, row);
            add_listed(cells, &(*region)->stores[family].memory, row);
        }
    }
}

static const char *path_of(const struct sim_region *region, size_t family, const char *name) {
    return text_of("%s/%s/%s", region->forged.folder, family_names[family], name);
}

/* Writes the visible cells of `cells`, which it frees, and their markers too unless told otherwise. */
static struct sim_file write_hfile(struct sim *sim, const struct sim_region *region, size_t family, cell_list *cells,
                                   uint64_t sequence, bool keeps_markers, const char *suffix) {
    struct sim_file file = {arena_printf(&sim->arena, "%016" PRIx64 "%s", random_next(&sim->random), suffix),
                            .sequence = sequence};
    cell_list kept = {};
    visible_cells(cells, &kept);
    vector_each (cell, cells) {
        if (keeps_markers && cell->cell.type != CELL_PUT)
            *vector_add(&kept) = *cell;
    }
    bool forgets_sequences = *suffix || (!keeps_markers && sim_chance(sim, 50));
    vector_each (cell, &kept) {
        cell->cell.sequence = forgets_sequences ? 0 : cell->cell.sequence;
        *vector_add(&file.cells) = (struct wal_cell){cell->row, cell->cell};
    }
    vector_sort(&file.cells, forge_compare_cells);
    struct hfile_settings settings = {ENCODING_FAST_DIFF,
                                      COMPRESSION_NONE,
                                      .bloom = BLOOM_ROW,
                                      .block_size = 256,
                                      .flush_sequence = *suffix ? 0 : sequence,
                                      .flush_time = ++sim->now};
    forge_hfile_of(path_of(region, family, file.name), bytes_of(family_names[family]), &settings, file.cells.items,
                   file.cells.count);
    vector_free(&kept);
    vector_free(cells);
    return file;
}

static marker_files write_memory(struct sim *sim, struct sim_region *region, unsigned families, uint64_t sequence) {
    marker_files files = {};
    for (size_t family = 0; family < FAMILY_COUNT; family++) {
        struct sim_store *store = &region->stores[family];
        if (!(families >> family & 1) || !store->memory.count)
            continue;
        cell_list cells = {};
        add_listed(&cells, &store->memory, (struct bytes){});
        *vector_add(&store->files) = write_hfile(sim, region, family, &cells, sequence, true, "");
        *vector_add(&files) =
            (struct marker_file){bytes_of(family_names[family]), vector_last(&store->files)->name, false};
        store->memory.count = 0;
    }
    return files;
}

void sim_flush(struct sim *sim, struct sim_region *region, unsigned families) {
    uint64_t id = ++region->sequence;
    if (!((families & 1) && region->stores[0].memory.count) && !((families & 2) && region->stores[1].memory.count))
        return;
    log_marker(sim, region, MARKER_FLUSH_START, id, (marker_files){});
    log_marker(sim, region, MARKER_FLUSH_COMMIT, id, write_memory(sim, region, families, id));
}

void sim_bulk_load(struct sim *sim, const char *table, const struct wal_cell *cells, size_t count) {
    struct sim_region *region = region_holding(sim, table, cells[0].row);
    size_t family = family_number(&cells[0]);
    sim_flush(sim, region, EVERY_FAMILY);
    uint64_t id = ++region->sequence;
    cell_list list = {};
    for (size_t i = 0; i < count; i++) {
        struct wal_cell copy = copy_of(sim, &cells[i], id);
        *vector_add(&list) = (struct listed_cell){copy.row, copy.cell};
    }
    struct sim_file file = write_hfile(sim, region, family, &list, id, true, text_of("_SeqId_%" PRIu64 "_", id));
    vector_each (cell, &file.cells)
        cell->cell.sequence = id;
    *vector_add(&region->stores[family].files) = file;
    marker_files files = {};
    *vector_add(&files) = (struct marker_file){bytes_of(family_names[family]), file.name, false};
    log_marker(sim, region, MARKER_BULK_LOAD, id, files);
}

static bool has_inherited(const struct sim_store *store) {
    return store->files.count && store->files.items[0].inherited;
}

void sim_compact(struct sim *sim, struct sim_region *region, size_t family) {
    struct sim_store *store = &region->stores[family];
    if (!store->files.count)
        return;
    size_t from = has_inherited(store) || sim_chance(sim, 50) ? 0 : random_below(&sim->random, store->files.count);
    cell_list cells = {};
    marker_files files = {};
    uint64_t sequence = 0;
    for (struct sim_file *file = store->files.items + from; file < store->files.items + store->files.count; file++) {
        add_listed(&cells, &file->cells, (struct bytes){});
        sequence = MAX(sequence, file->sequence);
        *vector_add(&files) = (struct marker_file){bytes_of(family_names[family]), file->name, true};
        *vector_add(&sim->lingering) = path_of(region, family, file->name);
    }
    drop_files(store, from);
    *vector_add(&store->files) = write_hfile(sim, region, family, &cells, sequence, from > 0, "");
    *vector_add(&files) = (struct marker_file){bytes_of(family_names[family]), vector_last(&store->files)->name, false};
    log_marker(sim, region, MARKER_COMPACTION, 0, files);
}

static void discharge(struct sim *sim) {
    vector_each (path, &sim->lingering)
        cr_assert_eq(unlink(*path), 0);
    sim->lingering.count = 0;
}

void sim_move(struct sim *sim, struct sim_region *region) {
    close_region(sim, region);
    discharge(sim);
    open_region(sim, region);
}

static bool can_be_parent(const struct sim_region *region) {
    return !has_inherited(&region->stores[0]) && !has_inherited(&region->stores[1]);
}

static void inherit(struct sim *sim, struct sim_region *daughter, const struct sim_region *parent, struct bytes split,
                    bool top) {
    daughter->sequence = MAX(daughter->sequence, parent->sequence + 1);
    for (size_t family = 0; family < FAMILY_COUNT; family++) {
        vector_each (file, &parent->stores[family].files) {
            struct sim_file half = {arena_printf(&sim->arena, "%s.%s", file->name, parent->forged.name), file->sequence,
                                    .inherited = true};
            vector_each (cell, &file->cells) {
                if (key_range_holds(daughter->forged.range, cell->row))
                    *vector_add(&half.cells) = *cell;
            }
            forge_reference(path_of(daughter, family, half.name), split, top);
            *vector_add(&daughter->stores[family].files) = half;
        }
    }
}

void sim_split(struct sim *sim, struct sim_region *region) {
    struct key_range range = region->forged.range;
    struct bytes split = bytes_of(arena_printf(&sim->arena, "%c", (char)('b' + random_below(&sim->random, 22))));
    if (!can_be_parent(region) || !key_range_holds(range, split) || bytes_equal(split, range.from))
        return;
    int64_t id = ++sim->now;
    close_region(sim, region);
    discharge(sim);
    for (int top = 0; top < 2; top++) {
        struct key_range half = top ? (struct key_range){split, range.to} : (struct key_range){range.from, split};
        struct sim_region *daughter = add_region(sim, region->forged.table, half, id);
        inherit(sim, daughter, region, split, top);
        open_region(sim, daughter);
    }
}

void sim_merge(struct sim *sim, struct sim_region *region) {
    struct sim_region *next = region_holding(sim, region->forged.table, region->forged.range.to);
    if (!region->forged.range.to.size || !can_be_parent(region) || !can_be_parent(next))
        return;
    int64_t id = sim->merges_keep_ids ? MAX(region->forged.id, next->forged.id) + 1 : ++sim->now;
    close_region(sim, region);
    close_region(sim, next);
    discharge(sim);
    struct key_range range = {region->forged.range.from, next->forged.range.to};
    struct sim_region *merged = add_region(sim, region->forged.table, range, id);
    inherit(sim, merged, region, range.from, true);
    inherit(sim, merged, next, next->forged.range.from, true);
    open_region(sim, merged);
}

void sim_roll(struct sim *sim, size_t server) {
    forge_wal_close(sim->servers[server].wal, true);
    sim->servers[server].segment->closed = true;
    open_segment(sim, &sim->servers[server]);
}

static void archive(struct sim *sim, struct sim_segment *segment) {
    struct error error;
    char *path = memory_printf("%s/oldWALs%s", sim->root, strrchr(segment->path, '/'));
    assert_ok(disk_make_folders(text_of("%s/oldWALs", sim->root), &error));
    cr_assert_eq(rename(segment->path, path), 0);
    free(segment->path);
    segment->path = path;
    segment->archived = segment->closed = true;
}

void sim_crash(struct sim *sim, size_t server) {
    const char *dead = sim->servers[server].name;
    forge_wal_close(sim->servers[server].wal, false);
    sim->now++;
    start_server(sim, server);
    discharge(sim);
    vector_each (region, &sim->regions) {
        if (!(*region)->live || (*region)->server != server)
            continue;
        /* Recovery flushes without any marker. */
        marker_files files = write_memory(sim, *region, EVERY_FAMILY, (*region)->sequence);
        vector_free(&files);
        open_region(sim, *region);
    }
    vector_each (segment, &sim->segments) {
        if ((*segment)->server == dead && !(*segment)->archived)
            archive(sim, *segment);
    }
}

bool sim_is_unflushed(const struct sim_entry *entry) {
    for (size_t family = 0; family < FAMILY_COUNT; family++) {
        const wal_cells *memory = &entry->region->stores[family].memory;
        if (memory->count && memory->items[0].cell.sequence <= entry->sequence)
            return true;
    }
    return false;
}

void sim_tidy(struct sim *sim) {
    discharge(sim);
    vector_each (segment, &sim->segments) {
        bool needed = !(*segment)->closed || (*segment)->archived;
        vector_each (entry, &(*segment)->entries)
            needed = needed || sim_is_unflushed(entry);
        if (!needed)
            archive(sim, *segment);
    }
}

void sim_sync(struct sim *sim) {
    forge_wal_flush(sim->meta);
    for (size_t i = 0; i < SERVER_COUNT; i++)
        forge_wal_flush(sim->servers[i].wal);
}
