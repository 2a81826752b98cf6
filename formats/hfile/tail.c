#include "formats/hfile/tail.h"

#include "formats/protobuf.h"

enum { FIRST_READ_SIZE = 16 << 10, VERSION_SIZE = 4, MIDPOINT_SIZE = 16 };

static void *unpack_delimited(const ProtobufCMessageDescriptor *type, struct bytes magic, struct bytes bytes,
                              struct arena *arena) {
    if (!bytes_start_with(bytes, magic))
        return nullptr;
    struct scanner scanner = scanner_of(bytes_after(bytes, magic.size));
    struct bytes message = scan_delimited(&scanner);
    return scanner.failed ? nullptr : message_unpack(type, message, arena);
}

struct bytes hfile_tail_find(const struct hfile_tail *tail, const char *name) {
    struct bytes wanted = bytes_of(name);
    for (size_t i = 0; i < tail->info->n_pairs; i++) {
        const Hfile__InfoPair *pair = tail->info->pairs[i];
        if (bytes_equal((struct bytes){pair->name.data, pair->name.len}, wanted))
            return pair->value.len ? (struct bytes){pair->value.data, pair->value.len} : BYTES("");
    }
    return (struct bytes){};
}

int64_t hfile_tail_number(const struct hfile_tail *tail, const char *name, int64_t fallback) {
    struct bytes value = hfile_tail_find(tail, name);
    if (value.size == 4)
        return (int32_t)load_be32(value.data);
    return value.size == 8 ? (int64_t)load_be64(value.data) : fallback;
}

bool hfile_tail_flag(const struct hfile_tail *tail, const char *name) {
    struct bytes value = hfile_tail_find(tail, name);
    return value.size == 1 && value.data[0];
}

bool hfile_tail_time_range(struct bytes value, int64_t *min, int64_t *max) {
    if (!bytes_start_with(value, PROTOBUF_MARK)) {
        if (value.size < 16) /* HBase 1 pads it */
            return false;
        *min = (int64_t)load_be64(value.data);
        *max = (int64_t)load_be64(value.data + 8);
        return true;
    }
    struct arena arena = {};
    Hfile__TimeRange *range = message_unpack_marked(&hfile__time_range__descriptor, value, &arena);
    bool ok = range && range->has_min && range->has_max;
    if (ok) {
        *min = (int64_t)range->min;
        *max = (int64_t)range->max;
    }
    arena_free(&arena);
    return ok;
}

Hfile__CompactionEvent *hfile_tail_compaction_event(struct bytes value, struct arena *arena) {
    return message_unpack_marked(&hfile__compaction_event__descriptor, value, arena);
}

/* One attempt to parse the file's last bytes. */
struct parser {
    struct source_file *file;
    struct hfile_tail *tail;
    struct block_reader expander;
    uint64_t offset, trailer_offset; /* the first is that of `rest` */
    struct bytes rest;
    size_t needed; /* if the tail turns out longer than what was read */
};

static bool bad_trailer(const struct parser *parser, const char *what, struct error *error) {
    return block_damage(parser->file, parser->trailer_offset, error, "the trailer's %s is wrong", what);
}

static bool name_file(const struct parser *parser, struct error *error) {
    return fail_within(error, "%s", source_file_name(parser->file));
}

static bool parse_comparator(struct parser *parser, struct error *error) {
    static const struct {
        const char *name;
        bool meta_order;
    } comparators[] = {
        {"KeyValue$KVComparator", false},
        {"KeyValue$KeyComparator", false},
        {"CellComparator", false},
        {"CellComparatorImpl", false},
        {"InnerStoreCellComparator", false},
        {"KeyValue$MetaComparator", true},
        {"KeyValue$MetaKeyComparator", true},
        {"CellComparator$MetaCellComparator", true},
        {"CellComparatorImpl$MetaCellComparator", true},
        {"MetaCellComparator", true},
    };
    const struct bytes package = BYTES("org.apache.hadoop.hbase.");
    const char *name = parser->tail->trailer->comparator;
    if (!name)
        return bad_trailer(parser, "comparator", error);
    for (size_t i = 0; i < COUNT_OF(comparators) && bytes_start_with(bytes_of(name), package); i++) {
        if (!strcmp(name + package.size, comparators[i].name)) {
            parser->tail->format.meta_order = comparators[i].meta_order;
            return true;
        }
    }
    return block_damage(parser->file, parser->trailer_offset, error, "the trailer names no comparator of HBase: %s",
                        name);
}

