/* What the HFile reader and writer agree on.
 *
 * A file is a run of blocks and a trailer. First come data blocks, with leaf index blocks and bloom chunks among them;
 * then meta blocks and intermediate index blocks; then the tail: the root index, the meta blocks' index, the file info,
 * each bloom filter's index, and the trailer. */
#pragma once

#include "formats/base/buffer.h"
#include "formats/base/error.h"
#include "formats/cell.h"

/* The values are the ids that encoded blocks begin with. */
enum block_encoding {
    ENCODING_NONE = 0,
    ENCODING_PREFIX = 2,
    ENCODING_DIFF = 3,
    ENCODING_FAST_DIFF = 4,
    ENCODING_ROW_INDEX_V1 = 7,
};

enum bloom_kind { BLOOM_NONE, BLOOM_ROW, BLOOM_ROWCOL, BLOOM_ROW_PREFIX };

/* Names are those of table descriptors, in any letter case. An unknown one is refused. */
bool block_encoding_by_name(struct bytes name, enum block_encoding *encoding, struct error *error);
const char *block_encoding_name(enum block_encoding encoding);
bool bloom_kind_by_name(struct bytes name, enum bloom_kind *kind);
const char *bloom_kind_name(enum bloom_kind kind);

enum {
    HFILE_BLOCK_MAX_SIZE = CELL_MAX_SIZE + (64 << 20), /* stored or expanded */
    HFILE_TAIL_MAX_SIZE = 256 << 20,
    HFILE_INDEX_MAX_LEVELS = 16,
    HFILE_TRAILER_SIZE = 4096,
    HFILE_V2_TRAILER_SIZE = 212,
};

#define HFILE_TRAILER_MAGIC BYTES("TRABLK\"$")
#define HFILE_COMPARATOR "org.apache.hadoop.hbase.KeyValue$KVComparator"

/* Names in the file info. */
#define INFO_LAST_KEY "hfile.LASTKEY"
#define INFO_AVERAGE_KEY_SIZE "hfile.AVG_KEY_LEN"
#define INFO_AVERAGE_VALUE_SIZE "hfile.AVG_VALUE_LEN"
#define INFO_CREATE_TIME "hfile.CREATE_TIME_TS"
#define INFO_MAX_TAGS_SIZE "hfile.MAX_TAGS_LEN"
#define INFO_TAGS_COMPRESSED "hfile.TAGS_COMPRESSED"
#define INFO_CELL_VERSION "KEY_VALUE_VERSION"
#define INFO_MAX_CELL_SEQUENCE "MAX_MEMSTORE_TS_KEY"
#define INFO_ENCODING "DATA_BLOCK_ENCODING"
#define INFO_INDEX_ENCODING "INDEX_BLOCK_ENCODING"
#define INFO_SEQUENCE "MAX_SEQ_ID_KEY"
#define INFO_TIME_RANGE "TIMERANGE"
#define INFO_EARLIEST_PUT "EARLIEST_PUT_TS"
#define INFO_BULK_LOAD_TIME "BULKLOAD_TIMESTAMP"
#define INFO_DELETE_FAMILY_COUNT "DELETE_FAMILY_COUNT"
#define INFO_MAJOR_COMPACTION "MAJOR_COMPACTION_KEY"
#define INFO_KEEPS_SEQUENCES "SKIP_RESET_SEQ_ID"
#define INFO_COMPACTION_EVENT "COMPACTION_EVENT_KEY"
#define INFO_BLOOM_KIND "BLOOM_FILTER_TYPE"
#define INFO_BLOOM_PREFIX_SIZE "BLOOM_FILTER_PARAM"
#define INFO_LAST_BLOOM_KEY "LAST_BLOOM_KEY"

/* Each cell of a DIFF or FAST_DIFF block begins with flags. */
enum {
    DIFF_SAME_KEY_SIZE = 0x01,
    DIFF_SAME_VALUE_SIZE = 0x02,
    DIFF_SAME_TYPE = 0x04,
    DIFF_TIME_RELATIVE = 0x08, /* subtract it from the previous timestamp */
    DIFF_TIME_SIZE_SHIFT = 4,  /* three bits: how many little-endian bytes, less one */
    DIFF_TIME_NEGATED = 0x80,

    FAST_DIFF_TIME_SHARED = 0x07, /* how many leading bytes of the previous timestamp */
    FAST_DIFF_SAME_KEY_SIZE = 0x08,
    FAST_DIFF_SAME_VALUE_SIZE = 0x10,
    FAST_DIFF_SAME_TYPE = 0x20,
    FAST_DIFF_SAME_VALUE = 0x40,
};

static inline bool block_encoding_is_delta(enum block_encoding encoding) {
    return encoding == ENCODING_PREFIX || encoding == ENCODING_DIFF || encoding == ENCODING_FAST_DIFF;
}

/* A key is a u16 row size, the row, a u8 family size, the family, the qualifier, an i64 timestamp and a u8 type. */
enum {
    KEY_ENDING_SIZE = 8 + 1,
    KEY_FIXED_SIZE = 2 + 1 + KEY_ENDING_SIZE,
    KEY_TYPE_FIRST = 255, /* of a key that only serves to search, and sorts before every real type */
};

/* Sets the row, and the cell's family, qualifier, timestamp and type. False if the key is malformed. */
static inline bool key_parse(struct bytes key, struct bytes *row, struct cell *cell) {
    if (key.size < KEY_FIXED_SIZE)
        return false;
    size_t names = key.size - KEY_FIXED_SIZE;
    *row = (struct bytes){key.data + 2, load_be16(key.data)};
    if (row->size > MIN(names, ROW_KEY_MAX_SIZE))
        return false;
    struct bytes family = {row->data + row->size + 1, row->data[row->size]};
    if (family.size > names - row->size)
        return false;
    cell->family = family;
    cell->qualifier = (struct bytes){family.data + family.size, names - row->size - family.size};
    cell->timestamp = (int64_t)load_be64(key.data + key.size - KEY_ENDING_SIZE);
    cell->type = key.data[key.size - 1];
    return true;
}

/* Returns the end of what it wrote. */
static inline uint8_t *key_store(uint8_t *to, struct bytes row, struct bytes family, const struct cell *cell) {
    store_be16(to, (uint16_t)row.size);
    to = bytes_copy(to + 2, row);
    *to++ = (uint8_t)family.size;
    to = bytes_copy(bytes_copy(to, family), cell->qualifier);
    store_be64(to, (uint64_t)cell->timestamp);
    to[8] = cell->type;
    return to + KEY_ENDING_SIZE;
}

/* Replaces the buffer's content. */
void key_set(struct buffer *key, struct bytes row, struct bytes family, const struct cell *cell);
/* The same for a key without a family, which sorts before every cell of the row if the qualifier is empty too. */
void key_set_first(struct buffer *key, struct bytes row, struct bytes qualifier);
/* Orders two well-formed keys as HBase does outside hbase:meta. */
int key_compare(struct bytes a, struct bytes b);
