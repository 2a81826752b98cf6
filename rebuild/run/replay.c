/* For each row written in the window, the index may hold the entry of any state that the row has been in since just
 * before it. The entry of its present state is written, and every other is deleted, as of the write that ended it. */
#include "rebuild/run/probe.h"
#include "rebuild/run/timeline.h"
#include "rebuild/table/history.h"
#include "rebuild/table/visibility.h"

/* Each state of a row costs as much as it has cells, so a row that keeps gaining columns costs their square. Its
 * states may hold this many cells in all: a constant, and so many for each cell of its history. */
enum { WORK_PER_ROW = 1 << 26, WORK_PER_CELL = 64 };

struct replaying {
    struct pass *pass;
    table_pieces pieces;
    bool has_immutable;
    int64_t since;
    int64_t legacy_until; /* the latest that any member gives below */
};

/* What the past adds to one of the present index rows. */
struct present_row {
    bool left;         /* the row has had other states since it last had this key */
    int64_t hidden_to; /* the index may hold a marker on the key up to this time */
    VECTOR(struct index_cell) lost_columns;
};

/* One thread's state. */
struct replayer {
    struct wanted_sink sink;
    const struct replaying *replaying;
    bool swept; /* the row at hand */
    size_t work_left;
    struct key_range region;
    struct maintainer_worker *for_present, *for_past;
    struct row present_state, past_state;
    const struct index_rows *present;
    VECTOR(struct present_row) notes; /* by position in `present`; the count is how many were ever made */
    struct timeline timeline;
    struct arena arena;
};

/* Up to when Phoenix's legacy builder, with its faults, may have maintained the index. */
static int64_t legacy_until(const struct member *member) {
    if (member->shape->has_status)
        return INT64_MIN;
    return member->job->maintained ? INT64_MAX : member->job->index->state_time;
}

static bool may_have_revived_values(const struct row *row, int64_t until) {
    if (until == INT64_MIN || bytes_equal(row->cells.items[0].family, vector_last(&row->cells)->family))
        return false;
    int64_t deleted = INT64_MAX;
    vector_each (cell, &row->cells)
        deleted = cell->type == CELL_DELETE_FAMILY ? MIN(deleted, cell->timestamp) : deleted;
    vector_each (cell, &row->cells) {
        if ((cell->origin & ORIGIN_IN_WINDOW) && cell->timestamp > deleted && cell->timestamp <= until)
            return true;
    }
    return false;
}

static bool add_swept_row(struct wanted_sink sink, struct bytes key, struct error *error) {
    uint8_t *end = sorter_begin(sink.pass->wanted, sink.worker, pass_swept_lane(sink.pass), key, 0, error);
    if (end)
        sorter_end(sink.pass->wanted, sink.worker, end);
    return end != nullptr;
}

/* A write backdated to before the window may lose to index cells whose cause has been compacted away. */
static unsigned doubt_of(const struct replayer *replayer, int64_t timestamp) {
    return replayer->swept || timestamp < replayer->replaying->since ? WANTED_DOUBTFUL : 0;
}

static int compare_columns(const void *a, const void *b) {
    const struct index_cell *first = a;
    const struct index_cell *second = b;
    return first->family != second->family ? COMPARE(first->family, second->family)
                                           : bytes_compare(first->qualifier, second->qualifier);
}

static bool has_column(const struct index_cell *cells, size_t count, const struct index_cell *cell) {
    return count && bsearch(cell, cells, count, sizeof *cell, compare_columns);
}

static void note_lost_columns(struct replayer *replayer, const struct index_row *past, size_t position) {
    const struct index_row *present = &replayer->present->rows.items[position];
    struct present_row *notes = &replayer->notes.items[position];
    size_t known = notes->lost_columns.count;
    for (size_t i = 0; i < past->cell_count; i++) {
        const struct index_cell *cell = &past->cells[i];
        if ((i < present->cell_count && !compare_columns(cell, &present->cells[i])) ||
            has_column(present->cells, present->cell_count, cell) || has_column(notes->lost_columns.items, known, cell))
            continue;
        *vector_add(&notes->lost_columns) =
            (struct index_cell){.family = cell->family, .qualifier = arena_copy(&replayer->arena, cell->qualifier)};
    }
    if (notes->lost_columns.count > known)
        vector_sort(&notes->lost_columns, compare_columns);
}

static size_t find_present(const struct replayer *replayer, const struct index_row *past, size_t guess) {
    const struct index_rows *present = replayer->present;
    for (size_t i = 0; i < present->rows.count; i++) {
        size_t position = guess + i - (guess + i >= present->rows.count ? present->rows.count : 0);
        if (position < present->rows.count && present->rows.items[position].index == past->index &&
            bytes_equal(present->rows.items[position].key, past->key))
            return position;
    }
    return SIZE_MAX;
}

