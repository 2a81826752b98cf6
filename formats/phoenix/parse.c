/* SQL literals, as people type them, into a column's bytes. Each parser returns false for text that is no value of its
 * type. */
#include "formats/phoenix/types.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <nettle/base16.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

/* If the literal is KEYWORD 'text', with any spaces between, puts the text in `content`. */
static bool unquote(struct bytes literal, const char *keyword, struct buffer *content) {
    size_t length = strlen(keyword);
    if (literal.size < length + 2 || strncasecmp((const char *)literal.data, keyword, length) != 0)
        return false;
    literal = bytes_trimmed(bytes_after(literal, length));
    if (literal.size < 2 || literal.data[0] != '\'' || literal.data[literal.size - 1] != '\'')
        return false;
    for (size_t at = 1; at < literal.size - 1; at++) {
        uint8_t byte = literal.data[at];
        at += (byte == '\'' || byte == '\\') && literal.data[at + 1] == byte;
        buffer_add_byte(content, byte);
    }
    return true;
}

static bool parse_integer(const char *text, int64_t *value) {
    struct phoenix_decimal number;
    if (!phoenix_parse_decimal(bytes_of(text), &number))
        return false;
    *value = 0;
    for (int at = 0; number.count && at < number.count + MAX(number.exponent, 0); at++) {
        int digit = at < number.count ? number.digits[at] - '0' : 0;
        if (at >= number.count + number.exponent) {
            if (digit)
                return false;
        } else if (ckd_mul(value, *value, 10) || ckd_add(value, *value, number.negative ? -digit : digit)) {
            return false;
        }
    }
    return true;
}

/* The seconds by which Z, UTC, +01, +0100 or +01:00 is ahead of UTC. */
static bool parse_zone(const char *text, long *offset) {
    struct tm zone = {};
    text += strspn(text, " ");
    const char *end = !*text || !strcasecmp(text, "UTC") || !strcasecmp(text, "GMT") || !strcasecmp(text, "Z")
                          ? ""
                          : strptime(text, "%z", &zone);
    *offset = zone.tm_gmtoff;
    return end && !*end;
}

static bool parse_time(const char *text, struct phoenix_timestamp *value) {
    static const char *const FORMATS[] = {
        "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%d",
        "%Y/%m/%d %H:%M:%S", "%Y/%m/%d %H:%M",    "%Y/%m/%d",       "%H:%M:%S",       "%H:%M"};
    *value = (struct phoenix_timestamp){};
    if (parse_integer(text, &value->millis))
        return true;
    struct tm parts;
    const char *rest = nullptr;
    for (size_t i = 0; !rest && i < COUNT_OF(FORMATS); i++) {
        parts = (struct tm){.tm_year = 70, .tm_mday = 1};
        rest = strptime(text, FORMATS[i], &parts);
    }
    if (!rest)
        return false;
    int nanos = 0;
    if (*rest == '.') {
        rest++;
        for (int unit = 100000000; unit && isdigit((unsigned char)*rest); unit /= 10)
            nanos += unit * (*rest++ - '0');
    }
    long offset;
    int day = parts.tm_mday;
    int64_t seconds = timegm(&parts);
    if (!parse_zone(rest, &offset) || parts.tm_mday != day)
        return false;
    *value = (struct phoenix_timestamp){(seconds - offset) * 1000 + nanos / 1000000, nanos % 1000000};
    return true;
}

static bool parse_float(const struct phoenix_type *type, const char *text, uint8_t *to) {
    char *end;
    errno = 0;
    double number = type->width == 4 ? strtof(text, &end) : strtod(text, &end);
    phoenix_store_float(type, to, number);
    return end != text && !*end && !(errno && (isinf(number) || number == 0)) && !(type->is_unsigned && number < 0);
}

