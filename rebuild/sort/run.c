#include "rebuild/sort/run.h"

#include "formats/base/disk.h"

#include <fcntl.h>
#include <inttypes.h>
#include <isa-l/crc.h>
#include <unistd.h>

/* A merge holds one frame of each run. The level is one of zstd's fast ones: temporary disks are usually quick. */
enum { FRAME_SIZE = 64 << 10, COMPRESSION_LEVEL = -4, CHECKSUM_SIZE = 4 };
/* In memory, frames only shorten seeks. */
enum { MEMORY_FRAME_SIZE = 2 << 10, FIRST_SLAB = 64 << 10, CACHE_LINE = 64 };

static void copy_record(uint8_t *to, struct record record, uint16_t differs_at) {
    struct bytes stored = record_stored(record);
    memcpy(to, stored.data, stored.size);
    ((struct record_header *)to)->differs_at = differs_at;
}

static void add_slab(struct run_memory *memory, size_t needed) {
    size_t size = MAX(MIN(MAX(memory->held * 3, FIRST_SLAB), memory->largest_slab), needed + RECORD_OVERREAD);
    *vector_add(&memory->slabs) = memory->at = memory_bulk(size);
    memory->left = size - RECORD_OVERREAD;
    memory->held += size;
}

void run_keep(struct sorted_run *run, struct run_memory *memory, struct record record, uint16_t differs_at) {
    size_t size = record_stored_size(record);
    bool continues =
        size <= memory->left && run->frames.count && vector_last(&run->frames)->plain_size < MEMORY_FRAME_SIZE;
    if (size > memory->left)
        add_slab(memory, size);
    copy_record(memory->at, record, differs_at);
    if (!continues)
        *vector_add(&run->frames) =
            (struct run_frame){.first_key = arena_copy(&run->keys, record.key), .records = memory->at};
    vector_last(&run->frames)->plain_size += (uint32_t)size;
    memory->at += size;
    memory->left -= size;
}

void run_memory_release(struct run_memory *memory) {
    vector_each (slab, &memory->slabs)
        free(*slab);
    vector_free(&memory->slabs);
    *memory = (struct run_memory){.largest_slab = memory->largest_slab};
}

static bool open_file(struct spill_file *file, struct error *error) {
    if (!disk_scratch_open(file->folder, &file->descriptor, error))
        return false;
    file->name = memory_printf("a temporary file in %s", file->folder);
    return true;
}

static void start_compressor(struct spill_file *file) {
    file->compressor = memory_checked(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(file->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
}

/* It follows each packed frame. zstd's own would go over the plain bytes, and take ten times as long. */
static uint32_t checksum(uint8_t *packed, size_t size) {
    return crc32_iscsi(packed, (int)size, UINT32_MAX);
}

bool run_end(struct sorted_run *run, struct error *error) {
    struct spill_file *file = run->file;
    if (!file->plain.size)
        return true;
    if (!file->name && !open_file(file, error))
        return false;
    if (!file->compressor)
        start_compressor(file);
    size_t bound = ZSTD_compressBound(file->plain.size);
    uint8_t *packed = buffer_room(&file->packed, bound + CHECKSUM_SIZE);
    size_t size = ZSTD_compress2(file->compressor, packed, bound, file->plain.data, file->plain.size);
    if (ZSTD_isError(size))
        memory_exhausted();
    store_be32(packed + size, checksum(packed, size));
    size += CHECKSUM_SIZE;
    if (!disk_write_at(file->descriptor, file->name, file->size, (struct bytes){packed, size}, error))
        return false;
    struct bytes first_key = arena_copy(&run->keys, record_at(file->plain.data).key);
    *vector_add(&run->frames) = (struct run_frame){first_key, {file->size}, (uint32_t)size, (uint32_t)file->plain.size};
    file->size += size;
    file->plain.size = 0;
    return true;
}

bool run_append(struct sorted_run *run, struct record record, uint16_t differs_at, struct error *error) {
    size_t size = record_stored_size(record);
    if (run->file->plain.size + size > FRAME_SIZE && !run_end(run, error))
        return false;
    copy_record(buffer_extend(&run->file->plain, size), record, differs_at);
    return true;
}

void run_free(struct sorted_run *run) {
    if (run->file && run->frames.count) {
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

static bool unpack_frame(struct run_reader *reader, const struct run_frame *frame, struct error *error) {
    const struct spill_file *file = reader->run->file;
    struct run_unpacker *unpacker = reader->unpacker;
    uint8_t *packed = buffer_room(&unpacker->packed, frame->packed_size);
    if (!disk_read_at(file->descriptor, file->name, frame->offset, packed, frame->packed_size, error))
        return false;
    if (!unpacker->context)
        unpacker->context = memory_checked(ZSTD_createDCtx());
    uint8_t *plain = buffer_room(&reader->frame, (size_t)MAX(frame->plain_size, FRAME_SIZE) + RECORD_OVERREAD);
    reader->record = plain;
    size_t size = frame->packed_size - CHECKSUM_SIZE;
    return (load_be32(packed + size) == checksum(packed, size) &&
            ZSTD_decompressDCtx(unpacker->context, plain, frame->plain_size, packed, size) == frame->plain_size) ||
           fail(error, STATUS_IO, "%s: offset %" PRIu64 " does not read back as it was written", file->name,
                frame->offset);
}

bool run_reader_next_frame(struct run_reader *reader, struct error *error) {
    const struct sorted_run *run = reader->run;
    if (reader->next_frame == run->frames.count) {
        reader->record = nullptr;
        return true;
    }
    const struct run_frame *frame = &run->frames.items[reader->next_frame++];
    if (!run->file)
        reader->record = frame->records;
    else if (!unpack_frame(reader, frame, error))
        return false;
    reader->frame_end = reader->record + frame->plain_size;
    return true;
}

/* The last frame that starts before the key, or else the first. */
static size_t frame_before(const struct sorted_run *run, struct bytes key) {
    size_t low = 0;
    for (size_t high = run->frames.count; low + 1 < high;) {
        size_t middle = low + (high - low) / 2;
        if (bytes_compare(run->frames.items[middle].first_key, key) < 0)
            low = middle;
        else
            high = middle;
    }
    return low;
}

bool run_reader_seek(struct run_reader *reader, struct bytes key, struct error *error) {
    reader->next_frame = frame_before(reader->run, key);
    bool ok = run_reader_next_frame(reader, error);
    for (size_t at = 0; ok && reader->record && at < MEMORY_FRAME_SIZE; at += CACHE_LINE)
        __builtin_prefetch(reader->record + at);
    while (ok && reader->record && bytes_compare(record_at(reader->record).key, key) < 0)
        ok = run_reader_step(reader) || run_reader_next_frame(reader, error);
    return ok;
}
