#include "cmd/inspect/settings.h"

#include "cmd/common/values.h"

#include <ctype.h>

#define FORMATS "text|json|cells"

enum { OPTION_FORMAT = FIRST_LONG_OPTION, OPTION_ROW_PREFIX, OPTION_SINCE, OPTION_UNTIL, OPTION_RAW, OPTION_CATALOG };

struct inspect_settings inspect_settings = {.since = INT64_MIN, .until = INT64_MAX};

/* As HBase's toBytesBinary: \xNN is a byte, and all else stands for itself. */
static bool parse_row(const char *text, bool is_prefix, struct error *error) {
    struct buffer *row = &inspect_settings.row;
    if (row->size || !*text)
        return fail(error, STATUS_USAGE, "give one row key or prefix that is not empty, such as 'ann\\x00'");
    while (*text) {
        bool escape = text[0] == '\\' && text[1] == 'x' && isxdigit((uint8_t)text[2]) && isxdigit((uint8_t)text[3]);
        buffer_add_byte(row, (uint8_t)(escape ? strtol((char[]){text[2], text[3], 0}, nullptr, 16) : *text));
        text += escape ? 4 : 1;
    }
    inspect_settings.row_is_prefix = is_prefix;
    return true;
}

static bool parse_format(const char *text, struct error *error) {
    int position;
    if (!parse_choice(text, FORMATS, &position, error))
        return false;
    inspect_settings.format = (enum listing_format)position;
    return true;
}

static bool take_option(struct invocation *, int key, const char *value, struct error *error) {
    struct inspect_settings *settings = &inspect_settings;
    switch (key) {
    case OPTION_FORMAT:
        return parse_format(value, error);
    case 't':
        *vector_add(&settings->tables) = value;
        return true;
    case 'r':
        *vector_add(&settings->regions) = value;
        return true;
    case 'w':
    case OPTION_ROW_PREFIX:
        return parse_row(value, key == OPTION_ROW_PREFIX, error);
    case OPTION_SINCE:
        return parse_time(value, &settings->since, error);
    case OPTION_UNTIL:
        return parse_time(value, &settings->until, error);
    case 's':
        settings->has_sequence = true;
        return parse_count(value, 0, INT64_MAX, &settings->sequence, error);
    case 'm':
        settings->without_cells = true;
        return true;
    case OPTION_RAW:
        settings->raw = true;
        return true;
    default:
        settings->catalog_address = value;
        return true;
    }
}

const struct option_group format_options = {
    "Output",
    (const struct argp_option[]){
        {"format", OPTION_FORMAT, FORMATS, 0, "For people, for jq, or a dump's bare cells in hexadecimal", 0},
        {},
    },
    take_option,
};

const struct option_group place_options = {
    "Tables and regions",
    (const struct argp_option[]){
        {"table", 't', "NAME", 0, "Only this HBase table; repeatable", 0},
        {"region", 'r', "NAME", 0, "Only this region, by its encoded or full name; repeatable", 0},
        {},
    },
    take_option,
};

#define ROW_OPTIONS                                                                                                    \
    {"row", 'w', "KEY", 0, "Only this row; write bytes as \\xNN", 0},                                                  \
        {"row-prefix", OPTION_ROW_PREFIX, "KEY", 0, "Only rows that start so", 0}
#define DECODING_OPTIONS                                                                                               \
    {"catalog", OPTION_CATALOG, "SOURCE", 0, "Take Phoenix's names and types from here, without dumping it", 0},       \
        {"raw", OPTION_RAW, nullptr, 0, "Do not decode rows into Phoenix's columns", 0}

const struct option_group wal_dump_options = {
    "Entries and cells",
    (const struct argp_option[]){
        ROW_OPTIONS,
        {"since", OPTION_SINCE, "TIME", 0, "Only entries written at or after TIME", 0},
        {"until", OPTION_UNTIL, "TIME", 0, "Only entries written at or before TIME", 0},
        {"sequence", 's', "ID", 0, "Only entries with this sequence id", 0},
        {"markers", 'm', nullptr, 0, "Only markers: flushes, compactions, openings, closings and bulk loads", 0},
        DECODING_OPTIONS,
        {},
    },
    take_option,
};

const struct option_group hfile_dump_options = {
    "Cells",
    (const struct argp_option[]){
        ROW_OPTIONS,
        {"since", OPTION_SINCE, "TIME", 0, "Only cells with a timestamp at or after TIME", 0},
        {"until", OPTION_UNTIL, "TIME", 0, "Only cells with a timestamp at or before TIME", 0},
        {"metadata", 'm', nullptr, 0, "Only each file's metadata", 0},
        DECODING_OPTIONS,
        {},
    },
    take_option,
};

void inspect_settle_format(struct invocation *invocation, bool streams) {
    invocation->json |= inspect_settings.format == FORMAT_JSON;
    if (invocation->json)
        inspect_settings.format = FORMAT_JSON;
    invocation->streams_json = invocation->json && streams;
}

/* SQL folds names to upper case, and has a dot where a namespace has a colon. */
static bool folds_to(const char *typed, const char *table) {
    while (*typed && (toupper((uint8_t)*typed) == (uint8_t)*table || (*typed == '.' && *table == ':')))
        typed++, table++;
    return !*typed && !*table;
}

bool table_is_selected(const char *table) {
    vector_each (name, &inspect_settings.tables) {
        const char *typed = bytes_start_with(bytes_of(*name), BYTES("default:")) ? *name + strlen("default:") : *name;
        if (!strcmp(typed, table) || folds_to(typed, table))
            return true;
    }
    return !inspect_settings.tables.count;
}

bool region_is_selected(const char *region) {
    size_t size = strlen(region);
    vector_each (name, &inspect_settings.regions) {
        /* A full name ends in ".ENCODED." */
        const char *found = size ? strcasestr(*name, region) : nullptr;
        if (found && (found == *name ? !found[size] : found[-1] == '.' && !strcmp(found + size, ".")))
            return true;
    }
    return !inspect_settings.regions.count;
}