static bool parse_fixed(const struct phoenix_type *type, const char *text, uint8_t *to) {
    if (type->kind == KIND_FLOAT)
        return parse_float(type, text, to);
    if (type->kind == KIND_BOOLEAN) {
        *to = !strcasecmp(text, "TRUE");
        return *to || !strcasecmp(text, "FALSE");
    }
    struct phoenix_timestamp number = {};
    if (!(type->kind == KIND_INTEGER ? parse_integer(text, &number.millis) : parse_time(text, &number)))
        return false;
    if (type->kind == KIND_TIMESTAMP)
        phoenix_store_timestamp(type, to, number);
    else
        phoenix_store_integer(type, to, number.millis);
    return phoenix_integer_fits(type, number.millis) && (!number.nanos || type->kind == KIND_TIMESTAMP);
}

static bool parse_decimal(struct buffer *value, struct bytes text) {
    struct phoenix_decimal number;
    if (!phoenix_parse_decimal(text, &number))
        return false;
    for (; number.count && number.digits[number.count - 1] == '0'; number.count--)
        number.exponent++;
    uint8_t *room = buffer_room(value, DECIMAL_MAX_SIZE);
    value->size += phoenix_store_decimal(room, &number);
    return !number.count || (number.count <= DECIMAL_PRECISION && abs(number.count + number.exponent) <= 126);
}

static bool parse_string(struct buffer *value, struct phoenix_field field, struct bytes text) {
    size_t width = phoenix_field_width(field);
    for (size_t at = 0; at < text.size; at++) {
        buffer_add_byte(value, text.data[at]);
        if (!text.data[at] && field.type->id == PHOENIX_VARBINARY_ENCODED)
            buffer_add_byte(value, 0xFF);
    }
    if (text.size && text.size < width)
        memset(buffer_extend(value, width - text.size), field.type->kind == KIND_TEXT ? ' ' : 0, width - text.size);
    return !width || text.size <= width;
}

static bool decode_hex(struct buffer *text) {
    struct base16_decode_ctx state;
    base16_decode_init(&state);
    return base16_decode_update(&state, &text->size, text->data, text->size, (const char *)text->data) &&
           base16_decode_final(&state);
}

static bool parse_ascending(struct buffer *value, struct phoenix_field field, struct bytes literal,
                            struct buffer *content) {
    static const char *const KEYWORDS[] = {"", "DATE", "TIME", "TIMESTAMP"};
    const struct phoenix_type *type = field.type;
    bool is_string = type->kind == KIND_TEXT || type->kind == KIND_BINARY;
    if (is_string && unquote(literal, "X", content))
        return decode_hex(content) && parse_string(value, field, buffer_bytes(content));
    bool quoted = false;
    for (size_t i = 0; !quoted && i < (is_string ? 1 : COUNT_OF(KEYWORDS)); i++)
        quoted = unquote(literal, KEYWORDS[i], content);
    if (!quoted)
        buffer_add(content, literal);
    if (!quoted && !strcasecmp(buffer_text(content), "NULL"))
        return true;
    if (is_string)
        return parse_string(value, field, buffer_bytes(content));
    if (type->kind == KIND_DECIMAL)
        return parse_decimal(value, buffer_bytes(content));
    return type->width && parse_fixed(type, buffer_text(content), buffer_extend(value, type->width));
}

bool phoenix_parse_value(struct buffer *value, struct phoenix_field field, struct bytes literal, struct error *error) {
    size_t start = value->size;
    struct buffer content = {};
    bool parsed = parse_ascending(value, field, bytes_trimmed(literal), &content);
    buffer_free(&content);
    if (!parsed) {
        value->size = start;
        return fail(error, STATUS_USAGE, "%.*s is not a value that this %s column can hold",
                    (int)MIN(literal.size, 200), literal.size ? (const char *)literal.data : "", field.type->name);
    }
    if (field.descending && value->size > start)
        phoenix_invert(value->data + start, bytes_after(buffer_bytes(value), start));
    return true;
}
