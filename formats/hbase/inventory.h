/* The first look at the sources: which folders hold tables and snapshots, and which files are or may be WALs. It goes
 * no deeper than that. Private to this folder. */
#pragma once

#include "formats/hbase/location.h"

enum table_folder_kind {
    FOLDER_TABLE,       /* a table's own */
    FOLDER_UNDESCRIBED, /* regions without .tabledesc: recovered edits under a WAL root, or else an incomplete copy */
    FOLDER_SIDE,        /* under archive/, mobdir/ or .tmp/: only for files that something else names */
};

struct table_folder {
    struct location location;
    const char *table;
    enum table_folder_kind kind;
};

typedef VECTOR(struct table_folder) table_folders;

/* A zeroed one is empty. Lists are in the order of the sources. */
struct inventory {
    location_list roots; /* those that hbase.version or hbase.id vouches for; their side folders are not listed */
    table_folders tables;
    location_list snapshots;
    location_list segments; /* known by their names */
    location_list loose;    /* only their content can tell */
};

bool inventory_add_source(struct inventory *inventory, struct source *source, struct arena *arena, struct error *error);
void inventory_free(struct inventory *inventory);

/* Appends every folder that may hold files of the table. */
void inventory_folders_of(const struct inventory *inventory, const char *table, struct arena *arena,
                          table_folders *folders);

/* Looks into a loose file. */
bool inventory_counts_as(struct location location, enum source_content wanted, bool *counts, struct error *error);
