/* What the two dumps share: the catalog, and threads that each format a piece of a file and print in turn. */
#pragma once

#include "cmd/inspect/page.h"

#include <pthread.h>

struct dump {
    struct invocation *invocation;
    struct layout *layout;
    const struct catalog *catalog; /* NULL if there is no decoding */
    struct page *pages;            /* one for each thread */

    struct source *catalog_source;
    source_list catalog_sources;
    struct cluster *cluster;
    struct error fault; /* the latest file's that could not be read to its end */

    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    atomic_size_t turn; /* the piece that may print */
    bool broken;        /* an earlier piece failed */
};

/* Prints every file that the settings select. */
typedef bool dump_files(struct dump *dump, struct error *error);
bool dump_run(struct invocation *invocation, dump_files *print_files, struct error *error);

/* Runs the pieces of one file on all threads. Each must call dump_await_turn, and then dump_pass_turn. */
bool dump_pieces(struct dump *dump, size_t count, parallel_task *run, void *context, struct error *error);
/* False if an earlier piece failed, so that this one has nothing to print. */
bool dump_await_turn(struct dump *dump, size_t piece);
/* Prints the page, even if its piece is not `ok`, and empties it. Returns whether all went well. */
bool dump_pass_turn(struct dump *dump, struct page *page, bool ok, struct error *error);
/* Prints the page now if it has grown large and it is the piece's turn. */
bool dump_relieve(struct dump *dump, size_t piece, struct page *page, struct error *error);
bool dump_print(struct page *page, struct error *error);

/* After a file has failed: whether the dump goes on to the next. The run then still fails in the end. */
bool dump_goes_on(struct dump *dump, const struct error *error);
