/* Lost WAL segments. Segments carry no link to their neighbours, so a loss shows only where some region's sequence ids
 * jump. It then affects every region of that server. */
#pragma once

#include "rebuild/table/log.h"

struct loss {
    size_t chain;
    int64_t from_time, to_time;
    const char *witness, *witness_table; /* the region that betrays it */
    uint64_t last_seen, next_seen;
    /* HBase deletes a segment once all of it is flushed. That loses history, but no data. */
    bool flushed;
};

typedef VECTOR(struct loss) loss_list;

/* Appends the losses between surveyed segments. */
bool losses_between_segments(struct cluster *cluster, loss_list *losses, struct error *error);
/* Appends a loss of unflushed edits from before a chain's oldest segment, if one shows. */
bool losses_before_chain(struct cluster *cluster, size_t chain, loss_list *losses, struct error *error);

/* How many ids a healthy region may skip over a span of time. An idle one uses a few for each compaction and move,
 * whose segments HBase then deletes. */
uint64_t harmless_skip(int64_t from_time, int64_t to_time);
