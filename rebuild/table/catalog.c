/* Reads the catalog out of SYSTEM.CATALOG, which is a table like any other, and out of the table descriptors. */
#include "rebuild/table/catalog.h"

#include "rebuild/table/visibility.h"

static bool add_region(const struct catalog_sink *sink, const struct table *table, size_t region, struct error *error) {
    struct table_cursor *cursor = table_cursor_for_region(table, region, FAMILIES_DATA);
    enum step step = table_cursor_seek(cursor, (struct bytes){}, error) ? STEP_ITEM : STEP_FAILED;
    struct row *row = nullptr;
    while (step == STEP_ITEM && (step = table_cursor_next(cursor, &row, error)) == STEP_ITEM) {
        row_keep_newest(row);
        if (row->cells.count && !sink->take_row(sink->context, row, error))
            step = STEP_FAILED;
    }
    table_cursor_close(cursor);
    return step == STEP_END;
}

static bool add_system_catalog(struct cluster *cluster, const struct catalog_sink *sink, struct error *error) {
    const char *name = nullptr;
    struct table *table = nullptr;
    if (!cluster_system_table_name(cluster, "CATALOG", &name, error) ||
        !cluster_read_table(cluster, name, &table, error))
        return false;
    cluster->catalog_table = table ? name : nullptr;
    bool ok = true;
    for (size_t i = 0; ok && table && i < table->regions.count; i++)
        ok = add_region(sink, table, i, error);
    if (ok && table && !table_size(table, FAMILIES_ALL))
        ok = fail(
            error, STATUS_REFUSED,
            "%s has neither files nor edits, though Phoenix never leaves it empty; supply every segment from WALs/",
            name);
    if (table)
        table_release_edits(table);
    return ok;
}

static bool add_descriptors(struct layout *layout, const struct catalog_sink *sink, struct error *error) {
    const name_list *names = nullptr;
    if (!layout_table_names(layout, &names, error))
        return false;
    vector_each (name, names) {
        const struct table_descriptor *descriptor = nullptr;
        bool ok = layout_descriptor(layout, *name, &descriptor, error) &&
                  (!descriptor || sink->take_descriptor(sink->context, descriptor, error));
        /* One table's damage is reported when that table is needed. */
        if (!ok && error->status == STATUS_IO)
            return false;
    }
    return true;
}

bool catalog_read(struct cluster *cluster, const struct catalog_sink *sink, struct error *error) {
    return add_system_catalog(cluster, sink, error) && add_descriptors(cluster->layout, sink, error);
}

void cluster_adopt_catalog(struct cluster *cluster, struct catalog *catalog) {
    if (cluster->options->servers_in_utc)
        catalog_assume_utc(catalog);
    if (cluster->options->java)
        catalog_assume_java(catalog, (int)cluster->options->java);
    catalog_finish(catalog);
    cluster->catalog = catalog;
}

static bool take_row(void *catalog, struct row *row, struct error *error) {
    return catalog_add_row(catalog, row, error);
}

static bool take_descriptor(void *catalog, const struct table_descriptor *descriptor, struct error *error) {
    return catalog_add_descriptor(catalog, descriptor, error);
}

bool cluster_catalog(struct cluster *cluster, const struct catalog **catalog, struct error *error) {
    if (!cluster->catalog) {
        struct catalog *fresh = catalog_new();
        if (!catalog_read(cluster, &(struct catalog_sink){take_row, take_descriptor, fresh}, error)) {
            catalog_free(fresh);
            return false;
        }
        cluster_adopt_catalog(cluster, fresh);
    }
    *catalog = cluster->catalog;
    return true;
}

const char *cluster_catalog_table(const struct cluster *cluster) {
    return cluster->catalog_table;
}
