#include "rebuild/sort/sorter.h"

#include "tests/unit/support/support.h"

enum { LANES = 3 };

struct keys {
    VECTOR(struct bytes) lanes[LANES];
    struct arena arena;
};

static int compare_keys(const void *a, const void *b) {
    return bytes_compare(*(const struct bytes *)a, *(const struct bytes *)b);
}

/* Few distinct bytes, zeros among them, after a long common prefix: many ties, and many keys that are prefixes. */
static struct bytes random_key(struct random *random, size_t prefix, struct arena *arena) {
    size_t size = prefix + random_below(random, 20);
    uint8_t *key = memset(arena_take(arena, size), 'p', size);
    for (size_t i = prefix; i < size; i++)
        key[i] = (const uint8_t[]){0, 1, 'a', 0xFF}[random_below(random, 4)];
    return (struct bytes){key, size};
}

/* Each record's payload is its key again. */
static struct sorter *fill(struct keys *keys, uint64_t seed, size_t count, size_t memory,
                           const struct resources *resources) {
    struct error error;
    struct random random = {seed};
    struct sorter *sorter = sorter_new(LANES, memory, resources);
    size_t prefix = random_below(&random, 30);
    for (size_t i = 0; i < count; i++) {
        size_t lane = random_below(&random, LANES);
        struct bytes key = random_key(&random, prefix, &keys->arena);
        unsigned worker = (unsigned)(i % resources->threads);
        uint8_t *payload = sorter_begin(sorter, worker, lane, key, key.size + 9, &error);
        cr_assert(payload, "%s", error.message);
        sorter_end(sorter, worker, bytes_copy(payload, key));
        *vector_add(&keys->lanes[lane]) = key;
    }
    assert_ok(sorter_finish(sorter, &error));
    for (size_t lane = 0; lane < LANES; lane++)
        vector_sort(&keys->lanes[lane], compare_keys);
    return sorter;
}

static void free_keys(struct keys *keys) {
    for (size_t lane = 0; lane < LANES; lane++)
        vector_free(&keys->lanes[lane]);
    arena_free(&keys->arena);
}

static void check_from(struct merge *merge, const struct bytes *sorted, size_t count, struct bytes from) {
    struct error error;
    size_t at = 0;
    while (at < count && bytes_compare(sorted[at], from) < 0)
        at++;
    assert_ok(merge_seek(merge, from, &error));
    bool right = true;
    while (right && merge_peek(merge)) {
        VECTOR(struct record) group = {};
        do
            right = merge_read(merge, vector_add(&group), &error);
        while (right && merge_repeats_key(merge));
        for (size_t i = 0; right && i < group.count; i++, at++)
            right = at < count && bytes_equal(group.items[i].key, sorted[at]) &&
                    bytes_equal(group.items[i].payload, sorted[at]);
        vector_free(&group);
        right = right && (at == count || !bytes_equal(sorted[at], sorted[at - 1]));
    }
    cr_assert(right && at == count, "wrong at record %zu of %zu", at, count);
}

Test(sorter, agrees_with_qsort_in_memory_and_when_it_spills) {
    for (uint64_t seed = 1; seed <= 12; seed++) {
        struct resources resources = {.threads = 1 + (unsigned)(seed % 3), .temporary_folder = scratch_folder()};
        struct keys keys = {};
        struct sorter *sorter =
            fill(&keys, seed, seed == 1 ? 0 : seed * seed * 400, seed % 2 ? 1 << 30 : 1, &resources);
        cr_assert(!*matching_paths(text_of("%s/*", resources.temporary_folder)), "temporary files have names");
        for (size_t lane = 0; lane < LANES; lane++) {
            const struct bytes *sorted = keys.lanes[lane].items;
            size_t count = keys.lanes[lane].count;
            struct merge *merge = sorter_read(sorter, lane);
            check_from(merge, sorted, count, count ? sorted[count / 2] : BYTES("x"));
            check_from(merge, sorted, count, BYTES(""));
            check_from(merge, sorted, count, BYTES("\xFF\xFF"));
            merge_free(merge);
        }
        sorter_free(sorter);
        free_keys(&keys);
    }
}

Test(sorter, samples_the_same_keys_whatever_the_threads_and_memory) {
    struct resources one = {.threads = 1, .temporary_folder = scratch_folder()};
    struct resources many = {.threads = 5, .temporary_folder = scratch_folder()};
    struct keys keys[2] = {};
    struct sorter *roomy = fill(&keys[0], 7, 40000, 1 << 30, &one);
    struct sorter *tight = fill(&keys[1], 7, 40000, 1, &many);
    const struct key_sample *first = sorter_sample(roomy, 1);
    const struct key_sample *second = sorter_sample(tight, 1);
    cr_assert(first->keys.count > 500 && first->keys.count < keys[0].lanes[1].count / 2);
    cr_assert_eq(first->keys.count, second->keys.count);
    for (size_t i = 0; i < first->keys.count; i++)
        cr_assert(bytes_equal(first->keys.items[i].key, second->keys.items[i].key));
    sorter_free(roomy);
    sorter_free(tight);
    free_keys(&keys[0]);
    free_keys(&keys[1]);
}

Test(sorter, names_a_temporary_folder_that_it_cannot_use) {
    struct resources resources = {.threads = 1, .temporary_folder = "/nonexistent/folder"};
    struct sorter *sorter = sorter_new(1, 1, &resources);
    struct error error;
    uint8_t *payload = nullptr;
    for (size_t i = 0; i < 100000 && (payload = sorter_begin(sorter, 0, 0, BYTES("key"), 0, &error)); i++)
        sorter_end(sorter, 0, payload);
    cr_assert_null(payload);
    cr_assert_eq(error.status, STATUS_IO);
    assert_contains(error.message, "/nonexistent/folder");
    sorter_free(sorter);
}

/* A spill shows as the failure to make a temporary file. */
static bool spills_128_mib(double fraction_at_one_mib) {
    struct resources resources = {.threads = 1, .temporary_folder = "/nonexistent/folder"};
    struct sorter *sorter = sorter_new(1, 1 << 30, &resources);
    struct error error;
    uint8_t *payload = nullptr;
    for (size_t i = 0; i < 2048 && (payload = sorter_begin(sorter, 0, 0, BYTES("key"), 64 << 10, &error)); i++) {
        sorter_end(sorter, 0, (uint8_t *)memset(payload, 0, 64 << 10) + (64 << 10));
        if (i == 16)
            sorter_forecast(sorter, 0, fraction_at_one_mib);
    }
    sorter_free(sorter);
    return !payload;
}

Test(sorter, spills_early_only_what_will_not_fit) {
    cr_assert_not(spills_128_mib(1.0 / 128));
    cr_assert(spills_128_mib(1.0 / 8192));
}
