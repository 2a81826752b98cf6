/* The compiled form of an expression: a tree that mirrors Phoenix's Expression classes. Private to this folder.
 *
 * Phoenix passes one byte pointer through the whole tree. A node returns true with its result there (empty for NULL),
 * or false with whatever was there last. The index maintainer ignores that flag, so the leftovers reach index keys and
 * each node here must leave the same ones. */
#pragma once

#include "formats/base/vector.h"
#include "formats/phoenix/types.h"
#include "rebuild/sql/expression.h"

#include <setjmp.h>

enum { SQL_MAX_TEXT = 1 << 20, SQL_MAX_DEPTH = 200, SQL_MAX_NODES = 100000, SQL_MAX_PRODUCED = 64 << 20 };

/* Older releases evaluate some expressions in other ways, which are refused rather than reproduced. */
#define SQL_SETTLED SQL_RELEASE(4, 11, 0)
#define MILLIS_PER_DAY INT64_C(86400000)
#define TYPE(name) phoenix_type_of(PHOENIX_##name)

/* After a fault, evaluation carries on with harmless values and its result is dropped. */
struct evaluation {
    const struct sql_input *inputs;
    struct sql_scratch *scratch;
    const char *fault;
    size_t produced;
};

struct node;
typedef bool evaluator(const struct node *node, struct evaluation *run, struct bytes *value);

/* What other nodes need to recognise. */
enum role { ROLE_OTHER, ROLE_LITERAL, ROLE_COLUMN, ROLE_AND, ROLE_EQUALS, ROLE_IS_NULL, ROLE_ROW };

struct node {
    evaluator *evaluate;
    evaluator *apply; /* see sql_strict */
    struct node **children;
    size_t count;

    const struct phoenix_type *type; /* &sql_untyped for a bare NULL */
    int max_length, scale;
    bool nullable, descending;
    enum jdk jdk; /* that prints its value */

    enum role role;
    bool reads_row;
    size_t depth, weight; /* a shared subtree counts each time it is used */

    /* What these mean is up to the evaluator. A literal's value is in `bytes`, and a column's slot in `number`. */
    int option;
    int64_t number;
    struct bytes bytes;
    const void *data;
};

struct nodes {
    struct node **items;
    size_t count, capacity;
};

struct compiler {
    struct arena *arena; /* owns the tree */
    struct regex **regexes;
    const struct sql_resolver *resolver;
    enum sql_use use;
    int release;
    bool depends_on_release;
    struct sql_scratch scratch;
    size_t produced; /* by all constants together */
    struct error *error;
    jmp_buf escape;
};

extern const struct phoenix_type sql_untyped;

/* ---- Building. Whatever cannot be built ends the compilation through sql_refuse. ---- */

[[noreturn, gnu::format(printf, 2, 3)]] void sql_refuse(struct compiler *compiler, const char *format, ...);
/* Is the cluster's release this one or later? */
bool sql_since(struct compiler *compiler, int release);
/* For what older releases evaluated in ways that are not reproduced. */
void sql_require_release(struct compiler *compiler, int release, const char *what);

void sql_nodes_add(struct compiler *compiler, struct nodes *list, struct node *node);
/* Ascending, without a length, and nullable if any child is. Copies the list. */
struct node *sql_node(struct compiler *compiler, evaluator *evaluate, const struct phoenix_type *type,
                      struct node *const *children, size_t count);
/* Fails or gives NULL as its first child does, and otherwise calls `apply` on that child's value. */
struct node *sql_strict(struct compiler *compiler, evaluator *apply, const struct phoenix_type *type,
                        struct node *const *children, size_t count);
/* Copies the bytes, which are ascending. */
struct node *sql_literal(struct compiler *compiler, const struct phoenix_type *type, struct bytes value);
struct node *sql_null(struct compiler *compiler, const struct phoenix_type *type);
struct node *sql_boolean(struct compiler *compiler, bool value);
struct node *sql_integer(struct compiler *compiler, const struct phoenix_type *type, int64_t value);
/* The bytes of a node that reads no column, valid until the compilation ends. */
struct bytes sql_constant(struct compiler *compiler, const struct node *node);
/* The node, or its value if all its children are literals. */
struct node *sql_fold(struct compiler *compiler, struct node *node);
/* The value of an argument that must be a literal; empty for NULL. */
struct bytes sql_text_argument(struct compiler *compiler, const struct node *argument, const char *what);

static inline bool sql_is_null(const struct node *node) {
    return node->role == ROLE_LITERAL && !node->bytes.size;
}

/* ---- Evaluating ---- */

static inline bool sql_run(const struct node *node, struct evaluation *run, struct bytes *value) {
    return node->evaluate(node, run, value);
}

/* Keeps the first reason. Yields false. */
bool sql_fault(struct evaluation *run, const char *reason);
/* Counts bytes whose number the data decides. False, after a fault, once they are too many. */
bool sql_may_produce(struct evaluation *run, size_t size);

/* Points `value` at new bytes for the caller to fill. */
static inline uint8_t *sql_result(struct evaluation *run, struct bytes *value, size_t size) {
    uint8_t *room = arena_take(&run->scratch->arena, size);
    *value = (struct bytes){room, size};
    return room;
}

static inline bool sql_give_null(struct bytes *value) {
    value->size = 0;
    return true;
}

static inline bool sql_give_boolean(struct bytes *value, bool truth) {
    *value = truth ? BYTES("\1") : BYTES("\0");
    return true;
}

struct bytes sql_inverted(struct evaluation *run, struct bytes value);

static inline struct bytes sql_ascending(const struct node *node, struct evaluation *run, struct bytes value) {
    return node->descending ? sql_inverted(run, value) : value;
}
