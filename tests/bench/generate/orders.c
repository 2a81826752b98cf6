/* The indexes start out as rekindle's own full build, so these roots measure speed, and prove nothing about rightness.
 */
#include "formats/hfile/reader.h"
#include "formats/phoenix/types.h"
#include "rebuild/output/manifest.h"
#include "rebuild/run/run.h"
#include "tests/bench/generate/generate.h"

#include <inttypes.h>

#define SERVER "bench,16020,1"
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_QUALIFIER = 11, FLUSHED = 1000, BATCH = 100, ROWS_PER_CUSTOMER = 10 };
enum column { CUSTOMER, PLACED, TOTAL, STATUS, NOTE, FIRST_EXTRA };
static const int64_t CREATED = 1700000000000;
static const int64_t FILLED = CREATED + 60000;
static const int64_t FAILED = CREATED + 3600000;

struct orders {
    const char *root;
    const struct shape *shape;
    const char *prefix;
    struct forged_table table;
    VECTOR(struct forged_table) indexes;
    struct forged_region catalog, *regions;
    struct arena arena;
};

static uint64_t draw(uint64_t a, uint64_t b) {
    return XXH3_64bits_withSeed(&a, sizeof a, b);
}

static bool has_string_key(const struct shape *shape) {
    return shape->string_keys || shape->key_prefix;
}

/* In the order of their numbers. */
static struct bytes row_key(const struct orders *orders, uint64_t number, struct arena *arena) {
    if (has_string_key(orders->shape))
        return bytes_of(arena_printf(arena, "%sorder-%010" PRIu64 "-%.*s", orders->prefix, number,
                                     (int)(draw(number, 0) % 8), "abcdefgh"));
    uint8_t *key = arena_take(arena, sizeof number);
    store_be64(key, number ^ 1ULL << 63);
    return (struct bytes){key, sizeof number};
}

static struct bytes customer(const struct orders *orders, uint64_t number, struct arena *arena) {
    return bytes_of(arena_printf(arena, "%scustomer-%08" PRIu64, orders->prefix, number));
}

static struct bytes value_of(const struct orders *orders, size_t column, uint64_t random, struct arena *arena) {
    static const char *const states[] = {"NEW", "PAID", "SHIPPED", "RETURNED"};
    static const char hex[] = "0123456789abcdef";
    enum { ROOM = 44 };
    uint8_t *room = arena_take(arena, ROOM);
    switch (column) {
    case CUSTOMER:
        return customer(
            orders, random % 100 < orders->shape->skew ? 0 : random / 100 % (orders->shape->rows / ROWS_PER_CUSTOMER),
            arena);
    case PLACED:
        store_be64(room, ((uint64_t)CREATED + random % INT32_MAX) ^ 1ULL << 63);
        return (struct bytes){room, sizeof(uint64_t)};
    case TOTAL:
        return (struct bytes){room, phoenix_integer_to_decimal(room, (int64_t)(random % 1000000))};
    case STATUS:
        return bytes_of(states[random % COUNT_OF(states)]);
    default:
        for (size_t i = 0; i < ROOM; i++)
            room[i] = (uint8_t)hex[(i % 16 ? random >> (i % 16 * 4) : (random = draw(random, i))) & 15];
        return (struct bytes){room, column == NOTE ? ROOM : 12};
    }
}

/* Appends the empty cell, and the columns from `first` up to `end`. */
static void add_upsert(const struct orders *orders, struct forged_cells *to, struct bytes key, size_t first, size_t end,
                       uint64_t seed, int64_t time) {
    struct cell cell = {BYTES("0"), BYTES("\0\0\0\0"), BYTES("x"), .timestamp = time, .type = CELL_PUT};
    *vector_add(&to->cells) = (struct wal_cell){key, cell};
    for (size_t column = first; column < end; column++) {
        uint8_t *qualifier = arena_take(&to->arena, 2);
        store_be16(qualifier, (uint16_t)(0x8000 + FIRST_QUALIFIER + column));
        cell.qualifier = (struct bytes){qualifier, 2};
        cell.value = value_of(orders, column, draw(seed, column), &to->arena);
        *vector_add(&to->cells) = (struct wal_cell){key, cell};
    }
}

