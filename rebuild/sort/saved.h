/* A sorted run in a file of its own, for other processes to read: its frames, their sealed directory, and that one's
 * offset as a u64. */
#pragma once

#include "rebuild/sort/sorter.h"

/* Writes the first lane of a finished sorter to a new file. */
bool sorter_save(const struct sorter *sorter, const char *path, struct error *error);
/* Gives a finished sorter of one lane, without a sample, that reads only the frames which are asked for. */
bool sorter_open_saved(const char *path, const struct resources *resources, struct sorter **sorter,
                       struct error *error);
