/* Sorts stored records by key, in memory. */
#pragma once

#include "formats/base/vector.h"
#include "rebuild/sort/record.h"

struct sort_entry {
    uint64_t digit; /* of its key, so that most steps need not visit the record */
    const uint8_t *record;
};

struct sort_group {
    uint32_t first, count, depth;
    bool nearly_sorted;
};

/* The result, and reusable room. A zeroed one is ready. */
struct radix {
    VECTOR(struct sort_entry) entries, spare;
    VECTOR(uint16_t) differences; /* for each entry, what its record's `differs_at` should be */
    VECTOR(struct sort_group) pending;
};

/* Takes records that follow each other, under 4 GiB in all. Equal keys come out in no particular order. */
void radix_sort(struct radix *radix, struct bytes records);
void radix_free(struct radix *radix);
