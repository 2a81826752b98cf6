/* A cell is decoded in two steps: `begin` goes as far as its row key, and `finish` does the rest. Both are inlined into
 * one loop per encoding. They lean on BLOCK_SLACK: fixed-size fields are read unchecked, and the position is checked
 * before each field of variable size and at the end of the cell.
 *
 * NONE, ROW_INDEX_V1  i32 key size, i32 value size, key, value, u16 tags size, tags, vlong sequence
 * PREFIX              varints for key size less shared, value size and shared; the rest of the key, value
 * DIFF, FAST_DIFF     flags; varints for key size, value size and shared; the rest of row and qualifier without the
 *                     family, part of the timestamp, type, value. The flags say what is left out as unchanged.
 *
 * "Shared" counts the leading bytes of the previous key that are reused. The last three end with a varint tags size,
 * tags and a vlong sequence. Tags and sequence are there only if the file info says so. */
#include "formats/hfile/decoder.h"

#include <inttypes.h>

#define INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum {
    WORD = 8,
    BLIND_COPY_SIZE = 16,
    PREFETCH_DISTANCE = 256,
    TAGS_MAX_SIZE = UINT16_MAX,
    TAG_DICTIONARY_SLOTS = 127
};

static const char malformed[] = "a data block has a malformed cell";
static const char mixed_families[] = "a data block has a cell of another family";
static const char row_too_large[] = "a row is above the limit of 1 GiB";

static __attribute__((cold)) enum decoded fault(struct block_decoder *decoder, const char *what) {
    decoder->fault = what;
    return DECODED_FAULT;
}

bool block_decoder_explain(const struct block_decoder *decoder, struct error *error) {
    (void)block_damage(decoder->file, decoder->block_offset, error, "%s", decoder->fault);
    if (decoder->fault == row_too_large)
        error->status = STATUS_REFUSED;
    return false;
}

static bool charge(struct block_decoder *decoder, size_t size) {
    decoder->row_memory += size;
    return decoder->row_memory <= ROW_MAX_SIZE || fault(decoder, row_too_large);
}

INLINE uint64_t load_le64(const uint8_t *from) {
    return __builtin_bswap64(load_be64(from));
}

INLINE bool has(const struct decoder_state *state, size_t count) {
    return state->end - state->at >= (ptrdiff_t)count;
}

/* Reads five bytes at most. */
INLINE size_t take_varint(struct decoder_state *state) {
    size_t value = *state->at++;
    if (UNLIKELY(value >= 0x80)) {
        value &= 0x7F;
        for (unsigned shift = 7, byte = 0x80; byte >= 0x80 && shift < 35; shift += 7) {
            byte = *state->at++;
            value |= (size_t)(byte & 0x7F) << shift;
        }
    }
    return value;
}

/* Neighbouring vlongs mostly have one size. Testing for that lets the processor go on before the first byte arrives. */
INLINE uint64_t take_sequence(struct decoder_state *state) {
    int8_t first = (int8_t)*state->at++;
    if (first >= -112)
        return (uint64_t)first;
    if (UNLIKELY(first != state->sequence_first)) {
        struct scanner scanner = {state->at - 1, state->at + WORD, false};
        int64_t sequence = scan_vlong(&scanner);
        state->sequence_first = (int8_t)(first < -120 ? 0 : first);
        state->sequence_size = (unsigned)(scanner.at - state->at);
        state->at = scanner.at;
        return (uint64_t)sequence;
    }
    state->at += state->sequence_size;
    return load_be64(state->at - state->sequence_size) >> (64 - 8 * state->sequence_size);
}

/* Makes the row's key from `shared` bytes of the present one and from `rest`. Both count the u16 size. */
static enum decoded change_row(struct block_decoder *decoder, size_t shared, struct bytes rest) {
    struct buffer key = decoder->spare_key;
    key.size = 0;
    uint8_t *to = buffer_room(&key, shared + rest.size + BLIND_COPY_SIZE);
    bytes_copy(bytes_copy(to, (struct bytes){decoder->row_key.data, shared}), rest);
    struct bytes row = {to + 2, shared + rest.size - 2};
    int order = decoder->row.data ? bytes_compare(row, decoder->row) : 1;
    decoder->spare_key = decoder->row_key;
    decoder->row_key = key;
    decoder->row = row;
    if (order < 0 && !decoder->format.meta_order)
        return fault(decoder, "a data block has rows out of order");
    return order ? DECODED_NEW_ROW : DECODED_SAME_ROW;
}

