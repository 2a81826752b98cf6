/* Sorts stored records by key, in memory. */
#pragma once

#include "rebuild/sort/record.h"

enum { RADIX_OVERREAD = 8 }; /* this many bytes after a record must be readable */

struct sort_entry {
    uint64_t digits; /* the next few bytes of the key, so that most steps need not visit the record */
    const uint8_t *record;
};

struct sort_entry radix_entry(const uint8_t *record);
/* `count` is below 2^32, and `spare` has room for as many entries. Equal keys come out in no particular order. */
void radix_sort(struct sort_entry *entries, struct sort_entry *spare, size_t count);
