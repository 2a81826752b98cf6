/* The frame around every block of an HFile: a header, the compressed payload, and checksums of both. */
#pragma once

#include "formats/compression.h"
#include "formats/source/source.h"

enum block_kind {
    BLOCK_DATA,
    BLOCK_ENCODED_DATA,
    BLOCK_LEAF_INDEX,
    BLOCK_INTERMEDIATE_INDEX,
    BLOCK_ROOT_INDEX,
    BLOCK_META,
    BLOCK_FILE_INFO,
    BLOCK_BLOOM_CHUNK,
    BLOCK_BLOOM_INDEX,
    BLOCK_DELETE_BLOOM_INDEX,
    BLOCK_KIND_COUNT,
};

enum {
    BLOCK_HEADER_SIZE = 33,
    /* This many bytes may be read beyond a fetched payload, which spares its decoder most tests of bounds. */
    BLOCK_SLACK = 64,
};

struct block_place {
    uint64_t offset;
    uint32_t size; /* header and checksums included */
};

struct block {
    enum block_kind kind;
    struct block_place place;
    struct bytes stored; /* the payload as it is in the file */
    struct bytes plain;  /* only its size is known until it has been expanded */
};

/* Describes damage at an offset of a file, and yields false. */
[[gnu::format(printf, 4, 5), gnu::cold]] bool block_damage(const struct source_file *file, uint64_t offset,
                                                           struct error *error, const char *format, ...);
/* Verifies the block that `bytes`, from this offset of the file, begin with. */
bool block_parse(const struct source_file *file, uint64_t offset, struct bytes bytes, struct block *block,
                 struct error *error);
bool block_expect(const struct source_file *file, const struct block *block, enum block_kind kind, struct error *error);

/* Fetches blocks for one thread. Set the first two members and clear the rest. */
struct block_reader {
    struct source_file *file;
    enum compression compression;
    struct compressor *compressor;
    uint64_t window_offset;
    struct buffer window, plain;
};

/* Sets block->plain, which lasts until the reader's next use. */
bool block_expand(struct block_reader *reader, struct block *block, struct error *error);
/* Reads, verifies and expands a block, which lasts until the reader's next use. A size of 0 is taken from its header.
 * If the block is not at hand, up to `ahead` bytes after it are read too. */
bool block_fetch(struct block_reader *reader, struct block_place place, size_t ahead, struct block *block,
                 struct error *error);
void block_reader_release(struct block_reader *reader);

/* Completes the block whose stored payload follows BLOCK_HEADER_SIZE spare bytes at `start`, and ends the buffer.
 * `previous` is the offset of the last block of its kind, or UINT64_MAX. */
void block_seal(struct buffer *buffer, size_t start, enum block_kind kind, size_t plain_size, uint64_t previous);
