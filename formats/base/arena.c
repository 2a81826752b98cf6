#include "formats/base/arena.h"

#include "formats/base/memory.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { SMALLEST_CHUNK, LARGEST_CHUNK = 0 }; /* a block for each allocation, whose end the sanitizer guards */
#else
enum { SMALLEST_CHUNK = 1 << 10, LARGEST_CHUNK = 1 << 20 };
#endif

struct arena_chunk {
    struct arena_chunk *older;
    size_t size;
    uint8_t data[];
};

void arena_grow(struct arena *arena, size_t size) {
    size_t usual = arena->chunks ? MIN(arena->chunks->size * 2, LARGEST_CHUNK) : SMALLEST_CHUNK;
    size_t room = MAX(usual, size + 1);
    struct arena_chunk *chunk = memory_resize(nullptr, sizeof *chunk + room, 1);
    chunk->older = arena->chunks;
    chunk->size = room;
    *arena = (struct arena){chunk, chunk->data, room};
}

static void free_chunks(struct arena_chunk *chunk) {
    while (chunk) {
        struct arena_chunk *older = chunk->older;
        free(chunk);
        chunk = older;
    }
}

void arena_reset(struct arena *arena) {
    struct arena_chunk *newest = arena->chunks;
    if (!newest)
        return;
    free_chunks(newest->older);
    newest->older = nullptr;
    *arena = (struct arena){newest, newest->data, newest->size};
}

void arena_free(struct arena *arena) {
    free_chunks(arena->chunks);
    *arena = (struct arena){};
}

void *arena_array(struct arena *arena, size_t count, size_t size) {
    size_t total = 0;
    if (ckd_mul(&total, count, size) || total > SIZE_MAX / 2)
        memory_exhausted();
    uint8_t *room = arena_take(arena, total + alignof(max_align_t) - 1);
    return memset(room + -(uintptr_t)room % alignof(max_align_t), 0, total);
}

char *arena_text(struct arena *arena, struct bytes bytes) {
    uint8_t *text = arena_take(arena, bytes.size + 1);
    *bytes_copy(text, bytes) = '\0';
    return (char *)text;
}

char *arena_printf(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    char *copy = arena_text(arena, bytes_of(text));
    free(text);
    return copy;
}
