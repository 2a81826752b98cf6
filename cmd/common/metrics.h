/* --metrics: gauges in Prometheus's text format, for node_exporter's textfile collector. */
#pragma once

#include "formats/base/error.h"

/* Records rekindle_NAME. `name` and `help` are literals. Pairs of a label's name and its value follow, then NULL. The
 * command's name is always added as a label. For the main thread only. */
[[gnu::sentinel]] void metric_add(const char *name, const char *help, double value, ...);

struct run_summary {
    const char *command;
    int exit_status;
    double seconds;
    bool cut_short; /* the command may still be recording, so its gauges are left out */
};

/* Replaces the file in one step. */
bool metrics_write(const char *path, const struct run_summary *run, struct error *error);
