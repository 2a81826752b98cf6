/* What the data says about an index row, as a record in the sorter under that row's key:
 *
 *     u8 kind, varint member, the cells, i64 timestamp with its lowest byte first
 *     cell: a varint of four times a number and its form, then what the form says
 *
 * A timestamp's high bytes and the start of the next record rarely change, so they compress as one.
 * Strings have a varint length. */
#pragma once

#include "rebuild/run/pass.h"
#include "rebuild/table/row_sort.h"

enum wanted_kind {
    WANTED_ROW = 1,
    WANTED_STALE = 2,    /* the row must go */
    WANTED_DOUBTFUL = 4, /* with either: the index may hold a cell or marker that beats it */
    /* Not for output, but to ask the index: */
    WANTED_PRESENT = 8,   /* it must have this row already */
    WANTED_UNHIDDEN = 16, /* it must not hide this row */
};

/* Where one thread's records go. */
struct wanted_sink {
    struct pass *pass;
    unsigned worker;
};

/* The row's cells are left out unless it is WANTED_ROW. `deleted` are columns that it no longer has. */
bool wanted_add(struct wanted_sink sink, unsigned kind, const struct index_row *row, int64_t timestamp,
                const struct index_cell *deleted, size_t deleted_count, struct error *error);
/* Notes that a data row has no index row that Phoenix could write, which refuses those indexes. */
void wanted_note_faults(struct wanted_sink sink, const struct index_rows *rows, struct bytes data_key);
/* Refuses every member, because what has expired of this row depends on the release. */
void wanted_note_doubtful_expiry(struct wanted_sink sink, struct bytes data_key);

/* All the records of one key. */
struct wanted {
    unsigned kinds;
    uint32_t member;
    int64_t timestamp;
    struct row row; /* its puts and column markers, or the family markers of a stale row; all at the timestamp */
    int64_t probe_timestamp;
    struct row_sorter sorter;
};

/* Takes those of the next key, which must exist. */
bool wanted_read(struct wanted *wanted, const struct pass *pass, struct merge *records, struct error *error);
void wanted_free(struct wanted *wanted);
