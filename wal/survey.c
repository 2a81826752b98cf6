/* A step opens the segments that it will reach, cuts them into stretches, skims those, and checks the seams. The
 * regions are then gathered afresh, which costs little since steps grow geometrically. */
#include "wal/survey.h"

#include "wal/chains.h"
#include "wal/regions.h"

#include <inttypes.h>

enum {
    FIRST_STEP_STRETCHES = 5, /* the oldest of them only confirms the next */
    GROWTH_DIVISOR = 8,
    USUAL_SEGMENT_SIZE = 128 << 20,
};

/* Each of a chain's counts runs from its newest segment backwards. */
struct walk {
    struct wal_chain *chain;
    struct wal_part *parts; /* oldest first */
    size_t opened, cut_up;
    uint64_t cut_bytes, largest_segment;
    uint64_t wanted_bytes, wanted_stretches; /* what the present step still lacks */
};

struct job {
    struct wal_part *part;
    size_t stretch;
};

struct wal_survey_state {
    const struct resources *resources;
    struct arena *arenas; /* one for each thread */
    wal_parts parts;
    struct walk *walks; /* one for each chain */
    struct region_index *regions;
    VECTOR(struct job) jobs;
};

bool wal_survey_open(const location_list *segments, const struct resources *resources, struct wal_survey **survey,
                     struct error *error) {
    struct wal_survey_state *state = memory_new(struct wal_survey_state);
    state->resources = resources;
    state->arenas = memory_zeroed(resources->threads, sizeof *state->arenas);
    struct wal_survey *opened = memory_new(struct wal_survey);
    *opened = (struct wal_survey){.stretch_size = STRETCH_SIZE, .state = state};
    wal_copies copies = {};
    if (!wal_copies_find(segments, &state->arenas[0], &copies, error)) {
        vector_free(&copies);
        wal_survey_close(opened);
        return false;
    }
    wal_chains_build(&copies, opened, &state->parts, &state->arenas[0]);
    vector_free(&copies);
    state->walks = memory_zeroed(opened->chains.count + 1, sizeof *state->walks);
    for (size_t i = 0, first = 0; i < opened->chains.count; first += opened->chains.items[i++].segments.count)
        state->walks[i] = (struct walk){.chain = &opened->chains.items[i], .parts = &state->parts.items[first]};
    *survey = opened;
    return true;
}

void wal_survey_close(struct wal_survey *survey) {
    if (!survey)
        return;
    struct wal_survey_state *state = survey->state;
    vector_each (part, &state->parts)
        wal_part_free(part);
    vector_each (chain, &survey->chains)
        vector_free(&chain->segments);
    for (unsigned i = 0; i < state->resources->threads; i++)
        arena_free(&state->arenas[i]);
    region_index_free(&state->regions);
    vector_free(&state->parts);
    vector_free(&state->jobs);
    vector_free(&survey->chains);
    vector_free(&survey->regions);
    free(state->arenas);
    free(state->walks);
    free(state);
    free(survey);
}

static struct wal_part *part_from_end(const struct walk *walk, size_t distance) {
    return &walk->parts[walk->chain->segments.count - 1 - distance];
}

static bool wants_more(const struct walk *walk) {
    return (walk->wanted_bytes || walk->wanted_stretches) && walk->cut_up < walk->chain->segments.count;
}

static void cut_opened(struct walk *walk, uint64_t stretch_size) {
    while (wants_more(walk) && walk->cut_up < walk->opened) {
        struct wal_part *part = part_from_end(walk, walk->cut_up);
        /* A record brings all of its segment's stretches at once. */
        uint64_t size = wal_part_is_cut_up(part) ? part->segment->size : wal_part_cut(part, stretch_size);
        walk->cut_bytes += size;
        walk->wanted_bytes -= MIN(walk->wanted_bytes, size);
        walk->wanted_stretches -= walk->wanted_stretches > 0;
        walk->largest_segment = MAX(walk->largest_segment, part->segment->size);
        walk->cut_up += wal_part_is_cut_up(part);
    }
}

