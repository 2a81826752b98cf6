#include "formats/hfile/writer.h"

/* A block may overshoot its size by one cell, and must still be within the reader's limit. */
enum { DEFAULT_BLOCK_SIZE = 64 << 10, LARGEST_BLOCK_SIZE = 16 << 20 };

static uint32_t size_setting(struct settings settings, const char *name, uint32_t fallback) {
    int64_t size = settings_number(settings, name, fallback);
    return size > 0 ? (uint32_t)MIN(size, LARGEST_BLOCK_SIZE) : fallback;
}

static bool read_bloom(struct settings from, struct hfile_settings *settings, struct error *error) {
    const char *name = settings_find(from, "BLOOMFILTER");
    if (name && !bloom_kind_by_name(bytes_of(name), &settings->bloom))
        return fail(error, STATUS_REFUSED, "the bloom filter type \"%s\" is not supported; give the family another",
                    name);
    if (settings->bloom == BLOOM_ROW_PREFIX) {
        settings->bloom_prefix_size =
            MIN(size_setting(from, "RowPrefixBloomFilter.prefix_length", 0), ROW_KEY_MAX_SIZE);
        /* The length can also be a setting of the cluster. A file without a filter is merely never skipped. */
        if (!settings->bloom_prefix_size)
            settings->bloom = BLOOM_NONE;
    }
    return true;
}

static bool read_compression(struct settings from, struct hfile_settings *settings, struct error *error) {
    const char *name = settings_find(from, "COMPRESSION");
    if (name && !compression_by_name(name, &settings->compression))
        return fail(error, STATUS_REFUSED, "the compression \"%s\" is not supported; give the family another", name);
    return compression_require(settings->compression, error);
}

bool hfile_settings_for(const struct family_descriptor *family, struct hfile_settings *settings, struct error *error) {
    *settings = (struct hfile_settings){.encoding = family ? ENCODING_NONE : ENCODING_FAST_DIFF,
                                        .compression = COMPRESSION_NONE,
                                        .bloom = BLOOM_ROW,
                                        .block_size = DEFAULT_BLOCK_SIZE};
    if (!family)
        return true;
    struct settings from = family->settings;
    settings->block_size = size_setting(from, "BLOCKSIZE", DEFAULT_BLOCK_SIZE);
    settings->index_block_size = size_setting(from, "hfile.index.block.max.size", 0);
    settings->bloom_block_size = size_setting(from, "io.storefile.bloom.block.size", 0);
    const char *cipher = settings_find(from, "ENCRYPTION");
    const char *encoding = settings_find(from, "DATA_BLOCK_ENCODING");
    bool ok =
        (!cipher || !*cipher ||
         fail(error, STATUS_REFUSED,
              "it is encrypted, and rekindle would write its cells in the clear; rebuild it inside the cluster")) &&
        (!encoding || block_encoding_by_name(bytes_of(encoding), &settings->encoding, error)) &&
        read_compression(from, settings, error) && read_bloom(from, settings, error);
    return ok || fail_within(error, "family %.*s", (int)family->name.size,
                             family->name.size ? (const char *)family->name.data : "");
}
