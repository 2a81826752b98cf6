#include "formats/guideposts/estimate.h"
#include "formats/guideposts/format.h"
#include "formats/guideposts/writer.h"
#include "tests/unit/support/support.h"

/* A flat list of posts, and the tree made of it. */
struct sample {
    struct arena arena;
    struct random random;
    uint32_t key_space;
    VECTOR(struct guide_post) list;
    key_ranges regions;
    struct buffer image;
    struct guideposts tree;
};

/* Numbers keep their order. Trailing zeros are dropped, so that some keys are prefixes of others. */
static struct bytes key_of(struct sample *sample, uint32_t number) {
    uint8_t *key = arena_take(&sample->arena, sizeof number);
    store_be32(key, number);
    size_t size = sizeof number;
    while (size && !key[size - 1])
        size--;
    return (struct bytes){key, size};
}

static void make_sample(struct sample *sample, uint64_t seed, size_t post_count) {
    *sample = (struct sample){.random = {seed}};
    struct random *random = &sample->random;
    for (size_t i = 0; i < post_count; i++) {
        sample->key_space += 1 + (uint32_t)random_below(random, 3);
        *vector_add(&sample->list) = (struct guide_post){key_of(sample, sample->key_space), random_below(random, 500),
                                                         random_below(random, 1ULL << 33)};
    }
    sample->key_space += 8;
    for (uint32_t start = 0; start < sample->key_space;) {
        uint32_t end = start + 1 + (uint32_t)random_below(random, sample->key_space / 3);
        *vector_add(&sample->regions) = (struct key_range){key_of(sample, start), key_of(sample, end)};
        start = end;
    }
    vector_last(&sample->regions)->to = BYTES("");

    struct guideposts_writer *writer =
        guideposts_writer_new("T", BYTES("notes"), sample->regions.items, sample->regions.count);
    guideposts_writer_family(writer, BYTES("A"), 7);
    guideposts_writer_add(writer, &(struct guide_post){BYTES("other"), 1, 2});
    guideposts_writer_family(writer, BYTES("B"), 100);
    vector_each (post, &sample->list)
        guideposts_writer_add(writer, post);
    guideposts_writer_family(writer, BYTES("C"), 9);
    sample->image = guideposts_writer_finish(writer);
    struct error error;
    assert_ok(guideposts_open_image(&sample->tree, buffer_bytes(&sample->image), &error));
}

static void free_sample(struct sample *sample) {
    guideposts_close(&sample->tree);
    buffer_free(&sample->image);
    vector_free(&sample->list);
    vector_free(&sample->regions);
    arena_free(&sample->arena);
}

static bool same_sum(struct post_sum a, struct post_sum b) {
    return a.posts == b.posts && a.rows == b.rows && a.bytes == b.bytes;
}

static bool touches(const struct post_query *query, struct key_range chunk) {
    for (size_t i = 0; query->ranges && i < query->range_count; i++)
        if (key_range_ends_after(chunk, chunk.from) && key_ranges_overlap(query->ranges[i], chunk))
            return true;
    return false;
}

struct expected {
    struct post_sum estimate;
    size_t chunks, regions;
};

/* Goes through every chunk, as Phoenix's planner does. */
static struct expected scan_linearly(const struct sample *sample, const struct post_query *query) {
    struct expected expected = {};
    if (!query->range_count)
        return expected;
    struct key_range bounds = {query->ranges[0].from, query->ranges[query->range_count - 1].to};
    size_t next = 0;
    vector_each (region, &sample->regions) {
        struct bytes from = region->from;
        for (; next < sample->list.count && key_range_holds(*region, sample->list.items[next].key); next++) {
            const struct guide_post *post = &sample->list.items[next];
            bool counts = touches(query, (struct key_range){from, post->key});
            expected.chunks += counts;
            for (size_t i = 0; bytes_equal(post->key, region->from) && i < query->range_count; i++)
                counts |=
                    key_range_holds(query->ranges[i], post->key) && !bytes_equal(query->ranges[i].from, post->key);
            if (!query->repeated)
                counts = (counts || bytes_equal(post->key, bounds.from)) && key_range_holds(bounds, post->key);
            if (counts)
                expected.estimate = post_sum_with(expected.estimate, post);
            from = post->key;
        }
        expected.chunks += touches(query, (struct key_range){from, region->to});
        expected.regions += touches(query, *region);
    }
    return expected;
}

