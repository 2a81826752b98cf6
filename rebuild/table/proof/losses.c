#include "rebuild/table/proof/losses.h"

#include "rebuild/index/describe.h"
#include "rebuild/table/stores.h"

enum { HOUR_MS = 60 * 60 * 1000, IDS_PER_IDLE_HOUR = 3, WITNESSES_PER_CHAIN = 8, FLUSH_IDS = 3 };

uint64_t harmless_skip(int64_t from_time, int64_t to_time) {
    uint64_t idle = to_time > from_time ? (uint64_t)to_time - (uint64_t)from_time : 0;
    return WAL_HARMLESS_SKIP + idle / HOUR_MS * IDS_PER_IDLE_HOUR;
}

/* What a region's own files say about it. */
struct witness_files {
    bool known, unlogged;
    uint64_t flushed;
    int64_t time, created;
};

static bool read_witness(struct cluster *cluster, const struct wal_region *witness, struct witness_files *files,
                         struct error *error) {
    *files = (struct witness_files){};
    const struct stored_table *table = nullptr;
    bool ok = layout_table(cluster->layout, witness->table, &table, error);
    for (size_t i = 0; ok && table && !table->snapshot && i < table->regions.count; i++) {
        struct region region = {.info = table->regions.items[i].info, .stored = &table->regions.items[i]};
        if (strcmp(region.info.name, witness->name) != 0)
            continue;
        ok = stores_open_region(table->descriptor, &region, error);
        uint64_t flushed = MAX(region_flushed(&region), region.stored->recorded_sequence);
        *files = (struct witness_files){ok, descriptor_skips_wal(table->descriptor), flushed,
                                        region_time_after(&region, flushed), region.info.id};
        stores_close(&region);
    }
    /* Another table's damage is no reason to stop. */
    return ok || error->status != STATUS_IO;
}

static bool has_marker(const struct wal_region *region, enum marker_kind kind, uint64_t from, uint64_t to) {
    vector_each (marker, &region->markers) {
        if (marker->kind == kind && marker->sequence >= from && marker->sequence <= to)
            return true;
    }
    return false;
}

static bool flushes_later(const struct wal_region *region, uint64_t sequence) {
    return has_marker(region, MARKER_FLUSH_COMMIT, sequence, UINT64_MAX) ||
           has_marker(region, MARKER_CLOSE, sequence, UINT64_MAX) ||
           has_marker(region, MARKER_OPEN, sequence, UINT64_MAX);
}

/* On the later server, unless the region opens there: the ids may then be those of a third one. */
static bool betrays_loss(const struct wal_survey *survey, const struct wal_gap *gap) {
    return wal_gap_follows_cut(survey, gap) ||
           (gap->next_seen - gap->last_seen - 1 > harmless_skip(gap->before->last_time, gap->after->first_time) &&
            !has_marker(gap->region, MARKER_OPEN, gap->next_seen, gap->next_seen));
}

/* The catalog cannot say so before it is read. */
static bool is_known_unlogged(const struct cluster *cluster, const char *table) {
    const struct table_info *info = cluster->catalog ? catalog_table_in(cluster->catalog, table) : nullptr;
    return info && info->unlogged;
}

/* A table that writes no WAL uses an id for each write, and logs only markers. So a region with no edits in the survey
 * shows no loss of unflushed ones, unless a segment was cut; and none at all if its table is known to be such. */
static bool add_loss(struct cluster *cluster, const struct wal_gap *gap, loss_list *losses, struct error *error) {
    struct witness_files files;
    if (!read_witness(cluster, gap->region, &files, error))
        return false;
    bool silent = !wal_region_logs_edits(gap->region);
    if (silent && (files.unlogged || is_known_unlogged(cluster, gap->region->table)))
        return true;
    bool flushed = files.known ? gap->next_seen <= files.flushed + 1 + harmless_skip(files.time, gap->after->first_time)
                               : flushes_later(gap->region, gap->next_seen);
    flushed = (flushed || silent) && !wal_gap_follows_cut(cluster->survey, gap);
    *vector_add(losses) =
        (struct loss){gap->after->chain,  gap->before->last_time, gap->after->first_time, gap->region->name,
                      gap->region->table, gap->last_seen,         gap->next_seen,         flushed};
    return true;
}

/* A cut may take all of a region's earlier entries, and so leave no gap. It shows if those must have included the
 * region's opening, or edits that are not flushed. */
static bool add_cut_start(struct cluster *cluster, const struct wal_region *region, loss_list *losses,
                          struct error *error) {
    const struct wal_span *first = region->spans.items;
    const struct wal_chain *chain = &cluster->survey->chains.items[first->chain];
    const struct wal_segment *cut = nullptr;
    for (size_t i = 0; !first->opens && i < first->segment; i++) {
        const struct wal_segment *segment = &chain->segments.items[i];
        cut = !segment->closed && (segment->entries || chain->exhausted) ? segment : cut;
    }
    struct witness_files files = {};
    if (cut && !read_witness(cluster, region, &files, error))
        return false;
    if (!cut || !files.known)
        return true;
    int64_t from_time = cut->entries ? cut->last_time : cut->create_time;
    bool lacks_opening = files.created >= MAX(cut->create_time, chain->exhausted ? 0 : chain->surveyed_from);
    bool lacks_edits = chain->exhausted && first->edits && first->first_sequence > files.flushed + 1 + FLUSH_IDS;
    if (lacks_opening || lacks_edits)
        *vector_add(losses) = (struct loss){first->chain,          from_time,     cut[1].create_time,
                                            region->name,          region->table, lacks_opening ? 0 : files.flushed,
                                            first->first_sequence, false};
    return true;
}

bool losses_between_segments(struct cluster *cluster, loss_list *losses, struct error *error) {
    wal_gaps gaps = {};
    vector_each (region, &cluster->survey->regions)
        wal_region_gaps(*region, &gaps);
    bool ok = true;
    for (size_t i = 0; ok && i < gaps.count; i++)
        ok = !betrays_loss(cluster->survey, &gaps.items[i]) || add_loss(cluster, &gaps.items[i], losses, error);
    vector_free(&gaps);
    vector_each (region, &cluster->survey->regions)
        ok = ok && add_cut_start(cluster, *region, losses, error);
    return ok;
}

bool losses_before_chain(struct cluster *cluster, size_t chain, loss_list *losses, struct error *error) {
    size_t asked = 0;
    vector_each (entry, &cluster->survey->regions) {
        const struct wal_region *region = *entry;
        const struct wal_span *first = region->spans.items;
        if (first->chain != chain || !first->edits || first->first_sequence <= WAL_HARMLESS_SKIP + 1 ||
            flushes_later(region, 0))
            continue;
        struct witness_files files;
        if (!read_witness(cluster, region, &files, error))
            return false;
        if (files.known && first->first_sequence > files.flushed + 1 + harmless_skip(files.time, first->first_time)) {
            *vector_add(losses) = (struct loss){chain,         files.time,    first->first_time,     region->name,
                                                region->table, files.flushed, first->first_sequence, false};
            break;
        }
        /* Each witness costs a look at its files. */
        if (files.known && ++asked == WITNESSES_PER_CHAIN)
            break;
    }
    return true;
}
