/* Whether the inputs hold all of a table's present rows, and up to when. */
#pragma once

#include "rebuild/table/model.h"

/* Takes a table whose regions are chosen and whose stores are open. Fills in their logs and `complete_until`, or
 * refuses, saying what is missing. */
bool table_prove_complete(struct table *table, struct error *error);
