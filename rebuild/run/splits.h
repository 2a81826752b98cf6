/* Where to split an index that `full` has written, if it has too few regions. */
#pragma once

#include "rebuild/run/pass.h"

/* Gives the member's job split points that share its rows out evenly, or none. Their texts go in the arena. */
void suggest_split_points(const struct pass *pass, uint32_t member, struct arena *arena);
