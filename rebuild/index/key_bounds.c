/* The range of keys whose leading columns have given values. */
#include "rebuild/index/model.h"

/* An index's key column takes a literal of its data column's type, and converts it as the index does. */
static bool parse_column(struct buffer *value, const struct column *column, struct bytes literal, struct error *error) {
    const struct column *origin = column->origin;
    if (!origin || origin->field.type == column->field.type)
        return phoenix_parse_value(value, column->field, literal, error);
    struct phoenix_field ascending = {origin->field.type, origin->field.size, false};
    if (!phoenix_parse_value(value, ascending, literal, error))
        return false;
    if (value->size && column->field.type->kind == KIND_DECIMAL) {
        uint8_t decimal[DECIMAL_MAX_SIZE];
        size_t size = phoenix_convert_to_decimal(decimal, ascending.type, buffer_bytes(value));
        if (!size)
            return fail(error, STATUS_USAGE, "an index cannot hold NaN or an infinity");
        buffer_set(value, (struct bytes){decimal, size});
    }
    if (column->field.descending && value->size)
        phoenix_invert(value->data, buffer_bytes(value));
    return true;
}

/* Makes the least key that is above all keys with this prefix; empty if there is none. */
static void step_past(struct buffer *prefix) {
    while (prefix->size && prefix->data[prefix->size - 1] == 0xFF)
        prefix->size--;
    if (prefix->size)
        prefix->data[prefix->size - 1]++;
}

static void set_bounds(const struct key_schema *key, const struct bytes *values, size_t count,
                       struct key_bounds *bounds) {
    bounds->from.size = bounds->to.size = 0;
    row_key_join(key, values, count, &bounds->from);
    if (count == key->count && !key->fields[count - 1].type->fixed) {
        buffer_set(&bounds->to, buffer_bytes(&bounds->from));
        buffer_add_byte(&bounds->to, 0);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        buffer_add(&bounds->to, values[i]);
        buffer_add(&bounds->to, row_key_separator(key, key->fields[i], !values[i].size));
    }
    step_past(&bounds->to);
}

/* What the table's own name fixes this key column to; empty if nothing. */
static struct bytes implied_value(const struct table *table, int position) {
    return position == table->id_position       ? table->index_id
           : position == table->tenant_position ? table->tenant_value
                                                : BYTES("");
}

bool describe_key_bounds(const struct table_info *info, const struct bytes *literals, size_t count,
                         struct key_bounds *bounds, struct error *error) {
    const struct table *table = (const struct table *)info;
    if (table->flaw)
        return fail(error, STATUS_REFUSED, "the catalog's entry for %s cannot be used: %s", info->label, table->flaw);
    struct bytes values[KEY_MAX_FIELDS];
    struct arena arena = {0};
    struct buffer value = {0};
    size_t used = 0;
    size_t at = 0;
    bool parsed = true;
    bounds->descending = false;
    for (; parsed && at < table->key->count && (used < count || implied_value(table, (int)at).size); at++) {
        const struct column *column = table->key_columns[at];
        values[at] = implied_value(table, (int)at);
        if (values[at].size)
            continue;
        const char *name = (column->origin ? column->origin : column)->name;
        value.size = 0;
        parsed = parse_column(&value, column, literals[used++], error) || fail_within(error, "%s", name);
        if (parsed && !value.size && column->field.type->fixed)
            parsed = fail(error, STATUS_USAGE, "%s cannot be NULL", name);
        values[at] = arena_copy(&arena, buffer_bytes(&value));
        bounds->descending = column->field.descending;
    }
    if (parsed && used < count)
        parsed = fail(error, STATUS_USAGE, "%zu values were given, but the key of %s takes only %zu", count,
                      info->label, used);
    if (parsed)
        set_bounds(table->key, values, at, bounds);
    buffer_free(&value);
    arena_free(&arena);
    return parsed;
}
