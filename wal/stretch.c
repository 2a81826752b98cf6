#include "wal/stretch.h"

#define NO_SPAN SIZE_MAX

struct skim {
    struct wal_stretch *stretch;
    struct arena *arena;
    VECTOR(size_t) latest_spans; /* by the reader's region number */
};

void wal_stretch_clear(struct wal_stretch *stretch) {
    struct wal_stretch old = *stretch;
    *stretch = (struct wal_stretch){.from = old.from, .to = old.to};
    vector_free(&old.spans);
    vector_free(&old.markers);
}

void wal_stretches_free(wal_stretches *stretches) {
    vector_each (stretch, stretches)
        wal_stretch_clear(stretch);
    vector_free(stretches);
}

static size_t span_for(struct skim *skim, const struct wal_entry *entry, bool opens) {
    while (skim->latest_spans.count <= entry->region_number)
        *vector_add(&skim->latest_spans) = NO_SPAN;
    size_t *latest = &skim->latest_spans.items[entry->region_number];
    if (*latest == NO_SPAN || opens) {
        *latest = skim->stretch->spans.count;
        *vector_add(&skim->stretch->spans) = (struct stretch_span){
            arena_text(skim->arena, entry->region),
            arena_text(skim->arena, entry->table),
            {.first_sequence = UINT64_MAX, .first_time = INT64_MAX, .max_timestamp = INT64_MIN, .opens = opens}};
    }
    return *latest;
}

static void count_in_span(struct wal_span *span, const struct wal_entry *entry) {
    span->first_sequence = MIN(span->first_sequence, entry->sequence);
    span->last_sequence = MAX(span->last_sequence, entry->sequence);
    span->first_time = MIN(span->first_time, entry->write_time);
    span->last_time = MAX(span->last_time, entry->write_time);
    span->entries++;
    span->index_records |= entry->index_records > 0;
    if (entry->cell_count) {
        span->edits++;
        span->edit_bytes += entry->size;
        span->max_timestamp = MAX(span->max_timestamp, entry->max_timestamp);
        span->last_edit_sequence = MAX(span->last_edit_sequence, entry->sequence);
    }
}

static bool add_entry(struct skim *skim, const struct wal_entry *entry, struct error *error) {
    struct wal_stretch *stretch = skim->stretch;
    if (!stretch->entries++)
        stretch->first_time = entry->write_time;
    stretch->last_time = entry->write_time;

    size_t span = NO_SPAN;
    vector_each (cell, &entry->markers) {
        struct wal_marker marker;
        if (!wal_marker_decode(entry, cell, skim->arena, &marker, error))
            return false;
        if (marker.kind == MARKER_REPLICATION && entry->markers.count == 1 && !entry->cell_count)
            return true;
        if (span == NO_SPAN)
            span = span_for(skim, entry, marker.kind == MARKER_OPEN);
        if (marker.kind != MARKER_OTHER && marker.kind != MARKER_REPLICATION)
            *vector_add(&stretch->markers) = (struct stretch_marker){span, marker};
    }
    if (span == NO_SPAN)
        span = span_for(skim, entry, false);
    count_in_span(&stretch->spans.items[span].span, entry);
    return true;
}

static bool add_entries(struct skim *skim, struct wal_reader *reader, const char *name, struct error *error) {
    const struct wal_entry *entry;
    enum step step;
    while ((step = wal_reader_next(reader, &entry, error)) == STEP_ITEM)
        if (!add_entry(skim, entry, error))
            return fail_within(error, "%s", name);
    return step == STEP_END;
}

bool wal_stretch_skim(struct wal_stretch *stretch, struct wal_input input, uint64_t start, bool thorough,
                      struct arena *arena, struct error *error) {
    wal_stretch_clear(stretch);
    bool guess = start == STRETCH_START_UNKNOWN;
    struct wal_reader *reader;
    if (!wal_reader_borrow(input, guess ? stretch->from : start, stretch->to, &reader, error))
        return false;
    if (!thorough || !wal_reader_format(reader)->values_delimited)
        wal_reader_skim(reader);
    struct skim skim = {.stretch = stretch, .arena = arena};
    bool ok = !guess || wal_reader_guess_start(reader, error);
    stretch->start = guess ? wal_reader_offset(reader) : start;
    stretch->sound = ok && add_entries(&skim, reader, source_file_name(input.file), error);
    stretch->end = wal_reader_offset(reader);
    stretch->ending = wal_reader_ending(reader);
    vector_free(&skim.latest_spans);
    wal_reader_close(reader);
    return stretch->sound;
}
