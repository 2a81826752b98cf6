/* Rows, each a record of kind, key and timestamp, then family, qualifier and value for each cell. Those of kind "c" are
 * SYSTEM.CATALOG's. Every index is compiled, and the other rows are tried on it as data and as index rows. A record
 * of kind "t" is a table descriptor. */
#include "formats/hbase/messages.h"
#include "rebuild/index/describe.h"
#include "rebuild/index/maintainer.h"
#include "tests/fuzz/targets/targets.h"

typedef VECTOR(struct row) row_list;

static int compare_cells(const void *a, const void *b) {
    return cell_compare_columns(a, b);
}

static int compare_rows(const void *a, const void *b) {
    return bytes_compare(((const struct row *)a)->key, ((const struct row *)b)->key);
}

static void add_row(row_list *rows, struct bytes record) {
    struct row row = {.key = next_field(&record)};
    int64_t timestamp = next_number(&record);
    while (record.size) {
        struct cell cell = {.timestamp = timestamp, .type = CELL_PUT};
        cell.family = next_field(&record);
        cell.qualifier = next_field(&record);
        cell.value = next_field(&record);
        *vector_add(&row.cells) = cell;
    }
    vector_sort(&row.cells, compare_cells);
    size_t kept = 0;
    vector_each (cell, &row.cells)
        if (!kept || cell_compare_columns(&row.cells.items[kept - 1], cell))
            row.cells.items[kept++] = *cell;
    row.cells.count = kept;
    if (kept)
        *vector_add(rows) = row;
}

static void trace_key(const struct maintainer *maintainer, const struct index_info *index, struct bytes key,
                      struct key_range region) {
    struct buffer text = {};
    uint32_t owner;
    if (maintainer_owner(maintainer, index->index_table, key, region, &owner)) {
        (void)maintainer_data_key(maintainer, owner, key, region, &text);
        maintainer_describe_key(maintainer, owner, key, region, &text);
    }
    buffer_free(&text);
}

static void apply_rows(const struct maintainer *maintainer, const struct index_info *index, const row_list *rows) {
    struct maintainer_worker *worker = maintainer_worker_new(maintainer);
    struct buffer text = {};
    vector_each (row, rows) {
        struct key_range region = {{row->key.data, row->key.size / 4}, {}};
        vector_each (made, &maintainer_apply(worker, row, region)->rows) {
            require(made->key.size <= ROW_KEY_MAX_SIZE);
            trace_key(maintainer, index, (struct bytes){fuzz_copy(made->key), made->key.size}, region);
            for (size_t i = 0; i < made->cell_count; i++) {
                require(made->cells[i].family < maintainer_shape(maintainer, made->index)->families.count);
                fuzz_touch(made->cells[i].qualifier);
                fuzz_touch(made->cells[i].value);
            }
        }
        trace_key(maintainer, index, row->key, region);
        vector_each (cell, &row->cells)
            maintainer_describe_cell(maintainer, 0, cell, &text);
    }
    buffer_free(&text);
    maintainer_worker_free(worker);
}

static void describe_rows(const struct catalog *catalog, const char *table, const row_list *rows) {
    const struct describer *describer = catalog_describer(catalog, table);
    struct buffer text = {};
    vector_each (row, rows) {
        struct described_row described;
        if (!describer || !describe_row(describer, row->key, row->cells.items[0].family, nullptr, &described))
            continue;
        (void)describe_key_form(described.table, &fuzz_arena);
        (void)describe_key(&described, &text);
        vector_each (cell, &row->cells)
            (void)describe_cell(&described, cell, &text);
    }
    buffer_free(&text);
}

static bool try_index(const struct catalog *catalog, const struct index_info *index,
                      const struct table_descriptor *descriptor, const row_list *rows) {
    struct maintainer *maintainer = maintainer_new(catalog, descriptor, (enum write_path)(rows->count % 2));
    struct error error;
    bool compiled = maintainer_add(maintainer, index, nullptr, &(uint32_t){}, &error) || fuzz_rejected(&error);
    if (compiled)
        apply_rows(maintainer, index, rows);
    maintainer_free(maintainer);
    describe_rows(catalog, index->data_table, rows);
    describe_rows(catalog, index->index_table, rows);
    (void)catalog_find_index(catalog, index->label, &(const struct index_info *){}, &error);
    return compiled;
}

static void free_rows(row_list *rows) {
    vector_each (row, rows)
        vector_free(&row->cells);
    vector_free(rows);
}

bool fuzz_catalog(struct bytes input) {
    struct catalog *catalog = catalog_new();
    struct table_descriptor descriptor;
    row_list definitions = {}, rows = {};
    struct error error;
    bool described = false, ok = true, accepted = false;
    while (input.size) {
        struct bytes record = next_record(&input);
        char kind = *next_text(&record);
        if (kind != 't')
            add_row(kind == 'c' ? &definitions : &rows, record);
        else if (!described)
            described = descriptor_from_file(next_field(&record), &fuzz_arena, &descriptor, &error);
    }
    vector_sort(&definitions, compare_rows);
    vector_each (row, &definitions)
        if (ok && (row == definitions.items || compare_rows(row - 1, row)))
            ok = catalog_add_row(catalog, row, &error);
    if ((ok && (!described || catalog_add_descriptor(catalog, &descriptor, &error))) || fuzz_rejected(&error)) {
        catalog_finish(catalog);
        vector_each (index, catalog_indexes(catalog))
            accepted |= try_index(catalog, *index, described ? &descriptor : nullptr, &rows);
    }
    catalog_free(catalog);
    free_rows(&definitions);
    free_rows(&rows);
    return accepted;
}
