/* Spreading work over threads, and what a run may use. */
#pragma once

#include "formats/base/error.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Written by the work and read by whoever shows it. */
struct progress {
    _Atomic(const char *) phase;  /* a string literal, such as "reading WALs" */
    _Atomic uint64_t done, total; /* bytes */
    char table[256];              /* the one at hand, or empty; changed only while no tasks run */
};

struct resources {
    unsigned threads; /* at least 1 */
    size_t memory;    /* bytes */
    const char *temporary_folder;
    struct progress *progress; /* may be NULL */
};

/* `worker` is below the number of threads, and no two tasks run at once with the same one. */
typedef bool parallel_task(void *context, size_t task, unsigned worker, struct error *error);

/* Starts tasks 0 to count - 1 in order, on up to `threads` threads. After a failure no more
 * are started, and the lowest failed task's error is reported. */
bool parallel_for(unsigned threads, size_t count, parallel_task *run, void *context, struct error *error);

void progress_begin(const struct resources *resources, const char *phase, uint64_t total);
void progress_name_table(const struct resources *resources, const char *table);
void progress_add(const struct resources *resources, uint64_t done);
