/* Phoenix's tables, views and indexes, put together from the rows of SYSTEM.CATALOG, and the column-group indexes that
 * HBase table descriptors define. The catalog owns all that it returns. Once finished, it is thread-safe. */
#pragma once

#include "formats/base/buffer.h"
#include "formats/base/error.h"
#include "formats/cell.h"
#include "formats/hbase/descriptor.h"

struct catalog;

enum index_kind { INDEX_GLOBAL, INDEX_LOCAL, INDEX_UNCOVERED, INDEX_COLUMN_GROUPS };

struct index_info {
    const char *tenant, *schema, *name; /* as stored; "" where there is none */
    const char *parent;                 /* the bare name of its table or view */
    const char *label;                  /* how reports show it and --index names it; unique */
    const char *parent_label;
    const char *data_table, *index_table; /* HBase tables; the same one for most local indexes */
    enum index_kind kind;
    bool on_view;
    bool immutable;                     /* clients may have built its rows from each write alone */
    bool where_ignored;                 /* partial, and maintained by clients, which index every row */
    bool data_unlogged, index_unlogged; /* DISABLE_WAL */
    char state;                         /* the INDEX_STATE letter; 0 for column groups, which have none */
    int64_t state_time;                 /* that cell's timestamp */
    int64_t disable_timestamp;          /* as stored, of either sign; 0 if absent */
    int64_t create_time;                /* the timestamp of its oldest catalog cell */
    int64_t async_rebuild_time;         /* the timestamp of its ASYNC_REBUILD_TIMESTAMP cell, if that is not 0 */
    int64_t sequence_number, parent_sequence_number; /* TABLE_SEQ_NUM, which every change of schema raises */
    /* The longest UPDATE_CACHE_FREQUENCY of its table or view, that one's ancestors and the views below it. */
    int64_t cache_ms;
    /* Only where a key column is descending and of variable width, which 4.5 gave another separator. Phoenix switches
     * an older index over as it enters state b, without rewriting its rows. */
    bool key_order_will_change;
    int64_t key_order_time; /* when it was created or switched; 0 if that is still to come */
    const struct index_definition *definition;
};

typedef VECTOR(const struct index_info *) index_list;

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);
/* Takes the visible rows of SYSTEM.CATALOG in order, each with only the newest put of each column. Copies them. */
bool catalog_add_row(struct catalog *catalog, const struct row *row, struct error *error);
/* Adds the column-group indexes, if any, that this table's coprocessor defines: one per index table. */
bool catalog_add_descriptor(struct catalog *catalog, const struct table_descriptor *table, struct error *error);
/* Says that the region servers run in UTC, on which some expressions depended before Phoenix 5.1.3. */
void catalog_assume_utc(struct catalog *catalog);
/* Says which release of Java Phoenix runs on. */
void catalog_assume_java(struct catalog *catalog, int release);
/* A definition that makes no sense does not fail here, but when it is compiled. */
void catalog_finish(struct catalog *catalog);

/* Sorted by label. */
const index_list *catalog_indexes(const struct catalog *catalog);
/* Resolves a name as SQL would. A name that matches nothing, or several tenants' indexes, is a usage error that
 * suggests what was meant. */
bool catalog_find_index(const struct catalog *catalog, const char *name, const struct index_info **index,
                        struct error *error);
