#include "tests/unit/index/catalogs.h"

#include "formats/phoenix/types.h"
#include "rebuild/table/visibility.h"
#include "tests/unit/support/kept.h"

static VECTOR(struct catalog *) catalogs;
static VECTOR(struct maintainer *) maintainers;
static VECTOR(struct maintainer_worker *) workers;

/* Also runs the code that frees them, under the sanitizers. */
[[gnu::destructor]] static void free_all(void) {
    vector_each (worker, &workers)
        maintainer_worker_free(*worker);
    vector_each (maintainer, &maintainers)
        maintainer_free(*maintainer);
    vector_each (catalog, &catalogs)
        catalog_free(*catalog);
    vector_free(&workers);
    vector_free(&maintainers);
    vector_free(&catalogs);
}

const char *text_from(struct buffer *buffer) {
    const char *text = arena_text(&support_arena, buffer_bytes(buffer));
    buffer_free(buffer);
    *buffer = (struct buffer){};
    return text;
}

const char *hex_of(struct bytes bytes) {
    struct buffer text = {};
    for (size_t i = 0; i < bytes.size; i++)
        buffer_printf(&text, "%02x", bytes.data[i]);
    return text_from(&text);
}

static int compare_listed(const void *a, const void *b) {
    const struct listed_cell *left = a;
    const struct listed_cell *right = b;
    int order = bytes_compare(left->row, right->row);
    return order ? order : cell_compare(&left->cell, &right->cell);
}

struct rows visible_rows(struct cell_listing listing) {
    struct rows rows = {arena_array(&support_arena, listing.count, sizeof *rows.items), 0};
    struct cell *cells = arena_array(&support_arena, listing.count, sizeof *cells);
    for (size_t i = 0; i < listing.count; i++)
        listing.items[i].cell.sequence = listing.count - i;
    vector_sort(&listing, compare_listed);
    for (size_t at = 0; at < listing.count;) {
        struct row row = {.key = listing.items[at].row, .cells.items = cells + at};
        for (; at < listing.count && bytes_equal(listing.items[at].row, row.key); at++)
            row.cells.items[row.cells.count++] = listing.items[at].cell;
        row_keep_newest(&row);
        if (row.cells.count)
            rows.items[rows.count++] = row;
    }
    return rows;
}

/* NULL for text. */
static const char *type_of_column(const char *name) {
    static const char *const TYPES[][2] = {
        {"INTEGER",
         " SALT_BUCKETS DATA_TYPE COLUMN_SIZE NULLABLE ORDINAL_POSITION SORT_ORDER VIEW_INDEX_ID_DATA_TYPE "},
        {"BIGINT", " TABLE_SEQ_NUM GUIDE_POSTS_WIDTH PHOENIX_TTL INDEX_DISABLE_TIMESTAMP ASYNC_REBUILD_TIMESTAMP "
                   "UPDATE_CACHE_FREQUENCY "},
        {"TINYINT", " ENCODING_SCHEME IMMUTABLE_STORAGE_SCHEME TRANSACTION_PROVIDER "},
        {"UNSIGNED_TINYINT",
         " LINK_TYPE INDEX_TYPE MULTI_TENANT TRANSACTIONAL ROW_KEY_ORDER_OPTIMIZABLE IS_NAMESPACE_MAPPED "},
    };
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (strstr(TYPES[i][1], text_of(" %s ", name)))
            return TYPES[i][0];
    return nullptr;
}

/* 0x starts hex, and a DATA_TYPE may be given by name. */
static struct bytes catalog_value(const char *name, const char *text) {
    const char *type = type_of_column(name);
    if (!strncmp(text, "0x", 2))
        return from_hex(text + 2);
    if (!type)
        return bytes_of(text);
    if (phoenix_type_named(text))
        text = text_of("%d", phoenix_type_named(text)->id);
    struct buffer value = {};
    struct error error;
    assert_ok(
        phoenix_parse_value(&value, (struct phoenix_field){.type = phoenix_type_named(type)}, bytes_of(text), &error));
    struct bytes kept = arena_copy(&support_arena, buffer_bytes(&value));
    buffer_free(&value);
    return kept;
}

typedef VECTOR(struct listed_cell) cell_vector;

