/* A flush or a compaction keeps only what readers need now, so a file written since the window opened is suspect. The
 * clean files below the oldest suspect one, with the WALs from there on, are the whole history. */
#include "rebuild/table/history.h"

#include "formats/base/clock.h"
#include "rebuild/table/proof/coverage.h"
#include "rebuild/table/proof/files.h"
#include "rebuild/table/proof/restoring.h"
#include "rebuild/table/stores.h"

enum { LOOK_UP_COST = 64 << 10 }; /* a block of the usual size */

static bool precedes_clean_flush(const struct store *store, const struct store_file *loaded, int64_t since) {
    vector_each (file, &store->files) {
        int64_t created = hfile_facts(file->hfile)->create_time;
        if (!file->bulk_loaded && file->sequence > loaded->sequence && created && created < since)
            return true;
    }
    return false;
}

static void judge_file(const struct region *region, const struct store *store, struct store_file *file, int64_t since) {
    const struct hfile_facts *facts = hfile_facts(file->hfile);
    bool logged_before = log_precedes(&region->log, file->sequence, since);
    /* A loaded file's own times tell when it was made, not when it arrived. Without an id, nothing does. */
    file->loaded_in_window =
        file->bulk_loaded && (!file->sequence || (!logged_before && !precedes_clean_flush(store, file, since)));
    file->suspect = !file->bulk_loaded && !logged_before && !(facts->create_time && facts->create_time < since);
    file->reaches_window = file->loaded_in_window || file->suspect || facts->max_timestamp >= since;
}

/* The id of the newest clean file that this region wrote below all its suspect ones, or 0. */
static uint64_t clean_base(const struct store *store, const char *origin) {
    uint64_t base = 0;
    vector_each (file, &store->files) {
        if (strcmp(file->stored.origin, origin) != 0)
            continue;
        if (file->suspect)
            break;
        if (!file->bulk_loaded)
            base = file->sequence;
    }
    return base;
}

static bool has_suspect(const struct store *store) {
    vector_each (file, &store->files) {
        if (file->suspect)
            return true;
    }
    return false;
}

/* A region that still refers to its parent's files has compacted nothing. If those are clean, so is all before it. */
static uint64_t inherited_base(const struct store *store) {
    uint64_t base = 0;
    vector_each (file, &store->files) {
        if (file->foreign && file->suspect)
            return 0;
        if (file->foreign)
            base = MAX(base, file->sequence);
    }
    return base;
}

/* Returns the id after which the region's WAL entries are needed, or UINT64_MAX if the unflushed ones are enough. */
static uint64_t judge_files(struct region *region, int64_t since) {
    uint64_t needed = UINT64_MAX;
    vector_each (store, &region->stores) {
        store->history_from = store->flushed;
        if (family_is_local_index(store->family))
            continue;
        vector_each (file, &store->files)
            judge_file(region, store, file, since);
        if (has_suspect(store)) {
            store->history_from = MAX(clean_base(store, region->info.name), inherited_base(store));
            needed = MIN(needed, store->history_from);
        }
    }
    return needed;
}

static uint64_t ancestor_base(const struct region *region, const char *ancestor) {
    uint64_t base = UINT64_MAX;
    vector_each (store, &region->stores) {
        if (!family_is_local_index(store->family) && has_suspect(store))
            base = MIN(base, clean_base(store, ancestor));
    }
    return base;
}

static bool survey_history(struct table *table, int64_t since, struct error *error) {
    log_needs needs = {};
    vector_each (region, &table->regions) {
        uint64_t needed = judge_files(region, since);
        if (needed != UINT64_MAX)
            *vector_add(&needs) = (struct log_need){region->info.name, needed, region->info.id};
    }
    bool ok = log_survey(table->cluster, &needs, INT64_MAX, error);
    vector_free(&needs);
    vector_each (region, &table->regions)
        ok = ok && region_collect_log(table, region, error);
    return ok;
}

static bool refuse_unlogged(const struct table *table, const struct region *region, int64_t since,
                            struct error *error) {
    return fail(error, STATUS_REFUSED, "%s: region %s was flushed or compacted after the window opened at %s, and %s",
                table->name, region->info.name, show_time(since).text,
                table->unlogged ? "the table writes no WAL" : "no WAL shows what that dropped");
}

