/* The index rows that each data row implies now. */
#include "rebuild/run/wanted.h"
#include "rebuild/table/visibility.h"

struct deriving {
    struct pass *pass;
    table_pieces pieces;
    uint64_t size;
};

static bool derive_row(struct wanted_sink sink, struct maintainer_worker *maintainer, struct row *row,
                       struct key_range region, struct error *error) {
    struct pass *pass = sink.pass;
    int64_t newest = row_newest_timestamp(row);
    if (!row_keep_current(row, &pass->expiry, pass->horizon))
        wanted_note_doubtful_expiry(sink, row->key);
    if (!row->cells.count)
        return true;
    pass->workers[sink.worker].data_rows++;
    const struct index_rows *implied = maintainer_apply(maintainer, row, region);
    if (implied->faults.count)
        wanted_note_faults(sink, implied, row->key);
    vector_each (index_row, &implied->rows) {
        int64_t timestamp = index_row_time(&pass->members.items[index_row->index], row, newest);
        if (!wanted_add(sink, WANTED_ROW, index_row, timestamp, nullptr, 0, error))
            return false;
    }
    return true;
}

static bool derive_piece(void *context, size_t task, unsigned worker, struct error *error) {
    const struct deriving *deriving = context;
    struct wanted_sink sink = {deriving->pass, worker};
    const struct table_piece *piece = &deriving->pieces.items[task];
    struct table_cursor *cursor = nullptr;
    if (!table_cursor_open(sink.pass->data, piece, FAMILIES_DATA, &cursor, error))
        return false;
    struct maintainer_worker *maintainer = maintainer_worker_new(sink.pass->maintainer);
    struct key_range region = table_region(sink.pass->data, piece->region)->range;
    struct row *row = nullptr;
    enum step step;
    while ((step = table_cursor_next(cursor, &row, error)) == STEP_ITEM &&
           derive_row(sink, maintainer, row, region, error))
        continue;
    maintainer_worker_free(maintainer);
    table_cursor_close(cursor);
    sink.pass->workers[worker].bytes_read += piece->size;
    sorter_forecast(sink.pass->wanted, worker,
                    (double)sink.pass->workers[worker].bytes_read / (double)MAX(deriving->size, 1));
    progress_add(sink.pass->resources, piece->size);
    return step == STEP_END;
}

bool pass_derive(struct pass *pass, struct error *error) {
    struct deriving deriving = {.pass = pass};
    bool ok = table_load_edits(pass->data, error) && table_cut(pass->data, FAMILIES_DATA, &deriving.pieces, error);
    deriving.size = table_size(pass->data, FAMILIES_DATA);
    progress_begin(pass->resources, "reading the table", deriving.size);
    ok = ok && parallel_for(pass->resources->threads, deriving.pieces.count, derive_piece, &deriving, error);
    vector_free(&deriving.pieces);
    return ok;
}
