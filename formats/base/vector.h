/* Growable arrays. A zeroed one is empty; growing one moves its items. The macros take its address, and may evaluate
 * that more than once. */
#pragma once

#include "formats/base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define VECTOR(type)                                                                                                   \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

static inline void *vector_grown(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (__builtin_expect(needed <= *capacity && items, 1))
        return items;
    *capacity = needed > *capacity * 2 ? needed + 3 : *capacity * 2;
    return memory_resize(items, *capacity, item_size);
}

/* Makes room for `extra` more items. */
#define vector_reserve(vector, extra)                                                                                  \
    ((void)((vector)->items = vector_grown((vector)->items, &(vector)->capacity, (vector)->count + (extra),            \
                                           sizeof *(vector)->items)))
/* Appends an item that is not cleared, and yields its address: `*vector_add(&v) = item`. */
#define vector_add(vector) (vector_reserve(vector, 1), &(vector)->items[(vector)->count++])
#define vector_last(vector) (&(vector)->items[(vector)->count - 1])
#define vector_free(vector) (free((vector)->items), (vector)->items = nullptr, (vector)->count = (vector)->capacity = 0)
#define vector_sort(vector, compare)                                                                                   \
    ((vector)->count > 1 ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare) : (void)0)
/* Declares `item` as a pointer to each in turn. */
#define vector_each(item, vector)                                                                                      \
    for (typeof(&*(vector)->items) item = (vector)->items; item && item < (vector)->items + (vector)->count; item++)

/* Orders timestamps. */
static inline int compare_newest_first(const void *a, const void *b) {
    int64_t first = *(const int64_t *)a;
    int64_t second = *(const int64_t *)b;
    return (second > first) - (second < first);
}

/* Orders a vector of C strings, for sorting and searching. */
static inline int compare_text_items(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
