/* A run spread over many machines. One process, the coordinator, plans, judges and writes the output folder as ever,
 * but has the tables read by tasks. It asks a scheduler, such as Spark, for one job at a time: some map tasks, whose
 * parcels the scheduler then brings to some reduce tasks. docs/spark.md has the protocol.
 *
 * A task takes its part of the plan from the work folder and leaves its result there. It may run any number of times,
 * even at once: each attempt writes under names of its own, and ends with a rename. */
#pragma once

#include "rebuild/table/cluster.h"

#include <stdio.h>

struct scheduler_options {
    int socket;
    const char *work;    /* an empty folder that has this absolute path on every machine */
    name_list arguments; /* with which a task opens the same sources; they hold no secret */
};

/* Borrows the options. Release it with free(). */
struct delegate *coordinator_new(const struct scheduler_options *options);

struct task_request {
    const char *job; /* its folder */
    bool reduces;
    size_t number;
    const source_list *sources;
    const struct resources *resources;
    FILE *parcels; /* which a map task writes, and a reduce task reads */
};

/* Fails only if another attempt might do better. What is wrong with the inputs goes into the result. */
bool task_run(const struct task_request *request, struct error *error);
