/* A task opens the coordinator's pass over outlines, and then runs one half of it on one slice. */
#include "formats/base/disk.h"
#include "rebuild/tasks/pass_plan.h"

static bool restore_job(struct task *task, const struct pass_plan *plan, const struct planned_member *member,
                        struct index_job *job, struct error *error) {
    const struct catalog *catalog = nullptr;
    if (!cluster_catalog(task->cluster, &catalog, error))
        return false;
    *job = (struct index_job){
        .method = plan->method, .window_start = member->window_start, .maintained = member->maintained};
    vector_each (index, catalog_indexes(catalog)) {
        if (!strcmp((*index)->label, member->label))
            job->index = *index;
    }
    if (!job->index)
        return fail(error, STATUS_IO, "the catalog in the work folder lacks %s", member->label);
    return !member->shelf || outline_open(task->cluster, member->shelf, &job->index_table, error);
}

static bool restore_table_job(struct task *task, const struct pass_plan *plan, struct table_job *table,
                              struct error *error) {
    if (!outline_open(task->cluster, plan->shelf, &table->data, error))
        return false;
    table->name = table_name(table->data);
    table->path = plan->path;
    vector_each (member, &plan->members) {
        struct index_job *job = arena_new(&task->arena, struct index_job);
        *vector_add(&table->jobs) = job;
        if (!restore_job(task, plan, member, job, error))
            return false;
    }
    return true;
}

static void report_workers(struct task *task, struct pass *pass) {
    ferry_count(&task->result, pass->resources->threads);
    for (unsigned i = 0; i < pass->resources->threads; i++)
        ferry_worker(&task->result, &pass->workers[i], pass->members.count);
}

static bool derive_region(struct task *task, struct pass *pass, struct error *error) {
    struct table *outline = pass->data;
    struct table *slice = nullptr;
    if (!slice_open(outline, task->request.number, FAMILIES_DATA, &slice, error))
        return false;
    pass->data = slice;
    pass->share.number = task->request.number;
    pass->share.count = table_region_count(outline);
    bool ok = (pass->method == METHOD_REPLAY ? pass_replay : pass_derive)(pass, error);
    pass->data = outline;
    slice_close(slice);

    FILE *stream = task->request.parcels;
    ok = ok && sorter_finish(pass->wanted, error);
    for (size_t lane = 0; ok && lane < pass->targets.count; lane++)
        ok = parcels_send(stream, pass->wanted, lane, lane_receivers(pass, lane), &task->parcels, error);
    /* A row that names a swept key may be in any region. */
    struct receivers all = {0, pass_reduce_count(pass), nullptr};
    ok = ok && parcels_send(stream, pass->wanted, pass_swept_lane(pass), all, &task->parcels, error);
    report_workers(task, pass);
    return ok;
}

static bool report_output(struct task *task, struct pass *pass, size_t lane, struct error *error) {
    struct target *target = &pass->targets.items[lane];
    struct key_sample sample = pass->method == METHOD_FULL ? *sorter_sample(pass->wanted, lane) : (struct key_sample){};
    report_workers(task, pass);
    ferry_text(&task->result, &task->attempt);
    ferry_files(&task->result, &pass->files);
    ferry_sample(&task->result, &sample);
    ferry_text(&task->result, &target->posts_kept);
    return target->posts_kept || ferry_posts(&task->result, &target->posts, error);
}

/* The data stays an outline, whose regions are visited only to ask about single rows. */
static bool emit_region(struct task *task, struct pass *pass, struct error *error) {
    const struct task_request *request = &task->request;
    size_t lane = lane_of_reduce(pass, request->number);
    struct target *target = &pass->targets.items[lane];
    struct receivers receivers = lane_receivers(pass, lane);
    pass->share.number = request->number - receivers.first;
    pass->share.count = receivers.count;
    if (!parcels_receive(request->parcels, request->number, pass->wanted, pass_swept_lane(pass) + 1, &task->parcels,
                         error) ||
        !sorter_finish(pass->wanted, error) || (pass->folder && !disk_make_folders(pass->folder, error)))
        return false;
    struct table *slice = nullptr;
    if (target->table && table_region_count(target->table)) {
        if (!slice_open(target->table, pass->share.number, pass->method == METHOD_FULL ? 0 : target->families, &slice,
                        error))
            return false;
        target->table = slice;
    }
    bool ok = pass_emit(pass, lane, error) && report_output(task, pass, lane, error);
    slice_close(slice);
    return ok;
}

bool task_pass(struct task *task, struct error *error) {
    struct pass_plan plan = {};
    struct table_job table = {};
    ferry_pass_plan(&task->plan, &plan);
    bool ok = ferry_end(&task->plan, error) && restore_table_job(task, &plan, &table, error);
    if (ok) {
        struct pass pass;
        /* Posts are counted if there is a manifest, though only the coordinator lists them. */
        ok = pass_open(&pass, task->cluster, &table, plan.method, plan.writes ? task->attempt : nullptr,
                       plan.counts ? json_null() : nullptr, error) &&
             (task->request.reduces ? emit_region : derive_region)(task, &pass, error);
        pass_close(&pass);
    }
    vector_free(&table.jobs);
    vector_free(&plan.members);
    return ok;
}
