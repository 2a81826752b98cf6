#include "formats/base/parallel.h"

#include "formats/base/memory.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

struct team {
    parallel_task *run;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_bool failed;
};

struct member {
    struct team *team;
    pthread_t thread;
    unsigned number;
    size_t failed_task; /* SIZE_MAX if none */
    struct error error;
};

static void *work(void *argument) {
    struct member *member = argument;
    struct team *team = member->team;
    while (!team->failed) {
        size_t task = team->next++;
        if (task >= team->count)
            break;
        if (!team->run(team->context, task, member->number, &member->error)) {
            member->failed_task = task;
            team->failed = true;
        }
    }
    return nullptr;
}

bool parallel_for(unsigned threads, size_t count, parallel_task *run, void *context, struct error *error) {
    struct team team = {.run = run, .context = context, .count = count};
    unsigned size = (unsigned)MAX(MIN(threads, count), 1);
    struct member *members = memory_zeroed(size, sizeof *members);
    for (unsigned i = 0; i < size; i++)
        members[i] = (struct member){.team = &team, .number = i, .failed_task = SIZE_MAX};

    /* The caller only waits, because its heap would mix what it writes with what the others read. Threads that cannot
     * be had only slow the work down. */
    unsigned started = 0;
    while (size > 1 && started < size && !pthread_create(&members[started].thread, nullptr, work, &members[started]))
        started++;
    if (!started)
        work(&members[0]);

    struct member *first = &members[0];
    for (unsigned i = 0; i < started; i++) {
        pthread_join(members[i].thread, nullptr);
        if (members[i].failed_task < first->failed_task)
            first = &members[i];
    }
    if (team.failed)
        *error = first->error;
    free(members);
    return !team.failed;
}

void progress_begin(const struct resources *resources, const char *phase, uint64_t total) {
    if (!resources->progress)
        return;
    resources->progress->done = 0;
    resources->progress->total = total;
    resources->progress->phase = phase;
}

void progress_name_table(const struct resources *resources, const char *table) {
    if (resources->progress)
        (void)snprintf(resources->progress->table, sizeof resources->progress->table, "%s", table);
}

void progress_add(const struct resources *resources, uint64_t done) {
    if (resources->progress)
        resources->progress->done += done;
}
