/* Builds the index that index.h reads. It holds one leaf, and one entry for each leaf already written. */
#pragma once

#include "formats/base/arena.h"
#include "formats/hfile/index.h"
#include "formats/hfile/sink.h"

/* Entries that own their keys. A zeroed one is empty. */
struct index_draft {
    index_entries entries;
    struct arena keys;
    size_t size; /* about how many bytes they would take in a block */
};

void index_draft_add(struct index_draft *draft, struct block_place place, struct bytes key);
/* Appends them in the form of the root and of bloom filters. */
void index_draft_store_root(const struct index_draft *draft, struct buffer *to);
void index_draft_release(struct index_draft *draft);

/* Set the first two members and clear the rest. */
struct index_writer {
    struct block_sink *sink;
    size_t block_size;
    struct index_draft leaf, leaves;
    VECTOR(uint64_t) blocks_through; /* for each leaf, how many data blocks it and those before it list */
    uint64_t block_count;
    struct buffer payload;
};

struct index_root {
    uint64_t offset;
    uint32_t count, levels;
};

bool index_writer_add(struct index_writer *writer, struct block_place place, struct bytes key, struct error *error);
/* Writes the last leaf, any intermediate levels, and the root. */
bool index_writer_finish(struct index_writer *writer, struct index_root *root, struct error *error);
void index_writer_release(struct index_writer *writer);
