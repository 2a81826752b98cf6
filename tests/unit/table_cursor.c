/* A region of overlapping files and unflushed edits, against a plain sort of all that was written. */
#include "rebuild/table/cluster.h"
#include "tests/forge/forge.h"
#include "tests/unit/support/kept.h"
#include "tests/unit/support/support.h"

enum { KEYS = 120, FLUSHES = 3, ENTRIES = 40, CREATED = 1000 };

typedef VECTOR(struct wal_cell) written_cells;

/* The last keys are above any stand-in for an open end. */
static struct bytes key_numbered(uint64_t number) {
    const char *high = "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF";
    return bytes_of(text_of("%s%03u", number < KEYS - 10 ? "" : high, (unsigned)number));
}

/* A cell's value is its place among all that were written. */
static void write_row(struct random *random, uint64_t sequence, written_cells *all) {
    static const char *const qualifiers[] = {"", "a", "\x80\x0B", "\x80\x0C", "eight by", "eight bytes", "eight bytez"};
    struct bytes row = key_numbered(random_below(random, KEYS));
    for (uint64_t count = 1 + random_below(random, 3); count; count--) {
        struct cell cell = {.family = bytes_of(random_below(random, 2) ? "0" : "B"),
                            .qualifier = bytes_of(qualifiers[random_below(random, COUNT_OF(qualifiers))]),
                            .value = bytes_of(text_of("%06zu", all->count)),
                            .timestamp = CREATED + (int64_t)random_below(random, 2),
                            .sequence = sequence,
                            .type = random_below(random, 12) ? CELL_PUT : CELL_DELETE_COLUMN};
        *vector_add(all) = (struct wal_cell){row, cell};
    }
}

static int compare_later_first(const void *a, const void *b) {
    int order = forge_compare_cells(a, b);
    return order ? order
                 : bytes_compare(((const struct wal_cell *)b)->cell.value, ((const struct wal_cell *)a)->cell.value);
}

static const char *const families[] = {"0", "B", nullptr};

/* The table T, whose one region was opened with the id 2. */
static struct forged_wal *create_table(const char *root, struct forged_region *region) {
    forge_descriptor(root, "T", families, (const char *const[]){nullptr}, nullptr);
    *region = forge_region(root, "T", (struct key_range){}, CREATED);
    char *path = forge_wal_path(root, "host,16020,1", CREATED);
    struct forged_wal *wal = forge_wal_open(path);
    free(path);
    forge_recorded_sequence(region, 1);
    forge_wal_marker(
        wal, region,
        &(struct wal_marker){.kind = MARKER_OPEN, .sequence = 2, .write_time = CREATED, .named_sequence = 2});
    return wal;
}

struct opened {
    struct resources resources;
    struct source_options source_options;
    struct cluster_options options;
    struct source *source;
    source_list sources;
    struct cluster *cluster;
    struct table *table;
};

static void open_table(struct opened *opened, const char *root) {
    struct error error;
    *opened = (struct opened){.resources = {.threads = 2, .memory = 64 << 20, .temporary_folder = scratch_folder()},
                              .source_options = {.resources = &opened->resources},
                              .sources = {&opened->source, 1, 1}};
    assert_ok(source_open(root, &opened->source_options, &opened->source, &error));
    assert_ok(cluster_open(&opened->sources, &opened->options, &opened->resources, &opened->cluster, &error));
    assert_ok(cluster_read_table(opened->cluster, "T", &opened->table, &error));
}

static void close_table(struct opened *opened) {
    cluster_close(opened->cluster);
    source_close(opened->source);
}

static void forge_table(const char *root, struct random *random, enum block_encoding encoding, written_cells *all) {
    struct forged_region region;
    struct forged_wal *wal = create_table(root, &region);
    uint64_t sequence = 2;
    for (unsigned flush = 0; flush <= FLUSHES; flush++) {
        size_t unflushed = all->count;
        for (unsigned entry = 0; entry < ENTRIES; entry++) {
            size_t first = all->count;
            sequence++;
            for (uint64_t rows = 1 + random_below(random, 2); rows; rows--)
                write_row(random, sequence, all);
            forge_wal_entry(wal, &region, sequence, CREATED, all->items + first, all->count - first);
        }
        qsort(all->items + unflushed, all->count - unflushed, sizeof *all->items, compare_later_first);
        struct hfile_settings settings = {.encoding = encoding, .block_size = 400, .flush_sequence = sequence};
        for (size_t i = 0; flush < FLUSHES && families[i]; i++)
            forge_hfile_of(text_of("%s/%s/%032x", region.folder, families[i], flush), bytes_of(families[i]), &settings,
                           all->items + unflushed, all->count - unflushed);
    }
    forge_wal_close(wal, true);
    vector_sort(all, compare_later_first);
}

