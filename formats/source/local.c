/* A folder, or one file, of a mounted file system. */
#include "formats/base/disk.h"
#include "formats/source/descriptors.h"
#include "formats/source/driver.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

struct local_file {
    struct source_file base;
    struct cached_descriptor descriptor;
};

static bool is_absence(int number) {
    return number == ENOENT || number == ENOTDIR || number == ENAMETOOLONG;
}

static bool add_entry(int folder, const char *folder_name, const struct dirent *found, struct arena *arena,
                      source_listing *listing, struct error *error) {
    struct stat status = {.st_mode = S_IFDIR};
    /* A dangling link is listed as a file, so that whoever needs it fails rather than goes without. */
    // NOLINTNEXTLINE(clang-analyzer-unix.StdCLibraryFunctions): dirfd cannot fail on an open folder
    if (found->d_type != DT_DIR && fstatat(folder, found->d_name, &status, 0) &&
        (errno != ENOENT || fstatat(folder, found->d_name, &status, AT_SYMLINK_NOFOLLOW)))
        return errno == ENOENT || fail(error, STATUS_IO, "%s/%s: cannot examine: %m", folder_name, found->d_name);
    bool is_folder = S_ISDIR(status.st_mode);
    if (is_folder || S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))
        *vector_add(listing) = (struct source_entry){arena_text(arena, bytes_of(found->d_name)), is_folder,
                                                     is_folder ? 0 : (uint64_t)status.st_size};
    return true;
}

static bool list_folder(const char *name, struct arena *arena, source_listing *listing, struct error *error) {
    DIR *folder = opendir(name);
    if (!folder)
        return is_absence(errno) || fail(error, STATUS_IO, "%s: cannot list: %m", name);
    bool ok = true;
    while (ok) {
        errno = 0;
        const struct dirent *found = readdir(folder);
        if (!found) {
            ok = !errno || fail(error, STATUS_IO, "%s: cannot list: %m", name);
            break;
        }
        if (source_name_is_plain(bytes_of(found->d_name)))
            ok = add_entry(dirfd(folder), name, found, arena, listing, error);
    }
    closedir(folder);
    return ok;
}

static bool list_single_file(const char *name, struct arena *arena, source_listing *listing, struct error *error) {
    struct stat status;
    if (stat(name, &status))
        return fail(error, STATUS_IO, "%s: cannot examine: %m", name);
    *vector_add(listing) =
        (struct source_entry){arena_text(arena, bytes_of(basename(name))), false, (uint64_t)status.st_size};
    return true;
}

static bool local_list(struct source *source, const char *path, struct arena *arena, source_listing *listing,
                       struct error *error) {
    if (source->is_single_file)
        return *path || list_single_file(source->name, arena, listing, error);
    char *name = source_path_name(source, path);
    bool ok = list_folder(name, arena, listing, error);
    free(name);
    return ok;
}

/* A single file's tree hides its neighbours, all but its checksums. */
static bool is_side_file_of(const char *path, const char *name) {
    size_t size = strlen(name);
    return *path == '.' && !strncmp(path + 1, name, size) && !strcmp(path + 1 + size, ".crc");
}

static bool local_open(struct source *source, const char *path, struct source_file **opened, struct error *error) {
    bool is_beside = source->is_single_file && strcmp(path, basename(source->name)) != 0;
    if (is_beside && !is_side_file_of(path, basename(source->name)))
        return true;
    struct local_file *file = memory_new(struct local_file);
    source_file_init(&file->base, source, path, 0);
    if (is_beside) {
        free(file->base.name);
        file->base.name = memory_printf("%.*s%s", (int)(basename(source->name) - source->name), source->name, path);
    }
    descriptor_init(&file->descriptor, memory_printf("%s", file->base.name));
    struct stat status = {};
    bool ok;
    if (descriptor_pin(&file->descriptor)) {
        ok = !fstat(file->descriptor.number, &status) ||
             fail(error, STATUS_IO, "%s: cannot examine: %m", file->base.name);
        descriptor_unpin(&file->descriptor);
    } else {
        ok = is_absence(errno) || fail(error, STATUS_IO, "%s: cannot open: %m", file->base.name);
    }
    file->base.size = (uint64_t)status.st_size;
    if (ok && S_ISREG(status.st_mode))
        *opened = &file->base;
    else
        source_file_close(&file->base);
    return ok;
}

static bool local_read(struct source_file *base, struct read_request *request, struct error *error) {
    struct cached_descriptor *descriptor = &((struct local_file *)base)->descriptor;
    if (!descriptor_pin(descriptor)) {
        request->vanished = is_absence(errno);
        return fail(error, STATUS_IO, "%s: cannot open again: %m", base->name);
    }
    bool ok = disk_read_at(descriptor->number, base->name, request->offset, request->to, request->size, error);
    descriptor_unpin(descriptor);
    /* On NFS and FUSE, a descriptor does not outlive its file's name. */
    struct stat status;
    request->vanished = !ok && stat(descriptor->path, &status) && is_absence(errno);
    return ok;
}

static void local_close_file(struct source_file *file) {
    descriptor_release(&((struct local_file *)file)->descriptor);
}

static const struct source_driver local_driver = {
    .list = local_list, .open = local_open, .read = local_read, .close_file = local_close_file};

bool local_source_open(const char *address, const struct source_options *options, struct source **source,
                       struct error *error) {
    struct stat status;
    if (stat(address, &status))
        return fail(error, STATUS_IO, "%s: cannot open: %m", address);
    /* How a WAL decodes depends on whether its path holds this word, which a relative address can hide. */
    char *real = realpath(address, nullptr);
    bool hidden = real && strstr(real, "/recovered.edits") && !strstr(address, "recovered.edits");
    *source = memory_new(struct source);
    source_init(*source, &local_driver, options, hidden ? real : address);
    (*source)->is_single_file = !S_ISDIR(status.st_mode);
    free(real);
    return true;
}
