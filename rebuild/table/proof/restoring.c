#include "rebuild/table/proof/restoring.h"

#include "formats/base/clock.h"

static bool is_listed(const name_list *sorted, const char *name) {
    return sorted->count && bsearch(&name, sorted->items, sorted->count, sizeof name, compare_text_items);
}

/* Appends the files that the markers from `first` up to `end` add to the region, or else those that they remove. */
static void list_files(const struct wal_marker *first, const struct wal_marker *end, bool removed, name_list *names) {
    for (const struct wal_marker *marker = first; marker < end; marker++) {
        for (size_t i = 0; marker_commits_files(marker) && i < marker->files.count; i++) {
            if (marker->files.items[i].removed == removed)
                *vector_add(names) = marker->files.items[i].name;
        }
    }
}

/* A restore brings a file back from archive/ as a link, TABLE=REGION-FILE. No other link names its own region. */
static bool links_to_own_file(const char *name, const char *region) {
    const char *equals = strrchr(name, '=');
    return equals && bytes_start_with(bytes_of(equals + 1), bytes_of(region));
}

/* `previous` is the opening before, or the first marker. In between, only a compaction may remove a file. */
static bool follows_restoration(const struct wal_marker *previous, const struct wal_marker *opening,
                                const char *region) {
    name_list known = {};
    name_list accounted = {};
    list_files(previous, opening, false, &known);
    list_files(previous, opening, true, &accounted);
    list_files(opening, opening + 1, false, &accounted);
    vector_sort(&known, compare_text_items);
    vector_sort(&accounted, compare_text_items);
    bool restored = false;
    vector_each (name, &known)
        restored = restored || !is_listed(&accounted, *name);
    vector_each (file, &opening->files)
        restored = restored || (links_to_own_file(file->name, region) && !is_listed(&known, file->name));
    vector_free(&known);
    vector_free(&accounted);
    return restored;
}

const struct wal_marker *log_last_restoration(const struct region_log *log, const char *region) {
    const struct wal_marker *restoration = nullptr;
    const struct wal_marker *previous = log->markers.items;
    vector_each (marker, &log->markers) {
        if (marker->kind != MARKER_OPEN)
            continue;
        if (follows_restoration(previous, marker, region))
            restoration = marker;
        previous = marker;
    }
    return restoration;
}

/* Whether the span has edits that are older than the opening, and yet have no lower ids. Markers alone prove nothing,
 * as recovery from a crash uses their ids again. A span of higher ids only may be from a server with a slower clock. */
static bool is_of_former_life(const struct wal_span *span, const struct wal_span *opening) {
    bool same_clock = span->chain == opening->chain;
    int64_t skew = same_clock || span->first_sequence <= opening->first_sequence ? 0 : MAX_CLOCK_SKEW_MS;
    return span->last_edit_sequence >= opening->first_sequence && span->first_time < opening->first_time - skew;
}

int64_t log_restart_time(const struct region_log *log) {
    int64_t time = 0;
    vector_each (opening, &log->spans) {
        for (size_t i = 0; opening->span.opens && opening->span.first_time > time && i < log->spans.count; i++) {
            if (is_of_former_life(&log->spans.items[i].span, &opening->span))
                time = opening->span.first_time;
        }
    }
    return time;
}

static bool forget_former_life(struct region *region, struct error *error) {
    struct region_log *log = &region->log;
    size_t kept = 0;
    vector_each (span, &log->spans) {
        if (span->span.first_time >= region->restart_time)
            log->spans.items[kept++] = *span;
        else if (span->span.last_time >= region->restart_time)
            return fail(error, STATUS_REFUSED,
                        "%s: the sequence ids of region %s started again at %s, and the servers' clocks do not tell "
                        "which edits came before; take a snapshot and give that",
                        region->info.table, region->info.name, show_time(region->restart_time).text);
    }
    log->spans.count = kept;
    kept = 0;
    vector_each (marker, &log->markers) {
        if (marker->write_time >= region->restart_time)
            log->markers.items[kept++] = *marker;
    }
    log->markers.count = kept;
    return true;
}

bool region_collect_log(const struct table *table, struct region *region, struct error *error) {
    log_collect(table, region->info.name, &region->log);
    region->restart_time = log_restart_time(&region->log);
    if (region->restart_time && !forget_former_life(region, error))
        return false;
    const struct wal_marker *opening = log_last_restoration(&region->log, region->info.name);
    if (!opening && region->restart_time)
        opening = log_first_opening(&region->log);
    region->restored.sequence = opening ? opening->sequence : 0;
    region->restored.time = opening ? opening->write_time : 0;
    return true;
}
