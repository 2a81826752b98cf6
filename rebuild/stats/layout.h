/* How the keys of a Phoenix table or index lie in its HBase table. A guide-post file keeps these as JSON in its notes,
 * so that it can answer for SQL values without the catalog. */
#pragma once

#include "formats/guideposts/reader.h"
#include "rebuild/index/describe.h"
#include "rebuild/table/table.h"

struct key_layout {
    struct key_form form;
    struct bytes family; /* whose posts its queries use */
    bool local;          /* each region holds a part of it, behind that region's start key */
    bool shares_table;   /* a view index or a local one */
    uint64_t row_size;   /* as the planner guesses it */
};

/* The notes for an HBase table, which the caller frees. */
char *key_layouts_describe(const struct catalog *catalog, const char *hbase_table, enum family_choice families);

/* Finds a layout by its name in SQL, and puts it in the arena. Without a name, or with the HBase table's, it takes the
 * table or index that the HBase table was made for, or else the only one; if there is none, it sets NULL. */
bool key_layout_find(const struct guideposts *posts, const char *name, struct arena *arena,
                     const struct key_layout **layout, struct error *error);
