/* Runs the passes that one data table's jobs need. */
#pragma once

#include "rebuild/output/hfiles.h"
#include "rebuild/plan/table_job.h"

#include <jansson.h>

/* Appends the files written under `folder`, which is NULL to write none. Guide posts are made only if there is a
 * manifest to list them in. It fails only if the sources cannot be read or the output written; any other trouble
 * refuses the indexes concerned. */
bool table_run(struct plan *plan, struct table_job *table, const char *folder, json_t *manifest, output_files *files,
               struct error *error);
