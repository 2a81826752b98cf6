/* Phoenix's index states. */
#pragma once

#include <stdint.h>

/* Such as "disabled"; "unknown" for a letter that Phoenix does not use. */
const char *index_state_name(char state);
/* What the state means for reads and writes, and what to do about it. */
const char *index_state_advice(char state, int64_t disable_timestamp);
/* Does Phoenix keep an index in this state up to date? */
bool index_state_is_maintained(char state);
/* Disabled, inactive or building, or with a window on record. */
bool index_state_is_broken(char state, int64_t disable_timestamp);
/* abs(INDEX_DISABLE_TIMESTAMP) less the overlap, and at least 1; 0 if no window is on record. */
int64_t index_window_start(int64_t disable_timestamp, int64_t overlap);
