/* Reads the rows of SYSTEM.CATALOG. A key is tenant, schema, table, column and family, joined by 00:
 *
 *     header      has no column or family, and comes first
 *     column      has a column; and a family, unless the column is in the key
 *     link        has a LINK_TYPE, and its target in place of the family
 */
#include "rebuild/index/model.h"

enum { LINK_PHYSICAL = 2, LINK_PARENT = 3, LINK_EXCLUDED = 5, LINK_TRANSFORMING = 7 };
enum { TYPE_LOCAL = 2, TYPE_UNCOVERED = 3, SORT_DESCENDING = 1, STORAGE_SINGLE_CELL = 2 };
enum { TENANT, SCHEMA, TABLE, COLUMN, FAMILY, KEY_PARTS };

struct reading {
    struct catalog *catalog;
    struct table *table;
    const struct row *row;
    struct bytes key[KEY_PARTS];
};

void catalog_assume_utc(struct catalog *catalog) {
    catalog->servers_in_utc = true;
}

void catalog_assume_java(struct catalog *catalog, int release) {
    catalog->jdk = release < 19 ? JDK_BEFORE_19 : JDK_FROM_19;
}

struct catalog *catalog_new(void) {
    struct catalog *catalog = memory_new(struct catalog);
    catalog->jdk = JDK_EITHER;
    return catalog;
}

void catalog_free(struct catalog *catalog) {
    if (!catalog)
        return;
    vector_each (table, &catalog->tables) {
        vector_free(&(*table)->columns);
        vector_free(&(*table)->cell_columns);
    }
    vector_each (home, &catalog->homes)
        home_free(*home);
    vector_free(&catalog->tables);
    vector_free(&catalog->homes);
    vector_free(&catalog->indexes);
    multimap_free(&catalog->tables_by_name);
    multimap_free(&catalog->homes_by_name);
    multimap_free(&catalog->groups_by_table);
    arena_free(&catalog->arena);
    free(catalog);
}

const index_list *catalog_indexes(const struct catalog *catalog) {
    return &catalog->indexes;
}

/* NULL if the column is absent or NULL. */
static const struct cell *find_cell(const struct reading *in, const char *name) {
    struct bytes qualifier = bytes_of(name);
    vector_each (cell, &in->row->cells)
        if (bytes_equal(cell->qualifier, qualifier) && cell->value.size)
            return cell;
    return nullptr;
}

static uint8_t read_byte(const struct reading *in, const char *name) {
    const struct cell *cell = find_cell(in, name);
    return cell ? cell->value.data[0] : 0;
}

static int64_t read_number(const struct reading *in, const char *name, int type_id, int64_t fallback) {
    const struct phoenix_type *type = phoenix_type_of(type_id);
    const struct cell *cell = find_cell(in, name);
    if (cell && cell->value.size >= type->width)
        return phoenix_load_integer(type, cell->value.data);
    if (cell)
        table_flaw(in->catalog, in->table, "its %s is too short", name);
    return fallback;
}

static int read_integer(const struct reading *in, const char *name, int fallback) {
    return (int)read_number(in, name, PHOENIX_INTEGER, fallback);
}

static const char *read_text(const struct reading *in, const char *name) {
    const struct cell *cell = find_cell(in, name);
    if (cell && memchr(cell->value.data, 0, cell->value.size))
        table_flaw(in->catalog, in->table, "its %s holds a zero byte", name);
    return cell ? arena_text(&in->catalog->arena, cell->value) : nullptr;
}

/* The cell has a stray byte after the id. */
static struct bytes read_index_id(const struct reading *in) {
    const struct cell *cell = find_cell(in, "VIEW_INDEX_ID");
    size_t width = read_integer(in, "VIEW_INDEX_ID_DATA_TYPE", PHOENIX_SMALLINT) == PHOENIX_BIGINT ? 8 : 2;
    if (!cell)
        return BYTES("");
    if (cell->value.size < width)
        table_flaw(in->catalog, in->table, "its VIEW_INDEX_ID is too short");
    return arena_copy(&in->catalog->arena, (struct bytes){cell->value.data, MIN(width, cell->value.size)});
}

