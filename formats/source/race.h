/* Asks several copies of a tree the same thing, and takes the first good answer. Private to this folder; thread-safe.
 *
 * This follows HBase's RpcRetryingCallerWithReadReplicas. One pool of threads makes every attempt, and each copy may
 * hold only its share of them, so one that hangs starves no other. */
#pragma once

#include "formats/source/source.h"

struct race_pool;

/* A question and, once an attempt has succeeded, its answer. Each attempt gets a copy of its own, since a loser may run
 * on after the race is over. */
struct race_task {
    bool (*run)(struct race_task *task, struct error *error);
    void *subject; /* must last as long as the pool */
    uint64_t offset;
    size_t size;

    size_t copy; /* set for `run` */
    struct arena arena;
    source_listing listing;
    uint8_t *data; /* from malloc */
};

struct race {
    struct race_task task;
    size_t first;   /* the copy to ask at once */
    bool is_pinned; /* only that copy's answer counts, so it is asked a second time instead of the others */
    /* Runs on the caller's thread for each answer, until it accepts one. May be NULL. */
    bool (*accept)(void *context, const struct race_task *answer, struct error *error);
    void *context;
    int64_t time_limit; /* in microseconds, however patient the copy is; 0 for none */
};

struct race_counts {
    uint64_t attempts, wins, failures;
};

struct race_pool *race_pool_new(size_t copies, const struct source_options *options);
/* False if an attempt is stuck for good, in which case the pool and every subject must be left as they are. */
bool race_pool_free(struct race_pool *pool);
/* For a copy that has timeouts of its own, or may rightly take any time. */
void race_pool_be_patient(struct race_pool *pool, size_t copy);
struct race_counts race_pool_counts(struct race_pool *pool, size_t copy);

/* If every attempt fails, the error is the first copy's, followed by the others'. */
bool race_run(struct race_pool *pool, const struct race *race, struct error *error);
