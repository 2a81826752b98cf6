#include "rebuild/table/proof/completeness.h"

#include "formats/base/clock.h"
#include "rebuild/table/flushes.h"
#include "rebuild/table/proof/coverage.h"
#include "rebuild/table/proof/files.h"
#include "rebuild/table/proof/restoring.h"
#include "rebuild/table/proof/tearing.h"
#include "rebuild/table/stores.h"

#include <inttypes.h>

/* Ids that moves and restarts may have used without any write, on top of what an idle span explains. */
enum { REOPENING_IDS = 48 };

static uint64_t least_flushed(const struct region *region) {
    uint64_t least = region->stores.count ? UINT64_MAX : 0;
    vector_each (store, &region->stores)
        least = MIN(least, store->flushed);
    return least;
}

static bool collect_logs(struct table *table, struct error *error) {
    log_needs needs = {};
    vector_each (region, &table->regions)
        *vector_add(&needs) = (struct log_need){region->info.name, least_flushed(region), region->info.id};
    bool ok = log_survey(table->cluster, &needs, INT64_MAX, error) && log_survey_recovered(table, error);
    vector_free(&needs);
    vector_each (region, &table->regions)
        ok = ok && region_collect_log(table, region, error);
    return ok;
}

/* The oldest end among the WALs of this server, or of all that are running if it is NULL; 0 if there are none. */
static int64_t end_of_wals(const struct wal_survey *survey, const char *server) {
    int64_t end = 0;
    vector_each (chain, &survey->chains) {
        bool retired = strstr(vector_last(&chain->segments)->location.path, "oldWALs/");
        if (chain->meta || (server ? strcmp(server, chain->server) != 0 : retired))
            continue;
        end = end ? MIN(end, chain->end_time) : chain->end_time;
    }
    return end;
}

static bool has_flushed_own_writes(const struct region *region) {
    vector_each (store, &region->stores) {
        vector_each (file, &store->files) {
            if (!file->foreign && hfile_facts(file->hfile)->max_timestamp > region->info.id)
                return true;
        }
    }
    return false;
}

/* Everything up to the id in a region's .seqid file was flushed when that was written. Our copy of its files may be
 * older, so the id is trusted only if it is not far beyond theirs; a daughter's starts anywhere. */
static bool check_recorded_sequence(const struct region *region, struct log_claim *claim, int64_t now,
                                    struct error *error) {
    uint64_t recorded = region->stored->recorded_sequence;
    if (recorded <= claim->after)
        return true;
    if (!has_flushed_own_writes(region) || recorded - claim->after <= harmless_skip(claim->time, now) + REOPENING_IDS) {
        /* Edits below it, on the other hand, show that the files are behind, and must be whole from there. */
        const struct wal_marker *opening = log_first_opening(&region->log);
        if (opening)
            claim->after = MAX(claim->after, MIN(recorded, opening->sequence));
        else if (!log_has_edits_between(&region->log, claim->after, recorded))
            claim->after = recorded;
        return true;
    }
    const struct log_span *last = log_last_span(&region->log);
    uint64_t reached = MAX(claim->after, last ? last->span.last_sequence : 0);
    return recorded <= reached + WAL_HARMLESS_SKIP ||
           fail(error, STATUS_REFUSED,
                "%s: region %s has reached sequence id %" PRIu64 ", but its files and the WALs end at %" PRIu64
                "; copy the table's folder again, and then the WALs, or if it was restored from a snapshot take a new "
                "one",
                region->info.table, region->info.name, recorded, reached);
}

/* Families flush one by one, so a hole below the highest flush is harmless only if none lags behind it. That shows
 * when the edits are read. */
static void note_doubt(struct region *region, uint64_t flushed) {
    log_holes holes = {};
    log_find_holes(&region->log, 0, 0, &holes);
    vector_each (hole, &holes) {
        if (hole->before && hole->after && hole->last_seen < flushed &&
            hole->next_seen - hole->last_seen - 1 > harmless_skip(hole->from_time, hole->to_time))
            region->doubt_from = MAX(region->doubt_from, hole->last_seen);
    }
    vector_free(&holes);
}

