/* From a tally's spans to exact posts: Phoenix's count, region by region, skipping the spans that hold no post. */
#include "rebuild/stats/spans.h"

#include <inttypes.h>

struct family_count {
    struct row_total since_post;
    struct post_list posts;
};

struct resolving {
    struct post_tally *tally;
    const struct table *table;
    size_t *first_piece;           /* of each region, then the number of pieces */
    struct family_count *families; /* for each region in turn */
};

static bool refuse_size(const struct post_tally *tally, struct error *error) {
    return fail(error, STATUS_REFUSED,
                "a width of %" PRIu64 " bytes gives more guide posts than fit in memory; choose a larger width, or "
                "raise --memory",
                tally->rules->width);
}

static bool span_holds_post(const struct count_rules *rules, const struct span *span,
                            const struct family_count *counts) {
    for (size_t family = 0; rules->width && family < rules->families.count; family++)
        if (span->families[family].rows &&
            counts[family].since_post.bytes + span->families[family].bytes >= rules->width)
            return true;
    return false;
}

static void skip_span(const struct count_rules *rules, const struct span *span, struct family_count *counts) {
    for (size_t family = 0; family < rules->families.count; family++) {
        counts[family].since_post.rows += span->families[family].rows;
        counts[family].since_post.bytes += span->families[family].bytes;
    }
}

/* A post falls after the cell that fills the width, and the row's other cells go to the next. A row has at most one.
 * Returns the bytes counted. */
static uint64_t count_cells(uint64_t width, struct bytes key, struct family_run run, struct family_count *count) {
    uint64_t bytes = 0;
    bool posted = false;
    count->since_post.rows++;
    for (const struct cell *cell = run.start; cell < run.end; cell++) {
        uint64_t size = counted_size(key, cell);
        bytes += size;
        count->since_post.bytes += size;
        if (count->since_post.bytes >= width && !posted) {
            post_list_add(&count->posts, &(struct guide_post){key, count->since_post.rows, count->since_post.bytes});
            count->since_post = (struct row_total){};
            posted = true;
        }
    }
    return bytes;
}

static size_t size_of_posts(const struct count_rules *rules, const struct family_count *counts) {
    size_t size = 0;
    for (size_t family = 0; family < rules->families.count; family++)
        size += counts[family].posts.encoded.size;
    return size;
}

/* The cursor is at the span's first row, or before it with only rows between that do not count. */
static bool read_span(const struct resolving *resolving, struct counted_rows *rows, const struct span *span,
                      struct family_count *counts, struct error *error) {
    const struct count_rules *rules = resolving->tally->rules;
    size_t size_before = size_of_posts(rules, counts);
    struct row_total seen = {};
    struct row *row = nullptr;
    enum step step = STEP_ITEM;
    while (seen.rows < span->total.rows &&
           (step = counted_rows_next(resolving->tally, rows, &row, error)) == STEP_ITEM) {
        seen.rows += row->cells.count > 0;
        for (struct family_run run = {}; next_counted_run(rules, row, &run);)
            seen.bytes += count_cells(rules->width, row->key, run, &counts[run.family]);
    }
    if (step == STEP_FAILED)
        return false;
    if (seen.rows != span->total.rows || seen.bytes != span->total.bytes)
        return fail(error, STATUS_REFUSED, "the rows of %s differ from those that were counted for its guide posts",
                    table_name(resolving->table));
    return post_tally_reserve(resolving->tally, size_of_posts(rules, counts) - size_before) ||
           refuse_size(resolving->tally, error);
}

static bool go_to_span(const struct resolving *resolving, size_t piece, const struct span *span,
                       struct table_cursor **cursor, struct error *error) {
    if (*cursor)
        return table_cursor_seek(*cursor, span->first_key, error);
    struct table_piece rest = resolving->tally->pieces[piece];
    rest.range.from = span->first_key;
    return table_cursor_open(resolving->table, &rest, post_tally_families(resolving->tally), cursor, error);
}

static bool resolve_piece(const struct resolving *resolving, size_t piece, struct family_count *counts,
                          struct error *error) {
    const struct post_tally *tally = resolving->tally;
    struct counted_rows rows = {};
    bool ok = true;
    bool in_place = false;
    for (size_t at = 0; ok && at < tally->counted[piece].spans.count; at++) {
        const struct span *span = tally->counted[piece].spans.items[at];
        bool wanted = span_holds_post(tally->rules, span, counts);
        if (wanted)
            ok = (in_place || go_to_span(resolving, piece, span, &rows.cursor, error)) &&
                 read_span(resolving, &rows, span, counts, error);
        else
            skip_span(tally->rules, span, counts);
        in_place = wanted;
    }
    counted_rows_close(&rows);
    progress_add(tally->resources, tally->pieces[piece].size);
    return ok;
}

static bool resolve_region(void *context, size_t region, unsigned, struct error *error) {
    const struct resolving *resolving = context;
    struct family_count *counts = &resolving->families[region * resolving->tally->rules->families.count];
    for (size_t piece = resolving->first_piece[region]; piece < resolving->first_piece[region + 1]; piece++)
        if (!resolve_piece(resolving, piece, counts, error))
            return false;
    return true;
}

static void write_posts(const struct post_list *posts, struct guideposts_writer *writer) {
    struct buffer key = {};
    for (struct scanner scanner = scanner_of(buffer_bytes(&posts->encoded)); scanner_left(&scanner);) {
        struct guide_post post = scan_post(&scanner, &key);
        guideposts_writer_add(writer, &post);
    }
    buffer_free(&key);
}

bool post_tally_resolve(struct post_tally *tally, const struct table *table, struct guideposts_writer *writer,
                        struct error *error) {
    if (!post_tally_reserve(tally, 0))
        return refuse_size(tally, error);
    size_t family_count = tally->rules->families.count;
    struct resolving resolving = {tally, table, memory_zeroed(tally->region_count + 1, sizeof(size_t)),
                                  memory_zeroed(tally->region_count * family_count, sizeof(struct family_count))};
    uint64_t size = 0;
    for (size_t region = 0, piece = 0; region < tally->region_count; region++) {
        for (; piece < tally->piece_count && tally->pieces[piece].region == region; piece++)
            size += tally->pieces[piece].size;
        resolving.first_piece[region + 1] = piece;
    }
    progress_begin(tally->resources, "placing guide posts", size);
    bool ok = parallel_for(tally->resources->threads, tally->region_count, resolve_region, &resolving, error);

    for (size_t family = 0; family < family_count; family++) {
        guideposts_writer_family(writer, tally->rules->families.items[family].name, tally->rules->width);
        for (size_t region = 0; region < tally->region_count; region++) {
            struct post_list *posts = &resolving.families[region * family_count + family].posts;
            if (ok)
                write_posts(posts, writer);
            post_list_free(posts);
        }
    }
    free(resolving.first_piece);
    free(resolving.families);
    return ok;
}

bool post_tally_needs_table(const struct post_tally *tally) {
    struct row_total *totals = post_tally_region_totals(tally);
    bool possible = false;
    for (size_t region = 0; region < tally->region_count; region++)
        possible |= tally->rules->width && totals[region].bytes >= tally->rules->width;
    free(totals);
    return possible;
}