static void define_tables(struct orders *orders) {
    const struct shape *shape = orders->shape;
    int key_type = has_string_key(shape) ? PHOENIX_VARCHAR : PHOENIX_BIGINT;
    const struct forged_column usual[] = {
        {"ID", nullptr, key_type, .not_null = true}, {"CUSTOMER", "0", .type = PHOENIX_VARCHAR},
        {"PLACED", "0", .type = PHOENIX_DATE},       {"TOTAL", "0", .type = PHOENIX_DECIMAL},
        {"STATUS", "0", .type = PHOENIX_VARCHAR},    {"NOTE", "0", .type = PHOENIX_VARCHAR},
    };
    struct forged_column *columns =
        arena_array(&orders->arena, COUNT_OF(usual) + shape->extra_columns + 1, sizeof *columns);
    memcpy(columns, usual, sizeof usual);
    for (size_t i = 0; i < shape->extra_columns; i++)
        columns[COUNT_OF(usual) + i] =
            (struct forged_column){arena_printf(&orders->arena, "EXTRA%zu", i), "0", .type = PHOENIX_VARCHAR};
    orders->table = (struct forged_table){"BENCH", "ORDERS", .columns = columns};

    for (size_t i = 0; i < shape->indexes; i++) {
        const struct forged_column indexed[] = {
            {"0:CUSTOMER", nullptr, .type = PHOENIX_VARCHAR},
            {i % 2 ? "0:TOTAL" : "0:PLACED", nullptr, PHOENIX_DECIMAL, .descending = i % 4 < 2},
            {":ID", nullptr, key_type, .not_null = true},
            {i % 2 ? "0:STATUS" : "0:TOTAL", "0", .type = i % 2 ? PHOENIX_VARCHAR : PHOENIX_DECIMAL},
            {},
        };
        *vector_add(&orders->indexes) = (struct forged_table){
            "BENCH", arena_printf(&orders->arena, "INDEX%zu", i), "ORDERS",
            .columns = memcpy(arena_array(&orders->arena, 1, sizeof indexed), indexed, sizeof indexed)};
    }
}

typedef struct bytes key_maker(const struct orders *orders, uint64_t number, struct arena *arena);

static struct forged_region *create_table(struct orders *orders, const char *name, const char *coprocessor,
                                          const char *const *settings, key_maker *key, uint64_t keys) {
    uint64_t count = orders->shape->regions;
    forge_descriptor(orders->root, name, (const char *[]){"0", nullptr}, settings, coprocessor);
    struct forged_region *regions = arena_array(&orders->arena, count, sizeof *regions);
    struct key_range range = {};
    for (uint64_t i = 0; i < count; i++, range.from = range.to) {
        range.to = i + 1 < count ? key(orders, keys / count * (i + 1), &orders->arena) : BYTES("");
        regions[i] = forge_region(orders->root, name, range, CREATED);
    }
    return regions;
}

static char *flushed_path(const struct forged_region *region) {
    return memory_printf("%s/0/f1", region->folder);
}

static struct hfile_settings flush_settings(const char *encoding, const char *compression) {
    struct error error;
    struct setting named[] = {{"DATA_BLOCK_ENCODING", encoding}, {"COMPRESSION", compression}, {"BLOOMFILTER", "ROW"}};
    struct hfile_settings settings;
    forge_must(
        hfile_settings_for(&(struct family_descriptor){BYTES("0"), {named, COUNT_OF(named)}}, &settings, &error));
    settings.zstd_framing = ZSTD_FRAMING_BARE;
    settings.flush_sequence = FLUSHED;
    settings.flush_time = FAILED - 1000000;
    return settings;
}

