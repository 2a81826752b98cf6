#include "formats/hfile/encoder.h"

#define INLINE [[gnu::always_inline]] static inline

enum {
    ID_SIZE = 2,
    /* Above the sum of a cell's flags, sizes and sequence, and of what is stored whole before it is cut short. */
    CELL_OVERHEAD_MAX = 64,
};

/* A cell with what the encodings need to know about it. */
struct entry {
    const struct cell *cell;
    struct bytes row, family;
    size_t key_size;
    size_t shared; /* with the previous key, short of the timestamp */
    bool is_first; /* in the block */
};

/* Stores the key from the shared part up to the timestamp. */
INLINE uint8_t *store_names(uint8_t *to, const struct entry *entry, bool with_family) {
    size_t row_end = 2 + entry->row.size;
    struct bytes qualifier = entry->cell->qualifier;
    if (entry->shared > row_end)
        return bytes_copy(to, bytes_after(qualifier, entry->shared - (row_end + 1 + entry->family.size)));
    if (entry->shared < 1)
        *to++ = (uint8_t)(entry->row.size >> 8);
    if (entry->shared < 2)
        *to++ = (uint8_t)entry->row.size;
    to = bytes_copy(to, bytes_after(entry->row, MAX(entry->shared, 2) - 2));
    if (with_family) {
        *to++ = (uint8_t)entry->family.size;
        to = bytes_copy(to, entry->family);
    }
    return bytes_copy(to, qualifier);
}

INLINE uint8_t *store_flat(uint8_t *to, const struct entry *entry) {
    store_be32(to, (uint32_t)entry->key_size);
    store_be32(to + 4, (uint32_t)entry->cell->value.size);
    return bytes_copy(key_store(to + 8, entry->row, entry->family, entry->cell), entry->cell->value);
}

INLINE uint8_t *store_prefix(uint8_t *to, const struct entry *entry) {
    const struct cell *cell = entry->cell;
    to = varint_store(to, entry->key_size - entry->shared);
    to = varint_store(to, cell->value.size);
    to = store_names(varint_store(to, entry->shared), entry, true);
    store_be64(to, (uint64_t)cell->timestamp);
    to[8] = cell->type;
    return bytes_copy(to + KEY_ENDING_SIZE, cell->value);
}

/* A byte that may be left out is stored anyway and then not counted, because such branches predict badly. */
INLINE uint8_t *store_size_unless(uint8_t *to, size_t size, bool same) {
    if (__builtin_expect(size >= 0x80, 0))
        return same ? to : varint_store(to, size);
    *to = (uint8_t)size;
    return to + !same;
}

INLINE uint8_t *store_sizes_and_names(uint8_t *to, const struct entry *entry, bool same_key_size, bool same_value_size,
                                      bool with_family) {
    to = store_size_unless(to, entry->key_size, same_key_size);
    to = store_size_unless(to, entry->cell->value.size, same_value_size);
    return store_names(varint_store(to, entry->shared), entry, with_family);
}

INLINE unsigned significant_bytes(uint64_t value) {
    return 8 - (unsigned)__builtin_clzll(value | 1) / 8;
}

INLINE uint8_t *store_diff(uint8_t *to, const struct entry *entry, const struct encoder_state *last) {
    const struct cell *cell = entry->cell;
    uint64_t time = (uint64_t)cell->timestamp;
    uint64_t difference = last->timestamp - time;
    bool negated = (int64_t)difference < 0;
    difference = negated ? -difference : difference;
    unsigned flags = 0;
    if (!entry->is_first) {
        flags = (entry->key_size == last->key_size ? DIFF_SAME_KEY_SIZE : 0) |
                (cell->value.size == last->value_size ? DIFF_SAME_VALUE_SIZE : 0) |
                (cell->type == last->type ? DIFF_SAME_TYPE : 0);
        if (significant_bytes(difference) < significant_bytes(time)) {
            flags |= DIFF_TIME_RELATIVE | (negated ? DIFF_TIME_NEGATED : 0);
            time = difference;
        }
    }
    *to++ = (uint8_t)(flags | (significant_bytes(time) - 1) << DIFF_TIME_SIZE_SHIFT);
    to = store_sizes_and_names(to, entry, flags & DIFF_SAME_KEY_SIZE, flags & DIFF_SAME_VALUE_SIZE, false);
    store_be64(to, __builtin_bswap64(time));
    to += significant_bytes(time);
    *to = cell->type;
    return bytes_copy(to + !(flags & DIFF_SAME_TYPE), cell->value);
}