static uint64_t from_the_start(const struct region *, const char *) {
    return 0;
}

static bool check_region(struct coverage *coverage, struct region *region, struct error *error) {
    if (!region->stored)
        return coverage_check_lineage(coverage, region, from_the_start, error) &&
               files_check_loads(region, &region->log, 0, error);
    /* The check of the files then demands that they are those of that opening. */
    vector_each (store, &region->stores)
        store->flushed = MAX(store->flushed, region->restored.sequence);
    uint64_t behind = MIN(files_behind_from(region), MAX(region->rewound_to, region->restored.sequence));
    uint64_t flushed = MIN(region_flushed(region), behind);
    struct log_claim claim = {&region->info, &region->log, flushed, region_time_after(region, flushed),
                              behind != UINT64_MAX};
    note_doubt(region, flushed);
    return files_check_present(region, error) &&
           (coverage->table->unlogged || (check_recorded_sequence(region, &claim, region->complete_until, error) &&
                                          coverage_check(coverage, claim, error)));
}

static bool find_end(struct table *table, const struct region *region, int64_t *end, struct error *error) {
    const char *host = nullptr;
    if (table->unlogged) {
        *end = region_time_after(region, region_flushed(region));
        return true;
    }
    if (!coverage_find_host(table, &region->info, &region->log, &host, error))
        return false;
    *end = end_of_wals(table->cluster->survey, host);
    /* Once a dead server's WALs are split and gone, recovered edits are all that was unflushed. */
    if (!*end && region->log.spans.count && vector_last(&region->log.spans)->recovered)
        *end = vector_last(&region->log.spans)->span.last_time;
    return *end || table->cluster->options->until ||
           fail(error, STATUS_REFUSED,
                "%s: region %s may have unflushed edits, and the sources have no WAL of %s%s; add the WALs folder, use "
                "a snapshot, or state with --until that the files are complete",
                table->name, region->info.name, host ? "its server " : "any server", host ? host : "");
}

static bool find_ends(struct table *table, struct error *error) {
    bool rewound = false;
    bool may_tear = !table->unlogged && !table_snapshot(table);
    table->complete_until = INT64_MAX;
    vector_each (region, &table->regions) {
        region->rewound_to = UINT64_MAX;
        if (!find_end(table, region, &region->complete_until, error) ||
            (may_tear && !region_undo_tearing(region, error)))
            return false;
        table->complete_until = MIN(table->complete_until, region->complete_until);
        rewound = rewound || region->rewound_to != UINT64_MAX;
    }
    return !rewound || collect_logs(table, error);
}

static bool ends_closed(const struct wal_region *region) {
    const struct wal_marker *last = region->markers.count ? vector_last(&region->markers) : nullptr;
    return last && last->kind == MARKER_CLOSE;
}

/* A region that the WALs know and the folders do not is a former one, unless it outlived them: then the table was
 * split, merged or recreated after its folder was copied. */
static bool check_strangers(const struct table *table, struct error *error) {
    name_list live = {};
    int64_t newest_region = 0;
    int64_t first_closing = INT64_MAX;
    vector_each (region, &table->regions) {
        const struct wal_marker *event = log_last_event(&region->log);
        *vector_add(&live) = region->info.name;
        newest_region = MAX(newest_region, region->info.id);
        if (event && event->kind == MARKER_CLOSE)
            first_closing = MIN(first_closing, event->write_time);
    }
    vector_sort(&live, compare_text_items);
    bool ok = true;
    vector_each (entry, &table->cluster->survey->regions) {
        const struct wal_region *other = *entry;
        if (!ok || !live.items || strcmp(other->table, table->name) != 0 ||
            bsearch(&other->name, live.items, live.count, sizeof *live.items, compare_text_items))
            continue;
        int64_t first_time = other->spans.items[0].first_time;
        int64_t last_time = vector_last(&other->spans)->last_time;
        uint64_t edits = 0;
        vector_each (span, &other->spans)
            edits += span->edits;
        if (edits &&
            (first_time > first_closing || (!ends_closed(other) && last_time > newest_region + MAX_CLOCK_SKEW_MS)))
            ok = fail(error, STATUS_REFUSED,
                      "%s: the WALs show writes at %s to a region %s that the table's files lack, so it was split, "
                      "merged or recreated while being copied; copy the table's folder again",
                      table->name, show_time(last_time).text, other->name);
    }
    vector_free(&live);
    return ok;
}

