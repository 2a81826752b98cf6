#include "tests/unit/support/cases.h"

struct run run_on_case(const char *folder, const char *command, const char *options) {
    return run_shell("cd '%s' && \"$REKINDLE\" %s root %s $(cat args 2>/dev/null)", folder, command, options);
}

static cell_list listed(const char *folder, const char *when, const char *table) {
    cell_list cells = {};
    cell_list_add(&cells, parse_cells(read_text(text_of("%s/%s/%s.cells", folder, when, table))));
    /* A read repairs an unverified row of the cluster's, but ours must need no repair. */
    vector_each (cell, &cells) {
        if (bytes_equal(cell->cell.value, BYTES("\2")) &&
            (bytes_equal(cell->cell.qualifier, BYTES("_0")) || bytes_equal(cell->cell.qualifier, BYTES("\0\0\0\0"))))
            cell->cell.value = BYTES("\1");
    }
    return cells;
}

/* A local index lives in its data table, whose own families stay. */
static void empty_index(cell_list *cells, const cell_list *rebuilt) {
    bool local = false;
    vector_each (cell, rebuilt)
        local = local || family_is_local_index(cell->cell.family);
    size_t kept = 0;
    vector_each (cell, cells) {
        if (local && !family_is_local_index(cell->cell.family))
            cells->items[kept++] = *cell;
    }
    cells->count = kept;
}

/* A scenario cannot truncate a local index, so one may be disabled, and be built in full, with no cell out of date. */
static bool holds_local_index(const char *output, const char *table) {
    cell_list written = {};
    cell_list_load(&written, output, table);
    bool local = written.count && family_is_local_index(written.items[0].cell.family);
    vector_free(&written);
    return local;
}

static void assert_no_output(const char *output, const char *table) {
    cell_list written = {};
    cell_list_load(&written, output, table);
    cr_assert_eq(written.count, 0, "%s: %s is healthy, yet has output", output, table);
}

void judge_case(const char *folder, const char *method, index_comparison *compare) {
    const char *output = text_of("%s/%s", folder, method);
    for (const char *const *path = matching_paths(text_of("%s/after/*.cells", folder)); *path; path++) {
        const char *name = strrchr(*path, '/') + 1;
        const char *table = text_of("%.*s", (int)(strlen(name) - strlen(".cells")), name);
        cell_list cells = listed(folder, "before", table);
        cell_list rebuilt = listed(folder, "after", table);
        bool healthy = !strcmp(read_text(*path), read_text(text_of("%s/before/%s", folder, name)));
        bool full = !strcmp(method, "full");
        if (full && (!healthy || holds_local_index(output, table)))
            empty_index(&cells, &rebuilt);
        else if (healthy)
            assert_no_output(output, table);
        cell_list_load(&cells, output, table);
        compare(index_text(&cells, false), index_text(&rebuilt, false), text_of("%s, %s", output, table));
        vector_free(&cells);
        vector_free(&rebuilt);
    }
}
