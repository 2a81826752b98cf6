/* Makes an output folder of guide posts alone. */
#pragma once

#include "rebuild/stats/count.h"

struct stats_options {
    const char *output;
    name_list tables; /* each with its indexes; empty for every table that the sources hold */
    int64_t width;
};

struct counted_table {
    const char *name;         /* in HBase */
    struct table_posts posts; /* only the tree's directory and the totals remain */
    const char *kept;         /* why loading the output will leave the existing posts, or NULL */
};

struct stats_result {
    VECTOR(struct counted_table) tables;
    name_list absent; /* HBase tables that the catalog has and the sources lack */
    struct arena arena;
};

/* Names last as long as the cluster. Free the result even after a failure. */
bool run_stats(struct cluster *cluster, const struct stats_options *options, struct stats_result *result,
               struct error *error);
void stats_result_free(struct stats_result *result);