/* Returns how many rows were called plain. */
static size_t assert_range(const struct table *table, struct key_range range, const written_cells *all) {
    struct error error;
    struct table_cursor *cursor;
    assert_ok(table_cursor_open(table, &(struct table_piece){.range = range}, FAMILIES_ALL, &cursor, &error));
    const struct wal_cell *next = all->items;
    const struct wal_cell *end = all->items + all->count;
    while (next < end && bytes_compare(next->row, range.from) < 0)
        next++;
    size_t plain = 0;
    struct row *row;
    while (table_cursor_next(cursor, &row, &error) == STEP_ITEM) {
        cr_assert(key_range_holds(range, row->key));
        plain += row->plain;
        vector_each (cell, &row->cells) {
            cr_assert(next < end && bytes_equal(row->key, next->row) && !cell_compare(cell, &next->cell) &&
                      bytes_equal(cell->value, next->cell.value));
            cr_assert(!row->plain ||
                      (cell->type == CELL_PUT && (cell == row->cells.items || cell_compare_columns(cell - 1, cell))));
            next++;
        }
        cr_assert(next == end || !bytes_equal(row->key, next->row));
    }
    cr_assert(next == end || !key_range_holds(range, next->row));
    table_cursor_close(cursor);
    return plain;
}

Test(table_cursor, yields_every_cell_in_order_and_calls_only_plain_rows_plain) {
    static const enum block_encoding encodings[] = {ENCODING_NONE, ENCODING_PREFIX, ENCODING_DIFF, ENCODING_FAST_DIFF};
    for (uint64_t seed = 1; seed <= 24; seed++) {
        struct random random = {seed};
        written_cells all = {};
        const char *root = scratch_path(text_of("%u", (unsigned)seed));
        forge_table(root, &random, encodings[seed % COUNT_OF(encodings)], &all);
        struct opened opened;
        open_table(&opened, root);
        cr_assert_gt(assert_range(opened.table, (struct key_range){}, &all), 0);
        for (unsigned i = 0; i < 10; i++) {
            uint64_t from = random_below(&random, KEYS);
            uint64_t to = from + 1 + random_below(&random, KEYS - from);
            assert_range(opened.table, (struct key_range){key_numbered(from), key_numbered(to)}, &all);
        }
        close_table(&opened);
        vector_free(&all);
    }
}

Test(table_cursor, refuses_a_marker_beside_a_visibility_label) {
    struct cell labelled = {BYTES("0"), BYTES("q"), BYTES("v"), .timestamp = CREATED, .type = CELL_PUT};
    cell_set_tags(&labelled, BYTES("\0\2\2\1"));
    struct cell marker = cell_marker(CELL_DELETE_FAMILY, BYTES("0"), BYTES(""), CREATED);
    const struct wal_cell cells[] = {
        {BYTES("a"), labelled}, {BYTES("b"), marker}, {BYTES("c"), labelled}, {BYTES("c"), marker}};
    const char *root = scratch_path("root");
    struct forged_region region;
    struct forged_wal *wal = create_table(root, &region);
    forge_wal_entry(wal, &region, 3, CREATED, cells, COUNT_OF(cells));
    forge_wal_close(wal, true);

    struct opened opened;
    open_table(&opened, root);
    struct table_cursor *cursor = table_cursor_for_region(opened.table, 0, FAMILIES_ALL);
    struct row *row;
    struct error error;
    cr_assert_eq(table_cursor_find(cursor, BYTES("a"), &row, &error), STEP_ITEM);
    cr_assert_eq(table_cursor_find(cursor, BYTES("b"), &row, &error), STEP_ITEM);
    cr_assert_eq(table_cursor_find(cursor, BYTES("c"), &row, &error), STEP_FAILED);
    cr_assert_eq(error.status, STATUS_REFUSED);
    assert_contains(error.message, "the row 'c' of T has both visibility labels and delete markers");
    table_cursor_close(cursor);
    close_table(&opened);
}
