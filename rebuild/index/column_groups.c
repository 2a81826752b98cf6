/* CoveredColumnIndexCodec, which indexes plain HBase tables by groups of columns that the table's descriptor lists.
 * Each group gives a data row one index row, unless all its values are empty:
 *
 *     key    the values, the data row key, an int32 length for each value, and their int32 count
 *     cells  an empty one for each value, whose qualifier is its int32 position and then FAMILY:QUALIFIER
 *
 * A column without a qualifier stands for each cell of its family. Groups may share an index table. */
#include "rebuild/index/compiled.h"

#define GROUP_COUNT "hbase.index.covered..groups.count"
#define GROUP "hbase.index.covered.group."

enum { MAX_COUNT = 1000 }; /* of groups, and of columns in one */

struct group_column {
    struct bytes family, qualifier;
    struct bytes label;
};

struct group {
    struct group_column *items;
    size_t count;
    const struct group *next;
};

/* The groups of one index table. */
struct column_groups {
    struct index_info info;
    const struct group *first;
    const char *flaw;
};

static const struct bytes FAMILY = {(const uint8_t *)"INDEXED_COLUMNS", sizeof "INDEXED_COLUMNS" - 1};

/* ---- Reading the descriptor ---- */

struct parameters {
    struct catalog *catalog;
    const struct table_descriptor *table;
    struct multimap by_name; /* of struct setting */
};

static char *without_spaces(char *text) {
    text += strspn(text, " ");
    for (size_t size = strlen(text); size && text[size - 1] == ' '; size--)
        text[size - 1] = 0;
    return text;
}

/* A coprocessor's text ends in |KEY=VALUE,KEY=VALUE. */
static void read_parameters(struct parameters *parameters, const char *coprocessor) {
    struct arena *arena = &parameters->catalog->arena;
    char *rest = arena_text(arena, bytes_of(coprocessor));
    for (int field = 0; field < 3; field++)
        strsep(&rest, "|");
    for (char *value; (value = strsep(&rest, ","));) {
        char *name = strsep(&value, "=");
        if (!value)
            continue;
        struct setting *setting = arena_new(arena, struct setting);
        *setting = (struct setting){without_spaces(name), without_spaces(value)};
        multimap_add(&parameters->by_name, multimap_hash(0, bytes_of(setting->name)), setting);
    }
}

/* The coprocessor also sees the table's own settings. "" if absent. */
static const char *parameter(const struct parameters *parameters, const char *name) {
    vector_each (item, multimap_find(&parameters->by_name, multimap_hash(0, bytes_of(name)))) {
        const struct setting *setting = *item;
        if (!strcmp(setting->name, name))
            return setting->value;
    }
    const char *value = settings_find(parameters->table->settings, name);
    return value ? value : "";
}

static struct column_groups *groups_in(const struct parameters *parameters, const char *index_table) {
    struct catalog *catalog = parameters->catalog;
    if (bytes_start_with(bytes_of(index_table), BYTES("default:")))
        index_table += strlen("default:");
    uint64_t hash = multimap_hash(0, bytes_of(index_table));
    vector_each (item, multimap_find(&catalog->groups_by_table, hash)) {
        struct column_groups *groups = *item;
        if (!strcmp(groups->info.index_table, index_table))
            return groups;
    }
    struct column_groups *groups = arena_new(&catalog->arena, struct column_groups);
    struct index_definition *definition = arena_new(&catalog->arena, struct index_definition);
    const char *name = arena_text(&catalog->arena, bytes_of(index_table));
    const char *data = arena_text(&catalog->arena, bytes_of(parameters->table->name));
    const char *durability = settings_find(parameters->table->settings, "DURABILITY");
    definition->groups = groups;
    groups->info = (struct index_info){
        .tenant = "",
        .schema = "",
        .name = name,
        .parent = data,
        .label = name,
        .parent_label = data,
        .data_table = data,
        .index_table = name,
        .kind = INDEX_COLUMN_GROUPS,
        .data_unlogged = durability && !strcmp(durability, "SKIP_WAL"),
        .definition = definition,
    };
    multimap_add(&catalog->groups_by_table, hash, groups);
    *vector_add(&catalog->indexes) = &groups->info;
    return groups;
}

