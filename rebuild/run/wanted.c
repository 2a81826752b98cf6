#include "rebuild/run/wanted.h"

#include "formats/base/varint.h"

enum cell_form {
    FORM_FIXED,   /* the number is one of the shape's columns */
    FORM_VALUE,   /* likewise, and a value follows */
    FORM_PUT,     /* the number is a family; a qualifier and a value follow */
    FORM_DELETED, /* likewise */
    FORMS
};

static void refuse_row(struct wanted_sink sink, uint32_t member, const char *what, struct bytes key, const char *fault,
                       const char *reason) {
    enum { SHOWN_BYTES = 200 };
    struct worker *worker = &sink.pass->workers[sink.worker];
    if (worker->tallies[member].refusal)
        return;
    struct buffer text = {};
    buffer_add_escaped(&text, (struct bytes){key.data, MIN(key.size, SHOWN_BYTES)});
    worker->tallies[member].refusal =
        arena_printf(&worker->arena, "%s '%s' %s: %s; correct or delete that row of %s", what, buffer_text(&text),
                     fault, reason, table_name(sink.pass->data));
    buffer_free(&text);
}

void wanted_note_faults(struct wanted_sink sink, const struct index_rows *rows, struct bytes data_key) {
    vector_each (fault, &rows->faults)
        refuse_row(sink, fault->index, "the index row for", data_key, "cannot be written", fault->reason);
}

void wanted_note_doubtful_expiry(struct wanted_sink sink, struct bytes data_key) {
    for (uint32_t member = 0; member < sink.pass->members.count; member++)
        refuse_row(sink, member, "the row", data_key, "needs an UPSERT of all its columns",
                   "a delete marker keeps its old values alive in Phoenix 5.2.1 but not in 5.2.2, and the catalog does "
                   "not tell those apart");
}

static size_t room_for(const struct index_cell *cells, size_t count) {
    size_t room = 0;
    for (size_t i = 0; i < count; i++)
        room += 3 * (size_t)VARINT_MAX_SIZE + cells[i].qualifier.size + cells[i].value.size;
    return room;
}

static inline uint8_t *store_cells(uint8_t *to, const struct index_shape *shape, const struct index_cell *cells,
                                   size_t count, enum cell_form spelt_out) {
    for (size_t i = 0; i < count; i++) {
        const struct index_cell *cell = &cells[i];
        if (!cell->column || spelt_out == FORM_DELETED) {
            to = varint_store(to, (uint64_t)cell->family * FORMS + spelt_out);
            to = store_delimited(store_delimited(to, cell->qualifier), cell->value);
        } else if (bytes_equal(cell->value, shape->columns[cell->column - 1].value)) {
            to = varint_store(to, (uint64_t)(cell->column - 1) * FORMS + FORM_FIXED);
        } else {
            to = store_delimited(varint_store(to, (uint64_t)(cell->column - 1) * FORMS + FORM_VALUE), cell->value);
        }
    }
    return to;
}

bool wanted_add(struct wanted_sink sink, unsigned kind, const struct index_row *row, int64_t timestamp,
                const struct index_cell *deleted, size_t deleted_count, struct error *error) {
    if (!row->key.size || row->key.size > ROW_KEY_MAX_SIZE) {
        /* No index holds such a row, so there is none to delete or to look for. */
        if (kind & WANTED_ROW)
            refuse_row(sink, row->index, "the index row", row->key, "cannot be written",
                       "HBase's keys have 1 to 32,767 bytes");
        return true;
    }
    size_t count = kind & WANTED_ROW ? row->cell_count : 0;
    size_t room =
        1 + VARINT_MAX_SIZE + sizeof timestamp + room_for(row->cells, count) + room_for(deleted, deleted_count);
    struct sorter *sorter = sink.pass->wanted;
    const struct member *member = &sink.pass->members.items[row->index];
    uint8_t *to = sorter_begin(sorter, sink.worker, member->lane, row->key, room, error);
    if (!to)
        return false;
    *to++ = (uint8_t)kind;
    to = varint_store(to, row->index);
    to = store_cells(to, member->shape, row->cells, count, FORM_PUT);
    to = store_cells(to, member->shape, deleted, deleted_count, FORM_DELETED);
    store_be64(to, __builtin_bswap64((uint64_t)timestamp));
    sorter_end(sorter, sink.worker, to + sizeof timestamp);
    return true;
}

