/* Tag compression in data blocks: each tag is spelt out, or names a slot of a small dictionary that lasts one block. */
#pragma once

#include "formats/base/scanner.h"

enum { TAG_DICTIONARY_SLOTS = 127 };

/* Entries are borrowed from the block. Clear `count` to empty it. */
struct tag_dictionary {
    size_t count;
    uint64_t clock;
    struct bytes entries[TAG_DICTIONARY_SLOTS];
    uint64_t last_used[TAG_DICTIONARY_SLOTS];
};

/* Fills exactly `size` bytes with uncompressed tags. */
bool tags_expand(struct tag_dictionary *dictionary, struct scanner *scanner, uint8_t *to, size_t size);
