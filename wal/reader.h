/* Decodes one WAL segment, or a file of recovered edits. Errors name the file and offset. */
#pragma once

#include "formats/cell.h"
#include "formats/source/source.h"

struct wal_cell {
    struct bytes row;
    struct cell cell; /* its sequence is the entry's */
};

/* Valid until the reader's next call. */
struct wal_entry {
    struct bytes region, table; /* the encoded name; "TABLE" or "NAMESPACE:TABLE" */
    uint64_t sequence;
    int64_t write_time;
    uint64_t offset, size;
    /* Table cells in file order, marker cells (family METAFAMILY), and how many of the legacy Indexer's records came
     * with them. All are empty in an entry that the filter turned down. */
    VECTOR(struct wal_cell) cells, markers;
    size_t index_records;
};

/* Sees only the entry's key, and says whether its cells are wanted. Unwanted ones are passed over quickly. */
typedef bool wal_filter(void *context, const struct wal_entry *entry);

struct wal_reader;

/* Reads the entries that start from offset `from` up to `to`. `from` is 0 or an entry's offset; `to` may be
 * UINT64_MAX. The filter may be NULL. */
bool wal_reader_open(struct source *source, const char *path, uint64_t from, uint64_t to, wal_filter *filter,
                     void *context, struct wal_reader **reader, struct error *error);
/* A torn last entry is the end of the file, as it is for HBase. */
enum step wal_reader_next(struct wal_reader *reader, const struct wal_entry **entry, struct error *error);
void wal_reader_close(struct wal_reader *reader);
