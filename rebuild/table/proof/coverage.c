#include "rebuild/table/proof/coverage.h"

#include "formats/base/clock.h"
#include "rebuild/table/meta.h"
#include "rebuild/table/proof/restoring.h"
#include "rebuild/table/regions.h"

#include <inttypes.h>

enum { MAX_GENERATIONS = 64 };

bool coverage_open(struct coverage *coverage, struct error *error) {
    coverage->losses.count = 0;
    return losses_between_segments(coverage->table->cluster, &coverage->losses, error);
}

void coverage_close(struct coverage *coverage) {
    vector_free(&coverage->losses);
}

bool coverage_find_host(struct table *table, const struct region_info *region, const struct region_log *log,
                        const char **server, struct error *error) {
    const struct log_span *last = log_last_span(log);
    const struct wal_marker *event = log_last_event(log);
    *server = last ? table->cluster->survey->chains.items[last->span.chain].server : nullptr;
    if (last && !(event && event->kind == MARKER_CLOSE))
        return true;
    struct meta_regions meta;
    if (!meta_regions_of(table->cluster, table->name, &meta, error))
        return false;
    const struct meta_region *known = meta_find(meta, region->name);
    if (known && known->server)
        *server = known->server;
    return true;
}

static bool refuse_hole(const struct coverage *coverage, struct log_claim claim, const struct log_hole *hole,
                        struct error *error) {
    return fail(error, STATUS_REFUSED,
                "%s: the WALs lack sequence ids %" PRIu64 " to %" PRIu64
                " of region %s, written between %s and %s, before segment %s; %s",
                coverage->table->name, hole->last_seen + 1, hole->next_seen - 1, claim.region->name,
                show_time(hole->from_time).text, show_time(hole->to_time).text, hole->after->segment_name,
                coverage->remedy);
}

static bool refuse_loss(const struct coverage *coverage, struct log_claim claim, const struct loss *loss,
                        struct error *error) {
    return fail(error, STATUS_REFUSED,
                "%s: region %s may have edits in a lost WAL segment of server %s, written between %s and %s (region %s "
                "of %s lacks sequence ids %" PRIu64 " to %" PRIu64 "); %s",
                coverage->table->name, claim.region->name,
                coverage->table->cluster->survey->chains.items[loss->chain].server, show_time(loss->from_time).text,
                show_time(loss->to_time).text, loss->witness, loss->witness_table, loss->last_seen + 1,
                loss->next_seen - 1, coverage->remedy);
}

static bool is_on_chain(const struct log_span *span, size_t chain) {
    return span && !span->recovered && span->span.chain == chain;
}

/* Whether the region may have written to this chain during the hole. `host` matters for a region without entries. */
static bool may_share_chain(const struct wal_survey *survey, const struct log_hole *hole, const char *host,
                            size_t chain) {
    if (hole->before || hole->after)
        return is_on_chain(hole->before, chain) || is_on_chain(hole->after, chain);
    return !survey->chains.items[chain].meta && (!host || !strcmp(host, survey->chains.items[chain].server));
}

static bool searched_before(const loss_list *losses, size_t chain) {
    vector_each (loss, losses) {
        if (loss->chain == chain && !loss->witness)
            return true;
    }
    return false;
}

/* A hole at the start of a log may lie before the oldest segment given. */
static bool search_chain_starts(struct coverage *coverage, const struct log_hole *hole, const char *host,
                                struct error *error) {
    struct cluster *cluster = coverage->table->cluster;
    for (size_t chain = 0; chain < cluster->survey->chains.count; chain++) {
        const struct wal_chain *candidate = &cluster->survey->chains.items[chain];
        if (!candidate->exhausted || candidate->surveyed_from <= hole->from_time ||
            !may_share_chain(cluster->survey, hole, host, chain) || searched_before(&coverage->losses, chain))
            continue;
        /* A loss without a witness or a span of time records the search. */
        *vector_add(&coverage->losses) = (struct loss){.chain = chain, .from_time = INT64_MAX, .to_time = INT64_MIN};
        if (!losses_before_chain(cluster, chain, &coverage->losses, error))
            return false;
    }
    return true;
}