static bool open_job(void *context, size_t number, unsigned worker, struct error *error) {
    const struct wal_survey *survey = context;
    return wal_part_open(survey->state->jobs.items[number].part, survey, &survey->state->arenas[worker], error);
}

/* Sizes are learnt only by opening, which may mean expanding. So batches double, up to what the step seems to need. */
static bool cut_step(struct wal_survey *survey, struct error *error) {
    struct wal_survey_state *state = survey->state;
    do {
        state->jobs.count = 0;
        for (struct walk *walk = state->walks; walk->chain; walk++) {
            cut_opened(walk, survey->stretch_size);
            if (!wants_more(walk))
                continue;
            uint64_t likely = MAX(walk->wanted_bytes / (walk->largest_segment + 1) + 1, walk->wanted_stretches);
            for (uint64_t batch = MIN(likely, MAX(walk->opened, 1));
                 batch && walk->opened < walk->chain->segments.count; batch--)
                *vector_add(&state->jobs) = (struct job){.part = part_from_end(walk, walk->opened++)};
        }
        if (!parallel_for(state->resources->threads, state->jobs.count, open_job, survey, error))
            return false;
    } while (state->jobs.count);
    return true;
}

static bool skim_job(void *context, size_t number, unsigned worker, struct error *error) {
    const struct wal_survey *survey = context;
    const struct job *job = &survey->state->jobs.items[number];
    struct wal_stretch *stretch = &job->part->stretches.items[job->stretch];
    bool ok = wal_stretch_skim(stretch, (struct wal_input){.file = job->part->file},
                               stretch->from ? STRETCH_START_UNKNOWN : 0, survey->thorough,
                               &survey->state->arenas[worker], error);
    progress_add(survey->state->resources, MIN(stretch->to, job->part->segment->size) - stretch->from);
    /* Any other fault may come of a wrong guess. If not, it is met again at the seam. */
    return ok || error->status != STATUS_IO;
}

static bool skim_step(struct wal_survey *survey, struct error *error) {
    struct wal_survey_state *state = survey->state;
    state->jobs.count = 0;
    uint64_t total = 0;
    vector_each (part, &state->parts) {
        for (; part->skimmed < part->stretches.count; part->skimmed++) {
            const struct wal_stretch *stretch = &part->stretches.items[part->skimmed];
            total += MIN(stretch->to, part->segment->size) - stretch->from;
            *vector_add(&state->jobs) = (struct job){part, part->skimmed};
        }
    }
    progress_begin(state->resources, "surveying WALs", total);
    return parallel_for(state->resources->threads, state->jobs.count, skim_job, survey, error);
}

static bool confirm_chain(struct wal_survey *survey, const struct walk *walk, struct error *error) {
    struct wal_chain *chain = walk->chain;
    chain->surveyed_from = INT64_MAX;
    chain->end_time = vector_last(&chain->segments)->create_time;
    for (size_t distance = 0; distance < walk->opened; distance++) {
        struct wal_part *part = part_from_end(walk, distance);
        if (part->confirmed < part->stretches.count &&
            !wal_part_confirm(part, survey, &survey->state->arenas[0], error))
            return false;
        if (part->segment->entries)
            chain->surveyed_from = part->segment->first_time;
        chain->end_time = MAX(chain->end_time, part->segment->last_time);
        chain->exhausted = part == walk->parts && wal_part_is_cut_up(part);
        if (!wal_part_is_cut_up(part))
            break;
    }
    return true;
}

static bool gather_part(struct wal_survey *survey, size_t chain, size_t segment, struct error *error) {
    struct wal_survey_state *state = survey->state;
    struct wal_part *part = &state->walks[chain].parts[segment];
    for (size_t i = 0; i < part->confirmed; i++) {
        if (region_index_add(&state->regions, &part->stretches.items[i], chain, segment, error))
            continue;
        char *name = source_path_name(part->segment->location.source, part->segment->location.path);
        error_prefix(error, "%s: after offset %" PRIu64, name, part->stretches.items[i].start);
        free(name);
        return wal_part_tolerate(part, survey, &state->arenas[0], error);
    }
    return true;
}

