/* Each worker stages records until they fill its cache, sorts them there, and copies them out as a run. Memory is then
 * only ever read and written in sequence, which matters more than the extra merging. If any worker had to spill, all do
 * in the end, which frees the budget for merging. */
#include "rebuild/sort/sorter.h"

#include "rebuild/sort/radix.h"

enum {
    CACHED_RUN = 640 << 10,
    RUNS_BEFORE_GROWING = 256, /* from then on runs grow with the lane, so that their number stays in the hundreds */
    LARGEST_RUN = 1 << 30,
    LARGEST_SLAB = 4 << 20,
    SMALLEST_BUDGET = 256 << 10,
    READER_COST = 96 << 10,
};

typedef VECTOR(struct sorted_run) run_list;

struct worker_lane {
    struct buffer staged;
    size_t run_size; /* staging more than this makes a run */
    uint64_t size, size_in_memory;
    run_list runs;
    size_t runs_in_memory;    /* the last ones */
    struct key_sample sample; /* once finished, the first worker's holds all */
};

struct worker {
    MEMORY_APART struct worker_lane *current;
    struct worker_lane *lanes;
    size_t staging; /* the capacity of its lanes' buffers */
    size_t elsewhere;
    size_t batch; /* if not 0, it spills this much at a time */
    struct radix radix;
    struct run_memory memory;
    struct spill_file file;
};

struct sorter {
    const struct resources *resources;
    size_t lane_count, worker_budget;
    struct worker *workers;
    run_list *runs; /* by lane, once finished */
    atomic_bool spilled;
};

struct sorter *sorter_new(size_t lanes, size_t memory, const struct resources *resources) {
    struct sorter *sorter = memory_new(struct sorter);
    sorter->resources = resources;
    sorter->lane_count = lanes;
    sorter->worker_budget = MAX(memory / resources->threads, SMALLEST_BUDGET);
    sorter->workers = memory_apart(resources->threads, sizeof *sorter->workers);
    sorter->runs = memory_zeroed(lanes, sizeof *sorter->runs);
    for (unsigned i = 0; i < resources->threads; i++) {
        sorter->workers[i].lanes = memory_apart(lanes, sizeof(struct worker_lane));
        sorter->workers[i].file.folder = resources->temporary_folder;
    }
    return sorter;
}

static void free_runs(run_list *runs) {
    vector_each (run, runs)
        run_free(run);
    vector_free(runs);
}

void sorter_free(struct sorter *sorter) {
    if (!sorter)
        return;
    for (size_t lane = 0; lane < sorter->lane_count; lane++) {
        free_runs(&sorter->runs[lane]);
        for (unsigned i = 0; i < sorter->resources->threads; i++) {
            buffer_free(&sorter->workers[i].lanes[lane].staged);
            free_runs(&sorter->workers[i].lanes[lane].runs);
            sample_free(&sorter->workers[i].lanes[lane].sample);
        }
    }
    for (unsigned i = 0; i < sorter->resources->threads; i++) {
        radix_free(&sorter->workers[i].radix);
        run_memory_release(&sorter->workers[i].memory);
        spill_file_close(&sorter->workers[i].file);
        free(sorter->workers[i].lanes);
    }
    free(sorter->workers);
    free(sorter->runs);
    free(sorter);
}

static void make_run(struct worker *worker, struct worker_lane *lane) {
    if (!lane->staged.size)
        return;
    const struct radix *radix = &worker->radix;
    radix_sort(&worker->radix, buffer_bytes(&lane->staged));
    struct sorted_run run = {};
    for (size_t i = 0; i < radix->entries.count; i++) {
        struct record record = record_at(radix->entries.items[i].record);
        run_keep(&run, &worker->memory, record, radix->differences.items[i]);
        sample_offer(&lane->sample, record.key);
    }
    *vector_add(&lane->runs) = run;
    lane->runs_in_memory++;
    lane->size += lane->staged.size;
    lane->size_in_memory += lane->staged.size;
    lane->staged.size = 0;
}

static void finish_staging(const struct sorter *sorter, struct worker *worker) {
    for (struct worker_lane *lane = worker->lanes; lane < worker->lanes + sorter->lane_count; lane++) {
        make_run(worker, lane);
        buffer_free(&lane->staged);
        lane->run_size = 0;
    }
    radix_free(&worker->radix);
    worker->staging = 0;
}

