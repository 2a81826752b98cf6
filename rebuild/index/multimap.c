#include "rebuild/index/multimap.h"

#include <xxhash.h>

#define uthash_fatal(message) memory_exhausted()
#define HASH_FUNCTION(key, size, result) ((result) = (unsigned)*(const uint64_t *)(key))
#include <uthash.h>

struct multimap_entry {
    uint64_t hash;
    pointer_list items;
    UT_hash_handle hh;
};

uint64_t multimap_hash(uint64_t hash, struct bytes part) {
    return XXH3_64bits_withSeed(part.data, part.size, hash);
}

static struct multimap_entry *find_entry(const struct multimap *map, uint64_t hash) {
    struct multimap_entry *entry;
    HASH_FIND(hh, map->entries, &hash, sizeof hash, entry);
    return entry;
}

void multimap_add(struct multimap *map, uint64_t hash, void *item) {
    struct multimap_entry *entry = find_entry(map, hash);
    if (!entry) {
        entry = memory_new(struct multimap_entry);
        entry->hash = hash;
        HASH_ADD(hh, map->entries, hash, sizeof hash, entry);
    }
    *vector_add(&entry->items) = item;
}

const pointer_list *multimap_find(const struct multimap *map, uint64_t hash) {
    static const pointer_list NONE;
    const struct multimap_entry *entry = find_entry(map, hash);
    return entry ? &entry->items : &NONE;
}

void multimap_free(struct multimap *map) {
    struct multimap_entry *entry = map->entries;
    HASH_CLEAR(hh, map->entries);
    while (entry) {
        struct multimap_entry *next = entry->hh.next;
        vector_free(&entry->items);
        free(entry);
        entry = next;
    }
}
