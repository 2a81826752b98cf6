/* One thread's way through several sorted runs, a record at a time. */
#pragma once

#include "rebuild/sort/run.h"

/* A run's next record, as it stands in the tournament. */
struct contender {
    uint64_t code, next_digit; /* the code has the first digit of the pair */
    size_t reader;
};

struct merge {
    VECTOR(struct run_reader) readers;
    struct contender *losers; /* by node; the overall winner is at 0 */
    struct bytes next_key;
    bool ended;
    struct run_unpacker unpacker;
    VECTOR(struct buffer) spares; /* for frames; the first few still hold records of the key at hand */
    size_t spares_in_use;
};

/* Borrows the runs. It has no position until the first seek. */
struct merge *merge_new(const struct sorted_run *runs, size_t count);
void merge_free(struct merge *merge);
/* Moves to the first key at or after this one, in either direction. */
bool merge_seek(struct merge *merge, struct bytes key, struct error *error);
/* Takes the next record, which must exist. Those of one key come in no particular order, and are valid until a seek, or
 * until a record of another key is read. */
bool merge_read(struct merge *merge, struct record *record, struct error *error);
/* Writes all that is left to an empty run in a file. */
bool merge_drain(struct merge *merge, struct sorted_run *run, struct error *error);

/* The next key, or NULL at the end. Valid until the next read or seek. */
static inline const struct bytes *merge_peek(const struct merge *merge) {
    return merge->ended ? nullptr : &merge->next_key;
}

/* Whether the next record has the key of the one just read. */
static inline bool merge_repeats_key(const struct merge *merge) {
    return !merge->losers[0].code;
}
