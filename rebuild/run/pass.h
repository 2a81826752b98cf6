/* One pass over a data table, for the indexes that take the same method:
 *
 *     data rows -> derive (or replay) -> wanted index rows, sorted -> emit, against each index table -> files */
#pragma once

#include "rebuild/output/hfiles.h"
#include "rebuild/plan/table_job.h"
#include "rebuild/sort/sorter.h"
#include "rebuild/stats/count.h"
#include "rebuild/table/expiry.h"
#include "rebuild/table/visibility.h"

#include <jansson.h>

/* An index in the pass. Its position is its number in the maintainer. */
struct member {
    struct index_job *job;
    const struct index_shape *shape;
    size_t lane; /* its target's position */
    /* Nothing has written to the index since its state last changed. Assumed from the catalog until a cell shows
     * otherwise. */
    bool frozen;
    bool timed; /* its rows' timestamps matter: they expire by them, or queries compare them with the data's */
};

/* An HBase table that gets output. Its position is its lane in the sorter. */
struct target {
    const char *name;
    struct table *table; /* NULL if the sources know nothing of it */
    enum family_choice families;
    struct expiry expiry;
    int64_t horizon;
    struct table_posts posts;
    const char *posts_kept; /* why it has no new guide posts, or NULL */
};

struct kept_sample {
    struct bytes key;
    struct finding_sample sample;
};

/* What one thread has learnt about one member. */
struct tally {
    uint64_t rows_written, rows_deleted, findings[FINDING_KINDS];
    uint64_t unjudged; /* rows left as they are, being newer than the data */
    bool saw_maintenance, relied_on_frozen;
    VECTOR(struct kept_sample) samples;
    const char *refusal; /* why the index cannot be done */
    const char *doubt;   /* why replay is not enough for it */
};

struct worker {
    MEMORY_APART struct tally *tallies; /* by member */
    uint64_t data_rows, bytes_read;
    struct arena arena; /* holds the tallies' texts */
};

struct pass {
    struct cluster *cluster;
    const struct resources *resources;
    enum method method;
    const char *folder; /* where files go; NULL to write none */
    json_t *manifest;   /* where guide posts are listed; NULL to make none */
    const struct catalog *catalog;
    struct table *data;
    struct expiry expiry;
    int64_t horizon; /* the data's */
    enum write_path path;
    struct maintainer *maintainer;
    VECTOR(struct member) members;
    VECTOR(struct target) targets;
    struct sorter *wanted;
    struct worker *workers;
    output_files files;
    /* A task has a table of one region: which, and of how many. Otherwise it is 0 of 1. */
    struct {
        size_t number, count;
    } share;
};

/* Takes the table's jobs of this method that are not refused, of which there is one at least. Close the pass even after
 * a failure. */
bool pass_open(struct pass *pass, struct cluster *cluster, const struct table_job *table, enum method method,
               const char *folder, json_t *manifest, struct error *error);
void pass_close(struct pass *pass);
/* Adds all but the samples. It borrows the texts. */
void tally_add(struct tally *total, const struct tally *tally);

/* Proves the history of the members' window, which must be loaded before pass_replay. */
bool pass_prove_history(struct pass *pass, struct error *error);
/* Both fill the sorter: with what every data row implies, or with what each row's history in the window calls for. */
bool pass_derive(struct pass *pass, struct error *error);
bool pass_replay(struct pass *pass, struct error *error);

/* Phoenix's legacy builder can read deleted values when a row of several families is written again, and so leave index
 * rows that no state of the row explains. The keys of such data rows fill one more lane, and the index is searched for
 * rows that name them. */
static inline size_t pass_swept_lane(const struct pass *pass) {
    return pass->targets.count;
}

/* Turns one lane into findings and files. */
bool pass_emit(struct pass *pass, size_t lane, struct error *error);

/* The timestamp for an index row, from what readers see of its data row and from that row's newest cell or marker.
 * Markers count, as deleting a column writes the index row anew. But DROP COLUMN's do not, and would make a timed row
 * of Phoenix's newer than its data. */
static inline int64_t index_row_time(const struct member *member, const struct row *current, int64_t newest) {
    return member->timed && member->shape->has_empty_cell ? row_newest_timestamp(current) : newest;
}

static inline bool target_is_readable(const struct target *target) {
    return target->table && !table_fault(target->table);
}
