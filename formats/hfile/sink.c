#include "formats/hfile/sink.h"

#include "formats/hfile/format.h"

enum { WRITE_SIZE = 256 << 10 };

bool block_sink_add(struct block_sink *sink, enum block_kind kind, struct bytes payload, struct block_place *place,
                    struct error *error) {
    if (!sink->compressor)
        sink->compressor = compressor_new();
    size_t start = sink->pending.size;
    (void)buffer_extend(&sink->pending, BLOCK_HEADER_SIZE);
    if (!compressor_shrink(sink->compressor, sink->compression, sink->zstd_framing, payload, &sink->pending, error))
        return fail_within(error, "%s", sink->file->path);
    block_seal(&sink->pending, start, kind, payload.size, sink->previous[kind] - 1);
    size_t size = sink->pending.size - start;
    if (MAX(size, payload.size) > HFILE_BLOCK_MAX_SIZE)
        return fail(error, STATUS_REFUSED, "%s: a block would be above the limit of %d MiB", sink->file->path,
                    HFILE_BLOCK_MAX_SIZE >> 20);
    *place = (struct block_place){sink->written + start, (uint32_t)size};

    /* The first root block is the data's index, and the second the meta blocks'. */
    bool is_upper_index = kind == BLOCK_INTERMEDIATE_INDEX || (kind == BLOCK_ROOT_INDEX && !sink->previous[kind]);
    if (is_upper_index || kind == BLOCK_LEAF_INDEX)
        sink->uncompressed_index_size += payload.size;
    if (!is_upper_index)
        sink->uncompressed_size += BLOCK_HEADER_SIZE + payload.size;
    sink->previous[kind] = place->offset + 1;
    return sink->pending.size < WRITE_SIZE || block_sink_flush(sink, error);
}

bool block_sink_flush(struct block_sink *sink, struct error *error) {
    struct bytes pending = buffer_bytes(&sink->pending);
    sink->written += pending.size;
    sink->pending.size = 0;
    return disk_file_write(sink->file, pending, error);
}

void block_sink_release(struct block_sink *sink) {
    compressor_free(sink->compressor);
    buffer_free(&sink->pending);
}
