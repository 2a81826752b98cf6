#include "formats/guideposts/estimate.h"

/* Consecutive posts, as the sums of all the posts before their first and before their end. */
struct post_run {
    struct post_sum start, end;
};

/* Goes through a query's ranges in order. */
struct walk {
    const struct post_query *query;
    struct post_cursor cursor;
    struct post_run run; /* what the current range adds to those before it */
};

/* Gathers the parts of ranges that lie in one chunk into a scan. */
struct scan_builder {
    scan_visitor *visit;
    void *context;
    bool pending;
    size_t region;
    uint64_t chunk; /* the number of the post that closes it */
    struct buffer from, to;
    struct post_sum estimate;
};

static int compare_starts(const void *a, const void *b) {
    return bytes_compare(((const struct key_range *)a)->from, ((const struct key_range *)b)->from);
}

void key_ranges_unite(key_ranges *ranges) {
    vector_sort(ranges, compare_starts);
    size_t kept = 0;
    vector_each (range, ranges) {
        if (!key_range_ends_after(*range, range->from))
            continue;
        struct key_range *last = kept ? &ranges->items[kept - 1] : nullptr;
        if (!last || (last->to.size && bytes_compare(last->to, range->from) < 0))
            ranges->items[kept++] = *range;
        else if (last->to.size && key_range_ends_after(*range, last->to))
            last->to = range->to;
    }
    ranges->count = kept;
}

static struct post_sum later(struct post_sum a, struct post_sum b) {
    return a.posts >= b.posts ? a : b;
}

static struct post_sum earlier(struct post_sum a, struct post_sum b) {
    return a.posts <= b.posts ? a : b;
}

static size_t region_of(const struct guideposts *posts, struct bytes key) {
    size_t low = 0;
    for (size_t high = posts->regions.count - 1; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (key_range_ends_after(posts->regions.items[middle], key))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static struct post_sum sum_through(const struct post_cursor *cursor) {
    return post_sum_with(cursor->before, &cursor->post);
}

static bool find_run_start(struct walk *walk, size_t range, struct post_sum *start, struct error *error) {
    struct bytes from = walk->query->ranges[range].from;
    struct post_cursor *cursor = &walk->cursor;
    *start = (struct post_sum){};
    if (!from.size)
        return true;
    if (!post_cursor_seek(cursor, from, error))
        return false;
    bool is_start_key = !range && !walk->query->repeated;
    bool closes_earlier_chunk = !cursor->at_end && bytes_equal(cursor->post.key, from);
    *start = closes_earlier_chunk && !is_start_key ? sum_through(cursor) : cursor->before;
    return true;
}

static bool find_run_end(struct walk *walk, size_t range, struct post_sum *end, struct error *error) {
    const struct post_query *query = walk->query;
    struct bytes to = query->ranges[range].to;
    struct post_cursor *cursor = &walk->cursor;
    *end = query->family->total;
    if (!to.size)
        return true;
    if (!post_cursor_seek(cursor, to, error))
        return false;
    struct key_range region = query->posts->regions.items[region_of(query->posts, to)];
    bool closes_last_chunk =
        !cursor->at_end && !bytes_equal(region.from, to) && key_range_ends_after(region, cursor->post.key) &&
        (query->repeated || key_range_ends_after(query->ranges[query->range_count - 1], cursor->post.key));
    *end = closes_last_chunk ? sum_through(cursor) : cursor->before;
    return true;
}

static bool walk_to(struct walk *walk, size_t range, struct error *error) {
    struct post_run run;
    if (!find_run_start(walk, range, &run.start, error) || !find_run_end(walk, range, &run.end, error))
        return false;
    walk->run.start = later(run.start, walk->run.end);
    walk->run.end = later(run.end, walk->run.start);
    return true;
}

/* Takes from the current run the posts that lie before `limit`. */
static struct post_sum take_posts(struct walk *walk, struct post_sum limit) {
    struct post_sum start = walk->run.start;
    walk->run.start = later(start, earlier(limit, walk->run.end));
    return post_sum_minus(walk->run.start, start);
}

bool guideposts_estimate(const struct post_query *query, struct post_sum *estimate, struct error *error) {
    struct walk walk = {.query = query};
    post_cursor_open(&walk.cursor, query->posts, query->family);
    *estimate = (struct post_sum){};
    bool ok = true;
    for (size_t range = 0; ok && range < query->range_count; range++) {
        ok = walk_to(&walk, range, error);
        *estimate = post_sum_plus(*estimate, take_posts(&walk, walk.run.end));
    }
    post_cursor_close(&walk.cursor);
    return ok;
}

static void flush_scan(struct scan_builder *builder) {
    struct key_range range = {buffer_bytes(&builder->from), buffer_bytes(&builder->to)};
    if (builder->pending)
        builder->visit(builder->context, &(struct post_scan){builder->region, range, builder->estimate});
    builder->pending = false;
}

static void add_part(struct scan_builder *builder, size_t region, uint64_t chunk, struct key_range part,
                     struct post_sum estimate) {
    if (!builder->pending || builder->region != region || builder->chunk != chunk) {
        flush_scan(builder);
        builder->pending = true;
        builder->region = region;
        builder->chunk = chunk;
        builder->estimate = (struct post_sum){};
        buffer_set(&builder->from, part.from);
    }
    buffer_set(&builder->to, part.to);
    builder->estimate = post_sum_plus(builder->estimate, estimate);
}

static bool cut_at_posts(struct walk *walk, struct scan_builder *builder, size_t region, struct key_range part,
                         struct error *error) {
    struct post_cursor *cursor = &walk->cursor;
    if (!post_cursor_seek(cursor, part.from, error))
        return false;
    if (!cursor->at_end && bytes_equal(cursor->post.key, part.from) && !post_cursor_advance(cursor, error))
        return false;
    while (!cursor->at_end && key_range_ends_after(part, cursor->post.key)) {
        add_part(builder, region, cursor->before.posts, (struct key_range){part.from, cursor->post.key},
                 take_posts(walk, sum_through(cursor)));
        part.from = buffer_bytes(&builder->to);
        if (!post_cursor_advance(cursor, error))
            return false;
    }
    add_part(builder, region, cursor->before.posts, part,
             take_posts(walk, walk->query->family->before_region[region + 1]));
    return true;
}

static bool cut_range(struct walk *walk, struct scan_builder *builder, struct key_range range, enum scan_cut cut,
                      struct error *error) {
    const struct guideposts *posts = walk->query->posts;
    for (size_t region = region_of(posts, range.from); region < posts->regions.count; region++) {
        if (!key_range_ends_after(range, posts->regions.items[region].from))
            break;
        struct key_range part = key_ranges_shared(posts->regions.items[region], range);
        if (cut == CUT_AT_REGIONS)
            add_part(builder, region, 0, part, take_posts(walk, walk->query->family->before_region[region + 1]));
        else if (!cut_at_posts(walk, builder, region, part, error))
            return false;
    }
    return true;
}

bool guideposts_scans(const struct post_query *query, enum scan_cut cut, scan_visitor *visit, void *context,
                      struct error *error) {
    struct walk walk = {.query = query};
    struct scan_builder builder = {.visit = visit, .context = context};
    post_cursor_open(&walk.cursor, query->posts, query->family);
    bool ok = true;
    for (size_t range = 0; ok && range < query->range_count; range++)
        ok = walk_to(&walk, range, error) && cut_range(&walk, &builder, query->ranges[range], cut, error);
    if (ok)
        flush_scan(&builder);
    post_cursor_close(&walk.cursor);
    buffer_free(&builder.from);
    buffer_free(&builder.to);
    return ok;
}
