/* Gathers a table's WAL edits by region, as a segment interleaves all of a server's. Map tasks take batches of
 * stretches, and each reduce task shelves one region's edits. */
#include "formats/base/disk.h"
#include "rebuild/tasks/job.h"

bool stage_shelve(struct stage *stage, struct table *table, enum shelved_edits edits, const char **shelf,
                  struct error *error) {
    struct gathering gathering;
    *shelf = stage_path(stage, "table");
    if (!table_shelve(table, *shelf, edits, &gathering, error))
        return false;
    if (!gathering.regions)
        return true;
    struct job job = {.kind = JOB_GATHER,
                      .title = arena_printf(&stage->arena, "gathering the edits of %s", table_name(table)),
                      .maps = gathering.batches,
                      .reduces = gathering.regions};
    ferry_text(&job.plan, shelf);
    return job_run(stage, &job, error);
}

static bool send_batch(struct task *task, struct table *outline, struct error *error) {
    const struct sorter *edits = nullptr;
    struct receivers regions = {0, table_region_count(outline), outline};
    return outline_read_batch(outline, task->request.number, &edits, error) &&
           parcels_send(task->request.parcels, edits, 0, regions, &task->parcels, error);
}

static bool shelve_edits(struct task *task, const struct table *outline, struct error *error) {
    const struct task_request *request = &task->request;
    struct sorter *edits = sorter_new(1, request->resources->memory / 2, request->resources);
    if (!parcels_receive(request->parcels, request->number, edits, 1, &task->parcels, error)) {
        sorter_free(edits);
        return false;
    }
    char *path = outline_edits_path(outline, request->number);
    bool ok = outline_sort_edits(outline, request->number, edits, task->attempt, error) &&
              disk_rename(task->attempt, path, 0, error);
    free(path);
    return ok;
}

bool task_gather(struct task *task, struct error *error) {
    const char *shelf = nullptr;
    struct table *outline = nullptr;
    ferry_text(&task->plan, &shelf);
    return ferry_end(&task->plan, error) && outline_open(task->cluster, shelf, &outline, error) &&
           (task->request.reduces ? shelve_edits(task, outline, error) : send_batch(task, outline, error));
}
