/* Lists of pointers filed under 64-bit hashes. Different keys may share a list, so whoever reads one checks its items.
 * A zeroed map is empty. */
#pragma once

#include "formats/base/bytes.h"
#include "formats/base/vector.h"

struct multimap {
    struct multimap_entry *entries;
};

typedef VECTOR(void *) pointer_list;

/* Extends the hash of a key's earlier parts, or 0, by another. */
uint64_t multimap_hash(uint64_t hash, struct bytes part);
void multimap_add(struct multimap *map, uint64_t hash, void *item);
/* In the order of adding; never NULL. */
const pointer_list *multimap_find(const struct multimap *map, uint64_t hash);
void multimap_free(struct multimap *map);