static void read_index_header(const struct reading *in) {
    struct table *table = in->table;
    struct index_definition *definition = arena_new(&in->catalog->arena, struct index_definition);
    definition->table = table;
    const char *parent = read_text(in, "DATA_TABLE_NAME");
    const struct cell *state = find_cell(in, "INDEX_STATE");
    const struct cell *order = find_cell(in, "ROW_KEY_ORDER_OPTIMIZABLE");
    const struct cell *rebuild = find_cell(in, "ASYNC_REBUILD_TIMESTAMP");
    bool rebuilding = rebuild && read_number(in, "ASYNC_REBUILD_TIMESTAMP", PHOENIX_BIGINT, 0);
    uint8_t type = read_byte(in, "INDEX_TYPE");
    if (type > TYPE_UNCOVERED)
        table_flaw(in->catalog, table, "its INDEX_TYPE, %d, is unknown", type);
    table->index = arena_new(&in->catalog->arena, struct index_info);
    *table->index = (struct index_info){
        .tenant = table->tenant,
        .schema = table->schema,
        .name = table->name,
        .parent = parent ? parent : "",
        .label = table->info.label,
        .kind = type == TYPE_LOCAL       ? INDEX_LOCAL
                : type == TYPE_UNCOVERED ? INDEX_UNCOVERED
                                         : INDEX_GLOBAL,
        .index_unlogged = table->info.unlogged,
        .state = (char)(state ? state->value.data[0] : 'a'),
        .state_time = state ? state->timestamp : 0,
        .disable_timestamp = read_number(in, "INDEX_DISABLE_TIMESTAMP", PHOENIX_BIGINT, 0),
        .create_time = INT64_MAX,
        .async_rebuild_time = rebuilding ? rebuild->timestamp : 0,
        .sequence_number = table->sequence_number,
        .key_order_time = order ? order->timestamp : 0,
        .definition = definition,
    };
    table->info.is_local = type == TYPE_LOCAL;
    table->index_id = read_index_id(in);
    table->index_where = read_text(in, "INDEX_WHERE");
    table->eventual = read_byte(in, "INDEX_CONSISTENCY") == 'e';
    *vector_add(&in->catalog->indexes) = table->index;
}

static void read_layout(const struct reading *in) {
    struct table *table = in->table;
    int buckets = read_integer(in, "SALT_BUCKETS", 0);
    int64_t storage = read_number(in, "IMMUTABLE_STORAGE_SCHEME", PHOENIX_TINYINT, 1);
    if (buckets < 0 || buckets > SALT_MAX_BUCKETS)
        table_flaw(in->catalog, table, "it has %d salt buckets", buckets);
    if (storage > STORAGE_SINGLE_CELL)
        table_flaw(in->catalog, table, "its IMMUTABLE_STORAGE_SCHEME is unknown");
    struct key_schema *key = arena_new(&in->catalog->arena, struct key_schema);
    key->salt_buckets = table->flaw || table->info.is_local ? 0 : (uint32_t)buckets;
    key->order_optimized = read_byte(in, "ROW_KEY_ORDER_OPTIMIZABLE");
    table->key = key;
    table->single_cell = storage == STORAGE_SINGLE_CELL;
    table->encoding = (int)read_number(in, "ENCODING_SCHEME", PHOENIX_TINYINT, 0);
    table->multi_tenant = read_byte(in, "MULTI_TENANT");
    table->namespace_mapped = read_byte(in, "IS_NAMESPACE_MAPPED");
    table->physical_name = read_text(in, "PHYSICAL_TABLE_NAME");
    table->default_family = read_text(in, "DEFAULT_COLUMN_FAMILY");
}

static void read_header(struct reading *in) {
    struct arena *arena = &in->catalog->arena;
    struct table *table = in->table = arena_new(arena, struct table);
    *vector_add(&in->catalog->tables) = table;
    table->tenant = arena_text(arena, in->key[TENANT]);
    table->schema = arena_text(arena, in->key[SCHEMA]);
    table->name = arena_text(arena, in->key[TABLE]);
    table->type = (char)read_byte(in, "TABLE_TYPE");
    table->info = (struct table_info){
        .label = name_label(arena, table->tenant, table->schema, table->name),
        .is_index = table->type == 'i',
        .is_view = table->type == 'v',
        .transactional = read_byte(in, "TRANSACTIONAL") || read_number(in, "TRANSACTION_PROVIDER", PHOENIX_TINYINT, 0),
        .guide_posts_width = read_number(in, "GUIDE_POSTS_WIDTH", PHOENIX_BIGINT, -1),
    };
    table->sequence_number = read_number(in, "TABLE_SEQ_NUM", PHOENIX_BIGINT, 0);
    table->view_statement = read_text(in, "VIEW_STATEMENT");
    table->immutable = read_byte(in, "IMMUTABLE_ROWS");
    table->info.unlogged = read_byte(in, "DISABLE_WAL");
    table->ttl = read_text(in, "TTL");
    if (!table->ttl && read_number(in, "PHOENIX_TTL", PHOENIX_BIGINT, 0))
        table->ttl = "PHOENIX_TTL";
    table->relaxed_ttl = find_cell(in, "IS_STRICT_TTL") && !read_byte(in, "IS_STRICT_TTL");
    table->cache_ms = read_number(in, "UPDATE_CACHE_FREQUENCY", PHOENIX_BIGINT, 0);
    if (table->info.is_index)
        read_index_header(in);
    read_layout(in);
}

