/* Ties column names and SQL text to the places where a row keeps their values. */
#include "rebuild/index/compiled.h"

bool same_source(const struct column_source *a, const struct column_source *b) {
    return a->storage == b->storage && a->position == b->position && bytes_equal(a->family, b->family) &&
           bytes_equal(a->qualifier, b->qualifier);
}

bool bind_column(struct compile_context *context, const struct table *data, const struct column *column,
                 struct column_source *source, struct error *error) {
    if (!column->family) {
        int position = table_key_position(data, column->name);
        *source = (struct column_source){.storage = SQL_IN_KEY, .position = (uint32_t)position};
        return position != NO_POSITION || fail(error, STATUS_REFUSED, "%s is missing from the key", column->name);
    }
    const struct table *root = data->root;
    *source = (struct column_source){
        .storage = root->single_cell ? SQL_IN_SINGLE_CELL : SQL_IN_CELL,
        .family = bytes_of(column->family),
        .qualifier = root->single_cell ? SINGLE_CELL_QUALIFIER : column->qualifier,
        .dialect = root->dialect,
        .hint = context->next_hint++,
    };
    if (root->single_cell && !single_cell_position(root->encoding, column->qualifier, &source->position))
        return fail(error, STATUS_REFUSED, "the qualifier of %s names no place in a single cell", column->name);
    return true;
}

/* The releases that give SYSTEM.CATALOG its stamp. 5.0 evaluates as 4.14 does. */
static struct sql_dialect dialect_of(const struct catalog *catalog) {
    static const struct {
        int stamp, oldest, newest;
    } RELEASES[] = {
        {7, SQL_RELEASE(4, 3, 0), SQL_RELEASE(4, 4, 0)},
        {RELEASE_4_5, SQL_RELEASE(4, 5, 0), SQL_RELEASE(4, 5, 2)},
        {9, SQL_RELEASE(4, 6, 0), SQL_RELEASE(4, 6, 0)},
        {RELEASE_4_7, SQL_RELEASE(4, 7, 0), SQL_RELEASE(4, 7, 0)},
        {RELEASE_4_8, SQL_RELEASE(4, 8, 0), SQL_RELEASE(4, 8, 2)},
        {20, SQL_RELEASE(4, 9, 0), SQL_RELEASE(4, 9, 0)},
        {25, SQL_RELEASE(4, 10, 0), SQL_RELEASE(4, 10, 0)},
        {27, SQL_RELEASE(4, 11, 0), SQL_RELEASE(4, 13, 2)},
        {RELEASE_4_14, SQL_RELEASE(4, 14, 0), SQL_RELEASE(4, 14, 3)},
        {RELEASE_4_15, SQL_RELEASE(4, 15, 0), SQL_RELEASE(4, 15, 0)},
        {RELEASE_4_16, SQL_RELEASE(4, 16, 0), SQL_RELEASE(5, 1, 3)},
        {RELEASE_5_2, SQL_RELEASE(5, 2, 0), SQL_RELEASE(5, 2, 2)},
    };
    for (size_t i = 0; i < COUNT_OF(RELEASES); i++)
        if (catalog->release <= RELEASES[i].stamp)
            return (struct sql_dialect){RELEASES[i].oldest, RELEASES[i].newest, catalog->servers_in_utc, catalog->jdk};
    return (struct sql_dialect){.jdk = catalog->jdk};
}

static struct sql_type sql_type_of(const struct column *column) {
    return (struct sql_type){column->field.type->id, column->size < 0 ? SQL_UNSET : column->size,
                             column->scale < 0 ? SQL_UNSET : column->scale, column->nullable, column->field.descending};
}

bool bind_column_or_default(struct compile_context *context, const struct table *data, const struct column *column,
                            struct column_source *source, struct error *error) {
    struct sql_expression *expression;
    if (!bind_column(context, data, column, source, error))
        return false;
    if (!column->family || !column->definition)
        return true; /* a key stores its defaults */
    if (!sql_compile(column->definition, SQL_DEFAULT, &(struct sql_resolver){.dialect = dialect_of(context->catalog)},
                     &expression, error))
        return fail_within(error, "the DEFAULT of %s", column->name);
    struct sql_scratch scratch = {};
    struct bytes value = {};
    const char *fault = sql_default_value(expression, sql_type_of(column), &scratch, &value);
    if (!fault)
        source->fallback = arena_copy(&context->arena, value);
    sql_scratch_free(&scratch);
    sql_free(expression);
    return !fault ||
           fail(error, STATUS_REFUSED, "the DEFAULT of %s, %s, fails: %s", column->name, column->definition, fault);
}

const struct bytes *view_fixed_value(const struct compiled_index *index, const struct column_source *source) {
    vector_each (condition, &index->conditions)
        if (condition->value.size && same_source(&condition->source, source))
            return &condition->value;
    return nullptr;
}

/* Phoenix puts a view's constant in place of its column. Of the columns that a read-only view fixes, only some are
 * constants; those in the key are known by their absence from the index. */
static bool is_view_constant(const struct compiled_index *index, const struct column *column,
                             const struct column_source *source) {
    if (!view_fixed_value(index, source))
        return false;
    if (!index->view_filter.expression)
        return true;
    vector_each (listed, &index->table->columns)
        if (listed->origin == column)
            return false;
    return !column->family;
}

struct binding {
    struct compile_context *context;
    const struct compiled_index *index;
    enum sql_use use;
    column_list columns; /* by slot */
    VECTOR(struct column_source) sources;
    struct error *error;
    bool failed;
};

