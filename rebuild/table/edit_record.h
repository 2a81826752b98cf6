/* The cells that one write gave one row, as the payload of a record in the sorter:
 *
 *     varint sequence id, varint origin of the first cell, then for each cell:
 *     u8 type and flags, [family], qualifier, [i64 timestamp], value, [tags]
 *
 * Strings have a varint length. Each cell's origin is one above the last's, so that the later of two equal keys wins.
 */
#pragma once

#include "formats/base/scanner.h"
#include "formats/base/varint.h"
#include "rebuild/table/history.h"

enum {
    EDIT_TYPE_MASK = 0x0F,
    EDIT_NEW_FAMILY = 0x10,
    EDIT_NEW_TIMESTAMP = 0x20,
    EDIT_HAS_TAGS = 0x40,
    EDIT_SUPERSEDED = 0x80,
    EDIT_HEADER_ROOM = 2 * VARINT_MAX_SIZE,
};

static inline size_t edit_cell_room(const struct cell *cell) {
    return 1 + 4 * VARINT_MAX_SIZE + sizeof(int64_t) + cell->family.size + cell->qualifier.size + cell->value.size +
           cell->tags.size;
}

static inline uint8_t *edit_store_header(uint8_t *to, uint64_t sequence, uint32_t origin) {
    return varint_store(varint_store(to, sequence), origin);
}

/* `previous` is the cell stored before it in this record, or NULL. */
static inline uint8_t *edit_store_cell(uint8_t *to, const struct cell *cell, const struct cell *previous,
                                       bool superseded) {
    bool new_family = !previous || !bytes_equal(cell->family, previous->family);
    bool new_timestamp = !previous || cell->timestamp != previous->timestamp;
    *to++ = (uint8_t)(cell->type | (new_family ? EDIT_NEW_FAMILY : 0) | (new_timestamp ? EDIT_NEW_TIMESTAMP : 0) |
                      (cell->tags.size ? EDIT_HAS_TAGS : 0) | (superseded ? EDIT_SUPERSEDED : 0));
    if (new_family)
        to = store_delimited(to, cell->family);
    to = store_delimited(to, cell->qualifier);
    if (new_timestamp) {
        store_be64(to, (uint64_t)cell->timestamp);
        to += sizeof cell->timestamp;
    }
    to = store_delimited(to, cell->value);
    return cell->tags.size ? store_delimited(to, cell->tags) : to;
}

struct edit_reader {
    struct scanner scanner;
    struct bytes family;
    int64_t timestamp;
    uint64_t sequence;
    uint32_t origin;
};

static inline void edit_reader_start(struct edit_reader *reader, struct bytes payload) {
    reader->scanner = scanner_of(payload);
    reader->sequence = scan_varint(&reader->scanner);
    reader->origin = (uint32_t)scan_varint(&reader->scanner);
}

/* There is another cell while the scanner has bytes left. */
static inline void edit_read_cell(struct edit_reader *reader, struct cell *cell) {
    uint8_t flags = scan_byte(&reader->scanner);
    if (flags & EDIT_NEW_FAMILY)
        reader->family = scan_delimited(&reader->scanner);
    cell->family = reader->family;
    cell->qualifier = scan_delimited(&reader->scanner);
    if (flags & EDIT_NEW_TIMESTAMP)
        reader->timestamp = (int64_t)scan_be64(&reader->scanner);
    cell->value = scan_delimited(&reader->scanner);
    cell->tags = flags & EDIT_HAS_TAGS ? scan_delimited(&reader->scanner) : (struct bytes){0};
    cell->timestamp = reader->timestamp;
    cell->sequence = reader->sequence;
    cell->origin = reader->origin++ | (flags & EDIT_SUPERSEDED ? ORIGIN_SUPERSEDED : 0);
    cell->type = flags & EDIT_TYPE_MASK;
}
