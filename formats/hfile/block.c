#include "formats/hfile/block.h"

#include "formats/hfile/format.h"

#include <inttypes.h>
#include <isa-l/crc.h>
#include <libdeflate.h>
#include <stdarg.h>
#include <stdio.h>

/* Where the header's fields are, after eight bytes of magic. One u32 checksum per span of header and stored payload
 * follows the payload. */
enum {
    AT_SIZE_AFTER_HEADER = 8,
    AT_PLAIN_SIZE = 12,
    AT_PREVIOUS_OFFSET = 16,
    AT_CHECKSUM_TYPE = 24,
    AT_CHECKSUM_SPAN = 25,
    AT_CHECKED_SIZE = 29,
};

enum { CHECKSUM_NONE, CHECKSUM_CRC32, CHECKSUM_CRC32C };
enum { MAGIC_SIZE = 8, WRITTEN_CHECKSUM_SPAN = 16384 };

static const char magics[BLOCK_KIND_COUNT][MAGIC_SIZE + 1] = {
    [BLOCK_DATA] = "DATABLK*",        [BLOCK_ENCODED_DATA] = "DATABLKE",
    [BLOCK_LEAF_INDEX] = "IDXLEAF2",  [BLOCK_INTERMEDIATE_INDEX] = "IDXINTE2",
    [BLOCK_ROOT_INDEX] = "IDXROOT2",  [BLOCK_META] = "METABLKc",
    [BLOCK_FILE_INFO] = "FILEINF2",   [BLOCK_BLOOM_CHUNK] = "BLMFBLK2",
    [BLOCK_BLOOM_INDEX] = "BLMFMET2", [BLOCK_DELETE_BLOOM_INDEX] = "DFBLMET2",
};

bool block_damage(const struct source_file *file, uint64_t offset, struct error *error, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return fail(error, STATUS_DAMAGED, "%s: offset %" PRIu64 ": %s", source_file_name(file), offset, text);
}

/* Without checksums HBase writes zeros, so a damaged type cannot switch the check off. */
static uint32_t checksum(unsigned type, const uint8_t *data, size_t size) {
    if (type == CHECKSUM_CRC32C)
        return ~crc32_iscsi((uint8_t *)data, (int)size, UINT32_MAX);
    return type == CHECKSUM_CRC32 ? libdeflate_crc32(0, data, size) : 0;
}

static uint64_t size_with_checksums(uint64_t checked_size, uint64_t span) {
    return checked_size + 4 * ((checked_size + span - 1) / span);
}

static uint64_t stated_size(const uint8_t *header) {
    return BLOCK_HEADER_SIZE + (uint64_t)load_be32(header + AT_SIZE_AFTER_HEADER);
}

static bool parse_header(const struct source_file *file, uint64_t offset, struct bytes bytes, struct block *block,
                         struct error *error) {
    if (bytes.size < BLOCK_HEADER_SIZE)
        return block_damage(file, offset, error, "a block's header is cut short");
    const uint8_t *header = bytes.data;
    unsigned kind = 0;
    while (kind < BLOCK_KIND_COUNT && memcmp(header, magics[kind], MAGIC_SIZE) != 0)
        kind++;
    if (kind == BLOCK_KIND_COUNT)
        return block_damage(file, offset, error, "no block begins here");

    uint64_t size = stated_size(header);
    uint32_t checked_size = load_be32(header + AT_CHECKED_SIZE);
    uint32_t span = load_be32(header + AT_CHECKSUM_SPAN);
    uint32_t plain_size = load_be32(header + AT_PLAIN_SIZE);
    if (header[AT_CHECKSUM_TYPE] > CHECKSUM_CRC32C || !span || checked_size < BLOCK_HEADER_SIZE ||
        size != size_with_checksums(checked_size, span))
        return block_damage(file, offset, error, "a block's header contradicts itself");
    if (MAX(size, plain_size) > HFILE_BLOCK_MAX_SIZE)
        return block_damage(file, offset, error, "a block is above the limit of %d MiB", HFILE_BLOCK_MAX_SIZE >> 20);
    *block = (struct block){.kind = (enum block_kind)kind,
                            .place = {offset, (uint32_t)size},
                            .stored = {header + BLOCK_HEADER_SIZE, checked_size - BLOCK_HEADER_SIZE},
                            .plain = {nullptr, plain_size}};
    return true;
}

bool block_parse(const struct source_file *file, uint64_t offset, struct bytes bytes, struct block *block,
                 struct error *error) {
    if (!parse_header(file, offset, bytes, block, error))
        return false;
    if (block->place.size > bytes.size)
        return block_damage(file, offset, error, "a block is longer than the room for it");
    size_t checked_size = BLOCK_HEADER_SIZE + block->stored.size;
    size_t span = load_be32(bytes.data + AT_CHECKSUM_SPAN);
    const uint8_t *expected = bytes.data + checked_size;
    for (size_t at = 0; at < checked_size; at += span, expected += 4)
        if (checksum(bytes.data[AT_CHECKSUM_TYPE], bytes.data + at, MIN(span, checked_size - at)) !=
            load_be32(expected))
            return block_damage(file, offset, error, "a block does not match its checksum");
    return true;
}

