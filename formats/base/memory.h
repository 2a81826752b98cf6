/* Allocation that never returns NULL. Running out of memory ends the run through the program's handler, so a size
 * that comes from an input is checked against a stated limit first. Release with free(). */
#pragma once

#include <stdarg.h>
#include <stddef.h>

/* The handler must not return. Without one, exhaustion aborts. */
void memory_on_exhaustion(void (*handler)(void));
/* For a library call that reports no memory. */
[[noreturn]] void memory_exhausted(void);
/* Returns the result of a library's allocating call, unless that is NULL. */
[[gnu::returns_nonnull]] void *memory_checked(void *allocated);

[[gnu::returns_nonnull, gnu::malloc]] void *memory_zeroed(size_t count, size_t size);
/* As reallocarray: `old` may be NULL, and new bytes are not cleared. */
[[gnu::returns_nonnull]] void *memory_resize(void *old, size_t count, size_t size);
/* Cleared, and on cache lines of its own: a line that one thread writes slows every other that uses it. For an item for
 * each thread, start their struct with MEMORY_APART. */
[[gnu::returns_nonnull, gnu::malloc]] void *memory_apart(size_t count, size_t size);
#define MEMORY_APART alignas(128) /* lines are fetched in pairs */
/* Uncleared room for megabytes that will all be used, backed by huge pages where the kernel offers them. */
[[gnu::returns_nonnull, gnu::malloc]] void *memory_bulk(size_t size);
[[gnu::format(printf, 1, 2), gnu::returns_nonnull, gnu::malloc]] char *memory_printf(const char *format, ...);
[[gnu::format(printf, 1, 0), gnu::returns_nonnull, gnu::malloc]] char *memory_vprintf(const char *format,
                                                                                      va_list arguments);

#define memory_new(type) ((type *)memory_zeroed(1, sizeof(type)))
