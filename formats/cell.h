/* HBase's cells and rows. Cells borrow their bytes from whatever read them. */
#pragma once

#include "formats/base/bytes.h"
#include "formats/base/vector.h"

enum cell_type {
    CELL_PUT = 4,
    CELL_DELETE = 8,                 /* hides its column at its timestamp */
    CELL_DELETE_FAMILY_VERSION = 10, /* hides every column of its family at its timestamp */
    CELL_DELETE_COLUMN = 12,         /* hides its column up to its timestamp */
    CELL_DELETE_FAMILY = 14,         /* hides every column of its family up to its timestamp */
};

enum { ROW_KEY_MAX_SIZE = 32767, CELL_MAX_SIZE = 256 << 20, ROW_MAX_SIZE = 1 << 30 /* as row_memory counts */ };

struct cell {
    struct bytes family, qualifier, value;
    const uint8_t *tags_data; /* see cell_tags; apart from its size, which fits where there would be padding */
    int64_t timestamp;
    uint64_t sequence; /* the id of the write that made it; 0 if the file has forgotten it */
    uint32_t origin;   /* whatever the reader was told to stamp, to tell merged inputs apart */
    uint8_t type;      /* enum cell_type */
    uint16_t tags_size;
};

/* Uncompressed: each a u16 length that counts the type, a u8 type, and bytes. */
static inline struct bytes cell_tags(const struct cell *cell) {
    return (struct bytes){cell->tags_data, cell->tags_size};
}

/* HBase allows them at most UINT16_MAX bytes, which readers check. */
static inline void cell_set_tags(struct cell *cell, struct bytes tags) {
    cell->tags_data = tags.data;
    cell->tags_size = (uint16_t)tags.size;
}

/* Cells with one row key, in the order of cell_compare. Owns the array, but none of the bytes. */
struct row {
    struct bytes key;
    VECTOR(struct cell) cells;
    size_t held; /* the bytes that its readers have copied for it; meaningless without cells */
    /* Known to hold only puts without tags, one for each column, as most rows do: none hides another. Whoever adds
     * cells keeps this true. */
    bool plain;
};

static inline void row_clear(struct row *row) {
    row->cells.count = 0;
    row->plain = false;
}

static inline size_t row_memory(const struct row *row) {
    return row->held + row->cells.count * sizeof(struct cell);
}

/* From `from` up to but not including `to`. An empty bound is open. */
struct key_range {
    struct bytes from, to;
};

static inline bool key_range_ends_after(struct key_range range, struct bytes key) {
    return !range.to.size || bytes_compare(key, range.to) < 0;
}

static inline bool key_range_holds(struct key_range range, struct bytes key) {
    return bytes_compare(key, range.from) >= 0 && key_range_ends_after(range, key);
}

static inline bool key_ranges_overlap(struct key_range a, struct key_range b) {
    return key_range_ends_after(a, b.from) && key_range_ends_after(b, a.from);
}

/* The keys that two overlapping ranges both hold. */
static inline struct key_range key_ranges_shared(struct key_range a, struct key_range b) {
    return (struct key_range){bytes_compare(a.from, b.from) > 0 ? a.from : b.from,
                              b.to.size && key_range_ends_after(a, b.to) ? b.to : a.to};
}

static inline struct cell cell_marker(enum cell_type type, struct bytes family, struct bytes qualifier,
                                      int64_t timestamp) {
    return (struct cell){family, qualifier, {nullptr, 0}, nullptr, timestamp, 0, 0, (uint8_t)type, 0};
}

static inline bool cell_type_is_valid(unsigned type) {
    return type == CELL_PUT || (type >= CELL_DELETE && type <= CELL_DELETE_FAMILY && type % 2 == 0);
}

[[gnu::always_inline]] static inline int cell_compare_columns(const struct cell *a, const struct cell *b) {
    if (!bytes_equal(a->family, b->family))
        return bytes_compare(a->family, b->family);
    if (a->qualifier.size == 2 && b->qualifier.size == 2) /* as Phoenix encodes them by default */
        return load_be16(a->qualifier.data) - load_be16(b->qualifier.data);
    return bytes_compare(a->qualifier, b->qualifier);
}

/* HBase's order within a row: by column, then the newest first, markers before puts, and the latest write first. */
[[gnu::always_inline]] static inline int cell_compare(const struct cell *a, const struct cell *b) {
    int order = cell_compare_columns(a, b);
    if (order)
        return order;
    if (a->timestamp != b->timestamp)
        return COMPARE(b->timestamp, a->timestamp);
    return a->type != b->type ? COMPARE(b->type, a->type) : COMPARE(b->sequence, a->sequence);
}

/* The position of the row's first cell that is not before this column. */
static inline size_t row_seek(const struct row *row, struct bytes family, struct bytes qualifier) {
    const struct cell sought = {.family = family, .qualifier = qualifier};
    size_t low = 0;
    for (size_t high = row->cells.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (cell_compare_columns(&row->cells.items[middle], &sought) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

[[gnu::always_inline]] static inline bool cell_is_in(const struct cell *cell, struct bytes family,
                                                     struct bytes qualifier) {
    return bytes_equal(cell->qualifier, qualifier) && bytes_equal(cell->family, family);
}

/* The first cell of this column, or NULL. */
static inline const struct cell *row_find(const struct row *row, struct bytes family, struct bytes qualifier) {
    enum { FEW = 8 }; /* are quicker to test for equality in turn */
    size_t at = row->cells.count > FEW ? row_seek(row, family, qualifier) : 0;
    for (size_t end = MIN(row->cells.count, at + FEW); at < end; at++) {
        if (cell_is_in(&row->cells.items[at], family, qualifier))
            return &row->cells.items[at];
    }
    return nullptr;
}

/* Phoenix keeps local indexes in the data table, in families of their own. */
static inline bool family_is_local_index(struct bytes family) {
    return bytes_start_with(family, BYTES("L#"));
}
