#include "rebuild/sort/saved.h"

#include "formats/base/disk.h"
#include "formats/base/ferry.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void ferry_directory(struct ferry *ferry, struct sorted_run *run) {
    ferry_vector(ferry, &run->frames);
    vector_each (frame, &run->frames) {
        ferry_bytes(ferry, &frame->first_key);
        ferry_value(ferry, &frame->offset);
        ferry_value(ferry, &frame->packed_size);
        ferry_value(ferry, &frame->plain_size);
    }
}

static bool write_directory(struct sorted_run *run, struct error *error) {
    struct ferry ferry = {};
    ferry_directory(&ferry, run);
    struct buffer tail = ferry_seal(&ferry);
    buffer_add_be64(&tail, run->file->size);
    bool ok = disk_write_at(run->file->descriptor, run->file->name, run->file->size, buffer_bytes(&tail), error);
    buffer_free(&tail);
    return ok;
}

bool sorter_save(const struct sorter *sorter, const char *path, struct error *error) {
    struct disk_file created;
    if (!disk_file_create(&created, path, error))
        return false;
    struct spill_file file = {.name = created.path, .descriptor = created.descriptor};
    struct sorted_run run = {.file = &file};
    struct merge *merge = sorter_read(sorter, 0);
    bool ok = merge_seek(merge, (struct bytes){}, error) && merge_drain(merge, &run, error) &&
              write_directory(&run, error) && disk_file_close(&created, error);
    merge_free(merge);
    run.file = nullptr; /* its space is not to be given back */
    run_free(&run);
    file.name = nullptr;
    spill_file_close(&file);
    disk_file_release(&created);
    return ok;
}

static bool read_directory(const struct spill_file *file, struct sorted_run *run, struct error *error) {
    struct stat status;
    uint8_t last[sizeof(uint64_t)];
    if (fstat(file->descriptor, &status))
        return fail(error, STATUS_IO, "%s: cannot read: %m", file->name);
    uint64_t end = MAX((uint64_t)status.st_size, sizeof last) - sizeof last;
    if (!disk_read_at(file->descriptor, file->name, end, last, sizeof last, error))
        return false;
    size_t size = end - MIN(load_be64(last), end);
    uint8_t *sealed = arena_take(&run->keys, size);
    struct ferry ferry;
    if (!disk_read_at(file->descriptor, file->name, end - size, sealed, size, error) ||
        !ferry_unseal(&ferry, (struct bytes){sealed, size}, file->name, &run->keys, error))
        return false;
    ferry_directory(&ferry, run);
    return ferry_end(&ferry, error);
}

bool sorter_open_saved(const char *path, const struct resources *resources, struct sorter **sorter,
                       struct error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail(error, STATUS_IO, "%s: cannot open: %m", path);
    struct spill_file file = {.name = memory_printf("%s", path), .descriptor = descriptor};
    struct sorted_run run = {};
    bool ok = read_directory(&file, &run, error);
    *sorter = sorter_of_run(file, run, resources);
    if (!ok) {
        sorter_free(*sorter);
        *sorter = nullptr;
    }
    return ok;
}
