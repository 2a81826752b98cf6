#include "rebuild/stats/ranges.h"

#include <ctype.h>

typedef VECTOR(struct bytes) literal_list;

/* The offset of the first `wanted` outside single quotes, or the size. */
static size_t find_unquoted(struct bytes text, struct bytes wanted) {
    bool quoted = false;
    size_t at = 0;
    for (; at < text.size && (quoted || !bytes_start_with(bytes_after(text, at), wanted)); at++)
        quoted ^= text.data[at] == '\'';
    return at;
}

static bool parse_row_key(struct bytes text, struct buffer *key, struct error *error) {
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        if (byte == '\\') {
            if (text.size - at < 4 || text.data[at + 1] != 'x' || !isxdigit(text.data[at + 2]) ||
                !isxdigit(text.data[at + 3]))
                return fail(error, STATUS_USAGE, "in a row key, a backslash must start \\xNN; write \\x5C for one");
            byte = (uint8_t)strtoul((char[]){(char)text.data[at + 2], (char)text.data[at + 3], 0}, nullptr, 16);
            at += 3;
        }
        buffer_add_byte(key, byte);
    }
    return true;
}

static struct bytes joined(struct arena *arena, struct bytes head, struct bytes tail) {
    uint8_t *key = arena_take(arena, head.size + tail.size);
    bytes_copy(bytes_copy(key, head), tail);
    return (struct bytes){key, head.size + tail.size};
}

static void add_behind(struct range_builder *builder, struct bytes prefix, struct key_range range) {
    struct buffer end = {};
    buffer_add(&end, prefix);
    buffer_add(&end, range.to);
    if (!range.to.size)
        key_step_past(&end);
    *vector_add(&builder->ranges) =
        (struct key_range){joined(builder->arena, prefix, range.from), arena_copy(builder->arena, buffer_bytes(&end))};
    buffer_free(&end);
}

/* Phoenix pads a bucket's split point with zeros to the least possible key, so nothing lies before it. */
static struct bytes least_key_of_bucket(const struct guideposts *posts, struct bytes salt, size_t *region) {
    while (*region + 1 < posts->regions.count && bytes_compare(posts->regions.items[*region].from, salt) < 0)
        ++*region;
    struct bytes start = posts->regions.items[*region].from;
    bool padded = bytes_start_with(start, salt);
    for (size_t i = salt.size; padded && i < start.size; i++)
        padded = !start.data[i];
    return padded ? start : salt;
}

static void add_in_each_bucket(struct range_builder *builder, struct key_range range) {
    size_t region = 0;
    for (uint32_t bucket = 0; bucket < builder->layout->form.schema.salt_buckets; bucket++) {
        struct bytes salt = {(uint8_t[]){(uint8_t)bucket}, 1};
        add_behind(builder, salt, range);
        struct bytes least = least_key_of_bucket(builder->posts, salt, &region);
        if (bytes_compare(vector_last(&builder->ranges)->from, least) < 0)
            vector_last(&builder->ranges)->from = least;
    }
}

/* A local index's keys start with their region's start key, or in the first region with as many zeros as its end has
 * bytes. */
static void add_in_each_region(struct range_builder *builder, struct key_range range) {
    vector_each (region, &builder->posts->regions) {
        struct bytes zeros = {arena_array(builder->arena, region->from.size ? 0 : region->to.size, 1), region->to.size};
        add_behind(builder, region->from.size ? region->from : zeros, range);
    }
}

static void add_everywhere(struct range_builder *builder, struct key_range range) {
    bool whole = !range.from.size && !range.to.size;
    if (!whole && builder->layout->local)
        add_in_each_region(builder, range);
    else if (!whole && builder->layout->form.schema.salt_buckets)
        add_in_each_bucket(builder, range);
    else
        add_behind(builder, BYTES(""), range);
    builder->repeated |= builder->layout->local || builder->layout->form.schema.salt_buckets;
}

static bool check_order(struct key_range range, struct error *error) {
    return key_range_ends_after(range, range.from) ||
           fail(error, STATUS_USAGE, "the range is empty: its end, which is left out, must be above its start");
}

static bool add_row_keys(struct range_builder *builder, const struct bytes ends[2], bool is_prefix,
                         struct error *error) {
    struct buffer from = {};
    struct buffer to = {};
    bool ok = parse_row_key(ends[0], &from, error) && parse_row_key(ends[1], &to, error);
    struct key_range range = {buffer_bytes(&from), buffer_bytes(&to)};
    ok = ok && check_order(range, error);
    if (ok && is_prefix)
        add_behind(builder, range.from, (struct key_range){});
    else if (ok)
        add_behind(builder, BYTES(""), range);
    buffer_free(&from);
    buffer_free(&to);
    return ok;
}

