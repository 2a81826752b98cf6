/* Sorted records on their way from map tasks to reduce tasks. A stream of parcels is, for each:
 *
 *     u32 the reduce task's number, u32 size, then that many bytes
 *
 * and then a header whose size is 0, so that a stream which was cut short cannot pass for a whole one. A scheduler
 * needs to know no more. The bytes are a zstd frame of a u32 lane and stored records. */
#pragma once

#include "rebuild/sort/sorter.h"
#include "rebuild/table/table.h"

#include <stdio.h>

/* It does not depend on order, so the sums over all senders and over all receivers must agree. */
struct parcel_sum {
    uint64_t records, hash;
};

/* Reduce tasks with consecutive numbers. */
struct receivers {
    size_t first, count;
    const struct table *table; /* they take its regions in turn; if NULL, each gets every record */
};

bool parcels_send(FILE *stream, const struct sorter *sorter, size_t lane, struct receivers receivers,
                  struct parcel_sum *sum, struct error *error);
bool parcels_end(FILE *stream, struct error *error);
/* Adds a whole stream to a sorter of this many lanes, as its first worker. Parcels may come in any order. */
bool parcels_receive(FILE *stream, size_t receiver, struct sorter *sorter, size_t lanes, struct parcel_sum *sum,
                     struct error *error);
