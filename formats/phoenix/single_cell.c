/*     values   element 0 is "x", and column number n is element n - 10
 *     offsets  one per element, negated if it is absent: int16 if the last one fits, else int32
 *     int32    where the offsets start
 *     int32    the count of elements, negated if the offsets are int32
 *     version  03, or 02 if each run of NULLs before a value is marked by 00 and its length */
#include "formats/phoenix/single_cell.h"

#include <stdlib.h>

enum { TRAILER_SIZE = 9, MARKS_NULLS = 2, CURRENT_VERSION = 3, RESERVED_NUMBERS = 10, LONGEST_RUN = 255 };

bool single_cell_position(int encoding, struct bytes qualifier, uint32_t *position) {
    if (encoding < 1 || encoding > 4 || qualifier.size != (size_t)encoding)
        return false;
    uint32_t number = 0;
    for (size_t i = 0; i < qualifier.size; i++)
        number = number << 8 | qualifier.data[i];
    if (encoding <= 2)
        number ^= 1U << (8 * encoding - 1);
    *position = number - RESERVED_NUMBERS;
    return number > RESERVED_NUMBERS && *position < SINGLE_CELL_MAX_ELEMENTS;
}

bool single_cell_is_current(struct bytes cell) {
    return cell.size && cell.data[cell.size - 1] == CURRENT_VERSION;
}

static int64_t load_offset(const uint8_t *offsets, bool wide, size_t position) {
    return wide ? (int32_t)load_be32(offsets + 4 * position) : (int16_t)load_be16(offsets + 2 * position);
}

bool single_cell_element(struct bytes cell, uint32_t position, enum single_cell_dialect dialect,
                         struct element *element) {
    *element = (struct element){.present = !cell.size};
    if (cell.size < TRAILER_SIZE)
        return !cell.size;
    const uint8_t *trailer = cell.data + cell.size - TRAILER_SIZE;
    int64_t limit = load_be32(trailer);
    bool wide = trailer[4] & 0x80;
    int64_t count = llabs((int32_t)load_be32(trailer + 4));
    uint8_t version = trailer[8];
    if (limit + count * (wide ? 4 : 2) != trailer - cell.data || (version != MARKS_NULLS && version != CURRENT_VERSION))
        return false;
    const uint8_t *offsets = cell.data + limit;
    int64_t start = position < count ? load_offset(offsets, wide, position) : -1;
    if (start < 0)
        return true;
    int64_t end = position + 1 == count ? limit : llabs(load_offset(offsets, wide, position + 1));
    if (end < start || end > limit)
        return false;
    const uint8_t *value = cell.data + start;
    *element = (struct element){{value, (size_t)(end - start)}, true};
    if (version == MARKS_NULLS && (value[0] == 0x00 || value[0] == 0xFF)) {
        bool follows_null = position && llabs(load_offset(offsets, wide, position - 1)) == start;
        if (dialect == SINGLE_CELL_BEFORE_4_14 || follows_null || (end - start == 2 && value[1] == 0xFF))
            element->bytes.size = 0;
    }
    return true;
}

/* The bytes that mark a run of NULLs. */
static size_t mark_size(size_t nulls, enum single_cell_dialect dialect) {
    return nulls && dialect == SINGLE_CELL_BEFORE_4_14 ? 1 + (nulls + LONGEST_RUN - 1) / LONGEST_RUN : 0;
}

static void store_mark(uint8_t *to, size_t nulls) {
    *to++ = 0;
    for (; nulls >= LONGEST_RUN; nulls -= LONGEST_RUN)
        *to++ = 1;
    if (nulls)
        *to = (uint8_t)~(nulls - 1);
}

static size_t values_size(const struct element *elements, size_t count, enum single_cell_dialect dialect) {
    size_t size = 0;
    for (size_t i = 0, nulls = 0; i < count; i++) {
        size += elements[i].bytes.size ? mark_size(nulls, dialect) + elements[i].bytes.size : 0;
        nulls = elements[i].bytes.size ? 0 : nulls + 1;
    }
    return size;
}

struct bytes single_cell_pack(struct element *elements, size_t count, enum single_cell_dialect dialect,
                              struct arena *arena) {
    elements[0] = (struct element){BYTES("x"), true};
    size_t limit = values_size(elements, count, dialect);
    struct element last = elements[count - 1];
    bool wide = limit - last.bytes.size > (size_t)INT16_MAX + !last.present;
    size_t size = limit + count * (wide ? 4 : 2) + TRAILER_SIZE;
    uint8_t *cell = arena_take(arena, size);
    for (size_t i = 0, at = 0, nulls = 0; i < count; i++) {
        struct bytes value = elements[i].bytes;
        if (value.size && mark_size(nulls, dialect)) {
            store_mark(cell + at, nulls);
            at += mark_size(nulls, dialect);
        }
        uint32_t offset = (uint32_t)(elements[i].present ? at : -at);
        if (wide)
            store_be32(cell + limit + 4 * i, offset);
        else
            store_be16(cell + limit + 2 * i, (uint16_t)offset);
        bytes_copy(cell + at, value);
        at += value.size;
        nulls = value.size ? 0 : nulls + 1;
    }
    store_be32(cell + size - TRAILER_SIZE, (uint32_t)limit);
    store_be32(cell + size - TRAILER_SIZE + 4, (uint32_t)(wide ? -count : count));
    cell[size - 1] = dialect == SINGLE_CELL_BEFORE_4_14 ? MARKS_NULLS : CURRENT_VERSION;
    return (struct bytes){cell, size};
}
