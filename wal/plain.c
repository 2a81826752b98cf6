/* Cells of an uncompressed segment, borrowed from the window.
 *
 *   cell:          i32 length; i32 key length, i32 value length, key, value; if bytes are left, u16 length and tags
 *   key:           u16 row length, row, u8 family length, family, qualifier, i64 timestamp, u8 type
 *   index record:  i32 -1; the index table's name and a mutation, each after a vlong length (Phoenix's codec only) */
#include "wal/decoder.h"

/* Is what the lengths leave over nothing, or a possible size for tags? */
static inline bool lengths_agree(uint64_t length, const uint8_t *cell) {
    uint64_t key_size = load_be32(cell);
    uint64_t left = length - 8 - key_size - load_be32(cell + 4);
    return key_size > CELL_KEY_OVERHEAD && left != 1 && left <= 2 + TAGS_MAX_SIZE;
}

/* Returns what is wrong with the cell, or NULL. */
[[gnu::always_inline]] static inline const char *take_cell(struct wal_entry *entry, enum wal_depth depth,
                                                           struct bytes stored) {
    if (stored.size < 8 || !lengths_agree(stored.size, stored.data))
        return "a cell's lengths disagree";
    size_t key_size = load_be32(stored.data);
    const uint8_t *key = stored.data + 8;
    struct bytes row = {key + 2, load_be16(key)};
    if (!row.size || row.size > MIN(key_size - CELL_KEY_OVERHEAD, ROW_KEY_MAX_SIZE))
        return "a cell's row has an impossible length";
    struct bytes family = {row.data + row.size + 1, row.data[row.size]};
    size_t column_size = key_size - CELL_KEY_OVERHEAD - row.size;
    if (family.size > MIN(column_size, FAMILY_MAX_SIZE))
        return "a cell's family has an impossible length";
    struct bytes value = {key + key_size, load_be32(stored.data + 4)};
    int64_t timestamp = (int64_t)load_be64(value.data - 9);
    uint8_t type = value.data[-1];
    if (!cell_type_is_valid(type))
        return "a cell's type is unknown";
    struct bytes tags = bytes_after(stored, 8 + key_size + value.size);
    if (__builtin_expect(tags.size > 0, 0)) {
        tags = bytes_after(tags, 2);
        if (load_be16(tags.data - 2) != tags.size || !wal_tags_are_valid(tags))
            return "a cell's tags do not fill their space";
    }

    struct wal_cell *listed = wal_entry_admit(entry, depth, family, timestamp);
    if (listed)
        *listed = (struct wal_cell){row,
                                    {.family = family,
                                     .qualifier = {family.data + family.size, column_size - family.size},
                                     .value = value,
                                     .tags_data = tags.data,
                                     .tags_size = (uint16_t)tags.size,
                                     .timestamp = timestamp,
                                     .sequence = entry->sequence,
                                     .origin = 0, /* with every field named, gcc does not clear the struct first */
                                     .type = type}};
    return nullptr;
}

static inline bool pass_index_record(struct scanner *scanner) {
    for (int part = 0; part < 2; part++) {
        uint64_t size = (uint64_t)scan_vlong(scanner);
        if (!scanner->failed && size - 1 >= CELL_MAX_SIZE)
            return false;
        scan_bytes(scanner, size);
    }
    return true;
}

[[gnu::always_inline]] static inline enum decoded decode_at_hand(struct wal_decoder *decoder, uint64_t count,
                                                                 enum wal_depth depth, struct error *error) {
    struct scanner scanner = scanner_of(wal_window_bytes(&decoder->window));
    wal_entry_clear(&decoder->entry);
    for (; count; count--) {
        uint32_t length = scan_be32(&scanner);
        if (scanner.failed)
            return DECODE_SHORT;
        const char *problem = nullptr;
        if (length == INDEX_RECORD_LENGTH && decoder->format.indexed) {
            decoder->entry.index_records += depth != DEPTH_SKIP;
            if (!pass_index_record(&scanner))
                problem = "an index record has an impossible length";
        } else if (length > CELL_MAX_SIZE) {
            problem = "a cell's length is above the limit of 256 MiB";
        } else if (length <= scanner_left(&scanner)) {
            struct bytes stored = scan_bytes(&scanner, length);
            if (depth != DEPTH_SKIP)
                problem = take_cell(&decoder->entry, depth, stored);
        } else if (scanner_left(&scanner) >= 8 && !lengths_agree(length, scanner.at)) {
            problem = "a cell's lengths disagree";
        } else {
            return DECODE_SHORT;
        }
        if (problem)
            return wal_damaged(decoder, problem, error);
    }
    if (scanner.failed)
        return DECODE_SHORT;
    decoder->window.at = decoder->window.buffer.size - scanner_left(&scanner);
    return DECODED;
}

enum decoded wal_decode_plain(struct wal_decoder *decoder, uint64_t count, enum wal_depth depth, struct error *error) {
    for (;;) {
        /* A skim, which lists nothing, gets a loop of its own from the compiler. */
        enum decoded result = depth == DEPTH_SKIM ? decode_at_hand(decoder, count, DEPTH_SKIM, error)
                                                  : decode_at_hand(decoder, count, depth, error);
        if (result != DECODE_SHORT || wal_window_reaches_end(&decoder->window))
            return result;
        /* Filling moves the bytes, so the entry is decoded afresh. */
        size_t held = wal_window_bytes(&decoder->window).size;
        if (held >= WAL_ENTRY_MAX_SIZE)
            return wal_too_large(decoder, error);
        if (!wal_window_fill(&decoder->window, MIN(2 * held + 1, WAL_ENTRY_MAX_SIZE), error))
            return DECODE_FAILED;
    }
}
