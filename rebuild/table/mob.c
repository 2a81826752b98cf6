/* A reference is a put with the tag TAG_MOB_REFERENCE, whose value is the real one's i32 length and a file name. That
 * HFile has a cell with the same key. TAG_MOB_TABLE names the table that wrote it, which differs in a clone. */
#include "rebuild/table/mob.h"

#include "rebuild/table/expiry.h"
#include "rebuild/table/tags.h"
#include "rebuild/table/visibility.h"

static void close_file(struct mob_reader *reader) {
    if (reader->file) {
        hfile_cursor_free(reader->cursor);
        hfile_close(reader->file);
    }
    reader->file = nullptr;
}

static bool open_file(struct mob_reader *reader, const struct table *table, const struct cell *cell,
                      struct error *error) {
    struct bytes name = bytes_after(cell->value, MIN(sizeof(int32_t), cell->value.size));
    if (reader->file && bytes_equal(name, buffer_bytes(&reader->name)))
        return true;
    close_file(reader);
    struct layout *layout = table->cluster->layout;
    struct location location;
    struct bytes writer;
    if (!layout_mob_file(layout, table->name, cell->family, name, &location, error) &&
        !(error->status != STATUS_IO && cell_find_tag(cell, TAG_MOB_TABLE, &writer) &&
          layout_mob_file(layout, arena_text(&reader->values, writer), cell->family, name, &location, error)))
        return false;
    struct hfile *file = nullptr;
    if (!hfile_open(location.source, location.path, &file, error))
        return false;
    reader->file = file;
    reader->cursor = hfile_cursor_new(file, 0);
    buffer_set(&reader->name, name);
    return true;
}

static bool resolve(struct mob_reader *reader, const struct table *table, struct bytes key, struct cell *cell,
                    struct error *error) {
    if (!open_file(reader, table, cell, error) || !hfile_cursor_seek(reader->cursor, key, error))
        return false;
    const struct bytes *found = hfile_cursor_peek(reader->cursor);
    reader->row.cells.count = 0;
    if (found && bytes_equal(*found, key) && !hfile_cursor_read(reader->cursor, &reader->row, error))
        return false;
    vector_each (stored, &reader->row.cells) {
        if (stored->type == CELL_PUT && stored->timestamp == cell->timestamp &&
            bytes_equal(stored->qualifier, cell->qualifier)) {
            cell->value = arena_copy(&reader->values, stored->value);
            return true;
        }
    }
    return fail(error, STATUS_DAMAGED, "%s lacks a value that table %s refers to", hfile_name(reader->file),
                table->name);
}

/* HBase's cleaner deletes a file once all its values have expired. Where rows expire whole, a later write keeps such a
 * cell alive, so only a row that is expired as a whole is sure not to need it. */
static bool row_has_expired(const struct table *table, const struct row *row, struct bytes family) {
    struct expiry expiry = expiry_of(stored_descriptor(table), BYTES(""), BYTES(""));
    int64_t newest = row_newest_timestamp(row);
    int64_t now = cluster_horizon(table->cluster, table);
    bool expired = false;
    vector_each (life, &expiry.families)
        expired |= bytes_equal(life->family, family) && !life->keeps_newest && newest < now - life->time_to_live;
    expiry_free(&expiry);
    return expired;
}

/* A MOB compaction leaves out the values that no reader sees, while the references stay until the store's own. */
static bool is_current(const struct mob_reader *reader, const struct cell *cell) {
    const struct cell *current = row_find(&reader->current, cell->family, cell->qualifier);
    return current && current->value.data == cell->value.data;
}

bool mob_resolve(struct mob_reader *reader, const struct table *table, struct row *row, bool history,
                 struct error *error) {
    arena_reset(&reader->values);
    bool lost = false;
    vector_each (cell, &row->cells) {
        struct bytes tag;
        if (cell->type != CELL_PUT || !cell_find_tag(cell, TAG_MOB_REFERENCE, &tag) ||
            resolve(reader, table, row->key, cell, error))
            continue;
        if (!lost)
            row_copy_newest(&reader->current, row, 0);
        lost = true;
        bool expired = row_has_expired(table, row, cell->family);
        if (error->status != STATUS_DAMAGED || (!expired && (history || is_current(reader, cell))))
            return false;
        cell->value = (struct bytes){};
    }
    return true;
}

void mob_reader_free(struct mob_reader *reader) {
    close_file(reader);
    buffer_free(&reader->name);
    vector_free(&reader->row.cells);
    vector_free(&reader->current.cells);
    arena_free(&reader->values);
}
