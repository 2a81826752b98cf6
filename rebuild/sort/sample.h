/* An even sample of keys that does not depend on their order, or on how threads shared them: a key is kept if its hash
 * ends in enough zero bits for the number of keys seen. */
#pragma once

#include "formats/base/bytes.h"
#include "formats/base/vector.h"

struct sampled_key {
    struct bytes key; /* owned */
    uint64_t hash;
};

struct key_sample {
    VECTOR(struct sampled_key) keys;
    uint64_t seen, mask;
};

void sample_offer(struct key_sample *sample, struct bytes key);
/* Takes over the other's keys. */
void sample_absorb(struct key_sample *sample, struct key_sample *other);
void sample_sort(struct key_sample *sample);
void sample_free(struct key_sample *sample);
