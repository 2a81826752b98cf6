/* forge ROOT SHAPE COUNT [CODEC] makes a root directory of an extreme shape, holding
 *
 *     CREATE TABLE S.T (ID VARCHAR PRIMARY KEY, K VARCHAR, V VARCHAR)
 *     CREATE INDEX I ON S.T (K) INCLUDE (V)
 *
 * The index was disabled while both were empty. */
#include "tests/forge/forge.h"

#include <stdio.h>

enum { VARCHAR = 12 };

#define CREATED INT64_C(1700000000000)
#define FAILED (CREATED + 3600000)
#define EMPTY_QUALIFIER BYTES("\0\0\0\0")
#define K BYTES("\x80\x0B")
#define V BYTES("\x80\x0C")

static const char *root;
static struct forged_wal *wal;
static struct arena arena;
static struct hfile_settings settings = {
    .encoding = ENCODING_FAST_DIFF, .block_size = 65536, .zstd_framing = ZSTD_FRAMING_BARE, .flush_time = FAILED};

static struct forged_region open_region(const char *table, struct key_range range) {
    struct forged_region region = forge_region(root, table, range, CREATED);
    forge_recorded_sequence(&region, 1);
    forge_wal_marker(
        wal, &region,
        &(struct wal_marker){.kind = MARKER_OPEN, .sequence = 2, .write_time = CREATED, .named_sequence = 2});
    return region;
}

static void create_tables(void) {
    const struct forged_table table = {
        "S", "T",
        .columns = (const struct forged_column[]){
            {"ID", nullptr, VARCHAR, .not_null = true}, {"K", "0", .type = VARCHAR}, {"V", "0", .type = VARCHAR}, {}}};
    const struct forged_table index = {
        "S", "I", "T",
        .columns = (const struct forged_column[]){
            {"0:K", .type = VARCHAR}, {":ID", nullptr, VARCHAR, .not_null = true}, {"0:V", "0", .type = VARCHAR}, {}}};
    const char *const families[] = {"0", nullptr}, *const none[] = {nullptr};
    const char *const compressed[] = {"COMPRESSION", compression_name(settings.compression), nullptr};
    forge_descriptor(root, "SYSTEM.CATALOG", families, none, nullptr);
    forge_descriptor(root, "S.T", families, none, LEGACY_INDEXER);
    forge_descriptor(root, "S.I", families, compressed, nullptr);
    open_region("S.I", (struct key_range){});
    struct forged_region catalog = open_region("SYSTEM.CATALOG", (struct key_range){});
    struct forged_cells cells = {};
    forge_catalog_table(&cells, &table, CREATED);
    forge_catalog_table(&cells, &index, CREATED);
    forge_index_state(&cells, &index, 'x', FAILED, FAILED);
    forge_wal_entry(wal, &catalog, 3, CREATED, cells.cells.items, cells.cells.count);
    forged_cells_free(&cells);
}

static struct bytes numbered(size_t number) {
    return bytes_of(arena_printf(&arena, "%08zu", number));
}

static struct cell cell_of(struct bytes qualifier, struct bytes value, int64_t time, enum cell_type type) {
    return (struct cell){BYTES("0"), qualifier, value, .timestamp = time, .type = type};
}

/* The n-th write of a region. */
static void log_cell(const struct forged_region *region, size_t n, struct bytes row, struct cell cell) {
    const struct wal_cell cells[] = {{row, cell_of(EMPTY_QUALIFIER, BYTES("x"), cell.timestamp, CELL_PUT)},
                                     {row, cell}};
    forge_wal_entry(wal, region, 3 + n, FAILED + (int64_t)n, cells, COUNT_OF(cells));
}

/* Writes in the WAL. With "undone", one of them deletes a single version, which brings an older one back. */
static void log_writes(const char *shape, size_t count) {
    struct forged_region region = open_region("S.T", (struct key_range){});
    bool many_rows = !strcmp(shape, "rows") || !strcmp(shape, "shared");
    for (size_t i = 0; i < count; i++) {
        struct bytes scattered = numbered(i * 7919 % count);
        struct cell cell =
            cell_of(!strcmp(shape, "columns") && i ? scattered : K,
                    !strcmp(shape, "shared") ? BYTES("same") : numbered(i), FAILED + (int64_t)i, CELL_PUT);
        if (!strcmp(shape, "undone") && i == count / 2)
            cell = cell_of(K, BYTES(""), cell.timestamp - 1, CELL_DELETE);
        log_cell(&region, i, many_rows ? scattered : BYTES("row"), cell);
    }
}

