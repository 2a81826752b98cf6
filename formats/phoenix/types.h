/* Phoenix's data types and their bytes. NULL is always zero bytes. Everything here works on ascending bytes: a DESC
 * column stores each byte inverted, which phoenix_invert undoes. */
#pragma once

#include "formats/base/buffer.h"
#include "formats/base/error.h"

/* DATA_TYPE in the catalog. An array's id is PHOENIX_ARRAY plus its element's. */
enum phoenix_type_id {
    PHOENIX_TINYINT = -6,
    PHOENIX_BIGINT = -5,
    PHOENIX_VARBINARY = -3,
    PHOENIX_BINARY = -2,
    PHOENIX_CHAR = 1,
    PHOENIX_DECIMAL = 3,
    PHOENIX_INTEGER = 4,
    PHOENIX_SMALLINT = 5,
    PHOENIX_FLOAT = 6,
    PHOENIX_DOUBLE = 8,
    PHOENIX_UNSIGNED_INT = 9,
    PHOENIX_UNSIGNED_LONG = 10,
    PHOENIX_UNSIGNED_TINYINT = 11,
    PHOENIX_VARCHAR = 12,
    PHOENIX_UNSIGNED_SMALLINT = 13,
    PHOENIX_UNSIGNED_FLOAT = 14,
    PHOENIX_UNSIGNED_DOUBLE = 15,
    PHOENIX_BOOLEAN = 16,
    PHOENIX_UNSIGNED_TIME = 18,
    PHOENIX_UNSIGNED_DATE = 19,
    PHOENIX_UNSIGNED_TIMESTAMP = 20,
    PHOENIX_DATE = 91,
    PHOENIX_TIME = 92,
    PHOENIX_TIMESTAMP = 93,
    PHOENIX_ARRAY = 3000,
    PHOENIX_JSON = 5000,
    PHOENIX_BSON = 7000,
    PHOENIX_VARBINARY_ENCODED = 9000,
};

enum phoenix_kind {
    KIND_INTEGER,
    KIND_FLOAT, /* FLOAT and DOUBLE, told apart by width */
    KIND_DECIMAL,
    KIND_BOOLEAN,
    KIND_DATE, /* DATE and TIME: epoch milliseconds */
    KIND_TIMESTAMP,
    KIND_TEXT,
    KIND_BINARY, /* JSON and BSON too */
    KIND_ARRAY,
};

/* There is one constant instance of each, so pointers can be compared. */
struct phoenix_type {
    int id;
    const char *name; /* as in SQL: "UNSIGNED_INT", "VARCHAR ARRAY" */
    enum phoenix_kind kind;
    uint8_t width; /* in bytes; 0 if variable, or set by the column's size */
    bool fixed;    /* has a width, or is CHAR or BINARY */
    bool is_unsigned;
    const struct phoenix_type *element; /* of an array */
};

/* NULL if there is no such type. */
const struct phoenix_type *phoenix_type_of(int id);
const struct phoenix_type *phoenix_type_named(const char *name); /* in any letter case */

/* A type as a column declares it. */
struct phoenix_field {
    const struct phoenix_type *type;
    uint32_t size; /* COLUMN_SIZE, or 0 */
    bool descending;
};

/* 0 if variable. */
static inline size_t phoenix_field_width(struct phoenix_field field) {
    return field.type->fixed && !field.type->width ? field.size : field.type->width;
}

/* `to` may be the same as `from.data`. Returns the end of the copy. */
static inline uint8_t *phoenix_invert(uint8_t *to, struct bytes from) {
    size_t at = 0;
    for (; at + 8 <= from.size; at += 8)
        store_be64(to + at, ~load_be64(from.data + at));
    for (; at < from.size; at++)
        to[at] = (uint8_t)~from.data[at];
    return to + at;
}

/* ---- Fixed-width values. Loading reads, and storing writes, the type's width. ---- */

/* For KIND_INTEGER and KIND_DATE, and the milliseconds of KIND_TIMESTAMP (8 bytes). An unsigned type yields a negative
 * number for bytes that Phoenix rejects. */
static inline int64_t phoenix_load_integer(const struct phoenix_type *type, const uint8_t *from) {
    uint64_t top = type->width >= 8   ? load_be64(from)
                   : type->width == 4 ? (uint64_t)load_be32(from) << 32
                   : type->width == 2 ? (uint64_t)load_be16(from) << 48
                                      : (uint64_t)from[0] << 56;
    return (int64_t)(top ^ (uint64_t)!type->is_unsigned << 63) >> (64 - 8 * MIN(type->width, 8));
}