/* Takes a state that lasted from `began` until a write at `ended`. Live maintenance put a marker on every key that the
 * state lacks, as it began. */
static bool retire_state(struct replayer *replayer, const struct row *cells, int64_t began, int64_t ended,
                         struct error *error) {
    if (cells->cells.count > replayer->work_left)
        return fail(error, STATUS_REFUSED,
                    "a row has so many columns and so many writes in the window that it is above replay's limit");
    replayer->work_left -= cells->cells.count;
    vector_each (notes, &replayer->notes)
        notes->left = true;
    row_copy_state(&replayer->past_state, cells, &replayer->sink.pass->expiry, began);
    if (replayer->past_state.cells.count) {
        const struct index_rows *past = maintainer_apply(replayer->for_past, &replayer->past_state, replayer->region);
        for (size_t i = 0; i < past->rows.count; i++) {
            size_t position = find_present(replayer, &past->rows.items[i], MIN(i, replayer->present->rows.count));
            if (position != SIZE_MAX) {
                const struct member *member = &replayer->sink.pass->members.items[past->rows.items[i].index];
                struct present_row *notes = &replayer->notes.items[position];
                notes->left = false;
                /* The legacy builder deletes a key whose source changed, even if the key did not. */
                if (member->shape->has_computed_key && ended <= legacy_until(member))
                    notes->hidden_to = MAX(notes->hidden_to, ended);
                /* Up to 5.2.1, a consistent index keeps the values that the row lost before the window, of which a
                 * compacted history has no trace. From 5.2.2, Phoenix writes these markers itself. */
                struct index_row widest = {.cells = member->shape->columns, .cell_count = member->shape->column_count};
                bool inherits = member->shape->has_status && began < replayer->replaying->since;
                note_lost_columns(replayer, inherits ? &widest : &past->rows.items[i], position);
            } else if (!wanted_add(replayer->sink, WANTED_STALE | doubt_of(replayer, ended), &past->rows.items[i],
                                   ended, nullptr, 0, error)) {
                return false;
            }
        }
    }
    vector_each (notes, &replayer->notes) {
        if (notes->left)
            notes->hidden_to = MAX(notes->hidden_to, began);
    }
    return true;
}

/* Sets `backdated` if the timestamps did not rise with the arrivals. */
static bool retire_by_arrival(struct replayer *replayer, const struct row *row, int64_t newest, bool *backdated,
                              struct error *error) {
    struct timeline *timeline = &replayer->timeline;
    timeline_start(timeline, row, BY_ARRIVAL);
    while (timeline_advance(timeline)) {
        int64_t ended = MAX(timeline->past_newest, timeline->step_newest);
        *backdated = *backdated || timeline->step_oldest < ended;
        if (timeline->past.cells.count && !retire_state(replayer, &timeline->past, timeline->past_newest, ended, error))
            return false;
        /* The client of an immutable table builds index rows from each write alone. */
        if (replayer->replaying->has_immutable && timeline->past.cells.count &&
            !retire_state(replayer, &timeline->step, INT64_MIN, newest, error))
            return false;
    }
    return true;
}

static bool retire_by_timestamp(struct replayer *replayer, const struct row *row, int64_t newest, struct error *error) {
    struct timeline *timeline = &replayer->timeline;
    timeline_start(timeline, row, BY_TIMESTAMP);
    while (timeline_advance(timeline)) {
        if (timeline->past.cells.count &&
            !retire_state(replayer, &timeline->past, timeline->past_newest, newest, error))
            return false;
    }
    return true;
}

static void find_present_rows(struct replayer *replayer, const struct row *row) {
    static const struct index_rows none;
    const struct pass *pass = replayer->sink.pass;
    struct row *state = &replayer->present_state;
    if (!row_copy_current(state, row, &pass->expiry, pass->horizon))
        wanted_note_doubtful_expiry(replayer->sink, row->key);
    replayer->present = state->cells.count ? maintainer_apply(replayer->for_present, state, replayer->region) : &none;
    if (replayer->present->faults.count)
        wanted_note_faults(replayer->sink, replayer->present, row->key);
    while (replayer->notes.count < replayer->present->rows.count)
        *vector_add(&replayer->notes) = (struct present_row){};
    vector_each (notes, &replayer->notes) {
        notes->hidden_to = INT64_MIN;
        notes->lost_columns.count = 0;
    }
    if (replayer->arena.chunks)
        arena_reset(&replayer->arena);
}

