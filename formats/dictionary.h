/* The reading side of HBase's LRUDictionary. A compressed WAL or block writes a string once, and from then on the
 * number of its slot. Slots fill from 0; after that the least recently used one is overwritten. */
#pragma once

#include "formats/base/buffer.h"
#include "formats/base/scanner.h"
#include "formats/base/vector.h"

struct dictionary_slot {
    struct buffer content;
    uint16_t newer, older; /* a ring: the oldest follows the newest */
};

/* A zeroed one, with `capacity` set, is empty. */
struct lru_dictionary {
    size_t capacity;
    VECTOR(struct dictionary_slot) slots;
    uint16_t newest;
};

/* Reads 0xFF and a delimited string, or a u16 slot number. The item is valid until the dictionary's or the input's next
 * change. Returns false if the slot is empty; input that ends early shows in the scanner. */
bool lru_dictionary_read(struct lru_dictionary *dictionary, struct scanner *scanner, struct bytes *item);
void lru_dictionary_free(struct lru_dictionary *dictionary);
