/* Decodes one WAL segment, or a file of recovered edits. Errors name the file and offset. */
#pragma once

#include "formats/cell.h"
#include "formats/compression.h"
#include "formats/source/source.h"

/* Four times the largest request that HBase accepts by default. It holds both as stored and as expanded. */
enum { WAL_ENTRY_MAX_SIZE = 1 << 30 };

struct wal_cell {
    struct bytes row;
    struct cell cell; /* its sequence is the entry's */
};

/* Valid until the reader's next call. */
struct wal_entry {
    /* The encoded name; "TABLE" or "NAMESPACE:TABLE". Both are terminated, and last as long as the reader. */
    struct bytes region, table;
    size_t region_number; /* the reader counts regions from 0 as it meets them */
    uint64_t sequence;
    int64_t write_time;
    uint64_t offset, size;
    /* Table cells in file order, marker cells (family METAFAMILY), and how many of the legacy Indexer's records came
     * with them. All are empty in an entry that the filter turned down. */
    VECTOR(struct wal_cell) cells, markers;
    size_t index_records;
    size_t cell_count;     /* of table cells, also when skimming */
    int64_t max_timestamp; /* among them, or INT64_MIN */
};

/* Sees only the entry's key, and says whether its cells are wanted. Unwanted ones are passed over quickly. */
typedef bool wal_filter(void *context, const struct wal_entry *entry);

/* What a segment's header says. */
struct wal_format {
    bool compressed; /* with dictionaries, so it decodes only from its start */
    bool tags_compressed;
    bool values_delimited; /* value compression is on, though its codec may be NONE */
    enum compression value_compression;
    bool indexed;      /* by Phoenix's IndexedWALEditCodec */
    bool strict_order; /* by a release that never logs a region's ids out of order */
};

enum wal_ending {
    WAL_GOES_ON,     /* beyond what was read */
    WAL_ENDS_OPEN,   /* after an entry, without a whole trailer */
    WAL_ENDS_TORN,   /* inside an entry or the header */
    WAL_ENDS_CLOSED, /* in a trailer */
};

struct wal_reader;

/* Reads the entries that start from offset `from` up to `to`. `from` is 0 or an entry's offset; `to` may be
 * UINT64_MAX. The filter may be NULL. */
bool wal_reader_open(struct source *source, const char *path, uint64_t from, uint64_t to, wal_filter *filter,
                     void *context, struct wal_reader **reader, struct error *error);
/* A torn last entry is the end of the file, as it is for HBase. */
enum step wal_reader_next(struct wal_reader *reader, const struct wal_entry **entry, struct error *error);
void wal_reader_close(struct wal_reader *reader);

/* An open segment, and perhaps a tap that is shown every piece that a reader reads from it. */
struct wal_input {
    struct source_file *file;
    bool (*tap)(void *context, uint64_t offset, struct bytes bytes, struct error *error);
    void *context;
};

/* As wal_reader_open without a filter, on a file that must outlive the reader. */
bool wal_reader_borrow(struct wal_input input, uint64_t from, uint64_t to, struct wal_reader **reader,
                       struct error *error);
/* Sets the filter. */
void wal_reader_filter(struct wal_reader *reader, wal_filter *filter, void *context);
/* From now on table cells are checked and counted, but neither listed nor decompressed. */
void wal_reader_skim(struct wal_reader *reader);
/* For a new reader of a plain segment whose `from` may be any offset: moves on to the first bytes that look like an
 * entry. They may be part of a value, so the caller must confirm the guess. */
bool wal_reader_guess_start(struct wal_reader *reader, struct error *error);

const struct wal_format *wal_reader_format(const struct wal_reader *reader);
/* Where the next entry starts, or the torn or damaged one. */
uint64_t wal_reader_offset(const struct wal_reader *reader);
enum wal_ending wal_reader_ending(const struct wal_reader *reader);
