#include "wal/archive/copy.h"

#include "formats/base/disk.h"

#include <zstd.h>
#include <zstd_errors.h>

enum { PIECE_SIZE = 1 << 20 };

struct copier {
    ZSTD_CCtx *zstd;
    struct disk_file output;
    struct buffer stored;
    uint64_t copied;
    bool write_failed;
    const struct resources *resources;
};

static bool compress(struct copier *copier, struct bytes bytes, ZSTD_EndDirective directive, struct error *error) {
    ZSTD_inBuffer in = {bytes.data, bytes.size, 0};
    size_t pending;
    do {
        ZSTD_outBuffer out = {buffer_room(&copier->stored, PIECE_SIZE), PIECE_SIZE, 0};
        pending = ZSTD_compressStream2(copier->zstd, &out, &in, directive);
        if (ZSTD_getErrorCode(pending) == ZSTD_error_memory_allocation)
            memory_exhausted();
        copier->write_failed =
            ZSTD_isError(pending)
                ? !fail(error, STATUS_IO, "%s: cannot compress: %s", copier->output.path, ZSTD_getErrorName(pending))
                : !disk_file_write(&copier->output, (struct bytes){out.dst, out.pos}, error);
    } while (!copier->write_failed && (in.pos < in.size || (directive == ZSTD_e_end && pending)));
    return !copier->write_failed;
}

/* Each reader starts within what an earlier one read, so pieces overlap but leave no hole. */
static bool take_piece(void *context, uint64_t offset, struct bytes bytes, struct error *error) {
    struct copier *copier = context;
    if (offset > copier->copied || offset + bytes.size <= copier->copied)
        return true;
    bytes = bytes_after(bytes, copier->copied - offset);
    copier->copied += bytes.size;
    progress_add(copier->resources, bytes.size);
    return compress(copier, bytes, ZSTD_e_continue, error);
}

static bool skim(struct wal_input input, struct arena *arena, wal_stretches *stretches, struct error *error) {
    struct wal_reader *reader;
    if (!wal_reader_borrow(input, 0, 0, &reader, error))
        return false;
    bool divisible = !wal_reader_format(reader)->compressed;
    wal_reader_close(reader);
    for (uint64_t start = 0;;) {
        struct wal_stretch *stretch = vector_add(stretches);
        *stretch = (struct wal_stretch){.from = start, .to = divisible ? start + STRETCH_SIZE : UINT64_MAX};
        if (!wal_stretch_skim(stretch, input, start, false, arena, error))
            return false;
        if (stretch->ending != WAL_GOES_ON)
            return true;
        start = stretch->end;
    }
}

static bool copy_rest(struct copier *copier, struct source_file *file, struct error *error) {
    struct buffer piece = {};
    bool ok = true;
    while (ok && copier->copied < source_file_size(file)) {
        size_t size = MIN(source_file_size(file) - copier->copied, PIECE_SIZE);
        uint8_t *room = buffer_room(&piece, size);
        ok = source_file_read(file, copier->copied, room, size, error) &&
             take_piece(copier, copier->copied, (struct bytes){room, size}, error);
    }
    buffer_free(&piece);
    return ok;
}

static bool fill(struct copier *copier, struct source_file *file, struct arena *arena, struct copy_result *result,
                 struct error *error) {
    bool ok = skim((struct wal_input){file, take_piece, copier}, arena, &result->record.stretches, error);
    if (!ok && error->status != STATUS_IO) {
        wal_stretches_free(&result->record.stretches);
        result->fault = *error;
        ok = true;
    }
    ok = ok && copy_rest(copier, file, error);
    result->source_failed = !ok && !copier->write_failed;
    return ok && compress(copier, (struct bytes){}, ZSTD_e_end, error) && disk_file_close(&copier->output, error);
}

bool archive_copy(struct source_file *file, const char *path, unsigned threads, const struct resources *resources,
                  struct arena *arena, struct copy_result *result, struct error *error) {
    *result = (struct copy_result){.record = {.exists = true, .size = source_file_size(file)}};
    struct copier copier = {.resources = resources};
    if (!disk_file_create(&copier.output, path, error))
        return false;
    copier.zstd = memory_checked(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(copier.zstd, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(copier.zstd, ZSTD_c_nbWorkers, threads > 1 ? (int)threads : 0);
    ZSTD_CCtx_setPledgedSrcSize(copier.zstd, result->record.size);
    bool ok = fill(&copier, file, arena, result, error);
    result->record.stored_size = copier.output.size;
    ZSTD_freeCCtx(copier.zstd);
    disk_file_release(&copier.output);
    buffer_free(&copier.stored);
    return ok;
}
