#include "formats/base/memory.h"

#include <stdckdint.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static void (*exhaustion_handler)(void);

void memory_on_exhaustion(void (*handler)(void)) {
    exhaustion_handler = handler;
}

void memory_exhausted(void) {
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

void *memory_checked(void *allocated) {
    if (!allocated)
        memory_exhausted();
    return allocated;
}

void *memory_zeroed(size_t count, size_t size) {
    return memory_checked(calloc(count ? count : 1, size ? size : 1));
}

void *memory_resize(void *old, size_t count, size_t size) {
    return memory_checked(reallocarray(old, count ? count : 1, size ? size : 1));
}

void *memory_apart(size_t count, size_t size) {
    const size_t lines = sizeof(struct { MEMORY_APART char byte; });
    size_t total = 0;
    void *room = nullptr;
    if (ckd_mul(&total, count, size) || total > SIZE_MAX / 2 ||
        posix_memalign(&room, lines, (total / lines + 1) * lines))
        memory_exhausted();
    return memset(room, 0, total);
}

void *memory_bulk(size_t size) {
    if (size < HUGE_PAGE)
        return memory_resize(nullptr, size, 1);
    void *room = nullptr;
    if (posix_memalign(&room, HUGE_PAGE, size))
        memory_exhausted();
    (void)madvise(room, size, MADV_HUGEPAGE); /* only a hint */
    return room;
}

char *memory_vprintf(const char *format, va_list arguments) {
    char *text = nullptr;
    return memory_checked(vasprintf(&text, format, arguments) < 0 ? nullptr : text);
}

char *memory_printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    return text;
}
