/* Where things are in the given sources: root directories, snapshots, WALs and loose files, each recognised by its
 * content. It reports what is stored; which regions and files are live is for the caller to decide. All results are
 * owned by the layout. Not thread-safe. */
#pragma once

#include "formats/hbase/descriptor.h"
#include "formats/source/source.h"

struct layout;

struct location {
    struct source *source;
    const char *path;
};

typedef VECTOR(struct location) location_list;

enum file_half { HALF_WHOLE, HALF_TOP, HALF_BOTTOM };

/* An entry of a store, with references and links followed to the real HFile. */
struct stored_file {
    struct location location; /* its source is NULL if the HFile is nowhere to be found */
    const char *entry_name;   /* as the store, and WAL markers, name it */
    const char *file_name;    /* the HFile's own */
    const char *origin;       /* the encoded name of the region that wrote the HFile */
    const char *parent;       /* for a reference, the encoded name of the region that was split or merged; else NULL */
    enum file_half half;
    struct bytes split_row; /* the top half starts here */
    uint64_t size;          /* of the whole HFile */
    bool recovered;         /* in recovered.hfiles: crash recovery made it, and the region has yet to adopt it */
};

struct stored_family {
    struct bytes name;
    VECTOR(struct stored_file) files; /* as the store-file tracker has them, if there is one */
};

struct stored_region {
    struct region_info info;
    VECTOR(struct stored_family) families; /* sorted by name; those without a folder are absent */
    uint64_t recorded_sequence;            /* the highest N.seqid under any root, or 0 */
    location_list recovered_edits;         /* finished files, under any root */
};

struct stored_table {
    const struct table_descriptor *descriptor;
    VECTOR(struct stored_region) regions; /* by start key, then id; parents and unfinished daughters too */
    const char *snapshot;                 /* its name, or NULL for a table read from data/ */
    int64_t snapshot_time;
    bool snapshot_flushed;
    struct location location; /* the folder of the table, or of the snapshot */
};

/* Borrows the sources. */
bool layout_open(const source_list *sources, struct layout **opened, struct error *error);
void layout_close(struct layout *layout);

/* Takes the table that this snapshot holds from it, even if data/ has the table too. Call it before layout_table. */
bool layout_prefer_snapshot(struct layout *layout, const char *name, struct error *error);

typedef VECTOR(const char *) name_list;
/* Every table in data/ or in a snapshot, sorted. */
bool layout_table_names(struct layout *layout, const name_list **result, struct error *error);
/* From data/, or else from the table's newest snapshot. Sets NULL if the sources have neither. Of several copies,
 * the first in the order of the sources is taken, whole. */
bool layout_table(struct layout *layout, const char *name, const struct stored_table **table, struct error *error);
/* The same table's descriptor, without listing its regions. */
bool layout_descriptor(struct layout *layout, const char *name, const struct table_descriptor **descriptor,
                       struct error *error);
/* Finds the HFile that a MOB reference names; a missing one is damage. This one is thread-safe. */
bool layout_mob_file(struct layout *layout, const char *table, struct bytes family, struct bytes file_name,
                     struct location *location, struct error *error);

/* Every region server's WAL segment: WALs/, oldWALs/, corrupt/ and loose ones. Not the master's own, nor recovered
 * edits inside a root directory. One segment may appear several times. */
bool layout_wal_segments(struct layout *layout, const location_list **segments, struct error *error);
/* Every HFile under data/, and loose ones. */
bool layout_hfiles(struct layout *layout, const location_list **files, struct error *error);
