/* The jobs of one data table, which one pass over it serves. For the planner and the runner. */
#pragma once

#include "rebuild/index/maintainer.h"
#include "rebuild/plan/plan.h"

struct table_job {
    const char *name;
    struct table *data; /* NULL if the sources know nothing of it */
    enum write_path path;
    bool history_has_holes;
    VECTOR(struct index_job *) jobs;
};

/* Records why an index cannot be done. If `full` was to write it, its neighbours cannot be done either: emptying their
 * table would lose it. */
void job_refuse(struct plan *plan, struct table_job *table, struct index_job *job, const struct error *error);
/* Records why `replay` is not right for an index. It falls back on `reconcile` if the method was ours to choose and
 * that is proved; otherwise it is refused. */
void job_rule_out_replay(struct plan *plan, struct table_job *table, struct index_job *job, const char *reason);

/* Chooses the method of each job that is not yet refused. Fails only if the sources cannot be read. */
bool table_job_choose(struct plan *plan, struct table_job *table, struct error *error);
/* Works out which of Phoenix's write paths maintains the table's global indexes. */
bool table_job_find_path(struct table_job *table, struct error *error);

static inline enum family_choice index_families(const struct index_info *index) {
    return index->kind == INDEX_LOCAL && !strcmp(index->index_table, index->data_table) ? FAMILIES_LOCAL_INDEX
                                                                                        : FAMILIES_ALL;
}

/* When the index first missed a write, by its record; 0 if it has none. */
static inline int64_t index_failure_time(const struct index_info *index) {
    return index->disable_timestamp < 0 ? -MAX(index->disable_timestamp, -INT64_MAX) : index->disable_timestamp;
}
