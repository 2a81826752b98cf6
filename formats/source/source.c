#include "formats/source/clock.h"
#include "formats/source/driver.h"

#include <inttypes.h>

thread_local const atomic_bool *source_cancellation;

int64_t source_timeout(const struct source_options *options) {
    return (options->timeout ? options->timeout : SOURCE_DEFAULT_TIMEOUT) * MILLISECOND;
}

unsigned source_attempts(const struct source_options *options) {
    return options->attempts ? options->attempts : SOURCE_DEFAULT_ATTEMPTS;
}

void source_init(struct source *source, const struct source_driver *driver, const struct source_options *options,
                 const char *name) {
    *source = (struct source){.driver = driver, .options = options, .name = memory_printf("%s", name)};
    source->concurrency = options->resources ? options->resources->threads : 1;
}

void source_file_init(struct source_file *file, struct source *source, const char *path, uint64_t size) {
    *file = (struct source_file){.source = source, .name = source_path_name(source, path), .size = size};
}

void *source_layer_new(size_t size, const struct source_driver *driver, struct source *inner) {
    struct source *layer = memory_zeroed(1, size);
    source_init(layer, driver, inner->options, inner->name);
    layer->inner = inner;
    layer->concurrency = inner->concurrency;
    layer->is_remote = inner->is_remote;
    layer->is_single_file = inner->is_single_file;
    return layer;
}

bool source_layer_list(struct source *source, const char *path, struct arena *arena, source_listing *listing,
                       struct error *error) {
    return source->inner->driver->list(source->inner, path, arena, listing, error);
}

void source_close(struct source *source) {
    if (!source)
        return;
    if (source->driver->close)
        source->driver->close(source);
    source_close(source->inner);
    free(source->name);
    free(source);
}

const char *source_name(const struct source *source) {
    return source->name;
}

bool source_is_single_file(const struct source *source) {
    return source->is_single_file;
}

uint64_t source_fetched_bytes(const struct source *source) {
    while (source && !source->driver->fetched_bytes)
        source = source->inner;
    return source ? source->driver->fetched_bytes(source) : 0;
}

unsigned source_concurrency(const struct source *source) {
    return source->concurrency;
}

char *source_path_name(const struct source *source, const char *path) {
    if (source->is_single_file || !*path)
        return memory_printf("%s", source->name);
    bool has_slash = source->name[strlen(source->name) - 1] == '/';
    return memory_printf("%s%s%s", source->name, has_slash ? "" : "/", path);
}

bool source_name_is_plain(struct bytes name) {
    return name.size && !memchr(name.data, '/', name.size) && !memchr(name.data, 0, name.size) &&
           !bytes_equal(name, BYTES(".")) && !bytes_equal(name, BYTES(".."));
}

/* Paths are built from names found in the inputs, so this is what keeps every driver inside its tree. */
static bool check_path(const struct source *source, const char *path, struct error *error) {
    for (const char *part = path; *part;) {
        size_t size = strcspn(part, "/");
        if (!source_name_is_plain((struct bytes){(const uint8_t *)part, size}))
            return fail(error, STATUS_DAMAGED, "%s: the path %s leads outside it", source->name, path);
        part += size + (part[size] == '/');
    }
    return true;
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const struct source_entry *)a)->name, ((const struct source_entry *)b)->name);
}

bool source_list_folder(struct source *source, const char *path, struct arena *arena, source_listing *listing,
                        struct error *error) {
    listing->count = 0;
    if (!check_path(source, path, error) || !source->driver->list(source, path, arena, listing, error))
        return false;
    vector_sort(listing, compare_entries);
    return true;
}

bool source_read_whole(struct source *source, const char *path, size_t limit, struct buffer *content,
                       struct error *error) {
    struct source_file *file = nullptr;
    if (!source_file_open(source, path, &file, error))
        return false;
    content->size = 0;
    bool ok = file->size <= limit
                  ? source_file_read(file, 0, buffer_extend(content, file->size), file->size, error)
                  : fail(error, STATUS_DAMAGED, "%s: holds %" PRIu64 " bytes, but such a file has at most %zu",
                         file->name, file->size, limit);
    source_file_close(file);
    return ok;
}

bool source_file_find(struct source *source, const char *path, struct source_file **file, struct error *error) {
    *file = nullptr;
    return check_path(source, path, error) && source->driver->open(source, path, file, error);
}

bool source_file_open(struct source *source, const char *path, struct source_file **file, struct error *error) {
    if (!source_file_find(source, path, file, error))
        return false;
    if (*file)
        return true;
    char *name = source_path_name(source, path);
    error_set(error, STATUS_IO, "%s: no such file", name);
    free(name);
    return false;
}

void source_file_close(struct source_file *file) {
    if (!file)
        return;
    if (file->source->driver->close_file)
        file->source->driver->close_file(file);
    source_file_close(file->inner);
    free(file->name);
    free(file);
}

const char *source_file_name(const struct source_file *file) {
    return file->name;
}

bool source_file_is_remote(const struct source_file *file) {
    return file->source->is_remote;
}

uint64_t source_file_size(const struct source_file *file) {
    return file->size;
}

bool source_file_read(struct source_file *file, uint64_t offset, void *to, size_t size, struct error *error) {
    return source_file_read_checked(file, offset, to, size, nullptr, nullptr, error);
}

bool source_file_read_checked(struct source_file *file, uint64_t offset, void *to, size_t size, source_check *check,
                              void *context, struct error *error) {
    if (offset > file->size || size > file->size - offset)
        return fail(error, STATUS_DAMAGED, "%s: %zu bytes at offset %" PRIu64 " lie beyond its end, at %" PRIu64,
                    file->name, size, offset, file->size);
    struct read_request request = {.offset = offset, .to = to, .size = size, .check = check, .check_context = context};
    if (size && !file->source->driver->read(file, &request, error))
        return false;
    return !check || request.checked || check(context, (struct bytes){to, size}, error);
}

bool source_file_head(struct source_file *file, uint8_t room[SOURCE_HEAD_SIZE], struct bytes *head,
                      struct error *error) {
    *head = (struct bytes){room, MIN(file->size, SOURCE_HEAD_SIZE)};
    return source_file_read(file, 0, room, head->size, error);
}

enum source_content source_recognise(struct bytes head) {
    /* An HFile without cells starts with a meta block or its index. */
    static const char *const blocks[] = {"DATABLK*", "DATABLKE", "METABLKc", "IDXROOT2"};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        if (bytes_start_with(head, bytes_of(blocks[i])))
            return CONTENT_HFILE;
    return bytes_start_with(head, BYTES("PWAL")) ? CONTENT_WAL : CONTENT_OTHER;
}

bool source_name_may_grow(const char *name) {
    return strstr(name, "/WALs/") || !strncmp(name, "WALs/", strlen("WALs/"));
}
