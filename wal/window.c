#include "wal/window.h"

/* A local read stays in the processor's cache while it is decoded. A remote one fetches a whole stretch. Beyond the
 * expected end, a little more is read for the entry that lies across it. */
enum { LOCAL_READ = 128 << 10, REMOTE_READ = 6 << 20, OVERRUN = 8 << 10 };

static void hide_trailer(struct wal_window *window) {
    struct bytes held = buffer_bytes(&window->buffer);
    window->closed =
        held.size >= WAL_TRAILER.size && bytes_equal(bytes_after(held, held.size - WAL_TRAILER.size), WAL_TRAILER);
    if (window->closed) {
        window->buffer.size -= WAL_TRAILER.size;
        window->end -= WAL_TRAILER.size;
    }
}

bool wal_window_refill(struct wal_window *window, size_t count, struct error *error) {
    if (wal_window_reaches_end(window))
        return true;
    struct bytes kept = wal_window_bytes(window);
    if (kept.size)
        memmove(window->buffer.data, kept.data, kept.size);
    window->start += window->at;
    window->at = 0;
    window->buffer.size = kept.size;

    uint64_t from = window->start + kept.size;
    uint64_t expected = window->expected_end > from ? window->expected_end - from : 0;
    size_t full = source_file_is_remote(window->input.file) ? REMOTE_READ : LOCAL_READ;
    size_t size = MAX(count - kept.size, MIN(expected, full - OVERRUN) + OVERRUN);
    /* A trailer must arrive in one piece. */
    if (size + WAL_TRAILER.size > window->end - from)
        size = window->end - from;
    const struct wal_input *input = &window->input;
    uint8_t *room = buffer_room(&window->buffer, size);
    if (!source_file_read(input->file, from, room, size, error) ||
        (input->tap && !input->tap(input->context, from, (struct bytes){room, size}, error)))
        return false;
    window->buffer.size += size;
    if (wal_window_reaches_end(window))
        hide_trailer(window);
    return true;
}

void wal_window_seek(struct wal_window *window, uint64_t offset) {
    offset = MIN(offset, window->end);
    if (offset < window->start || offset > window->start + window->buffer.size) {
        window->start = offset;
        window->buffer.size = 0;
        window->end = source_file_size(window->input.file);
    }
    window->at = offset - window->start;
}
