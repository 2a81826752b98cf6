/* A record as the sorter stores it, in memory and in spilled runs: a header, the key, then the payload. */
#pragma once

#include "formats/base/bytes.h"

/* Keys are compared a digit of this many bytes at a time, loaded as a word. So RECORD_OVERREAD bytes after any stored
 * record must be readable. */
enum { DIGIT_SIZE = 6, RECORD_OVERREAD = 8 };
/* Stands for the first differing digit of a key that equals the one before it. */
enum { DIGIT_NONE = UINT16_MAX };

struct record {
    struct bytes key, payload;
};

struct [[gnu::packed, gnu::may_alias]] record_header {
    uint32_t payload_size;
    uint16_t key_size;
    uint16_t differs_at; /* in a run: the first digit, or pair of them, that differs from the last key's */
};

static inline struct record record_at(const uint8_t *stored) {
    const struct record_header *header = (const struct record_header *)stored;
    const uint8_t *key = stored + sizeof *header;
    return (struct record){{key, header->key_size}, {key + header->key_size, header->payload_size}};
}

static inline size_t record_stored_size(struct record record) {
    return sizeof(struct record_header) + record.key.size + record.payload.size;
}

static inline struct bytes record_stored(struct record record) {
    return (struct bytes){record.key.data - sizeof(struct record_header), record_stored_size(record)};
}

/* A stored key's digit, which orders as the bytes do: those, padded with zeros, and in the low three bits how many
 * there are. A key ends with its first short digit, which may be empty. */
static inline uint64_t key_digit(struct bytes key, size_t number) {
    size_t size = MIN(key.size - number * DIGIT_SIZE, DIGIT_SIZE);
    return (load_be64(key.data + number * DIGIT_SIZE) & ~(UINT64_MAX >> (8 * size))) >> 13 | size;
}

static inline bool digit_is_last(uint64_t digit) {
    return (digit & 7) < DIGIT_SIZE;
}
