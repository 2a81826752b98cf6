#include "rebuild/run/timeline.h"

#include "rebuild/table/history.h"
#include "rebuild/table/visibility.h"

static int64_t position_of(const struct cell *cell, enum timeline_order order) {
    return order == BY_TIMESTAMP ? cell->timestamp : (int64_t)MIN(cell->sequence, INT64_MAX);
}

static int compare_events(const void *a, const void *b) {
    const struct timeline_event *first = a;
    const struct timeline_event *second = b;
    return first->when != second->when ? COMPARE(first->when, second->when) : COMPARE(first->cell, second->cell);
}

static int compare_timestamps(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void sort_events(struct timeline *timeline) {
    enum { FEW = 32 };
    struct timeline_event *events = timeline->events.items;
    if (timeline->events.count > FEW) {
        vector_sort(&timeline->events, compare_events);
        return;
    }
    for (size_t i = 1; i < timeline->events.count; i++) {
        struct timeline_event moved = events[i];
        size_t at = i;
        for (; at && events[at - 1].when > moved.when; at--)
            events[at] = events[at - 1];
        events[at] = moved;
    }
}

void timeline_start(struct timeline *timeline, const struct row *row, enum timeline_order order) {
    int64_t first = INT64_MAX;
    timeline->deleted_versions.count = 0;
    vector_each (cell, &row->cells) {
        if (cell->origin & ORIGIN_IN_WINDOW)
            first = MIN(first, position_of(cell, order));
        if (cell->type == CELL_DELETE || cell->type == CELL_DELETE_FAMILY_VERSION)
            *vector_add(&timeline->deleted_versions) = cell->timestamp;
    }
    vector_sort(&timeline->deleted_versions, compare_timestamps);
    timeline->past.key = timeline->step.key = row->key;
    timeline->past.cells.count = timeline->step.cells.count = timeline->events.count = timeline->next = 0;
    timeline->past_newest = timeline->step_newest = timeline->step_oldest = INT64_MIN;
    vector_reserve(&timeline->past.cells, row->cells.count);
    vector_reserve(&timeline->events, row->cells.count);
    vector_each (cell, &row->cells) {
        int64_t when = position_of(cell, order);
        if (when >= first) {
            timeline->events.items[timeline->events.count++] = (struct timeline_event){when, cell};
        } else {
            timeline->past.cells.items[timeline->past.cells.count++] = *cell;
            timeline->past_newest = MAX(timeline->past_newest, cell->timestamp);
        }
    }
    sort_events(timeline);
}

static bool is_permanent(const struct timeline *timeline, const struct cell *put) {
    return !timeline->deleted_versions.count ||
           !bsearch(&put->timestamp, timeline->deleted_versions.items, timeline->deleted_versions.count,
                    sizeof put->timestamp, compare_timestamps);
}

/* Only the newest cell of each kind in a column matters, unless a marker of one version can bring an older one back.
 * Dropping the rest keeps a row with a million versions from taking their square. */
static void forget_old_versions(struct timeline *timeline) {
    struct cell *cells = timeline->past.cells.items;
    size_t kept = 0;
    unsigned settled = 0; /* a bit for each type */
    for (size_t i = 0; i < timeline->past.cells.count; i++) {
        if (kept && cell_compare_columns(&cells[kept - 1], &cells[i]))
            settled = 0;
        unsigned type = cells[i].type;
        if (settled & 1U << type)
            continue;
        if (type == CELL_DELETE_COLUMN || type == CELL_DELETE_FAMILY)
            settled |= 1U << type;
        else if (type == CELL_PUT && is_permanent(timeline, &cells[i]))
            settled |= 1U << CELL_PUT | 1U << CELL_DELETE;
        cells[kept++] = cells[i];
    }
    timeline->past.cells.count = kept;
}

void timeline_apply(struct timeline *timeline) {
    if (!timeline->step.cells.count)
        return;
    row_sorter_break(&timeline->sorter, timeline->past.cells.count);
    vector_each (cell, &timeline->step.cells)
        *vector_add(&timeline->past.cells) = *cell;
    row_sort(&timeline->sorter, &timeline->past);
    forget_old_versions(timeline);
    timeline->past_newest = MAX(timeline->past_newest, timeline->step_newest);
    timeline->step.cells.count = 0;
}

bool timeline_advance(struct timeline *timeline) {
    if (timeline->next == timeline->events.count)
        return false;
    timeline_apply(timeline);
    const struct timeline_event *events = timeline->events.items;
    int64_t when = events[timeline->next].when;
    timeline->step_newest = timeline->step_oldest = events[timeline->next].cell->timestamp;
    for (; timeline->next < timeline->events.count && events[timeline->next].when == when; timeline->next++) {
        const struct cell *cell = events[timeline->next].cell;
        *vector_add(&timeline->step.cells) = *cell;
        timeline->step_newest = MAX(timeline->step_newest, cell->timestamp);
        timeline->step_oldest = MIN(timeline->step_oldest, cell->timestamp);
    }
    return true;
}

void timeline_free(struct timeline *timeline) {
    vector_free(&timeline->past.cells);
    vector_free(&timeline->step.cells);
    vector_free(&timeline->events);
    vector_free(&timeline->deleted_versions);
    row_sorter_free(&timeline->sorter);
}
