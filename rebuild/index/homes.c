/* Which Phoenix tables live in each HBase table, and which of them owns a row. */
#include "rebuild/index/model.h"

enum { MAX_LAYOUTS = 16 };

static struct describer *find_home(const struct catalog *catalog, const char *name) {
    vector_each (item, multimap_find(&catalog->homes_by_name, multimap_hash(0, bytes_of(name)))) {
        struct describer *home = *item;
        if (!strcmp(home->name, name))
            return home;
    }
    return nullptr;
}

const struct describer *catalog_describer(const struct catalog *catalog, const char *hbase_table) {
    return find_home(catalog, hbase_table);
}

void home_free(struct describer *home) {
    vector_free(&home->guests);
    vector_free(&home->layouts);
    multimap_free(&home->guests_by_id);
}

static uint64_t hash_id(struct bytes id, struct bytes tenant) {
    return multimap_hash(multimap_hash(0, id), tenant);
}

/* How many key fields it takes to name the owner. */
static size_t owner_fields(const struct table *guest) {
    return (size_t)MAX(guest->id_position, guest->tenant_position) + 1;
}

static bool same_layout(const struct table *a, const struct table *b) {
    if (a->id_position != b->id_position || a->tenant_position != b->tenant_position ||
        !a->key->salt_buckets != !b->key->salt_buckets)
        return false;
    for (size_t i = 0; i < owner_fields(a); i++) {
        struct phoenix_field left = a->key->fields[i];
        struct phoenix_field right = b->key->fields[i];
        if (phoenix_field_width(left) != phoenix_field_width(right) ||
            !bytes_equal(row_key_separator(a->key, left, false), row_key_separator(b->key, right, false)))
            return false;
    }
    return true;
}

static void admit_guest(struct catalog *catalog, struct describer *home, struct table *guest) {
    guest->place = home->guests.count;
    *vector_add(&home->guests) = guest;
    multimap_add(&home->guests_by_id, hash_id(guest->index_id, guest->tenant_value), guest);
    if (guest->flaw)
        return;
    vector_each (layout, &home->layouts)
        if (same_layout(*layout, guest))
            return;
    if (home->layouts.count < MAX_LAYOUTS)
        *vector_add(&home->layouts) = guest;
    else
        table_flaw(catalog, guest, "the indexes in %s start their keys in more than %d ways", home->name, MAX_LAYOUTS);
}

/* A view that maps an HBase table yields to the table or index that it was made for. */
static void admit_host(struct describer *home, struct table *table) {
    struct table *host = home->host;
    if (!host || (host->info.is_view && !table->info.is_view)) {
        home->host = table;
    } else if (!table->info.is_view) {
        host->rival = table;
        table->rival = host;
    }
}

void home_admit(struct catalog *catalog, struct table *table) {
    struct describer *home = find_home(catalog, table->info.hbase_table);
    if (!home) {
        home = arena_new(&catalog->arena, struct describer);
        home->name = table->info.hbase_table;
        *vector_add(&catalog->homes) = home;
        multimap_add(&catalog->homes_by_name, multimap_hash(0, bytes_of(home->name)), home);
    }
    table->home = home;
    table->info.hbase_table = home->name;
    if (table->index_id.size)
        admit_guest(catalog, home, table);
    else if (!table->info.is_view || !table->parent)
        admit_host(home, table);
}

static struct table *find_guest(const struct describer *home, struct bytes id, struct bytes tenant,
                                const struct table *except) {
    vector_each (item, multimap_find(&home->guests_by_id, hash_id(id, tenant))) {
        struct table *guest = *item;
        if (guest != except && bytes_equal(guest->index_id, id) && bytes_equal(guest->tenant_value, tenant))
            return guest;
    }
    return nullptr;
}

/* Before 4.15, each tenant counted ids by itself, so a tenant's index may have the id of a global one. */
void home_find_rivals(struct describer *home) {
    vector_each (item, &home->guests) {
        struct table *guest = *item;
        struct table *rival = find_guest(home, guest->index_id, guest->tenant_value, guest);
        rival = rival ? rival : find_guest(home, guest->index_id, BYTES(""), guest);
        if (rival) {
            guest->rival = rival;
            rival->rival = guest;
        }
        if (home->host && home->host->index)
            home->host->rival = guest;
    }
}

const struct table *home_guest(const struct describer *home, struct bytes key) {
    vector_each (item, &home->layouts) {
        const struct table *layout = *item;
        struct bytes values[2];
        row_key_split(layout->key, key, owner_fields(layout), values);
        struct bytes id = values[layout->id_position];
        const struct table *guest = nullptr;
        if (layout->tenant_position != NO_POSITION)
            guest = find_guest(home, id, values[layout->tenant_position], nullptr);
        guest = guest ? guest : find_guest(home, id, BYTES(""), nullptr);
        if (guest && (guest == layout || guest->flaw || same_layout(guest, layout)))
            return guest;
    }
    return nullptr;
}

bool region_prefix_remove(struct key_range region, struct bytes *key) {
    size_t size = region_prefix_size(region);
    if (key->size < size || !bytes_start_with(*key, region.from))
        return false;
    for (size_t at = region.from.size; at < size; at++)
        if (key->data[at])
            return false;
    *key = bytes_after(*key, size);
    return true;
}

const struct table_info *catalog_table_in(const struct catalog *catalog, const char *hbase_table) {
    const struct describer *home = find_home(catalog, hbase_table);
    if (home && home->host)
        return &home->host->info;
    return home && home->guests.count ? &home->guests.items[0]->info : nullptr;
}

static bool descends_from(const struct table *table, const struct table *ancestor) {
    while (table && table != ancestor)
        table = table->parent;
    return table != nullptr;
}

static bool holds_index_of(const struct describer *home, const struct table *table) {
    vector_each (guest, &home->guests)
        if (descends_from(*guest, table))
            return true;
    return home->host && home->host->index && descends_from(home->host, table);
}

void catalog_table_and_indexes(const struct catalog *catalog, const struct table_info *table, table_list *tables) {
    const struct table *ancestor = (const struct table *)table;
    const struct table_info *own = catalog_table_in(catalog, table->hbase_table);
    *vector_add(tables) = own ? own : table;
    vector_each (home, &catalog->homes)
        if (*home != ancestor->home && holds_index_of(*home, ancestor))
            *vector_add(tables) = catalog_table_in(catalog, (*home)->name);
}