static void add_group(const struct parameters *parameters, long number) {
    struct arena *arena = &parameters->catalog->arena;
    const char *prefix = arena_printf(arena, GROUP "%ld", number);
    struct column_groups *groups =
        groups_in(parameters, parameter(parameters, arena_printf(arena, "%s.table", prefix)));
    long count = strtol(parameter(parameters, arena_printf(arena, "%s.columns.count", prefix)), nullptr, 10);
    if (strcmp(groups->info.data_table, parameters->table->name) != 0)
        groups->flaw = arena_printf(arena, "%s writes its column groups there too", parameters->table->name);
    if (!*groups->info.index_table || !strcmp(groups->info.index_table, parameters->table->name) || count < 1 ||
        count > MAX_COUNT) {
        groups->flaw = arena_printf(arena, "%s needs an index table of its own and 1 to %d columns", prefix, MAX_COUNT);
        return;
    }
    struct group *group = arena_new(arena, struct group);
    *group = (struct group){arena_array(arena, (size_t)count, sizeof *group->items), 0, groups->first};
    groups->first = group;
    for (long i = 0; i < count; i++) {
        const char *label =
            arena_text(arena, bytes_of(parameter(parameters, arena_printf(arena, "%s.columns.%ld", prefix, i))));
        const char *colon = strchr(label, ':');
        if (!colon) {
            groups->flaw = arena_printf(arena, "%s.columns.%ld is not FAMILY:QUALIFIER", prefix, i);
            return;
        }
        group->items[group->count++] = (struct group_column){
            {(const uint8_t *)label, (size_t)(colon - label)}, bytes_of(colon + 1), bytes_of(label)};
    }
}

bool catalog_add_descriptor(struct catalog *catalog, const struct table_descriptor *table, struct error *error) {
    const char *coprocessor = descriptor_coprocessor(table, "org.apache.phoenix.hbase.index.Indexer");
    if (!coprocessor)
        coprocessor = descriptor_coprocessor(table, "org.apache.hbase.index.Indexer");
    if (!coprocessor)
        return true;
    struct parameters parameters = {.catalog = catalog, .table = table};
    read_parameters(&parameters, coprocessor);
    const char *codec = strrchr(parameter(&parameters, "org.apache.hadoop.hbase.index.codec.class"), '.');
    bool ours = codec && !strcmp(codec, ".CoveredColumnIndexCodec");
    long count = ours ? strtol(parameter(&parameters, GROUP_COUNT), nullptr, 10) : 0;
    for (long i = 0; i < count && count <= MAX_COUNT; i++)
        add_group(&parameters, i);
    multimap_free(&parameters.by_name);
    return count <= MAX_COUNT ||
           fail(error, STATUS_REFUSED, "%s has %ld column groups; the limit is %d", table->name, count, MAX_COUNT);
}

/* ---- The codec ---- */

/* While the key is being built, the cell's value holds the data's. */
static void add_entry(struct maintainer_worker *worker, const struct group_column *column, struct bytes value,
                      struct row_room *room) {
    struct bytes qualifier = {nullptr, 4 + column->label.size};
    uint8_t *bytes = arena_take(&worker->scratch.arena, qualifier.size);
    store_be32(bytes, (uint32_t)room->cells.count);
    bytes_copy(bytes + 4, column->label);
    qualifier.data = bytes;
    buffer_add(&room->key, value);
    *vector_add(&room->cells) = (struct index_cell){.qualifier = qualifier, .value = value};
}

static void add_column(struct maintainer_worker *worker, const struct group_column *column, struct row_room *room) {
    const struct row *row = worker->row;
    size_t first = row_seek(row, column->family, column->qualifier);
    size_t at = first;
    for (; at < row->cells.count; at++) {
        const struct cell *cell = &row->cells.items[at];
        if (!bytes_equal(cell->family, column->family) ||
            (column->qualifier.size && !bytes_equal(cell->qualifier, column->qualifier)))
            break;
        add_entry(worker, column, cell->value, room);
    }
    if (at == first)
        add_entry(worker, column, BYTES(""), room);
}

