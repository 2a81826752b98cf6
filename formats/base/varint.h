/* Writing the two variable-length integers of HBase's files; scanner.h reads them.
 *
 * varint: protobuf's. Seven bits a byte, low bits first, the top bit set on all bytes but the last.
 * vlong:  Hadoop's. -112..127 is one byte. A first byte of -113..-120 announces 1..8 big-endian bytes, and one of
 *         -121..-128 announces 1..8 bytes of the complement. */
#pragma once

#include "formats/base/bytes.h"

enum { VARINT_MAX_SIZE = 10 };

/* Both need room for VARINT_MAX_SIZE bytes, and return the end of what they wrote. */

static inline uint8_t *varint_store(uint8_t *to, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to++ = (uint8_t)value;
    return to;
}

static inline uint8_t *vlong_store(uint8_t *to, int64_t value) {
    if (value >= -112 && value <= 127) {
        *to++ = (uint8_t)value;
        return to;
    }
    uint64_t magnitude = (uint64_t)(value < 0 ? ~value : value);
    int count = 8 - __builtin_clzll(magnitude) / 8;
    *to++ = (uint8_t)((value < 0 ? -120 : -112) - count);
    while (count--)
        *to++ = (uint8_t)(magnitude >> (8 * count));
    return to;
}

/* A varint length, then the bytes, as scan_delimited reads them. */
static inline uint8_t *store_delimited(uint8_t *to, struct bytes bytes) {
    return bytes_copy(varint_store(to, bytes.size), bytes);
}

/* These two read back what this program stored, and move past it. They check nothing: inputs need scanner.h. */

static inline uint64_t varint_take(const uint8_t **at) {
    uint64_t value = *(*at)++;
    if (__builtin_expect(value < 0x80, 1))
        return value;
    value &= 0x7F;
    for (unsigned shift = 7; (*at)[-1] >= 0x80; shift += 7)
        value |= (uint64_t)(*(*at)++ & 0x7F) << shift;
    return value;
}

static inline struct bytes delimited_take(const uint8_t **at) {
    size_t size = varint_take(at);
    *at += size;
    return (struct bytes){*at - size, size};
}
