/* Plans an index's row key: its id, the tenant, the indexed values, and the rest of the data key apart from view
 * constants. The catalog lists them all as the index's key columns. */
#include "rebuild/index/compiled.h"

struct key_plan {
    struct compile_context *context;
    struct compiled_index *index;
    struct phoenix_field *fields;
    struct error *error;
};

/* A fixed width leaves no room for NULL, so a nullable value is indexed as a variable-width type. */
static const struct phoenix_type *indexed_type(const struct phoenix_type *type, bool nullable) {
    if (!nullable || !type->fixed)
        return type;
    return phoenix_type_of(type->kind == KIND_TEXT     ? PHOENIX_VARCHAR
                           : type->kind == KIND_BINARY ? PHOENIX_VARBINARY
                                                       : PHOENIX_DECIMAL);
}

/* Appends a part, given the field that its value arrives as. */
static void add_part(struct key_plan *plan, struct key_part part, struct phoenix_field from, bool nullable,
                     bool descending) {
    struct key_schema *key = &plan->index->key;
    struct phoenix_field field = {indexed_type(from.type, nullable), from.size, descending};
    part.to_decimal = field.type != from.type && field.type->kind == KIND_DECIMAL ? from.type : nullptr;
    part.jdk = plan->context->catalog->jdk;
    part.from_descending = from.descending;
    part.inverted = from.descending != descending;
    part.may_vanish &= field.type->fixed;
    for (int is_null = 0; is_null <= 1; is_null++) {
        struct bytes separator = row_key_separator(key, field, is_null);
        part.separator_size = (uint8_t)separator.size;
        memcpy(part.separators[is_null], separator.data, separator.size);
    }
    if (part.kind == PART_COLUMN && part.source.storage == SQL_IN_KEY)
        plan->index->data_parts[part.source.position].position = (int)key->count;
    plan->fields[key->count] = field;
    plan->index->parts[key->count++] = part;
}

static bool add_column(struct key_plan *plan, const struct column *column, bool descending) {
    struct key_part part = {.kind = PART_COLUMN, .may_vanish = column->family != nullptr};
    if (!bind_column_or_default(plan->context, plan->index->table->parent, column, &part.source, plan->error))
        return false;
    add_part(plan, part, column->field, column->nullable && !part.source.fallback.size, descending);
    return true;
}

static bool add_expression(struct key_plan *plan, const struct column *declared) {
    struct key_part part = {.kind = PART_EXPRESSION, .may_vanish = true};
    if (!declared->definition)
        return fail(plan->error, STATUS_REFUSED, "its column %s is not in its table", declared->name);
    if (!bind_sql(plan->context, plan->index, declared->definition, SQL_INDEX_KEY, &part.sql, plan->error))
        return false;
    plan->index->shape.has_computed_key = true;
    struct sql_type result = sql_result_type(part.sql.expression);
    struct phoenix_field from = {phoenix_type_of(result.id), (uint32_t)MAX(result.max_length, 0), result.descending};
    if (!from.type)
        return fail(plan->error, STATUS_REFUSED, "the expression %s has no type", declared->definition);
    add_part(plan, part, from, result.nullable, declared->field.descending);
    return true;
}

/* Before 5.1.3, an index on a column with a DEFAULT recorded that DEFAULT as its expression, and so indexes a constant.
 */
static bool indexes_default(const struct column *declared) {
    const struct column *origin = declared->origin;
    return origin && origin->definition && declared->definition && !strcmp(origin->definition, declared->definition);
}

static bool add_declared(struct key_plan *plan, int position) {
    const struct table *table = plan->index->table;
    const struct column *declared = table->key_columns[position];
    if (position == table->id_position) {
        add_part(plan, (struct key_part){.kind = PART_ID}, declared->field, false, false);
        return phoenix_field_width(declared->field) == table->index_id.size ||
               fail(plan->error, STATUS_REFUSED, "its VIEW_INDEX_ID is not of the type that its key declares");
    }
    if (position == table->tenant_position)
        return add_column(plan, table->parent->key_columns[0], table->parent->key->fields[0].descending);
    if (indexes_default(declared))
        return add_expression(plan, declared);
    if (!(declared->origin ? add_column(plan, declared->origin, declared->field.descending)
                           : add_expression(plan, declared)))
        return false;
    const struct phoenix_type *type = plan->fields[position].type;
    bool unsized_binary = type->id == PHOENIX_BINARY && !plan->fields[position].size;
    return type == declared->field.type || unsized_binary ||
           fail(plan->error, STATUS_REFUSED, "the catalog declares %s as %s, but its value works out as %s",
                declared->definition ? declared->definition : declared->name, declared->field.type->name, type->name);
}

