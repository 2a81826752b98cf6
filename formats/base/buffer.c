#include "formats/base/buffer.h"

#include "formats/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void buffer_grow(struct buffer *buffer, size_t extra) {
    buffer->capacity = MAX(buffer->capacity * 2, buffer->size + extra + 64);
    buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
}

void buffer_free(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){};
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
    for (size_t room = 128;;) {
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf((char *)buffer_room(buffer, room), room, format, arguments);
        va_end(arguments);
        if (length < 0)
            memory_exhausted();
        if ((size_t)length < room) {
            buffer->size += (size_t)length;
            return;
        }
        room = (size_t)length + 1;
    }
}

void buffer_add_escaped(struct buffer *buffer, struct bytes bytes) {
    static const char digits[] = "0123456789ABCDEF";
    uint8_t *to = buffer_room(buffer, bytes.size * 4);
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        if (byte >= ' ' && byte <= '~' && byte != '\\') {
            *to++ = byte;
        } else {
            *to++ = '\\';
            *to++ = 'x';
            *to++ = (uint8_t)digits[byte >> 4];
            *to++ = (uint8_t)digits[byte & 15];
        }
    }
    buffer->size = (size_t)(to - buffer->data);
}

const char *buffer_text(struct buffer *buffer) {
    *buffer_room(buffer, 1) = '\0';
    return (const char *)buffer->data;
}
