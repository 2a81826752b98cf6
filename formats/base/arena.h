/* Many small allocations that never move and are released together. A zeroed arena is empty. Not thread-safe. */
#pragma once

#include "formats/base/bytes.h"

struct arena {
    struct arena_chunk *chunks;
    uint8_t *at;
    size_t left;
};

void arena_grow(struct arena *arena, size_t size);
/* Forgets every allocation, but keeps the newest chunk for reuse. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

/* Cleared, and aligned for any type. */
[[gnu::returns_nonnull]] void *arena_array(struct arena *arena, size_t count, size_t size);
#define arena_new(arena, type) ((type *)arena_array(arena, 1, sizeof(type)))
/* A terminated copy. */
[[gnu::returns_nonnull]] char *arena_text(struct arena *arena, struct bytes bytes);
[[gnu::format(printf, 2, 3), gnu::returns_nonnull]] char *arena_printf(struct arena *arena, const char *format, ...);

/* Neither cleared nor aligned. */
static inline uint8_t *arena_take(struct arena *arena, size_t size) {
    if (__builtin_expect(size >= arena->left, 0))
        arena_grow(arena, size);
    arena->at += size;
    arena->left -= size;
    return arena->at - size;
}

static inline struct bytes arena_copy(struct arena *arena, struct bytes bytes) {
    uint8_t *copy = arena_take(arena, bytes.size);
    bytes_copy(copy, bytes);
    return (struct bytes){copy, bytes.size};
}
