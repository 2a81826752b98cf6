/* Writes HFiles that HBase 1.x to 3.0 bulk-loads. The same cells and settings always give the same bytes. */
#pragma once

#include "formats/base/disk.h"
#include "formats/cell.h"
#include "formats/compression.h"
#include "formats/hbase/descriptor.h"
#include "formats/hfile/format.h"

struct hfile_settings {
    enum block_encoding encoding;
    enum compression compression;
    enum zstd_framing zstd_framing; /* needed for COMPRESSION_ZSTD */
    enum bloom_kind bloom;
    uint32_t bloom_prefix_size;
    uint32_t block_size;
    uint32_t index_block_size, bloom_block_size; /* 0 for HBase's defaults */
    /* Not 0 to write as a region server's flush does: this is the file's sequence id, and cells keep their own. */
    uint64_t flush_sequence;
    int64_t flush_time;
};

/* A family's settings, or Phoenix's defaults if it is NULL. Refuses by name what cannot be written, such as
 * encryption. It leaves `zstd_framing` unknown, because descriptors do not say. */
bool hfile_settings_for(const struct family_descriptor *family, struct hfile_settings *settings, struct error *error);

struct hfile_writer;

/* Borrows `file`, which the caller creates and closes. */
struct hfile_writer *hfile_writer_new(struct disk_file *file, struct bytes family,
                                      const struct hfile_settings *settings);
/* Adds all of one row's cells, which are in order, after every smaller row. Their `family` and `tags` are ignored. */
bool hfile_writer_add(struct hfile_writer *writer, struct bytes row, const struct cell *cells, size_t count,
                      struct error *error);
bool hfile_writer_finish(struct hfile_writer *writer, struct error *error);
void hfile_writer_free(struct hfile_writer *writer);
