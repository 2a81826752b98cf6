#include "tests/unit/support/kept.h"
#include "tests/unit/support/support.h"

#include <nettle/base16.h>

struct bytes from_hex(const char *hex) {
    size_t digits = strlen(hex);
    size_t size = BASE16_DECODE_LENGTH(digits);
    uint8_t *bytes = arena_take(&support_arena, size);
    struct base16_decode_ctx decoder;
    base16_decode_init(&decoder);
    /* Criterion reports every assertion that it is given, which is too slow for each cell. */
    if (!base16_decode_update(&decoder, &size, bytes, digits, hex) || !base16_decode_final(&decoder))
        cr_assert_fail("not hex: %s", hex);
    return (struct bytes){bytes, size};
}

static uint8_t type_named(const char *name) {
    static const char *const names[] = {
        [CELL_PUT] = "Put",
        [CELL_DELETE] = "Delete",
        [CELL_DELETE_FAMILY_VERSION] = "DeleteFamilyVersion",
        [CELL_DELETE_COLUMN] = "DeleteColumn",
        [CELL_DELETE_FAMILY] = "DeleteFamily",
    };
    for (size_t type = 0; type < COUNT_OF(names); type++)
        if (names[type] && !strcmp(names[type], name))
            return (uint8_t)type;
    cr_assert_fail("no cell type %s", name);
    return 0;
}

static const char *next_field(char **line) {
    const char *field = strsep(line, "\t");
    if (!field)
        cr_assert_fail("a listed cell has six fields");
    return field ? field : "";
}

struct cell_listing parse_cells(const char *text) {
    size_t lines = 1;
    for (const char *at = text; *at; at++)
        lines += *at == '\n';
    struct cell_listing listing = {.items = arena_array(&support_arena, lines, sizeof *listing.items)};
    char *rest = arena_text(&support_arena, bytes_of(text));
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        struct listed_cell *listed = &listing.items[listing.count++];
        listed->row = from_hex(next_field(&line));
        listed->cell.family = bytes_of(next_field(&line));
        listed->cell.qualifier = from_hex(next_field(&line));
        listed->cell.timestamp = strtoll(next_field(&line), nullptr, 10);
        listed->cell.type = type_named(next_field(&line));
        listed->cell.value = from_hex(next_field(&line));
    }
    return listing;
}
