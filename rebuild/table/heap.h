/* The smallest of several inputs' next keys, for merging them. */
#pragma once

#include "formats/base/bytes.h"
#include "formats/base/vector.h"

struct heap_item {
    struct bytes key;
    void *input;
};

/* The smallest is items[0]. */
typedef VECTOR(struct heap_item) key_heap;

static inline void heap_push(key_heap *heap, struct bytes key, void *input) {
    vector_reserve(heap, 1);
    size_t at = heap->count++;
    for (; at && bytes_compare(key, heap->items[(at - 1) / 2].key) < 0; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = (struct heap_item){key, input};
}

/* The smallest input has moved on to this key, or has ended if it is NULL. */
static inline void heap_advance(key_heap *heap, const struct bytes *key) {
    struct heap_item *items = heap->items;
    struct heap_item moved = key ? (struct heap_item){*key, items[0].input} : items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->count && bytes_compare(items[child + 1].key, items[child].key) < 0)
            child++;
        if (bytes_compare(items[child].key, moved.key) >= 0)
            break;
        items[at] = items[child];
    }
    items[at] = moved;
}

/* The smallest key of the other inputs, or NULL. */
static inline const struct bytes *heap_second(const key_heap *heap) {
    if (heap->count < 2)
        return nullptr;
    return &heap->items[1 + (heap->count > 2 && bytes_compare(heap->items[2].key, heap->items[1].key) < 0)].key;
}
