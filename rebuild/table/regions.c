#include "rebuild/table/regions.h"

#include "rebuild/table/meta.h"

static int compare_newest_region_first(const void *a, const void *b) {
    const struct region_info *first = a;
    const struct region_info *second = b;
    return first->id != second->id ? COMPARE(second->id, first->id) : strcmp(first->name, second->name);
}

static int compare_starts(const void *a, const void *b) {
    return bytes_compare(((const struct region_info *)a)->range.from, ((const struct region_info *)b)->range.from);
}

/* Regions begin with their info, so they sort by the same functions. */
static_assert(offsetof(struct region, info) == 0, "a region must begin with its info");

static bool has_own_files(const struct stored_region *region) {
    vector_each (family, &region->families) {
        vector_each (file, &family->files) {
            if (!strcmp(file->origin, region->info.name))
                return true;
        }
    }
    return false;
}

/* The folders of an unfinished split or merge look like finished ones, until a region of it opens. Its regions share
 * their id, but so do merges elsewhere in the table, outside `reach`. */
static bool was_opened(const struct table *table, struct meta_regions meta, int64_t id, struct key_range reach) {
    vector_each (region, &table->stored->regions) {
        if (region->info.id == id && key_ranges_overlap(region->info.range, reach) &&
            (has_own_files(region) || meta_find(meta, region->info.name) ||
             wal_survey_region(table->cluster->survey, region->info.name)))
            return true;
    }
    return false;
}

static bool overlaps_any(const struct region *regions, size_t count, const struct region_info *info) {
    for (size_t i = 0; i < count; i++) {
        if (key_ranges_overlap(regions[i].info.range, info->range))
            return true;
    }
    return false;
}

/* Of regions that overlap, keeps the newest that ever opened, and returns how many are left. */
static size_t settle(const struct table *table, struct meta_regions meta, struct key_range reach,
                     struct region *regions, size_t count) {
    qsort(regions, count, sizeof *regions, compare_newest_region_first);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct region_info *info = &regions[i].info;
        bool replaced = overlaps_any(regions, kept, info);
        if (!replaced &&
            (!overlaps_any(regions + i + 1, count - i - 1, info) || was_opened(table, meta, info->id, reach)))
            regions[kept++] = regions[i];
    }
    qsort(regions, kept, sizeof *regions, compare_starts);
    return kept;
}

static bool choose_stored(struct table *table, struct error *error) {
    vector_each (stored, &table->stored->regions) {
        if (!stored->info.split && !stored->info.replica)
            *vector_add(&table->regions) = (struct region){.info = stored->info, .stored = stored};
    }
    struct region *regions = table->regions.items;
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < table->regions.count; first = end) {
        struct key_range reach = regions[first].info.range;
        for (end = first + 1; end < table->regions.count && key_ranges_overlap(reach, regions[end].info.range); end++) {
            if (reach.to.size && key_range_ends_after(regions[end].info.range, reach.to))
                reach.to = regions[end].info.range.to;
        }
        size_t count = end - first;
        struct meta_regions meta = {};
        if (count > 1 && !meta_regions_of(table->cluster, table->name, &meta, error))
            return false;
        count = count > 1 ? settle(table, meta, reach, regions + first, count) : count;
        memmove(regions + kept, regions + first, count * sizeof *regions);
        kept += count;
    }
    table->regions.count = kept;
    return true;
}

static bool choose_from_meta(struct table *table, struct error *error) {
    struct meta_regions meta;
    if (!meta_regions_of(table->cluster, table->name, &meta, error))
        return false;
    vector_each (region, &meta) {
        if (region->live && !region->info.replica)
            *vector_add(&table->regions) = (struct region){.info = region->info};
    }
    vector_sort(&table->regions, compare_starts);
    return true;
}

static bool refuse_hole(const struct table *table, struct bytes from, struct bytes to, struct error *error) {
    struct buffer range = {};
    buffer_add_byte(&range, '\'');
    buffer_add_escaped(&range, from);
    buffer_printf(&range, "' to '");
    buffer_add_escaped(&range, to);
    error_set(error, STATUS_REFUSED, "%s: its regions do not fit together at the rows from %s'; %s", table->name,
              buffer_text(&range),
              table->stored ? "copy the table's folder again, with every region" : "supply the table's files");
    buffer_free(&range);
    return false;
}

static bool check_cover(const struct table *table, struct error *error) {
    struct bytes reached = {};
    vector_each (region, &table->regions) {
        if (!bytes_equal(region->info.range.from, reached) || (!reached.size && region != table->regions.items))
            return refuse_hole(table, reached, region->info.range.from, error);
        reached = region->info.range.to;
    }
    return (table->regions.count && !reached.size) || refuse_hole(table, reached, (struct bytes){}, error);
}

bool regions_choose(struct table *table, struct error *error) {
    bool ok = table->stored ? choose_stored(table, error) : choose_from_meta(table, error);
    ok = ok && ((!table->stored && !table->regions.count) || check_cover(table, error));
    if (!ok)
        table->regions.count = 0;
    return ok;
}

static void offer_parent(region_infos *older, const struct region_info *region, const struct region_info *other) {
    if (other->id < region->id && !other->replica && key_ranges_overlap(other->range, region->range))
        *vector_add(older) = *other;
}

static bool covers(const region_infos *parents, size_t first, struct key_range range) {
    struct bytes reached = range.from;
    for (size_t i = first; i < parents->count && key_range_holds(parents->items[i].range, reached); i++) {
        reached = parents->items[i].range.to;
        if (!reached.size || !key_range_ends_after(range, reached))
            return true;
    }
    return false;
}

bool regions_parents(struct table *table, const struct region_info *region, region_infos *parents,
                     struct error *error) {
    struct meta_regions meta;
    if (!meta_regions_of(table->cluster, table->name, &meta, error))
        return false;
    region_infos older = {};
    vector_each (other, &meta)
        offer_parent(&older, region, &other->info);
    for (size_t i = 0; table->stored && i < table->stored->regions.count; i++)
        offer_parent(&older, region, &table->stored->regions.items[i].info);
    vector_sort(&older, compare_newest_region_first);

    size_t first = parents->count;
    vector_each (candidate, &older) {
        bool shadowed = false;
        for (size_t i = first; i < parents->count; i++)
            shadowed = shadowed || key_ranges_overlap(parents->items[i].range, candidate->range);
        if (!shadowed)
            *vector_add(parents) = *candidate;
    }
    vector_free(&older);
    if (parents->count > first)
        qsort(parents->items + first, parents->count - first, sizeof *parents->items, compare_starts);
    if (!covers(parents, first, region->range))
        parents->count = first;
    return true;
}

bool regions_find(struct table *table, const char *name, const struct region_info **info, struct error *error) {
    for (size_t i = 0; table->stored && i < table->stored->regions.count; i++) {
        *info = &table->stored->regions.items[i].info;
        if (!strcmp((*info)->name, name))
            return true;
    }
    struct meta_regions meta;
    if (!meta_regions_of(table->cluster, table->name, &meta, error))
        return false;
    const struct meta_region *region = meta_find(meta, name);
    *info = region ? &region->info : nullptr;
    return true;
}