static void log_huge_cell(size_t mebibytes) {
    struct forged_region region = open_region("S.T", (struct key_range){});
    struct bytes value = {memory_zeroed(mebibytes, 1 << 20), mebibytes << 20};
    log_cell(&region, 0, BYTES("row"), cell_of(V, value, FAILED, CELL_PUT));
}

static void write_file(const struct forged_region *region, size_t number, struct bytes row, const struct cell *cells,
                       size_t count, const struct hfile_settings *how) {
    struct forged_hfile file;
    struct error error;
    forge_hfile_open(&file, arena_printf(&arena, "%s/0/%032zx", region->folder, number), BYTES("0"), how);
    forge_must(hfile_writer_add(file.writer, row, cells, count, &error));
    forge_hfile_close(&file);
}

/* A row in each file. */
static void flush_rows(size_t regions, size_t files) {
    for (size_t r = 0; r < regions; r++) {
        struct key_range range = {r ? numbered(r * files) : BYTES(""),
                                  r + 1 < regions ? numbered((r + 1) * files) : BYTES("")};
        struct forged_region region = open_region("S.T", range);
        for (size_t f = 0; f < files; f++) {
            struct bytes row = numbered(r * files + f);
            struct cell cells[] = {cell_of(EMPTY_QUALIFIER, BYTES("x"), FAILED + (int64_t)f, CELL_PUT),
                                   cell_of(K, row, FAILED + (int64_t)f, CELL_PUT)};
            cells[0].sequence = cells[1].sequence = settings.flush_sequence = 3 + f;
            log_cell(&region, f, row, cells[1]);
            write_file(&region, r * files + f, row, cells, COUNT_OF(cells), &settings);
        }
    }
}

/* One row in small files that expand enormously: of `count` MiB in cells of that `size`, spread over `files`. */
static void flush_bomb(size_t count, size_t size, size_t files) {
    struct forged_region region = open_region("S.T", (struct key_range){});
    size_t cell_count = (count << 20) / size / files;
    struct cell *cells = memory_resize(nullptr, cell_count, sizeof *cells);
    struct bytes value = {memory_zeroed(1, size), size};
    settings = (struct hfile_settings){ENCODING_NONE, COMPRESSION_ZSTD, ZSTD_FRAMING_BARE, .block_size = 65536};
    for (size_t f = 0; f < files; f++) {
        for (size_t i = 0; i < cell_count; i++)
            cells[i] = cell_of(V, value, FAILED - (int64_t)(f * cell_count + i), CELL_PUT);
        settings.flush_sequence = 2;
        write_file(&region, f, BYTES("row"), cells, cell_count, &settings);
    }
}

int main(int argc, char **argv) {
    if (argc < 4 || !compression_by_name(argc > 4 ? argv[4] : "NONE", &settings.compression))
        return STATUS_USAGE;
    root = argv[1];
    const char *shape = argv[2];
    size_t count = strtoul(argv[3], nullptr, 10);
    wal = forge_wal_open(forge_wal_path(root, "host,16020,1", CREATED));
    create_tables();
    if (!strcmp(shape, "files"))
        flush_rows(count / 100, 100);
    else if (!strcmp(shape, "regions"))
        flush_rows(count, 1);
    else if (!strcmp(shape, "huge-cell"))
        log_huge_cell(count);
    else if (!strcmp(shape, "huge-row") || !strcmp(shape, "spread-row"))
        flush_bomb(count, 1 << 20, !strcmp(shape, "huge-row") ? 1 : 8);
    else if (!strcmp(shape, "many-cells"))
        flush_bomb(count, 1, 8);
    else
        log_writes(shape, count);
    forge_wal_close(wal, true);
    /* A later segment shows that the server had nothing more to say. */
    forge_wal_close(forge_wal_open(forge_wal_path(root, "host,16020,1", FAILED + 86400000)), false);
    return 0;
}
