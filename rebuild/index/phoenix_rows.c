/* Phoenix's own codec: the index row that IndexMaintainer builds from a data row. This is the hottest path of all. */
#include "rebuild/index/compiled.h"

#define HOT [[gnu::always_inline]] static inline

[[gnu::noinline]] static const struct cell *search_cell(struct maintainer_worker *worker,
                                                        const struct column_source *source) {
    const struct cell *cell = row_find(worker->row, source->family, source->qualifier);
    if (cell)
        worker->hints[source->hint] = (uint32_t)(cell - worker->row->cells.items);
    return cell;
}

/* Neighbouring rows mostly have the same columns, so look first where the cell was last time. */
HOT const struct cell *find_cell(struct maintainer_worker *worker, const struct column_source *source) {
    const struct row *row = worker->row;
    size_t at = worker->hints[source->hint];
    return at < row->cells.count && cell_is_in(&row->cells.items[at], source->family, source->qualifier)
               ? &row->cells.items[at]
               : search_cell(worker, source);
}

static struct sql_input read_packed(struct maintainer_worker *worker, const struct column_source *source,
                                    struct bytes cell) {
    struct element element;
    if (!single_cell_element(cell, source->position, source->dialect, &element))
        worker->fault = "a cell that should hold all columns of its family is malformed";
    return (struct sql_input){.bytes = element.present ? element.bytes : source->fallback, .present = element.present};
}

/* The key has been split. */
HOT struct sql_input read_source(struct maintainer_worker *worker, const struct column_source *source) {
    if (source->storage == SQL_IN_KEY) {
        struct bytes value = worker->key_values[source->position];
        return (struct sql_input){.bytes = value, .present = value.data != nullptr};
    }
    const struct cell *cell = find_cell(worker, source);
    if (!cell)
        return (struct sql_input){.bytes = source->fallback, .no_cell = true};
    if (source->storage == SQL_IN_SINGLE_CELL)
        return read_packed(worker, source, cell->value);
    return (struct sql_input){.bytes = cell->value, .present = true};
}

static inline void split_key(struct maintainer_worker *worker, const struct key_schema *key) {
    if (worker->split_by != key)
        row_key_split(key, worker->row->key, key->count, worker->key_values);
    worker->split_by = key;
}

uint64_t worker_hash_columns(struct maintainer_worker *worker, const struct key_schema *key,
                             struct source_list columns) {
    split_key(worker, key);
    uint64_t hash = 0;
    vector_each (column, &columns)
        hash = multimap_hash(hash, read_source(worker, column).bytes);
    return hash;
}

static struct sql_input read_timestamp(struct maintainer_worker *worker, const struct column_source *source) {
    const struct cell *cell = find_cell(worker, source);
    const struct phoenix_type *date = phoenix_type_of(PHOENIX_DATE);
    uint8_t *bytes = arena_take(&worker->scratch.arena, date->width);
    phoenix_store_integer(date, bytes, cell ? cell->timestamp : 0);
    if (!cell)
        worker->fault = "the row lacks the empty cell that PHOENIX_ROW_TIMESTAMP() reads";
    return (struct sql_input){.bytes = {bytes, date->width}, .present = true};
}

static const struct sql_input *read_inputs(struct maintainer_worker *worker, const struct bound_sql *sql) {
    vector_reserve(&worker->inputs, sql->sources.count);
    for (size_t slot = 0; slot < sql->sources.count; slot++) {
        const struct column_source *source = &sql->sources.items[slot];
        worker->inputs.items[slot] =
            source->is_timestamp ? read_timestamp(worker, source) : read_source(worker, source);
    }
    return worker->inputs.items;
}

static void note_fault(struct maintainer_worker *worker, const char *fault) {
    if (fault)
        worker->fault = fault;
}

static bool passes(struct maintainer_worker *worker, const struct bound_sql *filter) {
    bool matches = false;
    note_fault(worker, sql_matches(filter->expression, read_inputs(worker, filter), &worker->scratch, &matches));
    return matches;
}

static bool is_in_data_families(const struct row *row, const struct compiled_index *index) {
    vector_each (cell, &row->cells)
        vector_each (family, &index->data_families)
            if (bytes_equal(cell->family, *family))
                return true;
    return false;
}

static inline bool is_indexed(struct maintainer_worker *worker, const struct compiled_index *index) {
    if (index->data_families.count && !is_in_data_families(worker->row, index))
        return false;
    vector_each (condition, &index->conditions)
        if (!bytes_equal(read_source(worker, &condition->source).bytes, condition->value))
            return false;
    return (!index->view_filter.expression || passes(worker, &index->view_filter)) &&
           (!index->index_filter.expression || passes(worker, &index->index_filter));
}

static struct bytes evaluate(struct maintainer_worker *worker, const struct bound_sql *sql, struct bytes previous) {
    const char *fault = sql_evaluate(sql->expression, read_inputs(worker, sql), &worker->scratch, &previous);
    note_fault(worker, fault);
    return fault ? BYTES("") : previous;
}

