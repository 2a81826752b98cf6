/* A pass may show that an index must be refused, or done another way. Indexes share files and sorted runs, so the pass
 * is then thrown away and made again without it. That is rare, and keeps the usual pass simple. */
#include "rebuild/run/table_run.h"

#include "formats/base/clock.h"
#include "formats/base/disk.h"
#include "rebuild/plan/state.h"
#include "rebuild/run/posts.h"
#include "rebuild/run/samples.h"
#include "rebuild/run/splits.h"

#include <inttypes.h>

struct table_run {
    struct plan *plan;
    struct table_job *table;
    const char *folder;
    json_t *manifest;
    bool again; /* a job has changed since the pass began */
};

static void add_target(struct pass *pass, const struct index_job *job) {
    struct target *target = vector_add(&pass->targets);
    *target = (struct target){job->index->index_table, job->index_table, index_families(job->index),
                              .horizon = pass->horizon};
    if (target->table)
        target->expiry = expiry_of(table_descriptor(target->table), (struct bytes){0}, (struct bytes){0});
    if (target_is_readable(target))
        target->horizon = cluster_horizon(pass->cluster, target->table);
}

static bool add_members(struct pass *pass, const struct table_job *table, struct error *error) {
    vector_each (entry, &table->jobs) {
        struct index_job *job = *entry;
        uint32_t number = 0;
        if (job->refusal || job->method != pass->method)
            continue;
        if (!maintainer_add(pass->maintainer, job->index, job->index_table ? table_descriptor(job->index_table) : NULL,
                            &number, error))
            return false;
        if (!pass->targets.count || strcmp(vector_last(&pass->targets)->name, job->index->index_table) != 0)
            add_target(pass, job);
        *vector_add(&pass->members) = (struct member){job, NULL, pass->targets.count - 1, !job->maintained};
    }
    for (size_t i = 0; i < pass->members.count; i++)
        pass->members.items[i].shape = maintainer_shape(pass->maintainer, (uint32_t)i);
    return pass->targets.count < SORTER_MAX_LANES ||
           fail(error, STATUS_REFUSED, "%s has %zu index tables to write; take up to %d at a time with --index",
                table->name, pass->targets.count, SORTER_MAX_LANES - 1);
}

static bool pass_open(struct pass *pass, const struct table_run *run, enum method method, struct error *error) {
    struct cluster *cluster = run->plan->cluster;
    struct table *data = run->table->data;
    *pass = (struct pass){.cluster = cluster,
                          .resources = cluster_resources(cluster),
                          .method = method,
                          .folder = run->folder,
                          .manifest = run->manifest,
                          .data = data,
                          .horizon = cluster_horizon(cluster, data),
                          .path = run->table->path};
    if (!cluster_catalog(cluster, &pass->catalog, error))
        return false;
    pass->maintainer = maintainer_new(pass->catalog, table_descriptor(data), pass->path);
    if (!add_members(pass, run->table, error))
        return false;
    const struct index_shape *shape = pass->members.items[0].shape;
    pass->expiry = expiry_of(table_descriptor(data), shape->expiry_family, shape->expiry_qualifier);
    pass->wanted = sorter_new(pass_swept_lane(pass) + 1, pass->resources->memory / 2, pass->resources);
    pass->workers = memory_zeroed(pass->resources->threads, sizeof *pass->workers);
    for (unsigned i = 0; i < pass->resources->threads; i++)
        pass->workers[i].tallies = memory_zeroed(pass->members.count, sizeof(struct tally));
    return true;
}

static void pass_close(struct pass *pass) {
    for (unsigned i = 0; pass->workers && i < pass->resources->threads; i++) {
        for (size_t member = 0; member < pass->members.count; member++)
            vector_free(&pass->workers[i].tallies[member].samples);
        free(pass->workers[i].tallies);
        arena_free(&pass->workers[i].arena);
    }
    free(pass->workers);
    sorter_free(pass->wanted);
    expiry_free(&pass->expiry);
    vector_each (target, &pass->targets) {
        expiry_free(&target->expiry);
        table_posts_free(&target->posts);
    }
    vector_free(&pass->targets);
    vector_free(&pass->members);
    if (pass->maintainer)
        maintainer_free(pass->maintainer);
    output_files_free(&pass->files);
    table_release_edits(pass->data);
}

static struct tally total_of(const struct pass *pass, size_t member) {
    struct tally total = {0};
    for (unsigned i = 0; i < pass->resources->threads; i++) {
        const struct tally *tally = &pass->workers[i].tallies[member];
        total.rows_written += tally->rows_written;
        total.rows_deleted += tally->rows_deleted;
        total.unjudged += tally->unjudged;
        for (size_t finding = 0; finding < FINDING_KINDS; finding++)
            total.findings[finding] += tally->findings[finding];
        total.saw_maintenance |= tally->saw_maintenance;
        total.relied_on_frozen |= tally->relied_on_frozen;
        total.refusal = total.refusal ? total.refusal : tally->refusal;
        total.doubt = total.doubt ? total.doubt : tally->doubt;
    }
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

static bool pass_run(struct table_run *run, struct pass *pass, struct error *error) {
    if (!(pass->method == METHOD_REPLAY ? pass_replay : pass_derive)(pass, error))
        return blame(run, pass, SIZE_MAX, error);
    progress_begin(pass->resources, "sorting", 0);
    if (!sorter_finish(pass->wanted, error))
        return blame(run, pass, SIZE_MAX, error);
    for (size_t lane = 0; lane < pass->targets.count; lane++) {
        if (!pass_emit(pass, lane, error) && !blame(run, pass, lane, error))
            return false;
    }
    for (size_t i = 0; i < pass->members.count; i++) {
        if (!pass->members.items[i].job->refusal)
            review_member(run, pass, i);
    }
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
        ok = pass_open(&pass, run, method, error) ? pass_run(run, &pass, error) : blame(run, &pass, SIZE_MAX, error);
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
    return run_method(&run, METHOD_REPLAY, files, error) && run_method(&run, METHOD_RECONCILE, files, error) &&
           run_method(&run, METHOD_FULL, files, error);
}
