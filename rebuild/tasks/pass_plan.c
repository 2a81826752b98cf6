#include "rebuild/tasks/pass_plan.h"

void ferry_pass_plan(struct ferry *ferry, struct pass_plan *plan) {
    ferry_value(ferry, &plan->method);
    ferry_value(ferry, &plan->path);
    ferry_value(ferry, &plan->writes);
    ferry_value(ferry, &plan->counts);
    ferry_text(ferry, &plan->shelf);
    ferry_vector(ferry, &plan->members);
    vector_each (member, &plan->members) {
        ferry_text(ferry, &member->label);
        ferry_text(ferry, &member->shelf);
        ferry_value(ferry, &member->window_start);
        ferry_value(ferry, &member->maintained);
    }
}

static void ferry_tally(struct ferry *ferry, struct tally *tally) {
    ferry_value(ferry, &tally->rows_written);
    ferry_value(ferry, &tally->rows_deleted);
    ferry_value(ferry, &tally->findings);
    ferry_value(ferry, &tally->unjudged);
    ferry_value(ferry, &tally->saw_maintenance);
    ferry_value(ferry, &tally->relied_on_frozen);
    ferry_text(ferry, &tally->refusal);
    ferry_text(ferry, &tally->doubt);
    ferry_vector(ferry, &tally->samples);
    vector_each (kept, &tally->samples) {
        ferry_bytes(ferry, &kept->key);
        ferry_value(ferry, &kept->sample.finding);
        ferry_text(ferry, &kept->sample.key);
        ferry_text(ferry, &kept->sample.detail);
    }
}

void ferry_worker(struct ferry *ferry, struct worker *worker, size_t members) {
    ferry_value(ferry, &worker->data_rows);
    for (size_t i = 0; i < members; i++)
        ferry_tally(ferry, &worker->tallies[i]);
}

void ferry_files(struct ferry *ferry, output_files *files) {
    ferry_vector(ferry, files);
    vector_each (file, files) {
        const char *path = file->path;
        ferry_text(ferry, &path);
        if (ferry_reads(ferry))
            file->path = memory_printf("%s", path ? path : "");
        ferry_value(ferry, &file->size);
        ferry_value(ferry, &file->cells);
        ferry_value(ferry, &file->checksum);
    }
}

void ferry_sample(struct ferry *ferry, struct key_sample *sample) {
    ferry_value(ferry, &sample->seen);
    ferry_vector(ferry, &sample->keys);
    vector_each (sampled, &sample->keys) {
        ferry_value(ferry, &sampled->hash);
        ferry_bytes(ferry, &sampled->key);
        if (ferry_reads(ferry)) {
            uint8_t *copy = memory_resize(nullptr, sampled->key.size, 1);
            bytes_copy(copy, sampled->key);
            sampled->key.data = copy;
        }
    }
}

/* A target whose regions are not known is written as one. */
static size_t receivers_of(const struct target *target) {
    return MAX(target->table ? table_region_count(target->table) : 0, 1);
}

struct receivers lane_receivers(const struct pass *pass, size_t lane) {
    const struct target *target = &pass->targets.items[lane];
    struct receivers receivers = {0, receivers_of(target), target->table};
    for (const struct target *earlier = pass->targets.items; earlier < target; earlier++)
        receivers.first += receivers_of(earlier);
    return receivers;
}

size_t pass_reduce_count(const struct pass *pass) {
    struct receivers last = lane_receivers(pass, pass->targets.count - 1);
    return last.first + last.count;
}

size_t lane_of_reduce(const struct pass *pass, size_t number) {
    size_t lane = 0;
    for (; number >= receivers_of(&pass->targets.items[lane]); lane++)
        number -= receivers_of(&pass->targets.items[lane]);
    return lane;
}
