#include "tests/unit/support/indexes.h"

#include "formats/hfile/reader.h"

#include <libgen.h>

void cell_list_add(cell_list *list, struct cell_listing listing) {
    vector_each (cell, &listing)
        *vector_add(list) = *cell;
}

static struct bytes kept_copy(struct bytes bytes) {
    static struct arena arena;
    return arena_copy(&arena, bytes);
}

static void load_file(cell_list *list, const char *path) {
    struct error error;
    struct source_options options = {.resources = &(struct resources){.threads = 1, .temporary_folder = "/tmp"}};
    struct source *source = nullptr;
    struct hfile *file = nullptr;
    char *folder = dirname((char *)text_of("%s", path));
    const char *name = strrchr(path, '/') + 1;
    cr_assert_eq(strspn(name, "0123456789abcdef"), strlen(name), "the loader would skip %s", path);
    assert_ok(source_open(folder, &options, &source, &error));
    assert_ok(hfile_open(source, name, &file, &error));
    cr_assert(hfile_facts(file)->cell_count, "%s is empty", path);
    struct hfile_cursor *cursor = hfile_cursor_new(file, 0);
    assert_ok(hfile_cursor_seek(cursor, (struct bytes){}, &error));
    struct row row = {};
    while (hfile_cursor_peek(cursor)) {
        row.cells.count = 0;
        assert_ok(hfile_cursor_read(cursor, &row, &error));
        vector_each (cell, &row.cells) {
            cr_assert(bytes_equal(cell->family, bytes_of(strrchr(folder, '/') + 1)), "%s has another family", path);
            *vector_add(list) = (struct listed_cell){kept_copy(row.key),
                                                     {.family = kept_copy(cell->family),
                                                      .qualifier = kept_copy(cell->qualifier),
                                                      .value = kept_copy(cell->value),
                                                      .timestamp = cell->timestamp,
                                                      .type = cell->type}};
        }
    }
    vector_free(&row.cells);
    hfile_cursor_free(cursor);
    hfile_close(file);
    source_close(source);
}

void cell_list_load(cell_list *list, const char *output, const char *table) {
    for (const char *const *path = matching_paths(text_of("%s/hfiles/%s/*/*", output, table)); *path; path++)
        load_file(list, *path);
}

static int compare_positions(const void *a, const void *b) {
    const struct listed_cell *first = *(const struct listed_cell *const *)a;
    const struct listed_cell *second = *(const struct listed_cell *const *)b;
    int order = bytes_compare(first->row, second->row);
    order = order ? order : bytes_compare(first->cell.family, second->cell.family);
    order = order ? order : bytes_compare(first->cell.qualifier, second->cell.qualifier);
    order = order ? order : COMPARE(second->cell.timestamp, first->cell.timestamp);
    return order ? order : COMPARE(second, first);
}

static bool same_column(const struct cell *a, const struct cell *b) {
    return bytes_equal(a->family, b->family) && bytes_equal(a->qualifier, b->qualifier);
}

static bool hides(const struct cell *marker, const struct cell *put) {
    bool whole_family = marker->type == CELL_DELETE_FAMILY || marker->type == CELL_DELETE_FAMILY_VERSION;
    bool exact = marker->type == CELL_DELETE || marker->type == CELL_DELETE_FAMILY_VERSION;
    return marker->type != CELL_PUT &&
           (exact ? put->timestamp == marker->timestamp : put->timestamp <= marker->timestamp) &&
           (whole_family ? bytes_equal(marker->family, put->family) : same_column(marker, put));
}

void visible_cells(const cell_list *cells, cell_list *visible) {
    VECTOR(const struct listed_cell *) sorted = {};
    vector_each (cell, cells)
        *vector_add(&sorted) = cell;
    vector_sort(&sorted, compare_positions);
    for (size_t first = 0, end = 0; first < sorted.count; first = end) {
        while (end < sorted.count && bytes_equal(sorted.items[end]->row, sorted.items[first]->row))
            end++;
        const struct cell *last = nullptr;
        for (size_t i = first; i < end; i++) {
            const struct cell *put = &sorted.items[i]->cell;
            bool hidden = put->type != CELL_PUT || (last && same_column(last, put));
            for (size_t j = first; j < end && !hidden; j++)
                hidden = hides(&sorted.items[j]->cell, put);
            if (!hidden) {
                *vector_add(visible) = *sorted.items[i];
                last = put;
            }
        }
    }
    vector_free(&sorted);
}

static bool is_empty_cell(const struct cell *cell) {
    return bytes_equal(cell->qualifier, BYTES("_0")) || bytes_equal(cell->qualifier, BYTES("\0\0\0\0"));
}

static bool is_status(const struct cell *cell) {
    return is_empty_cell(cell) && (bytes_equal(cell->value, BYTES("\1")) || bytes_equal(cell->value, BYTES("\2")));
}

const char *index_text(const cell_list *cells, bool repairs) {
    cell_list visible = {};
    visible_cells(cells, &visible);
    struct buffer text = {};
    for (size_t first = 0, end = 0; first < visible.count; first = end) {
        int64_t floor = INT64_MIN;
        for (; end < visible.count && bytes_equal(visible.items[end].row, visible.items[first].row); end++)
            floor = is_status(&visible.items[end].cell) ? MAX(floor, visible.items[end].cell.timestamp) : floor;
        for (const struct listed_cell *listed = visible.items + first; listed < visible.items + end; listed++) {
            const struct cell *cell = &listed->cell;
            struct bytes value = !is_empty_cell(cell) ? cell->value
                                 : !is_status(cell)   ? BYTES("any")
                                 : repairs            ? BYTES("\1")
                                                      : cell->value;
            const struct bytes fields[] = {listed->row, cell->family, cell->qualifier, value};
            for (size_t i = 0; cell->timestamp >= floor && i < COUNT_OF(fields); i++) {
                buffer_add_escaped(&text, fields[i]);
                buffer_add_byte(&text, i + 1 < COUNT_OF(fields) ? '\t' : '\n');
            }
        }
    }
    const char *result = text_of("%s", buffer_text(&text));
    buffer_free(&text);
    vector_free(&visible);
    return result;
}

void assert_same_index(const char *got, const char *wanted, const char *what) {
    size_t at = bytes_shared(bytes_of(got), bytes_of(wanted));
    if (!got[at] && !wanted[at])
        return;
    while (at && got[at - 1] != '\n')
        at--;
    cr_assert_fail("%s: the index has\n  %.*s\nwhere it needs\n  %.*s", what, (int)strcspn(got + at, "\n"), got + at,
                   (int)strcspn(wanted + at, "\n"), wanted + at);
}