struct seen_scans {
    const struct post_query *query;
    size_t count;
    struct post_sum estimate;
    struct buffer last_end;
    bool wrong;
};

static void see_scan(void *context, const struct post_scan *scan) {
    struct seen_scans *seen = context;
    struct key_range region = seen->query->posts->regions.items[scan->region];
    seen->wrong |= !touches(seen->query, scan->range) || !key_range_holds(region, scan->range.from);
    seen->wrong |= region.to.size && key_range_ends_after(scan->range, region.to);
    seen->wrong |= bytes_compare(scan->range.from, buffer_bytes(&seen->last_end)) < 0;
    buffer_set(&seen->last_end, scan->range.to);
    seen->estimate = post_sum_plus(seen->estimate, scan->estimate);
    seen->count++;
}

static void check_scans(const struct post_query *query, enum scan_cut cut, size_t count, struct post_sum estimate) {
    struct error error;
    struct seen_scans seen = {.query = query};
    assert_ok(guideposts_scans(query, cut, see_scan, &seen, &error));
    cr_assert(!seen.wrong && seen.count == count && same_sum(seen.estimate, estimate), "%zu scans, not %zu", seen.count,
              count);
    buffer_free(&seen.last_end);
}

static void check_random_query(struct sample *sample) {
    struct random *random = &sample->random;
    key_ranges ranges = {};
    for (uint64_t left = 1 + random_below(random, 4); left; left--) {
        uint32_t from = random_below(random, 8) ? (uint32_t)random_below(random, sample->key_space) : 0;
        uint32_t length = (uint32_t)random_below(random, random_below(random, 2) ? 5 : sample->key_space / 2);
        *vector_add(&ranges) =
            (struct key_range){key_of(sample, from), key_of(sample, random_below(random, 8) ? from + length : 0)};
    }
    struct post_query given = {.ranges = ranges.items, .range_count = ranges.count};
    uint32_t probe = 1 + (uint32_t)random_below(random, sample->key_space);
    bool covered = false;
    vector_each (range, &ranges)
        covered |= key_range_holds(*range, key_of(sample, probe));
    key_ranges_unite(&ranges);
    given.range_count = ranges.count;
    cr_assert_eq(touches(&given, (struct key_range){key_of(sample, probe), key_of(sample, probe + 1)}), covered);

    struct post_query query = {&sample->tree, guideposts_family(&sample->tree, BYTES("B")), ranges.items, ranges.count,
                               random_below(random, 2)};
    struct expected expected = scan_linearly(sample, &query);
    struct error error;
    struct post_sum estimate;
    assert_ok(guideposts_estimate(&query, &estimate, &error));
    cr_assert(same_sum(estimate, expected.estimate), "%zu posts, not %zu", estimate.posts, expected.estimate.posts);
    check_scans(&query, CUT_AT_REGIONS, expected.regions, estimate);
    check_scans(&query, CUT_AT_POSTS, expected.chunks, estimate);
    vector_free(&ranges);
}

static const size_t sizes[] = {
    0,    1, 2, 9, 30, LEAF_POSTS, LEAF_POSTS + 1, 5000, (size_t)LEAF_POSTS *FAN_OUT, (size_t)LEAF_POSTS *FAN_OUT + 1,
    70000};

Test(stats_tree, estimates_and_scans_agree_with_a_linear_scan) {
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        for (uint64_t seed = 0; seed < (sizes[i] < 100 ? 10 : 1); seed++) {
            struct sample sample;
            make_sample(&sample, seed + i * 100, sizes[i]);
            for (int query = 0; query < (sizes[i] < 10000 ? 50 : 10); query++)
                check_random_query(&sample);
            free_sample(&sample);
        }
    }
}

Test(stats_tree, a_cursor_gives_back_every_post) {
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct sample sample;
        make_sample(&sample, i, sizes[i]);
        const struct post_family *family = guideposts_family(&sample.tree, BYTES("B"));
        struct error error;
        struct post_cursor cursor;
        post_cursor_open(&cursor, &sample.tree, family);
        struct post_sum sum = {};
        bool ok = post_cursor_seek(&cursor, BYTES(""), &error);
        vector_each (post, &sample.list) {
            ok = ok && !cursor.at_end && bytes_equal(cursor.post.key, post->key) && same_sum(cursor.before, sum) &&
                 post_cursor_advance(&cursor, &error);
            sum = post_sum_with(sum, post);
        }
        cr_assert(ok && cursor.at_end && same_sum(cursor.before, sum) && same_sum(family->total, sum), "%zu", sizes[i]);
        post_cursor_close(&cursor);
        free_sample(&sample);
    }
}

