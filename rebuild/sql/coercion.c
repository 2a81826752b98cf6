/* Which types Phoenix lets stand for which. The rules are uneven, and they decide result types, so they are kept. */
#include "rebuild/sql/value.h"

#include <float.h>
#include <math.h>

static bool is_raw(const struct phoenix_type *type) {
    return type->id == PHOENIX_BINARY || type->id == PHOENIX_VARBINARY || type->id == PHOENIX_VARBINARY_ENCODED;
}

static bool number_coercible(const struct phoenix_type *from, const struct phoenix_type *to) {
    if (to->kind == KIND_DECIMAL)
        return true;
    if (from->kind == KIND_DECIMAL || (from->kind == KIND_FLOAT && to->kind == KIND_INTEGER))
        return false;
    return from->width <= to->width && (from->is_unsigned || !to->is_unsigned);
}

bool sql_coercible(const struct phoenix_type *from, const struct phoenix_type *to) {
    if (from == &sql_untyped || from->kind == KIND_ARRAY || from->id == PHOENIX_JSON || from->id == PHOENIX_BSON)
        return false;
    if (is_raw(to))
        return from->kind != KIND_DECIMAL || to->id != PHOENIX_BINARY;
    if (sql_is_number(from) && sql_is_number(to))
        return number_coercible(from, to);
    if (sql_is_time(from) && sql_is_time(to))
        return from->is_unsigned || (!to->is_unsigned && from->width <= to->width);
    return from == to || (from->kind == KIND_TEXT && to->kind == KIND_TEXT);
}

bool sql_comparable(const struct phoenix_type *a, const struct phoenix_type *b) {
    if (a->kind == KIND_INTEGER)
        a = TYPE(DECIMAL);
    return sql_coercible(a, b) || sql_coercible(b, a);
}

bool sql_castable(const struct phoenix_type *from, const struct phoenix_type *to) {
    bool from_long = from->kind == KIND_INTEGER && from->width == 8,
         to_long = to->kind == KIND_INTEGER && to->width == 8;
    if (sql_is_time(from))
        return is_raw(to) || sql_is_time(to) || to_long || to->kind == KIND_DECIMAL;
    return sql_comparable(from, to) || (sql_is_time(to) && (from_long || from->kind == KIND_DECIMAL)) ||
           (from->kind == KIND_DECIMAL && to->kind == KIND_BOOLEAN) ||
           (from->kind == KIND_BOOLEAN && to->kind == KIND_DECIMAL);
}

bool sql_shares_bytes(const struct phoenix_type *type, const struct phoenix_type *other) {
    if (type == other || is_raw(type) || (type->kind == KIND_TEXT && other->kind == KIND_TEXT))
        return true;
    if (!sql_is_time(type) || type->id == PHOENIX_UNSIGNED_TIMESTAMP || type->is_unsigned != other->is_unsigned)
        return false;
    return sql_is_time(other) ||
           (other->kind == KIND_INTEGER && other->width == 8 && type->id != PHOENIX_UNSIGNED_TIME);
}

int sql_integer_precision(const struct phoenix_type *type) {
    if (type->kind != KIND_INTEGER || (type->is_unsigned && type->width >= 4))
        return SQL_UNSET;
    return type->width == 1 ? 3 : type->width == 2 ? 5 : type->width == 4 ? 10 : 19;
}

static bool real_fits(double real, const struct phoenix_type *to) {
    if (to->is_unsigned && real < 0)
        return false;
    if (to->kind == KIND_FLOAT)
        return to->width == 8 || fabs(real) <= FLT_MAX;
    double limit = ldexp(1, 8 * to->width - 1);
    return real >= -limit && real <= limit - 1;
}

static bool number_fits(const struct node *literal, const struct phoenix_type *to, struct evaluation *run) {
    enum phoenix_kind kind = literal->type->kind;
    if (kind == KIND_INTEGER) {
        int64_t number = sql_long_of(literal, run, literal->bytes);
        return to->kind == KIND_INTEGER ? phoenix_integer_fits(to, number) : to->is_unsigned && number >= 0;
    }
    if (kind == KIND_FLOAT || to->kind == KIND_FLOAT)
        return real_fits(sql_double_of(literal, run, literal->bytes), to);
    struct bytes value = literal->bytes;
    return !to->is_unsigned && sql_convert(literal, to, run, &value);
}

bool sql_literal_fits(struct compiler *compiler, const struct node *literal, const struct phoenix_type *to) {
    struct evaluation run = {.scratch = &compiler->scratch};
    if (sql_coercible(literal->type, to))
        return true;
    if (sql_is_number(literal->type) && sql_is_number(to))
        return number_fits(literal, to, &run);
    if (!sql_is_time(literal->type) || !sql_is_time(to))
        return false;
    struct phoenix_timestamp time = sql_time_of(literal, &run, literal->bytes);
    bool whole_second = !time.nanos && time.millis % 1000 == 0;
    return (!to->is_unsigned || time.millis >= 0) && (literal->type->width <= to->width || whole_second);
}
