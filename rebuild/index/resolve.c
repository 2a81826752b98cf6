/* Links the catalog's tables to their parents, and works out what they inherit and where they live. */
#include "rebuild/index/model.h"

#include <nettle/base64.h>
#include <strings.h>

#define INDEX_ID_COLUMN "_INDEX_ID"

enum { MAX_VIEW_DEPTH = 200 };

static const char *default_family(const struct table *table) {
    return table->default_family ? table->default_family : "0";
}

static size_t first_column_named(const struct table *table, const char *name) {
    size_t low = 0;
    for (size_t high = table->columns.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(table->columns.items[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* How well a column answers to its name in this family; 0 if not at all. */
static int fitness(const struct table *table, const struct column *column, const char *family) {
    if (family)
        return column->family && !strcmp(column->family, family);
    return !column->family                                  ? 4
           : !strcmp(column->family, "0")                   ? 3
           : !strcmp(column->family, default_family(table)) ? 2
                                                            : 1;
}

const struct column *table_column(const struct table *table, const char *family, const char *name) {
    const struct column *best = nullptr;
    int best_fitness = 0;
    for (; table; table = table->info.is_view ? table->parent : nullptr) {
        for (size_t i = first_column_named(table, name); i < table->columns.count; i++) {
            const struct column *column = &table->columns.items[i];
            if (strcmp(column->name, name) != 0)
                break;
            if (fitness(table, column, family) > best_fitness) {
                best = column;
                best_fitness = fitness(table, column, family);
            }
        }
    }
    return best && !best->excluded ? best : nullptr;
}

int table_key_position(const struct table *table, const char *name) {
    for (size_t i = 0; i < table->key->count; i++)
        if (!strcmp(table->key_columns[i]->name, name))
            return (int)i;
    return NO_POSITION;
}

bool table_has_own_ttl(const struct table *table) {
    static const char *const NONE[] = {"0", "-1", "2147483647", "NONE", "FOREVER"};
    for (size_t i = 0; table->ttl && i < COUNT_OF(NONE); i++)
        if (!strcasecmp(table->ttl, NONE[i]))
            return false;
    return table->ttl != nullptr;
}

static uint64_t hash_name(const char *tenant, struct bytes schema, const char *name) {
    return multimap_hash(multimap_hash(multimap_hash(0, bytes_of(tenant)), schema), bytes_of(name));
}

static struct table *find_table(const struct catalog *catalog, const char *tenant, struct bytes schema,
                                const char *name) {
    vector_each (item, multimap_find(&catalog->tables_by_name, hash_name(tenant, schema, name))) {
        struct table *table = *item;
        if (!strcmp(table->tenant, tenant) && bytes_equal(bytes_of(table->schema), schema) &&
            !strcmp(table->name, name))
            return table;
    }
    return nullptr;
}

/* Links join schema and name with a dot or a colon, which quoted names may hold too. */
static struct table *find_linked(const struct catalog *catalog, const char *tenant, const char *link) {
    for (const char *at = strpbrk(link, ".:"); at; at = strpbrk(at + 1, ".:")) {
        struct bytes schema = {(const uint8_t *)link, (size_t)(at - link)};
        struct table *table = find_table(catalog, tenant, schema, at + 1);
        if (table)
            return table;
    }
    return find_table(catalog, tenant, BYTES(""), link);
}

static struct table *find_parent(struct catalog *catalog, struct table *table) {
    struct table *parent = nullptr;
    const char *name = table->index ? table->index->parent : table->parent_link;
    if (table->index) {
        parent = find_table(catalog, table->tenant, bytes_of(table->schema), name);
        parent = parent ? parent : find_table(catalog, "", bytes_of(table->schema), name);
    } else if (table->info.is_view && name) {
        parent = find_linked(catalog, table->parent_tenant ? table->parent_tenant : "", name);
        parent = parent ? parent : find_linked(catalog, table->tenant, name);
    } else if (table->info.is_view && table->physical_link) {
        name = table->physical_link;
        parent = find_linked(catalog, "", name);
        if (parent == table)
            return nullptr; /* a view that maps an HBase table */
    } else {
        return nullptr;
    }
    if (parent && !parent->index)
        return parent;
    table_flaw(catalog, table, "its parent %s is not in the catalog", name);
    return nullptr;
}

static int compare_ordinals(const void *a, const void *b) {
    return COMPARE((*(const struct column *const *)a)->ordinal, (*(const struct column *const *)b)->ordinal);
}

static void set_key(struct catalog *catalog, struct table *table, const column_list *columns, uint32_t salt_buckets) {
    const struct column **copies = arena_array(&catalog->arena, columns->count, sizeof(const struct column *));
    struct phoenix_field *fields = arena_array(&catalog->arena, columns->count, sizeof *fields);
    for (size_t i = 0; i < columns->count; i++) {
        copies[i] = columns->items[i];
        fields[i] = copies[i]->field;
    }
    struct key_schema *key = arena_new(&catalog->arena, struct key_schema);
    *key = (struct key_schema){fields, columns->count, salt_buckets, table->key->order_optimized};
    table->key = key;
    table->key_columns = copies;
}

/* 4.8 moved an index's id before the tenant, but its upgrade reordered only the columns of tenants' own indexes. */
static void put_id_first(const struct catalog *catalog, const struct table *table, column_list *columns) {
    if (!table->index_id.size || catalog->release < RELEASE_4_8 || columns->count < 2 ||
        strcmp(columns->items[1]->name, INDEX_ID_COLUMN) != 0)
        return;
    const struct column *id = columns->items[1];
    columns->items[1] = columns->items[0];
    columns->items[0] = id;
}

/* A view's key is its parent's, and then any columns of its own. Older releases repeat the parent's in the view. */
static void resolve_key(struct catalog *catalog, struct table *table) {
    struct table *base = table->info.is_view ? table->parent : nullptr;
    size_t inherited = base ? base->key->count : 0;
    column_list columns = {};
    for (size_t i = 0; i < inherited; i++)
        *vector_add(&columns) = base->key_columns[i];
    vector_each (column, &table->columns)
        if (!column->family && !column->excluded && (!base || table_key_position(base, column->name) == NO_POSITION))
            *vector_add(&columns) = column;
    if (columns.count > inherited)
        qsort(columns.items + inherited, columns.count - inherited, sizeof(const struct column *), compare_ordinals);
    put_id_first(catalog, table, &columns);
    if (!columns.count || columns.count > KEY_MAX_FIELDS) {
        table_flaw(catalog, table, "it has %zu key columns, not 1 to %d", columns.count, KEY_MAX_FIELDS);
        columns.count = inherited;
    }
    if (base && columns.count == inherited) {
        table->key = base->key;
        table->key_columns = base->key_columns;
    } else {
        set_key(catalog, table, &columns, (base ? base : table)->key->salt_buckets);
        for (; base; base = base->parent)
            base->extended_by = table;
    }
    vector_free(&columns);
}

static bool decode_base64(struct arena *arena, struct bytes *text) {
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    struct bytes encoded = *text;
    uint8_t *decoded = arena_take(arena, BASE64_DECODE_LENGTH(encoded.size));
    text->data = decoded;
    return base64_decode_update(&decoder, &text->size, decoded, encoded.size, (const char *)encoded.data) && text->size;
}

/* A connection names its tenant by a string, whatever the column's type; by base64 if that is binary. */
static struct bytes tenant_in_key(struct catalog *catalog, struct table *table, struct phoenix_field field) {
    struct bytes name = bytes_of(table->tenant);
    bool binary = field.type->kind == KIND_BINARY;
    if (binary && !decode_base64(&catalog->arena, &name)) {
        table_flaw(catalog, table, "its tenant is not the base64 that a binary column calls for");
        return BYTES("");
    }
    struct buffer literal = {};
    struct buffer value = {};
    struct error error;
    const struct phoenix_type *type = phoenix_type_of(binary ? PHOENIX_VARBINARY : PHOENIX_VARCHAR);
    phoenix_print_value(&literal, (struct phoenix_field){.type = type}, name);
    if (!phoenix_parse_value(&value, field, buffer_bytes(&literal), &error))
        table_flaw(catalog, table, "its tenant %s", error.message);
    struct bytes kept = arena_copy(&catalog->arena, buffer_bytes(&value));
    buffer_free(&literal);
    buffer_free(&value);
    return kept;
}

static void resolve_tenant(struct catalog *catalog, struct table *table) {
    const struct table *root = table->root;
    table->id_position = table->index_id.size ? table_key_position(table, INDEX_ID_COLUMN) : NO_POSITION;
    table->tenant_position = NO_POSITION;
    if (table->index_id.size && (table->id_position == NO_POSITION || table->id_position > root->multi_tenant))
        table_flaw(catalog, table, "its key does not start with its id");
    if (!root->multi_tenant || !root->key->count || table->flaw)
        return;
    table->tenant_position = table->id_position == 0;
    if ((size_t)table->tenant_position >= table->key->count)
        table_flaw(catalog, table, "its key has no tenant column");
    if (*table->tenant)
        table->tenant_value = tenant_in_key(catalog, table, root->key->fields[0]);
}

static const char *hbase_name(struct catalog *catalog, const struct table *table, const char *name) {
    const char *separator = !*table->schema ? "" : table->namespace_mapped ? ":" : ".";
    return arena_printf(&catalog->arena, "%s%s%s", table->schema, separator, name);
}

/* Before 4.8, local indexes had an HBase table of their own. */
static bool lives_with_parent(const struct table *table) {
    bool apart = table->physical_link && strstr(table->physical_link, "_LOCAL_IDX_");
    return table->parent && (table->info.is_view || (table->info.is_local && !apart));
}

static const char *find_hbase_table(struct catalog *catalog, const struct table *table) {
    if (lives_with_parent(table))
        return table->parent->info.hbase_table;
    const char *name = table->physical_link;
    if (!name)
        name = hbase_name(catalog, table, table->physical_name ? table->physical_name : table->name);
    return bytes_start_with(bytes_of(name), BYTES("default:")) ? name + strlen("default:") : name;
}

/* The first family by the order of the columns, in which a view's ancestors come first. */
static const char *first_family(const struct table *table) {
    const char *inherited = table->info.is_view && table->parent ? first_family(table->parent) : nullptr;
    if (inherited)
        return inherited;
    const struct column *first = nullptr;
    vector_each (column, &table->columns)
        if (column->family && !column->excluded && (!first || column->ordinal < first->ordinal))
            first = column;
    return first ? first->family : nullptr;
}

static void resolve_info(struct catalog *catalog, struct table *table) {
    struct table_info *info = &table->info;
    const char *family = first_family(table);
    if (!family)
        family = info->is_local && lives_with_parent(table) && !table->default_family ? "L#0" : default_family(table);
    info->empty_family = bytes_of(family);
    info->empty_qualifier = (info->is_view ? table->root : table)->encoding ? BYTES("\0\0\0\0") : BYTES("_0");
    info->hbase_table = find_hbase_table(catalog, table);
    info->salt_buckets = table->key->salt_buckets;
    info->transactional |= table->root->info.transactional;
    if (info->guide_posts_width < 0 || table->index_id.size || info->is_view)
        info->guide_posts_width = table->root->info.guide_posts_width;
    table->dialect = catalog->release < RELEASE_4_14 ? SINGLE_CELL_BEFORE_4_14 : SINGLE_CELL_CURRENT;
}

/* An index names its columns FAMILY:COLUMN, :KEY_COLUMN or :EXPRESSION. */
static const struct column *find_origin(struct catalog *catalog, const struct table *data, const char *name) {
    const char *colon = strchr(name, ':');
    if (!colon)
        return nullptr;
    if (colon == name) {
        int position = table_key_position(data, colon + 1);
        return position == NO_POSITION ? nullptr : data->key_columns[position];
    }
    struct bytes family = {(const uint8_t *)name, (size_t)(colon - name)};
    return table_column(data, arena_text(&catalog->arena, family), colon + 1);
}

static void resolve_key_order(const struct catalog *catalog, const struct table *table) {
    bool matters = false;
    for (size_t i = 0; i < table->key->count; i++)
        matters |= table->key->fields[i].descending && !table->key->fields[i].type->fixed;
    table->index->key_order_will_change = matters && !table->key->order_optimized && catalog->release >= RELEASE_4_5;
    if (!matters)
        table->index->key_order_time = 0;
}

static void resolve_index(struct catalog *catalog, struct table *table) {
    struct index_info *index = table->index;
    const struct table *parent = table->parent;
    index->index_table = table->info.hbase_table;
    resolve_key_order(catalog, table);
    if (!parent) {
        index->parent_label = name_label(&catalog->arena, table->tenant, table->schema, index->parent);
        index->data_table = hbase_name(catalog, table, index->parent);
        return;
    }
    index->parent_label = parent->info.label;
    index->data_table = parent->info.hbase_table;
    index->on_view = parent->info.is_view;
    index->immutable = table->root->immutable;
    index->where_ignored = table->index_where && index->immutable && !table->info.is_local &&
                           table->single_cell == table->root->single_cell;
    index->data_unlogged = table->root->info.unlogged || parent->info.unlogged;
    index->parent_sequence_number = parent->sequence_number;
    vector_each (column, &table->columns)
        column->origin = find_origin(catalog, parent, column->name);
}

static void gather_cell_columns(struct table *table) {
    struct table *holder = table;
    while (holder->info.is_view && holder->parent)
        holder = holder->parent;
    vector_each (column, &table->columns)
        if (column->family && !column->excluded &&
            (holder == table || !table_column(table->parent, column->family, column->name)))
            *vector_add(&holder->cell_columns) = column;
}

static int depth_of(const struct table *table) {
    int depth = 0;
    for (; table; table = table->parent)
        depth++;
    return depth;
}

static void resolve(struct catalog *catalog, struct table *table, int depth) {
    if (table->progress != UNRESOLVED)
        return;
    table->progress = RESOLVING;
    struct table *parent = find_parent(catalog, table);
    if (parent && depth < MAX_VIEW_DEPTH)
        resolve(catalog, parent, depth + 1);
    if (parent && (parent->progress != RESOLVED || depth_of(parent) > MAX_VIEW_DEPTH)) {
        table_flaw(catalog, table, "its ancestors form a circle, or are more than %d", MAX_VIEW_DEPTH);
        parent = nullptr;
    }
    table->parent = parent;
    table->root = parent ? parent->root : table;
    if (table->info.is_view && table_has_own_ttl(table))
        for (; parent; parent = parent->parent)
            parent->expiring_view = table;
    resolve_key(catalog, table);
    resolve_tenant(catalog, table);
    resolve_info(catalog, table);
    home_admit(catalog, table);
    if (table->index)
        resolve_index(catalog, table);
    gather_cell_columns(table);
    table->progress = RESOLVED;
}

/* A write maintains the indexes that the client has cached with the table or view that it goes through, and a view
 * follows its parent's UPDATE_CACHE_FREQUENCY whatever its own row says (ViewUtil.addDerivedColumnsFromParent). */
static void resolve_caching(const struct catalog *catalog) {
    const int64_t longest = INT64_C(1) << 52; /* for NEVER; any reader of JSON takes it exactly */
    vector_each (table, &catalog->tables)
        for (struct table *above = *table; above && !(*table)->index; above = above->parent)
            above->cache_ms_below = MAX(above->cache_ms_below, (*table)->cache_ms);
    vector_each (table, &catalog->tables) {
        if (!(*table)->index || !(*table)->parent)
            continue;
        int64_t cache_ms = (*table)->parent->cache_ms_below;
        for (const struct table *above = (*table)->parent; above; above = above->parent)
            cache_ms = MAX(cache_ms, above->cache_ms);
        (*table)->index->cache_ms = MIN(cache_ms, longest);
    }
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const struct column *)a)->name, ((const struct column *)b)->name);
}

static int compare_cell_columns(const void *a, const void *b) {
    const struct column *left = *(const struct column *const *)a;
    const struct column *right = *(const struct column *const *)b;
    int order = strcmp(left->family, right->family);
    order = order ? order : bytes_compare(left->qualifier, right->qualifier);
    return order ? order : COMPARE(left->field.type->id, right->field.type->id);
}

static int compare_labels(const void *a, const void *b) {
    return strcmp((*(const struct index_info *const *)a)->label, (*(const struct index_info *const *)b)->label);
}

void catalog_finish(struct catalog *catalog) {
    if (!catalog->release)
        catalog->release = RELEASE_LATEST;
    /* HBase came to run on a Java after 17 only with 2.6.8, in the time of Phoenix 5.3. */
    if (catalog->jdk == JDK_EITHER && catalog->release < RELEASE_5_3)
        catalog->jdk = JDK_BEFORE_19;
    vector_each (item, &catalog->tables) {
        struct table *table = *item;
        vector_sort(&table->columns, compare_names);
        multimap_add(&catalog->tables_by_name, hash_name(table->tenant, bytes_of(table->schema), table->name), table);
    }
    vector_each (table, &catalog->tables)
        resolve(catalog, *table, 0);
    resolve_caching(catalog);
    vector_each (table, &catalog->tables)
        vector_sort(&(*table)->cell_columns, compare_cell_columns);
    vector_each (home, &catalog->homes)
        home_find_rivals(*home);
    vector_sort(&catalog->indexes, compare_labels);
}
