/* Turns the payloads of data blocks into rows. Between calls a decoder rests inside the first cell of a row, whose key
 * is known, or at the end of its block. */
#pragma once

#include "formats/dictionary.h"
#include "formats/hfile/tail.h"

enum decoded {
    DECODED_FAULT,     /* see block_decoder_explain */
    DECODED_BLOCK_END, /* the row may go on in the next block */
    DECODED_SAME_ROW,  /* only from block_decoder_start */
    DECODED_NEW_ROW,
};

/* The cell that is being decoded, as far as it is known, and otherwise the one before it. These are the parts that
 * change with most cells, and so stay in registers. */
struct decoder_state {
    const uint8_t *at, *end;
    size_t qualifier_shared, qualifier_size, value_size;
    uint64_t qualifier_head; /* its first eight bytes, the first one lowest */
    uint64_t timestamp;      /* under FAST_DIFF, with its first byte lowest */
    unsigned flags;
};

/* The form of the last vlong. */
struct sequence_form {
    int first; /* byte, or -1 */
    size_t size;
    uint64_t mask;
};

enum { QUALIFIER_WORDS = 64 };

/* Set the first three members and clear the rest. */
struct block_decoder {
    struct source_file *file;
    struct cell_format format;
    uint32_t origin;
    struct bytes row; /* its data is NULL until there is one */
    struct decoder_state state;
    size_t names_size; /* of a key up to its qualifier */
    const uint8_t *qualifier, *value;
    uint8_t type;
    bool plain; /* as a row's */
    bool scratch_used;
    struct sequence_form sequence;
    uint64_t words[QUALIFIER_WORDS];      /* a row's first short qualifiers */
    struct buffer row_key, spare_key;     /* both begin with the u16 size, as keys do */
    struct buffer flat_key;               /* for PREFIX */
    struct lru_dictionary tag_dictionary; /* lasts one block */
    struct arena scratch;                 /* whatever parts of cells do not lie whole in the block */
    size_t row_memory;
    uint64_t block_offset;
    const char *fault;
};

/* Borrows the block's payload. The previous block's last row is remembered, unless the caller clears `row`. */
enum decoded block_decoder_start(struct block_decoder *decoder, const struct block *block);
/* Appends the cells that the block has of the current row. They last until the next read, or until the block or
 * the scratch is dropped. The row's `plain` then speaks of them alone. */
enum decoded block_decoder_read(struct block_decoder *decoder, struct row *row);
/* Passes over the current row, and then over every row below `key`. */
enum decoded block_decoder_skip(struct block_decoder *decoder, struct bytes key);
/* Copies cells into the scratch, so that they outlive their block. */
bool block_decoder_detach(struct block_decoder *decoder, struct cell *cells, size_t count);
/* Describes the latest fault, and yields false. */
bool block_decoder_explain(const struct block_decoder *decoder, struct error *error);
void block_decoder_release(struct block_decoder *decoder);

static inline void block_decoder_drop_scratch(struct block_decoder *decoder) {
    decoder->row_memory = 0;
    if (decoder->scratch_used)
        arena_reset(&decoder->scratch);
    decoder->scratch_used = false;
}
