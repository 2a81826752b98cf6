/* A small HBase that keeps a real root directory up to date. Like the real one, its flushes and compactions drop what
 * readers no longer need, and it archives a WAL segment once all of that is flushed. */
#pragma once

#include "tests/forge/forge.h"
#include "tests/unit/support/indexes.h"

enum { FAMILY_COUNT = 2, EVERY_FAMILY = (1 << FAMILY_COUNT) - 1, SERVER_COUNT = 2 };
extern const char *const family_names[FAMILY_COUNT + 1];

typedef VECTOR(struct wal_cell) wal_cells;

struct sim_file {
    const char *name;
    uint64_t sequence;
    bool inherited;
    wal_cells cells; /* only those in the region's range */
};

struct sim_store {
    wal_cells memory;
    VECTOR(struct sim_file) files; /* oldest first */
};

struct sim_region {
    struct forged_region forged;
    bool live;
    size_t server;
    uint64_t sequence; /* the last one used */
    struct sim_store stores[FAMILY_COUNT];
};

struct sim_entry {
    struct sim_region *region;
    uint64_t sequence;
    bool is_edit;
};

struct sim_segment {
    char *path;
    const char *server;
    bool closed, archived, deleted;
    VECTOR(struct sim_entry) entries;
};

struct sim_server {
    const char *name;
    struct forged_wal *wal;
    struct sim_segment *segment;
};

struct sim {
    const char *root;
    struct random random;
    int64_t now;
    bool merges_keep_ids; /* as in HBase 2, a merged region's id follows its parents' rather than the clock */
    struct sim_server servers[SERVER_COUNT];
    struct forged_wal *meta; /* on a server of its own, which never fails */
    uint64_t meta_sequence;
    VECTOR(struct sim_region *) regions; /* of all tables, past and present */
    VECTOR(struct sim_segment *) segments;
    VECTOR(const char *) lingering; /* the paths of compactions' inputs */
    struct arena arena;
};

void sim_start(struct sim *sim, const char *root, uint64_t seed);
void sim_stop(struct sim *sim);
bool sim_chance(struct sim *sim, unsigned percent);

/* `splits` end with NULL. */
void sim_create_table(struct sim *sim, const char *table, const char *coprocessor, const char *const *splits);
/* One WAL entry, for cells of one region. It copies them. */
void sim_write(struct sim *sim, const char *table, const struct wal_cell *cells, size_t count);
/* The cells are of one row and family. */
void sim_bulk_load(struct sim *sim, const char *table, const struct wal_cell *cells, size_t count);
/* Appends every stored cell of a row, or of all rows if `row` is empty; a later one wins a tie. */
void sim_read(const struct sim *sim, const char *table, struct bytes row, cell_list *cells);

struct sim_region *sim_any_region(struct sim *sim, const char *table);
void sim_flush(struct sim *sim, struct sim_region *region, unsigned families);
void sim_compact(struct sim *sim, struct sim_region *region, size_t family);
void sim_move(struct sim *sim, struct sim_region *region);
/* These two do nothing where HBase would decline. */
void sim_split(struct sim *sim, struct sim_region *region);
void sim_merge(struct sim *sim, struct sim_region *region);
void sim_roll(struct sim *sim, size_t server);
void sim_crash(struct sim *sim, size_t server);
/* Removes the inputs of compactions, and moves flushed segments to oldWALs. */
void sim_tidy(struct sim *sim);
/* Puts the open segments' entries on disk. */
void sim_sync(struct sim *sim);
bool sim_is_unflushed(const struct sim_entry *entry);
