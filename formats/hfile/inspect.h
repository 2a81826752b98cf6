/* Showing and checking an HFile as a whole. */
#pragma once

#include "formats/hfile/reader.h"

/* Both texts are printable ASCII, with other bytes as \xNN. */
struct hfile_property {
    const char *name, *value;
    bool is_number; /* the value is a decimal integer */
};

typedef VECTOR(struct hfile_property) hfile_properties;

/* Appends all metadata: the trailer's and bloom filters' under names such as "cells", then the file info under HBase's
 * own names. Texts are put in the arena. */
bool hfile_describe(struct hfile *file, struct arena *arena, hfile_properties *properties, struct error *error);

struct hfile_tally {
    uint64_t blocks; /* before the tail */
    uint64_t data_blocks, rows, cells;
};

/* Verifies every block's checksums, the order of cells, the block index, and the metadata's counts, offsets, time range
 * and last key. The first damage in the file is the error. It adds the file's size to the progress. */
bool hfile_check(struct hfile *file, const struct resources *resources, struct hfile_tally *tally, struct error *error);
