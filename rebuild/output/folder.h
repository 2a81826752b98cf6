/* An output folder that appears whole or not at all. It is built beside its final place, under a lock, and renamed. */
#pragma once

#include "formats/base/error.h"

struct output_folder;

/* Fails with STATUS_LOCKED if another run has it, and refuses a path that is neither absent, empty nor an earlier
 * output. Clears what a killed run left. The new folder takes the permissions of any that it replaces. */
bool output_folder_open(const char *path, struct output_folder **folder, struct error *error);
/* Where to write. */
const char *output_folder_staging(const struct output_folder *folder);
/* Makes the content durable and puts it in place of any earlier output. */
bool output_folder_commit(struct output_folder *folder, struct error *error);
/* Removes whatever was not committed. */
void output_folder_close(struct output_folder *folder);
/* Removes what the open folder has staged, from any thread, just before the process ends abruptly. */
void output_folder_abandon(void);
