/* Has tasks run a pass, and puts what they report where the pass's own threads would have left it. */
#include "formats/base/disk.h"
#include "rebuild/run/posts.h"
#include "rebuild/tasks/pass_plan.h"

#include <sys/stat.h>

struct collecting {
    struct pass *pass;
    struct table_posts *parts; /* by reduce task */
    size_t next_piece;         /* of the lane at hand */
};

static const char *keep_text(struct arena *arena, const char *text) {
    return text ? arena_text(arena, bytes_of(text)) : nullptr;
}

static void take_tally(struct tally *total, struct tally *tally, struct arena *arena) {
    tally->refusal = total->refusal ? nullptr : keep_text(arena, tally->refusal);
    tally->doubt = total->doubt ? nullptr : keep_text(arena, tally->doubt);
    tally_add(total, tally);
    vector_each (kept, &tally->samples) {
        struct finding_sample sample = {kept->sample.finding, keep_text(arena, kept->sample.key),
                                        keep_text(arena, kept->sample.detail)};
        *vector_add(&total->samples) = (struct kept_sample){arena_copy(arena, kept->key), sample};
    }
    vector_free(&tally->samples);
}

static void take_workers(const struct pass *pass, struct ferry *result) {
    struct worker *own = &pass->workers[0];
    for (size_t left = ferry_count(result, 0); left; left--) {
        struct worker worker = {.tallies = arena_array(result->arena, pass->members.count, sizeof(struct tally))};
        ferry_worker(result, &worker, pass->members.count);
        own->data_rows += worker.data_rows;
        for (size_t i = 0; i < pass->members.count; i++)
            take_tally(&own->tallies[i], &worker.tallies[i], &own->arena);
    }
}

static bool move_file(const char *from, const char *folder, const char *to, uint64_t size, struct error *error) {
    struct stat status;
    if (!disk_make_folders(folder, error) || !disk_rename(from, to, 0, error))
        return false;
    return (!stat(to, &status) && (uint64_t)status.st_size == size) ||
           fail(error, STATUS_IO, "%s is not as long as the task that wrote it said", to);
}

/* Each task numbers its pieces from 0, and a file is named after its piece. */
static bool take_files(struct collecting *collecting, struct ferry *result, struct error *error) {
    struct pass *pass = collecting->pass;
    const char *attempt = nullptr;
    output_files files = {};
    ferry_text(result, &attempt);
    ferry_files(result, &files);
    size_t first_piece = collecting->next_piece++;
    bool ok = true;
    for (size_t i = 0; ok && i < files.count; i++) {
        struct output_file file = files.items[i];
        const char *from = arena_printf(result->arena, "%s/%s", attempt, file.path);
        const char *name = basename(file.path);
        const char *family =
            arena_text(result->arena, (struct bytes){(uint8_t *)file.path, (size_t)(name - file.path)});
        size_t piece = first_piece + strtoul(name, nullptr, 16);
        collecting->next_piece = MAX(collecting->next_piece, piece + 1);
        file.path = memory_printf("%s%08zx", family, piece);
        *vector_add(&pass->files) = file;
        ok = move_file(from, arena_printf(result->arena, "%s/%s", pass->folder, family),
                       arena_printf(result->arena, "%s/%s", pass->folder, file.path), file.size, error);
    }
    output_files_free(&files);
    return ok;
}

static bool take_result(void *context, bool reduces, size_t number, struct ferry *result, struct error *error) {
    struct collecting *collecting = context;
    struct pass *pass = collecting->pass;
    take_workers(pass, result);
    if (!reduces)
        return true;
    size_t lane = lane_of_reduce(pass, number);
    struct target *target = &pass->targets.items[lane];
    if (number == lane_receivers(pass, lane).first)
        collecting->next_piece = 0;
    if (!take_files(collecting, result, error))
        return false;
    struct key_sample sample = {};
    const char *kept = nullptr;
    ferry_sample(result, &sample);
    sorter_absorb_sample(pass->wanted, lane, &sample);
    ferry_text(result, &kept);
    if (!target->posts_kept)
        target->posts_kept = keep_text(&pass->workers[0].arena, kept);
    return kept || ferry_posts(result, &collecting->parts[number], error);
}