/* Accounts for the data key's columns that the index does not list. A read-only view has constants too: those of an
 * updatable ancestor, and from 4.15 its leading key column (WhereConstantParser). */
static bool add_unlisted(struct key_plan *plan, size_t *constant_count) {
    struct compiled_index *index = plan->index;
    const struct table *data = index->table->parent;
    for (size_t i = 0; i < data->key->count; i++) {
        const struct column *column = data->key_columns[i];
        if (index->data_parts[i].position != NO_POSITION)
            continue;
        const struct bytes *constant =
            view_fixed_value(index, &(struct column_source){.storage = SQL_IN_KEY, .position = (uint32_t)i});
        /* From 4.15, a view's index takes on key columns that are added later without recording them. */
        bool implied = index->table->index_id.size && plan->context->catalog->release >= RELEASE_4_15 &&
                       column->nullable && i >= (size_t)data->root->multi_tenant;
        if (constant) {
            index->data_parts[i].constant = *constant;
            ++*constant_count;
        } else if (!implied || index->key.count == KEY_MAX_FIELDS) {
            return fail(plan->error, STATUS_REFUSED,
                        "its key lacks %s, a key column of %s that no view fixes; drop the index and create it again",
                        column->name, data->info.label);
        } else if (!add_column(plan, column, column->field.descending)) {
            return false;
        }
    }
    return true;
}

/* Phoenix allows one byte for each view constant and for each trailing field that it takes to be of variable width,
 * which is any that does not come from the data key. Before 4.16 it trimmed that many zeros, whatever they belonged to.
 */
static void plan_trimming(struct key_plan *plan, size_t constant_count) {
    struct compiled_index *index = plan->index;
    size_t end = index->key.count;
    size_t first = end;
    while (first > index->leading_parts && (!plan->fields[first - 1].type->fixed || index->parts[first - 1].may_vanish))
        first--;
    index->trim_bytes = end - first + constant_count;
    index->trimmed = arena_array(&plan->context->arena, index->trim_bytes, sizeof *index->trimmed);
    if (plan->context->catalog->release < RELEASE_4_16) {
        while (index->trim_count < index->trim_bytes)
            index->trimmed[index->trim_count++] = BYTES("\0");
        return;
    }
    for (; end > first && !plan->fields[end - 1].type->fixed; end--)
        index->trimmed[index->trim_count++] = row_key_separator(&index->key, plan->fields[end - 1], true);
}

bool compile_key(struct compile_context *context, struct compiled_index *index, struct error *error) {
    const struct table *table = index->table;
    const struct key_schema *data_key = table->parent->key;
    size_t room = table->key->count + (table->index_id.size ? data_key->count : 0);
    struct key_plan plan = {context, index, arena_array(&context->arena, room, sizeof *plan.fields), error};
    index->data_key = data_key;
    index->key = (struct key_schema){plan.fields, 0, table->key->salt_buckets, table->key->order_optimized};
    index->parts = arena_array(&context->arena, room, sizeof *index->parts);
    index->leading_parts = (size_t)(MAX(table->id_position, table->tenant_position) + 1);
    index->data_parts = arena_array(&context->arena, data_key->count, sizeof *index->data_parts);
    for (size_t i = 0; i < data_key->count; i++)
        index->data_parts[i].position = NO_POSITION;
    for (size_t i = 0; i < table->key->count; i++)
        if (!add_declared(&plan, (int)i))
            return false;
    size_t constant_count = 0;
    if (!add_unlisted(&plan, &constant_count))
        return false;
    plan_trimming(&plan, constant_count);
    return true;
}