/* A view's own column and the mark that drops an inherited one share a row, and the newer counts. */
static bool is_excluded(const struct reading *in) {
    const struct cell *link = find_cell(in, "LINK_TYPE");
    const struct cell *type = find_cell(in, "DATA_TYPE");
    return link && link->value.data[0] == LINK_EXCLUDED && (!type || type->timestamp <= link->timestamp);
}

static struct phoenix_field read_field(const struct reading *in, const struct column *column) {
    int id = read_integer(in, "DATA_TYPE", PHOENIX_VARBINARY);
    struct phoenix_field field = {
        .type = phoenix_type_of(id == PHOENIX_BINARY && column->size < 0 ? PHOENIX_VARBINARY : id),
        .size = (uint32_t)MAX(column->size, 0),
        .descending = read_integer(in, "SORT_ORDER", 0) == SORT_DESCENDING,
    };
    if (!field.type || (field.type->fixed && !phoenix_field_width(field) && !column->family && !in->table->index)) {
        table_flaw(in->catalog, in->table, "its column %s has an unknown type or width (DATA_TYPE %d)", column->name,
                   id);
        field.type = phoenix_type_of(PHOENIX_VARBINARY);
    }
    return field;
}

static void read_column(const struct reading *in) {
    struct arena *arena = &in->catalog->arena;
    const struct cell *qualifier = find_cell(in, "COLUMN_QUALIFIER");
    struct column column = {
        .name = arena_text(arena, in->key[COLUMN]),
        .family = in->key[FAMILY].size ? arena_text(arena, in->key[FAMILY]) : nullptr,
        .size = read_integer(in, "COLUMN_SIZE", -1),
        .scale = read_integer(in, "DECIMAL_DIGITS", -1),
        .ordinal = read_integer(in, "ORDINAL_POSITION", NO_POSITION),
        .excluded = is_excluded(in),
        .definition = read_text(in, "COLUMN_DEF"),
    };
    column.qualifier = qualifier ? arena_copy(arena, qualifier->value) : bytes_of(column.name);
    column.field = read_field(in, &column);
    column.nullable = read_integer(in, "NULLABLE", 1) && (column.family || !column.field.type->fixed);
    if (!column.excluded && column.ordinal == NO_POSITION)
        table_flaw(in->catalog, in->table, "its column %s has no ORDINAL_POSITION", column.name);
    *vector_add(&in->table->columns) = column;
}

static void read_link(const struct reading *in) {
    uint8_t type = read_byte(in, "LINK_TYPE");
    if (type == LINK_PHYSICAL) {
        in->table->physical_link = arena_text(&in->catalog->arena, in->key[FAMILY]);
    } else if (type == LINK_PARENT) {
        in->table->parent_link = arena_text(&in->catalog->arena, in->key[FAMILY]);
        in->table->parent_tenant = read_text(in, "PARENT_TENANT_ID");
    } else if (type == LINK_TRANSFORMING) {
        in->table->transformed = true; /* the link outlives the transform */
    }
}

static void split_key(struct bytes key, struct bytes *parts) {
    for (int i = 0; i < KEY_PARTS; i++) {
        const uint8_t *end = key.size && i < FAMILY ? memchr(key.data, 0, key.size) : nullptr;
        parts[i] = (struct bytes){key.data, end ? (size_t)(end - key.data) : key.size};
        key = bytes_after(key, parts[i].size + (end != nullptr));
    }
}

static bool is_row_of(const struct reading *in, const char *tenant, const char *schema, const char *name) {
    return bytes_equal(in->key[TABLE], bytes_of(name)) && bytes_equal(in->key[TENANT], bytes_of(tenant)) &&
           bytes_equal(in->key[SCHEMA], bytes_of(schema));
}

static void note_times(const struct reading *in) {
    bool defines_catalog = is_row_of(in, "", "SYSTEM", "CATALOG");
    vector_each (cell, &in->row->cells) {
        if (in->table->index)
            in->table->index->create_time = MIN(in->table->index->create_time, cell->timestamp);
        if (defines_catalog && cell->timestamp < RELEASE_LATEST && cell->timestamp > in->catalog->release)
            in->catalog->release = (int)cell->timestamp;
    }
}

/* A bad row spoils only the indexes that need it. */
bool catalog_add_row(struct catalog *catalog, const struct row *row, struct error *) {
    struct reading in = {.catalog = catalog, .table = catalog->open_table, .row = row};
    split_key(row->key, in.key);
    bool is_open = in.table && is_row_of(&in, in.table->tenant, in.table->schema, in.table->name);
    if (!is_open) {
        /* Like Phoenix, pass over what a drop has left behind without a header. */
        if (in.key[COLUMN].size || in.key[FAMILY].size || !find_cell(&in, "TABLE_TYPE"))
            return true;
        read_header(&in);
        catalog->open_table = in.table;
    } else if (!in.key[COLUMN].size) {
        read_link(&in);
    } else if (find_cell(&in, "DATA_TYPE") || is_excluded(&in)) {
        read_column(&in);
    }
    note_times(&in);
    return true;
}