static bool join_posts(const struct collecting *collecting, size_t lane, struct error *error) {
    struct pass *pass = collecting->pass;
    struct target *target = &pass->targets.items[lane];
    const struct table_posts *parts = collecting->parts + lane_receivers(pass, lane).first;
    const char *kept = target->posts_kept;
    struct target_count count;
    target_count_begin(&count, pass, lane, &(table_pieces){});
    target->posts_kept = kept;
    bool ok = kept || posts_from_regions(&count.request, parts, &target->posts, error);
    target_count_free(&count);
    return ok;
}

static bool shelve_tables(struct stage *stage, const struct pass *pass, struct pass_plan *plan, size_t *lane,
                          struct error *error) {
    if (!stage_shelve(stage, pass->data, pass->method == METHOD_REPLAY ? EDITS_WITH_HISTORY : EDITS_CURRENT,
                      &plan->shelf, error))
        return false;
    const char *shelf = nullptr;
    vector_each (member, &pass->members) {
        const struct target *target = &pass->targets.items[member->lane];
        bool is_read = pass->method != METHOD_FULL && target_is_readable(target);
        *lane = member->lane;
        if (!target->table || target->table == pass->data)
            shelf = target->table ? plan->shelf : nullptr;
        else if ((member == pass->members.items || member->lane != member[-1].lane) &&
                 !stage_shelve(stage, target->table, is_read ? EDITS_CURRENT : EDITS_NONE, &shelf, error))
            return false;
        const struct index_job *job = member->job;
        *vector_add(&plan->members) =
            (struct planned_member){job->index->label, shelf, job->window_start, job->maintained};
    }
    *lane = SIZE_MAX;
    return true;
}

static bool run_tasks(struct stage *stage, struct pass *pass, struct pass_plan *plan, size_t *lane,
                      struct error *error) {
    size_t reduces = pass_reduce_count(pass);
    struct collecting collecting = {.pass = pass, .parts = memory_zeroed(reduces, sizeof *collecting.parts)};
    struct job job = {.kind = JOB_PASS,
                      .title =
                          arena_printf(&stage->arena, "%s of %s", pass->folder ? method_name(pass->method) : "verify",
                                       table_name(pass->data)),
                      .maps = table_region_count(pass->data),
                      .reduces = reduces,
                      .take = take_result,
                      .context = &collecting};
    ferry_pass_plan(&job.plan, plan);
    bool ok = job_run(stage, &job, error) && sorter_finish(pass->wanted, error);
    if (job.failed_reduce != SIZE_MAX)
        *lane = lane_of_reduce(pass, job.failed_reduce);
    for (size_t i = 0; ok && i < pass->targets.count; i++)
        ok = join_posts(&collecting, i, error);
    for (size_t i = 0; i < reduces; i++)
        table_posts_free(&collecting.parts[i]);
    free(collecting.parts);
    return ok;
}

/* Found out now rather than when all the work is done. */
static bool check_file_system(const struct stage *stage, const char *output, struct error *error) {
    struct stat work;
    struct stat staging;
    return !output || stat(stage->folder, &work) || stat(output, &staging) || work.st_dev == staging.st_dev ||
           fail(error, STATUS_IO, "%s must be on the output's file system, as files are moved from it",
                stage->coordinator->options->work);
}

bool coordinate_pass(struct delegate *delegate, struct pass *pass, size_t *lane, struct error *error) {
    struct pass_plan plan = {pass->method, pass->path, pass->folder != nullptr, pass->manifest != nullptr,
                             .shelf = nullptr};
    struct stage stage;
    *lane = SIZE_MAX;
    bool ok = stage_begin(&stage, delegate, pass->cluster, error) && check_file_system(&stage, pass->folder, error) &&
              shelve_tables(&stage, pass, &plan, lane, error) && run_tasks(&stage, pass, &plan, lane, error);
    stage_end(&stage);
    vector_free(&plan.members);
    return ok;
}
