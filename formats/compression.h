/* HBase's compression codecs, each in the framing that Hadoop gives it. */
#pragma once

#include "formats/base/buffer.h"
#include "formats/base/error.h"

/* The values are HBase's own codes. */
enum compression {
    COMPRESSION_LZO,
    COMPRESSION_GZ,
    COMPRESSION_NONE,
    COMPRESSION_SNAPPY,
    COMPRESSION_LZ4,
    COMPRESSION_BZIP2,
    COMPRESSION_ZSTD,
    COMPRESSION_LZMA,
    COMPRESSION_BROTLI,
};

/* A cluster reads only the framing of zstd that it writes. */
enum zstd_framing { ZSTD_FRAMING_UNKNOWN, ZSTD_FRAMING_BARE, ZSTD_FRAMING_BLOCKS };

/* The libraries' reusable state, for one thread. */
struct compressor;
struct compressor *compressor_new(void);
void compressor_free(struct compressor *compressor);

/* Names are those of table descriptors, in any letter case. */
bool compression_by_name(const char *name, enum compression *compression);
const char *compression_name(enum compression compression);

/* Refuses a codec that can be neither read nor written. The two functions below do so too. */
bool compression_require(enum compression compression, struct error *error);
/* Unknown unless the bytes begin with a zstd frame, or with Hadoop's block framing around one. */
enum zstd_framing zstd_framing_of(struct bytes stored);

/* Fills exactly `size` bytes. The error names neither file nor offset. */
bool compressor_expand(struct compressor *compressor, enum compression compression, struct bytes stored, uint8_t *to,
                       size_t size, struct error *error);
/* Appends to `to`. */
bool compressor_shrink(struct compressor *compressor, enum compression compression, enum zstd_framing framing,
                       struct bytes plain, struct buffer *to, struct error *error);
