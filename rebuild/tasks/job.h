/* What the kinds of job share. Each kind has a file with both of its sides: the coordinator's, then the tasks'.
 *
 *     WORK/cluster                  the catalog and the operator's word
 *     WORK/stage-N/                 one pass, or one table's count; removed when that is done
 *         table-N/                  a shelf
 *         job-N/plan
 *         job-N/map-N, reduce-N     results
 *         job-N/attempt-RANDOM      what an attempt wrote
 */
#pragma once

#include "formats/base/ferry.h"
#include "rebuild/stats/count.h"
#include "rebuild/table/shelf.h"
#include "rebuild/tasks/parcels.h"
#include "rebuild/tasks/tasks.h"

enum job_kind { JOB_GATHER, JOB_PASS, JOB_COUNT };

/* ---- The coordinator ---- */

struct coordinator {
    struct delegate delegate; /* first, so that one pointer serves for both */
    const struct scheduler_options *options;
    size_t names; /* given out so far */
};

struct stage {
    struct coordinator *coordinator;
    struct cluster *cluster;
    const char *folder;
    struct arena arena;
};

/* End the stage even after a failure. */
bool stage_begin(struct stage *stage, struct delegate *delegate, struct cluster *cluster, struct error *error);
void stage_end(struct stage *stage);
/* A new path in its folder. */
const char *stage_path(struct stage *stage, const char *kind);
/* Shelves a table, and has its edits gathered. Sets the shelf's folder. */
bool stage_shelve(struct stage *stage, struct table *table, enum shelved_edits edits, const char **shelf,
                  struct error *error);

struct job {
    enum job_kind kind;
    const char *title;
    size_t maps, reduces;
    struct ferry plan;
    /* Is given each task's result in order, maps first. It may be NULL. What is read lasts only for the call. */
    bool (*take)(void *context, bool reduces, size_t number, struct ferry *result, struct error *error);
    void *context;
    size_t failed_reduce; /* set by job_run; SIZE_MAX if none is to blame */
};

/* Fails as the first failed task did. */
bool job_run(struct stage *stage, struct job *job, struct error *error);

bool coordinate_pass(struct delegate *delegate, struct pass *pass, size_t *lane, struct error *error);
bool coordinate_count(struct delegate *delegate, const struct count_request *request, struct table_posts *posts,
                      struct error *error);

/* ---- Tasks ---- */

struct task {
    struct task_request request;
    struct cluster *cluster;
    const char *attempt; /* a path of its own */
    struct ferry plan, result;
    struct parcel_sum parcels;
    struct arena arena;
};

bool task_gather(struct task *task, struct error *error);
bool task_pass(struct task *task, struct error *error);
bool task_count(struct task *task, struct error *error);

/* ---- Both ---- */

/* How a task's result begins. */
struct verdict {
    enum status status;
    const char *message;
    struct parcel_sum parcels;
};

void ferry_verdict(struct ferry *ferry, struct verdict *verdict);
const char *result_path(struct arena *arena, const char *job, bool reduces, size_t number);
/* One region's posts. Once read, they own their memory. */
bool ferry_posts(struct ferry *ferry, struct table_posts *posts, struct error *error);
