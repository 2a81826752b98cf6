/* Builds a bloom filter that errs about once in a hundred, one chunk at a time. */
#pragma once

#include "formats/hfile/bloom.h"
#include "formats/hfile/index_writer.h"

/* Set the first two members and clear the rest. */
struct bloom_writer {
    struct block_sink *sink;
    size_t chunk_size; /* a power of two */
    uint8_t *chunk;
    size_t room; /* for more keys in the chunk; 0 if none has been begun */
    struct buffer first_key;
    struct buffer batch; /* keys that are not yet in the chunk */
    size_t batch_count, batch_sizes[BLOOM_BATCH_SIZE];
    uint64_t key_count, size, capacity;
    struct index_draft chunks;
};

/* Keys ascend and do not repeat. */
bool bloom_writer_add(struct bloom_writer *writer, struct bytes key, struct error *error);
/* Writes the last chunk. */
bool bloom_writer_flush(struct bloom_writer *writer, struct error *error);
/* Writes the filter's index, unless it has no keys. The comparator is "" for keys in byte order. */
bool bloom_writer_finish(struct bloom_writer *writer, enum block_kind kind, const char *comparator,
                         struct error *error);
void bloom_writer_release(struct bloom_writer *writer);
