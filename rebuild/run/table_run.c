/* A pass may show that an index must be refused, or done another way. Indexes share files and sorted runs, so the pass
 * is then thrown away and made again without it. That is rare, and keeps the usual pass simple. */
#include "rebuild/run/table_run.h"

#include "formats/base/clock.h"
#include "formats/base/disk.h"
#include "rebuild/plan/state.h"
#include "rebuild/run/posts.h"
#include "rebuild/run/samples.h"
#include "rebuild/run/splits.h"
#include "rebuild/table/history.h"

#include <inttypes.h>

struct table_run {
    struct plan *plan;
    struct table_job *table;
    const char *folder;
    json_t *manifest;
    bool again; /* a job has changed since the pass began */
};

static struct tally total_of(const struct pass *pass, size_t member) {
    struct tally total = {};
    for (unsigned i = 0; i < pass->resources->threads; i++)
        tally_add(&total, &pass->workers[i].tallies[member]);
    return total;
}

static void refuse(struct table_run *run, struct index_job *job, const struct error *error) {
    job_refuse(run->plan, run->table, job, error);
    run->again = true;
}

static void review_member(struct table_run *run, const struct pass *pass, size_t number) {
    struct index_job *job = pass->members.items[number].job;
    struct tally total = total_of(pass, number);
    struct error error;
    job->maintained |= total.saw_maintenance;
    if (total.doubt) {
        job_rule_out_replay(run->plan, run->table, job, total.doubt);
        run->again = true;
    } else if (total.saw_maintenance && total.relied_on_frozen) {
        run->again = true;
    } else if (total.refusal) {
        error_set(&error, STATUS_REFUSED, "%s", total.refusal);
        refuse(run, job, &error);
    } else if (total.unjudged && run->folder && !index_state_is_maintained(job->index->state)) {
        /* Phoenix will never come back to these rows. */
        error_set(
            &error, STATUS_REFUSED,
            "%" PRIu64 " index rows are newer than anything in the copy of %s, whose horizon is %s, so they "
            "cannot be judged; copy the table and its WALs again, or state with --until how far they are complete",
            total.unjudged, run->table->name, show_time(pass->horizon).text);
        refuse(run, job, &error);
    }
}

/* Returns false if the error must end the whole run. Lane SIZE_MAX stands for all. */
static bool blame(struct table_run *run, const struct pass *pass, size_t lane, const struct error *error) {
    if (error->status == STATUS_IO)
        return false;
    vector_each (job, &run->table->jobs) {
        if ((*job)->method != pass->method ||
            (lane != SIZE_MAX && strcmp((*job)->index->index_table, pass->targets.items[lane].name) != 0))
            continue;
        if (pass->method == METHOD_REPLAY && error->status == STATUS_REFUSED && !(*job)->refusal)
            job_rule_out_replay(run->plan, run->table, *job, error->message);
        else
            job_refuse(run->plan, run->table, *job, error);
        run->again = true;
    }
    return true;
}

static void review_members(struct table_run *run, const struct pass *pass) {
    for (size_t i = 0; i < pass->members.count; i++) {
        if (!pass->members.items[i].job->refusal)
            review_member(run, pass, i);
    }
}

static bool pass_delegate(struct table_run *run, struct pass *pass, struct delegate *delegate, struct error *error) {
    size_t lane = SIZE_MAX;
    if (!delegate->run_pass(delegate, pass, &lane, error))
        return blame(run, pass, lane, error);
    review_members(run, pass);
    return true;
}

static bool pass_run(struct table_run *run, struct pass *pass, struct error *error) {
    bool replays = pass->method == METHOD_REPLAY;
    if (replays && !pass_prove_history(pass, error))
        return blame(run, pass, SIZE_MAX, error);
    if (cluster_delegate(pass->cluster))
        return pass_delegate(run, pass, cluster_delegate(pass->cluster), error);
    if (!(replays ? table_load_history(pass->data, error) && pass_replay(pass, error) : pass_derive(pass, error)))
        return blame(run, pass, SIZE_MAX, error);
    progress_begin(pass->resources, "sorting", 0);
    if (!sorter_finish(pass->wanted, error))
        return blame(run, pass, SIZE_MAX, error);
    for (size_t lane = 0; lane < pass->targets.count; lane++) {
        if (!pass_emit(pass, lane, error) && !blame(run, pass, lane, error))
            return false;
    }
    review_members(run, pass);
    return true;
}

