/* What every task needs of the cluster, apart from tables. */
#include "rebuild/table/catalog.h"
#include "rebuild/table/ferried.h"
#include "rebuild/table/meta.h"
#include "rebuild/table/shelf.h"

enum item { ITEM_END, ITEM_ROW, ITEM_DESCRIPTOR };

static enum item ferry_item(struct ferry *ferry, uint8_t item) {
    ferry_value(ferry, &item);
    return item;
}

static void ferry_options(struct ferry *ferry, struct cluster_options *options) {
    ferry_value(ferry, &options->until);
    ferry_value(ferry, &options->servers_in_utc);
    ferry_value(ferry, &options->java);
}

static bool save_row(void *ferry, struct row *row, struct error *) {
    ferry_item(ferry, ITEM_ROW);
    ferry_row(ferry, row);
    return true;
}

static bool save_descriptor(void *ferry, const struct table_descriptor *descriptor, struct error *) {
    struct table_descriptor copy = *descriptor;
    ferry_item(ferry, ITEM_DESCRIPTOR);
    ferry_descriptor(ferry, &copy);
    return true;
}

bool cluster_save(struct cluster *cluster, const char *path, struct error *error) {
    struct ferry ferry = {};
    struct cluster_options options = *cluster->options;
    ferry_options(&ferry, &options);
    bool ok = catalog_read(cluster, &(struct catalog_sink){save_row, save_descriptor, &ferry}, error);
    ferry_item(&ferry, ITEM_END);
    ok = ok && ferry_save(&ferry, path, error);
    buffer_free(&ferry.written);
    return ok;
}

static bool restore_catalog(struct ferry *ferry, struct catalog *catalog, struct error *error) {
    bool ok = true;
    for (enum item item; ok && (item = ferry_item(ferry, ITEM_END)) != ITEM_END;) {
        if (item == ITEM_ROW) {
            struct row row = {};
            ferry_row(ferry, &row);
            ok = catalog_add_row(catalog, &row, error);
            vector_free(&row.cells);
        } else {
            struct table_descriptor *descriptor = arena_new(ferry->arena, struct table_descriptor);
            ferry_descriptor(ferry, descriptor);
            (void)catalog_add_descriptor(catalog, descriptor, error); /* as when it was first read */
        }
    }
    return ok && ferry_end(ferry, error);
}

bool cluster_restore(const char *path, const source_list *sources, const struct resources *resources,
                     struct cluster **cluster, struct error *error) {
    struct cluster *fresh = memory_new(struct cluster);
    struct cluster_options *options = arena_new(&fresh->arena, struct cluster_options);
    fresh->sources = sources;
    fresh->options = options;
    fresh->resources = resources;
    fresh->meta = memory_new(struct meta); /* outlines hold what was learnt from it */
    struct ferry ferry;
    bool ok = ferry_load(&ferry, path, &fresh->arena, error);
    if (ok) {
        struct catalog *catalog = catalog_new();
        ferry_options(&ferry, options);
        ok = restore_catalog(&ferry, catalog, error);
        cluster_adopt_catalog(fresh, catalog);
    }
    if (!ok)
        cluster_close(fresh);
    *cluster = ok ? fresh : nullptr;
    return ok;
}
