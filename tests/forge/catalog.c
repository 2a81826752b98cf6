#include "tests/forge/forge.h"

enum { FIRST_QUALIFIER = 11 };

/* A row that is being written. */
struct catalog_row {
    struct forged_cells *cells;
    struct bytes key;
    int64_t time;
};

static void put(struct catalog_row row, const char *column, struct bytes value) {
    *vector_add(&row.cells->cells) = (struct wal_cell){row.key,
                                                       {.family = BYTES("0"),
                                                        .qualifier = bytes_of(column),
                                                        .value = arena_copy(&row.cells->arena, value),
                                                        .timestamp = row.time,
                                                        .type = CELL_PUT}};
}

/* Phoenix's signed integers have their top bit flipped. */
static void put_integer(struct catalog_row row, const char *column, int64_t value, size_t size) {
    uint8_t bytes[8];
    store_be64(bytes, (uint64_t)value);
    bytes[8 - size] ^= 0x80;
    put(row, column, (struct bytes){bytes + 8 - size, size});
}

/* `column` and `family` may be NULL. */
static struct catalog_row begin_row(struct forged_cells *cells, const char *schema, const char *table,
                                    const char *column, const char *family, int64_t time) {
    struct buffer key = {};
    const char *const parts[] = {schema, table, column, family};
    for (size_t i = 0; i < COUNT_OF(parts) && parts[i]; i++) {
        buffer_add_byte(&key, 0);
        buffer_add(&key, bytes_of(parts[i]));
    }
    struct catalog_row row = {cells, arena_copy(&cells->arena, buffer_bytes(&key)), time};
    buffer_free(&key);
    put(row, "_0", BYTES("x"));
    return row;
}

static void put_state(struct catalog_row header, char state, int64_t disable_timestamp) {
    put(header, "INDEX_STATE", (struct bytes){(const uint8_t *)&state, 1});
    put_integer(header, "INDEX_DISABLE_TIMESTAMP", disable_timestamp, 8);
    put_integer(header, "ASYNC_REBUILD_TIMESTAMP", state == 'b' ? header.time : 0, 8);
}

/* Returns how many there are. */
static int put_columns(struct forged_cells *cells, const struct forged_table *table, int64_t time) {
    int position = 0;
    int keys = 0;
    int qualifier = FIRST_QUALIFIER;
    for (const struct forged_column *column = table->columns; column->name; column++) {
        struct catalog_row row = begin_row(cells, table->schema, table->name, column->name, column->family, time);
        put_integer(row, "DATA_TYPE", column->type, 4);
        put_integer(row, "NULLABLE", !column->not_null, 4);
        put_integer(row, "ORDINAL_POSITION", ++position, 4);
        put_integer(row, "SORT_ORDER", column->descending ? 1 : 2, 4);
        put_integer(row, column->family ? "COLUMN_QUALIFIER" : "KEY_SEQ", column->family ? qualifier++ : ++keys, 2);
        if (column->text)
            put(row, "COLUMN_DEF", bytes_of(column->text));
        if (column->size)
            put_integer(row, "COLUMN_SIZE", column->size, 4);
    }
    return position;
}

void forge_catalog_table(struct forged_cells *cells, const struct forged_table *table, int64_t time) {
    struct catalog_row header = begin_row(cells, table->schema, table->name, nullptr, nullptr, time);
    put(header, "TABLE_TYPE", table->data_table ? BYTES("i") : BYTES("u"));
    put_integer(header, "TABLE_SEQ_NUM", 0, 8);
    put_integer(header, "COLUMN_COUNT", put_columns(cells, table, time), 4);
    put_integer(header, "ENCODING_SCHEME", 2, 1);
    put_integer(header, "IMMUTABLE_STORAGE_SCHEME", 1, 1);
    put(header, "ROW_KEY_ORDER_OPTIMIZABLE", BYTES("\1"));
    if (table->salt_buckets)
        put_integer(header, "SALT_BUCKETS", table->salt_buckets, 4);
    if (!table->data_table)
        return;
    put(header, "DATA_TABLE_NAME", bytes_of(table->data_table));
    put(header, "INDEX_TYPE", BYTES("\1"));
    put_state(header, 'a', 0);
    struct catalog_row link = begin_row(cells, table->schema, table->data_table, "", table->name, time);
    put(link, "LINK_TYPE", BYTES("\1"));
    put(link, "TABLE_TYPE", BYTES("i"));
}

void forge_index_state(struct forged_cells *cells, const struct forged_table *index, char state,
                       int64_t disable_timestamp, int64_t time) {
    put_state(begin_row(cells, index->schema, index->name, nullptr, nullptr, time), state, disable_timestamp);
}

void forged_cells_free(struct forged_cells *cells) {
    vector_free(&cells->cells);
    arena_free(&cells->arena);
}
