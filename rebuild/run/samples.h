/* Examples of what a comparison found, in SQL's terms. */
#pragma once

#include "rebuild/run/judge.h"

/* Describes the row that was just judged. `wanted` may be NULL. */
void sample_keep(struct judge *judge, uint32_t member, enum finding finding, const struct row *wanted);
/* Gives the member's job the first of every thread's samples, with their texts in the arena. */
void samples_gather(const struct pass *pass, uint32_t member, struct arena *arena);
