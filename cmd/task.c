#include "cmd/command.h"
#include "cmd/common/values.h"
#include "rebuild/tasks/tasks.h"

#include <signal.h>
#include <sys/prctl.h>

enum { OPTION_JOB = FIRST_LONG_OPTION, OPTION_MAP, OPTION_REDUCE };

static struct task_request requested;

static bool take_option(struct invocation *, int key, const char *value, struct error *error) {
    uint64_t number = 0;
    if (key == OPTION_JOB) {
        requested.job = value;
        return true;
    }
    if (!parse_count(value, 0, UINT32_MAX, &number, error))
        return false;
    requested.number = number;
    requested.reduces = key == OPTION_REDUCE;
    requested.parcels = requested.reduces ? stdin : stdout;
    return true;
}

static const struct option_group task_options = {
    "Task",
    (const struct argp_option[]){
        {"job", OPTION_JOB, "DIR", 0, "The job's folder", 0},
        {"map", OPTION_MAP, "N", 0, "Run this map task, which writes records to standard output", 0},
        {"reduce", OPTION_REDUCE, "N", 0, "Run this reduce task, which reads them from standard input", 0},
        {},
    },
    take_option,
};

static bool task(struct invocation *invocation, struct error *error) {
    if (!requested.job || !requested.parcels)
        return fail(error, STATUS_USAGE, "task needs --job DIR, and --map N or --reduce N");
    /* A scheduler gives an attempt up by killing the process that started it. */
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    requested.sources = &invocation->sources;
    requested.resources = &invocation->resources;
    return open_sources(invocation, error) && task_run(&requested, error);
}

const struct command task_command = {
    .name = "task",
    .operands = "SOURCE...",
    .summary = "Do one part of a run that Spark spreads over many machines",
    .description = "A scheduler runs this, with the arguments that it was sent by rebuild, verify or stats under "
                   "--scheduler. A task reads one region or a few WAL segments, and may be repeated without harm."
                   "\n\n"
                   "It exits 0 even if it finds the inputs damaged or incomplete: the run that asked for it reports "
                   "that.",
    .examples =
        {
            {"The first map task of a job", "rekindle task /mnt/hbase --job /mnt/work/stage-1/job-3 --map 0 >records"},
        },
    .groups = {&task_options, &source_options, &resource_options},
    .run = task,
};
