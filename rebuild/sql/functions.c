#include "rebuild/sql/functions.h"

#include "rebuild/sql/calendar.h"
#include "rebuild/sql/operators.h"
#include "rebuild/sql/value.h"

enum { MAX_ARGUMENTS = 3 };

static bool evaluate_coalesce(const struct node *node, struct evaluation *run, struct bytes *value) {
    if (sql_run(node->children[0], run, value) && value->size)
        return true;
    return sql_run(node->children[1], run, value) &&
           sql_coerce(node->children[1], node->type, false, SQL_UNSET, run, value);
}

static struct node *build_coalesce(struct compiler *compiler, struct node *const *arguments, int) {
    const struct node *first = arguments[0], *second = arguments[1];
    struct node *node = sql_node(compiler, evaluate_coalesce, first->type, arguments, 2);
    node->nullable = first->nullable && second->nullable;
    if (first->max_length != SQL_UNSET && second->max_length != SQL_UNSET)
        node->max_length = MAX(first->max_length, second->max_length);
    return node;
}

static struct node *build_row_timestamp(struct compiler *compiler, struct node *const *, int) {
    struct sql_column column;
    const struct sql_resolver *resolver = compiler->resolver;
    if (compiler->use != SQL_INDEX_KEY || !resolver->find(resolver->context, nullptr, SQL_ROW_TIMESTAMP, &column))
        sql_refuse(compiler, "PHOENIX_ROW_TIMESTAMP is supported only in the key of a global index on a mutable table "
                             "with the consistent write path");
    return sql_column(compiler, nullptr, SQL_ROW_TIMESTAMP);
}

/* One letter for each argument: t text, i whole number, n number, d date or time, b binary, a array, s any scalar. */
static const struct function {
    const char *name, *kinds;
    size_t required;
    builder *build;
    int variant;
    bool changed; /* before SQL_SETTLED */
    const char *last_default;
} functions[] = {
    {"ABS", "n", 1, sql_build_abs, 0, false, nullptr},
    {"ARRAY_ELEM", "ai", 2, sql_build_array_element, 0, false, nullptr},
    {"ARRAY_LENGTH", "a", 1, sql_build_array_length, 0, false, nullptr},
    {"ARRAY_TO_STRING", "att", 2, sql_build_array_to_string, 0, true, nullptr},
    {"CEIL", "ssi", 1, sql_build_round, ROUND_CEILING, false, "1"},
    {"COALESCE", "ss", 2, build_coalesce, 0, true, nullptr},
    {"DAYOFMONTH", "d", 1, sql_build_date_field, FIELD_DAY, false, nullptr},
    {"DAYOFWEEK", "d", 1, sql_build_date_field, FIELD_DAY_OF_WEEK, false, nullptr},
    {"DAYOFYEAR", "d", 1, sql_build_date_field, FIELD_DAY_OF_YEAR, false, nullptr},
    {"DECODE", "tt", 2, sql_build_decode, 0, false, nullptr},
    {"ENCODE", "it", 2, sql_build_encode, 0, false, nullptr},
    {"FLOOR", "ssi", 1, sql_build_round, ROUND_FLOOR, false, "1"},
    {"GET_BIT", "bi", 2, sql_build_get_bits, 1, false, nullptr},
    {"GET_BYTE", "bi", 2, sql_build_get_bits, 8, false, nullptr},
    {"HOUR", "d", 1, sql_build_date_field, FIELD_HOUR, false, nullptr},
    {"INSTR", "tt", 2, sql_build_instr, 0, true, nullptr},
    {"INVERT", "s", 1, sql_build_invert, 0, false, nullptr},
    {"LENGTH", "t", 1, sql_build_length, 0, false, nullptr},
    {"LOWER", "tt", 1, sql_build_case_change, false, false, nullptr},
    {"LPAD", "tit", 2, sql_build_lpad, 0, true, "' '"},
    {"LTRIM", "t", 1, sql_build_trim, TRIM_START, false, nullptr},
    {"MD5", "*", 1, sql_build_md5, 0, true, nullptr},
    {"MINUTE", "d", 1, sql_build_date_field, FIELD_MINUTE, false, nullptr},
    {"MONTH", "d", 1, sql_build_date_field, FIELD_MONTH, false, nullptr},
    {"OCTET_LENGTH", "b", 1, sql_build_octet_length, 0, false, nullptr},
    {"PHOENIX_ROW_TIMESTAMP", "", 0, build_row_timestamp, 0, false, nullptr},
    {"REGEXP_REPLACE", "ttt", 2, sql_build_regexp_replace, 0, true, nullptr},
    {"REGEXP_SUBSTR", "tti", 2, sql_build_regexp_substr, 0, true, "1"},
    {"REVERSE", "t", 1, sql_build_reverse, 0, false, nullptr},
    {"ROUND", "ssi", 1, sql_build_round, ROUND_HALF_UP, false, "1"},
    {"RTRIM", "t", 1, sql_build_trim, TRIM_END, false, nullptr},
    {"SECOND", "d", 1, sql_build_date_field, FIELD_SECOND, false, nullptr},
    {"SIGN", "n", 1, sql_build_sign, 0, false, nullptr},
    {"SQRT", "n", 1, sql_build_sqrt, 0, false, nullptr},
    {"SUBSTR", "tii", 2, sql_build_substr, 0, false, nullptr},
    {"TO_CHAR", "st", 1, sql_build_to_char, 0, false, nullptr},
    {"TO_DATE", "ttt", 1, sql_build_to_time, PHOENIX_DATE, false, nullptr},
    {"TO_NUMBER", "st", 1, sql_build_to_number, 0, false, nullptr},
    {"TO_TIME", "ttt", 1, sql_build_to_time, PHOENIX_TIME, false, nullptr},
    {"TO_TIMESTAMP", "ttt", 1, sql_build_to_time, PHOENIX_TIMESTAMP, false, nullptr},
    {"TRIM", "t", 1, sql_build_trim, TRIM_START | TRIM_END, false, nullptr},
    {"TRUNC", "ssi", 1, sql_build_round, ROUND_FLOOR, false, "1"},
    {"UPPER", "tt", 1, sql_build_case_change, true, false, nullptr},
    {"WEEK", "d", 1, sql_build_date_field, FIELD_WEEK, false, nullptr},
    {"YEAR", "d", 1, sql_build_date_field, FIELD_YEAR, false, nullptr},
};

