/* A DECIMAL is its magnitude in base 100, as pairs p0.p1p2... times 100^e, with neither end zero:
 *
 *     zero      80
 *     positive  C1+e, then each pair plus 1
 *     negative  3E-e, then 101 less each pair, then 66 unless there are 20 pairs
 */
#include "formats/phoenix/types.h"

#include <ctype.h>

enum { ZERO = 0x80, POSITIVE_BASE = 0xC1, NEGATIVE_BASE = 0x3E, NEGATIVE_END = 0x66, MAX_PAIRS = 20 };
enum { NANOS_PER_MILLI = 1000000, EXPONENT_LIMIT = 100000 };

/* Completes a number whose `count` pairs stand after its first byte, each plus 1. The first is not zero. */
static inline size_t finish_pairs(uint8_t *to, bool negative, size_t count, int exponent) {
    while (to[count] == 1)
        count--;
    if (!negative) {
        to[0] = (uint8_t)((POSITIVE_BASE + exponent) | 0x80);
        return 1 + count;
    }
    to[0] = (uint8_t)((NEGATIVE_BASE - exponent) & 0x7F);
    for (size_t i = 1; i <= count; i++)
        to[i] = (uint8_t)(NEGATIVE_END - to[i]);
    if (count < MAX_PAIRS)
        to[++count] = NEGATIVE_END;
    return 1 + count;
}

/* Stores `magnitude` times 100^`shift`. */
static inline size_t store_magnitude(uint8_t *to, bool negative, uint64_t magnitude, int shift) {
    static const uint64_t POWERS[] = {
        1,           100,           10000,           1000000,           100000000,
        10000000000, 1000000000000, 100000000000000, 10000000000000000, 1000000000000000000};
    if (!magnitude) {
        to[0] = ZERO;
        return 1;
    }
    size_t highest = (size_t)(64 - __builtin_clzll(magnitude)) * 1233 >> 13; /* times log100(2) */
    size_t count = highest + (magnitude >= POWERS[highest]);
    size_t at = count;
    for (; at >= 2; at -= 2, magnitude /= 10000) {
        unsigned two = (unsigned)(magnitude % 10000);
        to[at - 1] = (uint8_t)(two / 100 + 1);
        to[at] = (uint8_t)(two % 100 + 1);
    }
    if (at)
        to[1] = (uint8_t)(magnitude + 1);
    return finish_pairs(to, negative, count, (int)count - 1 + shift);
}

size_t phoenix_integer_to_decimal(uint8_t *to, int64_t value) {
    return store_magnitude(to, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, 0);
}

static void round_to_precision(struct phoenix_decimal *value) {
    bool up = value->digits[DECIMAL_PRECISION] >= '5';
    int count = DECIMAL_PRECISION;
    while (up && count && value->digits[count - 1] == '9')
        count--;
    value->exponent += value->count - count;
    value->count = MAX(count, 1);
    if (!count)
        value->digits[0] = '1';
    else if (up)
        value->digits[count - 1]++;
}

size_t phoenix_store_decimal(uint8_t *to, const struct phoenix_decimal *value) {
    struct phoenix_decimal rounded;
    if (value->count > DECIMAL_PRECISION) {
        rounded = *value;
        round_to_precision(&rounded);
        value = &rounded;
    }
    if (!value->count)
        return phoenix_integer_to_decimal(to, 0);
    int whole_digits = value->count + value->exponent;
    int lead = whole_digits & 1; /* the first pair has one digit */
    size_t count = 0;
    for (int at = -lead; at < value->count; at += 2) {
        int tens = at < 0 ? 0 : value->digits[at] - '0';
        int ones = at + 1 < value->count ? value->digits[at + 1] - '0' : 0;
        to[++count] = (uint8_t)(tens * 10 + ones + 1);
    }
    return finish_pairs(to, value->negative, count, (whole_digits + lead) / 2 - 1);
}

static void add_digit(struct phoenix_decimal *value, int digit) {
    if (value->count == DECIMAL_MAX_DIGITS)
        value->exponent++;
    else if (value->count || digit)
        value->digits[value->count++] = (char)('0' + digit);
}

bool phoenix_load_decimal(struct bytes from, struct phoenix_decimal *value) {
    *value = (struct phoenix_decimal){};
    if (from.size < 2 || from.size > DECIMAL_MAX_SIZE)
        return from.size == 1 && from.data[0] == ZERO;
    value->negative = from.data[0] < ZERO;
    size_t count = from.size - 1 - (value->negative && from.data[from.size - 1] == NEGATIVE_END);
    for (size_t i = 1; i <= count; i++) {
        int pair = value->negative ? 101 - from.data[i] : from.data[i] - 1;
        if (pair < 0 || pair > 99)
            return false;
        add_digit(value, pair / 10);
        add_digit(value, pair % 10);
    }
    int exponent = value->negative ? NEGATIVE_BASE - from.data[0] : from.data[0] - POSITIVE_BASE;
    value->exponent = 2 * (exponent - (int)count + 1);
    for (; value->count && value->digits[value->count - 1] == '0'; value->count--)
        value->exponent++;
    return value->count > 0;
}

