/* The nodes that the parser builds, typed and simplified as Phoenix's ExpressionCompiler does it. */
#pragma once

#include "rebuild/sql/node.h"

/* The outcomes that make a comparison true. */
enum comparison { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4, IF_DIFFERENT = IF_LESS | IF_GREATER };

/* parser.c. For SQL_VIEW the text is a whole SELECT. */
struct node *sql_parse(struct compiler *compiler, const char *text, bool is_select);

/* column.c */
struct node *sql_column(struct compiler *compiler, const char *qualifier, const char *name);

/* arithmetic.c. The operator is one of + - * / %. */
struct node *sql_arithmetic(struct compiler *compiler, char symbol, struct node *const *operands, size_t count);

/* comparison.c. Both sides may be rows. */
struct node *sql_comparison(struct compiler *compiler, enum comparison comparison, struct node *left,
                            struct node *right);
struct node *sql_in_list(struct compiler *compiler, struct node *left, const struct nodes *list, bool negated);
struct node *sql_row(struct compiler *compiler, const struct nodes *items);
/* Compares exactly these two nodes. */
struct node *sql_plain_comparison(struct compiler *compiler, enum comparison comparison, struct node *left,
                                  struct node *right);

/* Compares what two nodes gave, neither of them NULL. */
bool sql_holds(enum comparison comparison, const struct node *left, struct bytes left_value, const struct node *right,
               struct bytes right_value, struct evaluation *run);

/* arrays.c: `left = ANY(array)` and its like, or ALL. */
struct node *sql_quantifier(struct compiler *compiler, enum comparison comparison, struct node *left,
                            struct node *array, bool any);

/* like.c */
struct node *sql_like(struct compiler *compiler, struct node *text, struct node *pattern, bool any_case, bool negated);

/* logic.c */
struct node *sql_junction(struct compiler *compiler, bool is_and, struct node *const *terms, size_t count);
struct node *sql_not(struct compiler *compiler, struct node *term);
struct node *sql_null_test(struct compiler *compiler, struct node *term, bool negated);
/* Results and their conditions alternate; a last result without one is the ELSE. */
struct node *sql_case(struct compiler *compiler, const struct nodes *parts);
struct node *sql_cast(struct compiler *compiler, struct node *term, const struct phoenix_type *type);
/* Keeps the order. */
struct node *sql_coerced(struct compiler *compiler, struct node *term, const struct phoenix_type *type);

/* functions.c */
struct node *sql_call(struct compiler *compiler, const char *name, const struct nodes *given);

/* strings.c */
struct node *sql_concatenation(struct compiler *compiler, struct node *const *parts, size_t count);
