/* An HFile, whose checksums are switched off and whose trailer is padded here, so that neither wastes mutations. */
#include "formats/hfile/block.h"
#include "formats/hfile/format.h"
#include "formats/hfile/inspect.h"
#include "tests/fuzz/targets/targets.h"

enum { AT_SIZE = 8, AT_CHECKSUM_TYPE = 24, AT_CHECKED_SIZE = 29, VERSION_SIZE = 4, SOUGHT_ROWS = 6 };

static struct bytes mended(struct bytes input) {
    struct buffer file = {};
    buffer_add(&file, input);
    size_t at = 0;
    while (file.size - at >= BLOCK_HEADER_SIZE && !bytes_start_with(bytes_after(input, at), HFILE_TRAILER_MAGIC)) {
        size_t size = BLOCK_HEADER_SIZE + (size_t)load_be32(file.data + at + AT_SIZE);
        size_t checked = load_be32(file.data + at + AT_CHECKED_SIZE);
        if (size > file.size - at || checked > size || checked < BLOCK_HEADER_SIZE)
            break;
        file.data[at + AT_CHECKSUM_TYPE] = 0;
        memset(file.data + at + checked, 0, size - checked);
        at += size;
    }
    const uint8_t *trailer = memmem(file.data + at, file.size - at, HFILE_TRAILER_MAGIC.data, HFILE_TRAILER_MAGIC.size);
    size_t size = trailer ? file.size - (size_t)(trailer - file.data) : HFILE_TRAILER_SIZE;
    if (size < HFILE_TRAILER_SIZE && file.data[file.size - 1] == 3) {
        file.size -= VERSION_SIZE;
        memset(buffer_extend(&file, HFILE_TRAILER_SIZE - size), 0, HFILE_TRAILER_SIZE - size);
        buffer_add(&file, bytes_after(input, input.size - VERSION_SIZE));
    }
    struct bytes copy = {fuzz_copy(buffer_bytes(&file)), file.size};
    buffer_free(&file);
    return copy;
}

static bool read_row(struct hfile_cursor *cursor, struct row *row, struct error *error) {
    row->cells.count = 0;
    if (!hfile_cursor_read(cursor, row, error))
        return false;
    require(row->cells.count && row->key.size <= ROW_KEY_MAX_SIZE);
    fuzz_touch(row->key);
    vector_each (cell, &row->cells) {
        require(cell_type_is_valid(cell->type));
        require(!row->plain || (cell->type == CELL_PUT && !cell->tags_size &&
                                (cell == row->cells.items || cell_compare_columns(cell - 1, cell))));
        struct bytes parts[] = {cell->family, cell->qualifier, cell->value, cell_tags(cell)};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            fuzz_touch(parts[i]);
    }
    return true;
}

/* Scans the file, then jumps back to some of its rows. */
static bool read_rows(struct hfile *file, uint64_t *rows, struct error *error) {
    struct hfile_cursor *cursor = hfile_cursor_new(file, 0);
    struct bytes keys[SOUGHT_ROWS] = {};
    struct row row = {};
    bool ok = hfile_cursor_seek(cursor, BYTES(""), error);
    while (ok && hfile_cursor_peek(cursor) && (ok = read_row(cursor, &row, error)))
        keys[(*rows)++ / 3 % SOUGHT_ROWS] = arena_copy(&fuzz_arena, row.key);
    for (size_t i = SOUGHT_ROWS; ok && i-- && !hfile_facts(file)->meta_order;) {
        bool may_hold;
        ok = hfile_cursor_may_hold(cursor, keys[i], &may_hold, error) && hfile_cursor_seek(cursor, keys[i], error) &&
             (!hfile_cursor_peek(cursor) || read_row(cursor, &row, error));
    }
    vector_free(&row.cells);
    hfile_cursor_free(cursor);
    return ok;
}

bool fuzz_hfile(struct bytes input) {
    fuzz_tree_add("file", mended(input));
    struct hfile *file;
    struct error error;
    if (!hfile_open(fuzz_tree(), "file", &file, &error))
        return fuzz_rejected(&error);
    hfile_properties properties = {};
    hfile_landmarks landmarks = {};
    struct hfile_tally tally = {};
    uint64_t rows = 0;
    if (!hfile_describe(file, &fuzz_arena, &properties, &error))
        fuzz_rejected(&error);
    if (!hfile_find_landmarks(file, 200, &fuzz_arena, &landmarks, &error))
        fuzz_rejected(&error);
    bool read = read_rows(file, &rows, &error) || fuzz_rejected(&error);
    bool sound = hfile_check(file, &fuzz_resources, &tally, &error) || fuzz_rejected(&error);
    require(!sound || !read || tally.rows == rows);
    vector_free(&properties);
    vector_free(&landmarks);
    hfile_close(file);
    return sound && read;
}
