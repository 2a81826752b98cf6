/* Every captured case, by every method, against the index that Phoenix itself built. */
#include "tests/unit/support/indexes.h"

#include <criterion/parameterized.h>

struct captured {
    char name[32];
};

static bool case_has(const char *folder, const char *entry) {
    return path_exists(text_of("%s/%s", folder, entry));
}

static bool may_refuse(const char *folder, const char *method) {
    const char *listed = case_has(folder, "may-refuse") ? read_text(text_of("%s/may-refuse", folder)) : NULL;
    return (listed && (!listed[strspn(listed, " \n")] || strstr(listed, method))) ||
           (!strcmp(method, "replay") && !case_has(folder, "replayable"));
}

static struct run run_on(const char *folder, const char *command, const char *options) {
    return run_shell("cd '%s' && \"$REKINDLE\" %s root %s $(cat args 2>/dev/null)", folder, command, options);
}

static cell_list listed(const char *folder, const char *when, const char *table) {
    cell_list cells = {0};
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

static void judge_output(const char *folder, const char *method) {
    const char *output = text_of("%s/%s", folder, method);
    for (const char *const *path = matching_paths(text_of("%s/after/*.cells", folder)); *path; path++) {
        const char *name = strrchr(*path, '/') + 1;
        const char *table = text_of("%.*s", (int)(strlen(name) - strlen(".cells")), name);
        cell_list cells = listed(folder, "before", table);
        cell_list rebuilt = listed(folder, "after", table);
        bool healthy = !strcmp(read_text(*path), read_text(text_of("%s/before/%s", folder, name)));
        if (!strcmp(method, "full") && !healthy)
            empty_index(&cells, &rebuilt);
        size_t before = cells.count;
        cell_list_load(&cells, output, table);
        cr_assert(!healthy || cells.count == before, "%s: %s is healthy, yet has output", method, table);
        assert_same_index(index_text(&cells, false), index_text(&rebuilt, false), text_of("%s, %s", output, table));
        vector_free(&cells);
        vector_free(&rebuilt);
    }
}

ParameterizedTestParameters(cases, every_method_gives_phoenixs_index) {
    static struct captured cases[64];
    size_t count = 0;
    for (const char *const *path = matching_paths("tests/fixtures/cases/*.tar.zst"); *path && count < COUNT_OF(cases);
         path++) {
        const char *name = strrchr(*path, '/') + 1;
        if (strncmp(name, "stats", strlen("stats")) != 0)
            (void)snprintf(cases[count++].name, sizeof cases[0].name, "%.*s", (int)strcspn(name, "."), name);
    }
    return cr_make_param_array(struct captured, cases, count);
}

ParameterizedTest(struct captured *captured, cases, every_method_gives_phoenixs_index) {
    static const char *const methods[][2] = {
        {"default", ""},
        {"replay", "--method replay --overlap 1ms"},
        {"reconcile", "--method reconcile"},
        {"full", "--method full"},
    };
    const char *folder = unpack_case(captured->name);
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        const char *method = methods[i][0];
        struct run run = run_on(folder, "rebuild", text_of("-o %s %s", method, methods[i][1]));
        if ((run.status == STATUS_REFUSED || run.status == STATUS_DAMAGED) && may_refuse(folder, method))
            continue;
        cr_assert_eq(run.status, 0, "%s by %s: exit status %d\n%s", captured->name, method, run.status, run.err);
        judge_output(folder, method);
        run = run_on(folder, "verify", text_of("--with %s", method));
        cr_assert_eq(run.status, 0, "%s with %s: exit status %d\n%s%s", captured->name, method, run.status, run.out,
                     run.err);
    }
    if (case_has(folder, "default"))
        cr_assert_eq(run_on(folder, "verify", "").status, STATUS_DIFFERENT, "%s needs repair", captured->name);
}
