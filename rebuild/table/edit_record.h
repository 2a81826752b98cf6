/* The cells that one write gave one row, as the payload of a record in the sorter:
 *
 *     varint sequence id, varint origin of the first cell, then for each cell:
 *     u8 type and flags, [family], qualifier, [i64 timestamp], value, [tags]
 *
 * Strings have a varint length. Cells are in the order of cell_compare, and each one's origin is one below the last's.
 */
#pragma once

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
           cell->tags_size;
}

static inline uint8_t *edit_store_header(uint8_t *to, uint64_t sequence, uint32_t origin) {
    return varint_store(varint_store(to, sequence), origin);
}

/* `previous` is the cell stored before it in this record if that is of its family, or else NULL. */
static inline uint8_t *edit_store_cell(uint8_t *to, const struct cell *cell, const struct cell *previous,
                                       bool superseded) {
    bool new_timestamp = !previous || cell->timestamp != previous->timestamp;
    *to++ = (uint8_t)(cell->type | (previous ? 0 : EDIT_NEW_FAMILY) | (new_timestamp ? EDIT_NEW_TIMESTAMP : 0) |
                      (cell->tags_size ? EDIT_HAS_TAGS : 0) | (superseded ? EDIT_SUPERSEDED : 0));
    if (!previous)
        to = store_delimited(to, cell->family);
    to = store_delimited(to, cell->qualifier);
    if (new_timestamp) {
        store_be64(to, (uint64_t)cell->timestamp);
        to += sizeof cell->timestamp;
    }
    to = store_delimited(to, cell->value);
    return cell->tags_size ? store_delimited(to, cell_tags(cell)) : to;
}

/* Reads only what this program stored, so it checks nothing. */
struct edit_reader {
    const uint8_t *at, *end; /* there is another cell until they meet */
    struct bytes family;
    int64_t timestamp;
    uint64_t sequence;
    uint32_t origin;
};

static inline void edit_reader_start(struct edit_reader *reader, struct bytes payload) {
    *reader = (struct edit_reader){.at = payload.data, .end = payload.data + payload.size};
    reader->sequence = varint_take(&reader->at);
    reader->origin = (uint32_t)varint_take(&reader->at);
}

/* Returns the cell's flags. The caller may then put an equal copy in place of a new family. */
static inline uint8_t edit_begin_cell(struct edit_reader *reader) {
    uint8_t flags = *reader->at++;
    if (flags & EDIT_NEW_FAMILY)
        reader->family = delimited_take(&reader->at);
    return flags;
}

static inline void edit_finish_cell(struct edit_reader *reader, uint8_t flags, struct cell *cell) {
    cell->family = reader->family;
    cell->qualifier = delimited_take(&reader->at);
    if (flags & EDIT_NEW_TIMESTAMP) {
        reader->timestamp = (int64_t)load_be64(reader->at);
        reader->at += sizeof reader->timestamp;
    }
    cell->value = delimited_take(&reader->at);
    cell_set_tags(cell, __builtin_expect(flags & EDIT_HAS_TAGS, 0) ? delimited_take(&reader->at) : (struct bytes){});
    cell->timestamp = reader->timestamp;
    cell->sequence = reader->sequence;
    cell->origin = reader->origin-- | (flags & EDIT_SUPERSEDED ? ORIGIN_SUPERSEDED : 0);
    cell->type = flags & EDIT_TYPE_MASK;
}
