#include "rebuild/plan/table_job.h"

static void record(struct index_job *job, const struct error *error) {
    job->refusal = error;
    job->method = METHOD_DEFAULT;
    job->reason = nullptr;
}

void job_refuse(struct plan *plan, struct table_job *table, struct index_job *job, const struct error *error) {
    if (job->refusal)
        return;
    record(job, memcpy(arena_new(&plan->arena, struct error), error, sizeof *error));
    struct error *shared = nullptr;
    for (size_t i = 0; plan->requested == METHOD_FULL && i < table->jobs.count; i++) {
        struct index_job *other = table->jobs.items[i];
        if (other->refusal || strcmp(other->index->index_table, job->index->index_table) != 0)
            continue;
        if (!shared) {
            shared = arena_new(&plan->arena, struct error);
            error_set(shared, error->status,
                      "full must write all of %s, and cannot write %s, which shares it; use --method reconcile",
                      job->index->index_table, job->index->label);
        }
        record(other, shared);
    }
}

void job_rule_out_replay(struct plan *plan, struct table_job *table, struct index_job *job, const char *reason) {
    job->replay.proven = false;
    job->replay.reason = arena_text(&plan->arena, bytes_of(reason));
    if (plan->requested == METHOD_DEFAULT && job->reconcile.proven) {
        job->method = METHOD_RECONCILE;
        job->reason = "replay cannot be proved right";
        return;
    }
    struct error error;
    if (job->reconcile.proven)
        error_set(&error, STATUS_REFUSED, "%s. --method reconcile would do instead", reason);
    else
        error_set(&error, STATUS_REFUSED,
                  "replay: %s. reconcile: %s. --method full would do instead, into an emptied index", reason,
                  job->reconcile.reason);
    job_refuse(plan, table, job, &error);
}
