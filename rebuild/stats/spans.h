/* What a tally keeps between counting and resolving. Private to this folder. */
#pragma once

#include "rebuild/stats/tally.h"

/* Consecutive rows that count. */
struct span {
    struct bytes first_key;
    struct row_total total;
    struct row_total families[]; /* as in the rules */
};

struct piece_tally {
    MEMORY_APART struct span *last;
    VECTOR(struct span *) spans;
    struct arena arena;
};

struct post_tally { // NOLINT(clang-analyzer-optin.performance.Padding)
    const struct count_rules *rules;
    const struct resources *resources;
    const struct table_piece *pieces;
    size_t piece_count, region_count;
    struct piece_tally *counted;
    const struct read_repair *repair;
    uint64_t span_bytes;
    MEMORY_APART _Atomic uint64_t memory_used;
    _Atomic uint64_t unverified;
};

/* Accounts for more memory, and says whether all so far is within the tally's share. */
bool post_tally_reserve(struct post_tally *tally, size_t size);
enum family_choice post_tally_families(const struct post_tally *tally);

/* One thread's way through a piece. Start it zeroed, and open its cursor. */
struct counted_rows {
    struct table_cursor *cursor;
    struct repair_room room;
};

/* The next row with only the cells that count, which may be none. */
enum step counted_rows_next(struct post_tally *tally, struct counted_rows *rows, struct row **row, struct error *error);
void counted_rows_close(struct counted_rows *rows);
