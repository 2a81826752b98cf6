#include "rebuild/sql/operators.h"

#include "rebuild/sql/value.h"

/* What a column without a value evaluates to. */
enum absence {
    GIVES_NULL,
    FAILS,         /* and leaves the pointer alone */
    ELEMENT_FAILS, /* and empties the pointer; NULL if the whole cell is missing */
    ELEMENT_OR_CELL_FAILS,
};

static bool evaluate_column(const struct node *node, struct evaluation *run, struct bytes *value) {
    const struct sql_input *input = &run->inputs[node->number];
    if (input->present) {
        *value = input->bytes;
        return true;
    }
    if (node->option != FAILS)
        value->size = 0;
    return node->option == GIVES_NULL || (node->option == ELEMENT_FAILS && input->no_cell);
}

static bool evaluate_default(const struct node *node, struct evaluation *run, struct bytes *value) {
    if (!sql_run(node->children[0], run, value))
        *value = node->bytes;
    return true;
}

/* The index maintainer makes up an empty cell for a missing one. Only from 5.1.3 does a DEFAULT see through that. */
static enum absence absence_of(struct compiler *compiler, enum sql_storage storage, bool has_default) {
    if (storage == SQL_IN_KEY)
        return GIVES_NULL;
    if (compiler->use != SQL_INDEX_KEY || (has_default && sql_since(compiler, SQL_RELEASE(5, 1, 3))))
        return storage == SQL_IN_CELL ? FAILS : ELEMENT_OR_CELL_FAILS;
    return storage == SQL_IN_CELL ? GIVES_NULL : ELEMENT_FAILS;
}

/* NULL if there is none. */
static struct node *parse_default(struct compiler *compiler, const struct sql_column *column) {
    if (!column->default_text || column->storage == SQL_IN_KEY)
        return nullptr;
    enum sql_use use = compiler->use;
    compiler->use = SQL_DEFAULT;
    struct node *fallback = sql_parse(compiler, column->default_text, false);
    compiler->use = use;
    return sql_is_null(fallback) ? nullptr : fallback;
}

static struct node *with_default(struct compiler *compiler, struct node *column, struct node *fallback) {
    struct node *node = sql_node(compiler, evaluate_default, column->type, &column, 1);
    node->role = ROLE_COLUMN;
    node->number = column->number;
    node->max_length = column->max_length;
    node->nullable = column->nullable && fallback->nullable;
    struct evaluation run = {.scratch = &compiler->scratch};
    struct bytes value = sql_constant(compiler, fallback);
    if (!sql_coerce(fallback, column->type, false, column->max_length, &run, &value) || run.fault)
        sql_refuse(compiler, "a DEFAULT cannot be worked out: %s", run.fault);
    node->bytes = arena_copy(compiler->arena, value);
    return node;
}

/* A qualifier that names no family is the table's own name. */
static bool find_column(const struct compiler *compiler, const char *qualifier, const char *name,
                        struct sql_column *column) {
    const struct sql_resolver *resolver = compiler->resolver;
    return compiler->use != SQL_DEFAULT && (resolver->find(resolver->context, qualifier, name, column) ||
                                            (qualifier && resolver->find(resolver->context, nullptr, name, column)));
}

struct node *sql_column(struct compiler *compiler, const char *qualifier, const char *name) {
    struct sql_column column = {};
    if (!find_column(compiler, qualifier, name, &column))
        sql_refuse(compiler, "there is no column %.100s", name);
    const struct phoenix_type *type = phoenix_type_of(column.type.id);
    if (!type)
        sql_refuse(compiler, "the column %.100s has the unknown type %d", name, column.type.id);
    if (compiler->use == SQL_INDEX_KEY && column.storage == SQL_IN_KEY && column.type.nullable)
        sql_require_release(compiler, SQL_SETTLED, "an expression on a nullable key column");
    struct node *fallback = parse_default(compiler, &column);
    struct node *node = sql_node(compiler, evaluate_column, type, nullptr, 0);
    node->role = ROLE_COLUMN;
    node->reads_row = true;
    node->number = column.slot;
    node->option = (int)absence_of(compiler, column.storage, fallback);
    node->max_length = column.type.max_length > 0 ? column.type.max_length : SQL_UNSET;
    node->scale = column.type.scale;
    node->nullable = column.type.nullable;
    node->descending = column.type.descending;
    return fallback ? with_default(compiler, node, fallback) : node;
}
