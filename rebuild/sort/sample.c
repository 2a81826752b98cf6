#include "rebuild/sort/sample.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { SAMPLE_SIZE = 2048 };

static void thin_out(struct key_sample *sample) {
    while (sample->seen / (sample->mask + 1) >= SAMPLE_SIZE)
        sample->mask = sample->mask * 2 + 1;
    size_t kept = 0;
    vector_each (sampled, &sample->keys) {
        if (sampled->hash & sample->mask)
            free((void *)sampled->key.data);
        else
            sample->keys.items[kept++] = *sampled;
    }
    sample->keys.count = kept;
}

void sample_offer(struct key_sample *sample, struct bytes key) {
    if (++sample->seen == (sample->mask + 1) * SAMPLE_SIZE)
        thin_out(sample);
    uint64_t hash = XXH3_64bits(key.data, key.size);
    if (hash & sample->mask)
        return;
    uint8_t *copy = memory_resize(nullptr, key.size, 1);
    bytes_copy(copy, key);
    *vector_add(&sample->keys) = (struct sampled_key){{copy, key.size}, hash};
}

void sample_absorb(struct key_sample *sample, struct key_sample *other) {
    vector_each (sampled, &other->keys)
        *vector_add(&sample->keys) = *sampled;
    sample->seen += other->seen;
    vector_free(&other->keys);
    thin_out(sample);
}

static int compare_keys(const void *a, const void *b) {
    return bytes_compare(((const struct sampled_key *)a)->key, ((const struct sampled_key *)b)->key);
}

void sample_sort(struct key_sample *sample) {
    vector_sort(&sample->keys, compare_keys);
}

void sample_free(struct key_sample *sample) {
    vector_each (sampled, &sample->keys)
        free((void *)sampled->key.data);
    vector_free(&sample->keys);
}
