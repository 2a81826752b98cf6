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
    bool checked;  /* set by a driver that ran the check on the bytes it returns */
    bool vanished; /* set with a failure, if the file is no longer at its path */
};

struct source_driver {
    /* Appends the entries in any order. */
    bool (*list)(struct source *source, const char *path, struct arena *arena, source_listing *listing,
                 struct error *error);
    /* Sets NULL if there is no such file. Otherwise fills in the file through source_file_init. */
    bool (*open)(struct source *source, const char *path, struct source_file **file, struct error *error);
    bool (*read)(struct source_file *file, struct read_request *request, struct error *error);
    /* Both may be NULL. They release what the driver holds, but neither the struct itself nor its `inner`. */
    void (*close_file)(struct source_file *file);
    void (*close)(struct source *source);
    /* May be NULL. */
    uint64_t (*fetched_bytes)(const struct source *source);
};

struct source {
    const struct source_driver *driver;
    const struct source_options *options;
    struct source *inner; /* what a layer lies over, and owns */
    char *name;
    unsigned concurrency;
    bool is_remote;
    bool is_single_file;
};

struct source_file {
    struct source *source;
    struct source_file *inner; /* may be NULL; owned */
    char *name;
    uint64_t size;
};

/* NULL, except on a thread that races others for an answer. A driver that can wait gives up once the flag is set. */
extern thread_local const atomic_bool *source_cancellation;

/* The options, with their defaults applied. The timeout is in microseconds. */
int64_t source_timeout(const struct source_options *options);
unsigned source_attempts(const struct source_options *options);

void source_init(struct source *source, const struct source_driver *driver, const struct source_options *options,
                 const char *name);
void source_file_init(struct source_file *file, struct source *source, const char *path, uint64_t size);

/* Takes `inner`, and returns a zeroed struct of `size` bytes that begins with a source of the same name. */
void *source_layer_new(size_t size, const struct source_driver *driver, struct source *inner);
/* A layer's `list`, if it changes nothing. */
bool source_layer_list(struct source *source, const char *path, struct arena *arena, source_listing *listing,
                       struct error *error);

/* Whether a server may still be appending to the file of this name. */
bool source_name_may_grow(const char *name);

bool source_address_is_remote(const char *address);
/* The address, less user and query. */
const char *source_address_shown(const char *address, struct arena *arena);
/* Whether anything is at the address. */
bool source_reach(const char *address, const struct source_options *options, struct error *error);
/* Opens any one address, with the layers that belong to each copy. */
bool source_open_copy(const char *address, const struct source_options *options, struct source **opened,
                      struct error *error);

bool replicated_source_open(const char *const *addresses, size_t count, const struct source_options *options,
                            struct source **opened, struct error *error);
/* Looks only at its spelling. */
bool webhdfs_check_address(const char *address, struct error *error);
bool webhdfs_source_open(const char *address, const struct source_options *options, struct source **opened,
                         struct error *error);
bool local_source_open(const char *address, const struct source_options *options, struct source **source,
                       struct error *error);
/* Takes a source that is a single file. Returns it as it is, unless it is an archive or compressed. */
bool archive_source_open_file(struct source *packed, struct source **source, struct error *error);
/* Reads a pipe to its end. `start` is what has been read from it already. */
bool archive_source_open_pipe(int pipe, struct bytes start, const char *name, const struct source_options *options,
                              struct source **source, struct error *error);

/* The layers. Each takes the source under it. */
struct source *checksums_layer(struct source *inner);
struct source *moves_layer(struct source *inner);
struct source *compressed_layer(struct source *inner);
