/* What a pass's coordinator and its tasks tell each other. Map tasks take the data regions, and reduce tasks the
 * regions of each target in turn. */
#pragma once

#include "rebuild/run/pass.h"
#include "rebuild/tasks/job.h"

struct planned_member {
    const char *label;
    const char *shelf; /* of its target; NULL if the sources know nothing of that */
    int64_t window_start;
    bool maintained;
};

struct pass_plan {
    enum method method;
    enum write_path path;
    bool writes, counts;
    const char *shelf; /* of the data */
    VECTOR(struct planned_member) members;
};

void ferry_pass_plan(struct ferry *ferry, struct pass_plan *plan);
/* Every task's result starts with one for each of its threads. When reading, the worker's tallies must be zeroed. */
void ferry_worker(struct ferry *ferry, struct worker *worker, size_t members);
void ferry_files(struct ferry *ferry, output_files *files);
void ferry_sample(struct ferry *ferry, struct key_sample *sample);

/* The reduce tasks that write a lane. */
struct receivers lane_receivers(const struct pass *pass, size_t lane);
size_t pass_reduce_count(const struct pass *pass);
size_t lane_of_reduce(const struct pass *pass, size_t number);