INLINE uint8_t *store_fast_diff(uint8_t *to, const struct entry *entry, struct encoder_state *last,
                                const uint8_t *payload) {
    const struct cell *cell = entry->cell;
    uint64_t time = (uint64_t)cell->timestamp;
    unsigned flags = 0;
    if (!entry->is_first) {
        flags = (8 - significant_bytes(time ^ last->timestamp)) |
                (entry->key_size == last->key_size ? FAST_DIFF_SAME_KEY_SIZE : 0) |
                (cell->type == last->type ? FAST_DIFF_SAME_TYPE : 0);
        if (cell->value.size == last->value_size)
            flags |= bytes_equal(cell->value, (struct bytes){payload + last->value_offset, last->value_size})
                         ? FAST_DIFF_SAME_VALUE_SIZE | FAST_DIFF_SAME_VALUE
                         : FAST_DIFF_SAME_VALUE_SIZE;
    }
    *to++ = (uint8_t)flags;
    to = store_sizes_and_names(to, entry, flags & FAST_DIFF_SAME_KEY_SIZE, flags & FAST_DIFF_SAME_VALUE_SIZE,
                               entry->is_first);
    unsigned time_shared = flags & FAST_DIFF_TIME_SHARED;
    store_be64(to, time << 8 * time_shared);
    to += 8 - time_shared;
    *to = cell->type;
    to += !(flags & FAST_DIFF_SAME_TYPE);
    if (flags & FAST_DIFF_SAME_VALUE)
        return to;
    last->value_offset = (size_t)(to - payload);
    return bytes_copy(to, cell->value);
}

INLINE void add_cell(struct block_encoder *encoder, const struct entry *entry, enum block_encoding encoding) {
    const struct cell *cell = entry->cell;
    struct encoder_state *last = &encoder->last;
    uint8_t *start = buffer_room(&encoder->payload, entry->key_size + cell->value.size + CELL_OVERHEAD_MAX);
    uint8_t *to = encoding == ENCODING_FAST_DIFF ? store_fast_diff(start, entry, last, encoder->payload.data)
                  : encoding == ENCODING_DIFF    ? store_diff(start, entry, last)
                  : encoding == ENCODING_PREFIX  ? store_prefix(start, entry)
                                                 : store_flat(start, entry);
    size_t sequence_size = encoder->has_sequences ? (size_t)(vlong_store(to, (int64_t)cell->sequence) - to) : 0;
    encoder->payload.size += (size_t)(to - start) + sequence_size;
    encoder->unencoded_size += 8 + entry->key_size + cell->value.size + sequence_size;
    last->key_size = entry->key_size;
    last->value_size = cell->value.size;
    last->timestamp = (uint64_t)cell->timestamp;
    last->type = cell->type;
}

static bool have_equal_keys(const struct cell *a, const struct cell *b) {
    return a->timestamp == b->timestamp && a->type == b->type && bytes_equal(a->qualifier, b->qualifier);
}

INLINE size_t add_cells(struct block_encoder *encoder, struct entry entry, size_t count, enum block_encoding encoding) {
    const struct cell *first = entry.cell;
    size_t names_size = entry.row.size + entry.family.size;
    for (;;) {
        entry.key_size = KEY_FIXED_SIZE + names_size + entry.cell->qualifier.size;
        add_cell(encoder, &entry, encoding);
        const struct cell *before = entry.cell++;
        if (entry.cell == first + count || (block_encoder_is_full(encoder) && !have_equal_keys(before, entry.cell)))
            return (size_t)(entry.cell - first);
        entry.is_first = false;
        entry.shared = 2 + 1 + names_size + bytes_shared(before->qualifier, entry.cell->qualifier);
    }
}

static void begin_block(struct block_encoder *encoder) {
    struct buffer *payload = &encoder->payload;
    payload->size = encoder->row_offsets.size = 0;
    if (encoder->encoding != ENCODING_NONE)
        buffer_add_be16(payload, (uint16_t)encoder->encoding);
    if (block_encoding_is_delta(encoder->encoding))
        buffer_add_be32(payload, 0);
    if (encoder->encoding == ENCODING_DIFF) {
        buffer_add_byte(payload, (uint8_t)encoder->family.size);
        buffer_add(payload, encoder->family);
    }
}

size_t block_encoder_add(struct block_encoder *encoder, struct bytes row, size_t shared, const struct cell *cells,
                         size_t count) {
    bool is_first = !encoder->unencoded_size;
    if (is_first)
        begin_block(encoder);
    struct entry entry = {cells, row, encoder->family, .shared = is_first ? 0 : shared, .is_first = is_first};
    switch (encoder->encoding) {
    case ENCODING_FAST_DIFF:
        return add_cells(encoder, entry, count, ENCODING_FAST_DIFF);
    case ENCODING_DIFF:
        return add_cells(encoder, entry, count, ENCODING_DIFF);
    case ENCODING_PREFIX:
        return add_cells(encoder, entry, count, ENCODING_PREFIX);
    default:
        if (encoder->encoding == ENCODING_ROW_INDEX_V1)
            buffer_add_be32(&encoder->row_offsets, (uint32_t)encoder->unencoded_size);
        return add_cells(encoder, entry, count, ENCODING_NONE);
    }
}

struct bytes block_encoder_finish(struct block_encoder *encoder) {
    struct buffer *payload = &encoder->payload;
    if (block_encoding_is_delta(encoder->encoding))
        store_be32(payload->data + ID_SIZE, (uint32_t)encoder->unencoded_size);
    if (encoder->encoding == ENCODING_ROW_INDEX_V1) {
        buffer_add_be32(payload, (uint32_t)(encoder->row_offsets.size / 4));
        buffer_add(payload, buffer_bytes(&encoder->row_offsets));
        buffer_add_be32(payload, (uint32_t)encoder->unencoded_size);
    }
    encoder->unencoded_size = 0;
    return buffer_bytes(payload);
}

void block_encoder_release(struct block_encoder *encoder) {
    buffer_free(&encoder->payload);
    buffer_free(&encoder->row_offsets);
}