static int compare_qualifiers(const void *a, const void *b) {
    return bytes_compare(((const struct index_cell *)a)->qualifier, ((const struct index_cell *)b)->qualifier);
}

/* Two groups with equal values make the same key, and then share a row. */
static bool merge_with_earlier(struct maintainer_worker *worker, size_t first, const struct row_room *room) {
    for (size_t i = first; i < worker->result.rows.count; i++) {
        struct index_row *row = &worker->result.rows.items[i];
        struct row_room *earlier = &worker->rooms.items[i];
        if (!bytes_equal(row->key, buffer_bytes(&room->key)))
            continue;
        vector_each (cell, &room->cells)
            if (!bsearch(cell, earlier->cells.items, row->cell_count, sizeof *cell, compare_qualifiers))
                *vector_add(&earlier->cells) = *cell;
        vector_sort(&earlier->cells, compare_qualifiers);
        row->cells = earlier->cells.items;
        row->cell_count = earlier->cells.count;
        return true;
    }
    return false;
}

static void apply(struct maintainer_worker *worker, const struct compiled_index *index) {
    size_t first = worker->result.rows.count;
    for (const struct group *group = index->shape.info->definition->groups->first; group; group = group->next) {
        struct row_room *room = worker_room(worker);
        vector_each (column, group)
            add_column(worker, column, room);
        if (!room->key.size)
            continue;
        buffer_add(&room->key, worker->row->key);
        vector_each (cell, &room->cells) {
            buffer_add_be32(&room->key, (uint32_t)cell->value.size);
            cell->value.size = 0;
        }
        buffer_add_be32(&room->key, (uint32_t)room->cells.count);
        if (!merge_with_earlier(worker, first, room))
            worker_emit(worker, index, room);
    }
}

/* Finds the lengths and the data row key. */
static bool split_key(struct bytes key, struct bytes *lengths, struct bytes *row) {
    uint64_t count = key.size < 4 ? 0 : load_be32(key.data + key.size - 4);
    if (!count || 4 * count + 4 > key.size)
        return false;
    size_t end = key.size - 4 - 4 * count;
    uint64_t start = 0;
    *lengths = (struct bytes){key.data + end, 4 * count};
    for (size_t at = 0; at < lengths->size; at += 4)
        start += load_be32(lengths->data + at);
    if (start >= end)
        return false;
    *row = (struct bytes){key.data + start, end - start};
    return true;
}

static bool data_key(const struct compiled_index *, struct bytes key, struct buffer *result) {
    struct bytes lengths;
    struct bytes row;
    if (!split_key(key, &lengths, &row))
        return false;
    buffer_add(result, row);
    return true;
}

static bool describe_values(const struct compiled_index *, struct bytes key, struct buffer *text) {
    const struct phoenix_field field = {.type = phoenix_type_of(PHOENIX_VARCHAR)};
    struct bytes lengths;
    struct bytes row;
    if (!split_key(key, &lengths, &row))
        return false;
    for (size_t at = 0; at < lengths.size; at += 4) {
        struct bytes value = {key.data, load_be32(lengths.data + at)};
        phoenix_print_value(text, field, value);
        buffer_add(text, BYTES(", "));
        key = bytes_after(key, value.size);
    }
    buffer_add(text, BYTES("ROW="));
    phoenix_print_value(text, field, row);
    return true;
}

static bool describe_entry(const struct compiled_index *, const struct cell *cell, struct buffer *text) {
    if (cell->qualifier.size <= 4 || cell->value.size)
        return false;
    buffer_add_escaped(text, bytes_after(cell->qualifier, 4));
    return true;
}

bool compile_column_groups(struct compiled_index *index, struct error *error) {
    static const struct codec CODEC = {apply, data_key, describe_values, describe_entry};
    const char *flaw = index->shape.info->definition->groups->flaw;
    index->codec = &CODEC;
    index->shape.families.items = &FAMILY;
    index->shape.families.count = 1;
    return !flaw || fail(error, STATUS_REFUSED, "its column groups cannot be used: %s", flaw);
}
