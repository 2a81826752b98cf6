/* Recovers the data row key from an index row key. */
#include "rebuild/index/compiled.h"

enum { MAX_VANISHED = 6 };

/* Splits a key on the guess that Phoenix wrote nothing for some of the parts that may vanish: those whose bit is set.
 */
static bool split_without(const struct compiled_index *index, struct bytes key, unsigned vanished,
                          struct bytes *values) {
    struct phoenix_field fields[KEY_MAX_FIELDS];
    struct key_schema schema = index->key;
    if (vanished) {
        const struct phoenix_field nothing = {.type = phoenix_type_of(PHOENIX_BINARY)};
        for (size_t i = 0; i < schema.count; i++) {
            fields[i] = index->parts[i].may_vanish && vanished & 1 ? nothing : schema.fields[i];
            vanished >>= index->parts[i].may_vanish;
        }
        schema.fields = fields;
    }
    return row_key_split(&schema, key, schema.count, values) == 0;
}

/* `padded` is room for a key whose last zeros an older release has trimmed off. */
static bool split_key(const struct compiled_index *index, struct bytes key, struct buffer *padded,
                      struct bytes *values) {
    if (split_without(index, key, 0, values))
        return true;
    buffer_set(padded, key);
    for (size_t i = 0; i < index->trim_count; i++) {
        buffer_add_byte(padded, 0);
        if (split_without(index, buffer_bytes(padded), 0, values))
            return true;
    }
    unsigned candidates = 0;
    for (size_t i = 0; i < index->key.count; i++)
        candidates += index->parts[i].may_vanish;
    for (unsigned vanished = 1; vanished < 1U << MIN(candidates, MAX_VANISHED); vanished++)
        if (split_without(index, key, vanished, values))
            return true;
    return false;
}

static bool join_key(const struct compiled_index *index, const struct bytes *values, struct buffer *data_key) {
    const struct key_schema *schema = index->data_key;
    struct bytes fields[KEY_MAX_FIELDS];
    uint8_t inverted[ROW_KEY_MAX_SIZE + 2 * KEY_MAX_FIELDS];
    uint8_t *room = inverted;
    for (size_t i = 0; i < schema->count; i++) {
        int position = index->data_parts[i].position;
        fields[i] = position == NO_POSITION ? index->data_parts[i].constant : values[position];
        if (position != NO_POSITION && index->parts[position].inverted) {
            fields[i].data = room;
            room = phoenix_invert(room, values[position]);
        }
    }
    size_t salt_size = schema->salt_buckets != 0;
    buffer_extend(data_key, salt_size);
    row_key_join(schema, fields, schema->count, data_key);
    if (salt_size)
        data_key->data[0] = row_key_salt(bytes_after(buffer_bytes(data_key), 1), schema->salt_buckets);
    return data_key->size > salt_size;
}

bool phoenix_data_key(const struct compiled_index *index, struct bytes key, struct buffer *data_key) {
    struct bytes values[KEY_MAX_FIELDS];
    struct buffer padded = {};
    bool decoded =
        key.size <= ROW_KEY_MAX_SIZE && split_key(index, key, &padded, values) && join_key(index, values, data_key);
    buffer_free(&padded);
    return decoded;
}
