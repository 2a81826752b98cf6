/* + - * / and %. A node's option is its operator, and its type picks the arithmetic.
 *
 * A client would cut a DECIMAL result to a scale that it derives from the operands. That scale is not sent to the
 * servers, which maintain and rebuild indexes without it. */
#include "rebuild/sql/operators.h"

#include "rebuild/sql/value.h"
#include "rebuild/sql/workspace.h"

#include <math.h>

static const char BY_ZERO[] = "division by zero";

/* Wraps around, as Java does. */
static int64_t combine_longs(struct evaluation *run, int symbol, int64_t left, int64_t right) {
    if (symbol == '+')
        return (int64_t)((uint64_t)left + (uint64_t)right);
    if (symbol == '-')
        return (int64_t)((uint64_t)left - (uint64_t)right);
    if (symbol == '*' || (symbol == '/' && right == -1))
        return (int64_t)((uint64_t)left * (uint64_t)right);
    if (!right)
        return sql_fault(run, BY_ZERO);
    return symbol == '/' ? left / right : right == -1 ? 0 : left % right;
}

static bool evaluate_long(const struct node *node, struct evaluation *run, struct bytes *value) {
    int64_t total = 0;
    for (size_t i = 0; i < node->count; i++) {
        if (!sql_run(node->children[i], run, value))
            return false;
        if (!value->size)
            return node->option == '%';
        int64_t operand = sql_long_of(node->children[i], run, *value);
        total = i ? combine_longs(run, node->option, total, operand) : operand;
    }
    return sql_give_integer(run, value, node->type, total);
}

static bool evaluate_double(const struct node *node, struct evaluation *run, struct bytes *value) {
    double total = 0;
    for (size_t i = 0; i < node->count; i++) {
        if (!sql_run(node->children[i], run, value))
            return false;
        if (!value->size)
            return true;
        double operand = sql_double_of(node->children[i], run, *value);
        if (!isfinite(operand))
            return false;
        if (node->option == '+')
            total += operand;
        else if (!i)
            total = operand;
        else
            total = node->option == '-' ? total - operand : node->option == '*' ? total * operand : total / operand;
    }
    return sql_give_real(run, value, node->type, total);
}

/* A number counts days. */
static int64_t millis_of(const struct node *operand, struct evaluation *run, struct bytes value) {
    if (operand->type->kind == KIND_DECIMAL) {
        struct phoenix_decimal days;
        struct big *big = &sql_workspace(run)->operand;
        sql_decimal_of(operand, run, value, &days);
        big_set(big, &days);
        big_multiply_integer(big, MILLIS_PER_DAY);
        return big_take_whole(big);
    }
    if (operand->type->kind == KIND_FLOAT) {
        double millis = sql_double_of(operand, run, value) * MILLIS_PER_DAY;
        return isnan(millis) ? 0 : millis >= 0x1p63 ? INT64_MAX : millis <= -0x1p63 ? INT64_MIN : (int64_t)millis;
    }
    int64_t number = sql_long_of(operand, run, value);
    return operand->type->kind == KIND_INTEGER ? combine_longs(run, '*', number, MILLIS_PER_DAY) : number;
}

static bool evaluate_date(const struct node *node, struct evaluation *run, struct bytes *value) {
    int64_t total = 0;
    for (size_t i = 0; i < node->count; i++) {
        if (!sql_run(node->children[i], run, value))
            return false;
        if (!value->size)
            return node->option == '+';
        int64_t operand = millis_of(node->children[i], run, *value);
        total = i ? combine_longs(run, node->option, total, operand) : operand;
    }
    return sql_give_integer(run, value, node->type, total);
}

/* Folds the workspace's operand into its total. */
static void combine_decimals(const struct node *node, const struct node *child, struct evaluation *run) {
    struct big *total = &sql_workspace(run)->total, *operand = &sql_workspace(run)->operand;
    if (node->option == '*') {
        big_multiply(total, operand);
    } else if (node->option != '/') {
        big_add(total, operand, node->option == '-');
    } else if (mpz_sgn(operand->digits)) {
        big_divide(total, operand);
    } else {
        sql_fault(run, BY_ZERO);
    }
    if (node->type->kind == KIND_DECIMAL && child->type->kind == KIND_DATE) {
        big_set_integer(operand, MILLIS_PER_DAY);
        big_divide(total, operand);
    }
}

/* For DECIMAL, and for TIMESTAMP as a number of milliseconds. */
static bool evaluate_decimal(const struct node *node, struct evaluation *run, struct bytes *value) {
    struct phoenix_decimal *operands = arena_array(&run->scratch->arena, node->count, sizeof *operands);
    for (size_t i = 0; i < node->count; i++) {
        if (!sql_run(node->children[i], run, value))
            return false;
        if (!value->size)
            return true;
        sql_decimal_of(node->children[i], run, *value, &operands[i]);
    }
    bool is_time = node->type->kind == KIND_TIMESTAMP;
    for (size_t i = 0; i < node->count; i++) {
        struct big *operand = i ? &sql_workspace(run)->operand : &sql_workspace(run)->total;
        big_set(operand, &operands[i]);
        if (is_time && sql_is_number(node->children[i]->type)) {
            big_multiply_integer(operand, MILLIS_PER_DAY);
            big_round(operand, 6, ROUND_HALF_UP);
        }
        if (i)
            combine_decimals(node, node->children[i], run);
    }
    return is_time ? sql_give_total_time(run, value, node->type) : sql_give_total(run, value);
}

