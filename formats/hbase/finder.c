#include "formats/hbase/finder.h"

#include "formats/base/hash.h"

/* The listings of one store, in every place that may hold it. */
struct known_folder {
    const char *key;
    struct folder *items;
    size_t count;
    UT_hash_handle hh;
};

void finder_init(struct finder *finder, const struct inventory *inventory) {
    *finder = (struct finder){.inventory = inventory, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void finder_free(struct finder *finder) {
    HASH_CLEAR(hh, finder->folders);
    arena_free(&finder->arena);
}

static struct known_folder *list_store(struct finder *finder, struct file_address address, const char *key,
                                       struct error *error) {
    struct arena *arena = &finder->arena;
    table_folders places = {};
    inventory_folders_of(finder->inventory, address.table, arena, &places);
    struct known_folder *known = arena_new(arena, struct known_folder);
    known->key = arena_text(arena, bytes_of(key));
    known->items = arena_array(arena, places.count, sizeof *known->items);
    const char *store = arena_printf(arena, "%s/%s", address.region, address.family);
    bool ok = true;
    for (; ok && known->count < places.count; known->count++)
        ok = location_list_folder(location_child(places.items[known->count].location, store, arena), arena,
                                  &known->items[known->count], error);
    vector_free(&places);
    if (!ok)
        return nullptr;
    HASH_ADD_KEYPTR(hh, finder->folders, known->key, strlen(known->key), known);
    return known;
}

bool finder_find(struct finder *finder, struct file_address address, struct location *location, uint64_t *size,
                 struct error *error) {
    *location = (struct location){};
    *size = 0;
    char *key = memory_printf("%s/%s/%s", address.table, address.region, address.family);
    pthread_mutex_lock(&finder->lock);
    struct known_folder *known = nullptr;
    HASH_FIND_STR(finder->folders, key, known);
    if (!known)
        known = list_store(finder, address, key, error);
    for (size_t i = 0; known && i < known->count; i++) {
        const struct source_entry *entry = folder_find(&known->items[i], address.name);
        if (entry && !entry->is_folder && (!location->source || entry->size > *size)) {
            *location = location_child(known->items[i].location, entry->name, &finder->arena);
            *size = entry->size;
        }
    }
    pthread_mutex_unlock(&finder->lock);
    free(key);
    return known != nullptr;
}
