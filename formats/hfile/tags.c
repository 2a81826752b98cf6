#include "formats/hfile/tags.h"

enum { SPELT_OUT = 0xFF };

static size_t free_slot(struct tag_dictionary *dictionary) {
    if (dictionary->count < TAG_DICTIONARY_SLOTS)
        return dictionary->count++;
    size_t oldest = 0;
    for (size_t slot = 1; slot < TAG_DICTIONARY_SLOTS; slot++)
        if (dictionary->last_used[slot] < dictionary->last_used[oldest])
            oldest = slot;
    return oldest;
}

bool tags_expand(struct tag_dictionary *dictionary, struct scanner *scanner, uint8_t *to, size_t size) {
    while (size) {
        size_t slot = scan_byte(scanner);
        if (slot == SPELT_OUT) {
            slot = free_slot(dictionary);
            dictionary->entries[slot] = scan_delimited(scanner);
        } else {
            slot = slot << 8 | scan_byte(scanner);
        }
        if (scanner->failed || slot >= dictionary->count)
            return false;
        struct bytes tag = dictionary->entries[slot];
        if (!tag.size || tag.size + 2 > size)
            return false;
        dictionary->last_used[slot] = dictionary->clock++;
        store_be16(to, (uint16_t)tag.size);
        to = bytes_copy(to + 2, tag);
        size -= tag.size + 2;
    }
    return true;
}
