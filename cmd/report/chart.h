/* Rows and bytes for each region, as bars, so that skew is seen at a glance. */
#pragma once

#include "rebuild/stats/tally.h"

#include <jansson.h>

struct region_chart {
    const struct key_range *regions;
    const struct row_total *totals;
    size_t count;
};

/* Without --verbose, a table of many regions shows only its heaviest. */
void chart_print(const struct region_chart *chart);
/* An array of {"start", "end", "rows", "bytes"}. */
json_t *chart_json(const struct region_chart *chart);

/* A row key as HBase's shell shows it. */
json_t *key_json(struct bytes key);
