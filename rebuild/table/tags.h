/* The tags of a cell that change what readers see of it. */
#pragma once

#include "formats/base/scanner.h"
#include "formats/cell.h"

enum tag_type { TAG_MOB_REFERENCE = 5, TAG_MOB_TABLE = 6, TAG_TIME_TO_LIVE = 8 };

static inline bool cell_find_tag(const struct cell *cell, enum tag_type type, struct bytes *value) {
    struct scanner tags = scanner_of(cell->tags);
    while (scanner_left(&tags)) {
        struct bytes tag = scan_bytes(&tags, scan_be16(&tags));
        if (tag.size && tag.data[0] == type) {
            *value = bytes_after(tag, 1);
            return true;
        }
    }
    return false;
}
