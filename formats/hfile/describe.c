#include "formats/hfile/file.h"
#include "formats/hfile/inspect.h"

#include <inttypes.h>

struct describer {
    struct arena *arena;
    hfile_properties *properties;
    struct buffer text;
};

/* Takes the describer's text as the value. */
static void add(struct describer *describer, const char *name, bool is_number) {
    *vector_add(describer->properties) =
        (struct hfile_property){name, arena_text(describer->arena, buffer_bytes(&describer->text)), is_number};
    describer->text.size = 0;
}

static void add_number(struct describer *describer, const char *name, int64_t number) {
    buffer_printf(&describer->text, "%" PRId64, number);
    add(describer, name, true);
}

static void add_bytes(struct describer *describer, const char *name, struct bytes value) {
    buffer_add_escaped(&describer->text, value);
    add(describer, name, false);
}

static void add_key(struct describer *describer, const char *name, struct bytes key) {
    struct bytes row;
    struct cell cell;
    if (key_parse(key, &row, &cell)) {
        buffer_add_escaped(&describer->text, row);
        buffer_add_byte(&describer->text, '/');
        buffer_add_escaped(&describer->text, cell.family);
        buffer_add_byte(&describer->text, ':');
        buffer_add_escaped(&describer->text, cell.qualifier);
        buffer_printf(&describer->text, "/%" PRId64 "/%u", cell.timestamp, cell.type);
    } else {
        buffer_add_escaped(&describer->text, key);
    }
    add(describer, name, false);
}

static void describe_trailer(struct describer *describer, const struct hfile_tail *tail,
                             const struct hfile_facts *facts) {
    const Hfile__Trailer *trailer = tail->trailer;
    buffer_printf(&describer->text, "%u.%u", tail->major_version, tail->minor_version);
    add(describer, "version", false);
    add_number(describer, "size", (int64_t)facts->size);
    add_number(describer, "uncompressed_size", (int64_t)trailer->uncompressed_size);
    add_number(describer, "cells", (int64_t)trailer->cell_count);
    add_bytes(describer, "encoding", bytes_of(block_encoding_name(tail->format.encoding)));
    add_bytes(describer, "compression", bytes_of(compression_name(facts->compression)));
    if (facts->zstd_framing != ZSTD_FRAMING_UNKNOWN)
        add_bytes(describer, "zstd_framing", bytes_of(facts->zstd_framing == ZSTD_FRAMING_BARE ? "bare" : "blocks"));
    add_bytes(describer, "comparator", bytes_of(trailer->comparator));
    if (tail->root.count) {
        add_bytes(describer, "family", tail->format.family);
        add_bytes(describer, "first_row", index_entry_row(&tail->root.items[0]));
        add_bytes(describer, "last_row", tail->last_row);
    }
    add_number(describer, "index_levels", trailer->index_levels);
    add_number(describer, "root_index_entries", trailer->root_count);
    add_number(describer, "uncompressed_index_size", (int64_t)trailer->uncompressed_index_size);
    add_number(describer, "meta_blocks", trailer->meta_count);
    add_number(describer, "first_data_block_offset", (int64_t)trailer->first_data_offset);
    add_number(describer, "last_data_block_offset", (int64_t)trailer->last_data_offset);
    add_number(describer, "root_index_offset", (int64_t)trailer->load_on_open_offset);
    add_number(describer, "file_info_offset", (int64_t)trailer->file_info_offset);
}

static void describe_bloom(struct describer *describer, const char *prefix, const struct bloom_index *bloom) {
    if (!bloom->chunks.count)
        return;
    add_number(describer, arena_printf(describer->arena, "%s_keys", prefix), (int64_t)bloom->key_count);
    add_number(describer, arena_printf(describer->arena, "%s_chunks", prefix), (int64_t)bloom->chunks.count);
    add_number(describer, arena_printf(describer->arena, "%s_hashes", prefix), bloom->hash_count);
}

