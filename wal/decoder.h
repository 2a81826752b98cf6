/* What the reader shares with the two decoders of cells. Private to wal/. */
#pragma once

#include "formats/dictionary.h"
#include "wal/key.h"
#include "wal/reader.h"
#include "wal/window.h"

enum decoded {
    DECODED,
    DECODE_SHORT,  /* the bytes end too soon */
    DECODE_FAILED, /* the error is set */
};

enum wal_depth {
    DEPTH_SKIP, /* find the entry's end */
    DEPTH_SKIM, /* also check and count its cells, and list its markers */
    DEPTH_READ, /* also list its table cells */
};

enum {
    DICTIONARY_REGION,
    DICTIONARY_TABLE,
    DICTIONARY_ROW,
    DICTIONARY_FAMILY,
    DICTIONARY_QUALIFIER,
    DICTIONARY_TAG,
    DICTIONARY_COUNT
};

/* A cell's key holds a u16 row length, a u8 family length, an i64 timestamp and a u8 type beside its strings. */
enum { CELL_KEY_OVERHEAD = 12, FAMILY_MAX_SIZE = 127, TAGS_MAX_SIZE = UINT16_MAX };
#define MARKER_FAMILY BYTES("METAFAMILY")
#define INDEX_RECORD_LENGTH UINT32_MAX

struct wal_decoder {
    struct wal_window window;
    struct wal_format format;
    struct wal_entry entry;
    /* The rest serves compressed segments. */
    struct lru_dictionary dictionaries[DICTIONARY_COUNT];
    struct compressor *compressor;
    struct arena arena; /* the entry's bytes */
    uint64_t expanded;  /* how many those are */
    struct bytes last_row;
};

/* Both fill in the entry from the `count` cells at the window's position, and move past them. */
enum decoded wal_decode_plain(struct wal_decoder *decoder, uint64_t count, enum wal_depth depth, struct error *error);
enum decoded wal_decode_compressed(struct wal_decoder *decoder, uint64_t count, enum wal_depth depth,
                                   struct error *error);

void wal_dictionaries_start(struct wal_decoder *decoder);
/* Replaces the key's region and table by their text, and lets its other strings age the dictionaries. */
enum decoded wal_expand_key(struct wal_decoder *decoder, struct wal_key *key, struct error *error);

/* Reports damage in the entry at hand. */
[[gnu::cold]] enum decoded wal_damaged(const struct wal_decoder *decoder, const char *problem, struct error *error);
[[gnu::cold]] enum decoded wal_too_large(const struct wal_decoder *decoder, struct error *error);

bool wal_tags_are_valid(struct bytes tags);

static inline void wal_entry_clear(struct wal_entry *entry) {
    entry->cells.count = entry->markers.count = entry->index_records = entry->cell_count = 0;
    entry->max_timestamp = INT64_MIN;
}

/* Counts a cell, and returns its place in the entry if it is to be listed. */
static inline struct wal_cell *wal_entry_admit(struct wal_entry *entry, enum wal_depth depth, struct bytes family,
                                               int64_t timestamp) {
    if (__builtin_expect(family.size == MARKER_FAMILY.size, 0) && bytes_equal(family, MARKER_FAMILY))
        return vector_add(&entry->markers);
    entry->cell_count++;
    entry->max_timestamp = MAX(entry->max_timestamp, timestamp);
    return depth == DEPTH_READ ? vector_add(&entry->cells) : nullptr;
}
