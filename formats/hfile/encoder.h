/* Lays cells out as the payload of a data block. decoder.c describes the encodings. Tags are never written. */
#pragma once

#include "formats/hfile/format.h"

/* Set the first four members and clear the rest. */
struct block_encoder {
    enum block_encoding encoding;
    struct bytes family;
    bool has_sequences;
    size_t block_size;
    size_t unencoded_size; /* 0 while the block is empty */
    struct buffer payload;
    struct buffer row_offsets; /* for ROW_INDEX_V1 */
    /* Of the last cell. The qualifier is not among them, because only cells that come in one call share theirs. */
    struct encoder_state {
        size_t key_size, value_size, value_offset;
        uint64_t timestamp;
        uint8_t type;
    } last;
};

/* Adds cells of one row until the block is full, though equal keys stay together, and returns how many: at least one.
 * `shared` counts the leading bytes, u16 size included, that the row has in common with the block's last, if any. */
size_t block_encoder_add(struct block_encoder *encoder, struct bytes row, size_t shared, const struct cell *cells,
                         size_t count);
/* Returns the payload, which lasts until the next cell begins a new block. */
struct bytes block_encoder_finish(struct block_encoder *encoder);
void block_encoder_release(struct block_encoder *encoder);

static inline bool block_encoder_is_full(const struct block_encoder *encoder) {
    return encoder->unencoded_size >= encoder->block_size;
}