/* The result is ascending, even if the value is not. */
static inline struct bytes to_decimal(struct maintainer_worker *worker, const struct key_part *part, struct bytes value,
                                      uint8_t *room) {
    uint8_t ascending[DECIMAL_MAX_SIZE];
    if (part->from_descending) {
        value.size = MIN(value.size, sizeof ascending);
        phoenix_invert(ascending, value);
        value.data = ascending;
    }
    size_t size = phoenix_convert_to_decimal(room, part->to_decimal, value, part->jdk);
    if (!size)
        worker->fault = phoenix_convert_to_decimal(room, part->to_decimal, value, JDK_BEFORE_19)
                            ? DEPENDS_ON_JDK
                            : "an indexed value is NaN, is infinite, or is not of its column's type";
    return (struct bytes){room, size};
}

/* Phoenix trims one separator for each variable-width field that ends the key, without asking whose bytes they are. */
static inline void trim_key(const struct compiled_index *index, struct buffer *key) {
    size_t floor = key->size - MIN(key->size, index->trim_bytes);
    for (size_t i = 0; i < index->trim_count && key->size > floor; i++) {
        struct bytes separator = index->trimmed[i];
        if (key->size < separator.size ||
            !bytes_equal((struct bytes){key->data + key->size - separator.size, separator.size}, separator))
            return;
        key->size -= separator.size;
    }
}

static inline void start_key(const struct compiled_index *index, struct key_range region, struct buffer *key) {
    if (index->table->info.is_local) {
        size_t size = region_prefix_size(region);
        bytes_copy(memset(buffer_extend(key, size), 0, size), region.from);
    } else if (index->key.salt_buckets) {
        buffer_add_byte(key, 0);
    }
}

static inline void build_key(struct maintainer_worker *worker, const struct compiled_index *index, struct buffer *key) {
    uint8_t decimal[DECIMAL_MAX_SIZE];
    struct bytes previous = worker->key_values[index->data_key->count - 1]; /* see sql_evaluate */
    start_key(index, worker->region, key);
    for (size_t i = 0; i < index->key.count; i++) {
        const struct key_part *part = &index->parts[i];
        struct bytes value = part->kind == PART_COLUMN ? read_source(worker, &part->source).bytes
                             : part->kind == PART_ID   ? index->table->index_id
                                                       : evaluate(worker, &part->sql, previous);
        if (part->to_decimal && value.size)
            value = to_decimal(worker, part, value, decimal);
        uint8_t *end = buffer_room(key, value.size + SEPARATOR_MAX_SIZE);
        end = part->inverted ? phoenix_invert(end, value) : bytes_copy(end, value);
        memcpy(end, part->separators[!value.size], SEPARATOR_MAX_SIZE);
        key->size += value.size + part->separator_size;
        if (i >= index->leading_parts)
            previous = value;
    }
    trim_key(index, key);
    if (index->key.salt_buckets && key->size)
        key->data[0] = row_key_salt(bytes_after(buffer_bytes(key), 1), index->key.salt_buckets);
}

/* A column that is absent from a single cell is copied as a NULL; one that has no cell of its own is left out. */
HOT struct element read_covered(struct maintainer_worker *worker, const struct column_source *source) {
    struct sql_input value = read_source(worker, source);
    return (struct element){value.bytes, value.present || source->storage == SQL_IN_SINGLE_CELL};
}

/* Cloudera's 4.13.2 has the catalog of its release, but the cells of 4.14. The data shows which is in use. */
static enum single_cell_dialect packing_dialect(struct maintainer_worker *worker, const struct column_source *source) {
    const struct cell *cell = source->dialect == SINGLE_CELL_CURRENT ? nullptr : find_cell(worker, source);
    return cell && single_cell_is_current(cell->value) ? SINGLE_CELL_CURRENT : source->dialect;
}

static struct bytes pack(struct maintainer_worker *worker, struct source_list sources) {
    vector_reserve(&worker->elements, sources.count);
    for (size_t i = 1; i < sources.count; i++)
        worker->elements.items[i] =
            sources.items[i].family.size ? read_covered(worker, &sources.items[i]) : (struct element){};
    return single_cell_pack(worker->elements.items, sources.count, packing_dialect(worker, vector_last(&sources)),
                            &worker->scratch.arena);
}

static inline void build_cells(struct maintainer_worker *worker, const struct compiled_index *index,
                               struct row_room *room) {
    vector_reserve(&room->cells, index->cells.count);
    struct index_cell *cell = room->cells.items;
    vector_each (part, &index->cells) {
        *cell = part->cell;
        if (part->kind == CELL_COPIED) {
            struct element value = read_covered(worker, &part->source);
            if (!value.present)
                continue;
            cell->value = value.bytes;
        } else if (part->kind == CELL_PACKED) {
            cell->value = pack(worker, part->elements);
        }
        cell++;
    }
    room->cells.count = (size_t)(cell - room->cells.items);
}

static void apply(struct maintainer_worker *worker, const struct compiled_index *index) {
    split_key(worker, index->data_key);
    if (!is_indexed(worker, index))
        return;
    struct row_room *room = worker_room(worker);
    build_key(worker, index, &room->key);
    build_cells(worker, index, room);
    worker_emit(worker, index, room);
}

static bool describe_index_key(const struct compiled_index *index, struct bytes key, struct buffer *text) {
    return describe_key(&(struct described_row){&index->table->info, key}, text);
}

static bool describe_index_cell(const struct compiled_index *index, const struct cell *cell, struct buffer *text) {
    return describe_cell(&(struct described_row){.table = &index->table->info}, cell, text);
}

const struct codec PHOENIX_CODEC = {apply, phoenix_data_key, describe_index_key, describe_index_cell};