/* Judges a hole that would be harmless by itself. */
static bool check_small_hole(struct coverage *coverage, struct log_claim claim, const struct log_hole *hole,
                             struct error *error) {
    const char *host = nullptr;
    if (hole->after)
        *vector_add(coverage->holes) =
            (struct small_hole){hole->last_seen, hole->next_seen, hole->from_time, hole->to_time, claim.region->name};
    if (!hole->before && !hole->after && !coverage_find_host(coverage->table, claim.region, claim.log, &host, error))
        return false;
    if (!hole->before && !search_chain_starts(coverage, hole, host, error))
        return false;
    vector_each (loss, &coverage->losses) {
        if ((coverage->history || !loss->flushed) && loss->from_time < hole->to_time &&
            hole->from_time < loss->to_time &&
            may_share_chain(coverage->table->cluster->survey, hole, host, loss->chain))
            return refuse_loss(coverage, claim, loss, error);
    }
    return true;
}

/* A region writes nothing after a closing. An opening, a flush and a bulk load each take an id before their marker's.
 */
static bool is_explained(struct log_claim claim, const struct log_hole *hole) {
    const struct wal_marker *event = log_last_event(claim.log);
    if (!hole->after)
        return event && event->kind == MARKER_CLOSE && event->sequence >= hole->last_seen;
    if (hole->next_seen <= FIRST_OPENING + 1)
        return true;
    vector_each (marker, &claim.log->markers) {
        if (marker->sequence == hole->next_seen)
            return marker->kind == MARKER_OPEN
                       ? hole->next_seen - hole->last_seen <= FIRST_OPENING
                       : marker->named_sequence == hole->last_seen + 1 && hole->next_seen == hole->last_seen + 2;
    }
    return false;
}

static uint64_t harmless_ids(const struct coverage *coverage, struct log_claim claim, const struct log_hole *hole) {
    enum { FLUSH_MARKERS = 2 };
    if (claim.raced)
        return hole->last_seen == claim.after ? FLUSH_MARKERS : 0;
    /* Where flushed edits matter, a long quiet span excuses nothing: HBase may have deleted real ones. */
    return coverage->history ? WAL_HARMLESS_SKIP : harmless_skip(hole->from_time, hole->to_time);
}

bool coverage_check(struct coverage *coverage, struct log_claim claim, struct error *error) {
    log_holes holes = {};
    log_find_holes(claim.log, claim.after, claim.time, &holes);
    bool ok = true;
    for (size_t i = 0; ok && i < holes.count; i++) {
        const struct log_hole *hole = &holes.items[i];
        if (is_explained(claim, hole))
            continue;
        if (hole->after && hole->next_seen - hole->last_seen - 1 > harmless_ids(coverage, claim, hole))
            ok = refuse_hole(coverage, claim, hole, error);
        else
            ok = check_small_hole(coverage, claim, hole, error);
    }
    vector_free(&holes);
    return ok;
}

struct lineage {
    struct coverage *coverage;
    struct region *descendant;
    uint64_t (*start_of)(const struct region *region, const char *ancestor);
};

static bool check_generation(const struct lineage *lineage, struct log_claim claim, int depth, struct error *error);

static const struct wal_marker *closing_of(const struct region_log *log) {
    const struct wal_marker *event = log_last_event(log);
    return event && event->kind == MARKER_CLOSE ? event : nullptr;
}

static void keep_ancestor(struct table *table, struct ancestor ancestor) {
    vector_each (known, &table->ancestors) {
        if (!strcmp(known->info.name, ancestor.info.name)) {
            known->from = MIN(known->from, ancestor.from);
            log_free(&ancestor.log);
            return;
        }
    }
    *vector_add(&table->ancestors) = ancestor;
}

