/* What each kind of source implements. Private to this folder.
 *
 * A driver's own source and file begin with the structs below. Some drivers are layers over another source. */
#pragma once

#include "formats/source/source.h"

struct read_request {
    uint64_t offset;
    void *to;
    size_t size;         /* not 0, and within the file */
    source_check *check; /* may be NULL; only a driver that has other copies to try looks at it */
    void *check_context;
    const atomic_bool *cancelled; /* may be NULL; a driver that can wait gives up once it is set */
    bool checked;                 /* set by a driver that ran the check on the bytes it returns */
    bool vanished;                /* set with a failure, if the file is no longer at its path */
};

struct source_driver {
    /* Appends the entries in any order. */
    bool (*list)(struct source *source, const char *path, struct arena *arena, source_listing *listing,
                 struct error *error);
    /* Sets NULL if there is no such file. Otherwise fills in the file through source_file_init. */
    bool (*open)(struct source *source, const char *path, struct source_file **file, struct error *error);
    bool (*read)(struct source_file *file, struct read_request *request, struct error *error);
    /* Both release what the driver holds, but not the struct itself. */
    void (*close_file)(struct source_file *file);
    void (*close)(struct source *source);
};

struct source {
    const struct source_driver *driver;
    const struct source_options *options;
    char *name;
    unsigned concurrency;
    bool is_single_file;
};

struct source_file {
    struct source *source;
    char *name;
    uint64_t size;
};

void source_init(struct source *source, const struct source_driver *driver, const struct source_options *options,
                 const char *name);
void source_file_init(struct source_file *file, struct source *source, const char *path, uint64_t size);

bool local_source_open(const char *address, const struct source_options *options, struct source **source,
                       struct error *error);
