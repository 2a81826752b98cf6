/* Everything that the sources say about a cluster. It owns all that it returns, and is not thread-safe. */
#pragma once

#include "formats/hbase/layout.h"
#include "rebuild/index/catalog.h"
#include "rebuild/table/table.h"

struct cluster;

struct cluster_options {
    name_list snapshots; /* take their tables from these rather than from data/ */
    int64_t until;       /* the operator's word that the inputs are complete up to then; 0 if not given */
};

/* Borrows all three. */
bool cluster_open(const source_list *sources, const struct cluster_options *options, const struct resources *resources,
                  struct cluster **cluster, struct error *error);
void cluster_close(struct cluster *cluster);
const struct resources *cluster_resources(const struct cluster *cluster);
struct layout *cluster_layout(struct cluster *cluster);

/* Sources without SYSTEM.CATALOG give a catalog with no Phoenix tables. */
bool cluster_catalog(struct cluster *cluster, const struct catalog **catalog, struct error *error);
/* An HBase table, ready for cursors. Refuses one that is incomplete; sets NULL if the sources know nothing of it. */
bool cluster_read_table(struct cluster *cluster, const char *name, struct table **table, struct error *error);
/* The HBase name of a system table such as "STATS": SYSTEM.STATS, or SYSTEM:STATS under namespace mapping. */
bool cluster_system_table_name(struct cluster *cluster, const char *bare_name, const char **name, struct error *error);