static bool replay_row(struct replayer *replayer, const struct row *row, struct error *error) {
    struct pass *pass = replayer->sink.pass;
    int64_t newest = INT64_MIN;
    int64_t timestamp = INT64_MIN; /* as a scan of the table would give it */
    bool uneven = pass->expiry.families.count;
    vector_each (cell, &row->cells) {
        newest = MAX(newest, cell->timestamp);
        timestamp = cell->origin & ORIGIN_SUPERSEDED ? timestamp : MAX(timestamp, cell->timestamp);
        uneven |= (cell->origin & ORIGIN_SUPERSEDED) || cell->tags_size;
    }
    pass->workers[replayer->sink.worker].data_rows++;
    sorter_share(pass->wanted, replayer->sink.worker, row_memory(row));
    replayer->work_left = WORK_PER_ROW + WORK_PER_CELL * row->cells.count;
    find_present_rows(replayer, row);

    replayer->swept = may_have_revived_values(row, replayer->replaying->legacy_until);
    if (replayer->swept && !add_swept_row(replayer->sink, row->key, error))
        return false;

    bool backdated = false;
    /* The last state is the present one, unless cells have since expired or been compacted away. */
    if (!retire_by_arrival(replayer, row, newest, &backdated, error) ||
        (backdated && !retire_by_timestamp(replayer, row, newest, error)) ||
        (uneven && !retire_state(replayer, row, newest, newest, error)))
        return false;

    for (size_t i = 0; i < replayer->present->rows.count; i++) {
        const struct present_row *notes = &replayer->notes.items[i];
        const struct index_row *present = &replayer->present->rows.items[i];
        int64_t written = index_row_time(&pass->members.items[present->index], &replayer->present_state, timestamp);
        bool may_lose = written < timestamp || notes->hidden_to >= written;
        if (!wanted_add(replayer->sink, WANTED_ROW | (may_lose ? WANTED_DOUBTFUL : doubt_of(replayer, written)),
                        present, written, notes->lost_columns.items, notes->lost_columns.count, error))
            return false;
    }
    return true;
}

static void replayer_free(struct replayer *replayer) {
    maintainer_worker_free(replayer->for_present);
    maintainer_worker_free(replayer->for_past);
    vector_free(&replayer->present_state.cells);
    vector_free(&replayer->past_state.cells);
    vector_each (notes, &replayer->notes)
        vector_free(&notes->lost_columns);
    vector_free(&replayer->notes);
    timeline_free(&replayer->timeline);
    arena_free(&replayer->arena);
}

static bool replay_piece(void *context, size_t task, unsigned worker, struct error *error) {
    const struct replaying *replaying = context;
    struct pass *pass = replaying->pass;
    const struct table_piece *piece = &replaying->pieces.items[task];
    struct wanted_sink sink = {pass, worker};
    struct table_cursor *cursor = nullptr;
    if (!probe_piece(sink, &replaying->pieces, task, error) ||
        !table_history_open(pass->data, piece, HISTORY_OF_TOUCHED_ROWS, &cursor, error))
        return false;
    struct replayer replayer = {
        .sink = sink,
        .replaying = replaying,
        .region = table_region(pass->data, piece->region)->range,
        .for_present = maintainer_worker_new(pass->maintainer),
        .for_past = maintainer_worker_new(pass->maintainer),
    };
    struct row *row = nullptr;
    enum step step;
    while ((step = table_cursor_next(cursor, &row, error)) == STEP_ITEM && replay_row(&replayer, row, error))
        continue;
    replayer_free(&replayer);
    table_cursor_close(cursor);
    progress_add(pass->resources, piece->size);
    return step == STEP_END;
}

static int64_t window_start(const struct pass *pass) {
    int64_t since = INT64_MAX;
    vector_each (member, &pass->members)
        since = MIN(since, member->job->window_start);
    return since;
}

bool pass_prove_history(struct pass *pass, struct error *error) {
    int64_t until = cluster_until(pass->cluster);
    struct history_facts facts;
    return table_prove_history(pass->data, (struct time_window){window_start(pass), until ? until : INT64_MAX}, &facts,
                               error);
}

bool pass_replay(struct pass *pass, struct error *error) {
    struct replaying replaying = {.pass = pass, .since = window_start(pass), .legacy_until = INT64_MIN};
    vector_each (member, &pass->members) {
        replaying.has_immutable |= member->job->index->immutable;
        replaying.legacy_until = MAX(replaying.legacy_until, legacy_until(member));
    }
    bool ok = table_cut(pass->data, FAMILIES_DATA, &replaying.pieces, error);
    progress_begin(pass->resources, "replaying", table_size(pass->data, FAMILIES_DATA));
    ok = ok && parallel_for(pass->resources->threads, replaying.pieces.count, replay_piece, &replaying, error);
    vector_free(&replaying.pieces);
    return ok;
}
