/* Which of a table's regions are live, and which came before them. */
#pragma once

#include "rebuild/table/model.h"

typedef VECTOR(struct region_info) region_infos;

/* Fills in the table's regions, from its folders or else from hbase:meta. Refuses ones that leave a hole. It leaves
 * none, and succeeds, if the sources know nothing of the table. */
bool regions_choose(struct table *table, struct error *error);
/* Appends the regions that a split or a merge replaced with this one, if the sources tell of them all. */
bool regions_parents(struct table *table, const struct region_info *region, region_infos *parents, struct error *error);
/* Finds any region of the table, past or present; NULL if the sources do not tell of it. */
bool regions_find(struct table *table, const char *name, const struct region_info **info, struct error *error);
