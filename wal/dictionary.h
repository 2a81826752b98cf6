/* The reading side of HBase's LRUDictionary. A compressed segment writes a string once, and from then on the number of
 * its slot. Slots fill from 0; after that the least recently used one is overwritten. */
#pragma once

#include "formats/base/buffer.h"
#include "formats/base/scanner.h"
#include "formats/base/vector.h"

struct dictionary_slot {
    struct buffer content;
    uint16_t newer, older; /* a ring: the oldest follows the newest */
};

/* A zeroed one, with `capacity` set, is empty. */
struct wal_dictionary {
    size_t capacity;
    VECTOR(struct dictionary_slot) slots;
    uint16_t newest;
};

/* Reads 0xFF and a delimited string, or a u16 slot number. The item is valid until the dictionary's or the input's next
 * change. Returns false if the slot is empty; input that ends early shows in the scanner. */
bool wal_dictionary_read(struct wal_dictionary *dictionary, struct scanner *scanner, struct bytes *item);
void wal_dictionary_free(struct wal_dictionary *dictionary);