/* Magic, a delimited message, padding, a u8 minor version and a u24 major version. */
static bool parse_trailer(struct parser *parser, struct error *error) {
    struct hfile_tail *tail = parser->tail;
    struct bytes bytes = parser->rest;
    uint32_t version = bytes.size < VERSION_SIZE ? 0 : load_be32(bytes.data + bytes.size - VERSION_SIZE);
    tail->major_version = version & 0xFFFFFF;
    tail->minor_version = version >> 24;
    size_t size = tail->major_version == 2 ? HFILE_V2_TRAILER_SIZE : HFILE_TRAILER_SIZE;
    if ((tail->major_version != 2 && tail->major_version != 3) || bytes.size < size ||
        !bytes_start_with(bytes_after(bytes, bytes.size - size), HFILE_TRAILER_MAGIC))
        return block_damage(parser->file, parser->offset + bytes.size, error,
                            "ends without a trailer of version 2 or 3, so it is cut short or is no HFile");
    if (tail->major_version == 2 && tail->minor_version < 2)
        return fail(error, STATUS_REFUSED, "%s: HFile version 2.%u predates HBase 0.96; run a major compaction",
                    source_file_name(parser->file), tail->minor_version);

    parser->rest.size -= size;
    parser->trailer_offset = parser->offset + parser->rest.size;
    struct bytes content = {bytes.data + parser->rest.size, size - VERSION_SIZE};
    const Hfile__Trailer *trailer = tail->trailer =
        unpack_delimited(&hfile__trailer__descriptor, HFILE_TRAILER_MAGIC, content, &tail->arena);
    if (!trailer)
        return bad_trailer(parser, "content", error);
    if (trailer->has_encryption_key)
        return fail(error, STATUS_REFUSED,
                    "%s: is encrypted, and only the cluster has the key; turn the family's ENCRYPTION off and run a "
                    "major compaction",
                    source_file_name(parser->file));
    if (!trailer->has_load_on_open_offset || trailer->load_on_open_offset > parser->trailer_offset ||
        parser->trailer_offset - trailer->load_on_open_offset > HFILE_TAIL_MAX_SIZE)
        return bad_trailer(parser, "offset of the root index", error);
    if (!trailer->index_levels || trailer->index_levels > HFILE_INDEX_MAX_LEVELS)
        return bad_trailer(parser, "number of index levels", error);
    parser->expander.compression = (enum compression)trailer->compression;
    return (compression_require(parser->expander.compression, error) || name_file(parser, error)) &&
           parse_comparator(parser, error);
}

static void skip(struct parser *parser, size_t count) {
    parser->rest = bytes_after(parser->rest, count);
    parser->offset += count;
}

/* The payload is put in the tail's arena. */
static bool next_block(struct parser *parser, struct block *block, struct error *error) {
    struct hfile_tail *tail = parser->tail;
    if (!block_parse(parser->file, parser->offset, parser->rest, block, error))
        return false;
    tail->memory += block->plain.size;
    if (tail->memory > HFILE_TAIL_MAX_SIZE)
        return block_damage(parser->file, parser->offset, error, "the metadata is above the limit of %d MiB",
                            HFILE_TAIL_MAX_SIZE >> 20);
    if (!block_expand(&parser->expander, block, error))
        return false;
    if (parser->expander.compression == COMPRESSION_ZSTD && block->plain.size)
        tail->zstd_framing = zstd_framing_of(block->stored);
    block->plain = arena_copy(&tail->arena, block->plain);
    skip(parser, block->place.size);
    return true;
}

/* The payload's length vouches for the trailer's counts: `spare` bytes must follow the entries. */
static bool parse_root(struct parser *parser, uint32_t count, size_t spare, index_entries *entries,
                       struct error *error) {
    struct block block;
    if (!next_block(parser, &block, error) || !block_expect(parser->file, &block, BLOCK_ROOT_INDEX, error))
        return false;
    struct scanner scanner = scanner_of(block.plain);
    if (!index_parse_root(&scanner, count, block.place.offset, entries) || scanner_left(&scanner) != spare)
        return block_damage(parser->file, block.place.offset, error, "a root index does not match the trailer");
    return true;
}

static bool parse_cell_format(struct parser *parser, uint64_t offset, struct error *error) {
    struct hfile_tail *tail = parser->tail;
    struct cell_format *format = &tail->format;
    struct bytes encoding = hfile_tail_find(tail, INFO_ENCODING);
    if (encoding.data && !block_encoding_by_name(encoding, &format->encoding, error))
        return name_file(parser, error);
    struct bytes index_encoding = hfile_tail_find(tail, INFO_INDEX_ENCODING);
    if (index_encoding.data && !bytes_equal(index_encoding, BYTES("NONE")))
        return fail(error, STATUS_REFUSED,
                    "%s: encoded index blocks are not supported; set the family's INDEX_BLOCK_ENCODING to NONE and "
                    "run a major compaction",
                    source_file_name(parser->file));
    format->has_tags = hfile_tail_find(tail, INFO_MAX_TAGS_SIZE).data != nullptr;
    format->tag_dictionary = hfile_tail_flag(tail, INFO_TAGS_COMPRESSED) && block_encoding_is_delta(format->encoding);
    format->has_sequences = hfile_tail_number(tail, INFO_CELL_VERSION, 0) == 1;

    struct cell last = {};
    tail->last_key = hfile_tail_find(tail, INFO_LAST_KEY);
    if (tail->root.count ? !key_parse(tail->last_key, &tail->last_row, &last) : tail->last_key.size != 0)
        return block_damage(parser->file, offset, error, "the file info's last key is wrong");
    format->family = last.family;
    return true;
}