bool block_expect(const struct source_file *file, const struct block *block, enum block_kind kind,
                  struct error *error) {
    return block->kind == kind ||
           block_damage(file, block->place.offset, error, "a block is of kind %s, but the file's metadata calls for %s",
                        magics[block->kind], magics[kind]);
}

/* Empties the buffer and returns room for `size` bytes, followed by the slack. */
static uint8_t *padded_room(struct buffer *buffer, size_t size) {
    buffer->size = 0;
    if (size + BLOCK_SLACK >= buffer->capacity)
        buffer_free(buffer); /* neither copy the old content nor double */
    uint8_t *room = buffer_room(buffer, size + BLOCK_SLACK);
    memset(room + size, 0, BLOCK_SLACK);
    return room;
}

bool block_expand(struct block_reader *reader, struct block *block, struct error *error) {
    if (reader->compression == COMPRESSION_NONE && block->plain.size == block->stored.size) {
        block->plain = block->stored;
        return true;
    }
    if (!reader->compressor)
        reader->compressor = compressor_new();
    uint8_t *room = padded_room(&reader->plain, block->plain.size);
    block->plain.data = room;
    return compressor_expand(reader->compressor, reader->compression, block->stored, room, block->plain.size, error) ||
           fail_within(error, "%s: offset %" PRIu64, source_file_name(reader->file), block->place.offset);
}

struct fetch {
    const struct source_file *file;
    struct block_place place;
    struct block *block;
};

static bool check_header(void *context, struct bytes bytes, struct error *error) {
    struct fetch *fetch = context;
    return parse_header(fetch->file, fetch->place.offset, bytes, fetch->block, error);
}

static bool check_block(void *context, struct bytes bytes, struct error *error) {
    struct fetch *fetch = context;
    if (!block_parse(fetch->file, fetch->place.offset, bytes, fetch->block, error))
        return false;
    return fetch->block->place.size == fetch->place.size ||
           block_damage(fetch->file, fetch->place.offset, error, "a block's size is not what the index says");
}

/* Has `check` accept `size` bytes at the fetch's offset: from the window if it can, otherwise from the file. */
static bool obtain(struct block_reader *reader, struct fetch *fetch, size_t size, size_t ahead, source_check *check,
                   struct error *error) {
    struct buffer *window = &reader->window;
    uint64_t offset = fetch->place.offset;
    uint64_t skip = offset - reader->window_offset;
    if (skip < window->size && size <= window->size - skip &&
        check(fetch, (struct bytes){window->data + skip, size}, error))
        return true;

    uint64_t file_size = source_file_size(reader->file);
    if (offset > file_size || size > file_size - offset)
        return block_damage(reader->file, offset, error, "a block reaches beyond the end of the file");
    size = MIN(size + ahead, file_size - offset);
    if (!source_file_read_checked(reader->file, offset, padded_room(window, size), size, check, fetch, error))
        return false;
    reader->window_offset = offset;
    window->size = size;
    return true;
}

bool block_fetch(struct block_reader *reader, struct block_place place, size_t ahead, struct block *block,
                 struct error *error) {
    struct fetch fetch = {reader->file, place, block};
    if (!place.size) {
        if (!obtain(reader, &fetch, BLOCK_HEADER_SIZE, ahead, check_header, error))
            return false;
        fetch.place = block->place;
    }
    return obtain(reader, &fetch, fetch.place.size, ahead, check_block, error) && block_expand(reader, block, error);
}

void block_reader_release(struct block_reader *reader) {
    compressor_free(reader->compressor);
    reader->compressor = nullptr;
    buffer_free(&reader->window);
    buffer_free(&reader->plain);
}

void block_seal(struct buffer *buffer, size_t start, enum block_kind kind, size_t plain_size, uint64_t previous) {
    size_t checked_size = buffer->size - start;
    size_t size = size_with_checksums(checked_size, WRITTEN_CHECKSUM_SPAN);
    uint8_t *sums = buffer_extend(buffer, size - checked_size);
    uint8_t *header = buffer->data + start;
    memcpy(header, magics[kind], MAGIC_SIZE);
    store_be32(header + AT_SIZE_AFTER_HEADER, (uint32_t)(size - BLOCK_HEADER_SIZE));
    store_be32(header + AT_PLAIN_SIZE, (uint32_t)plain_size);
    store_be64(header + AT_PREVIOUS_OFFSET, previous);
    header[AT_CHECKSUM_TYPE] = CHECKSUM_CRC32C;
    store_be32(header + AT_CHECKSUM_SPAN, WRITTEN_CHECKSUM_SPAN);
    store_be32(header + AT_CHECKED_SIZE, (uint32_t)checked_size);
    for (size_t at = 0; at < checked_size; at += WRITTEN_CHECKSUM_SPAN, sums += 4)
        store_be32(sums, checksum(CHECKSUM_CRC32C, header + at, MIN(WRITTEN_CHECKSUM_SPAN, checked_size - at)));
}