/* Begins a cell whose key is spelt out. */
INLINE enum decoded begin_with_key(struct block_decoder *decoder, struct decoder_state *state, struct bytes key) {
    struct bytes row;
    struct cell cell;
    if (UNLIKELY(!key_parse(key, &row, &cell)))
        return fault(decoder, malformed);
    if (UNLIKELY(!bytes_equal(cell.family, decoder->format.family)))
        return fault(decoder, mixed_families);
    state->key_size = key.size;
    state->qualifier = cell.qualifier.data;
    state->qualifier_size = cell.qualifier.size;
    state->timestamp = (uint64_t)cell.timestamp;
    state->type = cell.type;
    if (decoder->row.data && bytes_equal(row, decoder->row))
        return DECODED_SAME_ROW;
    return change_row(decoder, 0, (struct bytes){key.data, 2 + row.size});
}

INLINE enum decoded begin_flat(struct block_decoder *decoder, struct decoder_state *state) {
    struct bytes key = {state->at + 8, load_be32(state->at)};
    state->value_size = load_be32(state->at + 4);
    if (UNLIKELY(!has(state, 8 + key.size)))
        return fault(decoder, malformed);
    state->at += 8 + key.size;
    return begin_with_key(decoder, state, key);
}

INLINE enum decoded begin_prefix(struct block_decoder *decoder, struct decoder_state *state) {
    size_t rest = take_varint(state);
    state->value_size = take_varint(state);
    size_t shared = take_varint(state);
    struct buffer *key = &decoder->flat_key;
    if (UNLIKELY(shared > key->size || !has(state, rest)))
        return fault(decoder, malformed);
    key->size = shared;
    buffer_add(key, (struct bytes){state->at, rest});
    state->at += rest;
    return begin_with_key(decoder, state, buffer_bytes(key));
}

/* Returns how much of the previous key is shared. */
INLINE size_t take_sizes(struct decoder_state *state, enum block_encoding encoding) {
    bool fast = encoding == ENCODING_FAST_DIFF;
    state->flags = *state->at++;
    if (!(state->flags & (fast ? FAST_DIFF_SAME_KEY_SIZE : DIFF_SAME_KEY_SIZE)))
        state->key_size = take_varint(state);
    if (!(state->flags & (fast ? FAST_DIFF_SAME_VALUE_SIZE : DIFF_SAME_VALUE_SIZE)))
        state->value_size = take_varint(state);
    else if (fast && state->flags & FAST_DIFF_SAME_VALUE)
        return take_varint(state);
    state->value = NULL; /* so that a value cannot be repeated at another size */
    return take_varint(state);
}

/* Reads the rest of a row key of which less than all is shared. */
INLINE enum decoded take_row(struct block_decoder *decoder, struct decoder_state *state, size_t shared) {
    uint8_t *key = decoder->row_key.data;
    size_t size = decoder->row.size;
    if (shared < 2) {
        size = shared ? (size & 0xFF00) | *state->at : load_be16(state->at);
        if (UNLIKELY(size > ROW_KEY_MAX_SIZE))
            return fault(decoder, malformed);
    }
    struct bytes rest = {state->at, 2 + size - shared};
    if (UNLIKELY(!has(state, rest.size)))
        return fault(decoder, malformed);
    state->at += rest.size;
    /* Between keys of one size, the first byte that differs proves the order, and the key can change in place. */
    if (shared < 2 || UNLIKELY(rest.data[0] <= key[shared]))
        return change_row(decoder, shared, rest);
    memcpy(key + shared, rest.data, BLIND_COPY_SIZE);
    if (rest.size > BLIND_COPY_SIZE)
        memcpy(key + shared, rest.data, rest.size);
    return DECODED_NEW_ROW;
}

INLINE enum decoded begin_diff(struct block_decoder *decoder, struct decoder_state *state, size_t shared,
                               bool has_family) {
    struct bytes family = decoder->format.family;
    enum decoded outcome = DECODED_SAME_ROW;
    if (shared < 2 + decoder->row.size) {
        outcome = take_row(decoder, state, shared);
        state->qualifier_shared = 0;
        if (has_family && outcome != DECODED_FAULT) {
            if (!has(state, 1 + family.size) || !bytes_equal((struct bytes){state->at + 1, *state->at}, family))
                return fault(decoder, mixed_families);
            state->at += 1 + family.size;
        }
    } else {
        state->qualifier_shared = shared - (2 + decoder->row.size + 1 + family.size);
        if (UNLIKELY(state->qualifier_shared > state->qualifier_size))
            return fault(decoder, malformed);
    }
    state->qualifier_size = state->key_size - (KEY_FIXED_SIZE + decoder->row.size + family.size);
    if (UNLIKELY((ptrdiff_t)state->qualifier_size < (ptrdiff_t)state->qualifier_shared))
        return fault(decoder, malformed);
    return outcome;
}

