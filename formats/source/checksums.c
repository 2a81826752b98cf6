/* A layer that verifies NAME against .NAME.crc, which Hadoop writes beside a local copy: "crc\0", an i32 chunk size,
 * and the CRC32 of each chunk. Like Hadoop, it ignores a side file that does not start so. */
#include "formats/source/driver.h"

#include <inttypes.h>
#include <isa-l/crc.h>

enum { HEADER_SIZE = 8, SUM_SIZE = 4, MAX_CHUNK_SIZE = 1 << 20 };

struct summed_file {
    struct source_file base;
    struct source_file *sums;
    uint32_t chunk_size;
    uint64_t verified_size;
};

static bool find_sums(struct source *inner, const char *path, struct summed_file *file, struct error *error) {
    const char *name = basename(path);
    char *side = memory_printf("%.*s.%s.crc", (int)(name - path), path, name);
    uint8_t header[HEADER_SIZE] = {};
    bool ok =
        source_file_find(inner, side, &file->sums, error) &&
        (!file->sums || file->sums->size < HEADER_SIZE || source_file_read(file->sums, 0, header, HEADER_SIZE, error));
    free(side);
    if (!memcmp(header, "crc", sizeof "crc") && load_be32(header + 4) <= MAX_CHUNK_SIZE)
        file->chunk_size = load_be32(header + 4);
    return ok;
}

/* The two files of an open WAL grow apart, and then the last chunk that they share may be unfinished in either. */
static bool compare_sizes(struct summed_file *file, struct error *error) {
    uint64_t chunks = howmany(file->base.size, file->chunk_size);
    uint64_t sums = (file->sums->size - HEADER_SIZE) / SUM_SIZE;
    uint64_t shared = MIN(chunks, sums);
    file->verified_size = chunks == sums ? file->base.size : (shared - (shared > 0)) * file->chunk_size;
    return chunks >= sums || source_name_may_grow(file->base.name) ||
           fail(error, STATUS_DAMAGED, "%s: ends at offset %" PRIu64 ", but %s shows that it was longer; copy it again",
                file->base.name, file->base.size, file->sums->name);
}

/* A file without sums is the inner source's own. */
static bool checksums_open(struct source *source, const char *path, struct source_file **opened, struct error *error) {
    if (!source_file_find(source->inner, path, opened, error))
        return false;
    if (!*opened)
        return true;
    struct summed_file *file = memory_new(struct summed_file);
    source_file_init(&file->base, source, path, (*opened)->size);
    file->base.inner = *opened;
    bool ok = find_sums(source->inner, path, file, error) && (!file->chunk_size || compare_sizes(file, error));
    if (ok && file->chunk_size) {
        *opened = &file->base;
        return true;
    }
    if (ok)
        file->base.inner = nullptr;
    else
        *opened = nullptr;
    source_file_close(&file->base);
    return ok;
}

static bool read_part(struct source_file *file, uint64_t offset, void *to, size_t size, struct read_request *whole,
                      struct error *error) {
    struct read_request part = {.offset = offset, .to = to, .size = size};
    bool ok = !size || file->source->driver->read(file, &part, error);
    whole->vanished = part.vanished;
    return ok;
}

static bool verify(const struct summed_file *file, uint64_t from, struct bytes data, const uint8_t *sums,
                   struct error *error) {
    for (size_t at = 0; at < data.size && from + at < file->verified_size; at += file->chunk_size, sums += SUM_SIZE)
        if (crc32_gzip_refl(0, data.data + at, MIN(data.size - at, file->chunk_size)) != load_be32(sums))
            return fail(error, STATUS_DAMAGED, "%s: the %" PRIu32 " bytes at offset %" PRIu64 " do not match %s",
                        file->base.name, file->chunk_size, from + at, file->sums->name);
    return true;
}

static bool checksums_read(struct source_file *base, struct read_request *request, struct error *error) {
    const struct summed_file *file = (const struct summed_file *)base;
    uint64_t chunk = file->chunk_size;
    uint64_t from = request->offset / chunk * chunk;
    uint64_t to = MIN(roundup(request->offset + request->size, chunk), base->size);
    size_t sums_size = from < file->verified_size ? howmany(MIN(to, file->verified_size) - from, chunk) * SUM_SIZE : 0;
    uint8_t *data = memory_resize(nullptr, to - from + sums_size, 1);
    uint8_t *sums = data + (to - from);
    bool ok = read_part(base->inner, from, data, to - from, request, error) &&
              read_part(file->sums, HEADER_SIZE + from / chunk * SUM_SIZE, sums, sums_size, request, error) &&
              verify(file, from, (struct bytes){data, to - from}, sums, error);
    if (ok)
        memcpy(request->to, data + (request->offset - from), request->size);
    free(data);
    return ok;
}

static void checksums_close_file(struct source_file *file) {
    source_file_close(((struct summed_file *)file)->sums);
}

struct source *checksums_layer(struct source *inner) {
    static const struct source_driver driver = {
        .list = source_layer_list, .open = checksums_open, .read = checksums_read, .close_file = checksums_close_file};
    return source_layer_new(sizeof(struct source), &driver, inner);
}