/* Replaces a lane's last runs with one in the worker's file. */
static bool merge_last(struct worker *worker, run_list *runs, size_t count, struct error *error) {
    struct sorted_run merged = {.file = &worker->file};
    struct merge *merge = merge_new(runs->items + runs->count - count, count);
    bool ok = merge_seek(merge, (struct bytes){}, error) && merge_drain(merge, &merged, error);
    merge_free(merge);
    while (count--)
        run_free(&runs->items[--runs->count]);
    *vector_add(runs) = merged;
    return ok;
}

static int compare_larger_first(const void *a, const void *b) {
    return COMPARE(((const struct sorted_run *)b)->frames.count, ((const struct sorted_run *)a)->frames.count);
}

/* Every thread will read every run at once, so their number must fit the budget. */
static bool limit_runs(const struct sorter *sorter, struct worker *worker, run_list *runs, struct error *error) {
    enum { FEWEST_RUNS = 4 };
    size_t fan_in = MAX(sorter->worker_budget / READER_COST, FEWEST_RUNS);
    size_t limit = MAX(fan_in / sorter->resources->threads, 1);
    bool ok = true;
    while (ok && runs->count > limit) {
        vector_sort(runs, compare_larger_first);
        ok = merge_last(worker, runs, MIN(runs->count - limit + 1, fan_in), error);
    }
    return ok;
}

static bool spill(struct sorter *sorter, struct worker *worker, struct error *error) {
    sorter->spilled = true;
    finish_staging(sorter, worker);
    for (struct worker_lane *lane = worker->lanes; lane < worker->lanes + sorter->lane_count; lane++) {
        if (lane->runs_in_memory && !merge_last(worker, &lane->runs, lane->runs_in_memory, error))
            return false;
        lane->runs_in_memory = lane->size_in_memory = 0;
    }
    run_memory_release(&worker->memory);
    return true;
}

/* Staged records will be copied, so they count twice. */
static size_t memory_in_use(const struct worker *worker) {
    return worker->memory.held + worker->memory.largest_slab + 2 * worker->staging +
           (worker->radix.entries.capacity + worker->radix.spare.capacity) * sizeof(struct sort_entry);
}

void sorter_share(struct sorter *sorter, unsigned worker, size_t size) {
    /* What is left keeps the runs from becoming tiny and countless. */
    sorter->workers[worker].elsewhere = MIN(size, sorter->worker_budget - sorter->worker_budget / 16);
}

/* Records that will have to spill anyway are quicker to do in modest batches, whose memory stays warm. */
void sorter_forecast(struct sorter *sorter, unsigned worker, double fraction) {
    enum { SMALLEST_BATCH = 64 << 20, BATCHES_WANTED = 256 };
    struct worker *own = &sorter->workers[worker];
    uint64_t size = 0;
    for (size_t lane = 0; lane < sorter->lane_count; lane++)
        size += own->lanes[lane].size;
    double total = fraction > 0 ? (double)size / fraction : 0;
    bool spills = total > (double)sorter->worker_budget * sorter->resources->threads;
    own->batch = spills ? (size_t)MIN(MAX(total / BATCHES_WANTED, SMALLEST_BATCH), (double)sorter->worker_budget) : 0;
}

static bool make_room(struct sorter *sorter, struct worker *worker, struct worker_lane *lane, size_t needed,
                      struct error *error) {
    size_t budget = MAX(sorter->worker_budget - worker->elsewhere, SMALLEST_BUDGET);
    budget = worker->batch ? MIN(budget, worker->batch) : budget;
    worker->memory.largest_slab = MIN(LARGEST_SLAB, budget / 8);
    if (lane->staged.size + needed > lane->run_size)
        make_run(worker, lane);
    if (memory_in_use(worker) + 3 * needed > budget && worker->memory.held + worker->staging &&
        !spill(sorter, worker, error))
        return false;
    size_t wanted = MAX(lane->size_in_memory / RUNS_BEFORE_GROWING, CACHED_RUN);
    lane->run_size = MIN(wanted, MIN(budget / 16, LARGEST_RUN));
    worker->staging -= lane->staged.capacity;
    buffer_room(&lane->staged, needed);
    worker->staging += lane->staged.capacity;
    return true;
}

