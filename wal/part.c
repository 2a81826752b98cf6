#include "wal/part.h"

/* An archived copy is described by its record, and so need not be expanded. Other copies win a tie. */
static bool open_longest(struct wal_part *part, bool thorough, struct arena *arena, struct error *error) {
    struct wal_segment *segment = part->segment;
    struct wal_record best = {};
    struct location archived = {};
    bool ok = true;
    for (size_t i = 0; ok && i < part->copies.count; i++) {
        const struct wal_copy *copy = &part->copies.items[i];
        struct wal_record record;
        ok = wal_record_read(copy, arena, &record, error);
        segment->abandoned |= record.abandoned;
        if (ok && (thorough || !record.stretches.count)) {
            ok = wal_copy_open_if_longer(copy->location, &part->file, &segment->location, error);
        } else if (ok && (!archived.source || record.size > best.size)) {
            struct wal_record shorter = best;
            best = record;
            record = shorter;
            archived = copy->location;
        }
        wal_stretches_free(&record.stretches);
    }
    segment->size = part->file ? source_file_size(part->file) : 0;
    if (!ok || !archived.source || (part->file && segment->size >= best.size)) {
        wal_stretches_free(&best.stretches);
        return ok;
    }
    source_file_close(part->file);
    part->file = nullptr;
    segment->location = archived;
    segment->size = best.size;
    for (; best.stretches.count; best.stretches.count--)
        *vector_add(&part->stretches) = *vector_last(&best.stretches);
    vector_free(&best.stretches);
    part->skimmed = part->stretches.count;
    return true;
}

bool wal_part_tolerate(struct wal_part *part, const struct wal_survey *survey, struct arena *arena,
                       const struct error *error) {
    if (!survey->thorough || (error->status != STATUS_DAMAGED && error->status != STATUS_REFUSED))
        return false;
    struct error *fault = arena_new(arena, struct error);
    *fault = *error;
    part->segment->fault = fault;
    return true;
}

bool wal_part_open(struct wal_part *part, const struct wal_survey *survey, struct arena *arena, struct error *error) {
    bool ok = open_longest(part, survey->thorough, arena, error);
    if (ok && part->file && part->segment->size > survey->stretch_size) {
        struct wal_reader *reader = nullptr;
        ok = wal_reader_borrow((struct wal_input){.file = part->file}, 0, 0, &reader, error);
        part->divisible = ok && !wal_reader_format(reader)->compressed;
        wal_reader_close(reader);
    }
    if (ok || !wal_part_tolerate(part, survey, arena, error))
        return ok;
    *vector_add(&part->stretches) = (struct wal_stretch){.sound = true, .ending = WAL_ENDS_OPEN};
    part->skimmed = 1;
    return true;
}

uint64_t wal_part_cut(struct wal_part *part, uint64_t stretch_size) {
    uint64_t to = part->stretches.count ? vector_last(&part->stretches)->from : UINT64_MAX;
    uint64_t left = MIN(to, part->segment->size);
    uint64_t from = part->divisible && left > stretch_size + stretch_size / 4 ? left - stretch_size : 0;
    *vector_add(&part->stretches) = (struct wal_stretch){.from = from, .to = to};
    return left - from;
}

/* Walks forward from `boundary` through the newest `count` stretches. Those after a fault are left empty. */
static bool join_seams(struct wal_part *part, size_t count, uint64_t boundary, bool thorough, struct arena *arena,
                       struct error *error) {
    bool ok = true;
    enum wal_ending ending = WAL_GOES_ON;
    while (count--) {
        struct wal_stretch *stretch = &part->stretches.items[count];
        if (!ok || ending != WAL_GOES_ON) {
            wal_stretch_clear(stretch);
            stretch->ending = ending;
            continue;
        }
        if (!stretch->sound || stretch->start != boundary)
            ok = wal_stretch_skim(stretch, (struct wal_input){.file = part->file}, boundary, thorough, arena, error);
        boundary = stretch->end;
        ending = stretch->ending;
    }
    return ok;
}

static bool confirm_from_guess(struct wal_part *part, bool thorough, struct arena *arena, struct error *error) {
    for (size_t count = part->stretches.count; count--;) {
        const struct wal_stretch *lead = &part->stretches.items[count];
        if (lead->sound && lead->entries && lead->ending == WAL_GOES_ON) {
            part->confirmed = count;
            return join_seams(part, count, lead->end, thorough, arena, error);
        }
    }
    return true;
}

static void describe_segment(const struct wal_part *part) {
    struct wal_segment *segment = part->segment;
    segment->entries = 0;
    segment->first_time = segment->last_time = 0;
    for (size_t i = 0; i < part->confirmed; i++) {
        const struct wal_stretch *stretch = &part->stretches.items[i];
        if (stretch->entries)
            segment->first_time = stretch->first_time;
        if (!segment->entries)
            segment->last_time = stretch->last_time;
        segment->entries += stretch->entries;
    }
    segment->closed = part->confirmed && part->stretches.items[0].ending == WAL_ENDS_CLOSED;
    segment->torn = part->confirmed && part->stretches.items[0].ending == WAL_ENDS_TORN;
}

bool wal_part_confirm(struct wal_part *part, const struct wal_survey *survey, struct arena *arena,
                      struct error *error) {
    if (!wal_part_is_cut_up(part) && !confirm_from_guess(part, survey->thorough, arena, error)) {
        if (error->status == STATUS_IO)
            return false;
        /* Only a walk from the start can tell damage from a wrong guess. */
        while (!wal_part_is_cut_up(part))
            wal_part_cut(part, survey->stretch_size);
        part->skimmed = part->stretches.count;
    }
    if (wal_part_is_cut_up(part)) {
        part->confirmed = part->stretches.count;
        if (!join_seams(part, part->confirmed, 0, survey->thorough, arena, error) &&
            !wal_part_tolerate(part, survey, arena, error))
            return false;
        source_file_close(part->file);
        part->file = nullptr;
    }
    describe_segment(part);
    return true;
}

void wal_part_free(struct wal_part *part) {
    source_file_close(part->file);
    wal_stretches_free(&part->stretches);
    vector_free(&part->copies);
}
