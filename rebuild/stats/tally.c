#include "rebuild/stats/spans.h"

/* Finding a post re-reads one span, and costs a seek that decodes more than the smallest span holds. */
enum { SPANS_PER_WIDTH = 64, SMALLEST_SPAN = 8 << 10 };
/* Posts are held up to three times over: by region, as a tree, and while a buffer grows. */
enum { SHARE_OF_MEMORY = 4 };

struct post_tally *post_tally_new(const struct count_rules *rules, const struct table_piece *pieces, size_t piece_count,
                                  size_t region_count, const struct resources *resources) {
    struct post_tally *tally = memory_apart(1, sizeof *tally);
    tally->rules = rules;
    tally->resources = resources;
    tally->pieces = pieces;
    tally->piece_count = piece_count;
    tally->region_count = region_count;
    tally->counted = memory_apart(piece_count, sizeof *tally->counted);
    tally->span_bytes = rules->width ? MAX(rules->width / SPANS_PER_WIDTH, SMALLEST_SPAN) : UINT64_MAX;
    return tally;
}

void post_tally_free(struct post_tally *tally) {
    for (size_t piece = 0; tally && piece < tally->piece_count; piece++) {
        vector_free(&tally->counted[piece].spans);
        arena_free(&tally->counted[piece].arena);
    }
    if (tally)
        free(tally->counted);
    free(tally);
}

bool post_tally_reserve(struct post_tally *tally, size_t size) {
    return atomic_fetch_add(&tally->memory_used, size) + size <= tally->resources->memory / SHARE_OF_MEMORY;
}

enum family_choice post_tally_families(const struct post_tally *tally) {
    unsigned choice = 0;
    vector_each (family, &tally->rules->families)
        choice |= family_is_local_index(family->name) ? FAMILIES_LOCAL_INDEX : FAMILIES_DATA;
    return choice ? (enum family_choice)choice : FAMILIES_DATA;
}

/* Once memory is spent, a piece's last span takes all its other rows, and resolving refuses. */
[[gnu::noinline]] static struct span *add_span(struct post_tally *tally, struct piece_tally *piece, struct bytes key) {
    struct span *last = piece->last;
    size_t size = sizeof(struct span) + tally->rules->families.count * sizeof(struct row_total);
    if (!post_tally_reserve(tally, sizeof(struct span *) + size + key.size) && last)
        return last;
    struct span *span = arena_array(&piece->arena, 1, size);
    span->first_key = arena_copy(&piece->arena, key);
    *vector_add(&piece->spans) = piece->last = span;
    return span;
}

static inline void add_counted(struct post_tally *tally, size_t piece, const struct row *row) {
    if (!row->cells.count)
        return;
    struct span *span = tally->counted[piece].last;
    if (!span || span->total.bytes >= tally->span_bytes)
        span = add_span(tally, &tally->counted[piece], row->key);
    span->total.rows++;
    for (struct family_run run = {}; next_counted_run(tally->rules, row, &run);) {
        uint64_t bytes = 0;
        for (const struct cell *cell = run.start; cell < run.end; cell++)
            bytes += counted_size(row->key, cell);
        span->families[run.family].rows++;
        span->families[run.family].bytes += bytes;
        span->total.bytes += bytes;
    }
}

void post_tally_add(struct post_tally *tally, size_t piece, struct row *row) {
    count_rules_apply(tally->rules, row);
    add_counted(tally, piece, row);
}

enum step counted_rows_next(struct post_tally *tally, struct counted_rows *rows, struct row **row,
                            struct error *error) {
    enum step step = table_cursor_next(rows->cursor, row, error);
    if (step != STEP_ITEM || count_rules_apply(tally->rules, *row))
        return step;
    if (!tally->repair)
        tally->unverified++;
    else if (read_repair_row(tally->repair, &rows->room, *row, error))
        count_rules_apply(tally->rules, *row);
    else
        return STEP_FAILED;
    return STEP_ITEM;
}

void counted_rows_close(struct counted_rows *rows) {
    table_cursor_close(rows->cursor);
    repair_room_free(&rows->room);
}

uint64_t post_tally_unverified(const struct post_tally *tally) {
    return tally->unverified;
}

struct reading {
    struct post_tally *tally;
    const struct table *table;
};

static bool read_piece(void *context, size_t piece, unsigned, struct error *error) {
    const struct reading *reading = context;
    struct post_tally *tally = reading->tally;
    struct counted_rows rows = {};
    if (!table_cursor_open(reading->table, &tally->pieces[piece], post_tally_families(tally), &rows.cursor, error))
        return false;
    struct row *row = nullptr;
    enum step step;
    while ((step = counted_rows_next(tally, &rows, &row, error)) == STEP_ITEM)
        add_counted(tally, piece, row);
    counted_rows_close(&rows);
    progress_add(tally->resources, tally->pieces[piece].size);
    return step == STEP_END;
}

bool post_tally_read(struct post_tally *tally, const struct table *table, const struct read_repair *repair,
                     struct error *error) {
    tally->repair = repair;
    uint64_t size = 0;
    for (size_t piece = 0; piece < tally->piece_count; piece++)
        size += tally->pieces[piece].size;
    progress_begin(tally->resources, "counting guide posts", size);
    struct reading reading = {tally, table};
    return parallel_for(tally->resources->threads, tally->piece_count, read_piece, &reading, error);
}

struct row_total *post_tally_region_totals(const struct post_tally *tally) {
    struct row_total *totals = memory_zeroed(tally->region_count, sizeof *totals);
    for (size_t piece = 0; piece < tally->piece_count; piece++) {
        vector_each (span, &tally->counted[piece].spans) {
            totals[tally->pieces[piece].region].rows += (*span)->total.rows;
            totals[tally->pieces[piece].region].bytes += (*span)->total.bytes;
        }
    }
    return totals;
}