uint8_t *sorter_begin(struct sorter *sorter, unsigned worker, size_t lane, struct bytes key, size_t room,
                      struct error *error) {
    struct worker *own = &sorter->workers[worker];
    struct worker_lane *current = own->current = &own->lanes[lane];
    size_t needed = sizeof(struct record_header) + key.size + room + RECORD_OVERREAD;
    if (__builtin_expect(current->staged.size + needed > MIN(current->run_size, current->staged.capacity), 0)) {
        if (room > SORTER_MAX_PAYLOAD) {
            error_set(error, STATUS_REFUSED, "one write to a row takes %zu bytes; the limit is %d", room,
                      SORTER_MAX_PAYLOAD);
            return nullptr;
        }
        if (!make_room(sorter, own, current, needed, error))
            return nullptr;
    }
    uint8_t *record = current->staged.data + current->staged.size;
    ((struct record_header *)record)->key_size = (uint16_t)key.size;
    return bytes_copy(record + sizeof(struct record_header), key);
}

void sorter_end(struct sorter *sorter, unsigned worker, const uint8_t *end) {
    struct buffer *staged = &sorter->workers[worker].current->staged;
    struct record_header *header = (struct record_header *)(staged->data + staged->size);
    header->payload_size = (uint32_t)((size_t)(end - (const uint8_t *)(header + 1)) - header->key_size);
    staged->size = (size_t)(end - staged->data);
}

static bool finish_worker(void *context, size_t task, unsigned, struct error *error) {
    struct sorter *sorter = context;
    struct worker *worker = &sorter->workers[task];
    finish_staging(sorter, worker);
    bool ok = !sorter->spilled || spill(sorter, worker, error);
    for (size_t lane = 0; ok && sorter->spilled && lane < sorter->lane_count; lane++)
        ok = limit_runs(sorter, worker, &worker->lanes[lane].runs, error);
    return ok;
}

bool sorter_finish(struct sorter *sorter, struct error *error) {
    unsigned workers = sorter->resources->threads;
    unsigned busy = 0;
    for (unsigned i = 0; i < workers; i++)
        busy += sorter->workers[i].staging > SMALLEST_BUDGET || sorter->spilled;
    if (!parallel_for(MAX(busy, 1), workers, finish_worker, sorter, error))
        return false;
    for (size_t lane = 0; lane < sorter->lane_count; lane++) {
        for (unsigned i = 0; i < workers; i++) {
            run_list *runs = &sorter->workers[i].lanes[lane].runs;
            vector_each (run, runs)
                *vector_add(&sorter->runs[lane]) = *run;
            vector_free(runs);
            if (i)
                sample_absorb(&sorter->workers[0].lanes[lane].sample, &sorter->workers[i].lanes[lane].sample);
        }
        sample_sort(&sorter->workers[0].lanes[lane].sample);
    }
    return true;
}

uint64_t sorter_size(const struct sorter *sorter, size_t lane) {
    uint64_t size = 0;
    for (unsigned i = 0; i < sorter->resources->threads; i++)
        size += sorter->workers[i].lanes[lane].size;
    return size;
}

struct merge *sorter_read(const struct sorter *sorter, size_t lane) {
    return merge_new(sorter->runs[lane].items, sorter->runs[lane].count);
}

const struct key_sample *sorter_sample(const struct sorter *sorter, size_t lane) {
    return &sorter->workers[0].lanes[lane].sample;
}

void sorter_absorb_sample(struct sorter *sorter, size_t lane, struct key_sample *sample) {
    sample_absorb(&sorter->workers[0].lanes[lane].sample, sample);
}

struct sorter *sorter_of_run(struct spill_file file, struct sorted_run run, const struct resources *resources) {
    struct sorter *sorter = sorter_new(1, 0, resources);
    sorter->workers[0].file = file;
    run.file = &sorter->workers[0].file;
    vector_each (frame, &run.frames)
        sorter->workers[0].lanes[0].size += frame->plain_size;
    *vector_add(&sorter->runs[0]) = run;
    return sorter;
}
