/* Values as SQL literals. Each printer returns false for bytes that do not fit its type. */
#include "formats/phoenix/types.h"

#include <ctype.h>
#include <inttypes.h>
#include <nettle/base16.h>
#include <time.h>
#include <utf8proc.h>

static void print_hex(struct buffer *text, struct bytes value) {
    buffer_add(text, BYTES("X'"));
    uint8_t *digits = buffer_extend(text, BASE16_ENCODE_LENGTH(value.size));
    base16_encode_update((char *)digits, value.size, value.data);
    for (size_t i = 0; i < BASE16_ENCODE_LENGTH(value.size); i++)
        digits[i] = (uint8_t)toupper(digits[i]);
    buffer_add_byte(text, '\'');
}

/* VARBINARY_ENCODED stores 00 as 00 FF. */
static bool print_encoded(struct buffer *text, struct bytes value) {
    struct buffer plain = {};
    bool valid = true;
    for (size_t at = 0; valid && at < value.size; at++) {
        buffer_add_byte(&plain, value.data[at]);
        if (!value.data[at])
            valid = ++at < value.size && value.data[at] == 0xFF;
    }
    print_hex(text, buffer_bytes(&plain));
    buffer_free(&plain);
    return valid;
}

static bool print_text(struct buffer *text, struct bytes value, bool padded) {
    while (padded && value.size > 1 && value.data[value.size - 1] == ' ')
        value.size--;
    buffer_add_byte(text, '\'');
    while (value.size) {
        utf8proc_int32_t letter = value.data[0];
        utf8proc_ssize_t size = letter < 0x80 ? 1 : utf8proc_iterate(value.data, (utf8proc_ssize_t)value.size, &letter);
        if (size < 0)
            return false;
        if (letter == '\'' || letter == '\\')
            buffer_add_byte(text, (uint8_t)letter);
        buffer_add(text, (struct bytes){value.data, (size_t)size});
        value = bytes_after(value, (size_t)size);
    }
    buffer_add_byte(text, '\'');
    return true;
}

static bool print_time(struct buffer *text, struct phoenix_timestamp value) {
    int millis = (int)((value.millis % 1000 + 1000) % 1000);
    time_t seconds = value.millis / 1000 - (value.millis % 1000 < 0);
    struct tm parts;
    if (value.nanos < 0 || value.nanos > 999999 || !gmtime_r(&seconds, &parts))
        return false;
    buffer_printf(text, "'%04d-%02d-%02d %02d:%02d:%02d.%03d", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
                  parts.tm_hour, parts.tm_min, parts.tm_sec, millis);
    if (value.nanos)
        buffer_printf(text, "%06d", value.nanos);
    buffer_add_byte(text, '\'');
    return true;
}

static bool print_fixed(struct buffer *text, const struct phoenix_type *type, const uint8_t *from) {
    if (type->is_unsigned && type->kind != KIND_FLOAT && from[0] & 0x80)
        return false;
    switch (type->kind) {
    case KIND_FLOAT:
        if (type->width == 4)
            java_print_float(text, (float)phoenix_load_float(type, from), JDK_BEFORE_19);
        else
            java_print_double(text, phoenix_load_float(type, from), JDK_BEFORE_19);
        return true;
    case KIND_BOOLEAN:
        buffer_add(text, from[0] ? BYTES("TRUE") : BYTES("FALSE"));
        return from[0] <= 1;
    case KIND_DATE:
        return print_time(text, (struct phoenix_timestamp){phoenix_load_integer(type, from), 0});
    case KIND_TIMESTAMP:
        return print_time(text, phoenix_load_timestamp(type, from));
    default:
        buffer_printf(text, "%" PRId64, phoenix_load_integer(type, from));
        return true;
    }
}

static bool print_ascending(struct buffer *text, const struct phoenix_type *type, struct bytes value) {
    if (type->width)
        return value.size == type->width && print_fixed(text, type, value.data);
    if (type->kind == KIND_TEXT)
        return print_text(text, value, type->fixed);
    if (type->id == PHOENIX_VARBINARY_ENCODED)
        return print_encoded(text, value);
    if (type->kind == KIND_BINARY) {
        print_hex(text, value);
        return true;
    }
    struct phoenix_decimal decimal;
    if (!phoenix_load_decimal(value, &decimal))
        return false;
    phoenix_print_decimal(text, &decimal);
    return true;
}

static struct bytes inverted(struct buffer *room, struct bytes value) {
    phoenix_invert(buffer_extend(room, value.size), value);
    return buffer_bytes(room);
}

static bool print_scalar(struct buffer *text, struct phoenix_field field, struct bytes value) {
    if (!value.size) {
        buffer_add(text, BYTES("NULL"));
        return true;
    }
    struct buffer room = {};
    bool valid = print_ascending(text, field.type, field.descending ? inverted(&room, value) : value);
    buffer_free(&room);
    return valid;
}

static bool print_array(struct buffer *text, struct phoenix_field field, struct bytes value) {
    struct phoenix_array array;
    struct buffer room = {};
    bool valid = phoenix_array_open(field, value, &array);
    if (!valid && field.descending) {
        /* An index inverts the whole of an array, offsets and all. */
        field.descending = false;
        valid = phoenix_array_open(field, inverted(&room, value), &array);
    }
    field.type = field.type->element;
    buffer_add(text, BYTES("ARRAY["));
    size_t left = value.size; /* elements that overlap could otherwise take quadratic room */
    for (size_t i = 0; valid && i < array.count; i++) {
        struct bytes element;
        if (i)
            buffer_add_byte(text, ',');
        valid =
            phoenix_array_element(&array, i, &element) && element.size <= left && print_scalar(text, field, element);
        left -= valid ? element.size : 0;
    }
    buffer_add_byte(text, ']');
    buffer_free(&room);
    return valid;
}

void phoenix_print_value(struct buffer *text, struct phoenix_field field, struct bytes value) {
    size_t start = text->size;
    if (value.size && field.type->element ? print_array(text, field, value) : print_scalar(text, field, value))
        return;
    text->size = start;
    print_hex(text, value);
}
