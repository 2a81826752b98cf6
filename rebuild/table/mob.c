/* A reference is a put with the tag TAG_MOB_REFERENCE, whose value is the real one's i32 length and a file name. That
 * HFile has a cell with the same key. TAG_MOB_TABLE names the table that wrote it, which differs in a clone. */
#include "rebuild/table/mob.h"

#include "rebuild/table/tags.h"

static void close_file(struct mob_reader *reader) {
    if (reader->file) {
        hfile_cursor_free(reader->cursor);
        hfile_close(reader->file);
    }
    reader->file = NULL;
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
    struct hfile *file = NULL;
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

bool mob_resolve(struct mob_reader *reader, const struct table *table, struct row *row, struct error *error) {
    arena_reset(&reader->values);
    vector_each (cell, &row->cells) {
        struct bytes tag;
        if (cell->type == CELL_PUT && cell_find_tag(cell, TAG_MOB_REFERENCE, &tag) &&
            !resolve(reader, table, row->key, cell, error))
            return false;
    }
    return true;
}

void mob_reader_free(struct mob_reader *reader) {
    close_file(reader);
    buffer_free(&reader->name);
    vector_free(&reader->row.cells);
    arena_free(&reader->values);
}
