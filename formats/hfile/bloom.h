/* HBase's bloom filters. A filter is cut into chunks by key range; each chunk is a block holding an array of bits. */
#pragma once

#include "formats/hfile/index.h"

enum { BLOOM_VERSION = 3, BLOOM_HASH_MURMUR2 = 1 };

struct bloom_index {
    uint32_t hash_count, hash_type;
    uint64_t key_count;
    index_entries chunks; /* each with its first key */
};

/* Keys are borrowed from the payload. Chunks must lie before `limit`. */
bool bloom_index_parse(struct bytes payload, uint64_t limit, struct bloom_index *index);
/* NULL if the key is below every chunk. For filters whose keys are in byte order. */
const struct index_entry *bloom_index_find(const struct bloom_index *index, struct bytes key);

enum { BLOOM_BATCH_SIZE = 64 };

bool bloom_chunk_may_hold(struct bytes chunk, uint32_t hash_count, struct bytes key);
/* Adds up to BLOOM_BATCH_SIZE keys that lie end to end. The chunk's size must be a power of two. */
void bloom_chunk_add(uint8_t *chunk, size_t size, uint32_t hash_count, const uint8_t *keys, const size_t *key_sizes,
                     size_t count);
