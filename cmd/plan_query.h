/* `plan` on the saved result of the catalog query, which gives states and windows but proves no method. */
#pragma once

#include "cmd/command.h"
#include "formats/phoenix/saved_query.h"

/* Does nothing, and sets `was_query` to false, unless the only operand is text or a pipe. */
bool plan_from_saved_query(struct invocation *invocation, bool *was_query, struct error *error);
