#include "wal/regions.h"

#include "formats/base/hash.h"

struct region_index {
    struct wal_region region;
    UT_hash_handle hh;
};

static struct wal_region *find(struct region_index *index, const char *name) {
    struct region_index *found;
    HASH_FIND_STR(index, name, found);
    return found ? &found->region : nullptr;
}

static struct wal_region *find_or_add(struct region_index **index, const struct stretch_span *span) {
    struct wal_region *region = find(*index, span->region);
    if (region)
        return region;
    struct region_index *added = memory_new(struct region_index);
    added->region = (struct wal_region){.name = span->region, .table = span->table};
    HASH_ADD_KEYPTR(hh, *index, span->region, strlen(span->region), added);
    return &added->region;
}

bool region_index_add(struct region_index **index, const struct wal_stretch *stretch, size_t chain, size_t segment,
                      struct error *error) {
    vector_each (found, &stretch->spans) {
        struct wal_region *region = find_or_add(index, found);
        if (strcmp(region->table, found->table) != 0)
            return fail(error, STATUS_DAMAGED, "region %s belongs to table %s here, but to %s in another entry",
                        region->name, found->table, region->table);
        struct wal_span *span = vector_add(&region->spans);
        *span = found->span;
        span->chain = chain;
        span->segment = segment;
        span->from = stretch->start;
        span->to = stretch->end;
    }
    vector_each (found, &stretch->markers) {
        struct wal_region *region = find_or_add(index, &stretch->spans.items[found->span]);
        *vector_add(&region->markers) = found->marker;
    }
    return true;
}

static int compare_spans(const void *left, const void *right) {
    const struct wal_span *a = left, *b = right;
    if (a->first_sequence != b->first_sequence)
        return COMPARE(a->first_sequence, b->first_sequence);
    if (a->chain != b->chain)
        return COMPARE(a->chain, b->chain);
    return a->segment != b->segment ? COMPARE(a->segment, b->segment) : COMPARE(a->from, b->from);
}

static int compare_markers(const void *left, const void *right) {
    const struct wal_marker *a = left, *b = right;
    if (a->sequence != b->sequence)
        return COMPARE(a->sequence, b->sequence);
    return a->write_time != b->write_time ? COMPARE(a->write_time, b->write_time) : COMPARE(a->kind, b->kind);
}

static int compare_regions(const void *left, const void *right) {
    const struct wal_region *a = *(struct wal_region *const *)left, *b = *(struct wal_region *const *)right;
    int order = strcmp(a->table, b->table);
    return order ? order : strcmp(a->name, b->name);
}

static void sort_region(struct wal_region *region) {
    vector_sort(&region->spans, compare_spans);
    vector_sort(&region->markers, compare_markers);
    size_t kept = 0;
    vector_each (marker, &region->markers)
        if (!kept || compare_markers(marker, &region->markers.items[kept - 1]))
            region->markers.items[kept++] = *marker;
    region->markers.count = kept;
}

void region_index_publish(struct region_index *index, struct wal_survey *survey) {
    survey->regions.count = 0;
    for (; index; index = index->hh.next) {
        sort_region(&index->region);
        *vector_add(&survey->regions) = &index->region;
    }
    vector_sort(&survey->regions, compare_regions);
}

const struct wal_region *region_index_find(struct region_index *index, const char *name) {
    return find(index, name);
}

void region_index_free(struct region_index **index) {
    struct region_index *next = *index;
    HASH_CLEAR(hh, *index);
    while (next) {
        struct region_index *item = next;
        next = item->hh.next;
        vector_free(&item->region.spans);
        vector_free(&item->region.markers);
        free(item);
    }
}

void wal_region_gaps(const struct wal_region *region, wal_gaps *gaps) {
    /* Entries that were written twice make spans overlap, so each is compared with the furthest before it. */
    const struct wal_span *furthest = nullptr;
    vector_each (span, &region->spans) {
        bool apart = furthest && (span->opens || span->chain != furthest->chain || span->segment != furthest->segment);
        if (apart && span->first_sequence > furthest->last_sequence + 1)
            *vector_add(gaps) = (struct wal_gap){region, furthest, span, furthest->last_sequence, span->first_sequence};
        if (!furthest || span->last_sequence >= furthest->last_sequence)
            furthest = span;
    }
}

bool wal_region_logs_edits(const struct wal_region *region) {
    vector_each (span, &region->spans)
        if (span->edits)
            return true;
    return false;
}

bool wal_gap_is_loss(const struct wal_gap *gap) {
    return gap->next_seen - gap->last_seen - 1 > WAL_HARMLESS_SKIP && wal_region_logs_edits(gap->region);
}

/* A flush and a bulk load each take an id before their marker's. */
static uint64_t ids_of_next_marker(const struct wal_gap *gap) {
    vector_each (marker, &gap->region->markers)
        if (marker->sequence == gap->next_seen)
            return marker->named_sequence == gap->next_seen - 1;
    return 0;
}

bool wal_gap_follows_cut(const struct wal_survey *survey, const struct wal_gap *gap) {
    const struct wal_segment *segments = survey->chains.items[gap->after->chain].segments.items;
    for (size_t i = gap->before->segment; gap->before->chain == gap->after->chain && i < gap->after->segment; i++)
        if (!segments[i].closed)
            return !gap->after->opens && gap->next_seen - gap->last_seen - 1 > ids_of_next_marker(gap);
    return false;
}