static bool fill_region(void *context, size_t number, unsigned, struct error *error) {
    const struct orders *orders = context;
    const struct shape *shape = orders->shape;
    uint64_t share = shape->rows / shape->regions;
    struct hfile_settings settings = flush_settings(shape->encoding, shape->compression);
    struct forged_hfile hfile;
    char *path = flushed_path(&orders->regions[number]);
    forge_hfile_open(&hfile, path, BYTES("0"), &settings);
    struct forged_cells upsert = {};
    struct row row = {};
    bool ok = true;
    for (uint64_t i = share * number; ok && i < share * (number + 1); i++) {
        upsert.cells.count = row.cells.count = 0;
        arena_reset(&upsert.arena);
        row.key = row_key(orders, i, &upsert.arena);
        add_upsert(orders, &upsert, row.key, 0, FIRST_EXTRA + shape->extra_columns, i, FILLED + (int64_t)(i / 1000));
        vector_each (cell, &upsert.cells) {
            cell->cell.sequence = 1 + i / 1000 % FLUSHED;
            *vector_add(&row.cells) = cell->cell;
        }
        ok = hfile_writer_add(hfile.writer, row.key, row.cells.items, row.cells.count, error);
    }
    forge_hfile_close(&hfile);
    forged_cells_free(&upsert);
    vector_free(&row.cells);
    free(path);
    return ok;
}

static void write_catalog(struct orders *orders) {
    forge_descriptor(orders->root, "SYSTEM.CATALOG", (const char *[]){"0", nullptr}, (const char *[]){nullptr},
                     nullptr);
    orders->catalog = forge_region(orders->root, "SYSTEM.CATALOG", (struct key_range){}, CREATED);
    struct forged_cells cells = {};
    forge_catalog_table(&cells, &orders->table, CREATED + 1);
    vector_each (index, &orders->indexes)
        forge_catalog_table(&cells, index, CREATED + 2);
    vector_sort(&cells.cells, forge_compare_cells);
    struct hfile_settings settings = flush_settings("FAST_DIFF", "NONE");
    char *path = flushed_path(&orders->catalog);
    forge_hfile_of(path, BYTES("0"), &settings, cells.cells.items, cells.cells.count);
    free(path);
    forged_cells_free(&cells);
}

static void load_file(const struct orders *orders, const struct table *index, struct source *output, const char *path,
                      size_t number) {
    struct error error;
    struct hfile *file = nullptr;
    forge_must(hfile_open(output, path, &file, &error));
    struct hfile_cursor *cursor = hfile_cursor_new(file, 0);
    forge_must(hfile_cursor_seek(cursor, BYTES(""), &error));
    const struct region_info *region = table_region(index, table_region_of(index, *hfile_cursor_peek(cursor)));
    char *folder = memory_printf("%s/data/default/%s/%s/0", orders->root, region->table, region->name);
    char *to = loaded_file_path(orders->root, region, BYTES("0"), number, 2);
    forge_must(disk_make_folders(folder, &error) && disk_rename(hfile_name(file), to, 0, &error));
    free(folder);
    free(to);
    hfile_cursor_free(cursor);
    hfile_close(file);
}

static void build_indexes(struct orders *orders) {
    struct error error;
    struct opened_root root;
    root_open(&root, orders->root);
    root.cluster_options.until = FAILED;
    const char *folder = arena_printf(&orders->arena, "%s.indexes", orders->root);
    struct plan *plan = nullptr;
    json_t *manifest = nullptr;
    struct source *output = nullptr;
    forge_must(
        plan_make(root.cluster, &(struct plan_request){.every_index = true, .method = METHOD_FULL}, &plan, &error) &&
        run_rebuild(plan, &(struct rebuild_options){.output = folder}, &error));
    vector_each (job, &plan->jobs) {
        if (job->refusal)
            forge_abort(job->refusal);
    }
    forge_must(manifest_read(folder, &manifest, &error) && source_open(folder, &root.source_options, &output, &error));
    const json_t *files = json_object_get(manifest, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *path = json_string_value(json_object_get(json_array_get(files, i), "path"));
        vector_each (job, &plan->jobs) {
            if (output_path_is_of_table(path, job->index->index_table, &(struct bytes){}))
                load_file(orders, job->index_table, output, path, i);
        }
    }
    source_close(output);
    json_decref(manifest);
    plan_free(plan);
    root_close(&root);
    forge_must(disk_remove_tree(folder, &error));
}