INLINE enum decoded begin(struct block_decoder *decoder, struct decoder_state *state, enum block_encoding encoding) {
    if (encoding == ENCODING_NONE)
        return begin_flat(decoder, state);
    if (encoding == ENCODING_PREFIX)
        return begin_prefix(decoder, state);
    return begin_diff(decoder, state, take_sizes(state, encoding), false);
}

/* Returns a copy of the two parts together, or NULL. */
static const uint8_t *join(struct block_decoder *decoder, struct bytes first, struct bytes second) {
    if (!charge(decoder, first.size + second.size))
        return NULL;
    uint8_t *joined = arena_take(&decoder->scratch, first.size + second.size);
    bytes_copy(bytes_copy(joined, first), second);
    return joined;
}

/* Phoenix's qualifiers fit in a word, where joining their parts needs no copying from memory that was just written. */
INLINE bool assemble_qualifier(struct block_decoder *decoder, struct decoder_state *state, struct bytes rest) {
    size_t shared = state->qualifier_shared;
    if (shared < WORD) {
        uint64_t kept = state->qualifier_head & ((UINT64_C(1) << 8 * shared) - 1);
        state->qualifier_head = kept | load_le64(rest.data) << 8 * shared;
    }
    if (!shared) {
        state->qualifier = rest.data;
    } else if (state->qualifier_size <= WORD) {
        uint8_t *word = arena_take(&decoder->scratch, WORD);
        store_be64(word, __builtin_bswap64(state->qualifier_head));
        state->qualifier = word;
    } else if (rest.size) {
        state->qualifier = join(decoder, (struct bytes){state->qualifier, shared}, rest);
        return state->qualifier != NULL;
    }
    return true;
}

INLINE void take_time_and_type(struct decoder_state *state, enum block_encoding encoding) {
    unsigned flags = state->flags;
    if (encoding == ENCODING_FAST_DIFF) {
        unsigned shared = flags & FAST_DIFF_TIME_SHARED;
        state->timestamp = (state->timestamp & ~(UINT64_MAX >> 8 * shared)) | load_be64(state->at) >> 8 * shared;
        state->at += 8 - shared;
    } else {
        unsigned size = (flags >> DIFF_TIME_SIZE_SHIFT & 7) + 1;
        uint64_t time = load_le64(state->at) & UINT64_MAX >> (64 - 8 * size);
        time = flags & DIFF_TIME_NEGATED ? -time : time;
        state->timestamp = flags & DIFF_TIME_RELATIVE ? state->timestamp - time : time;
        state->at += size;
    }
    if (!(flags & (encoding == ENCODING_FAST_DIFF ? FAST_DIFF_SAME_TYPE : DIFF_SAME_TYPE)))
        state->type = *state->at++;
}

/* Each tag's type and bytes are one item of the dictionary. */
static bool expand_tags(struct lru_dictionary *dictionary, struct scanner *stored, uint8_t *to, size_t size) {
    for (struct bytes tag; size; size -= 2 + tag.size) {
        if (!lru_dictionary_read(dictionary, stored, &tag) || !tag.size || 2 + tag.size > size)
            return false;
        store_be16(to, (uint16_t)tag.size);
        to = bytes_copy(to + 2, tag);
    }
    return !stored->failed;
}

/* Returns the end of the stored tags, or NULL. Even tags that are not wanted must pass through the dictionary. */
static const uint8_t *take_tags(struct block_decoder *decoder, struct scanner stored, size_t size, struct cell *cell) {
    struct bytes tags = {stored.at, size};
    bool ok = stored.at <= stored.end && size <= TAGS_MAX_SIZE;
    if (ok && decoder->format.tag_dictionary) {
        if (!cell)
            block_decoder_drop_scratch(decoder);
        if (!charge(decoder, size))
            return NULL;
        uint8_t *expanded = arena_take(&decoder->scratch, size);
        tags.data = expanded;
        ok = expand_tags(&decoder->tag_dictionary, &stored, expanded, size);
    } else if (ok) {
        ok = scan_bytes(&stored, size).size == size;
    }
    if (!ok) {
        (void)fault(decoder, "a data block has malformed tags");
        return NULL;
    }
    if (cell)
        cell->tags = tags;
    return stored.at;
}

