/* The files of one column family in one region. Private to this folder. */
#pragma once

#include "formats/hbase/finder.h"
#include "formats/hbase/messages.h"

struct store {
    struct finder *finder;
    struct arena *arena;
    const struct table_descriptor *table;
    const char *region, *family_name;
    struct folder folder; /* its listing; for a snapshot's manifest, empty and with the manifest's location */
    bool in_snapshot;     /* the folder holds references, but only placeholders for HFiles */
    struct stored_family *family;
};

bool name_is_hfile(const char *name);

/* Follows one entry to its HFile, and adds it to the family. A reference is read from its file unless it is given. */
bool store_add_entry(struct store *store, const char *name, const Stored__Reference *reference, struct error *error);
/* Adds all that the folder holds, or that its tracker lists, and what crash recovery has left. */
bool store_add_folder(struct store *store, struct error *error);
