/* Which indexes to work on, by which method, and why. Planning reads metadata, the catalog and a few sample rows. */
#pragma once

#include "rebuild/table/cluster.h"

enum method { METHOD_DEFAULT, METHOD_REPLAY, METHOD_RECONCILE, METHOD_FULL };

enum { DEFAULT_OVERLAP_MS = 5 * 60 * 1000 };

struct plan_request {
    name_list indexes; /* empty for all that are broken */
    bool every_index;  /* for verify: with no names, take the healthy ones too */
    enum method method;
    int64_t since; /* 0 if not given */
    int64_t overlap;
};

/* Whether one method could be proved right, and at what cost. */
struct method_verdict {
    bool considered, proven;
    uint64_t cost;      /* bytes to read, estimated */
    const char *reason; /* why it is right, or what is missing */
};

enum finding { FINDING_RIGHT, FINDING_MISSING, FINDING_STALE, FINDING_WRONG, FINDING_UNVERIFIED, FINDING_TOO_RECENT };
enum { FINDING_KINDS = FINDING_TOO_RECENT + 1, SAMPLES_PER_FINDING = 5 };

struct finding_sample {
    enum finding finding;
    const char *key;    /* as SQL values */
    const char *detail; /* what the index has and what it needs, or "" */
};

/* What a run did for one index. */
struct index_outcome {
    uint64_t data_rows; /* examined, in its data table */
    uint64_t rows_written, rows_deleted;
    uint64_t rows_unjudged;                /* left as they are, being newer than the data */
    uint64_t findings[FINDING_KINDS];      /* index rows; only where the index was compared */
    VECTOR(struct finding_sample) samples; /* the first of each kind but FINDING_RIGHT, in key order */
    const char *statistics;                /* what became of its guide posts, or NULL */
    const char *const *split_points;       /* advised row keys, escaped as in HBase's shell, then NULL; or NULL */
};

struct index_job {
    const struct index_info *index;
    bool neighbour;     /* not asked for, but `full` must write it, as it shares the table */
    enum method method; /* METHOD_DEFAULT if none could be chosen */
    const char *reason;
    struct method_verdict replay, reconcile;
    int64_t window_start;        /* 0 if there is no window */
    int64_t window_end;          /* 0 if it is open */
    int64_t horizon;             /* 0 if unknown */
    bool maintained;             /* Phoenix may be writing to the index */
    const struct error *refusal; /* NULL unless planning or running refused this index */
    struct index_outcome outcome;
    struct table *index_table; /* NULL if the sources know nothing of it */
};

struct plan {
    struct cluster *cluster;
    enum method requested;
    bool only_compares;            /* for verify, after which nothing is loaded */
    VECTOR(struct index_job) jobs; /* by label */
    struct arena arena;            /* holds the jobs' texts */
    VECTOR(struct table_job *) tables;
};

/* An index that is refused does not fail the plan. Borrows the cluster. */
bool plan_make(struct cluster *cluster, const struct plan_request *request, struct plan **plan, struct error *error);
void plan_free(struct plan *plan);
/* STATUS_OK, or the status of the first refusal. */
enum status plan_status(const struct plan *plan);

const char *method_name(enum method method);
const char *finding_name(enum finding finding);