/* Clients and the legacy path give PHOENIX_ROW_TIMESTAMP() the time at which they build the key instead. */
static bool find_row_timestamp(struct binding *binding, struct sql_column *found) {
    const struct table *table = binding->index->table;
    if (binding->context->path != WRITE_PATH_CONSISTENT || table->info.is_local || table->root->immutable)
        return false;
    *found = (struct sql_column){.slot = (uint32_t)binding->sources.count,
                                 .type = {PHOENIX_DATE, SQL_UNSET, SQL_UNSET, false, false}};
    *vector_add(&binding->columns) = nullptr;
    *vector_add(&binding->sources) = (struct column_source){.family = table->parent->info.empty_family,
                                                            .qualifier = table->parent->info.empty_qualifier,
                                                            .hint = binding->context->next_hint++,
                                                            .is_timestamp = true};
    return true;
}

static bool find_column(void *context, const char *family, const char *name, struct sql_column *found) {
    struct binding *binding = context;
    if (!strcmp(name, SQL_ROW_TIMESTAMP))
        return find_row_timestamp(binding, found);
    const struct table *data = binding->index->table->parent;
    const struct column *column = table_column(data, family, name);
    struct column_source source;
    if (!column || binding->failed)
        return false;
    if (!bind_column(binding->context, data, column, &source, binding->error)) {
        binding->failed = true;
        return false;
    }
    size_t slot = 0;
    while (slot < binding->columns.count && binding->columns.items[slot] != column)
        slot++;
    if (slot == binding->columns.count) {
        *vector_add(&binding->columns) = column;
        *vector_add(&binding->sources) = source;
    }
    *found = (struct sql_column){(uint32_t)slot, sql_type_of(column), source.storage,
                                 column->family ? column->definition : nullptr};
    if (binding->use == SQL_INDEX_KEY && is_view_constant(binding->index, column, &source))
        found->type.nullable = false;
    return true;
}

/* Leaves the binding's columns, and the expression, for the caller to free. */
static bool compile_sql(struct binding *binding, const char *text, struct bound_sql *sql) {
    struct error error;
    struct sql_resolver resolver = {find_column, binding, dialect_of(binding->context->catalog)};
    bool compiled = sql_compile(text, binding->use, &resolver, &sql->expression, &error);
    if (!compiled && !binding->failed)
        *binding->error = error;
    if (!compiled)
        sql->expression = nullptr;
    sql->sources.count = binding->sources.count;
    sql->sources.items = arena_array(&binding->context->arena, sql->sources.count, sizeof *sql->sources.items);
    for (size_t slot = 0; slot < sql->sources.count; slot++)
        sql->sources.items[slot] = binding->sources.items[slot];
    vector_free(&binding->sources);
    return compiled && !binding->failed;
}

bool bind_sql(struct compile_context *context, const struct compiled_index *index, const char *text, enum sql_use use,
              struct bound_sql *sql, struct error *error) {
    struct binding binding = {.context = context, .index = index, .use = use, .error = error};
    bool compiled = compile_sql(&binding, text, sql);
    *vector_add(&context->expressions) = sql->expression;
    vector_free(&binding.columns);
    return compiled;
}

/* Does the base table's definition find this column's value in any of its views' rows? */
static bool is_base_column(const struct table *data, const struct column *column, const struct column_source *source) {
    const struct key_schema *base = data->root->key;
    if (column->family) {
        const struct column *original = table_column(data->root, column->family, column->name);
        return original && !original->definition && !column->definition;
    }
    return source->position + 1 < base->count ||
           (source->position + 1 == base->count && (data->key == base || column->field.type->fixed));
}

static bool add_condition(struct compile_context *context, struct compiled_index *index, const struct column *column,
                          struct bytes value, struct error *error) {
    const struct table *data = index->table->parent;
    struct condition *condition = &index->conditions.items[index->conditions.count++];
    if (!bind_column_or_default(context, data, column, &condition->source, error))
        return false;
    condition->value = arena_copy(&context->arena, value);
    condition->dispatched = is_base_column(data, column, &condition->source);
    return true;
}

/* A view's statement repeats the conditions of its ancestors. */
static const char *view_statement(const struct table *view) {
    while (view && !view->view_statement)
        view = view->parent;
    return view ? view->view_statement : nullptr;
}

bool bind_conditions(struct compile_context *context, struct compiled_index *index, struct error *error) {
    const struct table *table = index->table;
    const char *statement = view_statement(table->parent);
    struct binding binding = {.context = context, .index = index, .use = SQL_VIEW, .error = error};
    struct bound_sql filter = {};
    bool bound = !statement || compile_sql(&binding, statement, &filter) ||
                 fail_within(error, "its view %s", table->parent->info.label);
    size_t count = 0;
    const struct sql_equality *terms = bound && statement ? sql_equalities(filter.expression, &count) : nullptr;
    index->conditions.items = arena_array(&context->arena, count + 1, sizeof *index->conditions.items);
    if (bound && table->tenant_value.size)
        bound = add_condition(context, index, table->parent->key_columns[0], table->tenant_value, error);
    for (size_t i = 0; bound && i < count && terms[i].slot < binding.columns.count; i++)
        bound = add_condition(context, index, binding.columns.items[terms[i].slot], terms[i].value, error);
    vector_free(&binding.columns);
    if (bound && statement && !sql_only_equalities(filter.expression)) {
        index->view_filter = filter;
        *vector_add(&context->expressions) = filter.expression;
    } else {
        sql_free(filter.expression);
    }
    return bound && (!table->index_where ||
                     bind_sql(context, index, table->index_where, SQL_FILTER, &index->index_filter, error));
}
