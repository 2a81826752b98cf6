#include "formats/hfile/bloom.h"

enum { MAX_HASH_COUNT = 1024 };

/* An i32 version, i64 bytes in all chunks, i32 hash count, i32 hash type, i64 keys, i64 capacity, i32 chunks, a
 * comparator's name after its vlong size, and root entries. */
bool bloom_index_parse(struct bytes payload, uint64_t limit, struct bloom_index *index) {
    struct scanner scanner = scanner_of(payload);
    uint32_t version = scan_be32(&scanner);
    (void)scan_be64(&scanner);
    index->hash_count = scan_be32(&scanner);
    index->hash_type = scan_be32(&scanner);
    index->key_count = scan_be64(&scanner);
    (void)scan_be64(&scanner);
    uint32_t chunk_count = scan_be32(&scanner);
    (void)scan_bytes(&scanner, (uint64_t)scan_vlong(&scanner));
    return !scanner.failed && version == BLOOM_VERSION && index->hash_count <= MAX_HASH_COUNT &&
           index_parse_root(&scanner, chunk_count, limit, &index->chunks) && !scanner_left(&scanner);
}

const struct index_entry *bloom_index_find(const struct bloom_index *index, struct bytes key) {
    size_t low = 0;
    for (size_t high = index->chunks.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (bytes_compare(index->chunks.items[middle].key, key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &index->chunks.items[low - 1] : nullptr;
}

/* No library's MurmurHash2 will do, because HBase's extends the sign of the last few bytes. */
[[gnu::always_inline]] static inline uint32_t murmur2(struct bytes key, uint32_t seed) {
    const uint32_t multiplier = 0x5BD1E995;
    uint32_t hash = seed ^ (uint32_t)key.size;
    const uint8_t *tail = key.data + key.size - key.size % 4;
    for (const uint8_t *at = key.data; at != tail; at += 4) {
        uint32_t word = __builtin_bswap32(load_be32(at)) * multiplier;
        hash = (hash * multiplier) ^ ((word ^ word >> 24) * multiplier);
    }
    if (key.size % 4 > 2)
        hash ^= (uint32_t)(int8_t)tail[2] << 16;
    if (key.size % 4 > 1)
        hash ^= (uint32_t)(int8_t)tail[1] << 8;
    if (key.size % 4)
        hash = (hash ^ (uint32_t)(int8_t)tail[0]) * multiplier;
    hash = (hash ^ hash >> 13) * multiplier;
    return hash ^ hash >> 15;
}

/* A key's bits are at its hash, and from there on in steps of a second hash, which the first seeds. HBase takes the
 * absolute value of a signed remainder, which is the remainder of the absolute value. */
static inline uint32_t magnitude(uint32_t value) {
    return (int32_t)value < 0 ? -value : value;
}

bool bloom_chunk_may_hold(struct bytes chunk, uint32_t hash_count, struct bytes key) {
    uint32_t hash = murmur2(key, 0);
    for (uint32_t step = murmur2(key, hash); hash_count && chunk.size; hash_count--, hash += step) {
        uint32_t bit = magnitude(hash) % (uint32_t)(chunk.size * 8);
        if (!(chunk.data[bit / 8] >> bit % 8 & 1))
            return false;
    }
    return true;
}

/* A hash is one long chain of multiplications. In separate passes, the chains of several keys overlap. */
void bloom_chunk_add(uint8_t *chunk, size_t size, uint32_t hash_count, const uint8_t *keys, const size_t *key_sizes,
                     size_t count) {
    uint32_t hashes[BLOOM_BATCH_SIZE];
    uint32_t steps[BLOOM_BATCH_SIZE];
    for (size_t i = 0, at = 0; i < count; at += key_sizes[i++])
        hashes[i] = murmur2((struct bytes){keys + at, key_sizes[i]}, 0);
    for (size_t i = 0, at = 0; i < count; at += key_sizes[i++])
        steps[i] = murmur2((struct bytes){keys + at, key_sizes[i]}, hashes[i]);
    for (; hash_count; hash_count--) {
        for (size_t i = 0; i < count; i++) {
            uint32_t bit = magnitude(hashes[i]) & (uint32_t)(size * 8 - 1);
            chunk[bit / 8] |= (uint8_t)(1U << bit % 8);
            hashes[i] += steps[i];
        }
    }
}
