/* What this process may use of the machine. */
#pragma once

#include "formats/base/parallel.h"

enum { MOST_THREADS = 1024 };

/* Fills in whatever is still zero, within the limits of the CPU affinity, the control groups and the address space.
 * /proc and /sys are looked for under `root`. */
void machine_fill_defaults(struct resources *resources, const char *root);
