/* Protobuf fields, written here so that the forge shares no message definitions with the code under test. */
#pragma once

#include "formats/base/buffer.h"

static inline void put_number(struct buffer *message, unsigned field, uint64_t value) {
    buffer_add_varint(message, field << 3);
    buffer_add_varint(message, value);
}

static inline void put_delimited(struct buffer *to, struct bytes bytes) {
    buffer_add_varint(to, bytes.size);
    buffer_add(to, bytes);
}

static inline void put_bytes(struct buffer *message, unsigned field, struct bytes bytes) {
    buffer_add_varint(message, field << 3 | 2);
    put_delimited(message, bytes);
}

/* Frees the inner message. */
static inline void put_message(struct buffer *message, unsigned field, struct buffer *inner) {
    put_bytes(message, field, buffer_bytes(inner));
    buffer_free(inner);
}
