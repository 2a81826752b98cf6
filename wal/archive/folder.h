/* An archive's folder, held by one run: its lock, the state between runs, and how files enter and leave it. */
#pragma once

#include "wal/archive/record.h"

#include <jansson.h>

struct archive_folder {
    const char *path, *own_path, *work_path;
    int lock;
    struct source_options options;
    struct source *source; /* the folder, for reading */
    /* The segments that the last run saw in the source. Each name maps to whether its copy is known to be whole. */
    json_t *seen;
};

/* Creates the folder if need be, and clears what a killed run left. Close it even after a failure. */
bool archive_folder_open(struct archive_folder *folder, const char *path, const struct resources *resources,
                         struct arena *arena, struct error *error);
void archive_folder_close(struct archive_folder *folder);

bool archive_folder_list(const struct archive_folder *folder, struct arena *arena, location_list *segments,
                         struct error *error);
/* Where a segment is written before it enters. */
const char *archive_folder_staging(const struct archive_folder *folder, const char *name, struct arena *arena);
bool archive_folder_enter(const struct archive_folder *folder, const char *name, const struct wal_record *record,
                          struct arena *arena, struct error *error);
bool archive_folder_remove(const struct archive_folder *folder, const char *name, struct arena *arena,
                           struct error *error);
/* Takes the object, and makes it `seen` for this run and the next. */
bool archive_folder_remember(struct archive_folder *folder, json_t *seen, struct arena *arena, struct error *error);
