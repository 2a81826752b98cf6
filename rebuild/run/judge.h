/* Compares one index row with what the data wants, and works out the cells that would make it so. It follows the rules
 * for a cluster that goes on running: a cell newer than the data is not judged, and nothing is stamped later than it
 * takes to win. */
#pragma once

#include "rebuild/run/wanted.h"
#include "rebuild/table/visit.h"

enum { OPEN_REGIONS = 4 };

/* One thread's state. Start it as {.pass, .worker, .target}. */
struct judge {
    struct pass *pass;
    struct worker *worker;
    const struct target *target;
    struct key_range region; /* of the index rows at hand */
    struct row visible;      /* what readers see of the stored row */
    struct row unchecked;    /* the same with the cells older than its empty cell; empty if there are none */
    struct row patch;
    struct row_sorter sorter;
    struct buffer data_key;
    struct visit data[OPEN_REGIONS];
};

/* Either of `wanted` and `stored` may be NULL. It counts the finding if `counted`, and leaves the cells to write, if
 * any, in the patch. */
bool judge_row(struct judge *judge, uint32_t member, struct wanted *wanted, const struct row *stored, bool counted,
               struct error *error);
/* Notes a doubt about the member if the stored row, which may be NULL, fails the probe. */
void judge_probe(struct judge *judge, const struct wanted *wanted, const struct row *stored);
void judge_free(struct judge *judge);