static bool check_region(struct coverage *coverage, struct region *region, int64_t since, struct error *error) {
    struct table *table = coverage->table;
    uint64_t needed = judge_files(region, since);
    coverage->holes = &region->history_holes;
    coverage->holes->count = region->lineage.count = 0;
    if (region->restored.sequence && (region->restored.time >= since || needed < region->restored.sequence))
        return fail(
            error, STATUS_REFUSED,
            "%s: region %s went back to earlier files at %s, as from a snapshot; no WAL shows what that changed",
            table->name, region->info.name, show_time(region->restored.time).text);
    if (needed == UINT64_MAX)
        return true;
    if (table->unlogged || !region->log.spans.count)
        return refuse_unlogged(table, region, since, error);

    /* Entries must reach the suspect files' ids: nothing shows a hole after the last one. */
    const struct log_span *last = log_last_span(&region->log);
    if (!last || last->span.last_sequence + WAL_HARMLESS_SKIP < region_flushed(region))
        return refuse_unlogged(table, region, since, error);

    if (last->span.last_sequence < region_flushed(region))
        *vector_add(coverage->holes) =
            (struct small_hole){last->span.last_sequence, region_flushed(region) + 1, .region = region->info.name};

    struct log_claim claim = {&region->info, &region->log, needed, region_time_after(region, needed), false};
    bool ok = needed ? coverage_check(coverage, claim, error)
                     : coverage_check_lineage(coverage, region, ancestor_base, error);
    vector_each (ancestor, &table->ancestors) {
        uint64_t from = region_needs_from(region, bytes_of(ancestor->info.name));
        ok = ok && files_check_loads(region, &ancestor->log, from, error);
    }
    return ok && files_check_loads(region, &region->log, needed, error);
}

static uint64_t log_cost(const struct region_log *log, uint64_t after, int64_t since, uint64_t *touched) {
    uint64_t cost = 0;
    enum { TYPICAL_EDIT = 256 };
    vector_each (span, &log->spans) {
        cost += span->span.last_edit_sequence > after ? span->span.edit_bytes : 0;
        *touched += span->span.last_time >= since ? span->span.edit_bytes / TYPICAL_EDIT + 1 : 0;
    }
    return cost;
}

static uint64_t history_cost(const struct table *table, int64_t since) {
    uint64_t cost = 0;
    uint64_t touched_before = 0;
    vector_each (ancestor, &table->ancestors)
        cost += log_cost(&ancestor->log, ancestor->from, since, &touched_before);
    vector_each (region, &table->regions) {
        uint64_t after = region->stores.count ? UINT64_MAX : 0;
        uint64_t touched = touched_before / table->regions.count;
        vector_each (store, &region->stores)
            after = family_is_local_index(store->family) ? after : MIN(after, store->history_from);
        cost += log_cost(&region->log, after, since, &touched);
        vector_each (store, &region->stores) {
            for (size_t i = 0; !family_is_local_index(store->family) && i < store->files.count; i++) {
                const struct store_file *file = &store->files.items[i];
                uint64_t size = file->stored.size / (file->stored.half == HALF_WHOLE ? 1 : 2);
                cost += file->reaches_window ? size : MIN(size, touched * LOOK_UP_COST);
            }
        }
    }
    return cost;
}

bool table_prove_history(struct table *table, struct time_window window, struct history_facts *facts,
                         struct error *error) {
    table->window = (struct time_window){};
    *facts = (struct history_facts){};
    if ((table->unlogged || table_snapshot(table)) && table->complete_until < window.since &&
        !table->cluster->options->until)
        return fail(error, STATUS_REFUSED, "%s: its %s is from %s, before the window opens; take a newer one",
                    table->name, table->unlogged ? "oldest flush" : "snapshot", show_time(table->complete_until).text);
    bool ok = true;
    /* Without files, the proof of the table's rows is already one of their history. */
    if (table->stored) {
        vector_each (ancestor, &table->ancestors)
            log_free(&ancestor->log);
        table->ancestors.count = 0;
        struct coverage coverage = {
            .table = table,
            .history = true,
            .remedy = "files written since the window opened may have dropped those versions, so supply the segment "
                      "from oldWALs/ or an archive",
        };
        ok = survey_history(table, window.since, error) && coverage_open(&coverage, error);
        for (size_t i = 0; ok && i < table->regions.count; i++)
            ok = check_region(&coverage, &table->regions.items[i], window.since, error);
        coverage_close(&coverage);
    }
    facts->cost = history_cost(table, window.since);
    vector_each (region, &table->regions)
        facts->has_small_holes = facts->has_small_holes || region->history_holes.count;
    if (ok)
        table->window = window;
    return ok;
}
