/* Criterion shares memory with its workers at addresses that ThreadSanitizer keeps unused and forbids. */
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined __SANITIZE_THREAD__ && defined __x86_64__

/* Of the addresses that Criterion tries, these have a shadow. */
#define FIRST UINT64_C(0x200000000000)
#define END UINT64_C(0x240000000000)

void *__interceptor_mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset);

static void make_room(void) {
    syscall(SYS_munmap, FIRST, END - FIRST);
}

/* After the sanitizer's own, and before Criterion's constructors. */
__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = make_room;

__attribute__((no_sanitize_thread)) void *mmap64(void *address, size_t size, int protection, int flags, int descriptor,
                                                 off_t offset) {
    if ((uintptr_t)address >= FIRST && (uintptr_t)address < END)
        return (void *)syscall(SYS_mmap, address, size, protection, flags, descriptor, offset);
    return __interceptor_mmap(address, size, protection, flags, descriptor, offset);
}

#endif