static void record_outcomes(const struct table_run *run, const struct pass *pass) {
    uint64_t data_rows = 0;
    for (unsigned i = 0; i < pass->resources->threads; i++)
        data_rows += pass->workers[i].data_rows;
    for (size_t i = 0; i < pass->members.count; i++) {
        struct index_job *job = pass->members.items[i].job;
        struct tally total = total_of(pass, i);
        job->outcome.data_rows = data_rows;
        job->outcome.rows_written = total.rows_written;
        job->outcome.rows_deleted = total.rows_deleted;
        job->outcome.rows_unjudged = total.unjudged;
        memcpy(job->outcome.findings, total.findings, sizeof total.findings);
        samples_gather(pass, (uint32_t)i, &run->plan->arena);
        if (pass->method == METHOD_FULL)
            suggest_split_points(pass, (uint32_t)i, &run->plan->arena);
        /* A stale row that came after our copy of the index has escaped the comparison. */
        if (pass->method == METHOD_RECONCILE && job->maintained)
            job->horizon = MIN(job->horizon, pass->targets.items[pass->members.items[i].lane].horizon);
    }
}

static bool discard_files(const struct pass *pass, struct error *error) {
    bool ok = true;
    for (size_t i = 0; ok && pass->folder && i < pass->targets.count; i++) {
        char *path = memory_printf("%s/hfiles/%s", pass->folder, pass->targets.items[i].name);
        ok = disk_remove_tree(path, error);
        free(path);
    }
    return ok;
}

/* An index table is written by one pass, so its neighbours follow an index that has fallen back on reconcile. */
static void keep_neighbours_together(struct table_job *table) {
    struct index_job **jobs = table->jobs.items;
    for (size_t first = 0, end = 0; first < table->jobs.count; first = end) {
        bool reconciles = false;
        for (; end < table->jobs.count && !strcmp(jobs[end]->index->index_table, jobs[first]->index->index_table);
             end++)
            reconciles = reconciles || jobs[end]->method == METHOD_RECONCILE;
        for (size_t i = first; reconciles && i < end; i++) {
            if (jobs[i]->method == METHOD_REPLAY && jobs[i]->reconcile.proven) {
                jobs[i]->method = METHOD_RECONCILE;
                jobs[i]->reason = "another index in its table needs it";
            }
        }
    }
}

static bool has_job(const struct table_job *table, enum method method) {
    vector_each (job, &table->jobs) {
        if (!(*job)->refusal && (*job)->method == method)
            return true;
    }
    return false;
}

static bool run_method(struct table_run *run, enum method method, output_files *files, struct error *error) {
    bool ok = true;
    for (run->again = true; ok && run->again && has_job(run->table, method);) {
        struct pass pass;
        run->again = false;
        ok = pass_open(&pass, run->plan->cluster, run->table, method, run->folder, run->manifest, error)
                 ? pass_run(run, &pass, error)
                 : blame(run, &pass, SIZE_MAX, error);
        if (ok && run->again) {
            ok = discard_files(&pass, error);
            keep_neighbours_together(run->table);
        } else if (ok) {
            record_outcomes(run, &pass);
            ok = !run->folder || pass_publish_posts(&pass, &run->plan->arena, error);
            vector_each (file, &pass.files)
                *vector_add(files) = *file;
            pass.files.count = 0;
        }
        pass_close(&pass);
    }
    return ok;
}

bool table_run(struct plan *plan, struct table_job *table, const char *folder, json_t *manifest, output_files *files,
               struct error *error) {
    struct table_run run = {plan, table, folder, manifest, false};
    progress_name_table(cluster_resources(plan->cluster), table->name);
    bool ok = run_method(&run, METHOD_REPLAY, files, error) && run_method(&run, METHOD_RECONCILE, files, error) &&
              run_method(&run, METHOD_FULL, files, error);
    progress_name_table(cluster_resources(plan->cluster), "");
    return ok;
}
