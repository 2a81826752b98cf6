/* Each captured case holds its tables' cells, and the indexes that real Phoenix built from them. Every index row and
 * cell must come out the same, and lead back to its index and its data row. */
#include "formats/hbase/layout.h"
#include "tests/unit/index/catalogs.h"
#include "tests/unit/support/kept.h"

struct captured {
    const char *folder;
    struct layout *layout;
    const struct catalog *catalog;
};

/* One HBase table of index rows. */
struct comparison {
    const struct captured *captured;
    const char *table;
    struct maintainer *maintainer;
    struct rows expected;
    size_t matched;
};

static const struct table_descriptor *descriptor_of(struct layout *layout, const char *table) {
    const struct table_descriptor *descriptor;
    struct error error;
    assert_ok(layout_descriptor(layout, table, &descriptor, &error));
    return descriptor;
}

static struct rows rows_in(const char *folder, const char *when, const char *table, bool local) {
    struct cell_listing listing = parse_cells(read_text(text_of("%s/%s/%s.cells", folder, when, table)));
    size_t kept = 0;
    vector_each (item, &listing)
        if (family_is_local_index(item->cell.family) == local)
            listing.items[kept++] = *item;
    return visible_rows((struct cell_listing){listing.items, kept});
}

static struct key_range region_of(const char *starts, struct bytes key) {
    struct key_range region = {};
    for (const char *line = strchr(starts, '\n') + 1; *line; line = strchr(line, '\n') + 1) {
        struct bytes start = from_hex(text_of("%.*s", (int)strcspn(line, "\n"), line));
        if (bytes_compare(start, key) > 0)
            return (struct key_range){region.from, start};
        region.from = start;
    }
    return region;
}

static int compare_key(const void *key, const void *row) {
    return bytes_compare(*(const struct bytes *)key, ((const struct row *)row)->key);
}

static bool same_cells(const struct index_shape *shape, const struct index_row *row, const struct row *expected) {
    bool same = row->cell_count == expected->cells.count;
    for (size_t i = 0; same && i < row->cell_count; i++) {
        const struct cell *cell = &expected->cells.items[i];
        same = bytes_equal(shape->families.items[row->cells[i].family], cell->family) &&
               bytes_equal(row->cells[i].qualifier, cell->qualifier) && bytes_equal(row->cells[i].value, cell->value);
    }
    return same;
}

static void check_way_back(const struct comparison *comparison, const struct index_row *row, struct bytes data_key,
                           struct key_range region) {
    const char *label = maintainer_shape(comparison->maintainer, row->index)->info->label;
    struct buffer found = {};
    uint32_t owner = UINT32_MAX;
    if (!maintainer_owner(comparison->maintainer, comparison->table, row->key, region, &owner) || owner != row->index)
        cr_expect_fail("%s does not own %s", label, hex_of(row->key));
    if (!maintainer_data_key(comparison->maintainer, row->index, row->key, region, &found) ||
        !bytes_equal(buffer_bytes(&found), data_key))
        cr_expect_fail("%s: %s leads to %s, not %s", label, hex_of(row->key), hex_of(buffer_bytes(&found)),
                       hex_of(data_key));
    buffer_free(&found);
}

static void compare_row(struct comparison *comparison, const struct index_row *row) {
    const struct index_shape *shape = maintainer_shape(comparison->maintainer, row->index);
    const struct row *expected =
        bsearch(&row->key, comparison->expected.items, comparison->expected.count, sizeof *expected, compare_key);
    if (!expected)
        cr_expect_fail("Phoenix's %s has no row %s", shape->info->label, hex_of(row->key));
    else if (!same_cells(shape, row, expected))
        cr_expect_fail("%s: the cells of %s differ", shape->info->label, hex_of(row->key));
    comparison->matched++;
}