static inline void read_cells(struct wanted *wanted, const struct index_shape *shape, const uint8_t *at,
                              const uint8_t *end) {
    struct row *row = &wanted->row;
    while (at != end) {
        uint64_t code = varint_take(&at);
        enum cell_form form = code % FORMS;
        const struct index_cell *column = form < FORM_PUT ? &shape->columns[code / FORMS] : nullptr;
        struct cell *cell = vector_add(&row->cells);
        cell->family = shape->families.items[column ? column->family : code / FORMS];
        cell->qualifier = column ? column->qualifier : delimited_take(&at);
        cell->value = column && form == FORM_FIXED ? column->value : delimited_take(&at);
        cell_set_tags(cell, (struct bytes){});
        cell->timestamp = wanted->timestamp;
        cell->sequence = cell->origin = 0;
        cell->type = form == FORM_DELETED ? CELL_DELETE_COLUMN : CELL_PUT;
        if (form == FORM_DELETED)
            row->plain = false;
        if (!row->plain && row->cells.count > 1 && cell_precedes(cell, cell - 1))
            row_sorter_break(&wanted->sorter, row->cells.count - 1);
    }
}

/* Two column groups may give one key. So may two data rows, where Phoenix trims keys too far; the newer then wins, as
 * it would in the index. What is left must not depend on the records' order. */
static void settle_duplicates(struct wanted *wanted) {
    struct cell *cells = wanted->row.cells.items;
    size_t kept = 0;
    for (size_t i = 0; i < wanted->row.cells.count; i++) {
        struct cell *last = kept ? &cells[kept - 1] : nullptr;
        if (!last || cell_compare_columns(last, &cells[i]))
            cells[kept++] = cells[i];
        else if (cells[i].type == CELL_PUT &&
                 (last->type != CELL_PUT ||
                  (last->timestamp == cells[i].timestamp && bytes_compare(cells[i].value, last->value) > 0)))
            *last = cells[i];
    }
    wanted->row.cells.count = kept;
    vector_each (cell, &wanted->row.cells) {
        wanted->timestamp = MAX(wanted->timestamp, cell->timestamp);
    }
    vector_each (cell, &wanted->row.cells)
        cell->timestamp = wanted->timestamp;
}

bool wanted_read(struct wanted *wanted, const struct pass *pass, struct merge *records, struct error *error) {
    wanted->kinds = 0;
    row_clear(&wanted->row);
    wanted->probe_timestamp = INT64_MIN;
    int64_t stale_at = INT64_MIN;
    size_t rows = 0;
    do {
        struct record record;
        if (!merge_read(records, &record, error))
            return false;
        wanted->row.key = record.key;
        const uint8_t *at = record.payload.data;
        unsigned kind = *at++;
        wanted->member = (uint32_t)varint_take(&at);
        const uint8_t *end = record.payload.data + record.payload.size - sizeof(int64_t);
        int64_t timestamp = (int64_t)load_le64(end);
        wanted->kinds |= kind;
        if (kind & WANTED_ROW) {
            wanted->timestamp = timestamp;
            wanted->row.plain = !rows++;
            read_cells(wanted, pass->members.items[wanted->member].shape, at, end);
        } else if (kind & WANTED_STALE) {
            stale_at = MAX(stale_at, timestamp);
        } else {
            wanted->probe_timestamp = MAX(wanted->probe_timestamp, timestamp);
        }
    } while (merge_repeats_key(records));
    row_sort(&wanted->sorter, &wanted->row);
    if (rows > 1)
        settle_duplicates(wanted);
    if (rows || !(wanted->kinds & WANTED_STALE))
        return true;
    wanted->timestamp = stale_at;
    vector_each (family, &pass->members.items[wanted->member].shape->families)
        *vector_add(&wanted->row.cells) = cell_marker(CELL_DELETE_FAMILY, *family, BYTES(""), stale_at);
    return true;
}

void wanted_free(struct wanted *wanted) {
    vector_free(&wanted->row.cells);
    row_sorter_free(&wanted->sorter);
}
