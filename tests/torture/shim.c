/* A library to preload, which numbers a process's operations from 1 and spoils one of them. Built with -DALLOCATIONS it
 * sees allocations, and otherwise calls to the file system.
 *
 *   FAULT_AT    the operation's number
 *   FAULT       "fail" it; "full": the disk fills there; "shrink" or "vanish": its file does, just before; or a
 *               signal's number, to be sent just before
 *   FAULT_PAUSE the microseconds for which the thread then waits for the signal to act
 *   FAULT_LOG   a file for lines of number, call, hash of the stack, and path: of all operations, or of the spoilt one
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *fault;
static long fault_at, log_descriptor;
static atomic_long operations;
[[gnu::tls_model("initial-exec")]] static thread_local bool inside;

/* Runs after the constructors of the program's libraries, which are not ours to test. */
[[gnu::constructor]] static void start(void) {
    fault_at = strtol(getenv("FAULT_AT"), nullptr, 10);
    log_descriptor = syscall(SYS_openat, AT_FDCWD, getenv("FAULT_LOG"), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
    fault = getenv("FAULT");
}

static uint64_t stack_hash(void) {
    void *frames[9];
    uint64_t hash = 0;
    for (int i = backtrace(frames, 9); i--;)
        hash = hash * 1099511628211 + (uintptr_t)frames[i] % 4096; /* the rest changes from run to run */
    return hash;
}

static void spoil(const char *call, int descriptor, const char *name, long number) {
    char link[32], path[PATH_MAX] = "", line[2 * PATH_MAX];
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    bool has_base = descriptor >= 0 && readlink(link, path, sizeof path - 1) > 0;
    (void)snprintf(path + strlen(path), sizeof path - strlen(path), "%s%s", has_base && *name ? "/" : "", name);
    int size = snprintf(line, sizeof line, "%ld\t%s\t%lx\t%s\n", number, call, fault_at ? 0 : stack_hash(), path);
    syscall(SYS_write, log_descriptor, line, size);
    if (!strcmp(fault, "shrink") && truncate(path, 5))
        abort();
    if (!strcmp(fault, "vanish"))
        syscall(SYS_unlinkat, AT_FDCWD, path, 0);
    int signal_number = (int)strtol(fault, nullptr, 10);
    if (signal_number)
        kill(getpid(), signal_number);
    if (getenv("FAULT_PAUSE"))
        usleep((useconds_t)strtoul(getenv("FAULT_PAUSE"), nullptr, 10));
}

/* Counts an operation, and says whether it must fail. */
static bool fails(const char *call, int descriptor, const char *name, int reason) {
    if (!fault || inside)
        return false;
    long number = ++operations;
    inside = true;
    if (!fault_at || number == fault_at)
        spoil(call, descriptor, name, number);
    inside = false;
    bool full = !strcmp(fault, "full") && number >= fault_at && reason == ENOSPC;
    if (!full && (number != fault_at || strcmp(fault, "fail") != 0))
        return false;
    errno = full || reason == ENOMEM ? reason : EIO;
    return true;
}

#ifdef ALLOCATIONS

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

void *malloc(size_t size) {
    return fails("malloc", -1, "", ENOMEM) ? nullptr : __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return fails("calloc", -1, "", ENOMEM) ? nullptr : __libc_calloc(count, size);
}

/* reallocarray calls this one. */
void *realloc(void *old, size_t size) {
    return fails("realloc", -1, "", ENOMEM) ? nullptr : __libc_realloc(old, size);
}

int posix_memalign(void **room, size_t alignment, size_t size) {
    *room = fails("memalign", -1, "", ENOMEM) ? nullptr : __libc_memalign(alignment, size);
    return *room ? 0 : ENOMEM;
}

#else

#define REAL(call) ((typeof(&call))dlsym(RTLD_NEXT, #call))
/* `reason` is ENOSPC for a call that needs room on the disk. */
#define WRAP(type, failure, call, parameters, arguments, descriptor, name, reason)                                     \
    type call parameters {                                                                                             \
        return fails(#call, descriptor, name, reason) ? failure : REAL(call) arguments;                                \
    }

typedef int entry_filter(const struct dirent *);
typedef int entry_order(const struct dirent **, const struct dirent **);

/* clang-format off */
WRAP(ssize_t, -1, read, (int file, void *to, size_t size), (file, to, size), file, "", EIO)
WRAP(ssize_t, -1, pread, (int file, void *to, size_t size, off_t at), (file, to, size, at), file, "", EIO)
WRAP(ssize_t, -1, pwrite, (int file, const void *from, size_t size, off_t at), (file, from, size, at), file, "", ENOSPC)
WRAP(int, -1, fsync, (int file), (file), file, "", EIO)
WRAP(int, -1, flock, (int file, int how), (file, how), file, "", EIO)
WRAP(int, -1, fstat, (int file, struct stat *status), (file, status), file, "", EIO)
WRAP(int, -1, stat, (const char *path, struct stat *status), (path, status), -1, path, EIO)
WRAP(int, -1, lstat, (const char *path, struct stat *status), (path, status), -1, path, EIO)
WRAP(int, -1, fstatat, (int in, const char *path, struct stat *status, int how), (in, path, status, how), in, path, EIO)
WRAP(int, -1, mkdir, (const char *path, mode_t mode), (path, mode), -1, path, access(path, F_OK) ? ENOSPC : EIO)
WRAP(int, -1, mkostemp, (char *path, int flags), (path, flags), -1, path, ENOSPC)
WRAP(int, -1, remove, (const char *path), (path), -1, path, EIO)
WRAP(int, -1, unlink, (const char *path), (path), -1, path, EIO)
WRAP(int, -1, renameat2, (int in, const char *from, int into, const char *to, unsigned how), (in, from, into, to, how), in, from, EIO)
WRAP(int, -1, scandir, (const char *path, struct dirent ***list, entry_filter *filter, entry_order *order), (path, list, filter, order), -1, path, EIO)
WRAP(char *, nullptr, realpath, (const char *path, char *to), (path, to), -1, path, EIO)
WRAP(FILE *, nullptr, fopen, (const char *path, const char *mode), (path, mode), -1, path, EIO)
WRAP(DIR *, nullptr, opendir, (const char *path), (path), -1, path, EIO)
WRAP(struct dirent *, nullptr, readdir, (DIR *folder), (folder), dirfd(folder), "", EIO)
WRAP(int, EAGAIN, pthread_create, (pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *argument), (thread, how, run, argument), -1, "", EIO)
/* clang-format on */

int open(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return fails("open", -1, path, flags & O_CREAT ? ENOSPC : EIO) ? -1 : REAL(open)(path, flags, mode);
}

/* NFS reports a failed write here. The descriptor is released all the same. */
int close(int file) {
    bool failed = (fcntl(file, F_GETFL) & O_ACCMODE) == O_WRONLY && fails("close", file, "", ENOSPC);
    return REAL(close)(file) || failed ? -1 : 0;
}

#endif
