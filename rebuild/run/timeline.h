/* The states that one row went through, from just before a window on. */
#pragma once

#include "rebuild/table/row_sort.h"

/* By arrival is what live maintenance saw. By timestamp is what a rebuild makes of the same cells, as does live
 * maintenance up to Phoenix 4.11 when a write is backdated. */
enum timeline_order { BY_ARRIVAL, BY_TIMESTAMP };

/* Reusable room, and the position. A zeroed one is ready. */
struct timeline {
    struct row past;                               /* the cells so far, in order, markers too */
    struct row step;                               /* the cells of the write that comes next */
    int64_t past_newest, step_newest, step_oldest; /* timestamps; INT64_MIN where there are no cells */
    const struct cell *cells;
    enum timeline_order order;
    VECTOR(uint32_t) events; /* the places of the cells that are not in the first state, in order */
    size_t next;
    VECTOR(int64_t) deleted_versions; /* the timestamps that markers of one version aim at, sorted */
    struct row_sorter sorter;
};

/* Takes a row from table_history_open that was touched in the window, and borrows it. The past is then its state
 * before the first such write. */
void timeline_start(struct timeline *timeline, const struct row *row, enum timeline_order order);
/* Adds the step, if there is one, to the past. */
void timeline_apply(struct timeline *timeline);
/* Applies the step and takes the next. If there is none it returns false, and leaves the step unapplied. */
bool timeline_advance(struct timeline *timeline);
void timeline_free(struct timeline *timeline);
