/* One thread's way through several sorted runs, a key at a time. */
#pragma once

#include "rebuild/sort/heap.h"
#include "rebuild/sort/run.h"

/* All the records of one key, in no particular order. */
typedef VECTOR(struct record) record_group;

struct merge {
    VECTOR(struct run_reader) readers;
    struct run_unpacker unpacker;
    key_heap heap;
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

/* The next key, or NULL at the end. Valid until the next read or seek. */
static inline const struct bytes *merge_peek(const struct merge *merge) {
    return merge->heap.count ? &merge->heap.items[0].key : NULL;
}