static int compare_holes(const void *a, const void *b) {
    return COMPARE(((const struct small_hole *)a)->from_time, ((const struct small_hole *)b)->from_time);
}

static void merge_holes(small_holes *holes) {
    vector_sort(holes, compare_holes);
    size_t kept = 0;
    vector_each (hole, holes) {
        if (kept && hole->from_time <= holes->items[kept - 1].to_time)
            holes->items[kept - 1].to_time = MAX(holes->items[kept - 1].to_time, hole->to_time);
        else
            holes->items[kept++] = *hole;
    }
    holes->count = kept;
}

static bool prove_with_wals(struct table *table, struct error *error) {
    if (!table->stored && table->unlogged)
        return fail(error, STATUS_REFUSED, "%s writes no WAL; supply its files", table->name);
    struct coverage coverage = {
        .table = table,
        .history = !table->stored,
        .holes = &table->holes,
        .remedy = table->stored ? "supply that segment from WALs/ or oldWALs/, or flush the table and copy it again"
                                : "WALs alone must reach back to the table's creation, so supply its files",
    };
    bool ok = collect_logs(table, error) && find_ends(table, error) && coverage_open(&coverage, error);
    for (size_t i = 0; ok && i < table->regions.count; i++)
        ok = check_region(&coverage, &table->regions.items[i], error);
    merge_holes(&table->holes);
    for (size_t i = 0; ok && i < table->ancestors.count; i++)
        ok = files_check_loads(&table->regions.items[0], &table->ancestors.items[i].log, 0, error);
    coverage_close(&coverage);
    return ok && check_strangers(table, error);
}

static bool has_edits_after(const struct table *table, int64_t time) {
    vector_each (region, &table->cluster->survey->regions) {
        for (size_t i = 0; !strcmp((*region)->table, table->name) && i < (*region)->spans.count; i++) {
            if ((*region)->spans.items[i].edits && (*region)->spans.items[i].last_time > time)
                return true;
        }
    }
    return false;
}

bool table_prove_complete(struct table *table, struct error *error) {
    table->unlogged = table->unlogged || descriptor_skips_wal(stored_descriptor(table));
    bool whole_snapshot = table->stored && table->stored->snapshot && table->stored->snapshot_flushed;
    bool ok = prove_with_wals(table, error);
    bool stranded = whole_snapshot && !ok && error->status == STATUS_REFUSED && !table->cluster->options->until &&
                    has_edits_after(table, table->stored->snapshot_time);
    if (stranded) {
        error_set(error, STATUS_REFUSED, "%s. To use the snapshot %s alone, leave out the WALs or give --until",
                  error->message, table->stored->snapshot);
    } else if (whole_snapshot && (ok || error->status == STATUS_REFUSED)) {
        /* A snapshot needs no WALs; those that continue it only bring it further. */
        table->files_alone = !ok;
        table->complete_until = MAX(ok ? table->complete_until : 0, table->stored->snapshot_time);
        table->holes.count = ok ? table->holes.count : 0;
        vector_each (region, &table->regions) {
            if (!ok)
                log_collect(table, region->info.name, &region->log);
            region->complete_until = MAX(ok ? region->complete_until : 0, table->stored->snapshot_time);
        }
        ok = true;
    }
    vector_each (region, &table->regions)
        stores_drop_compacted(region);
    if (!table->stored)
        table_find_flushes(table);
    return ok;
}