INLINE bool finish_key(struct block_decoder *decoder, struct decoder_state *state, enum block_encoding encoding,
                       bool wanted) {
    if (encoding == ENCODING_PREFIX && wanted) {
        state->qualifier = join(decoder, (struct bytes){state->qualifier, state->qualifier_size}, BYTES(""));
        return state->qualifier != NULL;
    }
    if (encoding == ENCODING_DIFF || encoding == ENCODING_FAST_DIFF) {
        struct bytes rest = {state->at, state->qualifier_size - state->qualifier_shared};
        if (UNLIKELY(!has(state, rest.size)))
            return fault(decoder, malformed);
        if (wanted && !assemble_qualifier(decoder, state, rest))
            return false;
        state->at += rest.size;
        take_time_and_type(state, encoding);
    }
    return true;
}

/* Without a cell to fill it only moves on. */
INLINE bool finish(struct block_decoder *decoder, struct decoder_state *state, enum block_encoding encoding,
                   struct cell *cell, bool wanted) {
    if (!finish_key(decoder, state, encoding, wanted))
        return false;
    if (encoding != ENCODING_FAST_DIFF || !(state->flags & FAST_DIFF_SAME_VALUE)) {
        if (UNLIKELY(!has(state, state->value_size)))
            return fault(decoder, malformed);
        state->value = state->at;
        state->at += state->value_size;
    } else if (UNLIKELY(!state->value)) {
        return fault(decoder, malformed);
    }
    if (wanted) {
        if (UNLIKELY(!cell_type_is_valid(state->type)))
            return fault(decoder, "a data block has a cell of unknown type");
        cell->family = decoder->format.family;
        cell->qualifier = (struct bytes){state->qualifier, state->qualifier_size};
        cell->value = (struct bytes){state->value, state->value_size};
        cell->tags = (struct bytes){0};
        cell->timestamp = (int64_t)state->timestamp;
        cell->origin = decoder->origin;
        cell->type = (uint8_t)state->type;
    }
    if (decoder->format.has_tags) {
        size_t size = encoding == ENCODING_NONE ? load_be16((state->at += 2) - 2) : take_varint(state);
        if (UNLIKELY(size)) {
            state->at = take_tags(decoder, (struct scanner){state->at, state->end, false}, size, cell);
            if (!state->at)
                return false;
        }
    }
    uint64_t sequence = decoder->format.has_sequences ? take_sequence(state) : 0;
    if (wanted)
        cell->sequence = sequence;
    return true;
}

/* Having finished a cell. */
INLINE enum decoded advance(struct block_decoder *decoder, struct decoder_state *state, enum block_encoding encoding) {
    __builtin_prefetch(state->at + PREFETCH_DISTANCE);
    if (UNLIKELY(state->at >= state->end))
        return state->at == state->end ? DECODED_BLOCK_END : fault(decoder, malformed);
    return begin(decoder, state, encoding);
}

static bool grow_row(struct block_decoder *decoder, struct row *row) {
    if (decoder->row_memory + row->cells.count * sizeof(struct cell) > ROW_MAX_SIZE)
        return fault(decoder, row_too_large);
    vector_reserve(&row->cells, 1);
    return true;
}

INLINE enum decoded read_row(struct block_decoder *decoder, struct row *row, enum block_encoding encoding) {
    struct decoder_state state = decoder->state;
    enum decoded outcome = DECODED_SAME_ROW;
    do {
        if (UNLIKELY(row->cells.count == row->cells.capacity) && !grow_row(decoder, row))
            return DECODED_FAULT;
        if (!finish(decoder, &state, encoding, &row->cells.items[row->cells.count++], true))
            return DECODED_FAULT;
        outcome = advance(decoder, &state, encoding);
    } while (outcome == DECODED_SAME_ROW);
    decoder->state = state;
    return outcome;
}

INLINE enum decoded skip_rows(struct block_decoder *decoder, struct bytes key, enum block_encoding encoding) {
    struct decoder_state state = decoder->state;
    enum decoded outcome = DECODED_SAME_ROW;
    do {
        if (!finish(decoder, &state, encoding, NULL, false))
            return DECODED_FAULT;
        outcome = advance(decoder, &state, encoding);
    } while (outcome == DECODED_SAME_ROW || (outcome == DECODED_NEW_ROW && bytes_compare(decoder->row, key) < 0));
    decoder->state = state;
    return outcome;
}