static void compare_table(const struct captured *captured, const char *table) {
    struct comparison comparison = {.captured = captured, .table = table};
    const char *data = nullptr;
    struct error error;
    vector_each (index, catalog_indexes(captured->catalog)) {
        if (strcmp((*index)->index_table, table) != 0)
            continue;
        data = (*index)->data_table;
        const struct table_descriptor *descriptor = descriptor_of(captured->layout, data);
        bool consistent = descriptor_coprocessor(descriptor, "org.apache.phoenix.hbase.index.IndexRegionObserver");
        if (!comparison.maintainer)
            comparison.maintainer =
                new_maintainer(captured->catalog, descriptor, consistent ? WRITE_PATH_CONSISTENT : WRITE_PATH_LEGACY);
        uint32_t number;
        assert_ok(
            maintainer_add(comparison.maintainer, *index, descriptor_of(captured->layout, table), &number, &error));
    }
    cr_assert(data, "no index lives in %s", table);
    comparison.expected = rows_in(captured->folder, "after", table, !strcmp(data, table));
    struct rows rows = rows_in(captured->folder, "before", data, false);
    const char *starts = read_text(text_of("%s/before/%s.regions", captured->folder, data));
    struct maintainer_worker *worker = new_worker(comparison.maintainer);
    vector_each (row, &rows) {
        struct key_range region = region_of(starts, row->key);
        const struct index_rows *result = maintainer_apply(worker, row, region);
        vector_each (fault, &result->faults)
            cr_expect_fail("%s: %s", table, fault->reason);
        vector_each (made, &result->rows) {
            compare_row(&comparison, made);
            check_way_back(&comparison, made, row->key, region);
        }
    }
    cr_expect_gt(comparison.matched, 0, "%s", table);
    cr_expect_eq(comparison.matched, comparison.expected.count, "%s: %zu rows, not %zu", table, comparison.matched,
                 comparison.expected.count);
}

/* `only` is a shell pattern for the index tables to compare. */
static void compare_case(const char *name, const char *only) {
    struct captured captured = {.folder = unpack_case(name)};
    struct source *source;
    const name_list *tables;
    struct error error;
    const struct source_options options = {};
    assert_ok(source_open(text_of("%s/root", captured.folder), &options, &source, &error));
    source_list sources = {&source, 1, 1};
    assert_ok(layout_open(&sources, &captured.layout, &error));
    assert_ok(layout_table_names(captured.layout, &tables, &error));
    bool has_catalog = matching_paths(text_of("%s/before/SYSTEM?CATALOG.cells", captured.folder))[0];
    struct catalog *catalog = open_catalog(has_catalog ? captured.folder : nullptr, "");
    vector_each (table, tables)
        assert_ok(catalog_add_descriptor(catalog, descriptor_of(captured.layout, *table), &error));
    catalog_finish(catalog);
    captured.catalog = catalog;
    const char *const *listings = matching_paths(text_of("%s/after/%s.cells", captured.folder, only));
    cr_assert(*listings);
    for (; *listings; listings++) {
        const char *file = strrchr(*listings, '/') + 1;
        compare_table(&captured, text_of("%.*s", (int)(strlen(file) - strlen(".cells")), file));
    }
    layout_close(captured.layout);
    source_close(source);
}

#define CASE(test, name, only)                                                                                         \
    Test(index_cases, test) {                                                                                          \
        compare_case(name, only);                                                                                      \
    }

CASE(first, "first", "*")
CASE(types, "types", "*")
CASE(layouts, "layouts", "*")
CASE(immutable, "immutable", "*")
CASE(views, "views", "*")
CASE(view_corners, "view-corners", "*")
CASE(local, "local", "*")
CASE(expressions, "expressions", "*")
CASE(column_groups, "column-groups", "*")
CASE(column_groups_of_release_4_4, "column-groups-oldest", "*")
CASE(release_4_14, "legacy-schemas", "*")
CASE(release_4_4, "oldest", "*")

/* Inputs from Phoenix's bug reports, by their numbers. */
CASE(phoenix_2067_descending_prefixes, "reports-legacy", "*2067")
CASE(phoenix_2171_descending_floats, "reports-legacy", "*2171")
CASE(phoenix_3825_many_versions, "reports-legacy", "*3825")
CASE(phoenix_4059_stored_nulls, "reports-legacy", "*4059")
CASE(phoenix_4070_delete_and_put_at_one_time, "reports-legacy", "*4070")
CASE(phoenix_4382_packed_values_that_start_like_separators, "reports-legacy", "*4382")
CASE(phoenix_4534_row_written_again, "reports-legacy", "*4534")
CASE(phoenix_5018_rows_older_than_the_index, "reports-legacy", "*5018")
CASE(phoenix_5535_cleared_covered_value, "reports-consistent", "*5535")
CASE(phoenix_5932_unindexed_sibling_view, "reports-consistent", "*5932")
CASE(phoenix_6267_key_that_ends_in_zeros, "reports-consistent", "*6267")
CASE(phoenix_6386_bulk_loaded_rows, "reports-consistent", "*6386")
CASE(phoenix_7239_salted_unlike_the_table, "reports-consistent", "*7239")
CASE(phoenix_7543_covered_value_cleared_under_one_key, "reports-consistent", "*7543")
