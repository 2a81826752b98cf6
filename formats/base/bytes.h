/* Borrowed byte strings, and the big-endian integers inside them. */
#pragma once

#include <ctype.h>
#include <endian.h>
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

static inline uint64_t load_le64(const uint8_t *from) {
    return __builtin_bswap64(load_be64(from));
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

/* Without the white space at either end. */
static inline struct bytes bytes_trimmed(struct bytes text) {
    while (text.size && isspace(text.data[0]))
        text = bytes_after(text, 1);
    while (text.size && isspace(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* The words of two strings of one size that hold their first difference, or equal words if there is none. Keys are
 * short, so a few overlapping loads beat both a loop over bytes and a call to memcmp. */
struct word_pair {
    uint64_t a, b;
    size_t at; /* of their first byte; meaningful from 8 bytes up */
};

[[gnu::always_inline]] static inline struct word_pair first_difference(const uint8_t *a, const uint8_t *b,
                                                                       size_t size) {
    if (size >= 8) {
        size_t at = 0;
        for (; at + 8 < size; at += 8) {
            if (load_be64(a + at) != load_be64(b + at))
                return (struct word_pair){load_be64(a + at), load_be64(b + at), at};
        }
        return (struct word_pair){load_be64(a + size - 8), load_be64(b + size - 8), size - 8};
    }
    if (size >= 4)
        return (struct word_pair){(uint64_t)load_be32(a) << 32 | load_be32(a + size - 4),
                                  (uint64_t)load_be32(b) << 32 | load_be32(b + size - 4), 0};
    if (size >= 2)
        return (struct word_pair){(uint64_t)load_be16(a) << 8 | a[size - 1], (uint64_t)load_be16(b) << 8 | b[size - 1],
                                  0};
    return size ? (struct word_pair){*a, *b, 0} : (struct word_pair){0, 0, 0};
}

/* The length of the longest common prefix. */
static inline size_t bytes_shared(struct bytes a, struct bytes b) {
    size_t limit = MIN(a.size, b.size);
    if (limit >= 8) {
        struct word_pair words = first_difference(a.data, b.data, limit);
        return words.a == words.b ? limit : words.at + (size_t)__builtin_clzll(words.a ^ words.b) / 8;
    }
    size_t at = 0;
    while (at < limit && a.data[at] == b.data[at])
        at++;
    return at;
}

/* HBase's order: unsigned bytes, a prefix first. */
[[gnu::always_inline]] static inline int bytes_compare(struct bytes a, struct bytes b) {
    struct word_pair words = first_difference(a.data, b.data, MIN(a.size, b.size));
    if (words.a != words.b)
        return words.a < words.b ? -1 : 1;
    return COMPARE(a.size, b.size);
}

[[gnu::always_inline]] static inline bool bytes_equal(struct bytes a, struct bytes b) {
    if (a.size != b.size)
        return false;
    if (a.data == b.data || !a.size)
        return true;
    /* Neighbouring names and keys mostly differ at their ends. */
    if (a.data[a.size - 1] != b.data[a.size - 1])
        return false;
    if (a.size <= 2)
        return a.data[0] == b.data[0];
    struct word_pair words = first_difference(a.data, b.data, a.size);
    return words.a == words.b;
}

static inline bool bytes_start_with(struct bytes bytes, struct bytes prefix) {
    return bytes_shared(bytes, prefix) == prefix.size;
}

/* Returns the end of the copy. Short strings, which most are, avoid a call to memcpy. */
[[gnu::always_inline]] static inline uint8_t *bytes_copy(uint8_t *to, struct bytes from) {
    size_t size = from.size;
    if (size > 32) {
        memcpy(to, from.data, size);
    } else if (size > 16) {
        memcpy(to, from.data, 16);
        memcpy(to + size - 16, from.data + size - 16, 16);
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
