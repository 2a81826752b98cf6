/* What Phoenix's statistics and query planner take from the catalog. */
#pragma once

#include "rebuild/index/describe.h"

/* Appends every table that is neither a system table, an index nor a view of another table. */
void catalog_base_tables(const struct catalog *catalog, table_list *tables);
/* Appends the table or index that an HBase table was made for, then the view or local indexes that live in it. */
void catalog_tables_in(const struct catalog *catalog, const char *hbase_table, table_list *tables);
/* The HBase table that the indexes of a table's views share, whether or not it exists. The caller frees the name. */
char *view_index_table_name(const struct table_info *base);
/* The table whose definition UPDATE STATISTICS scans an HBase table by: for view indexes, their base table. NULL if the
 * catalog knows none. */
const struct table_info *catalog_scanned_as(const struct catalog *catalog, const char *hbase_table);

struct scan_traits {
    VECTOR(struct bytes) families; /* those with columns, each once; the caller frees the vector */
    bool covered_global_index;
    bool immutable;
    uint64_t row_size; /* the planner's guess from the columns' types */
};

struct scan_traits table_scan_traits(const struct table_info *info);