static bool gather_regions(struct wal_survey *survey, struct error *error) {
    region_index_free(&survey->state->regions);
    bool ok = true;
    for (size_t chain = 0; chain < survey->chains.count; chain++)
        for (size_t segment = 0; ok && segment < survey->chains.items[chain].segments.count; segment++)
            ok = gather_part(survey, chain, segment, error);
    region_index_publish(survey->state->regions, survey);
    return ok;
}

static bool take_step(struct wal_survey *survey, struct error *error) {
    if (!cut_step(survey, error) || !skim_step(survey, error))
        return false;
    for (struct walk *walk = survey->state->walks; walk->chain; walk++) {
        walk->wanted_bytes = walk->wanted_stretches = 0;
        if (!confirm_chain(survey, walk, error))
            return false;
    }
    return true;
}

static bool is_behind(const struct wal_chain *chain, bool meta, int64_t time) {
    return chain->meta == meta && !chain->exhausted && chain->surveyed_from >= time;
}

/* Returns false if no chain needs a step. */
static bool size_step(const struct wal_survey *survey, bool meta, int64_t time) {
    size_t behind = 0;
    vector_each (chain, &survey->chains)
        behind += is_behind(chain, meta, time);
    if (!behind)
        return false;
    uint64_t share = howmany(survey->state->resources->threads, behind);
    uint64_t round = share * survey->stretch_size;
    for (struct walk *walk = survey->state->walks; walk->chain; walk++) {
        if (!is_behind(walk->chain, meta, time))
            continue;
        if (walk->cut_bytes) {
            walk->wanted_bytes = MAX(walk->cut_bytes / GROWTH_DIVISOR / round, 1) * round;
            walk->wanted_stretches = share;
        } else {
            walk->wanted_bytes = roundup(FIRST_STEP_STRETCHES * survey->stretch_size, round);
        }
    }
    return true;
}

bool wal_survey_extend(struct wal_survey *survey, bool meta, int64_t time, bool *extended, struct error *error) {
    *extended = false;
    /* A first step goes on until it has met an entry, so that the chain's end is known. */
    for (; size_step(survey, meta, time); time = INT64_MAX) {
        *extended = true;
        if (!take_step(survey, error))
            return false;
    }
    return !*extended || gather_regions(survey, error);
}

static bool has_archived(const struct walk *walk) {
    for (size_t i = 0; i < walk->chain->segments.count; i++)
        vector_each (copy, &walk->parts[i].copies)
            if (copy->record_path)
                return true;
    return false;
}

bool wal_survey_finish(struct wal_survey *survey, struct error *error) {
    struct wal_survey_state *state = survey->state;
    /* Archived segments stay expanded throughout their step, so they are taken about one to a thread. */
    for (struct walk *walk = state->walks; walk->chain; walk++) {
        for (bool archived = has_archived(walk); archived && !walk->chain->exhausted;) {
            walk->wanted_bytes = (uint64_t)state->resources->threads * USUAL_SEGMENT_SIZE;
            if (!take_step(survey, error))
                return false;
        }
    }
    for (struct walk *walk = state->walks; walk->chain; walk++)
        walk->wanted_bytes = UINT64_MAX / 2;
    return take_step(survey, error) && gather_regions(survey, error);
}

bool wal_survey_open_segment(const struct wal_survey *survey, size_t chain, size_t segment, struct source_file **file,
                             struct error *error) {
    *file = nullptr;
    vector_each (copy, &survey->state->walks[chain].parts[segment].copies) {
        if (!wal_copy_open_if_longer(copy->location, file, nullptr, error)) {
            source_file_close(*file);
            return false;
        }
    }
    return true;
}

const struct wal_region *wal_survey_region(const struct wal_survey *survey, const char *name) {
    return region_index_find(survey->state->regions, name);
}
