#include "rebuild/stats/layout.h"

#include "rebuild/index/scans.h"
#include "rebuild/output/manifest.h"

#include <nettle/base16.h>
#include <strings.h>

enum { MOST_NAMES_LISTED = 8 };

static json_t *hex_json(struct bytes bytes, struct arena *arena) {
    char *hex = arena_array(arena, BASE16_ENCODE_LENGTH(bytes.size) + 1, 1);
    base16_encode_update(hex, bytes.size, bytes.data);
    return json_string(hex);
}

static json_t *layout_json(const struct table_info *table, struct arena *arena) {
    struct key_form form = describe_key_form(table, arena);
    json_t *columns = memory_checked(json_array());
    for (size_t i = 0; i < form.schema.count; i++) {
        const struct key_column *part = &form.parts[i];
        struct phoenix_field field = form.schema.fields[i];
        json_t *column =
            json_pack("{so si si sb si si so}", "name", json_text(part->name), "type", field.type->id, "size",
                      (int)field.size, "descending", field.descending, "given_type", part->given.type->id, "given_size",
                      (int)part->given.size, "implied", hex_json(part->implied, arena));
        if (json_array_append_new(columns, column))
            memory_exhausted();
    }
    struct scan_traits traits = table_scan_traits(table);
    vector_free(&traits.families);
    return json_pack("{so so sb si sb sI so}", "name", json_text(form.label), "family",
                     hex_json(table->empty_family, arena), "local", table->is_local, "salt_buckets",
                     (int)form.schema.salt_buckets, "order_optimized", form.schema.order_optimized, "row_size",
                     (json_int_t)traits.row_size, "columns", columns);
}

char *key_layouts_describe(const struct catalog *catalog, const char *hbase_table, enum family_choice families) {
    table_list residents = {};
    catalog_tables_in(catalog, hbase_table, &residents);
    json_t *layouts = memory_checked(json_array());
    struct arena arena = {};
    vector_each (table, &residents) {
        bool counted =
            families & (family_is_local_index((*table)->empty_family) ? FAMILIES_LOCAL_INDEX : FAMILIES_DATA);
        if (counted && json_array_append_new(layouts, layout_json(*table, &arena)))
            memory_exhausted();
    }
    char *notes = memory_checked(json_dumps(layouts, JSON_COMPACT));
    json_decref(layouts);
    arena_free(&arena);
    vector_free(&residents);
    return notes;
}

static bool read_hex(const char *hex, struct arena *arena, struct bytes *bytes) {
    struct base16_decode_ctx decoder;
    base16_decode_init(&decoder);
    uint8_t *data = arena_take(arena, BASE16_DECODE_LENGTH(strlen(hex)));
    bytes->data = data;
    return base16_decode_update(&decoder, &bytes->size, data, strlen(hex), hex) && base16_decode_final(&decoder);
}

static bool read_field(int type, int size, bool descending, struct phoenix_field *field) {
    *field = (struct phoenix_field){phoenix_type_of(type), (uint32_t)size, descending};
    return field->type && size >= 0 && (!field->type->fixed || size <= CELL_MAX_SIZE);
}

static bool read_column(json_t *column, struct arena *arena, struct phoenix_field *field, struct key_column *part) {
    const char *name = nullptr;
    const char *implied = nullptr;
    int types[2];
    int sizes[2];
    int descending = 0;
    if (json_unpack(column, "{ss si si sb si si ss}", "name", &name, "type", &types[0], "size", &sizes[0], "descending",
                    &descending, "given_type", &types[1], "given_size", &sizes[1], "implied", &implied))
        return false;
    part->name = arena_text(arena, bytes_of(name));
    return read_field(types[0], sizes[0], descending, field) && read_field(types[1], sizes[1], false, &part->given) &&
           read_hex(implied, arena, &part->implied);
}

static bool read_layout(json_t *object, struct arena *arena, struct key_layout *layout) {
    const char *name = nullptr;
    const char *family = nullptr;
    int local = 0;
    int buckets = 0;
    int order_optimized = 0;
    json_int_t row_size = 0;
    json_t *columns = nullptr;
    if (json_unpack(object, "{ss ss sb si sb sI so}", "name", &name, "family", &family, "local", &local, "salt_buckets",
                    &buckets, "order_optimized", &order_optimized, "row_size", &row_size, "columns", &columns) ||
        buckets < 0 || buckets > SALT_MAX_BUCKETS || row_size <= 0 || json_array_size(columns) > KEY_MAX_FIELDS)
        return false;
    size_t count = json_array_size(columns);
    struct phoenix_field *fields = arena_array(arena, count, sizeof *fields);
    struct key_column *parts = arena_array(arena, count, sizeof *parts);
    *layout = (struct key_layout){
        .form = {arena_text(arena, bytes_of(name)), {fields, count, (uint32_t)buckets, order_optimized}, parts},
        .local = local,
        .row_size = (uint64_t)row_size};
    for (size_t i = 0; i < count; i++) {
        if (!read_column(json_array_get(columns, i), arena, &fields[i], &parts[i]))
            return false;
        layout->shares_table |= parts[i].implied.size > 0;
    }
    return read_hex(family, arena, &layout->family);
}

static const char *without_quotes(const char *name, struct arena *arena) {
    char *bare = arena_array(arena, strlen(name) + 1, 1);
    for (char *to = bare; *name; name++)
        if (*name != '"')
            *to++ = (char)(*name == ':' ? '.' : *name);
    return bare;
}

/* The exact name wins; otherwise it must be the only one that differs just in letter case or quotes. */
static bool find_named(const struct key_layout *layouts, size_t count, const char *name, struct arena *arena,
                       const struct key_layout **layout, struct error *error) {
    const char *bare = without_quotes(name, arena);
    const char *listed = "";
    size_t matches = 0;
    for (size_t i = 0; i < count; i++) {
        const char *label = layouts[i].form.label;
        if (!strcasecmp(without_quotes(label, arena), bare)) {
            *layout = &layouts[i];
            matches++;
        }
        if (!strcmp(label, name))
            return true;
        if (i <= MOST_NAMES_LISTED)
            listed = arena_printf(arena, "%s%s%s", listed, i ? ", " : "", i < MOST_NAMES_LISTED ? label : "...");
    }
    return matches == 1 || fail(error, STATUS_USAGE, "%s is %s among the tables of these guide posts: %s", name,
                                matches ? "ambiguous" : "not", count ? listed : "they name none");
}

bool key_layout_find(const struct guideposts *posts, const char *name, struct arena *arena,
                     const struct key_layout **layout, struct error *error) {
    json_t *notes = json_loadb((const char *)posts->notes.data, posts->notes.size, 0, nullptr);
    size_t count = json_array_size(notes);
    struct key_layout *layouts = arena_array(arena, count, sizeof *layouts);
    bool ok = json_is_array(notes);
    for (size_t i = 0; ok && i < count; i++)
        ok = read_layout(json_array_get(notes, i), arena, &layouts[i]);
    json_decref(notes);
    if (!ok)
        return fail(error, STATUS_DAMAGED, "the guide posts of %s describe its keys wrongly", posts->table);
    if (name && strcmp(name, posts->table) != 0)
        return find_named(layouts, count, name, arena, layout, error);
    *layout = count == 1 || (count && !layouts[0].shares_table) ? &layouts[0] : nullptr;
    return true;
}
