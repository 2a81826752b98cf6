#include "rebuild/sql/node.h"

#include "rebuild/sql/text.h"
#include "rebuild/sql/value.h"

#include <stdarg.h>
#include <stdio.h>

const struct phoenix_type sql_untyped = {.name = "NULL", .kind = KIND_BINARY};

void sql_refuse(struct compiler *compiler, const char *format, ...) {
    char reason[400];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    error_set(compiler->error, STATUS_REFUSED, "%s", reason);
    longjmp(compiler->escape, 1);
}

bool sql_since(struct compiler *compiler, int release) {
    struct sql_dialect dialect = compiler->resolver->dialect;
    compiler->depends_on_release |= dialect.oldest < release && release <= dialect.newest;
    return !compiler->release || compiler->release >= release;
}

void sql_require_release(struct compiler *compiler, int release, const char *what) {
    if (!sql_since(compiler, release))
        sql_refuse(compiler, "%s gave other results before Phoenix %d.%d", what, release / 10000, release / 100 % 100);
}

void sql_nodes_add(struct compiler *compiler, struct nodes *list, struct node *node) {
    if (list->count == list->capacity) {
        list->capacity = list->capacity * 2 + 4;
        struct node **items = arena_array(compiler->arena, list->capacity, sizeof(struct node *));
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = node;
}

struct node *sql_node(struct compiler *compiler, evaluator *evaluate, const struct phoenix_type *type,
                      struct node *const *children, size_t count) {
    struct node *node = arena_new(compiler->arena, struct node);
    *node = (struct node){.evaluate = evaluate, .type = type, .max_length = SQL_UNSET, .scale = SQL_UNSET, .weight = 1};
    node->jdk = compiler->resolver->dialect.jdk;
    node->children = arena_array(compiler->arena, count, sizeof(struct node *));
    for (; node->count < count; node->count++) {
        struct node *child = node->children[node->count] = children[node->count];
        if (child->role == ROLE_ROW)
            sql_refuse(compiler, "a row value constructor may only be compared with another");
        node->nullable |= child->nullable;
        node->reads_row |= child->reads_row;
        node->depth = MAX(node->depth, child->depth + 1);
        node->weight += child->weight;
    }
    if (node->depth > SQL_MAX_DEPTH)
        sql_refuse(compiler, "it nests deeper than %d levels", SQL_MAX_DEPTH);
    if (node->weight > SQL_MAX_NODES)
        sql_refuse(compiler, "it has more than %d terms", SQL_MAX_NODES);
    return node;
}

static bool evaluate_strict(const struct node *node, struct evaluation *run, struct bytes *value) {
    return sql_run(node->children[0], run, value) && (!value->size || node->apply(node, run, value));
}

struct node *sql_strict(struct compiler *compiler, evaluator *apply, const struct phoenix_type *type,
                        struct node *const *children, size_t count) {
    struct node *node = sql_node(compiler, evaluate_strict, type, children, count);
    node->apply = apply;
    return node;
}

static bool evaluate_literal(const struct node *node, struct evaluation *, struct bytes *value) {
    *value = node->bytes;
    return true;
}

/* BigDecimal.valueOf's view of a DOUBLE, which keeps the ".0" of "100.0" and of "1.0E10". */
static void measure_real(struct node *literal) {
    struct phoenix_decimal digits;
    if (!java_double_digits(phoenix_load_float(literal->type, literal->bytes.data), literal->jdk, &digits))
        return;
    int whole = digits.count + digits.exponent;
    bool plain = !digits.count || (whole > -3 && whole <= 7);
    int scale = plain ? MAX(-digits.exponent, 1) : (digits.count == 1) - digits.exponent;
    literal->max_length = digits.count ? whole + scale : 1;
    literal->scale = scale ? scale : SQL_UNSET;
}

struct node *sql_literal(struct compiler *compiler, const struct phoenix_type *type, struct bytes value) {
    struct node *node = sql_node(compiler, evaluate_literal, type, nullptr, 0);
    node->role = ROLE_LITERAL;
    node->bytes = arena_copy(compiler->arena, value);
    node->nullable = !value.size;
    if (type->kind == KIND_INTEGER) {
        node->max_length = sql_integer_precision(type);
        node->scale = 0;
    } else if (value.size && type->kind == KIND_TEXT) {
        node->max_length = (int)sql_utf16_length(value);
    } else if (value.size && type->id == PHOENIX_BINARY) {
        node->max_length = (int)value.size;
    } else if (value.size == type->width && type->kind == KIND_FLOAT) {
        measure_real(node);
    }
    return node;
}

struct node *sql_null(struct compiler *compiler, const struct phoenix_type *type) {
    return sql_literal(compiler, type, (struct bytes){});
}

struct node *sql_boolean(struct compiler *compiler, bool value) {
    struct bytes bytes;
    sql_give_boolean(&bytes, value);
    return sql_literal(compiler, TYPE(BOOLEAN), bytes);
}

struct node *sql_integer(struct compiler *compiler, const struct phoenix_type *type, int64_t value) {
    uint8_t bytes[8];
    phoenix_store_integer(type, bytes, value);
    return sql_literal(compiler, type, (struct bytes){bytes, type->width});
}

struct bytes sql_constant(struct compiler *compiler, const struct node *node) {
    if (node->reads_row)
        sql_refuse(compiler, "a column stands where only a constant is supported");
    struct evaluation run = {.scratch = &compiler->scratch, .produced = compiler->produced};
    struct bytes value = {};
    if (!sql_run(node, &run, &value))
        value.size = 0;
    sql_may_produce(&run, value.size);
    if (run.fault)
        sql_refuse(compiler, "a constant cannot be worked out: %s", run.fault);
    compiler->produced = run.produced;
    return value;
}

struct node *sql_fold(struct compiler *compiler, struct node *node) {
    for (size_t i = 0; i < node->count; i++)
        if (node->children[i]->role != ROLE_LITERAL)
            return node;
    if (node->reads_row)
        return node;
    struct evaluation run = {.scratch = &compiler->scratch};
    struct bytes value = sql_ascending(node, &run, sql_constant(compiler, node));
    return sql_literal(compiler, node->type, node->type->id == PHOENIX_CHAR ? sql_trim_end(value, false) : value);
}

struct bytes sql_text_argument(struct compiler *compiler, const struct node *argument, const char *what) {
    if (argument->role != ROLE_LITERAL || argument->type->kind != KIND_TEXT)
        sql_refuse(compiler, "%s must be constant text", what);
    return argument->bytes;
}

bool sql_fault(struct evaluation *run, const char *reason) {
    if (!run->fault)
        run->fault = reason;
    return false;
}

bool sql_may_produce(struct evaluation *run, size_t size) {
    run->produced += size;
    return run->produced <= SQL_MAX_PRODUCED || sql_fault(run, "the expression produces more than 64 MiB");
}

struct bytes sql_inverted(struct evaluation *run, struct bytes value) {
    struct bytes copy;
    phoenix_invert(sql_result(run, &copy, value.size), value);
    return copy;
}