bool phoenix_integer_fits(const struct phoenix_type *type, int64_t value);
void phoenix_store_integer(const struct phoenix_type *type, uint8_t *to, int64_t value);
/* A FLOAT is widened on loading, and narrowed on storing. */
double phoenix_load_float(const struct phoenix_type *type, const uint8_t *from);
void phoenix_store_float(const struct phoenix_type *type, uint8_t *to, double value);

struct phoenix_timestamp {
    int64_t millis;
    int32_t nanos; /* within the millisecond */
};

struct phoenix_timestamp phoenix_load_timestamp(const struct phoenix_type *type, const uint8_t *from);
void phoenix_store_timestamp(const struct phoenix_type *type, uint8_t *to, struct phoenix_timestamp value);

/* ---- DECIMAL ---- */

enum { DECIMAL_PRECISION = 38, DECIMAL_MAX_DIGITS = 47, DECIMAL_MAX_SIZE = 21 };

/* The integer that `digits` spell, times ten to the `exponent`. Zero has no digits. */
struct phoenix_decimal {
    bool negative;
    int count, exponent;
    char digits[DECIMAL_MAX_DIGITS + 1]; /* ASCII, not terminated; the first is not '0' */
};

/* False if the bytes are no DECIMAL. The result has no trailing zeros. */
bool phoenix_load_decimal(struct bytes from, struct phoenix_decimal *value);
/* Rounds half up to 38 digits. These write at most DECIMAL_MAX_SIZE bytes, and return how many. As in Phoenix, an
 * exponent beyond about 10^±126 wraps around. */
size_t phoenix_store_decimal(uint8_t *to, const struct phoenix_decimal *value);
size_t phoenix_integer_to_decimal(uint8_t *to, int64_t value);

/* Before 19, Java did not always print a floating-point number in its shortest form. */
enum jdk { JDK_BEFORE_19, JDK_FROM_19, JDK_EITHER };

/* What an index stores for a nullable number, BOOLEAN, date or time. 0 if Phoenix would throw: NaN, an infinity, or
 * bytes that the type does not allow. Also 0 if the JDK would decide. */
size_t phoenix_convert_to_decimal(uint8_t *to, const struct phoenix_type *type, struct bytes value, enum jdk jdk);
/* Takes [+-]digits[.digits][E[+-]digits]. Digits past DECIMAL_MAX_DIGITS are cut off. */
bool phoenix_parse_decimal(struct bytes text, struct phoenix_decimal *value);
/* As BigDecimal.toPlainString. */
void phoenix_print_decimal(struct buffer *text, const struct phoenix_decimal *value);

/* ---- Floating point as Java prints it ---- */

/* A magnitude: `integer`, which is below 10^18, times ten to the `exponent`. */
struct java_digits {
    uint64_t integer;
    int exponent;
};

/* The digits of Double.toString, the latter without trailing zeros. False for NaN and the infinities, and under
 * JDK_EITHER for a number that the two print differently. */
bool java_double_number(double value, enum jdk jdk, struct java_digits *digits);
bool java_double_digits(double value, enum jdk jdk, struct phoenix_decimal *digits);
/* Append the text itself: 1.0, 1.0E-5, NaN. False only for a number that the two print differently. */
bool java_print_double(struct buffer *text, double value, enum jdk jdk);
bool java_print_float(struct buffer *text, float value, enum jdk jdk);

#define DEPENDS_ON_JDK "Java 19 changed how one of its numbers is printed (give --java RELEASE to say which ran)"

/* ---- Arrays ---- */

struct phoenix_array {
    size_t count;
    struct bytes bytes;
    size_t width;           /* of each element; 0 if variable */
    const uint8_t *offsets; /* of variable elements */
    bool wide_offsets;
};

/* `field` is the array's. The bytes are as stored: in a DESC array only the elements are inverted, and they are
 * returned so. Both return false if the bytes are malformed. `position` counts from 0, and is below `count`. */
bool phoenix_array_open(struct phoenix_field field, struct bytes bytes, struct phoenix_array *array);
bool phoenix_array_element(const struct phoenix_array *array, size_t position, struct bytes *element);

/* ---- SQL text. These two take and give bytes as stored, so inverted if the field is descending. ---- */

/* Appends NULL, 12.5, 'it''s', TRUE, '2024-01-31 12:00:00.000' (UTC), X'00FF' or ARRAY[1,2]. Bytes that do not fit the
 * type are shown as X'..', and so is text that is not UTF-8. Control characters are left for the caller to escape. */
void phoenix_print_value(struct buffer *text, struct phoenix_field field, struct bytes value);
/* Appends the bytes of a scalar literal: any that phoenix_print_value gives, DATE '..' and its like, ISO 8601, epoch
 * milliseconds for a time, or text without quotes. What the type cannot hold exactly is a usage error. */
bool phoenix_parse_value(struct buffer *value, struct phoenix_field field, struct bytes literal, struct error *error);
