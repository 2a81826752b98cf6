/* The catalog from the inside, for this folder only. catalog.c reads rows into it, and resolve.c links them up. */
#pragma once

#include "formats/phoenix/row_key.h"
#include "formats/phoenix/single_cell.h"
#include "rebuild/index/describe.h"
#include "rebuild/index/multimap.h"

enum { NO_POSITION = -1 };

struct column {
    const char *name;
    const char *family; /* NULL in the key */
    struct bytes qualifier;
    struct phoenix_field field;
    int size, scale; /* -1 if unset */
    int ordinal;
    bool nullable;
    bool excluded;          /* a view has dropped this inherited column */
    const char *definition; /* COLUMN_DEF: a DEFAULT, or in an index's key the indexed expression */
    /* In an index, the data column that this one is made from, unless it is an expression or that has been dropped. */
    const struct column *origin;
};

typedef VECTOR(const struct column *) column_list;

/* A table, view or index. */
struct table {
    struct table_info info; /* first, so that one pointer serves for both */
    const char *tenant, *schema, *name;
    const char *flaw; /* why its definition cannot be used, if so */

    /* From its rows. Texts are NULL if absent. */
    char type;
    const char *physical_name, *default_family, *view_statement, *index_where, *ttl;
    const char *physical_link, *parent_link, *parent_tenant;
    bool multi_tenant, immutable, namespace_mapped, single_cell;
    bool eventual, transformed, relaxed_ttl;
    int encoding;
    int64_t sequence_number, cache_ms;
    struct bytes index_id;
    struct index_info *index;      /* NULL unless it is one */
    VECTOR(struct column) columns; /* its own, sorted by name */

    /* From its relations. */
    enum { UNRESOLVED, RESOLVING, RESOLVED } progress;
    struct table *parent;     /* an index's table or view, or what a view selects from */
    const struct table *root; /* the last of its ancestors, or itself */
    struct describer *home;
    const struct column *const *key_columns; /* inherited ones too */
    const struct key_schema *key;            /* shared with the parent view or table if it adds nothing */
    struct bytes tenant_value;               /* as its keys hold it; empty unless its rows are one tenant's */
    int id_position, tenant_position;        /* in the key */
    const struct table *extended_by;         /* a view below it that adds key columns */
    const struct table *expiring_view;       /* a view below it with a TTL of its own */
    const struct table *rival;               /* an index whose rows cannot be told from this one's */
    int64_t cache_ms_below;                  /* the longest of its own and its views' */
    size_t place;                            /* among its home's guests */
    column_list cell_columns;                /* sorted by family and qualifier; a root also has those of its views */
    enum single_cell_dialect dialect;
};

typedef VECTOR(struct table *) table_vector;

/* An HBase table, and what lives in it. */
struct describer {
    const char *name;
    struct table *host;   /* the table or index that it was made for, if any */
    table_vector guests;  /* view and local indexes, whose keys hold their id */
    table_vector layouts; /* one guest for each way of placing that id */
    struct multimap guests_by_id;
};

struct index_definition {
    const struct table *table;
    const struct column_groups *groups; /* instead of a table */
};

struct catalog {
    struct arena arena;
    int release;
    bool servers_in_utc;
    enum jdk jdk;
    table_vector tables;
    struct table *open_table; /* whose rows are being added */
    struct multimap tables_by_name, homes_by_name, groups_by_table;
    VECTOR(struct describer *) homes;
    index_list indexes;
};

/* Keeps the first flaw. */
#define table_flaw(catalog, table, ...)                                                                                \
    ((void)((table)->flaw = (table)->flaw ? (table)->flaw : arena_printf(&(catalog)->arena, __VA_ARGS__)))

/* ---- resolve.c ---- */

/* Looks in a view's ancestors too. A NULL family finds what SQL means by the bare name. NULL if there is none. */
const struct column *table_column(const struct table *table, const char *family, const char *name);
/* NO_POSITION if no key column has this name. */
int table_key_position(const struct table *table, const char *name);
/* Does it have a TTL that its HBase table's descriptor does not hold? */
bool table_has_own_ttl(const struct table *table);

/* ---- homes.c ---- */

/* Moves a table into the HBase table that its info names. */
void home_admit(struct catalog *catalog, struct table *table);
/* After all are admitted. */
void home_find_rivals(struct describer *home);
/* The guest that owns a key, which has no region prefix; NULL if none does. */
const struct table *home_guest(const struct describer *home, struct bytes key);
void home_free(struct describer *home);

/* A local index's keys start with their region's start key. The first region uses as many zeros as its end key has
 * bytes. */
static inline size_t region_prefix_size(struct key_range region) {
    return region.from.size ? region.from.size : region.to.size;
}

/* False if the key does not start with it. */
bool region_prefix_remove(struct key_range region, struct bytes *key);

/* ---- names.c ---- */

/* Appends a name as SQL needs it written. */
void name_print(struct buffer *text, struct bytes name);
const char *name_label(struct arena *arena, const char *tenant, const char *schema, const char *name);
