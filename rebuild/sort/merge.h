/* One thread's way through several sorted runs, a key at a time. */
#pragma once

#include "rebuild/sort/run.h"

/* All the records of one key, in no particular order. */
typedef VECTOR(struct record) record_group;

/* A run's next record, as it stands in the tournament. */
struct contender {
    uint64_t code;
    size_t reader;
};

struct merge {
    VECTOR(struct run_reader) readers;
    struct contender *losers; /* by node; the overall winner is at 0 */
    struct bytes next_key;
    bool ended;
    struct run_unpacker unpacker;
    record_group group;
    struct arena copies;
};

/* Borrows the runs. It has no position until the first seek. */
struct merge *merge_new(const struct sorted_run *runs, size_t count);
void merge_free(struct merge *merge);
/* Moves to the first key at or after this one, in either direction. */
bool merge_seek(struct merge *merge, struct bytes key, struct error *error);
/* Takes the next key's records, which are valid until the next read or seek. There must be a next key. */
bool merge_read(struct merge *merge, const record_group **group, struct error *error);
/* Writes all that is left to an empty run in a file. */
bool merge_drain(struct merge *merge, struct sorted_run *run, struct error *error);

/* The next key, or NULL at the end. Valid until the next read or seek. */
static inline const struct bytes *merge_peek(const struct merge *merge) {
    return merge->ended ? NULL : &merge->next_key;
}

/* Gives back the room of a huge group. Its records' bytes stay valid. */
static inline void merge_drop_group(struct merge *merge) {
    if (merge->group.count > 1 << 16)
        vector_free(&merge->group);
}
