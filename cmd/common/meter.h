/* The progress bar. */
#pragma once

#include "formats/base/parallel.h"

/* A zeroed one has seen no phase. */
struct meter {
    const char *phase;
    double phase_start;
    uint64_t done_at_start, last_done;
    char line[160];
};

/* The bar as of `seconds` into the run, narrower than `columns`; "" before the first phase. */
const char *meter_line(struct meter *meter, const struct progress *progress, double seconds, unsigned columns);
