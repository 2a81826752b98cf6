/* Unpacked content, kept in one nameless temporary file. Private to this folder. */
#pragma once

#include "formats/source/source.h"

#include <pthread.h>

/* Thread-safe. The file is made when it is first needed. */
struct spool {
    const char *folder;
    pthread_mutex_t lock;
    int descriptor;
    uint64_t end;
};

struct spool_extent {
    uint64_t start; /* in the content */
    uint64_t place; /* in the spool */
    uint64_t size;
};

/* A zeroed one is empty. Once it is written, any number of threads may read it. */
struct spooled {
    VECTOR(struct spool_extent) extents;
    uint64_t size;
};

void spool_init(struct spool *spool, const struct source_options *options);
void spool_free(struct spool *spool);
bool spool_append(struct spool *spool, struct spooled *content, struct bytes bytes, struct error *error);
/* The range must lie within the content. */
bool spool_read(struct spool *spool, const struct spooled *content, uint64_t offset, void *to, size_t size,
                struct error *error);
/* Empties the content, and gives its room on the disk back. */
void spool_discard(struct spool *spool, struct spooled *content);
