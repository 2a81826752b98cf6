#include "formats/base/disk.h"
#include "rebuild/tasks/job.h"

#include <errno.h>
#include <jansson.h>
#include <unistd.h>

enum { PROTOCOL_VERSION = 1 };

struct delegate *coordinator_new(const struct scheduler_options *options) {
    struct coordinator *coordinator = memory_new(struct coordinator);
    *coordinator = (struct coordinator){{coordinate_pass, coordinate_count}, options, 0};
    return &coordinator->delegate;
}

static const char *cluster_path(struct stage *stage) {
    return arena_printf(&stage->arena, "%s/cluster", stage->coordinator->options->work);
}

bool stage_begin(struct stage *stage, struct delegate *delegate, struct cluster *cluster, struct error *error) {
    struct coordinator *coordinator = (struct coordinator *)delegate;
    *stage = (struct stage){.coordinator = coordinator, .cluster = cluster};
    if (!coordinator->names && !cluster_save(cluster, cluster_path(stage), error))
        return false;
    stage->folder = arena_printf(&stage->arena, "%s/stage-%zu", coordinator->options->work, ++coordinator->names);
    return disk_make_folders(stage->folder, error);
}

void stage_end(struct stage *stage) {
    struct error ignored; /* an attempt that lost the race may still be writing; the scheduler clears up last */
    if (stage->folder)
        (void)disk_remove_tree(stage->folder, &ignored);
    arena_free(&stage->arena);
}

const char *stage_path(struct stage *stage, const char *kind) {
    return arena_printf(&stage->arena, "%s/%s-%zu", stage->folder, kind, ++stage->coordinator->names);
}

/* NULL if a text is not UTF-8. */
static json_t *request_json(const struct scheduler_options *options, const struct job *job, const char *folder) {
    json_t *arguments = json_pack("[s s]", "--job", folder);
    bool ok = true;
    vector_each (argument, &options->arguments)
        ok = ok && !json_array_append_new(arguments, json_string(*argument));
    json_t *request = ok ? json_pack("{ss si ss sI sI sO}", "format", "rekindle-job", "version", PROTOCOL_VERSION,
                                     "title", job->title, "maps", (json_int_t)job->maps, "reduces",
                                     (json_int_t)job->reduces, "arguments", arguments)
                         : nullptr;
    json_decref(arguments);
    return request;
}

/* NULL unless a line of JSON comes. */
static json_t *read_answer(int socket) {
    struct buffer line = {};
    for (uint8_t byte = 0; TEMP_FAILURE_RETRY(read(socket, &byte, 1)) == 1 && byte != '\n';)
        buffer_add_byte(&line, byte);
    json_t *answer = json_loads(buffer_text(&line), 0, nullptr);
    buffer_free(&line);
    return answer;
}

static bool ask_scheduler(const struct scheduler_options *options, const struct job *job, const char *folder,
                          struct error *error) {
    json_t *request = request_json(options, job, folder);
    if (!request)
        return fail(error, STATUS_IO, "a scheduler can only be given names and paths in UTF-8");
    char *line = memory_checked(json_dumps(request, JSON_COMPACT));
    bool asked = dprintf(options->socket, "%s\n", line) > 0;
    free(line);
    json_decref(request);

    json_t *answer = asked ? read_answer(options->socket) : nullptr;
    const json_t *failure = json_object_get(answer, "error");
    bool ok = json_is_null(failure) ||
              fail(error, STATUS_IO, "%s: %s", job->title,
                   json_is_string(failure) ? json_string_value(failure) : "the scheduler gave no answer");
    json_decref(answer);
    return ok;
}

static bool take_result(struct job *job, const char *folder, bool reduces, size_t number, struct parcel_sum *sum,
                        struct error *error) {
    struct arena arena = {};
    struct ferry result;
    struct verdict verdict = {};
    bool ok = ferry_load(&result, result_path(&arena, folder, reduces, number), &arena, error);
    if (ok)
        ferry_verdict(&result, &verdict);
    if (verdict.status != STATUS_OK) {
        job->failed_reduce = reduces ? number : SIZE_MAX;
        ok = fail(error, verdict.status, "%s", verdict.message);
    }
    ok = ok && (!job->take || job->take(job->context, reduces, number, &result, error)) && ferry_end(&result, error);
    sum->records += verdict.parcels.records;
    sum->hash += verdict.parcels.hash;
    arena_free(&arena);
    return ok;
}

static bool save_plan(struct stage *stage, struct job *job, const char *folder, struct error *error) {
    struct ferry ferry = {};
    const char *cluster = cluster_path(stage);
    ferry_value(&ferry, &job->kind);
    ferry_value(&ferry, &job->maps);
    ferry_value(&ferry, &job->reduces);
    ferry_text(&ferry, &cluster);
    ferry_raw(&ferry, job->plan.written.data, job->plan.written.size);
    buffer_free(&job->plan.written);
    return ferry_save(&ferry, arena_printf(&stage->arena, "%s/plan", folder), error);
}

bool job_run(struct stage *stage, struct job *job, struct error *error) {
    const char *folder = stage_path(stage, "job");
    struct parcel_sum sent = {};
    struct parcel_sum received = {};
    job->failed_reduce = SIZE_MAX;
    progress_begin(cluster_resources(stage->cluster), "waiting for tasks", 0);
    bool ok = save_plan(stage, job, folder, error) && ask_scheduler(stage->coordinator->options, job, folder, error);
    for (size_t i = 0; ok && i < job->maps; i++)
        ok = take_result(job, folder, false, i, &sent, error);
    for (size_t i = 0; ok && i < job->reduces; i++)
        ok = take_result(job, folder, true, i, &received, error);
    return ok && ((sent.records == received.records && sent.hash == received.hash) ||
                  fail(error, STATUS_IO, "%s: records were lost, repeated or changed between tasks", job->title));
}