static bool check_parent(const struct lineage *lineage, const struct region_info *parent,
                         const struct wal_marker *birth, int depth, struct error *error) {
    struct table *table = lineage->coverage->table;
    struct ancestor ancestor = {.info = *parent, .from = lineage->start_of(lineage->descendant, parent->name)};
    log_needs needs = {};
    *vector_add(&needs) = (struct log_need){parent->name, ancestor.from, parent->id};
    bool ok = log_survey(table->cluster, &needs, INT64_MAX, error) && coverage_open(lineage->coverage, error);
    vector_free(&needs);
    log_collect(table, parent->name, &ancestor.log);
    if (ok && log_restart_time(&ancestor.log))
        ok = fail(error, STATUS_REFUSED,
                  "%s: the sequence ids of region %s started again before it was split or merged; %s", table->name,
                  parent->name, table->stored ? "its history is lost" : "supply the table's files");

    /* HBase 1.x numbers a daughter from its own files, so only the time ties it to the closing. */
    const struct wal_marker *closing = closing_of(&ancestor.log);
    if (ok && (!closing || closing->write_time > birth->write_time + MAX_CLOCK_SKEW_MS))
        ok = fail(error, STATUS_REFUSED, "%s: the WALs lack the end of region %s, which was split or merged at %s; %s",
                  table->name, parent->name, show_time(birth->write_time).text, lineage->coverage->remedy);
    ok = ok && check_generation(lineage, (struct log_claim){parent, &ancestor.log, ancestor.from, parent->id, false},
                                depth + 1, error);
    *vector_add(&lineage->descendant->lineage) = (struct forebear){parent->name, ancestor.from};
    keep_ancestor(table, ancestor);
    return ok;
}

static bool check_generation(const struct lineage *lineage, struct log_claim claim, int depth, struct error *error) {
    const struct wal_marker *restoration = log_last_restoration(claim.log, claim.region->name);
    if (restoration && restoration->sequence > claim.after)
        return fail(error, STATUS_REFUSED, "%s: region %s went back to earlier files at %s, as from a snapshot; %s",
                    lineage->coverage->table->name, claim.region->name, show_time(restoration->write_time).text,
                    lineage->coverage->table->stored ? "no WAL shows what that changed" : "supply the table's files");
    const struct wal_marker *opening = log_first_opening(claim.log);
    bool inherits = opening && (opening->files.count || opening->sequence > FIRST_OPENING);
    region_infos parents = {};
    if (inherits && claim.after == 0 && depth < MAX_GENERATIONS &&
        !regions_parents(lineage->coverage->table, claim.region, &parents, error))
        return false;
    bool ok = true;
    if (parents.count) {
        /* Its first opening follows its creation closely; a later one would hide the edits in between. */
        uint64_t inherited = 0;
        int64_t created = claim.region->id; /* but HBase 2 numbers a merged region from its parents' ids */
        for (size_t i = 0; ok && i < parents.count; i++) {
            ok = check_parent(lineage, &parents.items[i], opening, depth, error);
            vector_each (ancestor, &lineage->coverage->table->ancestors) {
                if (!ok || strcmp(ancestor->info.name, parents.items[i].name) != 0)
                    continue;
                inherited = MAX(inherited, closing_of(&ancestor->log)->sequence);
                created = MAX(created, closing_of(&ancestor->log)->write_time);
            }
        }
        if (opening->write_time < created + LONGEST_BIRTH_MS)
            claim.after = MIN(inherited + FIRST_OPENING, opening->sequence - 1);
        claim.time = opening->write_time;
    } else if (!opening && !lineage->coverage->table->stored) {
        ok = fail(error, STATUS_REFUSED, "%s: the WALs do not show region %s opening for the first time; %s",
                  lineage->coverage->table->name, claim.region->name, lineage->coverage->remedy);
    } else if (inherits && claim.after == 0 && opening->files.count) {
        ok = fail(error, STATUS_REFUSED, "%s: region %s already had files when the WALs first show it, at %s; %s",
                  lineage->coverage->table->name, claim.region->name, show_time(opening->write_time).text,
                  lineage->coverage->remedy);
    }
    vector_free(&parents);
    return ok && coverage_check(lineage->coverage, claim, error);
}

bool coverage_check_lineage(struct coverage *coverage, struct region *region,
                            uint64_t (*start_of)(const struct region *region, const char *ancestor),
                            struct error *error) {
    struct lineage lineage = {coverage, region, start_of};
    return check_generation(&lineage, (struct log_claim){&region->info, &region->log, 0, region->info.id, false}, 0,
                            error);
}
