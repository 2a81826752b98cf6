#include "formats/hfile/format.h"

#include <strings.h>

static const char *const encoding_names[] = {
    [ENCODING_NONE] = "NONE",
    [ENCODING_PREFIX] = "PREFIX",
    [ENCODING_DIFF] = "DIFF",
    [ENCODING_FAST_DIFF] = "FAST_DIFF",
    [ENCODING_ROW_INDEX_V1] = "ROW_INDEX_V1",
};

static const char *const bloom_names[] = {
    [BLOOM_NONE] = "NONE",
    [BLOOM_ROW] = "ROW",
    [BLOOM_ROWCOL] = "ROWCOL",
    [BLOOM_ROW_PREFIX] = "ROWPREFIX_FIXED_LENGTH",
};

static int find_name(const char *const *names, int count, struct bytes name) {
    for (int i = 0; i < count; i++)
        if (names[i] && strlen(names[i]) == name.size && !strncasecmp(names[i], (const char *)name.data, name.size))
            return i;
    return -1;
}

bool block_encoding_by_name(struct bytes name, enum block_encoding *encoding, struct error *error) {
    int found = find_name(encoding_names, COUNT_OF(encoding_names), name);
    if (found < 0)
        return fail(error, STATUS_REFUSED,
                    "the block encoding \"%.*s\" is not supported; give the family another and run a major compaction",
                    (int)MIN(name.size, 64), name.size ? (const char *)name.data : "");
    *encoding = (enum block_encoding)found;
    return true;
}

const char *block_encoding_name(enum block_encoding encoding) {
    return encoding_names[encoding];
}

bool bloom_kind_by_name(struct bytes name, enum bloom_kind *kind) {
    int found = find_name(bloom_names, COUNT_OF(bloom_names), name);
    if (found >= 0)
        *kind = (enum bloom_kind)found;
    return found >= 0;
}

const char *bloom_kind_name(enum bloom_kind kind) {
    return bloom_names[kind];
}

void key_set(struct buffer *key, struct bytes row, struct bytes family, const struct cell *cell) {
    key->size = 0;
    key_store(buffer_extend(key, KEY_FIXED_SIZE + row.size + family.size + cell->qualifier.size), row, family, cell);
}

void key_set_first(struct buffer *key, struct bytes row, struct bytes qualifier) {
    key_set(key, row, BYTES(""),
            &(struct cell){.qualifier = qualifier, .timestamp = INT64_MAX, .type = KEY_TYPE_FIRST});
}

int key_compare(struct bytes a, struct bytes b) {
    struct bytes rows[2] = {};
    struct cell cells[2] = {};
    (void)key_parse(a, &rows[0], &cells[0]);
    (void)key_parse(b, &rows[1], &cells[1]);
    int order = bytes_compare(rows[0], rows[1]);
    return order ? order : cell_compare(&cells[0], &cells[1]);
}
