/* Bounds-checked reading of untrusted bytes. A read past the end yields zero or an empty string and sets `failed`,
 * which stays set, so a parser checks once after a group of reads. */
#pragma once

#include "formats/base/bytes.h"

struct scanner {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct scanner scanner_of(struct bytes bytes) {
    return (struct scanner){bytes.data, bytes.size ? bytes.data + bytes.size : bytes.data, false};
}

static inline size_t scanner_left(const struct scanner *scanner) {
    return (size_t)(scanner->end - scanner->at);
}

static inline bool scanner_has(struct scanner *scanner, uint64_t count) {
    if (__builtin_expect(count <= scanner_left(scanner), 1))
        return true;
    scanner->at = scanner->end;
    scanner->failed = true;
    return false;
}

static inline struct bytes scan_bytes(struct scanner *scanner, uint64_t count) {
    if (!count || !scanner_has(scanner, count))
        return (struct bytes){scanner->at, 0};
    scanner->at += count;
    return (struct bytes){scanner->at - count, count};
}

static inline uint8_t scan_byte(struct scanner *scanner) {
    return scanner_has(scanner, 1) ? *scanner->at++ : 0;
}

static inline uint16_t scan_be16(struct scanner *scanner) {
    return scanner_has(scanner, 2) ? load_be16(scan_bytes(scanner, 2).data) : 0;
}

static inline uint32_t scan_be32(struct scanner *scanner) {
    return scanner_has(scanner, 4) ? load_be32(scan_bytes(scanner, 4).data) : 0;
}

static inline uint64_t scan_be64(struct scanner *scanner) {
    return scanner_has(scanner, 8) ? load_be64(scan_bytes(scanner, 8).data) : 0;
}

static inline uint64_t scan_varint(struct scanner *scanner) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = scan_byte(scanner);
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    scanner->failed = true;
    return 0;
}

static inline int64_t scan_vlong(struct scanner *scanner) {
    int8_t first = (int8_t)scan_byte(scanner);
    if (first >= -112)
        return first;
    bool negative = first < -120;
    uint64_t magnitude = 0;
    for (int count = (negative ? -120 : -112) - first; count; count--)
        magnitude = magnitude << 8 | scan_byte(scanner);
    return (int64_t)(negative ? ~magnitude : magnitude);
}

/* A varint length, then that many bytes. */
static inline struct bytes scan_delimited(struct scanner *scanner) {
    return scan_bytes(scanner, scan_varint(scanner));
}
