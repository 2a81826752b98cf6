/* Phoenix's rules between types (PDataType and its subclasses), and values read from and written to bytes. */
#pragma once

#include "rebuild/sql/node.h"

/* Does every value of `from` fit `to`? */
bool sql_coercible(const struct phoenix_type *from, const struct phoenix_type *to);
bool sql_comparable(const struct phoenix_type *a, const struct phoenix_type *b);
bool sql_castable(const struct phoenix_type *from, const struct phoenix_type *to);
/* May `type` take the bytes of `other` as its own? */
bool sql_shares_bytes(const struct phoenix_type *type, const struct phoenix_type *other);
/* Does Phoenix let this literal, which is not NULL, stand for a value of `to`? */
bool sql_literal_fits(struct compiler *compiler, const struct node *literal, const struct phoenix_type *to);
int sql_integer_precision(const struct phoenix_type *type); /* or SQL_UNSET */

static inline bool sql_is_number(const struct phoenix_type *type) {
    return type->kind == KIND_INTEGER || type->kind == KIND_FLOAT || type->kind == KIND_DECIMAL;
}

static inline bool sql_is_time(const struct phoenix_type *type) {
    return type->kind == KIND_DATE || type->kind == KIND_TIMESTAMP;
}

/* Phoenix takes only a zero byte for a descending TRUE, although its keys hold FE. */
static inline bool sql_boolean_of(const struct node *node, struct bytes value) {
    return value.size && !value.data[0] == node->descending;
}

/* These read a value that `node` gave, in its type and order. After a fault they return zero. */
int64_t sql_long_of(const struct node *node, struct evaluation *run, struct bytes value); /* cuts off a fraction */
int32_t sql_int_of(const struct node *node, struct evaluation *run, struct bytes value);
double sql_double_of(const struct node *node, struct evaluation *run, struct bytes value);
struct phoenix_timestamp sql_time_of(const struct node *node, struct evaluation *run, struct bytes value);
void sql_decimal_of(const struct node *node, struct evaluation *run, struct bytes value,
                    struct phoenix_decimal *decimal);

/* These set an ascending result, or fault if the type cannot hold it. */
bool sql_give_integer(struct evaluation *run, struct bytes *value, const struct phoenix_type *type, int64_t number);
bool sql_give_real(struct evaluation *run, struct bytes *value, const struct phoenix_type *type, double number);
bool sql_give_time(struct evaluation *run, struct bytes *value, const struct phoenix_type *type,
                   struct phoenix_timestamp time);
bool sql_give_decimal(struct evaluation *run, struct bytes *value, const struct phoenix_decimal *decimal);
/* These two take the workspace's total. As a time, it counts milliseconds. */
bool sql_give_total(struct evaluation *run, struct bytes *value);
bool sql_give_total_time(struct evaluation *run, struct bytes *value, const struct phoenix_type *type);

/* Replaces what `from` gave by the same value in the type `to`, ascending. */
bool sql_convert(const struct node *from, const struct phoenix_type *to, struct evaluation *run, struct bytes *value);
/* As coerceBytes, which often keeps the bytes as they are. Pads to `length` unless that is SQL_UNSET. */
bool sql_coerce(const struct node *from, const struct phoenix_type *to, bool descending, int length,
                struct evaluation *run, struct bytes *value);
/* Fills a CHAR or BINARY up to `length`. */
void sql_pad(const struct phoenix_type *type, bool descending, int length, struct evaluation *run, struct bytes *value);
