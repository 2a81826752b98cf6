#include "rebuild/table/flushes.h"

/* A recovery flushes without a marker, and then opens the region. */
static void add_flushes(struct region *region, const struct region_log *log) {
    vector_each (marker, &log->markers) {
        if (marker->kind == MARKER_FLUSH_START || marker->kind == MARKER_OPEN)
            *vector_add(&region->flushes) = marker->sequence;
        else if (marker->kind == MARKER_COMPACTION)
            region->last_compaction = MAX(region->last_compaction, marker->sequence);
    }
}

static int compare_sequences(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void table_find_flushes(struct table *table) {
    vector_each (region, &table->regions) {
        add_flushes(region, &region->log);
        vector_each (ancestor, &table->ancestors) {
            if (key_ranges_overlap(ancestor->info.range, region->info.range))
                add_flushes(region, &ancestor->log);
        }
        vector_sort(&region->flushes, compare_sequences);
    }
}

static bool flushed_between(const struct region *region, uint64_t after, uint64_t before) {
    size_t low = 0;
    for (size_t high = region->flushes.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (region->flushes.items[middle] <= after)
            low = middle + 1;
        else
            high = middle;
    }
    return low < region->flushes.count && region->flushes.items[low] < before;
}

/* The ids of the last markers to hide a column at one timestamp, or 0. */
struct hiding {
    int64_t timestamp;
    uint64_t with_older, alone;
};

static void note_marker(struct hiding *hiding, const struct cell *marker) {
    if (marker->type == CELL_DELETE_COLUMN || marker->type == CELL_DELETE_FAMILY)
        hiding->with_older = MAX(hiding->with_older, marker->sequence);
    else if (marker->timestamp == hiding->timestamp)
        hiding->alone = MAX(hiding->alone, marker->sequence);
}

/* `family` is the family's first cell, where its markers stand. */
static bool column_depends(const struct region *region, const struct cell *family, const struct cell *cell,
                           const struct cell *end) {
    struct hiding hiding = {};
    bool uncovers = false;
    for (; cell < end; cell++) {
        if (cell->timestamp != hiding.timestamp)
            hiding = (struct hiding){cell->timestamp, hiding.with_older, 0};
        for (; family < end && !family->qualifier.size && family->timestamp >= cell->timestamp; family++) {
            if (family->type == CELL_DELETE_FAMILY || family->type == CELL_DELETE_FAMILY_VERSION)
                note_marker(&hiding, family);
        }
        if (cell->type != CELL_PUT) {
            note_marker(&hiding, cell);
            continue;
        }
        uint64_t hidden_by = MAX(hiding.with_older, hiding.alone);
        if (!hidden_by)
            return uncovers;
        if (flushed_between(region, hidden_by, MIN(cell->sequence, region->last_compaction)))
            return true;
        uncovers = uncovers || flushed_between(region, cell->sequence, hiding.alone);
    }
    return false;
}

bool row_depends_on_flushes(const struct row *row, const struct region *region) {
    const struct cell *family = row->cells.items;
    const struct cell *column = family;
    for (size_t end = 1; end <= row->cells.count; end++) {
        const struct cell *next = row->cells.items + end;
        if (end < row->cells.count && cell_is_in(next, column->family, column->qualifier))
            continue;
        family = bytes_equal(family->family, column->family) ? family : column;
        if (column_depends(region, family, column, next))
            return true;
        column = next;
    }
    return false;
}
