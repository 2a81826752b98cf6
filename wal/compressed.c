/* Keys and cells of a segment with dictionary compression.
 *
 *   cell:  varint sizes of the key, value and tags, as they are once expanded; row, family and qualifier as dictionary
 *          items; i64 timestamp; u8 type; the value, raw or as a delimited compressed stream; the tags, raw or as one
 *          item each
 *
 * Phoenix's codec puts a byte before each: 0 for such a cell, 0xFF for an index record as a plain segment has it.
 *
 * Reading changes the dictionaries, so nothing can be decoded twice. Each part is therefore brought to hand before it
 * is read, and copied before the window or the dictionary moves on. */
#include "wal/decoder.h"

/* An item takes at most this much more than its text. */
enum { ITEM_OVERHEAD = 1 + VARINT_MAX_SIZE };

#define EMPTY_SLOT "it names an empty slot of a dictionary"

void wal_dictionaries_start(struct wal_decoder *decoder) {
    /* HBase too tells recovered edits by their path alone. */
    size_t names = strstr(source_file_name(decoder->window.input.file), "recovered.edits") ? 1 : INT16_MAX;
    struct lru_dictionary *dictionaries = decoder->dictionaries;
    dictionaries[DICTIONARY_REGION].capacity = dictionaries[DICTIONARY_TABLE].capacity = names;
    dictionaries[DICTIONARY_ROW].capacity = dictionaries[DICTIONARY_TAG].capacity = INT16_MAX;
    dictionaries[DICTIONARY_FAMILY].capacity = dictionaries[DICTIONARY_QUALIFIER].capacity = INT8_MAX;
}

static bool expand_field(struct wal_decoder *decoder, int dictionary, struct bytes *field) {
    struct scanner scanner = scanner_of(*field);
    return lru_dictionary_read(&decoder->dictionaries[dictionary], &scanner, field) && !scanner.failed &&
           !scanner_left(&scanner);
}

/* A scope is a family's item and a number; an attribute is a name and an item of the table dictionary. */
static bool pass_later_fields(struct wal_decoder *decoder, struct bytes fields) {
    for (struct scanner scanner = scanner_of(fields); scanner_left(&scanner);) {
        struct proto_field field = scan_proto_field(&scanner);
        if (field.tag != KEY_SCOPE && field.tag != KEY_ATTRIBUTE)
            continue;
        struct scanner pair = scanner_of(field.bytes);
        struct bytes first = scan_proto_field(&pair).bytes;
        struct bytes second = scan_proto_field(&pair).bytes;
        if (field.tag == KEY_SCOPE ? !expand_field(decoder, DICTIONARY_FAMILY, &first)
                                   : !expand_field(decoder, DICTIONARY_TABLE, &second))
            return false;
    }
    return true;
}

enum decoded wal_expand_key(struct wal_decoder *decoder, struct wal_key *key, struct error *error) {
    arena_reset(&decoder->arena);
    if (!expand_field(decoder, DICTIONARY_REGION, &key->region) ||
        !expand_field(decoder, DICTIONARY_TABLE, &key->table))
        return wal_damaged(decoder, EMPTY_SLOT, error);
    key->table = arena_copy(&decoder->arena, key->table);
    return pass_later_fields(decoder, key->later_fields) ? DECODED : wal_damaged(decoder, EMPTY_SLOT, error);
}

/* Starts on a part of at most `size` bytes. */
static inline bool begin_part(struct wal_decoder *decoder, size_t size, struct scanner *scanner, struct error *error) {
    if (!wal_window_fill(&decoder->window, size, error))
        return false;
    *scanner = scanner_of(wal_window_bytes(&decoder->window));
    return true;
}

/* A part that overran although all of its `size` was at hand is not merely cut short. */
static inline enum decoded end_part(struct wal_decoder *decoder, size_t size, const struct scanner *scanner,
                                    struct error *error) {
    if (scanner->failed)
        return wal_window_bytes(&decoder->window).size < size
                   ? DECODE_SHORT
                   : wal_damaged(decoder, "a cell's lengths disagree", error);
    decoder->window.at = decoder->window.buffer.size - scanner_left(scanner);
    return DECODED;
}

static inline enum decoded take_bytes(struct wal_decoder *decoder, uint64_t size, struct bytes *bytes,
                                      struct error *error) {
    if (size > CELL_MAX_SIZE)
        return wal_damaged(decoder, "a length is above the limit of 256 MiB", error);
    struct scanner scanner;
    if (!begin_part(decoder, size, &scanner, error))
        return DECODE_FAILED;
    *bytes = scan_bytes(&scanner, size);
    return end_part(decoder, size, &scanner, error);
}

