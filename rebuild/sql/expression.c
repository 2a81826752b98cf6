#include "rebuild/sql/expression.h"

#include "rebuild/sql/operators.h"
#include "rebuild/sql/regex.h"
#include "rebuild/sql/value.h"

enum { QUOTED_SIZE = 1000 };

struct sql_expression {
    struct arena arena;
    struct regex *regexes;
    const struct node *root;
    const struct node *older; /* the same for the oldest possible release, where that may matter */
    VECTOR(struct sql_equality) equalities;
    bool only_equalities;
};

static const char DEPENDS_ON_RELEASE[] =
    "the result depends on the Phoenix release, which the catalog does not tell exactly";

/* False if the term is something else. */
static bool add_equality(struct compiler *compiler, struct sql_expression *expression, const struct node *term) {
    if ((term->role != ROLE_EQUALS && term->role != ROLE_IS_NULL) || term->children[0]->role != ROLE_COLUMN)
        return false;
    const struct node *column = term->children[0];
    struct bytes value = {};
    if (term->role == ROLE_EQUALS) {
        const struct node *constant = term->children[1];
        struct evaluation run = {.scratch = &compiler->scratch};
        value = constant->bytes;
        if (constant->role != ROLE_LITERAL ||
            !sql_coerce(constant, column->type, column->descending, column->max_length, &run, &value))
            return false;
    }
    *vector_add(&expression->equalities) =
        (struct sql_equality){(uint32_t)column->number, arena_copy(&expression->arena, value)};
    return true;
}

static void find_equalities(struct compiler *compiler, struct sql_expression *expression, const struct node *term) {
    if (term->role == ROLE_AND) {
        for (size_t i = 0; i < term->count; i++)
            find_equalities(compiler, expression, term->children[i]);
    } else if (term->role != ROLE_LITERAL || !bytes_equal(term->bytes, BYTES("\1"))) {
        expression->only_equalities &= add_equality(compiler, expression, term);
    }
}

static void build(struct compiler *compiler, const char *text, struct sql_expression *expression) {
    expression->root = sql_parse(compiler, text, compiler->use == SQL_VIEW);
    if (compiler->depends_on_release) {
        compiler->release = compiler->resolver->dialect.oldest;
        expression->older = sql_parse(compiler, text, compiler->use == SQL_VIEW);
    }
    if (compiler->use != SQL_FILTER && compiler->use != SQL_VIEW)
        return;
    if (expression->root->type->kind != KIND_BOOLEAN)
        sql_refuse(compiler, "it is no condition");
    expression->only_equalities = true;
    find_equalities(compiler, expression, expression->root);
}

static bool try_build(struct compiler *compiler, const char *text, struct sql_expression *expression) {
    if (setjmp(compiler->escape))
        return false;
    build(compiler, text, expression);
    return true;
}

bool sql_compile(const char *text, enum sql_use use, const struct sql_resolver *resolver,
                 struct sql_expression **expression, struct error *error) {
    static const struct sql_resolver no_resolver;
    struct sql_expression *made = memory_new(struct sql_expression);
    struct compiler compiler = {.arena = &made->arena, .regexes = &made->regexes, .use = use, .error = error};
    compiler.resolver = resolver ? resolver : &no_resolver;
    compiler.release = compiler.resolver->dialect.newest;
    bool built = try_build(&compiler, text, made);
    sql_scratch_free(&compiler.scratch);
    if (built) {
        *expression = made;
        return true;
    }
    sql_free(made);
    text += strspn(text, " ");
    return fail_within(error, "cannot reproduce `%.*s%s`", QUOTED_SIZE, text,
                       strnlen(text, QUOTED_SIZE + 1) > QUOTED_SIZE ? "..." : "");
}

void sql_free(struct sql_expression *expression) {
    if (!expression)
        return;
    regex_free_all(expression->regexes);
    vector_free(&expression->equalities);
    arena_free(&expression->arena);
    free(expression);
}

struct sql_type sql_result_type(const struct sql_expression *expression) {
    const struct node *root = expression->root;
    return (struct sql_type){root->type->id, root->max_length, root->scale, root->nullable, root->descending};
}

bool sql_is_column(const struct sql_expression *expression, uint32_t *slot) {
    if (expression->root->role == ROLE_COLUMN)
        *slot = (uint32_t)expression->root->number;
    return expression->root->role == ROLE_COLUMN;
}

const char *sql_evaluate(const struct sql_expression *expression, const struct sql_input *inputs,
                         struct sql_scratch *scratch, struct bytes *value) {
    struct evaluation run = {.inputs = inputs, .scratch = scratch};
    struct bytes older = *value;
    sql_run(expression->root, &run, value);
    if (expression->older) {
        sql_run(expression->older, &run, &older);
        if (!bytes_equal(older, *value))
            sql_fault(&run, DEPENDS_ON_RELEASE);
    }
    return run.fault;
}

static bool is_met(const struct node *condition, struct evaluation *run) {
    struct bytes value = {};
    return sql_run(condition, run, &value) && value.size && value.data[0];
}

const char *sql_matches(const struct sql_expression *expression, const struct sql_input *inputs,
                        struct sql_scratch *scratch, bool *matches) {
    struct evaluation run = {.inputs = inputs, .scratch = scratch};
    *matches = is_met(expression->root, &run);
    if (expression->older && is_met(expression->older, &run) != *matches)
        sql_fault(&run, DEPENDS_ON_RELEASE);
    return run.fault;
}

const char *sql_default_value(const struct sql_expression *expression, struct sql_type column,
                              struct sql_scratch *scratch, struct bytes *value) {
    const struct phoenix_type *type = phoenix_type_of(column.id);
    *value = (struct bytes){};
    struct evaluation run = {.scratch = scratch, .fault = sql_evaluate(expression, nullptr, scratch, value)};
    if (!type)
        return "the column's type is not known";
    sql_coerce(expression->root, type, column.descending, column.max_length, &run, value);
    return run.fault;
}

const struct sql_equality *sql_equalities(const struct sql_expression *expression, size_t *count) {
    *count = expression->equalities.count;
    return expression->equalities.items;
}

bool sql_only_equalities(const struct sql_expression *expression) {
    return expression->only_equalities;
}
