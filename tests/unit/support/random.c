#include "tests/unit/support/support.h"

#include <xxhash.h>

uint64_t random_next(struct random *random) {
    /* Hashing into the state keeps neighbouring seeds from giving the same numbers, one step apart. */
    uint64_t input = htole64(random->state);
    random->state = XXH64(&input, sizeof input, 0);
    return random->state;
}

uint64_t random_below(struct random *random, uint64_t limit) {
    return random_next(random) % limit;
}

void random_fill(struct random *random, void *to, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t value = htole64(random_next(random));
        memcpy((uint8_t *)to + done, &value, MIN(sizeof value, size - done));
    }
}
