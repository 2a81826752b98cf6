/* One WebHDFS operation, carried through standby name nodes, authentication, redirects and retries. Private to this
 * folder, and thread-safe. */
#pragma once

#include "formats/source/http.h"

#include <pthread.h>

struct namenode {
    const struct source_options *options;
    struct http_client *client;
    struct arena arena;
    const char *name; /* the address, less user and query */
    const char *top;  /* its path, without a final slash */
    const char *user;
    VECTOR(const char *) origins; /* "http://HOST:PORT" of each name node */
    const char *service;          /* "/webhdfs/v1", after a gateway's prefix if there is one */
    _Atomic size_t active;
    atomic_bool negotiate;
    pthread_mutex_t lock;
    struct buffer issued; /* under the lock: the last token that a name node put into a redirect */
};

struct namenode_call {
    const char *path;  /* below the top */
    const char *query; /* "op=..."; OPEN's range is added to it */
    /* A name node refuses offsets from the length that it knows on, though a data node has more of an open file. */
    uint64_t offset, listed_size;
    struct http_exchange exchange; /* the caller sets `body`, `to`, `size` and `cancelled`, and frees `text` */
    bool is_absent;                /* set with a failure, if there is no such path */
    bool is_unsupported;           /* likewise, if the server does not know the operation */
};

/* Close it even after a failure. */
bool namenode_open(struct namenode *namenode, const char *address, const struct source_options *options,
                   struct error *error);
void namenode_close(struct namenode *namenode);
/* The error names no file. */
bool namenode_call(struct namenode *namenode, struct namenode_call *call, struct error *error);
