#include "rebuild/index/scans.h"

#include "rebuild/index/model.h"

#define VIEW_INDEX_PREFIX "_IDX_"

int catalog_release(const struct catalog *catalog) {
    return catalog->release;
}

void catalog_base_tables(const struct catalog *catalog, table_list *tables) {
    vector_each (home, &catalog->homes) {
        const struct table *host = (*home)->host;
        if (host && !host->index && (host->type == 'u' || host->type == 'v'))
            *vector_add(tables) = &host->info;
    }
}

void catalog_tables_in(const struct catalog *catalog, const char *hbase_table, table_list *tables) {
    const struct describer *home = catalog_describer(catalog, hbase_table);
    if (!home)
        return;
    if (home->host)
        *vector_add(tables) = &home->host->info;
    vector_each (guest, &home->guests)
        *vector_add(tables) = &(*guest)->info;
}

static int namespace_size(const char *hbase_table) {
    const char *colon = strchr(hbase_table, ':');
    return colon ? (int)(colon + 1 - hbase_table) : 0;
}

char *view_index_table_name(const struct table_info *base) {
    const char *name = base->hbase_table;
    return memory_printf("%.*s" VIEW_INDEX_PREFIX "%s", namespace_size(name), name, name + namespace_size(name));
}

const struct table_info *catalog_scanned_as(const struct catalog *catalog, const char *hbase_table) {
    const struct describer *home = catalog_describer(catalog, hbase_table);
    if (home)
        return home->host ? &home->host->info : home->guests.count ? &home->guests.items[0]->root->info : nullptr;
    /* A multi-tenant table has its table for view indexes from the start. */
    const char *bare = hbase_table + namespace_size(hbase_table);
    if (!bytes_start_with(bytes_of(bare), BYTES(VIEW_INDEX_PREFIX)))
        return nullptr;
    char *base = memory_printf("%.*s%s", namespace_size(hbase_table), hbase_table, bare + strlen(VIEW_INDEX_PREFIX));
    home = catalog_describer(catalog, base);
    free(base);
    return home && home->host ? &home->host->info : nullptr;
}

static uint64_t guessed_width(struct phoenix_field field, uint64_t if_variable) {
    return field.type->fixed ? phoenix_field_width(field) : if_variable;
}

/* As SchemaUtil.estimateRowSize. */
static uint64_t guess_row_size(const struct table *table) {
    enum { VARIABLE_KEY_FIELD = 10, VARIABLE_VALUE = 50, CELL_OVERHEAD = 20 };
    uint64_t cell = CELL_OVERHEAD + (table->key->salt_buckets > 0);
    for (size_t i = 0; i < table->key->count; i++)
        cell += guessed_width(table->key->fields[i], VARIABLE_KEY_FIELD);
    uint64_t size = cell + table->info.empty_family.size + table->info.empty_qualifier.size;
    vector_each (column, &table->columns)
        if (column->family && !column->excluded)
            size += cell + strlen(column->family) + strlen(column->name) + guessed_width(column->field, VARIABLE_VALUE);
    return size;
}

struct scan_traits table_scan_traits(const struct table_info *info) {
    const struct table *table = (const struct table *)info;
    struct scan_traits traits = {.covered_global_index = table->index && table->index->kind == INDEX_GLOBAL,
                                 .immutable = table->root->immutable,
                                 .row_size = guess_row_size(table)};
    vector_each (column, &table->columns) {
        if (!column->family || column->excluded)
            continue;
        bool known = false;
        vector_each (family, &traits.families)
            known = known || bytes_equal(*family, bytes_of(column->family));
        if (!known)
            *vector_add(&traits.families) = bytes_of(column->family);
    }
    return traits;
}
