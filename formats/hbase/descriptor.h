/* What HBase records about a table and about a region. Everything parsed is put in the caller's arena. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/error.h"
#include "formats/cell.h"

struct setting {
    const char *name, *value;
};

struct settings {
    struct setting *items;
    size_t count;
};

struct family_descriptor {
    struct bytes name;
    struct settings settings; /* attributes, then configuration: VERSIONS, TTL, COMPRESSION and so on */
};

struct table_descriptor {
    const char *name;         /* "TABLE" in the default namespace, otherwise "NAMESPACE:TABLE" */
    struct settings settings; /* attributes, then configuration */
    struct {
        struct family_descriptor *items; /* sorted by name */
        size_t count;
    } families;
};

struct region_info {
    const char *name; /* the encoded name, as in WALs and paths */
    const char *table;
    int64_t id; /* its creation time */
    struct key_range range;
    bool offline, split;
    int replica;
};

/* NULL if absent. */
const char *settings_find(struct settings settings, const char *name);
/* The fallback stands for a value that is absent or not a number. */
int64_t settings_number(struct settings settings, const char *name, int64_t fallback);
bool settings_flag(struct settings settings, const char *name, bool fallback);

/* NULL if absent. */
const struct family_descriptor *descriptor_family(const struct table_descriptor *table, struct bytes name);
/* Whether its DURABILITY is SKIP_WAL. `table` may be NULL. */
bool descriptor_skips_wal(const struct table_descriptor *table);
/* The "|CLASS|PRIORITY|KEY=VALUE,..." text of the coprocessor with this full class name, or NULL. */
const char *descriptor_coprocessor(const struct table_descriptor *table, const char *class_name);

/* Parses the info:regioninfo cell of hbase:meta, and works out the encoded name. The error names no file. */
bool region_info_from_cell(struct bytes value, struct arena *arena, struct region_info *info, struct error *error);
