/* What the catalog says about HBase tables: their names in SQL, and their keys and cells as columns and values. The
 * catalog owns all that is returned, and everything here is thread-safe. */
#pragma once

#include "formats/phoenix/row_key.h"
#include "rebuild/index/catalog.h"

/* Each release stamps SYSTEM.CATALOG's own definition with a small number. 5.0 has that of 4.14, and 5.1 that of 4.16.
 */
enum release {
    RELEASE_4_5 = 8,
    RELEASE_4_7 = 15,
    RELEASE_4_8 = 18,
    RELEASE_4_14 = 28,
    RELEASE_4_15 = 29,
    RELEASE_4_16 = 33,
    RELEASE_5_2 = 38,
    RELEASE_5_3 = 42,
    RELEASE_LATEST = 999,
};

int catalog_release(const struct catalog *catalog);

/* Do readers of a consistent index see only the cells of a row's newest write (GlobalIndexChecker.removeOlderCells)?
 * That ended with 5.2.2, which has the stamp of 5.2.1, and filters always saw the older cells. So a yes does not make
 * them harmless. */
static inline bool checker_hides_older_cells(int release, bool immutable) {
    return !immutable && release >= RELEASE_4_16 && release < RELEASE_5_3;
}

/* A Phoenix table, view or index. */
struct table_info {
    const char *label;       /* its name as in SQL, then @TENANT if it is a tenant's */
    const char *hbase_table; /* where its rows are */
    bool is_index, is_view;
    bool is_local; /* its keys start with their region's start key */
    bool transactional;
    bool unlogged;             /* DISABLE_WAL */
    uint32_t salt_buckets;     /* 0 if it is not salted */
    int64_t guide_posts_width; /* GUIDE_POSTS_WIDTH, its own or else its base table's; -1 if neither has one */
    /* The marker cell of each row. Queries use this family's guide posts, unless they filter on other families alone.
     */
    struct bytes empty_family, empty_qualifier;
};

typedef VECTOR(const struct table_info *) table_list;

/* Resolves the name of a table, view or index as catalog_find_index does; an HBase table's name will do too. */
bool catalog_find_table(const struct catalog *catalog, const char *name, const struct table_info **table,
                        struct error *error);
/* The table or index that this HBase table was made for, or one of the indexes that share it. NULL if there is none. */
const struct table_info *catalog_table_in(const struct catalog *catalog, const char *hbase_table);
/* Appends catalog_table_in for each HBase table that holds `table`, its indexes or its views' indexes: once each, and
 * its own first. The caller frees the vector. */
void catalog_table_and_indexes(const struct catalog *catalog, const struct table_info *table, table_list *tables);

/* A key column as people give it. */
struct key_column {
    const char *name;
    struct phoenix_field given; /* in an index, the data column's type, which the index may convert */
    struct bytes implied;       /* the value that the table's own name fixes it to, or empty */
};

/* All that it takes to make a table's keys, without the catalog. */
struct key_form {
    const char *label;
    struct key_schema schema;
    const struct key_column *parts; /* one for each field */
};

/* A table whose definition makes no sense has no fields. The parts are put in the arena. */
struct key_form describe_key_form(const struct table_info *info, struct arena *arena);

/* The keys whose leading columns have given values. They leave out the salt byte and a local index's region prefix. */
struct key_bounds {
    struct buffer from, to; /* as in struct key_range; the caller frees them */
    bool descending;        /* the last column given is DESC, so greater values come first */
};

/* Takes SQL literals for the first `count` key columns. An index's id, and the tenant of a tenant's view or index, are
 * filled in and not counted. With `as_prefix`, text or binary in the last of them need only start with its literal.
 * Replaces what `bounds` held. */
bool key_form_bounds(const struct key_form *form, const struct bytes *literals, size_t count, bool as_prefix,
                     struct key_bounds *bounds, struct error *error);
/* Makes the least key that is above all keys with this prefix; empty if there is none. */
void key_step_past(struct buffer *prefix);

/* Decodes the rows of one HBase table. */
struct describer;

/* NULL if the catalog does not know the table. Look it up once, not for each cell. */
const struct describer *catalog_describer(const struct catalog *catalog, const char *hbase_table);

/* A row key, tied to the table or index that it belongs to. */
struct described_row {
    const struct table_info *table;
    struct bytes key; /* without a local index's region prefix */
};

/* `family` is that of any of the row's cells; it tells a local index's rows from the data's. `region` may be NULL, and
 * a local index's prefix is then inferred, if only one fits. False if nothing in the catalog owns the row. */
bool describe_row(const struct describer *describer, struct bytes key, struct bytes family,
                  const struct key_range *region, struct described_row *row);

/* Gets a column's name as in SQL, and its value as phoenix_print_value shows it. Both last only for the call. */
struct column_visitor {
    void (*visit)(void *context, struct bytes name, struct bytes value);
    void *context;
    struct buffer scratch; /* zeroed at first; the caller frees it */
};

/* Visits each key column. Returns false, without a visit, if the key does not decode. */
bool describe_key_columns(const struct described_row *row, struct column_visitor *visitor);
/* Visits the column that a put holds, or each of those in a single cell; a marker's value is empty. Returns false,
 * without a visit, for the empty cell, a family marker, an unknown column and a malformed single cell. */
bool describe_cell_columns(const struct described_row *row, const struct cell *cell, struct column_visitor *visitor);

/* The same two as text: CUSTOMER='ann', ID=7. They append nothing when they return false. */
bool describe_key(const struct described_row *row, struct buffer *text);
bool describe_cell(const struct described_row *row, const struct cell *cell, struct buffer *text);
