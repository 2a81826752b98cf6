/* The functions on numbers. */
#include "rebuild/sql/functions.h"

#include "rebuild/sql/text.h"
#include "rebuild/sql/value.h"
#include "rebuild/sql/workspace.h"

#include <inttypes.h>
#include <math.h>

/* Phoenix does not look for NULL here, and throws on it. */
static bool evaluate_abs(const struct node *node, struct evaluation *run, struct bytes *value) {
    const struct node *child = node->children[0];
    if (!sql_run(child, run, value))
        return false;
    if (!value->size)
        return sql_fault(run, "Phoenix's ABS cannot take NULL");
    if (node->type->kind == KIND_FLOAT)
        return sql_give_real(run, value, node->type, fabs(sql_double_of(child, run, *value)));
    if (node->type->kind == KIND_INTEGER) {
        int64_t number = sql_long_of(child, run, *value);
        return sql_give_integer(run, value, node->type, number < 0 && number != INT64_MIN ? -number : number);
    }
    struct phoenix_decimal decimal;
    sql_decimal_of(child, run, *value, &decimal);
    decimal.negative = false;
    return sql_give_decimal(run, value, &decimal);
}

struct node *sql_build_abs(struct compiler *compiler, struct node *const *arguments, int) {
    return sql_node(compiler, evaluate_abs, arguments[0]->type, arguments, 1);
}

static bool apply_sign(const struct node *node, struct evaluation *run, struct bytes *value) {
    double number = sql_double_of(node->children[0], run, *value);
    return isnan(number) ? sql_fault(run, "NaN has no sign")
                         : sql_give_integer(run, value, node->type, COMPARE(number, 0));
}

struct node *sql_build_sign(struct compiler *compiler, struct node *const *arguments, int) {
    return sql_strict(compiler, apply_sign, TYPE(INTEGER), arguments, 1);
}

static bool apply_sqrt(const struct node *node, struct evaluation *run, struct bytes *value) {
    return sql_give_real(run, value, node->type, sqrt(sql_double_of(node->children[0], run, *value)));
}

struct node *sql_build_sqrt(struct compiler *compiler, struct node *const *arguments, int) {
    return sql_strict(compiler, apply_sqrt, TYPE(DOUBLE), arguments, 1);
}

static bool apply_round(const struct node *node, struct evaluation *run, struct bytes *value) {
    struct phoenix_decimal decimal;
    struct big *total = &sql_workspace(run)->total;
    sql_decimal_of(node->children[0], run, *value, &decimal);
    big_set(total, &decimal);
    big_round(total, (int)node->number, (enum rounding)node->option);
    return sql_give_total(run, value);
}

struct node *sql_round_decimal(struct compiler *compiler, struct node *const *arguments, size_t count, int scale,
                               enum rounding rounding) {
    struct node *node = sql_strict(compiler, apply_round, TYPE(DECIMAL), arguments, count);
    node->number = scale;
    node->option = (int)rounding;
    return node;
}

struct node *sql_build_round(struct compiler *compiler, struct node *const *arguments, int variant) {
    if (sql_is_time(arguments[0]->type))
        return sql_build_round_time(compiler, arguments, variant);
    if (arguments[0]->type->kind == KIND_INTEGER)
        return arguments[0];
    int scale = sql_is_null(arguments[1]) ? 0 : sql_int_argument(compiler, arguments[1], "a scale");
    if (!sql_is_number(arguments[0]->type) || scale < -DECIMAL_PRECISION || scale > DECIMAL_PRECISION)
        sql_refuse(compiler, "rounding takes a number and a scale of at most %d digits", DECIMAL_PRECISION);
    return sql_round_decimal(compiler, arguments, 3, scale, (enum rounding)variant);
}

static bool apply_to_number(const struct node *node, struct evaluation *run, struct bytes *value) {
    const struct node *child = node->children[0];
    if (sql_is_time(child->type)) {
        int64_t millis = sql_time_of(child, run, *value).millis;
        value->size = phoenix_integer_to_decimal(sql_result(run, value, DECIMAL_MAX_SIZE), millis);
        return true;
    }
    struct bytes text = sql_ascending(child, run, *value);
    while (text.size && text.data[0] <= ' ')
        text = bytes_after(text, 1);
    while (text.size && text.data[text.size - 1] <= ' ')
        text.size--;
    if (!text.size)
        return sql_give_null(value);
    struct phoenix_decimal decimal;
    if (!phoenix_parse_decimal(text, &decimal))
        return sql_fault(run, "TO_NUMBER was given text that is no number");
    return sql_give_decimal(run, value, &decimal);
}

struct node *sql_build_to_number(struct compiler *compiler, struct node *const *arguments, int) {
    if (!sql_is_time(arguments[0]->type) && (arguments[0]->type->kind != KIND_TEXT || !sql_is_null(arguments[1])))
        sql_refuse(compiler, "TO_NUMBER with a format depends on the server's locale");
    return sql_strict(compiler, apply_to_number, TYPE(DECIMAL), arguments, 1);
}

static bool apply_to_char(const struct node *node, struct evaluation *run, struct bytes *value) {
    int64_t number = sql_long_of(node->children[0], run, *value);
    buffer_printf(sql_start_text(run), "%.*" PRId64, node->option, number);
    return sql_give_text(run, value);
}

/* Of DecimalFormat's patterns, only those like ###00 mean the same in every locale. */
struct node *sql_build_to_char(struct compiler *compiler, struct node *const *arguments, int variant) {
    if (sql_is_time(arguments[0]->type))
        return sql_build_time_to_char(compiler, arguments, variant);
    const char *pattern = arena_text(compiler->arena, sql_text_argument(compiler, arguments[1], "a format"));
    size_t optional = strspn(pattern, "#"), zeros = strspn(pattern + optional, "0");
    if (arguments[0]->type->kind != KIND_INTEGER || !*pattern || pattern[optional + zeros] || zeros > 100)
        sql_refuse(compiler, "TO_CHAR of a number depends on the server's locale, unless the number is whole and the "
                             "format is like '#0'");
    struct node *node = sql_strict(compiler, apply_to_char, TYPE(VARCHAR), arguments, 1);
    node->option = (int)MAX(zeros, 1);
    return node;
}