/* Returns whether the last value is followed by a comma. */
static bool split_literals(struct bytes text, literal_list *literals) {
    text = bytes_trimmed(text);
    if (text.size >= 2 && text.data[0] == '(' && text.data[text.size - 1] == ')')
        text = bytes_trimmed((struct bytes){text.data + 1, text.size - 2});
    bool ends_with_comma = false;
    while (text.size) {
        size_t size = find_unquoted(text, BYTES(","));
        *vector_add(literals) = bytes_trimmed((struct bytes){text.data, size});
        ends_with_comma = size < text.size;
        text = bytes_after(text, size + ends_with_comma);
    }
    return ends_with_comma;
}

/* The columns from the first in which the two ends differ decide which comes first in the key. Values between them are
 * one run of keys only if those columns sort the same way. */
static bool find_direction(const struct key_form *form, const literal_list ends[2], bool *descending,
                           struct error *error) {
    size_t same = 0;
    while (same < MIN(ends[0].count, ends[1].count) && bytes_equal(ends[0].items[same], ends[1].items[same]))
        same++;
    const char *deciding = nullptr;
    size_t position = 0;
    for (size_t i = 0; i < form->schema.count && position < MAX(ends[0].count, ends[1].count); i++) {
        if (form->parts[i].implied.size || position++ < same)
            continue;
        if (deciding && form->schema.fields[i].descending != *descending)
            return fail(error, STATUS_USAGE,
                        "%s and %s sort in opposite ways, so this is no single range; leave out %s", deciding,
                        form->parts[i].name, form->parts[i].name);
        deciding = form->parts[i].name;
        *descending = form->schema.fields[i].descending;
    }
    return true;
}

static bool add_values(struct range_builder *builder, const struct bytes ends[2], bool is_prefix, struct error *error) {
    const struct key_form *form = &builder->layout->form;
    literal_list literals[2] = {};
    struct key_bounds low = {};
    struct key_bounds high = {};
    bool whole_values = split_literals(ends[0], &literals[0]);
    split_literals(ends[1], &literals[1]);
    bool descending = false;
    bool ok = key_form_bounds(form, literals[0].items, literals[0].count, is_prefix && !whole_values, &low, error) &&
              key_form_bounds(form, literals[1].items, literals[1].count, false, &high, error) &&
              (is_prefix || find_direction(form, literals, &descending, error));

    /* Bounds without values are those of the whole table. */
    struct key_range range = {buffer_bytes(&low.from), buffer_bytes(&low.to)};
    if (!is_prefix && descending)
        range.from = buffer_bytes(literals[1].count ? &high.to : &high.from);
    else if (!is_prefix)
        range.to = buffer_bytes(literals[1].count ? &high.from : &high.to);
    /* Only an end that is left out is open. */
    if (literals[1].count && !(descending ? range.from : range.to).size)
        range = (struct key_range){BYTES("empty"), BYTES("empty")};
    ok = ok && check_order(range, error);
    if (ok)
        add_everywhere(builder, range);
    for (size_t i = 0; i < 2; i++) {
        vector_free(&literals[i]);
        buffer_free(i ? &high.from : &low.from);
        buffer_free(i ? &high.to : &low.to);
    }
    return ok;
}

bool ranges_add(struct range_builder *builder, const char *text, struct error *error) {
    struct bytes whole = bytes_of(text);
    bool raw = builder->raw || find_unquoted(whole, BYTES("\\x")) < whole.size;
    const char *dots = strstr(text, "..");
    size_t split = !raw ? find_unquoted(whole, BYTES("..")) : dots ? (size_t)(dots - text) : whole.size;
    bool is_prefix = split == whole.size;
    struct bytes ends[2] = {{whole.data, split}, bytes_after(whole, is_prefix ? split : split + 2)};
    if (bytes_start_with(ends[1], BYTES(".")) || find_unquoted(ends[1], BYTES("..")) < ends[1].size)
        return fail(error, STATUS_USAGE,
                    "it is unclear which dots part the two keys; quote the values, or write \\x2E");
    if (!raw && !builder->layout)
        return fail(
            error, STATUS_USAGE,
            "SQL values need one table's key columns: name an index of %s with --table, or give row keys with --raw",
            builder->posts->table);
    return (raw ? add_row_keys : add_values)(builder, ends, is_prefix, error);
}

bool ranges_add_all(struct range_builder *builder, struct error *error) {
    const struct bytes open[2] = {BYTES(""), BYTES("")};
    return (builder->layout && builder->layout->shares_table ? add_values : add_row_keys)(builder, open, false, error);
}