Test(stats_tree, a_seek_reads_one_node_of_each_height) {
    struct sample sample;
    make_sample(&sample, 1, 70000);
    struct error error;
    struct post_cursor cursor;
    post_cursor_open(&cursor, &sample.tree, guideposts_family(&sample.tree, BYTES("B")));
    assert_ok(post_cursor_seek(&cursor, sample.list.items[50000].key, &error));
    cr_assert_eq(cursor.before.posts, 50000);
    cr_assert_eq(cursor.blocks_read, 3);
    assert_ok(post_cursor_seek(&cursor, sample.list.items[50001].key, &error));
    cr_assert_eq(cursor.blocks_read, 3);
    post_cursor_close(&cursor);
    free_sample(&sample);
}

Test(stats_tree, keys_are_prefix_encoded_as_in_phoenix) {
    struct post_list list = {};
    post_list_add_key(&list, BYTES("ab"));
    post_list_add_key(&list, BYTES("ac"));
    cr_assert(bytes_equal(buffer_bytes(&list.encoded), from_hex("00026162010163")));
    post_list_free(&list);
}

static void ignore_scan(void *, const struct post_scan *) {
}

static bool read_everything(struct bytes image, struct error *error) {
    struct guideposts tree;
    bool ok = guideposts_open_image(&tree, image, error);
    for (size_t i = 0; ok && i < tree.families.count; i++) {
        struct post_query query = {&tree, &tree.families.items[i], &(struct key_range){.from = {}}, 1, false};
        ok = guideposts_scans(&query, CUT_AT_POSTS, ignore_scan, nullptr, error);
    }
    guideposts_close(&tree);
    return ok;
}

Test(stats_tree, every_changed_or_missing_byte_is_noticed) {
    struct sample sample;
    make_sample(&sample, 2, LEAF_POSTS + 10);
    struct error error;
    assert_ok(read_everything(buffer_bytes(&sample.image), &error));
    size_t unnoticed = 0;
    for (size_t at = 0; at < sample.image.size; at++) {
        sample.image.data[at] ^= 0x10;
        unnoticed += read_everything(buffer_bytes(&sample.image), &error);
        sample.image.data[at] ^= 0x10;
        unnoticed += read_everything((struct bytes){sample.image.data, at}, &error) || error.status != STATUS_DAMAGED;
    }
    cr_assert_eq(unnoticed, 0);

    sample.image.data[HEADER_SIZE - 1] = 2;
    cr_assert(!read_everything(buffer_bytes(&sample.image), &error) && error.status == STATUS_REFUSED);
    assert_contains(error.message, "format version 2");
    free_sample(&sample);
}

/* The checksums are made right again, so the parsers meet the damage. */
Test(stats_tree, malformed_blocks_are_damage) {
    struct sample sample;
    make_sample(&sample, 3, LEAF_POSTS + 10);
    const struct post_family *family = guideposts_family(&sample.tree, BYTES("B"));
    uint64_t directory_size = load_be32(sample.image.data + sample.image.size - TRAILER_SIZE);
    struct block_place places[] = {{sample.tree.families.items[0].root.offset, sample.tree.families.items[0].root.size},
                                   {family->root.offset, family->root.size},
                                   {sample.image.size - TRAILER_SIZE - directory_size, directory_size}};
    struct buffer copy = {};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        size_t refused = 0;
        for (int round = 0; round < 300; round++) {
            buffer_set(&copy, buffer_bytes(&sample.image));
            struct bytes content = {copy.data + places[i].offset, places[i].size - CHECKSUM_SIZE};
            random_fill(&sample.random, copy.data + places[i].offset + random_below(&sample.random, content.size), 1);
            store_be32(copy.data + places[i].offset + content.size, block_checksum(content));
            struct error error = {.status = STATUS_DAMAGED};
            refused += !read_everything(buffer_bytes(&copy), &error);
            cr_assert_eq(error.status, STATUS_DAMAGED);
        }
        cr_assert_gt(refused, 10);
    }
    buffer_free(&copy);
    free_sample(&sample);
}
