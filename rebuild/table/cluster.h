/* Everything that the sources say about a cluster. It owns all that it returns, and is not thread-safe. */
#pragma once

#include "formats/hbase/layout.h"
#include "rebuild/index/catalog.h"
#include "rebuild/table/delegate.h"
#include "rebuild/table/table.h"

struct cluster;

/* Writes may have been under way, and so be missing from a copy, for this long before its end. */
enum { IN_FLIGHT_MS = 3 * 60 * 1000 };

struct cluster_options {
    name_list snapshots;       /* take their tables from these rather than from data/ */
    int64_t until;             /* the operator's word that the inputs are complete up to then; 0 if not given */
    bool servers_in_utc;       /* the operator's word too */
    uint64_t java;             /* likewise, the release that Phoenix runs on; 0 if not given */
    struct delegate *delegate; /* NULL to do all the work here */
};

/* Borrows all three. */
bool cluster_open(const source_list *sources, const struct cluster_options *options, const struct resources *resources,
                  struct cluster **cluster, struct error *error);
void cluster_close(struct cluster *cluster);
const struct resources *cluster_resources(const struct cluster *cluster);
const source_list *cluster_sources(const struct cluster *cluster);
int64_t cluster_until(const struct cluster *cluster);
struct delegate *cluster_delegate(const struct cluster *cluster);
struct layout *cluster_layout(struct cluster *cluster);

/* Sources without SYSTEM.CATALOG give a catalog with no Phoenix tables. */
bool cluster_catalog(struct cluster *cluster, const struct catalog **catalog, struct error *error);
/* The HBase name of SYSTEM.CATALOG, or NULL if the sources lack it; known after cluster_catalog. */
const char *cluster_catalog_table(const struct cluster *cluster);
/* An HBase table, from metadata alone, or NULL if the sources know nothing of it. Only a failure to read fails: see
 * table_fault. `unlogged` says that Phoenix writes it with DISABLE_WAL. */
bool cluster_table(struct cluster *cluster, const char *name, bool unlogged, struct table **table, struct error *error);
/* A nameless table of one empty region, to lay files over. */
struct table *cluster_blank_table(struct cluster *cluster);
/* The table's horizon: the operator's word, or else where its inputs end less IN_FLIGHT_MS. */
int64_t cluster_horizon(const struct cluster *cluster, const struct table *table);
/* An HBase table, ready for cursors. Refuses one that is incomplete; sets NULL if the sources know nothing of it. */
bool cluster_read_table(struct cluster *cluster, const char *name, struct table **table, struct error *error);
/* The HBase name of a system table such as "STATS": SYSTEM.STATS, or SYSTEM:STATS under namespace mapping. */
bool cluster_system_table_name(struct cluster *cluster, const char *bare_name, const char **name, struct error *error);
