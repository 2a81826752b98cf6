/* Where a new HFile's blocks go: it compresses and frames them, and writes them in large pieces. */
#pragma once

#include "formats/base/disk.h"
#include "formats/hfile/block.h"

/* Set the first three members and clear the rest. */
struct block_sink {
    struct disk_file *file;
    enum compression compression;
    enum zstd_framing zstd_framing;
    struct compressor *compressor;
    struct buffer pending;
    uint64_t written;
    uint64_t uncompressed_size;          /* as the trailer counts it */
    uint64_t uncompressed_index_size;    /* likewise */
    uint64_t previous[BLOCK_KIND_COUNT]; /* one more than the offset of the last block of each kind */
};

bool block_sink_add(struct block_sink *sink, enum block_kind kind, struct bytes payload, struct block_place *place,
                    struct error *error);
/* Writes what is pending. */
bool block_sink_flush(struct block_sink *sink, struct error *error);
void block_sink_release(struct block_sink *sink);
