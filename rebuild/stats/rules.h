/* Which cells UPDATE STATISTICS counts in one HBase table. It counts what its scan returns, and that differs between
 * Phoenix's releases and between kinds of table. docs/guide-posts.md has the table. */
#pragma once

#include "formats/cell.h"

enum { DEFAULT_GUIDE_POST_WIDTH = 300 << 20 };

struct family_rules {
    struct bytes name;
    bool unscanned;        /* Phoenix's table has no such family, so it gets only the empty marker */
    uint32_t versions;     /* of each column */
    uint32_t min_versions; /* counted even if expired */
    int64_t expired_before;
};

struct count_rules {
    uint64_t width;                       /* 0 turns statistics off */
    VECTOR(struct family_rules) families; /* sorted by name; cells of others are not counted */
    struct bytes empty_family, empty_qualifier;
    /* A consistent index is read through Phoenix's checker. */
    bool checked;
    bool newest_write_only; /* only the cells with the row's highest timestamp */
    bool hides_empty_cell;  /* unless it is the only one */
    int64_t rows_expired_before;
};

/* Leaves the cells that count, of all that a row stores. Returns false for an unverified row, which the checker would
 * repair. */
bool count_rules_apply(const struct count_rules *rules, struct row *row);

/* The size that Phoenix counts: that of a KeyValue. */
static inline uint64_t counted_size(struct bytes key, const struct cell *cell) {
    enum { LENGTHS_TIME_AND_TYPE = 4 + 4 + 2 + 1 + 8 + 1, TAGS_LENGTH = 2 };
    return LENGTHS_TIME_AND_TYPE + key.size + cell->family.size + cell->qualifier.size + cell->value.size +
           (cell->tags_size ? TAGS_LENGTH + cell->tags_size : 0);
}

/* One family's cells in a row. */
struct family_run {
    size_t family; /* its position in the rules */
    const struct cell *start, *end;
};

/* Steps through the families that are in both the row and the rules. Start with a zeroed run. */
bool next_family_run(const struct count_rules *rules, const struct row *row, struct family_run *run);

/* The same for a row that has been through count_rules_apply, and so has no others. */
static inline bool next_counted_run(const struct count_rules *rules, const struct row *row, struct family_run *run) {
    if (rules->families.count > 1) {
        struct family_run next = *run; /* so that the caller's can stay in registers */
        bool found = next_family_run(rules, row, &next);
        *run = next;
        return found;
    }
    if (run->end || !row->cells.count)
        return false;
    *run = (struct family_run){0, row->cells.items, row->cells.items + row->cells.count};
    return true;
}
