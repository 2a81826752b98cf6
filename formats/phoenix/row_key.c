#include "formats/phoenix/row_key.h"

struct bytes row_key_separator(const struct key_schema *schema, struct phoenix_field field, bool is_null) {
    bool inverted = field.descending && schema->order_optimized && !is_null;
    if (field.type->fixed)
        return BYTES("");
    if (field.type->id == PHOENIX_VARBINARY_ENCODED)
        return inverted ? BYTES("\xFF\xFE") : BYTES("\x00\x01");
    return inverted ? BYTES("\xFF") : BYTES("\x00");
}

/* The sum of a word's signed bytes, the lowest times 31^7 and the highest times 1. They are made unsigned, and added up
 * in pairs side by side. */
static inline uint32_t weigh_bytes(uint64_t word) {
    const uint32_t offsets = 0x80U * (1 + 31) * (1 + 31 * 31) * (1 + 31 * 31 * 31 * 31);
    word ^= 0x8080808080808080;
    word = (word & 0x00FF00FF00FF00FF) * 31 + (word >> 8 & 0x00FF00FF00FF00FF);
    word = (word & 0x0000FFFF0000FFFF) * (31 * 31) + (word >> 16 & 0x0000FFFF0000FFFF);
    return (uint32_t)word * (31 * 31 * 31 * 31) + (uint32_t)(word >> 32) - offsets;
}

/* Java's hash of an array of signed bytes. */
uint8_t row_key_salt(struct bytes key, uint32_t buckets) {
    static const uint32_t POWERS[] = {1, 31, 961, 29791, 923521, 28629151, 887503681, 1742810335, 2487512833};
    uint32_t hash = 1;
    size_t at = 0;
    if (key.size >= 8 && key.size % 8) {
        at = key.size % 8;
        hash = POWERS[at] + weigh_bytes(load_le64(key.data) << (64 - 8 * at));
    }
    for (; at + 8 <= key.size; at += 8)
        hash = hash * POWERS[8] + weigh_bytes(load_le64(key.data + at));
    for (; at < key.size; at++)
        hash = hash * 31 + (uint32_t)(int8_t)key.data[at];
    return (uint8_t)(((int32_t)hash < 0 ? -hash : hash) % buckets);
}

/* Takes a variable-width value and its separator from `rest`, which is not empty. */
static struct bytes take_variable(const struct key_schema *schema, size_t position, struct bytes *rest, bool *whole) {
    struct phoenix_field field = schema->fields[position];
    struct bytes separator = row_key_separator(schema, field, false);
    struct bytes value = *rest;
    if (position + 1 == schema->count) {
        if (!separator.data[0])
            separator.size = 0;
        value.size -= MIN(separator.size, value.size);
        *whole &= bytes_equal(bytes_after(*rest, value.size), separator);
    } else if (bytes_start_with(value, row_key_separator(schema, field, true))) {
        value.size = 0;
    } else {
        const uint8_t *end = separator.size == 1 ? memchr(value.data + 1, separator.data[0], value.size - 1)
                                                 : memmem(value.data + 1, value.size - 1, separator.data, 2);
        value.size = end ? (size_t)(end - value.data) : value.size;
    }
    *rest = bytes_after(*rest, MIN(value.size + separator.size, rest->size));
    return value;
}

ptrdiff_t row_key_split(const struct key_schema *schema, struct bytes key, size_t count, struct bytes *values) {
    struct bytes rest = bytes_after(key, schema->salt_buckets && key.size);
    bool whole = true;
    for (size_t i = 0; i < count; i++) {
        size_t width = phoenix_field_width(schema->fields[i]);
        whole &= width <= rest.size;
        if (!rest.size) {
            values[i] = (struct bytes){};
        } else if (schema->fields[i].type->fixed) {
            values[i] = (struct bytes){rest.data, MIN(width, rest.size)};
            rest = bytes_after(rest, values[i].size);
        } else {
            values[i] = take_variable(schema, i, &rest, &whole);
        }
    }
    return whole ? (ptrdiff_t)rest.size : KEY_MALFORMED;
}

void row_key_join(const struct key_schema *schema, const struct bytes *values, size_t count, struct buffer *key) {
    while (count && !values[count - 1].size)
        count--;
    for (size_t i = 0; i < count; i++) {
        struct bytes separator = row_key_separator(schema, schema->fields[i], !values[i].size);
        buffer_add(key, values[i]);
        if (i + 1 < count || separator.data[0])
            buffer_add(key, separator);
    }
}
