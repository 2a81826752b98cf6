/* What a new HFile says about itself: its file info and its trailer. */
#pragma once

#include "formats/hfile/index_writer.h"
#include "formats/hfile/writer.h"

struct hfile_summary {
    uint64_t cell_count, key_bytes, value_bytes, family_deletes, max_sequence;
    int64_t min_timestamp, max_timestamp, earliest_put;
    uint64_t first_data_offset, last_data_offset, info_offset;
    struct index_root root;
    struct buffer last_key, last_bloom_key;
};

#define HFILE_SUMMARY_EMPTY                                                                                            \
    ((struct hfile_summary){.min_timestamp = INT64_MAX,                                                                \
                            .max_timestamp = INT64_MIN,                                                                \
                            .earliest_put = INT64_MAX,                                                                 \
                            .first_data_offset = UINT64_MAX,                                                           \
                            .last_data_offset = UINT64_MAX})

/* Sets `info_offset`. */
bool hfile_summary_write_info(struct hfile_summary *summary, const struct hfile_settings *settings,
                              struct block_sink *sink, struct error *error);
/* Ends the file, and flushes the sink. */
bool hfile_summary_write_trailer(const struct hfile_summary *summary, struct block_sink *sink, struct error *error);
