#include "rebuild/table/expiry.h"

#include "rebuild/table/history.h"
#include "rebuild/table/tags.h"
#include "rebuild/table/visibility.h"

struct expiry expiry_of(const struct table_descriptor *descriptor, struct bytes row_family,
                        struct bytes row_qualifier) {
    struct expiry expiry = {.row_family = row_family, .row_qualifier = row_qualifier};
    for (size_t i = 0; descriptor && i < descriptor->families.count; i++) {
        const struct family_descriptor *family = &descriptor->families.items[i];
        /* In seconds. The largest int, like -1, means for ever. */
        int64_t seconds = settings_number(family->settings, "TTL", INT32_MAX);
        if (seconds >= 0 && seconds < INT32_MAX)
            *vector_add(&expiry.families) = (struct family_life){
                family->name, seconds * 1000, settings_number(family->settings, "MIN_VERSIONS", 0) > 0};
    }
    return expiry;
}

void expiry_free(struct expiry *expiry) {
    vector_free(&expiry->families);
}

static const struct family_life *life_of(const struct expiry *expiry, struct bytes family) {
    vector_each (life, &expiry->families) {
        if (bytes_equal(life->family, family))
            return life;
    }
    return NULL;
}

static bool is_older_than(int64_t timestamp, int64_t now, int64_t time_to_live) {
    return timestamp < now && (uint64_t)now - (uint64_t)timestamp > (uint64_t)MAX(time_to_live, 0);
}

static bool is_expired(const struct cell *cell, const struct family_life *life, int64_t now) {
    struct bytes own;
    if (cell_find_tag(cell, TAG_TIME_TO_LIVE, &own) && own.size == sizeof(int64_t) &&
        is_older_than(cell->timestamp, now, (int64_t)load_be64(own.data)))
        return true;
    return life && !life->keeps_newest && is_older_than(cell->timestamp, now, life->time_to_live);
}

/* A row lives as long as its writes follow each other within the TTL. Cells from before a longer pause had expired
 * when the row was written again, and stay so (TTLRegionScanner). */
static void expire_whole_row(struct row *row, const struct cell *renewal, int64_t time_to_live, int64_t now) {
    int64_t oldest = renewal->timestamp;
    vector_each (cell, &row->cells)
        oldest = MIN(oldest, cell->timestamp);
    if (is_older_than(renewal->timestamp, now, time_to_live))
        row->cells.count = 0;
    if (!row->cells.count || !is_older_than(oldest, row_newest_timestamp(row), time_to_live))
        return;
    VECTOR(int64_t) writes = {0};
    vector_each (cell, &row->cells) {
        if (cell == row->cells.items || cell_compare_columns(cell, cell - 1) || !cell_compare_columns(cell, renewal))
            *vector_add(&writes) = cell->timestamp;
    }
    vector_sort(&writes, compare_newest_first);
    for (size_t i = 1; i < writes.count; i++) {
        if (is_older_than(writes.items[i], writes.items[i - 1], time_to_live)) {
            row_drop_older_than(row, writes.items[i - 1]);
            break;
        }
    }
    vector_free(&writes);
}

static bool may_expire(const struct row *row, const struct expiry *expiry) {
    size_t tagged = 0;
    for (size_t i = 0; !row->plain && i < row->cells.count; i++)
        tagged |= row->cells.items[i].tags.size;
    return tagged || expiry->families.count;
}

void row_keep_current(struct row *row, const struct expiry *expiry, int64_t now) {
    if (may_expire(row, expiry)) {
        row_keep_unhidden(row);
        const struct family_life *whole = expiry->row_family.size ? life_of(expiry, expiry->row_family) : NULL;
        const struct cell *renewal = whole ? row_find(row, expiry->row_family, expiry->row_qualifier) : NULL;
        if (renewal)
            expire_whole_row(row, renewal, whole->time_to_live, now);
        row_keep_if(row, cell, !is_expired(cell, renewal ? NULL : life_of(expiry, cell->family), now));
    }
    row_keep_newest(row);
}

static void copy_current(struct row *to, const struct row *from, uint32_t ignored_origins, const struct expiry *expiry,
                         int64_t now) {
    bool expires = may_expire(from, expiry);
    row_copy_visible(to, from, expires, ignored_origins);
    if (expires)
        row_keep_current(to, expiry, now);
}

void row_copy_current(struct row *to, const struct row *history, const struct expiry *expiry, int64_t now) {
    copy_current(to, history, ORIGIN_SUPERSEDED, expiry, now);
}

void row_copy_state(struct row *to, const struct row *cells, const struct expiry *expiry, int64_t now) {
    copy_current(to, cells, 0, expiry, now);
}