enum info_type { AS_BYTES, AS_NUMBER, AS_FLAG, AS_KEY, AS_TIME_RANGE, AS_REPLACED_FILES };

static enum info_type type_of(const char *name) {
    static const struct {
        const char *name;
        enum info_type type;
    } types[] = {
        {INFO_AVERAGE_KEY_SIZE, AS_NUMBER},
        {INFO_AVERAGE_VALUE_SIZE, AS_NUMBER},
        {INFO_CREATE_TIME, AS_NUMBER},
        {INFO_MAX_TAGS_SIZE, AS_NUMBER},
        {INFO_CELL_VERSION, AS_NUMBER},
        {INFO_MAX_CELL_SEQUENCE, AS_NUMBER},
        {INFO_SEQUENCE, AS_NUMBER},
        {INFO_EARLIEST_PUT, AS_NUMBER},
        {INFO_BULK_LOAD_TIME, AS_NUMBER},
        {INFO_DELETE_FAMILY_COUNT, AS_NUMBER},
        {INFO_BLOOM_PREFIX_SIZE, AS_NUMBER},
        {INFO_TAGS_COMPRESSED, AS_FLAG},
        {INFO_MAJOR_COMPACTION, AS_FLAG},
        {INFO_KEEPS_SEQUENCES, AS_FLAG},
        {"EXCLUDE_FROM_MINOR_COMPACTION", AS_FLAG},
        {"HISTORICAL", AS_FLAG},
        {INFO_LAST_KEY, AS_KEY},
        {INFO_TIME_RANGE, AS_TIME_RANGE},
        {INFO_COMPACTION_EVENT, AS_REPLACED_FILES},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (!strcmp(name, types[i].name))
            return types[i].type;
    return AS_BYTES;
}

static void describe_info(struct describer *describer, const struct hfile_tail *tail, const struct hfile_facts *facts,
                          const Hfile__InfoPair *pair) {
    buffer_add_escaped(&describer->text, (struct bytes){pair->name.data, pair->name.len});
    const char *name = arena_text(describer->arena, buffer_bytes(&describer->text));
    describer->text.size = 0;
    struct bytes value = {pair->value.data, pair->value.len};
    enum info_type type = type_of(name);
    int64_t min = 0;
    int64_t max = 0;
    if (type == AS_NUMBER && (value.size == 4 || value.size == 8)) {
        add_number(describer, name, hfile_tail_number(tail, name, 0));
    } else if (type == AS_FLAG && value.size == 1) {
        add_bytes(describer, name, bytes_of(value.data[0] ? "true" : "false"));
    } else if (type == AS_KEY) {
        add_key(describer, name, value);
    } else if (type == AS_TIME_RANGE && hfile_tail_time_range(value, &min, &max)) {
        buffer_printf(&describer->text, "%" PRId64 "..%" PRId64, min, max);
        add(describer, name, false);
    } else if (type == AS_REPLACED_FILES) {
        for (size_t i = 0; i < facts->replaced.count; i++) {
            buffer_add(&describer->text, bytes_of(i ? "," : ""));
            buffer_add_escaped(&describer->text, bytes_of(facts->replaced.items[i]));
        }
        add(describer, name, false);
    } else {
        add_bytes(describer, name, value);
    }
}

bool hfile_describe(struct hfile *file, struct arena *arena, hfile_properties *properties, struct error *error) {
    const struct hfile_tail *tail = nullptr;
    if (!hfile_acquire_tail(file, &tail, error))
        return false;
    struct describer describer = {.arena = arena, .properties = properties};
    describe_trailer(&describer, tail, hfile_facts(file));
    describe_bloom(&describer, "bloom", &tail->bloom);
    describe_bloom(&describer, "delete_family_bloom", &tail->delete_bloom);
    for (size_t i = 0; i < tail->info->n_pairs; i++)
        describe_info(&describer, tail, hfile_facts(file), tail->info->pairs[i]);
    buffer_free(&describer.text);
    hfile_release_tail(file);
    return true;
}
