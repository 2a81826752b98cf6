/* Chooses the indexes that a row may belong to, and hands it to their codecs. */
#include "rebuild/index/compiled.h"

/* The indexes whose views, or tenants, fix the same columns of the base table. One look-up of a row's values in those
 * columns finds all that it can belong to. */
struct dispatch {
    const struct key_schema *key;
    struct source_list columns;
    struct multimap indexes;
};

/* An HBase table that added indexes write to. */
struct target {
    const char *name;
    const struct compiled_index *sole;    /* if the table is one index's alone */
    const struct describer *home;         /* otherwise */
    const struct compiled_index **guests; /* by their place in the home; NULL for those not added */
    bool local;
};

typedef VECTOR(const struct compiled_index *) compiled_list;

struct maintainer {
    struct compile_context context;
    compiled_list indexes;       /* by number */
    compiled_list unconditional; /* those that no dispatch leads to */
    VECTOR(struct dispatch) dispatches;
    VECTOR(struct target) targets;
};

struct maintainer *maintainer_new(const struct catalog *catalog, const struct table_descriptor *data,
                                  enum write_path path) {
    struct maintainer *maintainer = memory_new(struct maintainer);
    maintainer->context = (struct compile_context){.catalog = catalog, .data = data, .path = path};
    return maintainer;
}

void maintainer_free(struct maintainer *maintainer) {
    if (!maintainer)
        return;
    vector_each (expression, &maintainer->context.expressions)
        sql_free(*expression);
    vector_each (dispatch, &maintainer->dispatches)
        multimap_free(&dispatch->indexes);
    vector_free(&maintainer->context.expressions);
    vector_free(&maintainer->indexes);
    vector_free(&maintainer->unconditional);
    vector_free(&maintainer->dispatches);
    vector_free(&maintainer->targets);
    arena_free(&maintainer->context.arena);
    free(maintainer);
}

static bool dispatch_fits(const struct dispatch *dispatch, const struct compiled_index *index) {
    size_t count = 0;
    vector_each (condition, &index->conditions)
        if (condition->dispatched &&
            (count == dispatch->columns.count || !same_source(&dispatch->columns.items[count++], &condition->source)))
            return false;
    return count == dispatch->columns.count && dispatch->key == index->table->root->key;
}

static struct dispatch *dispatch_for(struct maintainer *maintainer, const struct compiled_index *index) {
    vector_each (dispatch, &maintainer->dispatches)
        if (dispatch_fits(dispatch, index))
            return dispatch;
    struct source_list columns = {
        arena_array(&maintainer->context.arena, index->conditions.count, sizeof *columns.items), 0};
    vector_each (condition, &index->conditions)
        if (condition->dispatched)
            columns.items[columns.count++] = condition->source;
    struct dispatch *dispatch = vector_add(&maintainer->dispatches);
    *dispatch = (struct dispatch){.key = index->table->root->key, .columns = columns};
    return dispatch;
}

static void add_to_dispatch(struct maintainer *maintainer, struct compiled_index *index) {
    uint64_t hash = 0;
    bool dispatched = false;
    vector_each (condition, &index->conditions) {
        hash = condition->dispatched ? multimap_hash(hash, condition->value) : hash;
        dispatched |= condition->dispatched;
    }
    if (dispatched)
        multimap_add(&dispatch_for(maintainer, index)->indexes, hash, index);
    else
        *vector_add(&maintainer->unconditional) = index;
}

/* Callers mostly pass the catalog's own string, which spares comparing any. */
static struct target *find_target(const struct maintainer *maintainer, const char *name) {
    vector_each (target, &maintainer->targets)
        if (target->name == name)
            return target;
    vector_each (target, &maintainer->targets)
        if (!strcmp(target->name, name))
            return target;
    return nullptr;
}

static void add_to_target(struct maintainer *maintainer, const struct compiled_index *index) {
    const struct table *table = index->table;
    struct target *target = find_target(maintainer, index->shape.info->index_table);
    if (!target) {
        target = vector_add(&maintainer->targets);
        *target = (struct target){.name = index->shape.info->index_table};
    }
    if (!table || !table->index_id.size) {
        target->sole = index;
        return;
    }
    if (!target->guests)
        target->guests =
            arena_array(&maintainer->context.arena, table->home->guests.count, sizeof(const struct compiled_index *));
    target->home = table->home;
    target->local = table->info.is_local;
    target->guests[table->place] = index;
}

bool maintainer_add(struct maintainer *maintainer, const struct index_info *index,
                    const struct table_descriptor *index_table, uint32_t *number, struct error *error) {
    struct compiled_index *compiled = arena_new(&maintainer->context.arena, struct compiled_index);
    compiled->shape.info = index;
    compiled->number = (uint32_t)maintainer->indexes.count;
    if (!(index->kind == INDEX_COLUMN_GROUPS
              ? compile_column_groups(compiled, error)
              : compile_phoenix_index(&maintainer->context, index_table, compiled, error)))
        return false;
    *vector_add(&maintainer->indexes) = compiled;
    add_to_dispatch(maintainer, compiled);
    add_to_target(maintainer, compiled);
    *number = compiled->number;
    return true;
}

