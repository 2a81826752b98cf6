/* Sorts records by key within a memory budget, spilling to temporary files once that is spent. Threads add records,
 * each through its own worker number; after sorter_finish, any number of threads read them. A lane is an independent
 * stream that shares the budget. */
#pragma once

#include "formats/base/parallel.h"
#include "rebuild/sort/merge.h"
#include "rebuild/sort/sample.h"

enum { SORTER_MAX_LANES = UINT16_MAX, SORTER_MAX_PAYLOAD = 1 << 30 };

struct sorter;

/* Borrows the resources, of which it takes the threads and the temporary folder. */
struct sorter *sorter_new(size_t lanes, size_t memory, const struct resources *resources);
void sorter_free(struct sorter *sorter);

/* Begins a record, and returns where to write a payload of up to `room` bytes, or NULL on failure. Keys are at most
 * ROW_KEY_MAX_SIZE. */
uint8_t *sorter_begin(struct sorter *sorter, unsigned worker, size_t lane, struct bytes key, size_t room,
                      struct error *error);
/* Ends it, where the payload does. */
void sorter_end(struct sorter *sorter, unsigned worker, const uint8_t *end);

/* Counts memory that the worker holds elsewhere against its budget, until the next call. */
void sorter_share(struct sorter *sorter, unsigned worker, size_t size);

/* Says that the worker's records so far are about this fraction of all that the sorter will get. */
void sorter_forecast(struct sorter *sorter, unsigned worker, double fraction);

bool sorter_finish(struct sorter *sorter, struct error *error);
/* The bytes of a lane's records. */
uint64_t sorter_size(const struct sorter *sorter, size_t lane);
/* Some of its keys, evenly drawn and in order. */
const struct key_sample *sorter_sample(const struct sorter *sorter, size_t lane);
/* The caller frees it, before the sorter. */
struct merge *sorter_read(const struct sorter *sorter, size_t lane);

/* Takes over the sample of records that were sorted elsewhere, before sorter_finish. */
void sorter_absorb_sample(struct sorter *sorter, size_t lane, struct key_sample *sample);
/* A finished sorter whose one lane is this run in this file. It takes over both. */
struct sorter *sorter_of_run(struct spill_file file, struct sorted_run run, const struct resources *resources);
