/* The inside of clusters and tables, for the files of this folder. What a cursor or a pass reads here must also go to
 * other machines: see ferried.c. */
#pragma once

#include "formats/hfile/reader.h"
#include "rebuild/sort/sorter.h"
#include "rebuild/table/cluster.h"
#include "wal/survey.h"

/* How far apart HBase lets its servers' clocks be (hbase.master.maxclockskew). */
enum { MAX_CLOCK_SKEW_MS = 30 * 1000 };
/* A region of a new table opens with this id, or a lower one; a daughter continues its parent's. */
enum { FIRST_OPENING = 3 };
/* A region first opens within this time of its creation. */
enum { LONGEST_BIRTH_MS = 10 * 60 * 1000 };

struct store_file {
    struct stored_file stored;
    struct hfile *hfile;
    uint64_t sequence;
    bool bulk_loaded;
    bool foreign;  /* written by the region's parent */
    bool imported; /* a reference to local index rows, which may need new keys, so they come in with the edits */
    /* For the window of table_prove_history: */
    bool suspect; /* written since it opened, so it may have dropped a version */
    bool loaded_in_window;
    bool reaches_window; /* some of its cells may belong to the window */
};

struct store {
    struct bytes family;
    bool has_mobs;
    VECTOR(struct store_file) files; /* oldest first */
    uint64_t flushed;                /* the files hold every edit up to this id */
    uint64_t history_from;           /* the WALs must supply the edits after this one to show the window's history */
};

/* A region's entries in one stretch of a WAL segment, or of a file of recovered edits. */
struct log_span {
    struct wal_span span;
    struct location location;
    const char *segment_name;
    bool recovered;
};

/* A copy of what the survey knows about one region. */
struct region_log {
    VECTOR(struct log_span) spans; /* by first sequence id */
    VECTOR(struct wal_marker) markers;
};

/* A file of an output, laid over the table. */
struct overlay {
    struct hfile *hfile;
    struct bytes family;
    const char *path;
};

/* A few sequence ids that the WALs lack: too few to show that a segment was lost, or that none was. */
struct small_hole {
    uint64_t last_seen, next_seen;
    int64_t from_time, to_time;
    const char *region;
};

typedef VECTOR(struct small_hole) small_holes;

/* The edits of an ancestor after an id. */
struct forebear {
    const char *name;
    uint64_t from;
};

struct region {
    struct region_info info;
    const struct stored_region *stored; /* NULL where only WALs tell of it */
    VECTOR(struct store) stores;
    VECTOR(struct overlay) overlays; /* the table owns their files */
    struct region_log log;
    /* The WALs lack some ids above this one. They are all flushed, unless a family lags behind it. */
    uint64_t doubt_from;
    int64_t complete_until;
    uint64_t rewound_to; /* flushes above this id were left out, as the WALs end before them; or UINT64_MAX */
    /* The newest opening at which it went back to an earlier state, so that the edits before count for nothing. */
    struct {
        uint64_t sequence; /* 0 if the WALs show none */
        int64_t time;
    } restored;
    int64_t restart_time;            /* its ids started again then, so older entries are not its own; or 0 */
    VECTOR(struct forebear) lineage; /* the ancestors whose edits its history needs */
    small_holes history_holes;       /* for the proved window; its ancestors' too */
    /* Where only WALs tell of it, the ids at which it or its ancestors did these: */
    VECTOR(uint64_t) flushes; /* in order */
    uint64_t last_compaction;
};

/* A region that a split or a merge has replaced, and whose edits are needed. */
struct ancestor {
    struct region_info info;
    struct region_log log;
    uint64_t from; /* the edits after this id */
};

typedef VECTOR(struct ancestor) ancestor_list;

struct table {
    struct cluster *cluster;
    const char *name;
    const struct stored_table *stored; /* NULL where only WALs tell of it */
    VECTOR(struct region) regions;     /* none, if they could not be told */
    struct error *fault;               /* why its rows cannot be read, or NULL */
    bool unlogged;
    bool files_alone; /* a snapshot that the WALs do not continue */
    int64_t complete_until;
    small_holes holes;       /* among the unflushed edits, by time and merged */
    ancestor_list ancestors; /* without files: all, for its rows; with files: those of the window, for history */
    struct wal_survey *recovered_edits;
    enum family_choice emptied;
    VECTOR(struct hfile *) overlaid;
    const struct source *overlay_source;

    /* In tasks: */
    const struct shelf *shelf;      /* of an outline */
    struct source *own_source;      /* of a slice's overlays */
    enum zstd_framing zstd_framing; /* as the whole cluster showed it */

    struct time_window window; /* as proved, or zero */
    struct sorter *edits;
    struct arena arena;
};

struct cluster {
    const source_list *sources;
    const struct cluster_options *options;
    const struct resources *resources;
    struct layout *layout;
    struct wal_survey *survey;
    struct meta *meta;
    struct catalog *catalog;
    const char *catalog_table;
    VECTOR(struct table *) tables;
    struct arena arena;
};

void table_discard(struct table *table);

static inline const struct table_descriptor *stored_descriptor(const struct table *table) {
    return table->stored ? table->stored->descriptor : nullptr;
}

/* The id that a bulk load gave to all the file's cells, or 0 if they have their own. */
static inline uint64_t store_file_assigned_sequence(const struct store_file *file) {
    return file->bulk_loaded && !hfile_facts(file->hfile)->keeps_sequences ? file->sequence : 0;
}

static inline bool family_is_chosen(struct bytes family, enum family_choice choice) {
    return choice & (family_is_local_index(family) ? FAMILIES_LOCAL_INDEX : FAMILIES_DATA);
}

static inline const struct store *region_store(const struct region *region, struct bytes family) {
    vector_each (store, &region->stores) {
        if (bytes_equal(store->family, family))
            return store;
    }
    return nullptr;
}

/* After which id the region's history needs this ancestor's edits; UINT64_MAX if it does not. */
static inline uint64_t region_needs_from(const struct region *region, struct bytes ancestor) {
    vector_each (forebear, &region->lineage) {
        if (bytes_equal(bytes_of(forebear->name), ancestor))
            return forebear->from;
    }
    return UINT64_MAX;
}
