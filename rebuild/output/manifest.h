/* OUT/manifest.json: what an output was made from and what it holds. docs/output.md lists the fields. */
#pragma once

#include "rebuild/output/hfiles.h"
#include "rebuild/plan/plan.h"

#include <jansson.h>

#define MANIFEST_FORMAT "rekindle-output"
enum { MANIFEST_VERSION = 1 };

/* Text that is not UTF-8 is escaped as \xNN. NULL gives null. */
json_t *json_text(const char *text);
/* One element of the manifest's "indexes", which reports use too. */
json_t *index_job_json(const struct index_job *job);

/* {"format": "rekindle-output", "version", "command", "created", "inputs", "indexes": [], "tables": [], "statistics":
 * [], "files": []} */
json_t *manifest_new(const char *command, const struct cluster *cluster);
/* Says what came from where. Call it once all reading is done. */
void manifest_add_traffic(json_t *manifest, const struct cluster *cluster);
/* Adds to "tables": {"name", "regions": [start keys in hex], "must_be_empty", "newest_region": its id}.
 * `table` may be NULL. */
void manifest_add_table(json_t *manifest, const char *name, const struct table *table, bool must_be_empty);
/* Adds to "files": {"path", "size", "cells", "cksum"} each. */
void manifest_add_files(json_t *manifest, const output_files *files);
/* Writes manifest.json, and load.sh beside it. */
bool manifest_write(const json_t *manifest, const char *folder, struct error *error);
/* Reads an output folder's manifest. The caller releases it. */
bool manifest_read(const char *folder, json_t **manifest, struct error *error);