static bool parse_info(struct parser *parser, struct error *error) {
    struct hfile_tail *tail = parser->tail;
    struct block block;
    if (!next_block(parser, &block, error) || !block_expect(parser->file, &block, BLOCK_FILE_INFO, error))
        return false;
    if (tail->trailer->file_info_offset != block.place.offset)
        return bad_trailer(parser, "offset of the file info", error);
    tail->info = unpack_delimited(&hfile__info__descriptor, PROTOBUF_MARK, block.plain, &tail->arena);
    if (!tail->info)
        return block_damage(parser->file, block.place.offset, error, "the file info is malformed");
    /* A filter of an unknown kind is merely not consulted. */
    (void)bloom_kind_by_name(hfile_tail_find(tail, INFO_BLOOM_KIND), &tail->bloom_kind);
    tail->bloom_prefix_size = (uint32_t)hfile_tail_number(tail, INFO_BLOOM_PREFIX_SIZE, 0);
    return parse_cell_format(parser, block.place.offset, error);
}

static bool parse_bloom_index(struct parser *parser, struct error *error) {
    struct hfile_tail *tail = parser->tail;
    struct block block;
    if (!next_block(parser, &block, error))
        return false;
    bool of_deletes = block.kind == BLOCK_DELETE_BLOOM_INDEX;
    if (!of_deletes && !block_expect(parser->file, &block, BLOCK_BLOOM_INDEX, error))
        return false;
    return bloom_index_parse(block.plain, tail->trailer->load_on_open_offset,
                             of_deletes ? &tail->delete_bloom : &tail->bloom) ||
           block_damage(parser->file, block.place.offset, error, "a bloom filter's index is malformed");
}

static bool parse_blocks(struct parser *parser, struct error *error) {
    struct hfile_tail *tail = parser->tail;
    const Hfile__Trailer *trailer = tail->trailer;
    skip(parser, trailer->load_on_open_offset - parser->offset);
    if (!parse_root(parser, trailer->root_count, trailer->index_levels > 1 ? MIDPOINT_SIZE : 0, &tail->root, error) ||
        !parse_root(parser, trailer->meta_count, 0, &tail->meta_blocks, error))
        return false;
    if (!index_keys_are_well_formed(&tail->root))
        return block_damage(parser->file, trailer->load_on_open_offset, error, "the root index has a malformed key");
    if (trailer->cell_count < tail->root.count || (trailer->cell_count && !tail->root.count))
        return bad_trailer(parser, "number of cells", error);
    if (!parse_info(parser, error))
        return false;
    while (parser->rest.size)
        if (!parse_bloom_index(parser, error))
            return false;
    size_t entries = tail->root.count + tail->bloom.chunks.count + tail->delete_bloom.chunks.count;
    tail->memory += entries * sizeof(struct index_entry) + HFILE_TRAILER_SIZE;
    return true;
}

/* A source_check, so that another copy of the file can make up for any fault. */
static bool parse(void *context, struct bytes bytes, struct error *error) {
    struct parser *parser = context;
    uint64_t file_size = source_file_size(parser->file);
    hfile_tail_free(parser->tail);
    parser->tail = memory_new(struct hfile_tail);
    parser->rest = bytes;
    parser->offset = file_size - bytes.size;
    if (!parse_trailer(parser, error))
        return false;
    parser->needed = file_size - parser->tail->trailer->load_on_open_offset;
    return parser->needed > bytes.size || parse_blocks(parser, error);
}

bool hfile_tail_read(struct source_file *file, size_t expected_size, struct hfile_tail **tail, struct error *error) {
    uint64_t file_size = source_file_size(file);
    struct parser parser = {
        .file = file, .expander = {.file = file}, .needed = MIN(MAX(expected_size, FIRST_READ_SIZE), file_size)};
    struct buffer bytes = {};
    bool ok = file_size || block_damage(file, 0, error, "is empty, so it is no HFile");
    for (size_t size = 0; ok && parser.needed > size;) {
        size = parser.needed;
        ok = source_file_read_checked(file, file_size - size, buffer_room(&bytes, size), size, parse, &parser, error);
    }
    buffer_free(&bytes);
    block_reader_release(&parser.expander);
    if (ok)
        *tail = parser.tail;
    else
        hfile_tail_free(parser.tail);
    return ok;
}

void hfile_tail_free(struct hfile_tail *tail) {
    if (!tail)
        return;
    vector_free(&tail->root);
    vector_free(&tail->meta_blocks);
    vector_free(&tail->bloom.chunks);
    vector_free(&tail->delete_bloom.chunks);
    arena_free(&tail->arena);
    free(tail);
}
