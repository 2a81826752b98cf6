#include "formats/base/disk.h"
#include "rebuild/tasks/job.h"

#include <inttypes.h>
#include <sys/random.h>

void ferry_verdict(struct ferry *ferry, struct verdict *verdict) {
    ferry_value(ferry, &verdict->status);
    ferry_text(ferry, &verdict->message);
    ferry_value(ferry, &verdict->parcels);
}

const char *result_path(struct arena *arena, const char *job, bool reduces, size_t number) {
    return arena_printf(arena, "%s/%s-%zu", job, reduces ? "reduce" : "map", number);
}

static bool open_plan(struct task *task, enum job_kind *kind, struct error *error) {
    const struct task_request *request = &task->request;
    if (!ferry_load(&task->plan, arena_printf(&task->arena, "%s/plan", request->job), &task->arena, error))
        return false;
    size_t maps = 0;
    size_t reduces = 0;
    const char *cluster = nullptr;
    ferry_value(&task->plan, kind);
    ferry_value(&task->plan, &maps);
    ferry_value(&task->plan, &reduces);
    ferry_text(&task->plan, &cluster);
    if (!cluster || request->number >= (request->reduces ? reduces : maps))
        return fail(error, STATUS_USAGE, "%s has %zu map and %zu reduce tasks, counted from 0", request->job, maps,
                    reduces);
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        return fail(error, STATUS_IO, "cannot draw a random name: %m");
    task->attempt = arena_printf(&task->arena, "%s/attempt-%016" PRIx64, request->job, random);
    return cluster_restore(cluster, request->sources, request->resources, &task->cluster, error);
}

static bool publish(struct task *task, const struct error *failure, struct error *error) {
    struct ferry ferry = {};
    struct verdict verdict = {failure ? failure->status : STATUS_OK, failure ? failure->message : "", task->parcels};
    ferry_verdict(&ferry, &verdict);
    ferry_raw(&ferry, task->result.written.data, task->result.written.size);
    const struct task_request *request = &task->request;
    const char *draft = arena_printf(&task->arena, "%s.result", task->attempt);
    return ferry_save(&ferry, draft, error) &&
           disk_rename(draft, result_path(&task->arena, request->job, request->reduces, request->number), 0, error);
}

bool task_run(const struct task_request *request, struct error *error) {
    struct task task = {.request = *request};
    enum job_kind kind = JOB_GATHER;
    bool ok = open_plan(&task, &kind, error);
    if (ok) {
        bool done = (kind == JOB_GATHER ? task_gather : kind == JOB_PASS ? task_pass : task_count)(&task, error);
        ok = (done || error->status != STATUS_IO) && (request->reduces || parcels_end(request->parcels, error)) &&
             publish(&task, done ? nullptr : error, error);
    }
    cluster_close(task.cluster);
    buffer_free(&task.result.written);
    arena_free(&task.arena);
    return ok;
}
