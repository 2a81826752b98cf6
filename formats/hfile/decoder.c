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

#define INLINE [[gnu::always_inline]] static inline
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum { WORD = 8, CHUNK = 16, PREFETCH_DISTANCE = 256, TAGS_MAX_SIZE = UINT16_MAX, TAG_DICTIONARY_SLOTS = 127 };

static const char malformed[] = "a data block has a malformed cell";
static const char mixed_families[] = "a data block has a cell of another family";
static const char row_too_large[] = "a row is above the limit of 1 GiB";

static const uint64_t LOW_BYTES[WORD + 1] = {
    0, 0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF, UINT64_MAX};

INLINE enum decoded fault(struct block_decoder *decoder, const char *what) {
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
    decoder->scratch_used = true;
    return decoder->row_memory <= ROW_MAX_SIZE || fault(decoder, row_too_large);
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

/* Of a word whose first `shared` bytes stay and whose others stand at `rest`: the bits that change. The bytes before
 * `rest` are readable, since a block's payload has a header. */
INLINE uint64_t changed_bits(uint64_t word, size_t shared, const uint8_t *rest) {
    return (word ^ load_le64(rest - shared)) & ~LOW_BYTES[shared];
}

[[gnu::noinline]] static uint64_t learn_sequence(struct sequence_form *form, const uint8_t *at) {
    struct scanner scanner = {at, at + 1 + WORD, false};
    int64_t sequence = scan_vlong(&scanner);
    size_t size = (size_t)(scanner.at - at);
    *form = (struct sequence_form){sequence < 0 ? -1 : *at, size, LOW_BYTES[MAX(size - 1, 1)]};
    return (uint64_t)sequence;
}

/* Neighbouring vlongs mostly have one size. Testing for that lets the processor go on before the first byte arrives. */
INLINE uint64_t take_sequence(struct sequence_form *form, struct decoder_state *state) {
    const uint8_t *at = state->at;
    uint64_t sequence =
        UNLIKELY(*at != form->first) ? learn_sequence(form, at) : load_be64(at + form->size - WORD) & form->mask;
    state->at += form->size;
    return sequence;
}

INLINE bool take_type(struct block_decoder *decoder, uint8_t type) {
    decoder->type = type;
    if (type == CELL_PUT)
        return true;
    decoder->plain = false;
    return cell_type_is_valid(type) || fault(decoder, "a data block has a cell of unknown type");
}

/* Makes the row's key from `shared` bytes of the present one and from `rest`. Both count the u16 size. */
static enum decoded change_row(struct block_decoder *decoder, size_t shared, struct bytes rest) {
    struct buffer key = decoder->spare_key;
    key.size = 0;
    uint8_t *to = buffer_room(&key, shared + rest.size + CHUNK);
    bytes_copy(bytes_copy(to, (struct bytes){decoder->row_key.data, shared}), rest);
    struct bytes row = {to + 2, shared + rest.size - 2};
    int order = decoder->row.data ? bytes_compare(row, decoder->row) : 1;
    decoder->spare_key = decoder->row_key;
    decoder->row_key = key;
    decoder->row = row;
    decoder->names_size = 2 + row.size + 1 + decoder->format.family.size;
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
    decoder->qualifier = cell.qualifier.data;
    state->qualifier_size = cell.qualifier.size;
    state->timestamp = (uint64_t)cell.timestamp;
    decoder->type = cell.type;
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

struct key_sizes {
    size_t whole, shared; /* with the previous key */
};

INLINE struct key_sizes take_sizes(const struct block_decoder *decoder, struct decoder_state *state,
                                   enum block_encoding encoding) {
    bool fast = encoding == ENCODING_FAST_DIFF;
    struct key_sizes key = {decoder->names_size + state->qualifier_size + KEY_ENDING_SIZE, 0};
    state->flags = *state->at++;
    if (!(state->flags & (fast ? FAST_DIFF_SAME_KEY_SIZE : DIFF_SAME_KEY_SIZE)))
        key.whole = take_varint(state);
    if (!(state->flags & (fast ? FAST_DIFF_SAME_VALUE_SIZE : DIFF_SAME_VALUE_SIZE)))
        state->value_size = take_varint(state);
    key.shared = take_varint(state);
    return key;
}

/* Stores only whole chunks at fixed places, because a load that spans two recent stores has to wait for both. The bytes
 * before `rest` are readable, since this is not its block's first cell. */
INLINE void replace_end(uint8_t *key, size_t shared, struct bytes rest) {
    typedef int8_t chunk [[gnu::vector_size(CHUNK), gnu::aligned(1), gnu::may_alias]];
    const chunk places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    size_t kept = shared % CHUNK;
    chunk *to = (chunk *)(key + shared - kept);
    const chunk *from = (const chunk *)(rest.data - kept);
    *to = *from ^ ((*from ^ *to) & (places < (int8_t)kept));
    for (size_t i = 1; i * CHUNK < kept + rest.size; i++)
        to[i] = from[i];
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
    replace_end(key, shared, rest);
    return DECODED_NEW_ROW;
}

INLINE enum decoded begin_diff(struct block_decoder *decoder, struct decoder_state *state, struct key_sizes key,
                               bool has_family) {
    enum decoded outcome = DECODED_SAME_ROW;
    state->qualifier_shared = key.shared - decoder->names_size;
    if (has_family || state->qualifier_shared > state->qualifier_size) {
        if (UNLIKELY(key.shared >= 2 + decoder->row.size))
            return fault(decoder, malformed);
        outcome = take_row(decoder, state, key.shared);
        state->qualifier_shared = 0;
    }
    if (has_family && outcome != DECODED_FAULT) {
        struct bytes family = decoder->format.family;
        if (!has(state, 1 + family.size) || !bytes_equal((struct bytes){state->at + 1, *state->at}, family))
            return fault(decoder, mixed_families);
        state->at += 1 + family.size;
    }
    state->qualifier_size = key.whole - decoder->names_size - KEY_ENDING_SIZE;
    if (UNLIKELY((ptrdiff_t)state->qualifier_size < (ptrdiff_t)state->qualifier_shared))
        return fault(decoder, malformed);
    return outcome;
}

INLINE enum decoded begin(struct block_decoder *decoder, struct decoder_state *state, enum block_encoding encoding) {
    if (encoding == ENCODING_NONE)
        return begin_flat(decoder, state);
    if (encoding == ENCODING_PREFIX)
        return begin_prefix(decoder, state);
    return begin_diff(decoder, state, take_sizes(decoder, state, encoding), false);
}

/* Returns a copy of the two parts together, or NULL. */
static const uint8_t *join(struct block_decoder *decoder, struct bytes first, struct bytes second) {
    if (!charge(decoder, first.size + second.size))
        return nullptr;
    uint8_t *joined = arena_take(&decoder->scratch, first.size + second.size);
    bytes_copy(bytes_copy(joined, first), second);
    return joined;
}

/* Where a cell goes, and a word for its qualifier. */
struct place {
    struct cell *cell;
    uint64_t *word;
    const struct cell *first; /* of this read */
};

INLINE void note_repeat(struct block_decoder *decoder, struct place place) {
    if (place.cell != place.first && bytes_equal(place.cell->qualifier, place.cell[-1].qualifier))
        decoder->plain = false;
}

/* Phoenix's qualifiers fit in a word, where joining their parts needs no copying from memory that was just written. */
INLINE void assemble_short_qualifier(struct block_decoder *decoder, struct decoder_state *state, struct place place) {
    uint64_t changed = changed_bits(state->qualifier_head, state->qualifier_shared, state->at);
    state->qualifier_head ^= changed;
    *place.word = htole64(state->qualifier_head);
    place.cell->qualifier = (struct bytes){(const uint8_t *)place.word, state->qualifier_size};
    if (UNLIKELY(!(changed & LOW_BYTES[state->qualifier_size])))
        note_repeat(decoder, place);
}

INLINE bool assemble_long_qualifier(struct block_decoder *decoder, struct decoder_state *state, struct place place) {
    size_t shared = state->qualifier_shared;
    struct bytes rest = {state->at, state->qualifier_size - shared};
    state->qualifier_head ^= changed_bits(state->qualifier_head, MIN(shared, WORD), state->at);
    const uint8_t *before = shared ? place.cell[-1].qualifier.data : rest.data;
    const uint8_t *whole = shared && rest.size ? join(decoder, (struct bytes){before, shared}, rest) : before;
    place.cell->qualifier = (struct bytes){whole, state->qualifier_size};
    if (whole)
        note_repeat(decoder, place);
    return whole;
}

/* Each cell's place depends on the sizes in the one before, and that chain of loads sets the pace. A branch on the
 * usual size, which the compiler must not see through, lets the processor run ahead on its guess. */
INLINE size_t expecting(size_t size, size_t usual) {
    size_t guess = usual;
    __asm__("" : "+r"(guess));
    if (size == usual)
        return guess;
    __asm__ volatile("");
    return size;
}

/* These follow the `rest` of the qualifier. */
INLINE bool take_time_and_type(struct block_decoder *decoder, struct decoder_state *state, enum block_encoding encoding,
                               size_t rest) {
    unsigned flags = state->flags;
    if (encoding == ENCODING_FAST_DIFF) {
        size_t shared = flags & FAST_DIFF_TIME_SHARED;
        state->timestamp ^= changed_bits(state->timestamp, shared, state->at + rest);
        state->at += expecting(rest + WORD - shared, 2);
    } else {
        unsigned size = (flags >> DIFF_TIME_SIZE_SHIFT & 7) + 1;
        uint64_t time = load_le64(state->at + rest) & LOW_BYTES[size];
        time = flags & DIFF_TIME_NEGATED ? -time : time;
        state->timestamp = flags & DIFF_TIME_RELATIVE ? state->timestamp - time : time;
        state->at += expecting(rest + size, 2);
    }
    return !UNLIKELY(!(flags & (encoding == ENCODING_FAST_DIFF ? FAST_DIFF_SAME_TYPE : DIFF_SAME_TYPE))) ||
           take_type(decoder, *state->at++);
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
            return nullptr;
        uint8_t *expanded = arena_take(&decoder->scratch, size);
        tags.data = expanded;
        ok = expand_tags(&decoder->tag_dictionary, &stored, expanded, size);
    } else if (ok) {
        ok = scan_bytes(&stored, size).size == size;
    }
    if (!ok) {
        (void)fault(decoder, "a data block has malformed tags");
        return nullptr;
    }
    if (cell)
        cell_set_tags(cell, tags);
    decoder->plain = false;
    return stored.at;
}

INLINE bool finish_key(struct block_decoder *decoder, struct decoder_state *state, enum block_encoding encoding,
                       struct place place, bool wanted) {
    if (encoding == ENCODING_DIFF || encoding == ENCODING_FAST_DIFF) {
        size_t rest = state->qualifier_size - state->qualifier_shared;
        if (UNLIKELY(state->qualifier_size > WORD)) {
            if (UNLIKELY(!has(state, rest)))
                return fault(decoder, malformed);
            if (wanted && !assemble_long_qualifier(decoder, state, place))
                return false;
        } else if (wanted) {
            assemble_short_qualifier(decoder, state, place);
        }
        return take_time_and_type(decoder, state, encoding, rest);
    }
    if (!wanted)
        return true;
    place.cell->qualifier = (struct bytes){decoder->qualifier, state->qualifier_size};
    if (encoding == ENCODING_PREFIX) {
        place.cell->qualifier.data = join(decoder, place.cell->qualifier, BYTES(""));
        if (!place.cell->qualifier.data)
            return false;
    }
    note_repeat(decoder, place);
    return take_type(decoder, decoder->type);
}

/* Unless the cell is wanted, it only moves on. */
INLINE bool finish(struct block_decoder *decoder, struct decoder_state *state, enum block_encoding encoding,
                   struct place place, bool wanted) {
    struct cell *cell = place.cell;
    if (!finish_key(decoder, state, encoding, place, wanted))
        return false;
    const uint8_t *value = state->at;
    if (encoding != ENCODING_FAST_DIFF || !(state->flags & FAST_DIFF_SAME_VALUE)) {
        if (UNLIKELY(!has(state, state->value_size)))
            return fault(decoder, malformed);
        decoder->value = value;
        state->at += state->value_size;
    } else if (state->flags & FAST_DIFF_SAME_VALUE_SIZE) {
        value = decoder->value;
    } else {
        return fault(decoder, malformed);
    }
    if (wanted) {
        cell->family = decoder->format.family;
        cell->value = (struct bytes){value, state->value_size};
        cell_set_tags(cell, (struct bytes){});
        cell->timestamp =
            (int64_t)(encoding == ENCODING_FAST_DIFF ? __builtin_bswap64(state->timestamp) : state->timestamp);
        cell->origin = decoder->origin;
        cell->type = decoder->type;
    }
    if (UNLIKELY(decoder->format.has_tags)) {
        size_t size = encoding == ENCODING_NONE ? load_be16((state->at += 2) - 2) : take_varint(state);
        if (UNLIKELY(size)) {
            state->at = take_tags(decoder, (struct scanner){state->at, state->end, false}, size, cell);
            if (!state->at)
                return false;
        }
    }
    uint64_t sequence = decoder->format.has_sequences ? take_sequence(&decoder->sequence, state) : 0;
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

/* Makes room for QUALIFIER_WORDS more cells. */
[[gnu::noinline]] static bool grow_row(struct block_decoder *decoder, struct row *row) {
    if (decoder->row_memory + row->cells.count * sizeof(struct cell) > ROW_MAX_SIZE)
        return fault(decoder, row_too_large);
    vector_reserve(&row->cells, QUALIFIER_WORDS);
    return true;
}

[[gnu::noinline]] static uint64_t *more_words(struct block_decoder *decoder) {
    decoder->scratch_used = true;
    return arena_array(&decoder->scratch, QUALIFIER_WORDS, WORD);
}

INLINE enum decoded read_row(struct block_decoder *decoder, struct row *row, enum block_encoding encoding) {
    struct decoder_state state = decoder->state;
    enum decoded outcome = DECODED_SAME_ROW;
    size_t first = row->cells.count;
    decoder->plain = decoder->type == CELL_PUT || !decoder->type;
    for (uint64_t *words = decoder->words;; words = more_words(decoder)) {
        if (UNLIKELY(row->cells.capacity - row->cells.count < QUALIFIER_WORDS) && !grow_row(decoder, row))
            return DECODED_FAULT;
        struct place place = {row->cells.items + row->cells.count, words, row->cells.items + first};
        do {
            if (!finish(decoder, &state, encoding, place, true))
                return DECODED_FAULT;
            place.cell++;
            place.word++;
            outcome = advance(decoder, &state, encoding);
        } while (outcome == DECODED_SAME_ROW && place.word != words + QUALIFIER_WORDS);
        row->cells.count += (size_t)(place.word - words);
        if (outcome != DECODED_SAME_ROW)
            break;
    }
    row->plain = decoder->plain;
    decoder->state = state;
    return outcome;
}

INLINE enum decoded skip_rows(struct block_decoder *decoder, struct bytes key, enum block_encoding encoding) {
    struct decoder_state state = decoder->state;
    enum decoded outcome = DECODED_SAME_ROW;
    do {
        if (!finish(decoder, &state, encoding, (struct place){}, false))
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
    decoder->flat_key.size = decoder->type = 0;
    decoder->sequence.first = -1;
    decoder->names_size = 2 + decoder->row.size + 1 + decoder->format.family.size;
    lru_dictionary_free(&decoder->tag_dictionary);
    decoder->tag_dictionary = (struct lru_dictionary){.capacity = TAG_DICTIONARY_SLOTS};

    struct decoder_state *state = &decoder->state;
    enum block_encoding encoding = decoder->format.encoding;
    if (encoding == ENCODING_PREFIX)
        return begin_prefix(decoder, state);
    if (!block_encoding_is_delta(encoding))
        return begin_flat(decoder, state);
    struct key_sizes key = take_sizes(decoder, state, encoding);
    unsigned repeats = encoding == ENCODING_FAST_DIFF
                           ? FAST_DIFF_SAME_KEY_SIZE | FAST_DIFF_SAME_VALUE | FAST_DIFF_SAME_TYPE
                           : DIFF_SAME_KEY_SIZE | DIFF_SAME_TYPE;
    if (key.shared || state->flags & repeats)
        return fault(decoder, malformed);
    return begin_diff(decoder, state, key, encoding == ENCODING_FAST_DIFF);
}

/* `before` is the same part of the previous cell, and `copy` what became of it: both are often repeated. */
static bool detach(struct block_decoder *decoder, struct bytes *part, struct bytes *before, const struct bytes *copy) {
    struct bytes original = *part;
    bool repeated = copy && original.data == before->data && original.size <= before->size;
    part->data = repeated ? copy->data : join(decoder, original, BYTES(""));
    *before = original;
    return part->data != nullptr;
}

bool block_decoder_detach(struct block_decoder *decoder, struct cell *cells, size_t count) {
    struct cell before = {};
    for (size_t i = 0; i < count; i++) {
        struct cell *cell = &cells[i];
        struct bytes tags = cell_tags(cell);
        if (!detach(decoder, &cell->qualifier, &before.qualifier, i ? &cell[-1].qualifier : nullptr) ||
            !detach(decoder, &cell->value, &before.value, i ? &cell[-1].value : nullptr) ||
            (tags.size && !detach(decoder, &tags, &(struct bytes){}, nullptr)))
            return false;
        cell_set_tags(cell, tags);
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
