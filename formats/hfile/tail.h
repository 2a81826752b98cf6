/* The end of an HFile, which describes the rest: root index, file info, bloom filters' indexes and trailer. */
#pragma once

#include "formats/hfile/bloom.h"
#include "formats/hfile/hfile.pb-c.h"

/* How a file's data blocks store cells. */
struct cell_format {
    enum block_encoding encoding;
    bool has_tags, tag_dictionary, has_sequences;
    bool meta_order;
    struct bytes family;
};

struct hfile_tail {
    struct arena arena;
    unsigned major_version, minor_version;
    Hfile__Trailer *trailer;
    Hfile__Info *info;
    enum zstd_framing zstd_framing;
    struct cell_format format;
    struct bytes last_key, last_row; /* empty without cells */
    index_entries root, meta_blocks;
    struct bloom_index bloom, delete_bloom; /* without chunks if absent */
    enum bloom_kind bloom_kind;
    uint32_t bloom_prefix_size;
    size_t memory; /* about how much all this takes */
};

/* Verifies all of it, and the trailer against the rest. `expected_size` may be 0; the right one saves a read. */
bool hfile_tail_read(struct source_file *file, size_t expected_size, struct hfile_tail **tail, struct error *error);
void hfile_tail_free(struct hfile_tail *tail);

/* A value of the file info. Its data is NULL if it is absent. */
struct bytes hfile_tail_find(const struct hfile_tail *tail, const char *name);
/* The fallback stands for a value that is absent, or neither an i32 nor an i64. */
int64_t hfile_tail_number(const struct hfile_tail *tail, const char *name, int64_t fallback);
bool hfile_tail_flag(const struct hfile_tail *tail, const char *name);
/* Both parse a value of the file info. */
bool hfile_tail_time_range(struct bytes value, int64_t *min, int64_t *max);
/* NULL if the value is malformed. */
Hfile__CompactionEvent *hfile_tail_compaction_event(struct bytes value, struct arena *arena);
