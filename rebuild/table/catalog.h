/* What a catalog is made from. */
#pragma once

#include "rebuild/table/model.h"

struct catalog_sink {
    bool (*take_row)(void *context, struct row *row, struct error *error);
    bool (*take_descriptor)(void *context, const struct table_descriptor *descriptor, struct error *error);
    void *context;
};

/* The rows, then the descriptors. They are the same every time. */
bool catalog_read(struct cluster *cluster, const struct catalog_sink *sink, struct error *error);
/* Finishes the catalog, and makes it the cluster's. */
void cluster_adopt_catalog(struct cluster *cluster, struct catalog *catalog);
