#include "rebuild/run/wanted.h"

#include "formats/base/varint.h"

static void refuse_row(struct wanted_sink sink, uint32_t member, const char *what, struct bytes key,
                       const char *reason) {
    enum { SHOWN_BYTES = 200 };
    struct worker *worker = &sink.pass->workers[sink.worker];
    if (worker->tallies[member].refusal)
        return;
    struct buffer text = {0};
    buffer_add_escaped(&text, (struct bytes){key.data, MIN(key.size, SHOWN_BYTES)});
    worker->tallies[member].refusal = arena_printf(
        &worker->arena, "%s '%s' cannot be written, by Phoenix either: %s; correct or delete that row of %s", what,
        buffer_text(&text), reason, table_name(sink.pass->data));
    buffer_free(&text);
}

void wanted_note_faults(struct wanted_sink sink, const struct index_rows *rows, struct bytes data_key) {
    vector_each (fault, &rows->faults)
        refuse_row(sink, fault->index, "the index row for", data_key, fault->reason);
}

static size_t room_for(const struct index_cell *cells, size_t count) {
    size_t room = 0;
    for (size_t i = 0; i < count; i++)
        room += 3 * (size_t)VARINT_MAX_SIZE + cells[i].qualifier.size + cells[i].value.size;
    return room;
}

static uint8_t *store_cells(uint8_t *to, const struct index_cell *cells, size_t count, bool deleted) {
    for (size_t i = 0; i < count; i++) {
        to = varint_store(to, (uint64_t)cells[i].family * 2 + deleted);
        to = store_delimited(store_delimited(to, cells[i].qualifier), cells[i].value);
    }
    return to;
}

bool wanted_add(struct wanted_sink sink, unsigned kind, const struct index_row *row, int64_t timestamp,
                const struct index_cell *deleted, size_t deleted_count, struct error *error) {
    if (!row->key.size || row->key.size > ROW_KEY_MAX_SIZE) {
        /* No index holds such a row, so there is none to delete or to look for. */
        if (kind & WANTED_ROW)
            refuse_row(sink, row->index, "the index row", row->key, "HBase's keys have 1 to 32,767 bytes");
        return true;
    }
    size_t count = kind & WANTED_ROW ? row->cell_count : 0;
    size_t room =
        1 + VARINT_MAX_SIZE + sizeof timestamp + room_for(row->cells, count) + room_for(deleted, deleted_count);
    struct sorter *sorter = sink.pass->wanted;
    uint8_t *to = sorter_begin(sorter, sink.worker, sink.pass->members.items[row->index].lane, row->key, room, error);
    if (!to)
        return false;
    *to++ = (uint8_t)kind;
    to = varint_store(to, row->index);
    store_be64(to, (uint64_t)timestamp);
    to = store_cells(to + sizeof timestamp, row->cells, count, false);
    sorter_end(sorter, sink.worker, store_cells(to, deleted, deleted_count, true));
    return true;
}

static inline void read_cells(struct wanted *wanted, const struct index_shape *shape, const uint8_t *at,
                              const uint8_t *end) {
    struct row *row = &wanted->row;
    while (at != end) {
        uint64_t family = varint_take(&at);
        struct cell *cell = vector_add(&row->cells);
        cell->family = shape->families.items[family / 2];
        cell->qualifier = delimited_take(&at);
        cell->value = delimited_take(&at);
        cell->tags = (struct bytes){0};
        cell->timestamp = wanted->timestamp;
        cell->sequence = cell->origin = 0;
        cell->type = family % 2 ? CELL_DELETE_COLUMN : CELL_PUT;
        if (family % 2)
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
        struct cell *last = kept ? &cells[kept - 1] : NULL;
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
        int64_t timestamp = (int64_t)load_be64(at);
        wanted->kinds |= kind;
        if (kind & WANTED_ROW) {
            wanted->timestamp = timestamp;
            wanted->row.plain = !rows++;
            read_cells(wanted, pass->members.items[wanted->member].shape, at + sizeof timestamp,
                       record.payload.data + record.payload.size);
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
