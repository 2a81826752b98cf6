/* OUT/load.sh: the script that loads an output into the cluster and activates its indexes. */
#pragma once

#include "formats/base/error.h"

#include <jansson.h>

/* Writes FOLDER/load.sh, which must not exist, for the output that the manifest describes. */
bool playbook_write(const json_t *manifest, const char *folder, struct error *error);
