#include "formats/hfile/summary.h"

#include "formats/hfile/hfile.pb-c.h"
#include "formats/protobuf.h"

enum { VERSION_3_3 = 3 << 24 | 3 };

struct info {
    struct arena arena;
    VECTOR(Hfile__InfoPair *) pairs;
};

static void add(struct info *info, const char *name, struct bytes value) {
    Hfile__InfoPair *pair = arena_new(&info->arena, Hfile__InfoPair);
    hfile__info_pair__init(pair);
    pair->name = (ProtobufCBinaryData){strlen(name), (uint8_t *)name};
    pair->value = (ProtobufCBinaryData){value.size, (uint8_t *)arena_copy(&info->arena, value).data};
    *vector_add(&info->pairs) = pair;
}

/* The size is 1 for a flag, 4 or 8. */
static void add_number(struct info *info, const char *name, size_t size, uint64_t value) {
    uint8_t bytes[8];
    store_be64(bytes, value);
    add(info, name, (struct bytes){bytes + 8 - size, size});
}

static void store_message(struct bytes magic, const ProtobufCMessage *message, struct buffer *to) {
    size_t size = protobuf_c_message_get_packed_size(message);
    buffer_add(to, magic);
    buffer_add_varint(to, size);
    (void)protobuf_c_message_pack(message, buffer_extend(to, size));
}

static void describe_cells(struct info *info, const struct hfile_summary *summary) {
    uint64_t count = MAX(summary->cell_count, 1);
    add_number(info, INFO_AVERAGE_KEY_SIZE, 4, summary->key_bytes / count);
    add_number(info, INFO_AVERAGE_VALUE_SIZE, 4, summary->value_bytes / count);
    add_number(info, INFO_DELETE_FAMILY_COUNT, 8, summary->family_deletes);
    add_number(info, INFO_EARLIEST_PUT, 8, (uint64_t)summary->earliest_put);
    if (!summary->cell_count)
        return;
    add(info, INFO_LAST_KEY, buffer_bytes(&summary->last_key));
    uint8_t range[16];
    store_be64(range, (uint64_t)summary->min_timestamp);
    store_be64(range + 8, (uint64_t)summary->max_timestamp);
    add(info, INFO_TIME_RANGE, (struct bytes){range, sizeof range});
}

/* HBase's own bulk-load files claim to be major compactions. Ours hold delete markers, and must not move a region's
 * time of last major compaction, which is the creation time of the oldest file with that claim. The bulk-load time
 * counts only by being present, and as a late tie-break between files, so it need not come from a clock. */
static void describe_origin(struct info *info, const struct hfile_summary *summary,
                            const struct hfile_settings *settings) {
    add_number(info, INFO_MAJOR_COMPACTION, 1, false);
    add_number(info, INFO_CREATE_TIME, 8, (uint64_t)settings->flush_time);
    if (!settings->flush_sequence) {
        add_number(info, INFO_BULK_LOAD_TIME, 8, 0);
        return;
    }
    add_number(info, INFO_SEQUENCE, 8, settings->flush_sequence);
    add_number(info, INFO_CELL_VERSION, 4, 1);
    add_number(info, INFO_MAX_CELL_SEQUENCE, 8, summary->max_sequence);
}

bool hfile_summary_write_info(struct hfile_summary *summary, const struct hfile_settings *settings,
                              struct block_sink *sink, struct error *error) {
    struct info info = {};
    describe_cells(&info, summary);
    describe_origin(&info, summary, settings);
    if (settings->encoding != ENCODING_NONE)
        add(&info, INFO_ENCODING, bytes_of(block_encoding_name(settings->encoding)));
    if (settings->bloom != BLOOM_NONE && summary->cell_count) {
        add(&info, INFO_BLOOM_KIND, bytes_of(bloom_kind_name(settings->bloom)));
        add(&info, INFO_LAST_BLOOM_KEY, buffer_bytes(&summary->last_bloom_key));
        if (settings->bloom == BLOOM_ROW_PREFIX)
            add_number(&info, INFO_BLOOM_PREFIX_SIZE, 4, settings->bloom_prefix_size);
    }

    Hfile__Info message = HFILE__INFO__INIT;
    message.n_pairs = info.pairs.count;
    message.pairs = info.pairs.items;
    struct buffer payload = {};
    store_message(PROTOBUF_MARK, &message.base, &payload);
    struct block_place place = {};
    bool ok = block_sink_add(sink, BLOCK_FILE_INFO, buffer_bytes(&payload), &place, error);
    summary->info_offset = place.offset;
    buffer_free(&payload);
    vector_free(&info.pairs);
    arena_free(&info.arena);
    return ok;
}

bool hfile_summary_write_trailer(const struct hfile_summary *summary, struct block_sink *sink, struct error *error) {
    Hfile__Trailer trailer = HFILE__TRAILER__INIT;
#define SET(field, value) (trailer.has_##field = true, trailer.field = (value))
    SET(file_info_offset, summary->info_offset);
    SET(load_on_open_offset, summary->root.offset);
    SET(uncompressed_index_size, sink->uncompressed_index_size);
    SET(uncompressed_size, sink->uncompressed_size + HFILE_TRAILER_SIZE);
    SET(root_count, summary->root.count);
    SET(meta_count, 0);
    SET(cell_count, summary->cell_count);
    SET(index_levels, summary->root.levels);
    SET(first_data_offset, summary->first_data_offset);
    SET(last_data_offset, summary->last_data_offset);
    SET(compression, sink->compression);
#undef SET
    trailer.comparator = (char *)HFILE_COMPARATOR;

    struct buffer *to = &sink->pending;
    size_t version_at = to->size + HFILE_TRAILER_SIZE - 4;
    store_message(HFILE_TRAILER_MAGIC, &trailer.base, to);
    size_t padding = version_at - to->size;
    memset(buffer_extend(to, padding), 0, padding);
    buffer_add_be32(to, VERSION_3_3);
    return block_sink_flush(sink, error);
}
