/* Large root directories without a cluster. */
#pragma once

#include "rebuild/table/cluster.h"
#include "tests/forge/forge.h"

/* A table of orders with covered indexes on customer and date, all flushed; then an outage, with changes in the WALs.
 */
struct shape {
    uint64_t rows, changes;
    uint64_t regions, indexes;
    uint64_t extra_columns;
    uint64_t key_prefix;      /* bytes that all row keys and all customers share; makes the key a string */
    uint64_t string_keys;     /* 0 or 1 */
    uint64_t skew;            /* the percentage of rows with one customer, and of changes to a hundredth of the rows */
    uint64_t segment_changes; /* in each WAL segment */
    uint64_t compressed_wals; /* 0 or 1 */
    const char *encoding, *compression; /* of the data table */
};

void generate_orders(const char *root, const struct shape *shape);

/* Adds copies of a captured table's rows under new keys, as bulk-loaded files, until it has about this many. The keys
 * end in a number whose last three bytes are replaced, or else in text that is extended. */
void amplify_table(const char *root, const char *name, bool numeric_key, uint64_t rows);

/* A root directory, opened with the product's own library. */
struct opened_root {
    struct resources resources;
    struct source_options source_options;
    struct cluster_options cluster_options;
    source_list sources;
    struct cluster *cluster;
};

void root_open(struct opened_root *root, const char *path);
void root_close(struct opened_root *root);
/* Where a bulk-loaded file of this number goes. The caller frees it. */
char *loaded_file_path(const char *root, const struct region_info *region, struct bytes family, size_t number,
                       uint64_t sequence);
