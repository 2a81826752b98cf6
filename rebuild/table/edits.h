/* The two halves of loading a table's edits, for sharing them out. */
#pragma once

#include "rebuild/table/model.h"

typedef VECTOR(const struct log_span *) stretch_list;

/* Each once, and those of a segment together. The caller frees the list. */
stretch_list table_find_stretches(struct table *table, bool history);
/* Reads these in place of those. */
bool table_load_stretches(struct table *table, bool history, const stretch_list *stretches, struct error *error);
