#include "rebuild/table/log.h"

/* The time from which every chain must be surveyed to meet the need. */
static int64_t time_needed(const struct wal_survey *survey, const struct log_need *need, int64_t skew) {
    int64_t time = need->not_before - MAX_CLOCK_SKEW_MS;
    const struct wal_region *region = wal_survey_region(survey, need->region);
    for (size_t i = 0; region && i < region->spans.count; i++) {
        const struct wal_span *span = &region->spans.items[i];
        if (span->first_sequence <= MAX(need->after, FIRST_OPENING) + 1)
            time = MAX(time, span->first_time - skew + 1);
    }
    return time;
}

bool log_survey(struct cluster *cluster, const log_needs *needs, int64_t time, struct error *error) {
    size_t chains = 0;
    vector_each (chain, &cluster->survey->chains)
        chains += !chain->meta;
    int64_t skew = chains > 1 ? MAX_CLOCK_SKEW_MS : 0;
    for (bool extended = true; extended;) {
        int64_t earliest = time;
        vector_each (need, needs)
            earliest = MIN(earliest, time_needed(cluster->survey, need, skew));
        if (!wal_survey_extend(cluster->survey, false, earliest, &extended, error))
            return false;
    }
    return true;
}

bool log_survey_recovered(struct table *table, struct error *error) {
    location_list files = {};
    vector_each (region, &table->regions) {
        for (size_t i = 0; region->stored && i < region->stored->recovered_edits.count; i++)
            *vector_add(&files) = region->stored->recovered_edits.items[i];
    }
    bool ok = !files.count || wal_survey_open(&files, table->cluster->resources, &table->recovered_edits, error);
    for (bool extended = files.count; ok && extended;)
        ok = wal_survey_extend(table->recovered_edits, false, INT64_MIN, &extended, error);
    vector_free(&files);
    return ok;
}

static void collect_from(const struct wal_survey *survey, const char *name, bool recovered, struct region_log *log) {
    const struct wal_region *region = survey ? wal_survey_region(survey, name) : nullptr;
    if (!region)
        return;
    vector_each (span, &region->spans) {
        const struct wal_segment *segment = &survey->chains.items[span->chain].segments.items[span->segment];
        *vector_add(&log->spans) = (struct log_span){*span, segment->location, segment->name, recovered};
    }
    vector_each (marker, &region->markers)
        *vector_add(&log->markers) = *marker;
}

static int compare_spans(const void *a, const void *b) {
    const struct log_span *first = a;
    const struct log_span *second = b;
    int order = COMPARE(first->span.first_sequence, second->span.first_sequence);
    return order ? order : COMPARE(first->recovered, second->recovered);
}

static int compare_markers(const void *a, const void *b) {
    const struct wal_marker *first = a;
    const struct wal_marker *second = b;
    int order = COMPARE(first->sequence, second->sequence);
    return order ? order : COMPARE(first->write_time, second->write_time);
}

void log_collect(const struct table *table, const char *region, struct region_log *log) {
    log->spans.count = log->markers.count = 0;
    if (table->files_alone)
        return;
    collect_from(table->cluster->survey, region, false, log);
    collect_from(table->recovered_edits, region, true, log);
    vector_sort(&log->spans, compare_spans);
    vector_sort(&log->markers, compare_markers);
}

void log_free(struct region_log *log) {
    vector_free(&log->spans);
    vector_free(&log->markers);
}

static bool same_segment(const struct log_span *a, const struct log_span *b) {
    return a && a->recovered == b->recovered && a->span.chain == b->span.chain && a->span.segment == b->span.segment;
}

static const struct log_span *span_holding(const struct region_log *log, uint64_t sequence) {
    vector_each (span, &log->spans) {
        if (span->span.first_sequence <= sequence && sequence <= span->span.last_sequence)
            return span;
    }
    return nullptr;
}

/* A region that left a server and came back has a hole inside one segment, where the other server's entries belong. */
static void find_absences(const struct region_log *log, uint64_t after, log_holes *holes) {
    const struct wal_marker *closing = nullptr;
    vector_each (marker, &log->markers) {
        if (marker->kind == MARKER_OPEN && closing && marker->sequence > MAX(closing->sequence, after) + 1) {
            struct log_hole hole = {MAX(closing->sequence, after),
                                    marker->sequence,
                                    closing->write_time,
                                    marker->write_time,
                                    span_holding(log, closing->sequence),
                                    span_holding(log, marker->sequence)};
            if (hole.after && same_segment(hole.before, hole.after))
                *vector_add(holes) = hole;
        }
        if (marker->kind == MARKER_OPEN || marker->kind == MARKER_CLOSE)
            closing = marker->kind == MARKER_CLOSE ? marker : nullptr;
    }
}

void log_find_holes(const struct region_log *log, uint64_t after, int64_t time, log_holes *holes) {
    find_absences(log, after, holes);
    struct log_hole hole = {.last_seen = after, .from_time = time};
    uint64_t reached = 0;
    vector_each (span, &log->spans) {
        if (span->span.first_sequence > hole.last_seen + 1 && !same_segment(hole.before, span)) {
            hole.next_seen = span->span.first_sequence;
            hole.to_time = span->span.first_time;
            hole.after = span;
            *vector_add(holes) = hole;
        }
        if (span->span.last_sequence >= reached) {
            reached = span->span.last_sequence;
            hole.before = span;
            hole.last_seen = MAX(hole.last_seen, reached);
            hole.from_time = MAX(hole.from_time, span->span.last_time);
        }
    }
    *vector_add(holes) = (struct log_hole){hole.last_seen, UINT64_MAX, hole.from_time, INT64_MAX, hole.before, nullptr};
}

const struct wal_marker *log_last_event(const struct region_log *log) {
    const struct wal_marker *last = nullptr;
    vector_each (marker, &log->markers) {
        if (marker->kind == MARKER_OPEN || marker->kind == MARKER_CLOSE)
            last = marker;
    }
    return last;
}

const struct wal_marker *log_first_opening(const struct region_log *log) {
    const struct wal_marker *first = log->markers.count ? log->markers.items : nullptr;
    bool oldest = first && log->spans.count && first->sequence <= log->spans.items[0].span.first_sequence;
    return oldest && first->kind == MARKER_OPEN ? first : nullptr;
}

const struct log_span *log_last_span(const struct region_log *log) {
    const struct log_span *last = nullptr;
    vector_each (span, &log->spans) {
        if (!span->recovered && (!last || span->span.last_sequence >= last->span.last_sequence))
            last = span;
    }
    return last;
}

bool log_precedes(const struct region_log *log, uint64_t sequence, int64_t time) {
    vector_each (span, &log->spans) {
        if ((span->span.first_sequence >= sequence && span->span.first_time < time) ||
            (span->span.last_sequence >= sequence && span->span.last_time < time))
            return true;
    }
    vector_each (marker, &log->markers) {
        if (marker->sequence >= sequence && marker->write_time < time)
            return true;
    }
    return false;
}

bool log_has_edits_between(const struct region_log *log, uint64_t after, uint64_t before) {
    vector_each (span, &log->spans) {
        if (span->span.last_edit_sequence > after && span->span.first_sequence < before)
            return true;
    }
    return false;
}