/* ---- Result types ---- */

/* The first of BIGINT and DOUBLE wins, so an INTEGER plus a DOUBLE is a BIGINT. Only a difference prefers DOUBLE. */
static const struct phoenix_type *widen(struct compiler *compiler, char symbol, const struct phoenix_type *so_far,
                                        const struct phoenix_type *next) {
    if (next == &sql_untyped)
        return so_far;
    if (symbol == '+' && sql_is_time(next) && !sql_is_time(so_far))
        return next->kind == KIND_DATE ? TYPE(DATE) : TYPE(TIMESTAMP);
    if (!sql_is_number(next) || (symbol == '%' && next->kind != KIND_INTEGER))
        sql_refuse(compiler, "%c cannot take a %s there", symbol, next->name);
    if (sql_is_time(so_far) || so_far->kind == KIND_DECIMAL)
        return so_far;
    if (next->kind == KIND_DECIMAL)
        return next;
    if (next->kind == KIND_FLOAT && (so_far == &sql_untyped || symbol == '-'))
        return TYPE(DOUBLE);
    return so_far == &sql_untyped ? TYPE(BIGINT) : so_far;
}

/* NULL unless it starts with a time. */
static const struct phoenix_type *time_difference_type(const struct phoenix_type *left,
                                                       const struct phoenix_type *right) {
    if (left->kind == KIND_DATE)
        return right->kind == KIND_DATE ? TYPE(DECIMAL) : sql_is_number(right) ? TYPE(DATE) : nullptr;
    bool valid = (sql_is_number(left) || sql_is_time(left)) && (sql_is_number(right) || right->kind == KIND_TIMESTAMP);
    return valid && (left->kind == KIND_TIMESTAMP || right->kind == KIND_TIMESTAMP) ? TYPE(TIMESTAMP) : nullptr;
}

static int precision_of(const struct node *node) {
    int precision = node->max_length != SQL_UNSET ? node->max_length : sql_integer_precision(node->type);
    return precision == SQL_UNSET ? DECIMAL_PRECISION : MIN(precision, 1000);
}

static int scale_of(const struct node *node) {
    return node->scale == SQL_UNSET && node->type->kind == KIND_INTEGER ? 0 : MAX(MIN(node->scale, 1000), -1000);
}

/* A comparison is false for Phoenix if its constant has more digits than this, whatever the values are. */
static void derive_precision(struct node *node) {
    int precision = precision_of(node->children[0]), scale = scale_of(node->children[0]);
    for (size_t i = 1; i < node->count; i++) {
        int other_precision = precision_of(node->children[i]), other_scale = scale_of(node->children[i]);
        if (scale == SQL_UNSET || other_scale == SQL_UNSET) {
            precision = DECIMAL_PRECISION;
            scale = SQL_UNSET;
        } else if (node->option == '*') {
            precision += other_precision;
            scale += other_scale;
        } else if (node->option == '/') {
            precision += MIN(MAX(DECIMAL_PRECISION - precision + scale - other_scale, 0), DECIMAL_PRECISION) - scale +
                         other_precision;
            scale = MAX(DECIMAL_PRECISION - MIN(precision, DECIMAL_PRECISION) + scale - other_scale, 0);
        } else {
            precision = MAX(scale, other_scale) + MAX(precision - scale, other_precision - other_scale) + 1;
            scale = MAX(scale, other_scale);
        }
        precision = MIN(precision, DECIMAL_PRECISION);
        scale = MIN(scale, DECIMAL_PRECISION);
    }
    node->max_length = precision;
    node->scale = scale;
}

struct node *sql_arithmetic(struct compiler *compiler, char symbol, struct node *const *operands, size_t count) {
    const struct phoenix_type *type =
        symbol == '-' ? time_difference_type(operands[0]->type, operands[1]->type) : nullptr;
    size_t settled = type ? 2 : 0;
    bool has_null = false;
    type = type ? type : symbol == '%' ? TYPE(BIGINT) : &sql_untyped;
    for (size_t i = 0; i < count; i++) {
        has_null |= sql_is_null(operands[i]);
        if (i >= settled)
            type = widen(compiler, symbol, type, operands[i]->type);
    }
    if (has_null || type == &sql_untyped)
        return sql_null(compiler, type);
    evaluator *evaluate = type->kind == KIND_INTEGER ? evaluate_long
                          : type->kind == KIND_FLOAT ? evaluate_double
                          : type->kind == KIND_DATE  ? evaluate_date
                                                     : evaluate_decimal;
    if (sql_is_time(type) && compiler->use != SQL_DEFAULT)
        sql_require_release(compiler, SQL_SETTLED, "arithmetic on dates");
    struct node *node = sql_node(compiler, evaluate, type, operands, count);
    node->option = (uint8_t)symbol;
    if (symbol == '*' || symbol == '/' || type->kind == KIND_DECIMAL)
        derive_precision(node);
    return sql_fold(compiler, node);
}
