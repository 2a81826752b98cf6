/* Finding what a mistyped name was meant to be. */
#pragma once

#include <stddef.h>

/* Start with {.typed = ...}, and offer each known name. */
struct suggestion {
    const char *typed;
    const char *best; /* borrowed; NULL while nothing offered is close enough */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);
