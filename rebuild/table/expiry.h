/* Time to live: what readers no longer see of a row. */
#pragma once

#include "formats/cell.h"
#include "formats/hbase/descriptor.h"

struct family_life {
    struct bytes family;
    int64_t time_to_live; /* milliseconds */
    bool keeps_newest;    /* MIN_VERSIONS */
};

struct expiry {
    VECTOR(struct family_life) families; /* only those with a TTL */
    /* Where rows expire whole, as from Phoenix 5.2, the column that every write renews; otherwise empty. */
    struct bytes row_family, row_qualifier;
    /* Up to 5.2.1, delete markers and the puts that they hide keep such a row alive. 5.2.2 has the same catalog. */
    bool markers_may_count;
};

/* `descriptor` may be NULL. Borrows from it. */
struct expiry expiry_of(const struct table_descriptor *descriptor, struct bytes row_family, struct bytes row_qualifier);
void expiry_free(struct expiry *expiry);

/* Leaves what a reader sees at this time: the newest put of each column that is neither hidden nor expired.
 * Returns false if a reader for which markers count would see more. */
bool row_keep_current(struct row *row, const struct expiry *expiry, int64_t now);
