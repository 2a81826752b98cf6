/* A table's rows with all that happened to them in a window. */
#pragma once

#include "rebuild/table/expiry.h"
#include "rebuild/table/table.h"

/* The top bits of the `origin` of a cell from a cursor. The rest ranks equal keys, the winner highest. */
enum {
    ORIGIN_IN_WINDOW = 1 << 28,
    /* From an edit that the files have since absorbed: part of the row's past, but not to be trusted for its present,
     * as a compaction may have removed it together with the marker that hid it. */
    ORIGIN_SUPERSEDED = 1 << 29,
    ORIGIN_EDIT = 1 << 30,
    ORIGIN_RANK_MASK = ORIGIN_IN_WINDOW - 1,
};

struct history_facts {
    uint64_t cost; /* the bytes that reading it takes, estimated */
    /* The WALs lack a few ids between segments. Healthy logs do that, but so would the loss of a quiet segment. */
    bool has_small_holes;
};

/* Succeeds if the inputs hold every write of the window, and each row's state before it. Otherwise it refuses, saying
 * what is missing. A proof replaces the table's earlier one. */
bool table_prove_history(struct table *table, struct time_window window, struct history_facts *facts,
                         struct error *error);
/* As table_load_edits, with the history of the proved window too. */
bool table_load_history(struct table *table, struct error *error);

enum history_rows { HISTORY_OF_TOUCHED_ROWS, HISTORY_OF_EVERY_ROW };

/* A cursor over the data families that yields every cell of each row's past. A cell's sequence tells when it arrived,
 * and a touched row has one with ORIGIN_IN_WINDOW. */
bool table_history_open(const struct table *table, const struct table_piece *piece, enum history_rows rows,
                        struct table_cursor **cursor, struct error *error);

static inline bool row_is_touched(const struct row *row) {
    vector_each (cell, &row->cells) {
        if (cell->origin & ORIGIN_IN_WINDOW)
            return true;
    }
    return false;
}

/* Copies what a reader sees of a row from such a cursor. Returns as row_keep_current does. */
bool row_copy_current(struct row *to, const struct row *history, const struct expiry *expiry, int64_t now);
/* The same, with superseded cells counting too. */
void row_copy_state(struct row *to, const struct row *cells, const struct expiry *expiry, int64_t now);
