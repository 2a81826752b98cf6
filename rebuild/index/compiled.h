/* A maintainer from the inside, for this folder only: what compile.c and column_groups.c make of an index, and what
 * their codecs are given to map a row. */
#pragma once

#include "rebuild/index/maintainer.h"
#include "rebuild/index/model.h"
#include "rebuild/sql/expression.h"

enum { HINT_COUNT = 256 };

/* Where a row keeps a column's value. */
struct column_source {
    enum sql_storage storage;
    uint32_t position; /* in the key, or in the single cell */
    struct bytes family, qualifier;
    struct bytes fallback; /* the value of an absent column */
    enum single_cell_dialect dialect;
    uint8_t hint;      /* which of the worker's hints remembers where the cell was last found */
    bool is_timestamp; /* an expression reads the cell's timestamp, as a DATE */
};

struct source_list {
    struct column_source *items;
    size_t count;
};

/* SQL, with a source for each of its slots. */
struct bound_sql {
    struct sql_expression *expression; /* NULL if there is none */
    struct source_list sources;
};

struct condition {
    struct column_source source;
    struct bytes value;
    bool dispatched; /* the column is the base table's, so many views may be told apart by it at once */
};

/* One field of an index's key. */
struct key_part {
    enum { PART_ID, PART_COLUMN, PART_EXPRESSION } kind;
    struct column_source source;
    struct bound_sql sql;
    const struct phoenix_type *to_decimal; /* the value's type, if it must be converted */
    enum jdk jdk;
    bool from_descending, inverted;
    bool may_vanish; /* fixed-width, and yet a NULL can get here, for which Phoenix writes nothing */
    uint8_t separator_size;
    uint8_t separators[2][SEPARATOR_MAX_SIZE]; /* after a value, and after a NULL */
};

struct cell_part {
    struct index_cell cell;
    enum { CELL_CONSTANT, CELL_COPIED, CELL_PACKED } kind;
    struct column_source source;
    struct source_list elements; /* by position in the packed cell; a gap has no family */
};

/* Where the data key's field comes from, given an index key. */
struct data_key_part {
    int position; /* in the index key, or NO_POSITION */
    struct bytes constant;
};

struct compiled_index {
    struct index_shape shape;
    const struct codec *codec;
    uint32_t number;

    /* The rest is for Phoenix's own codec. */
    const struct table *table;
    const struct key_schema *data_key;
    struct key_schema key;
    struct {
        struct condition *items;
        size_t count;
    } conditions;
    struct {
        struct bytes *items; /* a row with no cell in any of these is not the table's; none if every row is */
        size_t count;
    } data_families;
    struct bound_sql view_filter, index_filter;
    struct key_part *parts;           /* one for each field of `key` */
    size_t leading_parts;             /* the id and the tenant */
    struct bytes *trimmed;            /* what is trimmed from the end of a key, in turn, for as long as it matches */
    size_t trim_count, trim_bytes;    /* how many of those there are, and how many bytes are enough */
    struct data_key_part *data_parts; /* one for each field of `data_key` */
    struct {
        struct cell_part *items; /* in HBase's order */
        size_t count;
    } cells;
};

/* The memory of one index row. */
struct row_room {
    struct buffer key;
    VECTOR(struct index_cell) cells;
};

struct maintainer_worker {
    const struct maintainer *maintainer;
    struct index_rows result;
    VECTOR(struct row_room) rooms; /* one for each row of the largest result so far */
    struct sql_scratch scratch;
    VECTOR(struct sql_input) inputs;
    VECTOR(struct element) elements;

    /* The row at hand. */
    const struct row *row;
    struct key_range region;
    const char *fault;                 /* why the index at hand cannot have a row for it */
    const struct key_schema *split_by; /* what `key_values` were found with */
    struct bytes key_values[KEY_MAX_FIELDS];
    uint32_t hints[HINT_COUNT];
};

struct codec {
    /* Adds the index's rows for the worker's row, or sets the worker's fault. */
    void (*apply)(struct maintainer_worker *worker, const struct compiled_index *index);
    bool (*data_key)(const struct compiled_index *index, struct bytes key, struct buffer *data_key);
    /* These append nothing when they return false. */
    bool (*describe_key)(const struct compiled_index *index, struct bytes key, struct buffer *text);
    bool (*describe_cell)(const struct compiled_index *index, const struct cell *cell, struct buffer *text);
};

/* What all indexes of a maintainer are compiled with, and into. */
struct compile_context {
    const struct catalog *catalog;
    const struct table_descriptor *data;
    enum write_path path;
    struct arena arena;
    VECTOR(struct sql_expression *) expressions;
    uint8_t next_hint;
};

/* ---- bind.c ---- */

/* Where the rows of a table or view keep one of its columns. The source has no fallback. */
bool bind_column(struct compile_context *context, const struct table *data, const struct column *column,
                 struct column_source *source, struct error *error);
/* The same, with the column's DEFAULT as the fallback. */
bool bind_column_or_default(struct compile_context *context, const struct table *data, const struct column *column,
                            struct column_source *source, struct error *error);
/* Compiles text over the columns of the index's table or view. */
bool bind_sql(struct compile_context *context, const struct compiled_index *index, const char *text, enum sql_use use,
              struct bound_sql *sql, struct error *error);
/* Sets the conditions and the filters that choose the index's rows. */
bool bind_conditions(struct compile_context *context, struct compiled_index *index, struct error *error);
/* The value that the index's view fixes a column to, or NULL. */
const struct bytes *view_fixed_value(const struct compiled_index *index, const struct column_source *source);
bool same_source(const struct column_source *a, const struct column_source *b);

/* ---- refusals.c ---- */

/* Refuses an index that uses a feature which cannot be reproduced, or whose definition is damaged. */
bool check_features(const struct compile_context *context, const struct table *index, struct error *error);

/* ---- compile_key.c ---- */

/* Needs the conditions. */
bool compile_key(struct compile_context *context, struct compiled_index *index, struct error *error);

/* ---- compile.c and column_groups.c ---- */

/* Both get an index with only its shape's info and its number set. */
bool compile_phoenix_index(struct compile_context *context, const struct table_descriptor *index_table,
                           struct compiled_index *index, struct error *error);
bool compile_column_groups(struct compiled_index *index, struct error *error);

extern const struct codec PHOENIX_CODEC;

/* Emptied room for the next row of the result. */
static inline struct row_room *worker_room(struct maintainer_worker *worker) {
    if (worker->rooms.count == worker->result.rows.count)
        *vector_add(&worker->rooms) = (struct row_room){};
    struct row_room *room = &worker->rooms.items[worker->result.rows.count];
    room->key.size = room->cells.count = 0;
    return room;
}

/* Adds what that room now holds to the result, unless there is a fault. */
static inline void worker_emit(struct maintainer_worker *worker, const struct compiled_index *index,
                               const struct row_room *room) {
    if (!worker->fault && (!room->key.size || room->key.size > ROW_KEY_MAX_SIZE))
        worker->fault = "its index key would be empty, or longer than HBase's limit of 32767 bytes";
    if (!worker->fault)
        *vector_add(&worker->result.rows) =
            (struct index_row){index->number, buffer_bytes(&room->key), room->cells.items, room->cells.count};
}

/* ---- phoenix_rows.c ---- */

/* Hashes the values that the worker's row has in these columns. */
uint64_t worker_hash_columns(struct maintainer_worker *worker, const struct key_schema *key,
                             struct source_list columns);

/* ---- data_key.c ---- */

bool phoenix_data_key(const struct compiled_index *index, struct bytes key, struct buffer *data_key);