enum decoded block_decoder_read(struct block_decoder *decoder, struct row *row) {
    switch (decoder->format.encoding) {
    case ENCODING_FAST_DIFF:
        return read_row(decoder, row, ENCODING_FAST_DIFF);
    case ENCODING_DIFF:
        return read_row(decoder, row, ENCODING_DIFF);
    case ENCODING_PREFIX:
        return read_row(decoder, row, ENCODING_PREFIX);
    default:
        return read_row(decoder, row, ENCODING_NONE);
    }
}

enum decoded block_decoder_skip(struct block_decoder *decoder, struct bytes key) {
    switch (decoder->format.encoding) {
    case ENCODING_FAST_DIFF:
        return skip_rows(decoder, key, ENCODING_FAST_DIFF);
    case ENCODING_DIFF:
        return skip_rows(decoder, key, ENCODING_DIFF);
    case ENCODING_PREFIX:
        return skip_rows(decoder, key, ENCODING_PREFIX);
    default:
        return skip_rows(decoder, key, ENCODING_NONE);
    }
}

/* An encoded payload begins with the encoding's u16 id. The delta encodings go on with the i32 size of the cells
 * unencoded, and DIFF with the family. ROW_INDEX_V1 ends with offsets of rows and the i32 size of the cells. */
static bool find_cells(struct block_decoder *decoder, const struct block *block) {
    enum block_encoding encoding = decoder->format.encoding;
    struct scanner scanner = scanner_of(block->plain);
    if (block->kind != (encoding == ENCODING_NONE ? BLOCK_DATA : BLOCK_ENCODED_DATA) ||
        (encoding != ENCODING_NONE && scan_be16(&scanner) != encoding))
        return fault(decoder, "a block is not data in the encoding that the file info names");
    if (block_encoding_is_delta(encoding))
        (void)scan_be32(&scanner);
    if (encoding == ENCODING_DIFF && !bytes_equal(scan_bytes(&scanner, scan_byte(&scanner)), decoder->format.family))
        return fault(decoder, mixed_families);
    size_t size = scanner_left(&scanner);
    if (encoding == ENCODING_ROW_INDEX_V1 && scanner_has(&scanner, 4))
        size = load_be32(scanner.end - 4);
    struct bytes cells = scan_bytes(&scanner, size);
    if (scanner.failed || !cells.size)
        return fault(decoder, "a data block is malformed");
    decoder->state = (struct decoder_state){.at = cells.data, .end = cells.data + cells.size};
    return true;
}

enum decoded block_decoder_start(struct block_decoder *decoder, const struct block *block) {
    decoder->block_offset = block->place.offset;
    if (!find_cells(decoder, block))
        return DECODED_FAULT;
    decoder->flat_key.size = 0;
    lru_dictionary_free(&decoder->tag_dictionary);
    decoder->tag_dictionary = (struct lru_dictionary){.capacity = TAG_DICTIONARY_SLOTS};

    struct decoder_state *state = &decoder->state;
    enum block_encoding encoding = decoder->format.encoding;
    if (encoding == ENCODING_PREFIX)
        return begin_prefix(decoder, state);
    if (!block_encoding_is_delta(encoding))
        return begin_flat(decoder, state);
    if (take_sizes(state, encoding))
        return fault(decoder, malformed);
    return begin_diff(decoder, state, 0, encoding == ENCODING_FAST_DIFF);
}

/* `before` is the same part of the previous cell, and `copy` what became of it: both are often repeated. */
static bool detach(struct block_decoder *decoder, struct bytes *part, struct bytes *before, const struct bytes *copy) {
    struct bytes original = *part;
    bool repeated = copy && original.data == before->data && original.size <= before->size;
    part->data = repeated ? copy->data : join(decoder, original, BYTES(""));
    *before = original;
    return part->data != NULL;
}

bool block_decoder_detach(struct block_decoder *decoder, struct cell *cells, size_t count) {
    struct cell before = {0};
    for (size_t i = 0; i < count; i++) {
        struct cell *cell = &cells[i];
        if (!detach(decoder, &cell->qualifier, &before.qualifier, i ? &cell[-1].qualifier : NULL) ||
            !detach(decoder, &cell->value, &before.value, i ? &cell[-1].value : NULL) ||
            (cell->tags.size && !detach(decoder, &cell->tags, &before.tags, NULL)))
            return false;
    }
    return true;
}

void block_decoder_release(struct block_decoder *decoder) {
    buffer_free(&decoder->row_key);
    buffer_free(&decoder->spare_key);
    buffer_free(&decoder->flat_key);
    lru_dictionary_free(&decoder->tag_dictionary);
    arena_free(&decoder->scratch);
}
