/* A view that slides through a segment, and keeps the trailer out of sight. */
#pragma once

#include "formats/base/scanner.h"
#include "wal/reader.h"

/* An empty message, its size, and the magic. */
#define WAL_TRAILER BYTES("\0\0\0\0LAWP")

struct wal_window {
    struct wal_input input;
    struct buffer buffer;
    size_t at;             /* the position, within the buffer */
    uint64_t start;        /* the buffer's offset in the file */
    uint64_t end;          /* the file's size, less the trailer once that is seen */
    uint64_t expected_end; /* reading ahead stops near here */
    bool closed;           /* the trailer has been seen */
};

bool wal_window_refill(struct wal_window *window, size_t count, struct error *error);
void wal_window_seek(struct wal_window *window, uint64_t offset);

static inline uint64_t wal_window_offset(const struct wal_window *window) {
    return window->start + window->at;
}

/* What is at hand from the position on. */
static inline struct bytes wal_window_bytes(const struct wal_window *window) {
    return bytes_after(buffer_bytes(&window->buffer), window->at);
}

static inline bool wal_window_reaches_end(const struct wal_window *window) {
    return window->start + window->buffer.size >= window->end;
}

/* Has `count` bytes at hand, or all that the file has left. It may move them. */
static inline bool wal_window_fill(struct wal_window *window, size_t count, struct error *error) {
    return __builtin_expect(count <= window->buffer.size - window->at, 1) || wal_window_refill(window, count, error);
}
