/* The tags of a cell that change what readers see of it. */
#pragma once

#include "formats/base/scanner.h"
#include "formats/cell.h"

enum tag_type {
    TAG_VISIBILITY = 2,
    TAG_MOB_REFERENCE = 5,
    TAG_MOB_TABLE = 6,
    TAG_VISIBILITY_TEXT = 7,
    TAG_TIME_TO_LIVE = 8
};

static inline bool cell_find_tag(const struct cell *cell, enum tag_type type, struct bytes *value) {
    struct scanner tags = scanner_of(cell_tags(cell));
    while (scanner_left(&tags)) {
        struct bytes tag = scan_bytes(&tags, scan_be16(&tags));
        if (tag.size && tag.data[0] == type) {
            *value = bytes_after(tag, 1);
            return true;
        }
    }
    return false;
}

/* Under HBase's VisibilityController, a marker hides only the cells that have its own labels. */
static inline bool row_mixes_labels_and_markers(const struct row *row) {
    bool labels = false;
    struct bytes value;
    vector_each (cell, &row->cells) {
        if (__builtin_expect(cell->tags_size > 0, 0))
            labels |= cell_find_tag(cell, TAG_VISIBILITY, &value) || cell_find_tag(cell, TAG_VISIBILITY_TEXT, &value);
    }
    for (size_t i = 0; labels && i < row->cells.count; i++) {
        if (row->cells.items[i].type != CELL_PUT)
            return true;
    }
    return false;
}
