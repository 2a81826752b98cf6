/* The range of keys whose leading columns have given values. */
#include "rebuild/index/model.h"

/* An index's key column takes a literal of its data column's type, and converts it as the index does. */
static bool parse_column(struct buffer *value, struct phoenix_field field, struct phoenix_field given,
                         struct bytes literal, struct error *error) {
    if (given.type == field.type)
        return phoenix_parse_value(value, field, literal, error);
    struct phoenix_field ascending = {given.type, given.size, false};
    if (!phoenix_parse_value(value, ascending, literal, error))
        return false;
    if (value->size && field.type->kind == KIND_DECIMAL) {
        uint8_t decimal[DECIMAL_MAX_SIZE];
        size_t size = phoenix_convert_to_decimal(decimal, ascending.type, buffer_bytes(value), JDK_BEFORE_19);
        if (!size)
            return fail(error, STATUS_USAGE, "an index cannot hold NaN or an infinity");
        buffer_set(value, (struct bytes){decimal, MIN(size, sizeof decimal)});
    }
    if (field.descending && value->size)
        phoenix_invert(value->data, buffer_bytes(value));
    return true;
}

void key_step_past(struct buffer *prefix) {
    while (prefix->size && prefix->data[prefix->size - 1] == 0xFF)
        prefix->size--;
    if (prefix->size)
        prefix->data[prefix->size - 1]++;
}

static void set_bounds(const struct key_schema *key, const struct bytes *values, size_t count, bool last_is_partial,
                       struct key_bounds *bounds) {
    bounds->from.size = bounds->to.size = 0;
    row_key_join(key, values, count, &bounds->from);
    if (!last_is_partial && count == key->count && !key->fields[count - 1].type->fixed) {
        buffer_set(&bounds->to, buffer_bytes(&bounds->from));
        buffer_add_byte(&bounds->to, 0);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        buffer_add(&bounds->to, values[i]);
        if (!last_is_partial || i + 1 < count)
            buffer_add(&bounds->to, row_key_separator(key, key->fields[i], !values[i].size));
    }
    if (last_is_partial)
        buffer_set(&bounds->from, buffer_bytes(&bounds->to));
    key_step_past(&bounds->to);
}

/* What the table's own name fixes this key column to; empty if nothing. */
static struct bytes implied_value(const struct table *table, int position) {
    return position == table->id_position       ? table->index_id
           : position == table->tenant_position ? table->tenant_value
                                                : BYTES("");
}

struct key_form describe_key_form(const struct table_info *info, struct arena *arena) {
    const struct table *table = (const struct table *)info;
    struct key_form form = {info->label, *table->key, nullptr};
    if (table->flaw)
        form.schema.count = 0;
    struct key_column *parts = arena_array(arena, form.schema.count, sizeof *parts);
    for (size_t i = 0; i < form.schema.count; i++) {
        const struct column *column = table->key_columns[i];
        const struct column *origin = column->origin ? column->origin : column;
        parts[i] = (struct key_column){origin->name, origin->field, implied_value(table, (int)i)};
    }
    form.parts = parts;
    return form;
}

/* The start of a text is neither padded nor checked against the column's size. */
static bool make_partial(struct phoenix_field *field, struct phoenix_field *given) {
    if (field->type->kind != KIND_TEXT && field->type->kind != KIND_BINARY)
        return false;
    field->type = phoenix_type_of(field->type->kind == KIND_TEXT ? PHOENIX_VARCHAR : PHOENIX_VARBINARY);
    field->size = 0;
    *given = *field;
    return true;
}

bool key_form_bounds(const struct key_form *form, const struct bytes *literals, size_t count, bool as_prefix,
                     struct key_bounds *bounds, struct error *error) {
    if (!form->schema.count)
        return fail(error, STATUS_REFUSED, "the catalog's entry for %s has no usable key", form->label);
    struct bytes values[KEY_MAX_FIELDS];
    struct arena arena = {};
    struct buffer value = {};
    size_t used = 0;
    size_t at = 0;
    bool parsed = true;
    bool partial = false;
    bounds->descending = false;
    for (; parsed && at < form->schema.count && (used < count || form->parts[at].implied.size); at++) {
        struct key_column part = form->parts[at];
        struct phoenix_field field = form->schema.fields[at];
        values[at] = part.implied;
        if (values[at].size)
            continue;
        value.size = 0;
        partial = as_prefix && used + 1 == count && make_partial(&field, &part.given);
        parsed =
            parse_column(&value, field, part.given, literals[used++], error) || fail_within(error, "%s", part.name);
        if (parsed && !value.size && form->schema.fields[at].type->fixed)
            parsed = fail(error, STATUS_USAGE, "%s cannot be NULL", part.name);
        partial = partial && value.size;
        values[at] = arena_copy(&arena, buffer_bytes(&value));
        bounds->descending = field.descending;
    }
    if (parsed && used < count)
        parsed = fail(error, STATUS_USAGE, "%zu values were given, but the key of %s takes only %zu", count,
                      form->label, used);
    if (parsed)
        set_bounds(&form->schema, values, at, partial, bounds);
    buffer_free(&value);
    arena_free(&arena);
    return parsed;
}
