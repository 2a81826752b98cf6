/* Makes the files of an HBase root directory without a cluster, for tests and benchmarks that need histories or sizes
 * which no capture has. Real HBase stays the judge of the formats. A failure aborts. */
#pragma once

#include "formats/base/arena.h"
#include "formats/hfile/writer.h"
#include "wal/marker.h"

/* Aborts with the message unless the call, which takes `&error`, succeeds. */
#define forge_must(call) ((call) ? (void)0 : forge_abort(&error))
[[noreturn]] void forge_abort(const struct error *error);

/* Tables, all in the default namespace */

#define LEGACY_INDEXER "org.apache.phoenix.hbase.index.Indexer"
#define CONSISTENT_INDEXER "org.apache.phoenix.hbase.index.IndexRegionObserver"
#define INDEX_CHECKER "org.apache.phoenix.index.GlobalIndexChecker"

/* `families` and `settings` (name, value, name, value...; for every family) end with NULL. `coprocessor` may be NULL.
 */
void forge_descriptor(const char *root, const char *table, const char *const *families, const char *const *settings,
                      const char *coprocessor);

struct forged_region {
    char name[33];
    const char *table;
    int64_t id;
    struct key_range range; /* borrowed */
    char folder[512];
};

/* Writes its .regioninfo. */
struct forged_region forge_region(const char *root, const char *table, struct key_range range, int64_t id);
/* Appends the value of its info:regioninfo cell in hbase:meta, or with `delimited` the content of its .regioninfo. */
void forge_region_info(const struct forged_region *region, bool delimited, struct buffer *to);
/* Replaces its .seqid file. */
void forge_recorded_sequence(const struct forged_region *region, uint64_t sequence);
void forge_reference(const char *path, struct bytes split_row, bool top);

/* An HFile. */
struct forged_hfile {
    struct disk_file file;
    struct hfile_writer *writer;
};

/* Use `writer` in between. The struct must not move. */
void forge_hfile_open(struct forged_hfile *hfile, const char *path, struct bytes family,
                      const struct hfile_settings *settings);
void forge_hfile_close(struct forged_hfile *hfile);

/* WALs */

struct forged_wal;

/* ROOT/WALs/SERVER/..., named as HBase names a segment created at this time. The caller frees it. */
char *forge_wal_path(const char *root, const char *server, int64_t time);
struct forged_wal *forge_wal_open(const char *path);
/* With dictionary compression. At most 127 families and 127 qualifiers may occur, and no markers. */
struct forged_wal *forge_wal_open_compressed(const char *path);
void forge_wal_entry(struct forged_wal *wal, const struct forged_region *region, uint64_t sequence, int64_t time,
                     const struct wal_cell *cells, size_t count);
/* The marker carries its sequence id and time. */
void forge_wal_marker(struct forged_wal *wal, const struct forged_region *region, const struct wal_marker *marker);
/* Puts all entries so far into the file. */
void forge_wal_flush(struct forged_wal *wal);
/* An open or crashed segment has no trailer. */
void forge_wal_close(struct forged_wal *wal, bool trailer);

/* SYSTEM.CATALOG, as Phoenix 5.2 writes it */

struct forged_column {
    const char *name;   /* NULL ends a list */
    const char *family; /* NULL for a key column */
    int type;           /* DATA_TYPE */
    bool not_null, descending;
    const char *text; /* COLUMN_DEF, or NULL */
    int size;         /* COLUMN_SIZE, or 0 */
};

/* Qualifiers are two bytes, numbered from 11 in the order of the columns. */
struct forged_table {
    const char *schema, *name;
    const char *data_table; /* the bare name, for an index; otherwise NULL */
    int salt_buckets;
    const struct forged_column *columns; /* an index's are named FAMILY:COLUMN or :KEY_COLUMN */
};

struct forged_cells {
    VECTOR(struct wal_cell) cells;
    struct arena arena;
};

/* Both append cells, in no order. A new index is active. */
void forge_catalog_table(struct forged_cells *cells, const struct forged_table *table, int64_t time);
void forge_index_state(struct forged_cells *cells, const struct forged_table *index, char state,
                       int64_t disable_timestamp, int64_t time);
void forged_cells_free(struct forged_cells *cells);
/* By row, then as cell_compare. */
int forge_compare_cells(const void *a, const void *b);
/* Writes sorted cells, leaving out those of other families. */
void forge_hfile_of(const char *path, struct bytes family, const struct hfile_settings *settings,
                    const struct wal_cell *cells, size_t count);
