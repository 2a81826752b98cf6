/* Local index rows that a region inherited. Their keys begin with the parent's start key, and only the data row key
 * inside tells which daughter they belong to, so Phoenix rewrites them as it reads. We do so once, among the edits. */
#pragma once

#include "rebuild/table/model.h"

/* Adds them to the table's edits, which are not yet finished. */
bool imports_add(struct table *table, struct error *error);
