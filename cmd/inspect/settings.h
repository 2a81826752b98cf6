/* The options of the four commands that look into WALs and HFiles, and what they select. */
#pragma once

#include "cmd/command.h"

/* In the order of --format's choices. */
enum listing_format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CELLS };

struct inspect_settings {
    enum listing_format format;
    name_list tables, regions;
    struct buffer row; /* empty if any will do */
    bool row_is_prefix;
    int64_t since, until; /* both are included */
    bool has_sequence;
    uint64_t sequence;
    bool without_cells, raw;
    const char *catalog_address;
};

extern struct inspect_settings inspect_settings;

#define NO_SEGMENTS "the sources hold no WAL segments; give a root directory, a folder of WALs or a segment"
#define NO_HFILES "the sources hold no HFiles; give a root directory, a folder of HFiles or one file"

extern const struct option_group format_options;   /* --format */
extern const struct option_group place_options;    /* --table, --region */
extern const struct option_group wal_dump_options; /* the other filters, and decoding */
extern const struct option_group hfile_dump_options;

/* Makes --json and --format json mean the same. A dump streams lines, where a check prints one report. */
void inspect_settle_format(struct invocation *invocation, bool streams);

/* Both take HBase's names. */
bool table_is_selected(const char *table);
bool region_is_selected(const char *region);

static inline bool row_is_selected(struct bytes row) {
    struct bytes wanted = buffer_bytes(&inspect_settings.row);
    return !wanted.size || (inspect_settings.row_is_prefix ? bytes_start_with(row, wanted) : bytes_equal(row, wanted));
}

static inline bool time_is_selected(int64_t time) {
    return time >= inspect_settings.since && time <= inspect_settings.until;
}
