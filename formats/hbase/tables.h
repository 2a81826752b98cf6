/* Reading a table's folder, or a snapshot of it. Private to this folder. */
#pragma once

#include "formats/hbase/store.h"

/* A zeroed one is empty. */
struct loaded_table {
    struct stored_table table;
    struct table_descriptor descriptor;
    struct arena arena;
    VECTOR(struct arena) worker_arenas;
};

void table_free(struct loaded_table *table);

bool entry_is_region(const struct source_entry *entry);
bool entry_is_family(const struct source_entry *entry);

bool table_read_descriptor(struct location location, struct arena *arena, struct table_descriptor *descriptor,
                           struct error *error);
/* Reads the regions in `table.location`, once the descriptor is known. */
bool table_read_regions(struct loaded_table *loaded, struct finder *finder, struct error *error);
/* Appends the HFiles that lie in the regions of a table's folder, whatever state its descriptors are in. */
bool table_list_hfiles(struct location folder, struct arena *arena, location_list *files, struct error *error);

struct snapshot {
    struct location folder;
    const Stored__Snapshot *description;
    const struct error *damage; /* if not NULL, the description is a stand-in, whose table is "" if that is unknown */
};

/* Damage to the description does not fail here, but once the snapshot is needed. */
bool snapshot_open(struct location folder, struct arena *arena, struct snapshot *snapshot, struct error *error);
bool snapshot_is_sound(const struct snapshot *snapshot, struct error *error);
/* Reads the descriptor, and the regions too unless `finder` is NULL. */
bool snapshot_read(const struct snapshot *snapshot, struct finder *finder, struct loaded_table *table,
                   struct error *error);
