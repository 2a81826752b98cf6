/* Compresses one segment and summarises it, reading its bytes once. */
#pragma once

#include "wal/archive/record.h"

struct copy_result {
    struct wal_record record; /* the caller frees its stretches */
    struct error fault;       /* why the record has no stretches; otherwise its status is STATUS_OK */
    bool source_failed;       /* after a failure: it was in reading, not in writing */
};

/* Writes a new file, which is not yet synced. A segment that does not decode is copied all the same. */
bool archive_copy(struct source_file *file, const char *path, unsigned threads, const struct resources *resources,
                  struct arena *arena, struct copy_result *result, struct error *error);
