/* Each worker fills chunks of its own and sorts them into one run per lane. If any worker had to spill, all do in the
 * end, which frees the budget for merging. */
#include "rebuild/sort/sorter.h"

enum {
    FIRST_CHUNK = 64 << 10,
    LARGEST_CHUNK = 4 << 20,
    SMALLEST_BUDGET = 4 * FIRST_CHUNK,
    ENTRY_COST = 2 * sizeof(struct sort_entry), /* an entry, and the spare one that sorting needs */
    READER_COST = 96 << 10,
    CACHE_LINE = 64,
};

struct chunk {
    uint8_t *data;
    size_t size, used;
};

typedef VECTOR(struct sorted_run) run_list;

struct worker_lane {
    size_t count; /* records now in memory */
    uint64_t size;
    run_list runs;
    struct key_sample sample; /* once finished, the first worker's holds all */
    char apart[CACHE_LINE];   /* from another worker's counters */
};

struct worker {
    uint8_t *at, *end; /* the free part of the last chunk */
    size_t held;
    VECTOR(struct chunk) chunks;
    struct worker_lane *lanes;
    struct sort_entry *entries;
    struct spill_file file;
    char apart[CACHE_LINE];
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
    /* The upper bound keeps a run's record count within what radix_sort takes. */
    sorter->worker_budget = MIN(MAX(memory / resources->threads, SMALLEST_BUDGET), (uint64_t)UINT32_MAX * ENTRY_COST);
    sorter->workers = memory_zeroed(resources->threads, sizeof *sorter->workers);
    sorter->runs = memory_zeroed(lanes, sizeof *sorter->runs);
    for (unsigned i = 0; i < resources->threads; i++) {
        sorter->workers[i].lanes = memory_zeroed(lanes, sizeof(struct worker_lane));
        sorter->workers[i].file.folder = resources->temporary_folder;
    }
    return sorter;
}

static void release_records(struct worker *worker) {
    vector_each (chunk, &worker->chunks)
        free(chunk->data);
    vector_free(&worker->chunks);
    free(worker->entries);
    worker->entries = NULL;
    worker->at = worker->end = NULL;
    worker->held = 0;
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
            free_runs(&sorter->workers[i].lanes[lane].runs);
            sample_free(&sorter->workers[i].lanes[lane].sample);
        }
    }
    for (unsigned i = 0; i < sorter->resources->threads; i++) {
        release_records(&sorter->workers[i]);
        spill_file_close(&sorter->workers[i].file);
        free(sorter->workers[i].lanes);
    }
    free(sorter->workers);
    free(sorter->runs);
    free(sorter);
}

static void close_chunk(struct worker *worker) {
    if (worker->chunks.count)
        vector_last(&worker->chunks)->used = (size_t)(worker->at - vector_last(&worker->chunks)->data);
}

/* Adds a run in memory to each lane that has records. */
static void sort_records(const struct sorter *sorter, struct worker *worker) {
    size_t *next = memory_zeroed(sorter->lane_count, sizeof *next);
    size_t total = 0;
    size_t largest = 0;
    for (size_t lane = 0; lane < sorter->lane_count; lane++) {
        next[lane] = total;
        total += worker->lanes[lane].count;
        largest = MAX(largest, worker->lanes[lane].count);
    }
    worker->entries = memory_bulk(total * sizeof(struct sort_entry));
    close_chunk(worker);
    vector_each (chunk, &worker->chunks) {
        for (const uint8_t *at = chunk->data; at < chunk->data + chunk->used; at += record_stored_size(record_at(at))) {
            size_t lane = ((const struct record_header *)at)->lane;
            worker->entries[next[lane]++] = radix_entry(at);
            sample_offer(&worker->lanes[lane].sample, record_at(at).key);
        }
    }
    struct sort_entry *spare = memory_bulk(largest * sizeof *spare);
    for (size_t number = 0; number < sorter->lane_count; number++) {
        struct worker_lane *lane = &worker->lanes[number];
        struct sort_entry *entries = worker->entries + next[number] - lane->count;
        radix_sort(entries, spare, lane->count);
        if (lane->count)
            *vector_add(&lane->runs) = (struct sorted_run){.entries = entries, .count = lane->count};
        lane->count = 0;
    }
    free(spare);
    free(next);
}

