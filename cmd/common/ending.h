/* Every way that a run ends: by itself, by a signal, or for want of memory. Each reports once, on standard error, in
 * the --json envelope and in the metrics. */
#pragma once

#include "cmd/command.h"

/* First of all. Borrows the invocation for the life of the process. */
void ending_prepare(struct invocation *invocation);
/* Starts the thread that waits for signals and draws progress. Call it before any other thread starts. */
bool ending_watch(struct error *error);
/* `failure` is NULL if the command returned true. Returns the exit status. */
enum status ending_finish(const struct error *failure);

/* Such as "refused", for JSON. */
const char *status_name(enum status status);
/* Since the process started. */
double run_seconds(void);