static void add_line(cell_vector *cells, char *line) {
    char *stamp = strchr(line, '@');
    int64_t timestamp = stamp ? strtoll(stamp + 1, nullptr, 10) : (INT64_C(1) << 50) + (int64_t)cells->count;
    line = strsep(&line, "@");
    char *key = strsep(&line, ";");
    struct bytes row = bytes_of(key);
    for (char *bar = key; (bar = strchr(bar, '|')); bar++)
        *bar = 0;
    for (char *value; (value = strsep(&line, ";"));) {
        const char *name = strsep(&value, "=");
        struct cell cell = {.family = BYTES("0"),
                            .qualifier = bytes_of(name),
                            .value = catalog_value(name, value),
                            .timestamp = timestamp,
                            .type = CELL_PUT};
        *vector_add(cells) = (struct listed_cell){row, cell};
    }
}

struct catalog *open_catalog(const char *folder, const char *lines) {
    cell_vector cells = {};
    struct cell_listing real = {};
    if (folder)
        real = parse_cells(read_text(matching_paths(text_of("%s/before/SYSTEM?CATALOG.cells", folder))[0]));
    vector_each (cell, &real)
        *vector_add(&cells) = *cell;
    char *rest = arena_text(&support_arena, bytes_of(lines));
    for (char *line; (line = strsep(&rest, "\n"));)
        add_line(&cells, line);
    struct rows rows = visible_rows((struct cell_listing){cells.items, cells.count});
    struct catalog *catalog = *vector_add(&catalogs) = catalog_new();
    struct error error;
    bool added = true;
    vector_each (row, &rows)
        added &= catalog_add_row(catalog, row, &error);
    cr_assert(added);
    vector_free(&cells);
    return catalog;
}

const struct catalog *make_catalog(const char *folder, const char *lines) {
    struct catalog *catalog = open_catalog(folder, lines);
    catalog_finish(catalog);
    return catalog;
}

struct maintainer *new_maintainer(const struct catalog *catalog, const struct table_descriptor *data,
                                  enum write_path path) {
    return *vector_add(&maintainers) = maintainer_new(catalog, data, path);
}

struct maintainer_worker *new_worker(const struct maintainer *maintainer) {
    return *vector_add(&workers) = maintainer_worker_new(maintainer);
}

const struct index_info *index_named(const struct catalog *catalog, const char *name) {
    const struct index_info *index;
    struct error error;
    assert_ok(catalog_find_index(catalog, name, &index, &error));
    return index;
}

struct maintainer *maintainer_of(const struct catalog *catalog, const char *name) {
    struct maintainer *maintainer = new_maintainer(catalog, nullptr, WRITE_PATH_CONSISTENT);
    struct error error;
    uint32_t number;
    assert_ok(maintainer_add(maintainer, index_named(catalog, name), nullptr, &number, &error));
    return maintainer;
}

const char *refusal_of(const struct catalog *catalog, const char *name) {
    struct maintainer *maintainer = new_maintainer(catalog, nullptr, WRITE_PATH_CONSISTENT);
    struct error error;
    uint32_t number;
    cr_assert(!maintainer_add(maintainer, index_named(catalog, name), nullptr, &number, &error), "%s was accepted",
              name);
    cr_assert_eq(error.status, STATUS_REFUSED, "%s", error.message);
    return text_of("%s", error.message);
}

const struct row *row_of(const char *text) {
    char *rest = arena_text(&support_arena, bytes_of(text));
    struct row *row = arena_new(&support_arena, struct row);
    row->key = from_hex(strsep(&rest, " "));
    row->cells.items = arena_array(&support_arena, strlen(text), sizeof *row->cells.items);
    for (char *value; (value = strsep(&rest, " "));) {
        struct cell *cell = &row->cells.items[row->cells.count++];
        cell->type = CELL_PUT;
        cell->family = bytes_of(strsep(&value, ":"));
        cell->qualifier = from_hex(strsep(&value, "="));
        cell->value = from_hex(value);
    }
    return row;
}

const char *index_rows_of(const struct maintainer *maintainer, const char *row) {
    const struct index_rows *result = maintainer_apply(new_worker(maintainer), row_of(row), (struct key_range){});
    struct buffer text = {};
    vector_each (item, &result->rows) {
        const struct bytes *families = maintainer_shape(maintainer, item->index)->families.items;
        buffer_printf(&text, "%s%s", text.size ? " | " : "", hex_of(item->key));
        for (const struct index_cell *cell = item->cells; cell < item->cells + item->cell_count; cell++)
            buffer_printf(&text, " %s:%s=%s", arena_text(&support_arena, families[cell->family]),
                          hex_of(cell->qualifier), hex_of(cell->value));
    }
    for (size_t i = 0; i < result->faults.count; i++)
        buffer_printf(&text, "%sfault", text.size ? " | " : "");
    return text_from(&text);
}
