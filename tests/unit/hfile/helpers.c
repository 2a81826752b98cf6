#include "tests/unit/hfile/helpers.h"

#include "tests/unit/support/kept.h"

#include <inttypes.h>

static const struct resources resources = {.threads = 2, .memory = 1 << 28, .temporary_folder = "/tmp"};

bool try_open_hfile(const char *path, struct opened_hfile *opened, struct error *error) {
    static const struct source_options options = {.resources = &resources};
    const char *name = strrchr(path, '/') + 1;
    *opened = (struct opened_hfile){};
    cr_assert(source_open(text_of("%.*s", (int)(name - path - 1), path), &options, &opened->source, error), "%s",
              error->message);
    if (hfile_open(opened->source, name, &opened->file, error))
        return true;
    source_close(opened->source);
    return false;
}

struct opened_hfile open_hfile(const char *path) {
    struct opened_hfile opened;
    struct error error;
    assert_ok(try_open_hfile(path, &opened, &error));
    return opened;
}

void close_hfile(struct opened_hfile opened) {
    hfile_close(opened.file);
    source_close(opened.source);
}

bool check_hfile(struct hfile *file, struct hfile_tally *tally, struct error *error) {
    return hfile_check(file, &resources, tally, error);
}

const char *hfile_property(struct hfile *file, const char *name) {
    struct error error;
    hfile_properties properties = {};
    const char *value = nullptr;
    assert_ok(hfile_describe(file, &support_arena, &properties, &error));
    vector_each (property, &properties) {
        if (!strcmp(property->name, name))
            value = property->value;
    }
    vector_free(&properties);
    return value;
}

static void add_hex(struct buffer *text, struct bytes bytes, char end) {
    for (size_t i = 0; i < bytes.size; i++) {
        buffer_add_byte(text, (uint8_t)"0123456789abcdef"[bytes.data[i] >> 4]);
        buffer_add_byte(text, (uint8_t)"0123456789abcdef"[bytes.data[i] & 15]);
    }
    buffer_add_byte(text, (uint8_t)end);
}

void list_cell(struct buffer *text, struct bytes row, const struct cell *cell) {
    static const char *const types[] = {[CELL_PUT] = "Put",
                                        [CELL_DELETE] = "Delete",
                                        [CELL_DELETE_FAMILY_VERSION] = "DeleteFamilyVersion",
                                        [CELL_DELETE_COLUMN] = "DeleteColumn",
                                        [CELL_DELETE_FAMILY] = "DeleteFamily"};
    add_hex(text, row, '\t');
    buffer_add(text, cell->family);
    buffer_add_byte(text, '\t');
    add_hex(text, cell->qualifier, '\t');
    buffer_printf(text, "%" PRId64 "\t%s\t", cell->timestamp, types[cell->type]);
    add_hex(text, cell->value, '\n');
}

bool list_hfile(struct hfile *file, struct buffer *text, struct error *error) {
    struct hfile_cursor *cursor = hfile_cursor_new(file, 0);
    struct row row = {};
    text->size = 0;
    bool ok = hfile_cursor_seek(cursor, BYTES(""), error);
    while (ok && hfile_cursor_peek(cursor)) {
        row.cells.count = 0;
        ok = hfile_cursor_read(cursor, &row, error);
        for (size_t i = 0; ok && i < row.cells.count; i++)
            list_cell(text, row.key, &row.cells.items[i]);
    }
    vector_free(&row.cells);
    hfile_cursor_free(cursor);
    return ok;
}

/* A row of the file, or a key just beside one; usually a little ahead of `at`. */
static void choose_key(struct cell_listing listing, size_t at, struct random *random, struct buffer *key) {
    size_t near = random_below(random, 4) ? at + random_below(random, 20) : random_next(random);
    buffer_set(key, listing.count ? listing.items[near % listing.count].row : BYTES("key"));
    switch (random_below(random, 8)) {
    case 0:
        key->size = random_below(random, key->size);
        break;
    case 1:
        buffer_add_byte(key, 0);
        break;
    case 2:
        key->data[random_below(random, key->size)]++;
        break;
    default:
        break;
    }
}

/* Returns where the next row begins. */
static size_t assert_row_is_next(struct hfile_cursor *cursor, struct cell_listing listing, size_t at, struct row *row) {
    struct error error;
    row->cells.count = 0;
    assert_ok(hfile_cursor_read(cursor, row, &error));
    vector_each (cell, &row->cells) {
        cr_assert_lt(at, listing.count);
        const struct listed_cell *expected = &listing.items[at++];
        cr_assert(bytes_equal(row->key, expected->row) && !cell_compare_columns(cell, &expected->cell) &&
                      cell->timestamp == expected->cell.timestamp && cell->type == expected->cell.type &&
                      bytes_equal(cell->value, expected->cell.value) && cell->origin == 7,
                  "cell %zu differs", at - 1);
    }
    cr_assert(at == listing.count || !bytes_equal(row->key, listing.items[at].row));
    return at;
}

void assert_seeks_agree(struct hfile *file, struct cell_listing listing, uint64_t seed) {
    struct error error;
    struct random random = {seed};
    struct hfile_cursor *cursor = hfile_cursor_new(file, 7);
    struct row row = {};
    struct buffer key = {};
    for (size_t round = 0, at = 0; round < 150; round++) {
        choose_key(listing, at, &random, &key);
        struct bytes sought = row.key.size && !random_below(&random, 10) ? row.key : buffer_bytes(&key);
        for (at = 0; at < listing.count && bytes_compare(listing.items[at].row, sought) < 0;)
            at++;
        bool may_hold = false;
        assert_ok(hfile_cursor_may_hold(cursor, sought, &may_hold, &error));
        cr_assert(may_hold || at == listing.count || !bytes_equal(listing.items[at].row, sought));
        assert_ok(hfile_cursor_seek(cursor, sought, &error));
        row.key = (struct bytes){};
        for (uint64_t reads = random_below(&random, 3);; reads--) {
            const struct bytes *next = hfile_cursor_peek(cursor);
            cr_assert(at == listing.count ? !next : next && bytes_equal(*next, listing.items[at].row),
                      "%s: misplaced in round %zu", hfile_name(file), round);
            if (!next || !reads)
                break;
            at = assert_row_is_next(cursor, listing, at, &row);
        }
    }
    buffer_free(&key);
    vector_free(&row.cells);
    hfile_cursor_free(cursor);
}
