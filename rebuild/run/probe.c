#include "rebuild/run/probe.h"

#include "rebuild/table/history.h"
#include "rebuild/table/visibility.h"

/* Each probe costs a block of the index, and each piece one of the table. */
enum { SAMPLED_PIECES = 6, PROBES_PER_INDEX = 18, BYTES_PER_PIECE = 48 << 10 };

/* How many more of each kind one index needs. */
struct quota {
    unsigned present, unhidden;
};

/* Rows from before this time must be in our copy of the index. */
static int64_t indexed_until(const struct pass *pass, const struct member *member) {
    const struct index_job *job = member->job;
    int64_t failure = index_failure_time(job->index);
    int64_t until = MIN(job->window_start, failure ? failure : INT64_MAX);
    const struct table *index = pass->targets.items[member->lane].table;
    if (job->index->state && (!job->maintained || !failure))
        until = MIN(until, job->index->state_time);
    return cluster_until(pass->cluster) ? until : MIN(until, table_complete_until(index));
}

static bool probe_row(struct wanted_sink sink, const struct index_rows *implied, const struct row *history,
                      struct quota *quotas, struct error *error) {
    int64_t timestamp = row_newest_timestamp(history);
    bool touched = row_is_touched(history);
    vector_each (row, &implied->rows) {
        const struct member *member = &sink.pass->members.items[row->index];
        unsigned *left = touched ? &quotas[row->index].unhidden : &quotas[row->index].present;
        if (!*left || !target_is_readable(&sink.pass->targets.items[member->lane]) ||
            (!touched && timestamp >= indexed_until(sink.pass, member)))
            continue;
        --*left;
        if (!wanted_add(sink, touched ? WANTED_UNHIDDEN : WANTED_PRESENT, row, timestamp, nullptr, 0, error))
            return false;
    }
    return true;
}

bool probe_piece(struct wanted_sink sink, const table_pieces *pieces, size_t number, struct error *error) {
    const struct pass *pass = sink.pass;
    size_t count = pieces->count * pass->share.count;
    size_t place = pieces->count * pass->share.number + number;
    size_t sampled = MIN(count, SAMPLED_PIECES);
    /* The last piece is one of them: a build that was cut short lacks it. */
    if (place * sampled / count == (place + 1) * sampled / count)
        return true;
    const struct table_piece *piece = &pieces->items[number];
    struct table_cursor *cursor = nullptr;
    if (!table_history_open(pass->data, piece, HISTORY_OF_EVERY_ROW, &cursor, error))
        return false;
    struct maintainer_worker *maintainer = maintainer_worker_new(pass->maintainer);
    struct quota *quotas = memory_zeroed(pass->members.count, sizeof *quotas);
    for (size_t i = 0; i < pass->members.count; i++)
        quotas[i] = (struct quota){(unsigned)(PROBES_PER_INDEX / sampled), (unsigned)(SAMPLED_PIECES / sampled)};

    struct key_range region = table_region(pass->data, piece->region)->range;
    struct row state = {};
    struct row *row = nullptr;
    enum step step = STEP_ITEM;
    for (size_t seen = 0;
         seen < BYTES_PER_PIECE && step == STEP_ITEM && (step = table_cursor_next(cursor, &row, error)) == STEP_ITEM;) {
        vector_each (cell, &row->cells)
            seen += row->key.size + cell->qualifier.size + cell->value.size + sizeof cell->timestamp;
        row_copy_current(&state, row, &pass->expiry, pass->horizon);
        /* Where cells expire one by one, a row's key drifts from the one that was indexed. */
        bool drifts = pass->expiry.families.count && !pass->expiry.row_family.size;
        if (state.cells.count && !(drifts && state.cells.count != row->cells.count) &&
            !probe_row(sink, maintainer_apply(maintainer, &state, region), row, quotas, error))
            step = STEP_FAILED;
    }
    vector_free(&state.cells);
    free(quotas);
    maintainer_worker_free(maintainer);
    table_cursor_close(cursor);
    return step != STEP_FAILED;
}
