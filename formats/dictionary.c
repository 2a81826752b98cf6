#include "formats/dictionary.h"

enum { NOT_IN_DICTIONARY = 0xFF };

static void link_as_newest(struct lru_dictionary *dictionary, uint16_t number) {
    struct dictionary_slot *slots = dictionary->slots.items;
    uint16_t oldest = slots[dictionary->newest].newer;
    slots[number].older = dictionary->newest;
    slots[number].newer = oldest;
    slots[dictionary->newest].newer = slots[oldest].older = number;
    dictionary->newest = number;
}

static void touch(struct lru_dictionary *dictionary, uint16_t number) {
    if (number == dictionary->newest)
        return;
    struct dictionary_slot *slots = dictionary->slots.items;
    slots[slots[number].older].newer = slots[number].newer;
    slots[slots[number].newer].older = slots[number].older;
    link_as_newest(dictionary, number);
}

static void insert(struct lru_dictionary *dictionary, struct bytes item) {
    if (dictionary->slots.count < dictionary->capacity) {
        *vector_add(&dictionary->slots) = (struct dictionary_slot){};
        link_as_newest(dictionary, (uint16_t)(dictionary->slots.count - 1));
    } else {
        dictionary->newest = dictionary->slots.items[dictionary->newest].newer;
    }
    buffer_set(&dictionary->slots.items[dictionary->newest].content, item);
}

bool lru_dictionary_read(struct lru_dictionary *dictionary, struct scanner *scanner, struct bytes *item) {
    uint8_t first = scan_byte(scanner);
    if (first == NOT_IN_DICTIONARY) {
        *item = scan_delimited(scanner);
        if (item->size)
            insert(dictionary, *item);
        return true;
    }
    uint16_t number = (uint16_t)(first << 8 | scan_byte(scanner));
    *item = (struct bytes){};
    if (scanner->failed)
        return true;
    if (number >= dictionary->slots.count)
        return false;
    touch(dictionary, number);
    *item = buffer_bytes(&dictionary->slots.items[number].content);
    return true;
}

void lru_dictionary_free(struct lru_dictionary *dictionary) {
    vector_each (slot, &dictionary->slots)
        buffer_free(&slot->content);
    vector_free(&dictionary->slots);
}
