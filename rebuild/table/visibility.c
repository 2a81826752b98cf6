#include "rebuild/table/visibility.h"

/* The markers met so far in one family. They sort before the puts that they hide: family markers have the empty
 * qualifier, and within a column the newest comes first. */
struct markers {
    bool family_deleted, column_deleted, version_deleted;
    int64_t family_until, version;
    VECTOR(int64_t) family_versions; /* newest first */
};

static void note_marker(struct markers *markers, const struct cell *cell) {
    switch (cell->type) {
    case CELL_DELETE_FAMILY:
        if (!markers->family_deleted)
            markers->family_until = cell->timestamp;
        markers->family_deleted = true;
        break;
    case CELL_DELETE_FAMILY_VERSION:
        *vector_add(&markers->family_versions) = cell->timestamp;
        break;
    case CELL_DELETE_COLUMN:
        markers->column_deleted = true;
        break;
    default:
        markers->version_deleted = true;
        markers->version = cell->timestamp;
    }
}

static bool is_hidden(const struct markers *markers, int64_t timestamp) {
    return markers->column_deleted || (markers->family_deleted && timestamp <= markers->family_until) ||
           (markers->version_deleted && timestamp == markers->version) ||
           (markers->family_versions.count &&
            bsearch(&timestamp, markers->family_versions.items, markers->family_versions.count, sizeof timestamp,
                    compare_newest_first));
}

/* `to` may be `from`, and otherwise has room for its cells. */
static inline void keep_visible(struct row *to, const struct row *from, bool every_version, uint32_t ignored_origins) {
    struct markers markers = {};
    struct cell *kept = to->cells.items;
    const struct cell *first = from->cells.items;
    const struct cell *end = first + from->cells.count;
    size_t tagged = 0;
    for (const struct cell *cell = first; cell < end; cell++) {
        /* Cells only move to lower places, so the one before is still there. */
        if (cell == first || !bytes_equal(cell->family, cell[-1].family)) {
            markers.family_deleted = markers.column_deleted = markers.version_deleted = false;
            markers.family_versions.count = 0;
        } else if (!bytes_equal(cell->qualifier, cell[-1].qualifier)) {
            markers.column_deleted = markers.version_deleted = false;
        }
        if (cell->origin & ignored_origins)
            continue;
        if (cell->type != CELL_PUT) {
            note_marker(&markers, cell);
        } else if (!is_hidden(&markers, cell->timestamp)) {
            /* A put that is kept hides its equals, or all that are older. */
            markers.version_deleted = true;
            markers.version = cell->timestamp;
            markers.column_deleted = !every_version;
            tagged |= cell->tags_size;
            if (kept != cell)
                *kept = *cell;
            kept++;
        }
    }
    to->cells.count = (size_t)(kept - to->cells.items);
    to->plain = !every_version && !tagged;
    if (markers.family_versions.items)
        vector_free(&markers.family_versions);
}

void row_keep_unhidden(struct row *row) {
    if (!row->plain)
        keep_visible(row, row, true, 0);
}

void row_keep_newest(struct row *row) {
    if (!row->plain)
        keep_visible(row, row, false, 0);
}

void row_copy_newest(struct row *to, const struct row *from, uint32_t ignored_origins) {
    to->key = from->key;
    to->cells.count = 0;
    vector_reserve(&to->cells, from->cells.count);
    keep_visible(to, from, false, ignored_origins);
}

void row_drop_older_than(struct row *row, int64_t timestamp) {
    row_keep_if(row, cell, cell->timestamp >= timestamp);
}

void row_drop_older_than_column(struct row *row, struct bytes family, struct bytes qualifier) {
    const struct cell *cell = row_find(row, family, qualifier);
    if (cell)
        row_drop_older_than(row, cell->timestamp);
}

int64_t row_newest_timestamp(const struct row *row) {
    int64_t newest = INT64_MIN;
    vector_each (cell, &row->cells)
        newest = MAX(newest, cell->timestamp);
    return newest;
}

void row_copy(struct row *to, const struct row *from) {
    to->key = from->key;
    to->cells.count = 0;
    vector_reserve(&to->cells, from->cells.count);
    to->plain = from->plain;
    vector_each (cell, &from->cells)
        to->cells.items[to->cells.count++] = *cell;
}
