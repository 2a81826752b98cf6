#include "rebuild/sort/run.h"

#include "formats/base/disk.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* A merge holds one frame of each run. The level is one of zstd's fast ones: temporary disks are usually quick. */
enum { FRAME_SIZE = 64 << 10, COMPRESSION_LEVEL = -1 };

static bool open_file(struct spill_file *file, struct error *error) {
    if (!disk_scratch_open(file->folder, &file->descriptor, error))
        return false;
    file->name = memory_printf("a temporary file in %s", file->folder);
    file->compressor = memory_checked(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(file->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(file->compressor, ZSTD_c_checksumFlag, 1);
    return true;
}

bool run_end(struct sorted_run *run, struct error *error) {
    struct spill_file *file = run->file;
    if (!file->plain.size)
        return true;
    if (!file->name && !open_file(file, error))
        return false;
    size_t bound = ZSTD_compressBound(file->plain.size);
    uint8_t *packed = buffer_room(&file->packed, bound);
    size_t size = ZSTD_compress2(file->compressor, packed, bound, file->plain.data, file->plain.size);
    if (ZSTD_isError(size))
        memory_exhausted();
    if (!disk_write_at(file->descriptor, file->name, file->size, (struct bytes){packed, size}, error))
        return false;
    struct bytes first_key = arena_copy(&run->keys, record_at(file->plain.data).key);
    *vector_add(&run->frames) = (struct run_frame){first_key, file->size, (uint32_t)size, (uint32_t)file->plain.size};
    file->size += size;
    file->plain.size = 0;
    return true;
}

bool run_append(struct sorted_run *run, struct record record, struct error *error) {
    struct bytes stored = record_stored(record);
    if (run->file->plain.size + stored.size > FRAME_SIZE && !run_end(run, error))
        return false;
    buffer_add(&run->file->plain, stored);
    return true;
}

void run_free(struct sorted_run *run) {
    if (run->frames.count) {
        uint64_t from = run->frames.items[0].offset;
        uint64_t to = vector_last(&run->frames)->offset + vector_last(&run->frames)->packed_size;
        /* Where this is not supported, the space comes back when the file is closed. */
        (void)fallocate(run->file->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)from,
                        (off_t)(to - from));
    }
    vector_free(&run->frames);
    arena_free(&run->keys);
}

void spill_file_close(struct spill_file *file) {
    if (file->name)
        close(file->descriptor);
    free(file->name);
    ZSTD_freeCCtx(file->compressor);
    buffer_free(&file->plain);
    buffer_free(&file->packed);
}

void run_unpacker_free(struct run_unpacker *unpacker) {
    ZSTD_freeDCtx(unpacker->context);
    buffer_free(&unpacker->packed);
}

bool run_reader_next_frame(struct run_reader *reader, struct error *error) {
    const struct sorted_run *run = reader->run;
    reader->ended = reader->position == run->frames.count;
    if (reader->ended)
        return true;
    const struct run_frame *frame = &run->frames.items[reader->position++];
    struct run_unpacker *unpacker = reader->unpacker;
    uint8_t *packed = buffer_room(&unpacker->packed, frame->packed_size);
    if (!disk_read_at(run->file->descriptor, run->file->name, frame->offset, packed, frame->packed_size, error))
        return false;
    if (!unpacker->context)
        unpacker->context = memory_checked(ZSTD_createDCtx());
    reader->frame.size = 0;
    uint8_t *plain = buffer_room(&reader->frame, MAX(frame->plain_size, FRAME_SIZE));
    reader->frame.size = frame->plain_size;
    if (ZSTD_decompressDCtx(unpacker->context, plain, frame->plain_size, packed, frame->packed_size) !=
        frame->plain_size)
        return fail(error, STATUS_IO, "%s: offset %" PRIu64 " does not read back as it was written", run->file->name,
                    frame->offset);
    reader->record = record_at(plain);
    return true;
}

/* How many entries, or frames, start before the key. */
static size_t count_before(const struct sorted_run *run, struct bytes key) {
    size_t low = 0;
    size_t high = run->file ? run->frames.count : run->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        struct bytes first =
            run->file ? run->frames.items[middle].first_key : record_at(run->entries[middle].record).key;
        if (bytes_compare(first, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool run_reader_seek(struct run_reader *reader, struct bytes key, struct error *error) {
    reader->position = count_before(reader->run, key);
    if (!reader->run->file)
        return run_reader_next(reader, error);
    reader->position -= reader->position > 0;
    bool ok = run_reader_next_frame(reader, error);
    while (ok && !reader->ended && bytes_compare(reader->record.key, key) < 0)
        ok = run_reader_next(reader, error);
    return ok;
}
