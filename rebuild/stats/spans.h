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
    VECTOR(struct span *) spans;
    struct arena arena;
};

struct post_tally {
    const struct count_rules *rules;
    const struct resources *resources;
    const struct table_piece *pieces;
    size_t piece_count, region_count;
    struct piece_tally *counted;
    uint64_t span_bytes;
    _Atomic uint64_t memory_used;
};

/* Accounts for more memory, and says whether all so far is within the tally's share. */
bool post_tally_reserve(struct post_tally *tally, size_t size);
enum family_choice post_tally_families(const struct post_tally *tally);
