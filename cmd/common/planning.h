/* What plan, rebuild and verify share: the choice of indexes and method. */
#pragma once

#include "cmd/command.h"
#include "rebuild/plan/plan.h"
#include "rebuild/run/run.h"

/* As the options below left them. */
extern struct plan_request requested_plan;
extern struct rebuild_options requested_output;

extern const struct option_group index_options;  /* --index */
extern const struct option_group repair_options; /* --output, --method, --since, --overlap, --no-stats */

/* Opens the cluster and makes the requested plan, which lasts until the process ends. */
bool make_plan(struct invocation *invocation, struct plan **plan, struct error *error);
