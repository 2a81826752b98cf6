#include "formats/base/scanner.h"
#include "formats/hbase/messages.h"
#include "formats/source/source.h"

#include <errno.h>
#include <inttypes.h>
#include <nettle/base16.h>
#include <nettle/md5.h>
#include <strings.h>

const char *settings_find(struct settings settings, const char *name) {
    for (size_t i = 0; i < settings.count; i++)
        if (!strcmp(settings.items[i].name, name))
            return settings.items[i].value;
    return nullptr;
}

int64_t settings_number(struct settings settings, const char *name, int64_t fallback) {
    const char *value = settings_find(settings, name);
    if (!value)
        return fallback;
    char *end = nullptr;
    errno = 0;
    int64_t number = strtoll(value, &end, 10);
    return errno || end == value || *end ? fallback : number;
}

bool settings_flag(struct settings settings, const char *name, bool fallback) {
    const char *value = settings_find(settings, name);
    return value ? !strcasecmp(value, "true") : fallback;
}

const struct family_descriptor *descriptor_family(const struct table_descriptor *table, struct bytes name) {
    for (size_t i = 0; i < table->families.count; i++)
        if (bytes_equal(table->families.items[i].name, name))
            return &table->families.items[i];
    return nullptr;
}

bool descriptor_skips_wal(const struct table_descriptor *table) {
    const char *durability = table ? settings_find(table->settings, "DURABILITY") : nullptr;
    return durability && !strcasecmp(durability, "SKIP_WAL");
}

/* Each is an attribute "coprocessor$N" with the value "JAR|CLASS|PRIORITY|ARGUMENTS", which may hold spaces. */
const char *descriptor_coprocessor(const struct table_descriptor *table, const char *class_name) {
    size_t size = strlen(class_name);
    for (size_t i = 0; i < table->settings.count; i++) {
        const struct setting *setting = &table->settings.items[i];
        const char *text = strchr(setting->value, '|');
        if (!text || strncasecmp(setting->name, "coprocessor$", strlen("coprocessor$")) != 0)
            continue;
        const char *name = text + 1 + strspn(text + 1, " ");
        if (strcspn(name, " |") == size && !strncmp(name, class_name, size))
            return text;
    }
    return nullptr;
}

static bool read_table_name(const Stored__TableName *message, struct arena *arena, const char **name,
                            struct error *error) {
    struct bytes space = message_bytes(message->space);
    struct bytes qualifier = message_bytes(message->qualifier);
    if (!source_name_is_plain(space) || !source_name_is_plain(qualifier))
        return fail(error, STATUS_DAMAGED, "holds an impossible table name");
    *name = arena_text(arena, qualifier);
    if (!bytes_equal(space, BYTES("default")))
        *name = arena_printf(arena, "%s:%s", arena_text(arena, space), *name);
    return true;
}

static struct settings read_settings(Stored__Pair *const *attributes, size_t attribute_count,
                                     Stored__Pair *const *configuration, size_t configuration_count,
                                     struct arena *arena) {
    size_t count = attribute_count + configuration_count;
    struct setting *items = arena_array(arena, count, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        const Stored__Pair *pair = i < attribute_count ? attributes[i] : configuration[i - attribute_count];
        items[i].name = arena_text(arena, message_bytes(pair->name));
        items[i].value = arena_text(arena, message_bytes(pair->value));
    }
    return (struct settings){items, count};
}

static int compare_families(const void *a, const void *b) {
    return bytes_compare(((const struct family_descriptor *)a)->name, ((const struct family_descriptor *)b)->name);
}

bool descriptor_from_message(const Stored__Table *message, struct arena *arena, struct table_descriptor *table,
                             struct error *error) {
    if (!read_table_name(message->name, arena, &table->name, error))
        return false;
    if (!message->n_families)
        return fail(error, STATUS_DAMAGED, "describes a table without column families");
    table->settings = read_settings(message->attributes, message->n_attributes, message->configuration,
                                    message->n_configuration, arena);
    table->families.count = message->n_families;
    table->families.items = arena_array(arena, message->n_families, sizeof *table->families.items);
    for (size_t i = 0; i < message->n_families; i++) {
        const Stored__Family *family = message->families[i];
        if (!source_name_is_plain(message_bytes(family->name)) || family->name.len > INT8_MAX)
            return fail(error, STATUS_DAMAGED, "holds an impossible column family name");
        table->families.items[i].name = message_bytes(family->name);
        table->families.items[i].settings = read_settings(family->attributes, family->n_attributes,
                                                          family->configuration, family->n_configuration, arena);
    }
    vector_sort(&table->families, compare_families);
    return true;
}

bool descriptor_from_file(struct bytes content, struct arena *arena, struct table_descriptor *table,
                          struct error *error) {
    const Stored__Table *message = message_unpack_marked(&stored__table__descriptor, content, arena);
    return message ? descriptor_from_message(message, arena, table, error)
                   : fail(error, STATUS_DAMAGED, "is not a table descriptor");
}

/* The MD5 of "TABLE,START,ID", in which a read replica's id ends in "_XXXX". Only hbase:meta keeps an older hash. */
static const char *encode_region_name(const struct region_info *info, struct arena *arena) {
    if (!strcmp(info->table, "hbase:meta") && info->id == 1 && !info->replica)
        return "1588230740";
    struct buffer name = {};
    buffer_printf(&name, "%s,", info->table);
    buffer_add(&name, info->range.from);
    buffer_printf(&name, ",%" PRId64, info->id);
    if (info->replica > 0)
        buffer_printf(&name, "_%04X", (unsigned)info->replica);
    struct md5_ctx md5;
    uint8_t digest[MD5_DIGEST_SIZE];
    md5_init(&md5);
    md5_update(&md5, name.size, name.data);
    md5_digest(&md5, sizeof digest, digest);
    buffer_free(&name);
    char *text = arena_array(arena, BASE16_ENCODE_LENGTH(sizeof digest) + 1, 1);
    base16_encode_update(text, sizeof digest, digest);
    return text;
}

bool region_info_from_message(const Stored__Region *message, struct arena *arena, struct region_info *info,
                              struct error *error) {
    if (!message)
        return fail(error, STATUS_DAMAGED, "is not a region's description");
    *info = (struct region_info){.id = message->id,
                                 .range = {message_bytes(message->start), message_bytes(message->end)},
                                 .offline = message->offline,
                                 .split = message->split,
                                 .replica = message->replica};
    if (!read_table_name(message->table, arena, &info->table, error))
        return false;
    info->name = encode_region_name(info, arena);
    return true;
}

bool region_info_from_cell(struct bytes value, struct arena *arena, struct region_info *info, struct error *error) {
    return region_info_from_message(message_unpack_marked(&stored__region__descriptor, value, arena), arena, info,
                                    error);
}

/* Unlike the cell, the file gives the message's length. */
bool region_info_from_file(struct bytes content, struct arena *arena, struct region_info *info, struct error *error) {
    struct scanner scanner = scanner_of(content);
    bool marked = bytes_equal(scan_bytes(&scanner, PROTOBUF_MARK.size), PROTOBUF_MARK);
    struct bytes message = scan_delimited(&scanner);
    return region_info_from_message(marked ? message_unpack(&stored__region__descriptor, message, arena) : nullptr,
                                    arena, info, error);
}

const char *mob_region_name(const char *table, struct arena *arena) {
    return encode_region_name(&(struct region_info){.table = table, .range.from = MOB_REGION_START}, arena);
}
