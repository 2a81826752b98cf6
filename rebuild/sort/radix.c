/* Most significant digit first. A group of entries is split on the highest bits in which their digits differ; when none
 * do, each fetches its next digit. */
#include "rebuild/sort/radix.h"

enum { SMALL_GROUP = 16, MAX_SPLIT_BITS = 12 };

/* Where a group is parted, the entry that follows the cut first differs from its predecessor at the group's depth.
 * Entries go on moving within their parts, so this is kept by position. */
static void note_cut(struct radix *radix, size_t position, uint32_t depth) {
    radix->differences.items[position] = (uint16_t)depth;
}

/* Takes a group whose digits are all equal. */
static void go_deeper(struct radix *radix, struct sort_group group) {
    struct sort_entry *entries = radix->entries.items + group.first;
    if (digit_is_last(entries[0].digit)) {
        for (size_t i = 1; i < group.count; i++)
            note_cut(radix, group.first + i, DIGIT_NONE);
        return;
    }
    group.depth++;
    for (size_t i = 0; i < group.count; i++)
        entries[i].digit = key_digit(record_at(entries[i].record).key, group.depth);
    *vector_add(&radix->pending) = group;
}

/* Takes a group that is in the order of its digits. */
static void part_sorted(struct radix *radix, struct sort_group group) {
    const struct sort_entry *entries = radix->entries.items + group.first;
    uint32_t first = 0;
    for (uint32_t end = 1; end <= group.count; end++) {
        if (end < group.count && entries[end].digit == entries[first].digit)
            continue;
        if (end - first > 1)
            go_deeper(radix, (struct sort_group){group.first + first, end - first, group.depth, false});
        if (end < group.count)
            note_cut(radix, group.first + end, group.depth);
        first = end;
    }
}

/* Takes a group whose entries are all within SMALL_GROUP of their places. */
static void sort_by_insertion(struct radix *radix, struct sort_group group) {
    struct sort_entry *entries = radix->entries.items + group.first;
    for (size_t i = 1; i < group.count; i++) {
        struct sort_entry moved = entries[i];
        size_t at = i;
        for (; at && entries[at - 1].digit > moved.digit; at--)
            entries[at] = entries[at - 1];
        entries[at] = moved;
    }
    part_sorted(radix, group);
}

static void add_part(struct radix *radix, struct sort_group whole, uint32_t from, uint32_t to, bool nearly_sorted) {
    if (from && from < to)
        note_cut(radix, whole.first + from, whole.depth);
    if (to - from > 1)
        *vector_add(&radix->pending) = (struct sort_group){whole.first + from, to - from, whole.depth, nearly_sorted};
}

static void split(struct radix *radix, struct sort_group group, uint64_t differing) {
    struct sort_entry *entries = radix->entries.items + group.first;
    int bits = MIN(32 - __builtin_clz(group.count), MAX_SPLIT_BITS);
    int shift = MAX(64 - __builtin_clzll(differing) - bits, 0);
    size_t buckets = (size_t)1 << bits;
    uint32_t ends[1 << MAX_SPLIT_BITS];
    memset(ends, 0, buckets * sizeof ends[0]);
    for (size_t i = 0; i < group.count; i++)
        ends[entries[i].digit >> shift & (buckets - 1)]++;

    /* Neighbouring small buckets are finished together, which spares a branch for each. */
    uint32_t start = 0;
    uint32_t small_from = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        uint32_t count = ends[bucket];
        if (count > SMALL_GROUP) {
            add_part(radix, group, small_from, start, true);
            add_part(radix, group, start, start + count, false);
            small_from = start + count;
        }
        ends[bucket] = start;
        start += count;
    }
    add_part(radix, group, small_from, start, true);
    for (size_t i = 0; i < group.count; i++)
        radix->spare.items[ends[entries[i].digit >> shift & (buckets - 1)]++] = entries[i];
    memcpy(entries, radix->spare.items, group.count * sizeof *entries);
}

static void sort_group(struct radix *radix, struct sort_group group) {
    if (group.count <= SMALL_GROUP || group.nearly_sorted) {
        sort_by_insertion(radix, group);
        return;
    }
    const struct sort_entry *entries = radix->entries.items + group.first;
    uint64_t differing = 0;
    for (size_t i = 1; i < group.count; i++)
        differing |= entries[i].digit ^ entries[0].digit;
    if (differing)
        split(radix, group, differing);
    else
        go_deeper(radix, group);
}

void radix_sort(struct radix *radix, struct bytes records) {
    radix->entries.count = 0;
    for (size_t at = 0; at < records.size;) {
        struct record record = record_at(records.data + at);
        *vector_add(&radix->entries) = (struct sort_entry){key_digit(record.key, 0), records.data + at};
        at += record_stored_size(record);
    }
    vector_reserve(&radix->spare, radix->entries.count);
    vector_reserve(&radix->differences, radix->entries.count + 1);
    note_cut(radix, 0, 0);
    *vector_add(&radix->pending) = (struct sort_group){.count = (uint32_t)radix->entries.count};
    while (radix->pending.count)
        sort_group(radix, radix->pending.items[--radix->pending.count]);
}

void radix_free(struct radix *radix) {
    vector_free(&radix->entries);
    vector_free(&radix->spare);
    vector_free(&radix->differences);
    vector_free(&radix->pending);
}
