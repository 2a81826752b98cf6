/* The tree that leads from a row key to a data block. It is the only way in which data blocks are found, because unlike
 * the trailer's offsets it has checksums. */
#pragma once

#include "formats/base/scanner.h"
#include "formats/hfile/block.h"
#include "formats/hfile/format.h"

enum { INDEX_PLACE_SIZE = 8 + 4 };

/* Its key is above every key of earlier blocks and not above its own block's first. */
struct index_entry {
    struct block_place place;
    struct bytes key;
};

typedef VECTOR(struct index_entry) index_entries;

/* Parses entries in the form that the root and bloom filters use. Their blocks must lie before `limit`. Keys are
 * borrowed, and may be any bytes. */
bool index_parse_root(struct scanner *scanner, uint32_t count, uint64_t limit, index_entries *entries);
bool index_keys_are_well_formed(const index_entries *entries);

/* Of a well-formed key. */
static inline struct bytes index_entry_row(const struct index_entry *entry) {
    return (struct bytes){entry->key.data + 2, load_be16(entry->key.data)};
}

/* Whether no block before this entry's can hold the row. */
bool index_entry_precedes(const struct index_entry *entry, struct bytes row);

/* One thread's position among the data blocks. */
struct index_walk {
    const index_entries *root;
    unsigned depth;
    struct block_reader reader;
    struct index_level {
        size_t at;
        uint64_t offset;       /* of the block that these entries come from */
        index_entries entries; /* empty in level 0, which is the root */
        struct buffer payload;
    } levels[HFILE_INDEX_MAX_LEVELS];
};

/* Borrows the root, which has at least one entry. */
void index_walk_start(struct index_walk *walk, struct source_file *file, enum compression compression,
                      const index_entries *root, unsigned depth);
void index_walk_release(struct index_walk *walk);
/* Moves to the first block that can hold the row or a later one. */
bool index_walk_seek(struct index_walk *walk, struct bytes row, struct error *error);
enum step index_walk_next(struct index_walk *walk, struct error *error);
/* Both last until the walk moves. */
const struct index_entry *index_walk_entry(const struct index_walk *walk);
/* Has the next data block's key, though perhaps not its place. NULL at the last block. */
const struct index_entry *index_walk_bound(const struct index_walk *walk);
