#include "formats/base/disk.h"

#include "formats/base/parallel.h"
#include "formats/base/vector.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <isa-l/crc.h>
#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Writing back in steps of this size overlaps the disk's work with ours, and leaves the final sync little to do. */
enum { WRITEBACK_STEP = 2 << 20 };

/* Shared around each call that creates something, and taken for good by the thread that stops them. */
static pthread_rwlock_t creating = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static thread_local bool stopped_here;

void disk_stop_creating(void) {
    pthread_rwlock_wrlock(&creating);
    stopped_here = true;
}

/* As mkdir, or else as open. */
static int create(const char *path, bool folder) {
    if (!stopped_here)
        pthread_rwlock_rdlock(&creating);
    int result = folder ? mkdir(path, 0777) : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (!stopped_here)
        pthread_rwlock_unlock(&creating);
    return result;
}

bool disk_write_at(int descriptor, const char *name, uint64_t offset, struct bytes bytes, struct error *error) {
    while (bytes.size) {
        ssize_t count = TEMP_FAILURE_RETRY(pwrite(descriptor, bytes.data, bytes.size, (off_t)offset));
        if (count < 0)
            return fail(error, STATUS_IO, "%s: cannot write at offset %" PRIu64 ": %m", name, offset);
        bytes = bytes_after(bytes, (size_t)count);
        offset += (uint64_t)count;
    }
    return true;
}

bool disk_read_at(int descriptor, const char *name, uint64_t offset, void *to, size_t size, struct error *error) {
    for (size_t done = 0; done < size;) {
        uint64_t at = offset + done;
        ssize_t count = TEMP_FAILURE_RETRY(pread(descriptor, (uint8_t *)to + done, size - done, (off_t)at));
        if (count < 0)
            return fail(error, STATUS_IO, "%s: cannot read at offset %" PRIu64 ": %m", name, at);
        if (count == 0)
            return fail(error, STATUS_IO, "%s: ends at offset %" PRIu64 ", so it shrank while being read", name, at);
        done += (size_t)count;
    }
    return true;
}

static bool with_parent(const char *path, bool (*act)(const char *, struct error *), struct error *error) {
    char *copy = memory_printf("%s", path);
    bool ok = act(dirname(copy), error);
    free(copy);
    return ok;
}

bool disk_make_folders(const char *path, struct error *error) {
    if (!create(path, true) || errno == EEXIST)
        return true;
    if (errno == ENOENT && strchr(path, '/')) {
        if (!with_parent(path, disk_make_folders, error))
            return false;
        if (!create(path, true) || errno == EEXIST)
            return true;
    }
    return fail(error, STATUS_IO, "%s: cannot create the folder: %m", path);
}

bool disk_file_create(struct disk_file *file, const char *path, struct error *error) {
    if (!with_parent(path, disk_make_folders, error))
        return false;
    int descriptor = create(path, false);
    if (descriptor < 0)
        return fail(error, STATUS_IO, "%s: cannot create: %m", path);
    /* ISA-L complements the running value on the way in and out; POSIX starts from zero. */
    *file = (struct disk_file){.path = memory_printf("%s", path), .descriptor = descriptor, .checksum = UINT32_MAX};
    return true;
}

static void start_writeback(const struct disk_file *file, uint64_t from, uint64_t size) {
    (void)sync_file_range(file->descriptor, (off_t)from, (off_t)size, SYNC_FILE_RANGE_WRITE); /* fsync reports faults */
}

bool disk_file_write(struct disk_file *file, struct bytes bytes, struct error *error) {
    if (!disk_write_at(file->descriptor, file->path, file->size, bytes, error))
        return false;
    file->checksum = crc32_ieee(file->checksum, bytes.data, bytes.size);
    uint64_t from = file->size - file->size % WRITEBACK_STEP;
    file->size += bytes.size;
    uint64_t to = file->size - file->size % WRITEBACK_STEP;
    if (to > from)
        start_writeback(file, from, to - from);
    return true;
}

