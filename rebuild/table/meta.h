/* What hbase:meta says, or once said, about regions. It may be absent, stale or partial, so it is only ever evidence.
 */
#pragma once

#include "rebuild/table/model.h"

struct meta_region {
    struct region_info info;
    bool live;          /* it has a row, and is not split */
    const char *server; /* "host,port,startcode", or NULL */
};

struct meta {
    VECTOR(struct meta_region) regions; /* by table, then name */
    struct arena arena;
};

struct meta_regions {
    const struct meta_region *items;
    size_t count;
};

/* One table's regions, past and present. Reads hbase:meta on first use; one that is damaged says nothing. */
bool meta_regions_of(struct cluster *cluster, const char *table, struct meta_regions *regions, struct error *error);
/* NULL if absent. */
const struct meta_region *meta_find(struct meta_regions regions, const char *name);
void meta_free(struct meta *meta);
