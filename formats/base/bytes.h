/* Borrowed byte strings, and the big-endian integers inside them. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

/* Never owns its data, which may be NULL when the size is 0. */
struct bytes {
    const uint8_t *data;
    size_t size;
};

#define BYTES(literal) ((struct bytes){(const uint8_t *)(literal), sizeof(literal) - 1})
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* Orders two numbers as qsort wants. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint16_t load_be16(const uint8_t *from) {
    uint16_t value;
    memcpy(&value, from, sizeof value);
    return be16toh(value);
}

static inline uint32_t load_be32(const uint8_t *from) {
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return be32toh(value);
}

static inline uint64_t load_be64(const uint8_t *from) {
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return be64toh(value);
}

static inline void store_be16(uint8_t *to, uint16_t value) {
    value = htobe16(value);
    memcpy(to, &value, sizeof value);
}

static inline void store_be32(uint8_t *to, uint32_t value) {
    value = htobe32(value);
    memcpy(to, &value, sizeof value);
}

static inline void store_be64(uint8_t *to, uint64_t value) {
    value = htobe64(value);
    memcpy(to, &value, sizeof value);
}

static inline struct bytes bytes_of(const char *text) {
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

/* What follows the first `count` bytes, which must exist. */
static inline struct bytes bytes_after(struct bytes bytes, size_t count) {
    return count ? (struct bytes){bytes.data + count, bytes.size - count} : bytes;
}

/* The length of the longest common prefix. Keys are short, so this beats a call to memcmp. */
static inline size_t bytes_shared(struct bytes a, struct bytes b) {
    size_t limit = MIN(a.size, b.size);
    size_t at = 0;
    for (; at + 8 <= limit; at += 8) {
        uint64_t difference = load_be64(a.data + at) ^ load_be64(b.data + at);
        if (difference)
            return at + (size_t)__builtin_clzll(difference) / 8;
    }
    while (at < limit && a.data[at] == b.data[at])
        at++;
    return at;
}

/* HBase's order: unsigned bytes, a prefix first. */
static inline int bytes_compare(struct bytes a, struct bytes b) {
    size_t shared = bytes_shared(a, b);
    if (shared < a.size && shared < b.size)
        return a.data[shared] - b.data[shared];
    return COMPARE(a.size, b.size);
}

static inline bool bytes_equal(struct bytes a, struct bytes b) {
    return a.size == b.size && (a.data == b.data || bytes_shared(a, b) == a.size);
}

static inline bool bytes_start_with(struct bytes bytes, struct bytes prefix) {
    return bytes_shared(bytes, prefix) == prefix.size;
}

/* Returns the end of the copy. Short strings, which most are, avoid a call to memcpy. */
static inline uint8_t *bytes_copy(uint8_t *to, struct bytes from) {
    size_t size = from.size;
    if (size > 16) {
        memcpy(to, from.data, size);
    } else if (size >= 8) {
        memcpy(to, from.data, 8);
        memcpy(to + size - 8, from.data + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, from.data, 4);
        memcpy(to + size - 4, from.data + size - 4, 4);
    } else if (size) {
        to[0] = from.data[0];
        to[size / 2] = from.data[size / 2];
        to[size - 1] = from.data[size - 1];
    } else {
        return to;
    }
    return to + size;
}