static struct forged_wal *open_segment(const struct orders *orders, int64_t time) {
    char *path = forge_wal_path(orders->root, SERVER, time);
    struct forged_wal *wal = orders->shape->compressed_wals ? forge_wal_open_compressed(path) : forge_wal_open(path);
    free(path);
    return wal;
}

/* Seven in ten are whole upserts, a quarter change one covered column, and the rest are deletes. */
static void add_change(const struct orders *orders, struct forged_cells *batch, size_t region, uint64_t change,
                       int64_t time) {
    const struct shape *shape = orders->shape;
    uint64_t share = shape->rows / shape->regions;
    uint64_t kind = draw(change, 1) % 100;
    uint64_t reach = draw(change, 2) % 100 < shape->skew ? share / 100 + 1 : share;
    struct bytes key = row_key(orders, share * region + draw(change, 3) % reach, &batch->arena);
    if (kind < 95)
        add_upsert(orders, batch, key, kind < 70 ? 0 : TOTAL,
                   kind < 70 ? FIRST_EXTRA + shape->extra_columns : TOTAL + 1, ~change, time);
    else
        *vector_add(&batch->cells) =
            (struct wal_cell){key, cell_marker(CELL_DELETE_FAMILY, BYTES("0"), BYTES(""), time)};
}

static void write_outage(const struct orders *orders) {
    const struct shape *shape = orders->shape;
    int64_t now = FAILED;
    struct forged_wal *wal = open_segment(orders, now);
    struct forged_cells batch = {};
    vector_each (index, &orders->indexes)
        forge_index_state(&batch, index, 'x', FAILED, FAILED);
    forge_wal_entry(wal, &orders->catalog, FLUSHED + 1, now, batch.cells.items, batch.cells.count);
    for (uint64_t change = 0, entries = 0, in_segment = 0; change < shape->changes; entries++) {
        size_t region = entries % shape->regions;
        batch.cells.count = 0;
        arena_reset(&batch.arena);
        now += 2;
        for (size_t i = 0; i < MIN(BATCH, shape->segment_changes) && change < shape->changes; i++, in_segment++)
            add_change(orders, &batch, region, change++, now);
        forge_wal_entry(wal, &orders->regions[region], FLUSHED + 1 + entries / shape->regions, now, batch.cells.items,
                        batch.cells.count);
        if (in_segment >= shape->segment_changes) {
            forge_wal_close(wal, true);
            wal = open_segment(orders, now + 1);
            in_segment = 0;
        }
    }
    forge_wal_close(wal, false);
    forged_cells_free(&batch);
}

void generate_orders(const char *root, const struct shape *shape) {
    struct error error;
    struct orders orders = {.root = root, .shape = shape};
    orders.prefix = memset(arena_array(&orders.arena, shape->key_prefix + 1, 1), 'p', shape->key_prefix);
    define_tables(&orders);
    write_catalog(&orders);
    const char *data_settings[] = {"DATA_BLOCK_ENCODING", shape->encoding, "COMPRESSION", shape->compression, nullptr};
    orders.regions = create_table(&orders, "BENCH.ORDERS", CONSISTENT_INDEXER, data_settings, row_key, shape->rows);
    vector_each (index, &orders.indexes)
        create_table(&orders, arena_printf(&orders.arena, "BENCH.%s", index->name), INDEX_CHECKER,
                     (const char *[]){"DATA_BLOCK_ENCODING", "FAST_DIFF", "BLOOMFILTER", "ROW", nullptr}, customer,
                     shape->rows / ROWS_PER_CUSTOMER);
    forge_must(parallel_for(4, shape->regions, fill_region, &orders, &error));
    build_indexes(&orders);
    write_outage(&orders);
    vector_free(&orders.indexes);
    arena_free(&orders.arena);
}
