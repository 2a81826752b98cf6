#include "rebuild/sql/workspace.h"

#include "rebuild/sql/regex.h"

struct sql_workspace *sql_workspace(struct evaluation *run) {
    struct sql_scratch *scratch = run->scratch;
    if (!scratch->workspace) {
        scratch->workspace = memory_new(struct sql_workspace);
        big_init(&scratch->workspace->total);
        big_init(&scratch->workspace->operand);
    }
    return scratch->workspace;
}

void sql_scratch_free(struct sql_scratch *scratch) {
    struct sql_workspace *workspace = scratch->workspace;
    if (workspace) {
        big_free(&workspace->total);
        big_free(&workspace->operand);
        buffer_free(&workspace->text);
        regex_matcher_free(workspace->matcher);
        free(workspace);
    }
    arena_free(&scratch->arena);
    *scratch = (struct sql_scratch){};
}

struct buffer *sql_start_text(struct evaluation *run) {
    struct buffer *text = &sql_workspace(run)->text;
    text->size = 0;
    return text;
}

bool sql_give_text(struct evaluation *run, struct bytes *value) {
    struct bytes text = buffer_bytes(&sql_workspace(run)->text);
    if (!sql_may_produce(run, text.size))
        return false;
    *value = arena_copy(&run->scratch->arena, text);
    return true;
}
