/* Carries out a plan. Outcomes and late refusals are recorded in its jobs; a refused index leaves no files. */
#pragma once

#include "rebuild/plan/plan.h"

struct rebuild_options {
    const char *output;
    bool statistics;
};

/* Writes the output folder, unless every index is refused. With nothing to do, it holds only a manifest. */
bool run_rebuild(struct plan *plan, const struct rebuild_options *options, struct error *error);

/* Compares, and writes nothing. The plan's method is METHOD_RECONCILE. `with` is an output folder to lay over the
 * indexes first, or NULL. */
bool run_verify(struct plan *plan, const char *with, struct error *error);
