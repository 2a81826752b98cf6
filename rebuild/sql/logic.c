/* AND, OR, NOT, IS NULL, CASE and CAST. */
#include "rebuild/sql/operators.h"

#include "rebuild/sql/functions.h"
#include "rebuild/sql/value.h"

/* Phoenix reads a condition as ascending, whatever its order. */
static bool is_true(struct bytes value) {
    return value.size && value.data[0];
}

static void require_boolean(struct compiler *compiler, const struct node *term) {
    if (term->type->kind != KIND_BOOLEAN)
        sql_refuse(compiler, "a %s stands for a condition", term->type->name);
}

/* The option says whether NULL is understood. Before 4.15 it counts as FALSE, but is passed on where it stands. */
static bool evaluate_junction(const struct node *node, struct evaluation *run, struct bytes *value) {
    bool failed = false, seen_null = false;
    for (size_t i = 0; i < node->count; i++) {
        if (!sql_run(node->children[i], run, value))
            failed = true;
        else if (!value->size && node->option)
            seen_null = true;
        else if (is_true(*value) != (node->role == ROLE_AND))
            return true;
    }
    return !failed && (!seen_null || sql_give_null(value));
}

struct node *sql_junction(struct compiler *compiler, bool is_and, struct node *const *terms, size_t count) {
    struct nodes kept = {};
    for (size_t i = 0; i < count; i++) {
        require_boolean(compiler, terms[i]);
        if (terms[i]->role != ROLE_LITERAL || sql_is_null(terms[i]))
            sql_nodes_add(compiler, &kept, terms[i]);
        else if (is_true(terms[i]->bytes) != is_and)
            return terms[i];
    }
    if (kept.count < 2)
        return kept.count ? kept.items[0] : sql_boolean(compiler, is_and);
    struct node *node = sql_node(compiler, evaluate_junction, TYPE(BOOLEAN), kept.items, kept.count);
    node->role = is_and ? ROLE_AND : ROLE_OTHER;
    node->option = sql_since(compiler, SQL_RELEASE(4, 15, 0));
    return node;
}

static bool apply_not(const struct node *, struct evaluation *, struct bytes *value) {
    return sql_give_boolean(value, !is_true(*value));
}

struct node *sql_not(struct compiler *compiler, struct node *term) {
    require_boolean(compiler, term);
    return sql_fold(compiler, sql_strict(compiler, apply_not, TYPE(BOOLEAN), &term, 1));
}

static bool evaluate_null_test(const struct node *node, struct evaluation *run, struct bytes *value) {
    bool is_null = !sql_run(node->children[0], run, value) || !value->size;
    return sql_give_boolean(value, is_null == (node->role == ROLE_IS_NULL));
}

struct node *sql_null_test(struct compiler *compiler, struct node *term, bool negated) {
    struct node *node = sql_node(compiler, evaluate_null_test, TYPE(BOOLEAN), &term, 1);
    node->role = negated ? ROLE_OTHER : ROLE_IS_NULL;
    return term->nullable ? sql_fold(compiler, node) : sql_boolean(compiler, negated);
}

static bool apply_coercion(const struct node *node, struct evaluation *run, struct bytes *value) {
    return sql_coerce(node->children[0], node->type, node->descending, node->max_length, run, value);
}

struct node *sql_coerced(struct compiler *compiler, struct node *term, const struct phoenix_type *type) {
    if (term->type == type)
        return term;
    if (term->descending)
        sql_require_release(compiler, SQL_SETTLED, "converting a DESC value");
    struct node *node = sql_strict(compiler, apply_coercion, type, &term, 1);
    node->descending = term->descending;
    return node;
}

struct node *sql_cast(struct compiler *compiler, struct node *term, const struct phoenix_type *type) {
    const struct phoenix_type *from = term->type;
    if (from == type && !term->descending)
        return term;
    if ((from->kind == KIND_DECIMAL || from->kind == KIND_TIMESTAMP) && type->kind == KIND_INTEGER)
        term = sql_round_decimal(compiler, &term, 1, 0, ROUND_HALF_UP);
    else if (from != &sql_untyped && !sql_castable(from, type))
        sql_refuse(compiler, "CAST from %s to %s is not supported", from->name, type->name);
    struct node *node = sql_strict(compiler, apply_coercion, type, &term, 1);
    node->max_length = term->max_length;
    return node;
}

/* The position of the chosen result, or `count` if there is none. */
static size_t choose(const struct node *node, struct evaluation *run, struct bytes *value) {
    size_t at = 0;
    while (at + 1 < node->count && !(sql_run(node->children[at + 1], run, value) && is_true(*value)))
        at += 2;
    return at;
}

static bool evaluate_case(const struct node *node, struct evaluation *run, struct bytes *value) {
    size_t chosen = choose(node, run, value);
    return chosen < node->count ? sql_run(node->children[chosen], run, value) : sql_give_null(value);
}

static const struct phoenix_type *common_type(struct compiler *compiler, const struct nodes *parts) {
    const struct phoenix_type *common = &sql_untyped;
    bool has_null = false;
    for (size_t i = 0; i < parts->count; i += 2) {
        const struct phoenix_type *type = parts->items[i]->type;
        has_null |= type == &sql_untyped;
        if (type == &sql_untyped || type == common || sql_coercible(type, common))
            continue;
        if (common != &sql_untyped && !sql_coercible(common, type))
            sql_refuse(compiler, "CASE mixes %s and %s", common->name, type->name);
        common = type;
    }
    return has_null && sql_is_number(common) ? TYPE(DECIMAL) : common;
}

struct node *sql_case(struct compiler *compiler, const struct nodes *parts) {
    const struct phoenix_type *type = common_type(compiler, parts);
    bool all_literal = true;
    for (size_t i = 0; i < parts->count; i++) {
        if (i % 2)
            require_boolean(compiler, parts->items[i]);
        else
            parts->items[i] = sql_coerced(compiler, parts->items[i], type);
        all_literal &= parts->items[i]->role == ROLE_LITERAL;
    }
    struct node *node = sql_node(compiler, evaluate_case, type, parts->items, parts->count);
    node->nullable |= parts->count % 2 == 0;
    return all_literal ? sql_fold(compiler, node) : node;
}
