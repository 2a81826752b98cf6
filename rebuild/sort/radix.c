/* Most significant digit first. An entry caches seven bytes of its key, and in the eighth how many are left (at most
 * 8), so that a prefix sorts first. A group is split on its highest bits that differ; when none do, the next seven
 * bytes are fetched. */
#include "rebuild/sort/radix.h"

#include "formats/base/vector.h"

enum { CACHED_BYTES = 7, SMALL_GROUP = 20, MAX_DIGIT_BITS = 12, FETCH_AHEAD = 12 };

struct group {
    size_t first, count, depth;
};

struct sorting {
    struct sort_entry *entries, *spare;
    VECTOR(struct group) pending;
};

static uint64_t digits_at(const uint8_t *record, size_t depth) {
    struct bytes key = record_at(record).key;
    size_t left = key.size - depth;
    uint64_t word = load_be64(key.data + depth);
    return left > CACHED_BYTES ? (word & ~(uint64_t)0xFF) | 8 : (word & ~(UINT64_MAX >> (8 * left))) | left;
}

struct sort_entry radix_entry(const uint8_t *record) {
    return (struct sort_entry){digits_at(record, 0), record};
}

/* Takes a group whose cached digits are all equal. */
static void go_deeper(struct sorting *sorting, struct group group) {
    struct sort_entry *entries = sorting->entries + group.first;
    if ((entries[0].digits & 0xFF) <= CACHED_BYTES)
        return;
    group.depth += CACHED_BYTES;
    for (size_t i = 0; i < group.count; i++) {
        if (i + FETCH_AHEAD < group.count)
            __builtin_prefetch(entries[i + FETCH_AHEAD].record + group.depth);
        entries[i].digits = digits_at(entries[i].record, group.depth);
    }
    *vector_add(&sorting->pending) = group;
}

static void sort_small(struct sorting *sorting, struct group group) {
    struct sort_entry *entries = sorting->entries + group.first;
    for (size_t i = 1; i < group.count; i++) {
        struct sort_entry moved = entries[i];
        size_t at = i;
        for (; at && entries[at - 1].digits > moved.digits; at--)
            entries[at] = entries[at - 1];
        entries[at] = moved;
    }
    for (size_t first = 0, end = 1; end <= group.count; end++) {
        if (end < group.count && entries[end].digits == entries[first].digits)
            continue;
        if (end - first > 1)
            go_deeper(sorting, (struct group){group.first + first, end - first, group.depth});
        first = end;
    }
}

static void split(struct sorting *sorting, struct group group, uint64_t differing) {
    struct sort_entry *entries = sorting->entries + group.first;
    int bits = MIN(64 - __builtin_clzll(group.count), MAX_DIGIT_BITS);
    int shift = MAX(64 - __builtin_clzll(differing) - bits, 0);
    size_t buckets = (size_t)1 << bits;
    uint32_t ends[1 << MAX_DIGIT_BITS];
    memset(ends, 0, buckets * sizeof ends[0]);
    for (size_t i = 0; i < group.count; i++)
        ends[entries[i].digits >> shift & (buckets - 1)]++;
    uint32_t start = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        uint32_t count = ends[bucket];
        if (count > 1)
            *vector_add(&sorting->pending) = (struct group){group.first + start, count, group.depth};
        ends[bucket] = start;
        start += count;
    }
    for (size_t i = 0; i < group.count; i++)
        sorting->spare[ends[entries[i].digits >> shift & (buckets - 1)]++] = entries[i];
    memcpy(entries, sorting->spare, group.count * sizeof *entries);
}

void radix_sort(struct sort_entry *entries, struct sort_entry *spare, size_t count) {
    struct sorting sorting = {.entries = entries, .spare = spare};
    *vector_add(&sorting.pending) = (struct group){0, count, 0};
    while (sorting.pending.count) {
        struct group group = sorting.pending.items[--sorting.pending.count];
        if (group.count <= SMALL_GROUP) {
            sort_small(&sorting, group);
            continue;
        }
        uint64_t differing = 0;
        for (size_t i = 1; i < group.count; i++)
            differing |= entries[group.first + i].digits ^ entries[group.first].digits;
        if (differing)
            split(&sorting, group, differing);
        else
            go_deeper(&sorting, group);
    }
    vector_free(&sorting.pending);
}
