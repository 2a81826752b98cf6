/* A guide-post file, in which "CRC!" stands for the checksum of each block. */
#include "formats/guideposts/estimate.h"
#include "formats/guideposts/format.h"
#include "rebuild/stats/layout.h"
#include "tests/fuzz/targets/targets.h"

static struct bytes with_checksums(struct bytes input) {
    uint8_t *file = fuzz_copy(input);
    for (size_t at = HEADER_SIZE; at < input.size;) {
        uint8_t *mark = memmem(file + at, input.size - at, "CRC!", CHECKSUM_SIZE);
        if (!mark)
            break;
        store_be32(mark, block_checksum((struct bytes){file + at, (size_t)(mark - file) - at}));
        at = (size_t)(mark - file) + CHECKSUM_SIZE;
    }
    return (struct bytes){file, input.size};
}

static void touch_scan(void *context, const struct post_scan *scan) {
    require(scan->region < ((const struct guideposts *)context)->regions.count);
    fuzz_touch(scan->range.from);
    fuzz_touch(scan->range.to);
}

static bool query_family(struct guideposts *posts, const struct post_family *family, struct error *error) {
    const struct key_range ranges[] = {
        {BYTES(""), BYTES("\2")}, {BYTES("a"), BYTES("\x80\0\0\7")}, {BYTES("\x81"), {}}};
    static const struct key_range everything;
    const struct post_query queries[] = {{posts, family, &everything, 1, false},
                                         {posts, family, &ranges[1], 1, false},
                                         {posts, family, ranges, COUNT_OF(ranges), true}};
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        if (!guideposts_estimate(&queries[i], &(struct post_sum){}, error) ||
            !guideposts_scans(&queries[i], i == 1 ? CUT_AT_REGIONS : CUT_AT_POSTS, touch_scan, posts, error))
            return false;
    return true;
}

static void make_bounds(const struct guideposts *posts) {
    const struct bytes literals[] = {BYTES("7"), BYTES("a"), BYTES("2024-01-31")};
    const struct key_layout *layout;
    struct key_bounds bounds = {};
    struct error error;
    if (key_layout_find(posts, nullptr, &fuzz_arena, &layout, &error) && layout)
        for (size_t count = 0; count <= COUNT_OF(literals); count++)
            (void)key_form_bounds(&layout->form, literals, count, count == 2, &bounds, &error);
    buffer_free(&bounds.from);
    buffer_free(&bounds.to);
}

bool fuzz_guideposts(struct bytes input) {
    struct guideposts posts = {};
    struct error error;
    bool ok = guideposts_open_image(&posts, with_checksums(input), &error);
    if (ok)
        make_bounds(&posts);
    for (size_t i = 0; ok && i < posts.families.count; i++)
        ok = query_family(&posts, &posts.families.items[i], &error);
    guideposts_close(&posts);
    return ok || fuzz_rejected(&error);
}
