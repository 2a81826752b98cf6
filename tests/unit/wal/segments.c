#include "tests/unit/wal/segments.h"

#include <inttypes.h>

const char *made_region(unsigned number) {
    return text_of("%032x", number);
}

struct buffer begin_segment(bool modern) {
    struct buffer segment = {};
    buffer_add(&segment, modern ? BYTES("PWAL\x04\x08\x00\x30\x00") : BYTES("PWAL\x02\x08\x00"));
    return segment;
}

static void add_delimited(struct buffer *to, struct bytes bytes) {
    buffer_add_varint(to, bytes.size);
    buffer_add(to, bytes);
}

void add_entry(struct buffer *segment, struct made_entry entry) {
    int64_t time = entry.time ? entry.time : EPOCH + (int64_t)entry.sequence;
    struct buffer key = {};
    buffer_printf(&key, "\x0A\x20%032x\x12", entry.region);
    add_delimited(&key, bytes_of(entry.table ? entry.table : "T"));
    buffer_add_byte(&key, 0x18);
    buffer_add_varint(&key, entry.sequence);
    buffer_add_byte(&key, 0x20);
    buffer_add_varint(&key, (uint64_t)time);
    buffer_add(&key, BYTES("\x38\x01"));
    add_delimited(segment, buffer_bytes(&key));

    key.size = 0;
    buffer_add_be16(&key, 11);
    buffer_printf(&key, "row%08" PRIu64, entry.sequence % 100000000);
    add_delimited(&key, entry.marker ? BYTES("METAFAMILY") : BYTES("0"));
    buffer_add(&key, bytes_of(entry.marker ? entry.marker : "Q"));
    buffer_add_be64(&key, (uint64_t)time);
    buffer_add_byte(&key, CELL_PUT);
    buffer_add_be32(segment, (uint32_t)(8 + key.size + entry.value.size));
    buffer_add_be32(segment, (uint32_t)key.size);
    buffer_add_be32(segment, (uint32_t)entry.value.size);
    buffer_add(segment, buffer_bytes(&key));
    buffer_add(segment, entry.value);
    buffer_free(&key);
}

void add_run(struct buffer *segment, unsigned region, uint64_t first, uint64_t last) {
    for (uint64_t sequence = first; sequence <= last; sequence++)
        add_entry(segment, (struct made_entry){region, sequence, .value = BYTES("value")});
}

const char *save_segment(struct buffer *segment, bool closed, const char *path) {
    if (closed)
        buffer_add(segment, BYTES("\0\0\0\0LAWP"));
    write_file(path, buffer_bytes(segment));
    buffer_free(segment);
    return path;
}

const char *save_run(const char *folder, uint64_t first, uint64_t last, bool closed) {
    struct buffer segment = begin_segment(true);
    add_run(&segment, 0, first, last);
    return save_segment(&segment, closed, text_of("%s/%s.%" PRIu64, folder, SERVER, EPOCH + first));
}

const struct resources *test_resources(void) {
    static const struct resources resources = {.threads = 3, .memory = 256 << 20, .temporary_folder = "/tmp"};
    return &resources;
}

struct source *open_source(const char *address) {
    static struct source_options options;
    options.resources = test_resources();
    struct source *source;
    struct error error;
    assert_ok(source_open(address, &options, &source, &error));
    return source;
}
