/* A growable byte string that owns its data. A zeroed one is empty; growing one moves its data. */
#pragma once

#include "formats/base/bytes.h"
#include "formats/base/varint.h"

struct buffer {
    uint8_t *data;
    size_t size, capacity;
};

void buffer_grow(struct buffer *buffer, size_t extra);
void buffer_free(struct buffer *buffer);
/* Appends text without its terminator. */
[[gnu::format(printf, 2, 3)]] void buffer_printf(struct buffer *buffer, const char *format, ...);
/* Appends bytes as HBase's toStringBinary shows them: printable ASCII, and \xNN for the rest and for a backslash. */
void buffer_add_escaped(struct buffer *buffer, struct bytes bytes);
/* The content as a C string, valid until the buffer changes. */
const char *buffer_text(struct buffer *buffer);

/* Room for `extra` bytes after the content. The caller adds what it uses to `size`. */
static inline uint8_t *buffer_room(struct buffer *buffer, size_t extra) {
    if (__builtin_expect(extra >= buffer->capacity - buffer->size, 0))
        buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}

/* Appends `count` bytes for the caller to fill. */
static inline uint8_t *buffer_extend(struct buffer *buffer, size_t count) {
    uint8_t *room = buffer_room(buffer, count);
    buffer->size += count;
    return room;
}

static inline struct bytes buffer_bytes(const struct buffer *buffer) {
    return (struct bytes){buffer->data, buffer->size};
}

static inline void buffer_add(struct buffer *buffer, struct bytes bytes) {
    bytes_copy(buffer_extend(buffer, bytes.size), bytes);
}

static inline void buffer_set(struct buffer *buffer, struct bytes bytes) {
    buffer->size = 0;
    buffer_add(buffer, bytes);
}

static inline void buffer_add_byte(struct buffer *buffer, uint8_t value) {
    *buffer_extend(buffer, 1) = value;
}

static inline void buffer_add_be16(struct buffer *buffer, uint16_t value) {
    store_be16(buffer_extend(buffer, 2), value);
}

static inline void buffer_add_be32(struct buffer *buffer, uint32_t value) {
    store_be32(buffer_extend(buffer, 4), value);
}

static inline void buffer_add_be64(struct buffer *buffer, uint64_t value) {
    store_be64(buffer_extend(buffer, 8), value);
}

static inline void buffer_add_varint(struct buffer *buffer, uint64_t value) {
    uint8_t *room = buffer_room(buffer, VARINT_MAX_SIZE);
    buffer->size += (size_t)(varint_store(room, value) - room);
}

static inline void buffer_add_vlong(struct buffer *buffer, int64_t value) {
    uint8_t *room = buffer_room(buffer, VARINT_MAX_SIZE);
    buffer->size += (size_t)(vlong_store(room, value) - room);
}