static bool is_of_kind(const struct phoenix_type *type, char kind) {
    switch (kind) {
    case 't':
        return type->kind == KIND_TEXT;
    case 'i':
        return type->kind == KIND_INTEGER;
    case 'n':
        return sql_is_number(type);
    case 'd':
        return sql_is_time(type);
    case 'b':
        return type->id == PHOENIX_BINARY || type->id == PHOENIX_VARBINARY;
    case 'a':
        return type->kind == KIND_ARRAY;
    case 's':
        return type->id < PHOENIX_ARRAY;
    default:
        return true;
    }
}

static struct node *argument_at(struct compiler *compiler, const struct function *function, const struct nodes *given,
                                size_t position) {
    char kind = function->kinds[position];
    if (position < given->count && given->items[position]->type != &sql_untyped) {
        struct node *argument = given->items[position];
        if (!is_of_kind(argument->type, kind))
            sql_refuse(compiler, "%s cannot take a %s there", function->name, argument->type->name);
        return argument;
    }
    if (position < function->required)
        sql_refuse(compiler, "%s is given a bare NULL", function->name);
    if (function->last_default && !function->kinds[position + 1])
        return sql_parse(compiler, function->last_default, false);
    return sql_null(compiler, kind == 'i' ? TYPE(BIGINT) : TYPE(VARCHAR));
}

static const struct function *find_function(struct compiler *compiler, const char *name) {
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (!strcmp(functions[i].name, name))
            return &functions[i];
    sql_refuse(compiler, "the function %.100s is not supported", name);
}

struct node *sql_call(struct compiler *compiler, const char *name, const struct nodes *given) {
    const struct function *function = find_function(compiler, name);
    if (given->count < function->required || given->count > strlen(function->kinds))
        sql_refuse(compiler, "%s cannot take %zu arguments", name, given->count);
    if (function->changed)
        sql_require_release(compiler, SQL_SETTLED, name);
    struct node *arguments[MAX_ARGUMENTS] = {};
    bool has_null = false;
    for (size_t i = 0; function->kinds[i]; i++) {
        arguments[i] = argument_at(compiler, function, given, i);
        has_null |= i < function->required && sql_is_null(arguments[i]);
    }
    struct node *node = function->build(compiler, arguments, function->variant);
    return has_null ? sql_null(compiler, node->type) : node == arguments[0] ? node : sql_fold(compiler, node);
}

int sql_int_argument(struct compiler *compiler, const struct node *argument, const char *what) {
    struct evaluation run = {.scratch = &compiler->scratch};
    int number = argument->role == ROLE_LITERAL ? sql_int_of(argument, &run, argument->bytes) : sql_fault(&run, what);
    if (run.fault)
        sql_refuse(compiler, "%s must be a constant INTEGER", what);
    return number;
}
