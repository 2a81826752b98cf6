/* The layout of a TABLE.guideposts file: one segment tree for each family. Private to this folder.
 *
 *   file       MAGIC, u32 version, blocks, the directory block, u32 size of that block
 *   block      content, then a u32 CRC32C of it. Children come before their parent.
 *   leaf       up to LEAF_POSTS posts, as post.h encodes them
 *   inner      up to FAN_OUT children, each: first key and last key beneath it (one prefix-encoded series), sum, place
 *   directory  table name, notes, count of regions, their start keys (a prefix-encoded series), count of families, and
 *              for each: name, width, height (0 without posts, 1 if the root is a leaf), the root's place, and the sum
 *              of each region
 *
 * A sum is posts, rows and bytes; a place is a block's offset and size. Numbers are varints unless marked u32, which is
 * big-endian. Names and notes are a length and bytes. */
#pragma once

#include "formats/guideposts/post.h"

#include <isa-l/crc.h>

#define GUIDEPOSTS_MAGIC BYTES("RKNDLGPS")

enum {
    GUIDEPOSTS_VERSION = 1,
    HEADER_SIZE = 12,
    TRAILER_SIZE = 4,
    CHECKSUM_SIZE = 4,
    LEAF_POSTS = 1024,
    FAN_OUT = 32,
    MAX_HEIGHT = 12, /* 2^64 posts */
    MAX_BLOCK_SIZE = 1 << 30,
};

struct block_place {
    uint64_t offset, size; /* the size counts the checksum */
};

static inline uint32_t block_checksum(struct bytes content) {
    return ~crc32_iscsi((uint8_t *)content.data, (int)content.size, UINT32_MAX);
}