bool disk_file_close(struct disk_file *file, struct error *error) {
    /* POSIX's checksum ends with the length, low byte first. */
    for (uint64_t size = file->size; size; size >>= 8)
        file->checksum = crc32_ieee(file->checksum, &(uint8_t){(uint8_t)size}, 1);
    start_writeback(file, 0, 0);
    int result = close(file->descriptor);
    file->descriptor = -1;
    return !result || fail(error, STATUS_IO, "%s: cannot write: %m", file->path);
}

void disk_file_release(struct disk_file *file) {
    if (file->path && file->descriptor >= 0)
        close(file->descriptor);
    free(file->path);
    file->path = nullptr;
}

bool disk_write_whole(const char *path, struct bytes bytes, struct error *error) {
    struct disk_file file;
    if (!disk_file_create(&file, path, error))
        return false;
    bool ok = disk_file_write(&file, bytes, error) && disk_file_close(&file, error);
    disk_file_release(&file);
    return ok;
}

/* Some file systems, such as SMB before Linux 4.17, have no way to sync a folder. */
static bool sync_descriptor(int descriptor) {
    struct stat status;
    return !fsync(descriptor) || (errno == EINVAL && !fstat(descriptor, &status) && S_ISDIR(status.st_mode));
}

static bool sync_one(const char *path, struct error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (descriptor >= 0 && sync_descriptor(descriptor)) || fail(error, STATUS_IO, "%s: cannot sync: %m", path);
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

static bool remove_one(void *, const char *path, struct error *error) {
    return !remove(path) || errno == ENOENT || fail(error, STATUS_IO, "%s: cannot remove: %m", path);
}

/* Visits a folder after its content. */
static bool walk(const char *path, bool (*visit)(void *, const char *, struct error *), void *context,
                 struct error *error) {
    FTS *tree = fts_open((char *[]){(char *)path, nullptr}, FTS_PHYSICAL | FTS_NOCHDIR, nullptr);
    if (!tree)
        return fail(error, STATUS_IO, "%s: cannot list: %m", path);
    bool ok = true;
    while (ok) {
        errno = 0;
        const FTSENT *entry = fts_read(tree);
        if (!entry) {
            ok = !errno || fail(error, STATUS_IO, "%s: cannot list: %m", path);
            break;
        }
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            ok = fail(error, STATUS_IO, "%s: cannot list: %s", entry->fts_path, strerror(entry->fts_errno));
        else if (entry->fts_info != FTS_D)
            ok = visit(context, entry->fts_path, error);
    }
    fts_close(tree);
    return ok;
}

typedef VECTOR(char *) path_list;

static bool list_one(void *context, const char *path, struct error *) {
    *vector_add((path_list *)context) = memory_printf("%s", path);
    return true;
}

static bool sync_listed(void *context, size_t task, unsigned, struct error *error) {
    return sync_one(((const path_list *)context)->items[task], error);
}

bool disk_sync_tree(const char *path, struct error *error) {
    /* Syncs that wait together share one flush of the disk. They use no processor meanwhile. */
    enum { SYNCS_AT_ONCE = 16 };
    path_list paths = {};
    bool ok =
        walk(path, list_one, &paths, error) && parallel_for(SYNCS_AT_ONCE, paths.count, sync_listed, &paths, error);
    vector_each (listed, &paths)
        free(*listed);
    vector_free(&paths);
    return ok;
}

bool disk_remove_tree(const char *path, struct error *error) {
    return walk(path, remove_one, nullptr, error);
}

bool disk_rename(const char *from, const char *to, unsigned flags, struct error *error) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, flags))
        return fail(error, STATUS_IO, "%s: cannot rename to %s: %m", from, to);
    return with_parent(to, sync_one, error);
}

bool disk_scratch_open(const char *folder, int *descriptor, struct error *error) {
    /* Not O_TMPFILE, which NFS lacks. */
    char *path = memory_printf("%s/rekindle-XXXXXX", folder);
    *descriptor = mkostemp(path, O_CLOEXEC);
    bool ok = *descriptor >= 0 || fail(error, STATUS_IO, "%s: cannot create a temporary file: %m", folder);
    if (ok)
        (void)unlink(path);
    free(path);
    return ok;
}
