/* Whether the WALs hold all of a region's edits after some id. */
#pragma once

#include "rebuild/table/proof/losses.h"

struct coverage {
    struct table *table;
    loss_list losses;
    bool history;       /* flushed edits count too */
    small_holes *holes; /* gets those that are let pass */
    const char *remedy; /* ends each refusal */
};

/* A region's log from just after an id, which was used at `time`. */
struct log_claim {
    const struct region_info *region;
    const struct region_log *log;
    uint64_t after;
    int64_t time;
    /* The region flushed while it was being copied, so HBase may have moved a segment from under the copy. No hole is
     * then taken for harmless, but for the markers that follow the files' own flush. */
    bool raced;
};

/* Finds the losses. Call it again after the survey has grown. */
bool coverage_open(struct coverage *coverage, struct error *error);
void coverage_close(struct coverage *coverage);

/* Refuses, naming the ids and the span of time, unless the log has no hole that a lost segment explains. */
bool coverage_check(struct coverage *coverage, struct log_claim claim, struct error *error);
/* The same back through the region's birth: the regions that it came from must be covered too, and are added to the
 * table's ancestors. `start_of` says after which id an ancestor's edits are needed. */
bool coverage_check_lineage(struct coverage *coverage, struct region *region,
                            uint64_t (*start_of)(const struct region *region, const char *ancestor),
                            struct error *error);
/* Sets the server that hosts the region now, or NULL if the sources do not say. */
bool coverage_find_host(struct table *table, const struct region_info *region, const struct region_log *log,
                        const char **server, struct error *error);