/* Milliseconds, with the nanoseconds as their fraction. */
static size_t timestamp_to_decimal(uint8_t *to, struct phoenix_timestamp value) {
    if (value.nanos < 0 || value.nanos >= NANOS_PER_MILLI)
        return 0;
    if (!value.nanos)
        return phoenix_integer_to_decimal(to, value.millis);
    bool negative = value.millis < 0;
    uint64_t whole = negative ? ~(uint64_t)value.millis : (uint64_t)value.millis;
    unsigned fraction = (unsigned)(negative ? NANOS_PER_MILLI - value.nanos : value.nanos);
    if (!whole)
        return store_magnitude(to, negative, fraction, -3);
    size_t count = store_magnitude(to, false, whole, 0) - 1;
    int exponent = to[0] - POSITIVE_BASE;
    while ((int)count <= exponent)
        to[++count] = 1;
    to[++count] = (uint8_t)(fraction / 10000 + 1);
    to[++count] = (uint8_t)(fraction / 100 % 100 + 1);
    to[++count] = (uint8_t)(fraction % 100 + 1);
    return finish_pairs(to, negative, count, exponent);
}

/* Phoenix goes through the text that Java prints for the number as a double. */
static size_t float_to_decimal(uint8_t *to, const struct phoenix_type *type, const uint8_t *from, enum jdk jdk) {
    double number = phoenix_load_float(type, from);
    struct java_digits digits;
    if ((type->is_unsigned && number < 0) || !java_double_number(number, jdk, &digits))
        return 0;
    int odd = digits.exponent & 1;
    return store_magnitude(to, number < 0, odd ? digits.integer * 10 : digits.integer, (digits.exponent - odd) / 2);
}

size_t phoenix_convert_to_decimal(uint8_t *to, const struct phoenix_type *type, struct bytes value, enum jdk jdk) {
    if (!type->width || value.size < type->width)
        return 0;
    if (type->kind == KIND_FLOAT)
        return float_to_decimal(to, type, value.data, jdk);
    if (type->kind == KIND_BOOLEAN)
        return value.size == 1 ? phoenix_integer_to_decimal(to, value.data[0] != 0) : 0;
    int64_t integer = phoenix_load_integer(type, value.data);
    if (type->is_unsigned && integer < 0)
        return 0;
    if (type->kind == KIND_TIMESTAMP)
        return timestamp_to_decimal(to, phoenix_load_timestamp(type, value.data));
    return phoenix_integer_to_decimal(to, integer);
}

/* Skips a sign, and says whether it was a minus. */
static bool take_sign(struct bytes *text) {
    bool minus = text->size && text->data[0] == '-';
    *text = bytes_after(*text, minus || (text->size && text->data[0] == '+'));
    return minus;
}

static bool parse_exponent(struct bytes text, int *exponent) {
    bool negative = take_sign(&text);
    int magnitude = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!isdigit(text.data[i]) || magnitude > EXPONENT_LIMIT)
            return false;
        magnitude = magnitude * 10 + text.data[i] - '0';
    }
    *exponent += negative ? -magnitude : magnitude;
    return text.size > 0;
}

bool phoenix_parse_decimal(struct bytes text, struct phoenix_decimal *value) {
    *value = (struct phoenix_decimal){.negative = take_sign(&text)};
    if (text.size > EXPONENT_LIMIT)
        return false;
    bool in_fraction = false;
    size_t at = 0;
    for (; at < text.size; at++) {
        if (isdigit(text.data[at])) {
            add_digit(value, text.data[at] - '0');
            value->exponent -= in_fraction;
        } else if (text.data[at] == '.' && !in_fraction) {
            in_fraction = true;
        } else {
            break;
        }
    }
    value->negative &= value->count > 0;
    if (at == (size_t)in_fraction)
        return false;
    return at == text.size ||
           (toupper(text.data[at]) == 'E' && parse_exponent(bytes_after(text, at + 1), &value->exponent));
}

static void add_zeros(struct buffer *text, int count) {
    if (count > 0)
        memset(buffer_extend(text, (size_t)count), '0', (size_t)count);
}

void phoenix_print_decimal(struct buffer *text, const struct phoenix_decimal *value) {
    struct bytes digits = {(const uint8_t *)value->digits, (size_t)value->count};
    int point = value->count + value->exponent;
    size_t whole = (size_t)MAX(0, MIN(point, value->count));
    if (value->negative && value->count)
        buffer_add_byte(text, '-');
    buffer_add(text, (struct bytes){digits.data, whole});
    add_zeros(text, whole ? value->exponent : 1);
    if (value->exponent < 0) {
        buffer_add_byte(text, '.');
        add_zeros(text, -point);
        buffer_add(text, bytes_after(digits, whole));
    }
}
