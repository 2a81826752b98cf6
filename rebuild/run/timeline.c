#include "rebuild/run/timeline.h"

#include "rebuild/table/history.h"
#include "rebuild/table/visibility.h"

static int64_t position_of(const struct cell *cell, enum timeline_order order) {
    return order == BY_TIMESTAMP ? cell->timestamp : (int64_t)MIN(cell->sequence, INT64_MAX);
}

static int64_t time_of(const struct timeline *timeline, uint32_t event) {
    return position_of(&timeline->cells[event], timeline->order);
}

static int compare_events(const void *a, const void *b, void *timeline) {
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    int order = COMPARE(time_of(timeline, first), time_of(timeline, second));
    return order ? order : COMPARE(first, second);
}

static void sort_events(struct timeline *timeline) {
    enum { FEW = 32 };
    uint32_t *events = timeline->events.items;
    if (timeline->events.count > FEW) {
        qsort_r(events, timeline->events.count, sizeof *events, compare_events, timeline);
        return;
    }
    for (size_t i = 1; i < timeline->events.count; i++) {
        uint32_t moved = events[i];
        size_t at = i;
        for (; at && time_of(timeline, events[at - 1]) > time_of(timeline, moved); at--)
            events[at] = events[at - 1];
        events[at] = moved;
    }
}

void timeline_start(struct timeline *timeline, const struct row *row, enum timeline_order order) {
    const struct cell *cells = row->cells.items;
    size_t count = row->cells.count;
    int64_t first = INT64_MAX;
    timeline->deleted_versions.count = 0;
    for (const struct cell *cell = cells; cell < cells + count; cell++) {
        int64_t when = position_of(cell, order);
        first = MIN(first, cell->origin & ORIGIN_IN_WINDOW ? when : INT64_MAX);
        if (cell->type == CELL_DELETE || cell->type == CELL_DELETE_FAMILY_VERSION)
            *vector_add(&timeline->deleted_versions) = cell->timestamp;
    }
    vector_sort(&timeline->deleted_versions, compare_newest_first);
    timeline->cells = cells;
    timeline->order = order;
    timeline->past.key = timeline->step.key = row->key;
    timeline->past.cells.count = timeline->step.cells.count = timeline->events.count = timeline->next = 0;
    timeline->step_newest = timeline->step_oldest = INT64_MIN;
    vector_reserve(&timeline->past.cells, count);
    vector_reserve(&timeline->events, count);
    struct cell *past = timeline->past.cells.items;
    uint32_t *event = timeline->events.items;
    int64_t newest = INT64_MIN;
    for (uint32_t place = 0; place < count; place++) {
        if (position_of(&cells[place], order) >= first) {
            *event++ = place;
        } else {
            *past++ = cells[place];
            newest = MAX(newest, cells[place].timestamp);
        }
    }
    timeline->past_newest = newest;
    timeline->past.cells.count = (size_t)(past - timeline->past.cells.items);
    timeline->events.count = (size_t)(event - timeline->events.items);
    sort_events(timeline);
}

static bool is_permanent(const struct timeline *timeline, const struct cell *put) {
    return !timeline->deleted_versions.count ||
           !bsearch(&put->timestamp, timeline->deleted_versions.items, timeline->deleted_versions.count,
                    sizeof put->timestamp, compare_newest_first);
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
    const uint32_t *event = timeline->events.items + timeline->next;
    const uint32_t *end = timeline->events.items + timeline->events.count;
    int64_t newest = INT64_MIN;
    int64_t oldest = INT64_MAX;
    for (int64_t when = time_of(timeline, *event); event < end && time_of(timeline, *event) == when; event++) {
        const struct cell *cell = &timeline->cells[*event];
        *vector_add(&timeline->step.cells) = *cell;
        newest = MAX(newest, cell->timestamp);
        oldest = MIN(oldest, cell->timestamp);
    }
    timeline->next = (size_t)(event - timeline->events.items);
    timeline->step_newest = newest;
    timeline->step_oldest = oldest;
    return true;
}

void timeline_free(struct timeline *timeline) {
    vector_free(&timeline->past.cells);
    vector_free(&timeline->step.cells);
    vector_free(&timeline->events);
    vector_free(&timeline->deleted_versions);
    row_sorter_free(&timeline->sorter);
}
