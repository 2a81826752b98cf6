/* A scheduler without Spark: it runs one task at a time, and shuffles in memory. */
#pragma once

#include "formats/base/buffer.h"
#include "tests/unit/support/support.h"

struct attempt {
    const char *title, *job;
    bool reduces;
    size_t number;
};

struct scheduler {
    unsigned repeats;    /* further attempts at each task, on other resources */
    const char *options; /* for every task, or NULL */
    /* Each may be NULL. */
    void (*before)(const struct attempt *attempt);
    void (*after)(const struct attempt *attempt);
    void (*tamper)(const struct attempt *attempt, struct buffer *parcels); /* with a reduce task's input */

    /* What it saw. */
    size_t jobs, tasks;
    const char *work, *requests;
};

/* Runs `rekindle WORDS` in the folder, as the shell reads them. Tasks run in another. */
struct run run_scheduled(struct scheduler *scheduler, const char *folder, const char *words);
