/* Key ranges as people type them, made into the row-key ranges that a query scans.
 *
 *   FROM..TO   from FROM up to but not including TO; either may be left out
 *   KEY        the keys that start with it
 *
 * A key is SQL values for the leading key columns, separated by commas. If the text has a \x outside quotes, its keys
 * are instead whole row keys as HBase's shell shows them. */
#pragma once

#include "formats/guideposts/estimate.h"
#include "rebuild/stats/layout.h"

/* Start with the first four set, and the rest zero. */
struct range_builder {
    const struct guideposts *posts;
    const struct key_layout *layout; /* NULL if unknown, which allows only row keys */
    bool raw;                        /* all keys are row keys */
    struct arena *arena;             /* takes the ranges' keys */

    key_ranges ranges; /* the caller frees the vector */
    bool repeated;     /* as in struct post_query */
};

bool ranges_add(struct range_builder *builder, const char *text, struct error *error);
/* Every row of the layout's table or index, or without one, of the HBase table. */
bool ranges_add_all(struct range_builder *builder, struct error *error);