static enum decoded take_prefixed(struct wal_decoder *decoder, bool by_vlong, struct bytes *bytes,
                                  struct error *error) {
    struct scanner scanner;
    if (!begin_part(decoder, VARINT_MAX_SIZE, &scanner, error))
        return DECODE_FAILED;
    uint64_t size = by_vlong ? (uint64_t)scan_vlong(&scanner) : scan_varint(&scanner);
    enum decoded result = end_part(decoder, VARINT_MAX_SIZE, &scanner, error);
    return result == DECODED ? take_bytes(decoder, size, bytes, error) : result;
}

struct cell_sizes {
    uint64_t key, value, tags;
};

static inline enum decoded take_sizes(struct wal_decoder *decoder, struct cell_sizes *sizes, struct error *error) {
    const size_t most = 3 * (size_t)VARINT_MAX_SIZE;
    struct scanner scanner;
    if (!begin_part(decoder, most, &scanner, error))
        return DECODE_FAILED;
    sizes->key = scan_varint(&scanner);
    sizes->value = scan_varint(&scanner);
    sizes->tags = scan_varint(&scanner);
    if (sizes->key > CELL_MAX_SIZE || sizes->value > CELL_MAX_SIZE || sizes->tags > TAGS_MAX_SIZE)
        return wal_damaged(decoder, "a cell's length is above the limit of 256 MiB", error);
    return end_part(decoder, most, &scanner, error);
}

/* The strings that it sets are borrowed from the window and the dictionaries. */
static inline enum decoded take_key(struct wal_decoder *decoder, size_t size, struct wal_cell *out,
                                    struct error *error) {
    const size_t most = size + 3 * (size_t)ITEM_OVERHEAD;
    struct cell *cell = &out->cell;
    struct scanner scanner;
    if (!begin_part(decoder, most, &scanner, error))
        return DECODE_FAILED;
    if (!lru_dictionary_read(&decoder->dictionaries[DICTIONARY_ROW], &scanner, &out->row) ||
        !lru_dictionary_read(&decoder->dictionaries[DICTIONARY_FAMILY], &scanner, &cell->family) ||
        !lru_dictionary_read(&decoder->dictionaries[DICTIONARY_QUALIFIER], &scanner, &cell->qualifier))
        return wal_damaged(decoder, EMPTY_SLOT, error);
    cell->timestamp = (int64_t)scan_be64(&scanner);
    cell->type = scan_byte(&scanner);
    enum decoded result = end_part(decoder, most, &scanner, error);
    if (result != DECODED)
        return result;
    if (out->row.size + cell->family.size + cell->qualifier.size + CELL_KEY_OVERHEAD != size || !out->row.size ||
        out->row.size > ROW_KEY_MAX_SIZE || cell->family.size > FAMILY_MAX_SIZE)
        return wal_damaged(decoder, "a cell's lengths disagree", error);
    return cell_type_is_valid(cell->type) ? DECODED : wal_damaged(decoder, "a cell's type is unknown", error);
}

/* `cell` is NULL if the value is not wanted. */
static inline enum decoded take_value(struct wal_decoder *decoder, size_t size, struct cell *cell,
                                      struct error *error) {
    bool delimited = decoder->format.values_delimited;
    struct bytes stored = {};
    enum decoded result =
        delimited ? take_prefixed(decoder, false, &stored, error) : take_bytes(decoder, size, &stored, error);
    if (result != DECODED || !cell || !size)
        return result;
    uint8_t *value = arena_take(&decoder->arena, size);
    cell->value = (struct bytes){value, size};
    if (!delimited) {
        bytes_copy(value, stored);
        return DECODED;
    }
    if (!decoder->compressor)
        decoder->compressor = compressor_new();
    if (compressor_expand(decoder->compressor, decoder->format.value_compression, stored, value, size, error))
        return DECODED;
    struct error cause = *error;
    return wal_damaged(decoder, cause.message, error);
}

