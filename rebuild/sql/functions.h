/* Phoenix's built-in functions. A builder gets every argument, with defaults filled in and kinds checked, and the
 * `variant` from the table in functions.c. */
#pragma once

#include "rebuild/sql/big.h"
#include "rebuild/sql/node.h"

typedef struct node *builder(struct compiler *compiler, struct node *const *arguments, int variant);

enum { TRIM_START = 1, TRIM_END = 2 };

/* strings.c */
builder sql_build_case_change, sql_build_substr, sql_build_trim, sql_build_lpad, sql_build_length, sql_build_reverse,
    sql_build_instr;
/* patterns.c */
builder sql_build_regexp_substr, sql_build_regexp_replace;
/* numbers.c */
builder sql_build_abs, sql_build_sign, sql_build_sqrt, sql_build_round, sql_build_to_number, sql_build_to_char;
/* dates.c */
builder sql_build_date_field, sql_build_round_time, sql_build_to_time, sql_build_time_to_char;
/* binary.c */
builder sql_build_md5, sql_build_invert, sql_build_encode, sql_build_decode, sql_build_octet_length, sql_build_get_bits;
/* arrays.c */
builder sql_build_array_element, sql_build_array_length, sql_build_array_to_string;

/* Replaces a number or BOOLEAN by what Java's toString gives. The first refuses any other type but text. */
void sql_require_printable(struct compiler *compiler, const struct phoenix_type *type);
bool sql_print_as_java(const struct node *node, struct evaluation *run, struct bytes *value);
/* Rounds the first argument. */
struct node *sql_round_decimal(struct compiler *compiler, struct node *const *arguments, size_t count, int scale,
                               enum rounding rounding);
/* The value of an argument that must be a literal INTEGER. */
int sql_int_argument(struct compiler *compiler, const struct node *argument, const char *what);