/* Writes the runs' records, in order, to an empty run in a file. */
static bool merge_into(struct sorted_run *merged, const struct sorted_run *runs, size_t count, struct error *error) {
    struct merge *merge = merge_new(runs, count);
    bool ok = merge_seek(merge, (struct bytes){0}, error);
    while (ok && merge_peek(merge)) {
        const record_group *group = NULL;
        ok = merge_read(merge, &group, error);
        for (size_t i = 0; ok && i < group->count; i++)
            ok = run_append(merged, group->items[i], error);
    }
    merge_free(merge);
    return ok && run_end(merged, error);
}

/* Replaces a lane's last runs with one in the worker's file. */
static bool merge_last(struct worker *worker, run_list *runs, size_t count, struct error *error) {
    struct sorted_run merged = {.file = &worker->file};
    bool ok = merge_into(&merged, runs->items + runs->count - count, count, error);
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
    sort_records(sorter, worker);
    bool ok = true;
    for (size_t lane = 0; ok && lane < sorter->lane_count; lane++) {
        run_list *runs = &worker->lanes[lane].runs;
        if (runs->count && !vector_last(runs)->file)
            ok = merge_last(worker, runs, 1, error);
    }
    release_records(worker);
    return ok;
}

static void add_chunk(const struct sorter *sorter, struct worker *worker, size_t needed) {
    close_chunk(worker);
    size_t usual = worker->chunks.count ? vector_last(&worker->chunks)->size * 4 : FIRST_CHUNK;
    size_t size = MAX(MIN(usual, MIN(LARGEST_CHUNK, sorter->worker_budget / 4)), needed + RADIX_OVERREAD);
    worker->at = memory_bulk(size);
    worker->end = worker->at + size - RADIX_OVERREAD;
    worker->held += size;
    *vector_add(&worker->chunks) = (struct chunk){worker->at, size, 0};
}

uint8_t *sorter_begin(struct sorter *sorter, unsigned worker, size_t lane, struct bytes key, size_t room,
                      struct error *error) {
    struct worker *own = &sorter->workers[worker];
    size_t needed = sizeof(struct record_header) + key.size + room;
    if (__builtin_expect(needed > (size_t)(own->end - own->at), 0)) {
        if (room > SORTER_MAX_PAYLOAD) {
            error_set(error, STATUS_REFUSED, "one write to a row takes %zu bytes; the limit is %d", room,
                      SORTER_MAX_PAYLOAD);
            return NULL;
        }
        /* The next chunk's records bring entries, which may weigh as much as it does. */
        size_t next = 2 * MIN(LARGEST_CHUNK, sorter->worker_budget / 4);
        if (own->held && own->held + MAX(next, needed) > sorter->worker_budget && !spill(sorter, own, error))
            return NULL;
        add_chunk(sorter, own, needed);
    }
    *(struct record_header *)own->at = (struct record_header){0, (uint16_t)key.size, (uint16_t)lane};
    return bytes_copy(own->at + sizeof(struct record_header), key);
}

void sorter_end(struct sorter *sorter, unsigned worker, const uint8_t *end) {
    struct worker *own = &sorter->workers[worker];
    struct record_header *header = (struct record_header *)own->at;
    size_t size = (size_t)(end - own->at);
    header->payload_size = (uint32_t)(size - sizeof *header - header->key_size);
    own->lanes[header->lane].count++;
    own->lanes[header->lane].size += size;
    own->held += ENTRY_COST;
    own->at += size;
}

static bool finish_worker(void *context, size_t task, unsigned thread, struct error *error) {
    (void)thread;
    struct sorter *sorter = context;
    struct worker *worker = &sorter->workers[task];
    if (!sorter->spilled) {
        sort_records(sorter, worker);
        return true;
    }
    bool ok = spill(sorter, worker, error);
    for (size_t lane = 0; ok && lane < sorter->lane_count; lane++)
        ok = limit_runs(sorter, worker, &worker->lanes[lane].runs, error);
    return ok;
}

bool sorter_finish(struct sorter *sorter, struct error *error) {
    unsigned workers = sorter->resources->threads;
    size_t busy = 0;
    for (unsigned i = 0; i < workers; i++)
        busy += sorter->workers[i].held > SMALLEST_BUDGET || sorter->spilled;
    if (!parallel_for((unsigned)MAX(busy, 1), workers, finish_worker, sorter, error))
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
