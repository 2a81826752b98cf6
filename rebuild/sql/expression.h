/* The SQL text that Phoenix keeps in its catalog, compiled and evaluated as Phoenix's own classes do it. A compiled
 * expression is immutable and may be shared by threads; each thread evaluates with a scratch of its own. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/error.h"
#include "formats/phoenix/types.h"

#define SQL_UNSET (-1)

struct sql_type {
    int id;                /* DATA_TYPE; 0 (JDBC's NULL) for a bare NULL */
    int max_length, scale; /* COLUMN_SIZE and DECIMAL_DIGITS, or SQL_UNSET */
    bool nullable, descending;
};

enum sql_storage {
    SQL_IN_CELL,
    SQL_IN_KEY,
    SQL_IN_SINGLE_CELL, /* an element of its family's one cell */
};

struct sql_column {
    uint32_t slot; /* where evaluation finds its value; the same column must always get the same slot */
    struct sql_type type;
    enum sql_storage storage;
    const char *default_text; /* the data column's COLUMN_DEF, or NULL */
};

#define SQL_RELEASE(major, minor, patch) ((major) * 10000 + (minor) * 100 + (patch))

/* The cluster, where that changes results. A zeroed one is the newest Phoenix. The catalog may allow a range of
 * releases; a row on which its two ends disagree is a fault. */
struct sql_dialect {
    int oldest, newest;
    bool servers_in_utc; /* before 5.1.3, YEAR and its like use the time zone of the region server */
    enum jdk jdk;
};

/* PHOENIX_ROW_TIMESTAMP() asks for a DATE column of this name, which no real one can have. Its value is the timestamp
 * of the row's empty cell. */
#define SQL_ROW_TIMESTAMP "\"timestamp\""

/* `find` gets names as they are stored, and a NULL `family` for an unqualified one. It returns false if there is no
 * such column. It is called only for columns that the text uses, and only during compilation. */
struct sql_resolver {
    bool (*find)(void *context, const char *family, const char *name, struct sql_column *column);
    void *context;
    struct sql_dialect dialect;
};

/* Phoenix evaluates the same text differently in each place, above all where a cell is missing. */
enum sql_use {
    SQL_INDEX_KEY, /* an index column's COLUMN_DEF, exactly as stored: its doubled backslashes are SQL's escapes */
    SQL_FILTER,    /* INDEX_WHERE */
    SQL_VIEW,      /* a whole VIEW_STATEMENT, of which the WHERE is compiled; without one it matches every row */
    SQL_DEFAULT,   /* a data column's COLUMN_DEF; needs no resolver */
};

/* A column's value in one row: its bytes as stored, so inverted if DESC and padded if CHAR, without any separator. */
struct sql_input {
    struct bytes bytes; /* empty for NULL */
    bool present;       /* false: no cell, an absent element, or a key that ends before this column */
    bool no_cell;       /* for SQL_IN_SINGLE_CELL: it is absent because the family's whole cell is */
};

struct sql_expression;

/* A zeroed one is ready. Results stay valid until it is reset, which the caller does before each row. */
struct sql_scratch {
    struct arena arena;
    struct sql_workspace *workspace;
};

static inline void sql_scratch_reset(struct sql_scratch *scratch) {
    arena_reset(&scratch->arena);
}

void sql_scratch_free(struct sql_scratch *scratch);

/* Refuses what cannot be reproduced exactly, quoting the text. Keeps no pointer to its arguments. */
bool sql_compile(const char *text, enum sql_use use, const struct sql_resolver *resolver,
                 struct sql_expression **expression, struct error *error);
void sql_free(struct sql_expression *expression); /* takes NULL */

struct sql_type sql_result_type(const struct sql_expression *expression);
/* Is it just one column, with or without a DEFAULT? */
bool sql_is_column(const struct sql_expression *expression, uint32_t *slot);

/* The next three return NULL, or a constant text that says why Phoenix would throw on this row. `inputs` is indexed by
 * slot.
 *
 * On entry, `value` holds what Phoenix's shared pointer holds: the previous key field before its inversion and without
 * its separator, or for the first field the data key's last column. A few expressions fail without changing it, and
 * Phoenix then indexes it again. On return it holds the result, in the result type and its order; empty means NULL. */
const char *sql_evaluate(const struct sql_expression *expression, const struct sql_input *inputs,
                         struct sql_scratch *scratch, struct bytes *value);
/* For SQL_FILTER and SQL_VIEW. */
const char *sql_matches(const struct sql_expression *expression, const struct sql_input *inputs,
                        struct sql_scratch *scratch, bool *matches);
/* For SQL_DEFAULT: the bytes that a column of this type would store. */
const char *sql_default_value(const struct sql_expression *expression, struct sql_type column,
                              struct sql_scratch *scratch, struct bytes *value);

/* A `column = constant` or `column IS NULL` that is the whole condition, or is joined to the rest by AND alone. */
struct sql_equality {
    uint32_t slot;
    struct bytes value; /* as the column stores it; empty for IS NULL */
};

/* The expression owns the list. */
const struct sql_equality *sql_equalities(const struct sql_expression *expression, size_t *count);
/* Is the condition nothing but those terms? Then comparing bytes decides it, and it is an updatable view's. */
bool sql_only_equalities(const struct sql_expression *expression);