const struct index_shape *maintainer_shape(const struct maintainer *maintainer, uint32_t index) {
    return &maintainer->indexes.items[index]->shape;
}

struct maintainer_worker *maintainer_worker_new(const struct maintainer *maintainer) {
    struct maintainer_worker *worker = memory_new(struct maintainer_worker);
    worker->maintainer = maintainer;
    return worker;
}

void maintainer_worker_free(struct maintainer_worker *worker) {
    if (!worker)
        return;
    vector_each (room, &worker->rooms) {
        buffer_free(&room->key);
        vector_free(&room->cells);
    }
    vector_free(&worker->rooms);
    vector_free(&worker->result.rows);
    vector_free(&worker->result.faults);
    vector_free(&worker->inputs);
    vector_free(&worker->elements);
    sql_scratch_free(&worker->scratch);
    free(worker);
}

static inline void apply_index(struct maintainer_worker *worker, const struct compiled_index *index) {
    worker->fault = nullptr;
    index->codec->apply(worker, index);
    if (worker->fault)
        *vector_add(&worker->result.faults) = (struct index_fault){index->number, worker->fault};
}

/* A malformed cell could hide that the row is any of these indexes'. */
static void fault_dispatch(struct maintainer_worker *worker, const struct dispatch *dispatch) {
    vector_each (index, &worker->maintainer->indexes)
        if ((*index)->table && dispatch_fits(dispatch, *index))
            *vector_add(&worker->result.faults) = (struct index_fault){(*index)->number, worker->fault};
}

const struct index_rows *maintainer_apply(struct maintainer_worker *worker, const struct row *state,
                                          struct key_range region) {
    const struct maintainer *maintainer = worker->maintainer;
    worker->row = state;
    worker->region = region;
    worker->split_by = nullptr;
    worker->result.rows.count = worker->result.faults.count = 0;
    if (worker->scratch.arena.chunks)
        sql_scratch_reset(&worker->scratch);
    vector_each (index, &maintainer->unconditional)
        apply_index(worker, *index);
    vector_each (dispatch, &maintainer->dispatches) {
        worker->fault = nullptr;
        uint64_t hash = worker_hash_columns(worker, dispatch->key, dispatch->columns);
        if (worker->fault) {
            fault_dispatch(worker, dispatch);
            continue;
        }
        vector_each (index, multimap_find(&dispatch->indexes, hash))
            apply_index(worker, *index);
    }
    return &worker->result;
}

bool maintainer_owner(const struct maintainer *maintainer, const char *index_table, struct bytes key,
                      struct key_range region, uint32_t *index) {
    const struct target *target = find_target(maintainer, index_table);
    const struct compiled_index *owner = target ? target->sole : nullptr;
    if (target && !owner && (!target->local || region_prefix_remove(region, &key))) {
        const struct table *guest = home_guest(target->home, key);
        owner = guest ? target->guests[guest->place] : nullptr;
    }
    if (owner)
        *index = owner->number;
    return owner != nullptr;
}

static bool remove_prefix(const struct compiled_index *index, struct key_range region, struct bytes *key) {
    return index->shape.info->kind != INDEX_LOCAL || region_prefix_remove(region, key);
}

bool maintainer_data_key(const struct maintainer *maintainer, uint32_t index, struct bytes key, struct key_range region,
                         struct buffer *data_key) {
    const struct compiled_index *compiled = maintainer->indexes.items[index];
    data_key->size = 0;
    return remove_prefix(compiled, region, &key) && compiled->codec->data_key(compiled, key, data_key);
}

void maintainer_describe_key(const struct maintainer *maintainer, uint32_t index, struct bytes key,
                             struct key_range region, struct buffer *text) {
    const struct compiled_index *compiled = maintainer->indexes.items[index];
    struct bytes rest = key;
    if (!remove_prefix(compiled, region, &rest) || !compiled->codec->describe_key(compiled, rest, text))
        buffer_add_escaped(text, key);
}

void maintainer_describe_cell(const struct maintainer *maintainer, uint32_t index, const struct cell *cell,
                              struct buffer *text) {
    const struct compiled_index *compiled = maintainer->indexes.items[index];
    if (compiled->codec->describe_cell(compiled, cell, text))
        return;
    buffer_add_escaped(text, cell->family);
    buffer_add_byte(text, ':');
    buffer_add_escaped(text, cell->qualifier);
    buffer_add_byte(text, '=');
    buffer_add_escaped(text, cell->value);
}
