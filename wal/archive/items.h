/* The segments that an archiving run deals with: those of the source and of the archive, matched by name. */
#pragma once

#include "wal/archive/record.h"
#include "wal/name.h"

struct archive_item {
    const char *name; /* in the archive, without the suffix */
    struct wal_name parsed;
    location_list originals;  /* in the source */
    struct wal_copy archived; /* its location's source is NULL if there is none */
    /* What the run finds out. */
    bool expired;
    bool whole; /* the archive has all that it will ever hold */
    bool copied;
    bool had_entries;            /* its earlier copy did */
    struct source_file *file;    /* what is to be copied */
    const struct error *trouble; /* in reading or decoding it */
    uint64_t size, stored_size;
};

typedef VECTOR(struct archive_item) archive_items;

/* By chain, oldest first. */
void archive_items_match(const location_list *originals, const wal_copies *archived, struct arena *arena,
                         archive_items *items);
void archive_items_free(archive_items *items);
