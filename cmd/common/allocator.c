/* When memory runs out, libarchive and glibc's fts crash, Snappy aborts, libarchive and Brotli exit with status 1 or
 * report damaged data, and most take no allocator of ours. So the program stands between them and the real one. */
#include "cmd/common/allocator.h"

#include "formats/base/memory.h"

#include <dlfcn.h>
#include <stdlib.h>

static bool guarding;

void allocator_guard(void) {
    guarding = true;
}

#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)

static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
} next;

/* The first allocation comes before main. An older glibc's dlsym itself calls calloc, but can do without. */
static bool find_next(void) {
    static bool started;
    if (!started) {
        started = true;
        next.malloc = dlsym(RTLD_NEXT, "malloc");
        next.calloc = dlsym(RTLD_NEXT, "calloc");
        next.realloc = dlsym(RTLD_NEXT, "realloc");
    }
    return next.realloc;
}

static void *guarded(void *block, bool wanted) {
    if (!block && wanted && guarding)
        memory_exhausted();
    return block;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *malloc(size_t size) {
    return find_next() ? guarded(next.malloc(size), size) : nullptr;
}

void *calloc(size_t count, size_t size) {
    return find_next() ? guarded(next.calloc(count, size), count && size) : nullptr;
}

void *realloc(void *old, size_t size) {
    return find_next() ? guarded(next.realloc(old, size), size) : nullptr;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#endif