/* `to` is NULL if the tags are not wanted. */
static enum decoded expand_tags(struct wal_decoder *decoder, size_t size, uint8_t *to, struct error *error) {
    for (size_t done = 0; done < size;) {
        const size_t most = size - done + ITEM_OVERHEAD;
        struct scanner scanner;
        struct bytes tag;
        if (!begin_part(decoder, most, &scanner, error))
            return DECODE_FAILED;
        if (!lru_dictionary_read(&decoder->dictionaries[DICTIONARY_TAG], &scanner, &tag))
            return wal_damaged(decoder, EMPTY_SLOT, error);
        enum decoded result = end_part(decoder, most, &scanner, error);
        if (result != DECODED)
            return result;
        if (!tag.size || 2 + tag.size > size - done)
            return wal_damaged(decoder, "a cell's tags do not fill their space", error);
        if (to) {
            store_be16(to + done, (uint16_t)tag.size);
            bytes_copy(to + done + 2, tag);
        }
        done += 2 + tag.size;
    }
    return DECODED;
}

static enum decoded take_tags(struct wal_decoder *decoder, size_t size, struct cell *cell, struct error *error) {
    uint8_t *to = nullptr;
    if (cell) {
        to = arena_take(&decoder->arena, size);
        cell_set_tags(cell, (struct bytes){to, size});
    }
    if (decoder->format.tags_compressed)
        return expand_tags(decoder, size, to, error);
    struct bytes tags = {};
    enum decoded result = take_bytes(decoder, size, &tags, error);
    if (result != DECODED)
        return result;
    if (to)
        bytes_copy(to, tags);
    return wal_tags_are_valid(tags) ? DECODED : wal_damaged(decoder, "a cell's tags do not fill their space", error);
}

static inline void keep_key(struct wal_decoder *decoder, const struct wal_cell *borrowed, struct wal_cell *kept) {
    if (!bytes_equal(borrowed->row, decoder->last_row))
        decoder->last_row = arena_copy(&decoder->arena, borrowed->row);
    *kept = (struct wal_cell){decoder->last_row,
                              {.family = arena_copy(&decoder->arena, borrowed->cell.family),
                               .qualifier = arena_copy(&decoder->arena, borrowed->cell.qualifier),
                               .value = {nullptr, 0},
                               .tags_data = nullptr,
                               .tags_size = 0,
                               .origin = 0,
                               .timestamp = borrowed->cell.timestamp,
                               .sequence = decoder->entry.sequence,
                               .type = borrowed->cell.type}};
}

static inline enum decoded take_cell(struct wal_decoder *decoder, enum wal_depth depth, struct error *error) {
    struct cell_sizes sizes;
    struct wal_cell borrowed;
    enum decoded result = take_sizes(decoder, &sizes, error);
    if (result == DECODED)
        result = take_key(decoder, sizes.key, &borrowed, error);
    if (result != DECODED)
        return result;
    decoder->expanded += sizes.key + sizes.value + sizes.tags;
    if (decoder->expanded > WAL_ENTRY_MAX_SIZE)
        return wal_too_large(decoder, error);

    struct wal_cell *listed =
        depth == DEPTH_SKIP ? nullptr
                            : wal_entry_admit(&decoder->entry, depth, borrowed.cell.family, borrowed.cell.timestamp);
    if (listed)
        keep_key(decoder, &borrowed, listed);
    struct cell *cell = listed ? &listed->cell : nullptr;
    result = take_value(decoder, sizes.value, cell, error);
    return result == DECODED && sizes.tags ? take_tags(decoder, sizes.tags, cell, error) : result;
}

static inline enum decoded take_indexed(struct wal_decoder *decoder, enum wal_depth depth, struct error *error) {
    struct bytes part = {};
    enum decoded result = take_bytes(decoder, 1, &part, error);
    if (result != DECODED)
        return result;
    uint8_t kind = part.data[0];
    if (!kind)
        return take_cell(decoder, depth, error);
    result = take_bytes(decoder, 4, &part, error);
    if (kind != UINT8_MAX || (result == DECODED && load_be32(part.data) != INDEX_RECORD_LENGTH))
        return wal_damaged(decoder, "it holds something that is neither a cell nor an index record", error);
    decoder->entry.index_records += depth != DEPTH_SKIP;
    for (int i = 0; i < 2 && result == DECODED; i++)
        result = take_prefixed(decoder, true, &part, error);
    return result;
}

enum decoded wal_decode_compressed(struct wal_decoder *decoder, uint64_t count, enum wal_depth depth,
                                   struct error *error) {
    wal_entry_clear(&decoder->entry);
    decoder->expanded = 0;
    decoder->last_row = (struct bytes){};
    enum decoded result = DECODED;
    for (; count && result == DECODED; count--)
        result = decoder->format.indexed ? take_indexed(decoder, depth, error) : take_cell(decoder, depth, error);
    return result;
}
