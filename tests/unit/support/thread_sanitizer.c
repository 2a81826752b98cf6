/* Criterion shares memory with its workers at random addresses in a range that ThreadSanitizer reserves, but does not
 * use. This frees the range. The layout is that of GCC 12's sanitizer on x86-64. */
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined __SANITIZE_THREAD__ && defined __x86_64__ && __GNUC__ == 12

#define FIRST UINT64_C(0x200000000000)
#define METADATA UINT64_C(0x300000000000) /* in use */
#define METADATA_END UINT64_C(0x340000000000)
#define END UINT64_C(0x550000000000)

void *__interceptor_mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset);

static void make_room(void) {
    syscall(SYS_munmap, FIRST, METADATA - FIRST);
    syscall(SYS_munmap, METADATA_END, END - METADATA_END);
}

/* After the sanitizer's own, and before Criterion's constructors. */
[[gnu::section(".preinit_array"), gnu::used]] static void (*const early)(void) = make_room;

[[gnu::no_sanitize_thread]] void *mmap64(void *address, size_t size, int protection, int flags, int descriptor,
                                         off_t offset) {
    if ((uintptr_t)address < FIRST || (uintptr_t)address >= END)
        return __interceptor_mmap(address, size, protection, flags, descriptor, offset);
    /* A part of the range has its shadow below the mapped one. */
    uint64_t shadow = (((uintptr_t)address & ~UINT64_C(0x780000000000)) ^ UINT64_C(0x040000000000)) * 4;
    if (shadow < UINT64_C(0x010000000000))
        syscall(SYS_mmap, shadow, size * 4, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0L);
    return (void *)syscall(SYS_mmap, address, size, protection, flags, descriptor, offset);
}

#endif
