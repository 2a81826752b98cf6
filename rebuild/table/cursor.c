/* Merges a region's files and the table's sorted edits, a row at a time. Leading inputs propose the rows; following
 * ones are only asked about those. A scan has only leaders, a look-up only followers, and a history both. */
#include "rebuild/table/edit_record.h"
#include "rebuild/table/heap.h"
#include "rebuild/table/mob.h"
#include "rebuild/table/row_sort.h"

#include <inttypes.h>

struct input {
    struct hfile_cursor *cursor;   /* NULL for the edits */
    const struct store_file *file; /* NULL for those and for overlays */
    uint64_t sequence;             /* if not 0, it replaces that of every cell */
    bool follows;
};

struct table_cursor {
    const struct table *table;
    const struct region *region;
    enum family_choice families;
    struct key_range range;
    bool history, touched_only, has_mobs;
    VECTOR(struct input) inputs; /* the edits are last */
    struct merge *edits;
    key_heap leaders;
    struct row row;
    struct row_sorter sorter;
    struct mob_reader mobs;
};

static void add_store(struct table_cursor *cursor, const struct store *store) {
    cursor->has_mobs |= store->has_mobs;
    vector_each (file, &store->files) {
        const struct hfile_facts *facts = hfile_facts(file->hfile);
        if (file->imported || !facts->cell_count)
            continue;
        struct hfile_cursor *reader = hfile_cursor_new(file->hfile, (uint32_t)cursor->inputs.count);
        *vector_add(&cursor->inputs) = (struct input){
            .cursor = reader,
            .file = file,
            .sequence = store_file_assigned_sequence(file),
            .follows = cursor->touched_only && !file->reaches_window,
        };
    }
}

static struct table_cursor *cursor_new(struct table_cursor settings, size_t number) {
    struct table_cursor *cursor = memory_new(struct table_cursor);
    *cursor = settings;
    const struct table *table = cursor->table;
    const struct region *region = &table->regions.items[number];
    cursor->region = region;
    enum family_choice stored = cursor->families & ~table->emptied;
    vector_each (store, &region->stores) {
        if (family_is_chosen(store->family, stored))
            add_store(cursor, store);
    }
    vector_each (overlay, &region->overlays) {
        if (!family_is_chosen(overlay->family, cursor->families))
            continue;
        struct hfile_cursor *reader = hfile_cursor_new(overlay->hfile, (uint32_t)cursor->inputs.count);
        *vector_add(&cursor->inputs) = (struct input){.cursor = reader, .sequence = UINT64_MAX};
    }
    cursor->families = stored;
    if (stored && sorter_size(table->edits, 0)) {
        cursor->edits = sorter_read(table->edits, 0);
        *vector_add(&cursor->inputs) = (struct input){0};
    }
    return cursor;
}

static bool cursor_open(struct table_cursor settings, const struct table_piece *piece, struct table_cursor **cursor,
                        struct error *error) {
    settings.range = piece->range;
    *cursor = cursor_new(settings, piece->region);
    if (table_cursor_seek(*cursor, piece->range.from, error))
        return true;
    table_cursor_close(*cursor);
    *cursor = NULL;
    return false;
}

bool table_cursor_open(const struct table *table, const struct table_piece *piece, enum family_choice families,
                       struct table_cursor **cursor, struct error *error) {
    return cursor_open((struct table_cursor){.table = table, .families = families}, piece, cursor, error);
}

bool table_history_open(const struct table *table, const struct table_piece *piece, enum history_rows rows,
                        struct table_cursor **cursor, struct error *error) {
    struct table_cursor settings = {
        .table = table, .families = FAMILIES_DATA, .history = true, .touched_only = rows == HISTORY_OF_TOUCHED_ROWS};
    return cursor_open(settings, piece, cursor, error);
}

struct table_cursor *table_cursor_for_region(const struct table *table, size_t region, enum family_choice families) {
    struct key_range range = table->regions.items[region].info.range;
    return cursor_new((struct table_cursor){.table = table, .families = families, .range = range}, region);
}

void table_cursor_close(struct table_cursor *cursor) {
    if (!cursor)
        return;
    vector_each (input, &cursor->inputs) {
        if (input->cursor)
            hfile_cursor_free(input->cursor);
    }
    vector_free(&cursor->inputs);
    merge_free(cursor->edits);
    vector_free(&cursor->leaders);
    vector_free(&cursor->row.cells);
    row_sorter_free(&cursor->sorter);
    mob_reader_free(&cursor->mobs);
    free(cursor);
}

static const struct bytes *peek(const struct table_cursor *cursor, const struct input *input) {
    return input->cursor ? hfile_cursor_peek(input->cursor) : merge_peek(cursor->edits);
}

static bool seek(struct table_cursor *cursor, struct input *input, struct bytes key, struct error *error) {
    return input->cursor ? hfile_cursor_seek(input->cursor, key, error) : merge_seek(cursor->edits, key, error);
}

bool table_cursor_seek(struct table_cursor *cursor, struct bytes key, struct error *error) {
    /* The key may be borrowed from an input that is about to move. */
    struct buffer copy = {0};
    buffer_add(&copy, bytes_compare(key, cursor->range.from) < 0 ? cursor->range.from : key);
    cursor->leaders.count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < cursor->inputs.count; i++) {
        struct input *input = &cursor->inputs.items[i];
        ok = input->follows || seek(cursor, input, buffer_bytes(&copy), error);
        if (ok && !input->follows && peek(cursor, input))
            heap_push(&cursor->leaders, *peek(cursor, input), input);
    }
    buffer_free(&copy);
    return ok;
}

static bool refuse_large_row(const struct table_cursor *cursor, struct error *error) {
    enum { SHOWN_BYTES = 200 };
    struct buffer key = {0};
    buffer_add_escaped(&key, (struct bytes){cursor->row.key.data, MIN(cursor->row.key.size, SHOWN_BYTES)});
    error_set(
        error, STATUS_REFUSED,
        "the row '%s' of %s is above the limit of %d MiB with all its versions; flush and major-compact the table",
        buffer_text(&key), cursor->table->name, ROW_MAX_SIZE >> 20);
    buffer_free(&key);
    return false;
}

static bool read_edits(struct table_cursor *cursor, struct bytes *key, struct error *error) {
    const record_group *group = NULL;
    if (!merge_read(cursor->edits, &group, error))
        return false;
    *key = group->items[0].key;
    struct row *row = &cursor->row;
    uint32_t unwanted = cursor->history ? 0 : ORIGIN_SUPERSEDED;
    struct edit_reader reader = {0};
    vector_each (record, group) {
        edit_reader_start(&reader, record->payload);
        while (scanner_left(&reader.scanner)) {
            struct cell *cell = vector_add(&row->cells);
            edit_read_cell(&reader, cell);
            if ((cell->origin & unwanted) || !family_is_chosen(cell->family, cursor->families))
                row->cells.count--;
            else if (row->cells.count > 1 && cell_precedes(cell, cell - 1))
                row_sorter_break(&cursor->sorter, row->cells.count - 1);
        }
        row->held += record->payload.size;
        if (row_memory(row) > ROW_MAX_SIZE)
            return refuse_large_row(cursor, error);
    }
    merge_drop_group(cursor->edits);
    return true;
}

/* A cell whose id falls into a hole shows that the hole is not one of HBase's harmless ones. */
static bool check_logged(const struct region *region, const struct store_file *file, const struct cell *cell,
                         struct error *error) {
    vector_each (hole, &region->history_holes) {
        if (hole->last_seen < cell->sequence && cell->sequence < hole->next_seen &&
            !strcmp(hole->region, file->stored.origin))
            return fail(error, STATUS_REFUSED,
                        "%s holds the write with sequence id %" PRIu64 ", which the WALs lack, so a segment is lost",
                        hfile_name(file->hfile), cell->sequence);
    }
    return true;
}

static void mark_arrival(const struct table *table, const struct store_file *file, struct cell *cell) {
    if (!cell->sequence)
        cell->sequence = file->sequence;
    if (file->loaded_in_window || (cell->timestamp >= table->window.since && cell->timestamp < table->window.until))
        cell->origin |= ORIGIN_IN_WINDOW;
}

static bool read_file(struct table_cursor *cursor, const struct input *input, struct error *error) {
    struct row *row = &cursor->row;
    size_t first = row->cells.count;
    row_sorter_break(&cursor->sorter, first);
    if (!hfile_cursor_read(input->cursor, row, error))
        return false;
    for (size_t i = first; input->sequence && i < row->cells.count; i++)
        row->cells.items[i].sequence = input->sequence;
    bool recent = cursor->history && input->file && input->file->reaches_window;
    for (size_t i = first; recent && i < row->cells.count; i++) {
        if (input->file->suspect && !check_logged(cursor->region, input->file, &row->cells.items[i], error))
            return false;
        mark_arrival(cursor->table, input->file, &row->cells.items[i]);
    }
    return true;
}

static inline bool read_input(struct table_cursor *cursor, const struct input *input, struct error *error) {
    return input->cursor ? read_file(cursor, input, error) : read_edits(cursor, &cursor->row.key, error);
}

static bool look_up(struct table_cursor *cursor, struct input *input, struct bytes key, struct error *error) {
    bool may_hold = true;
    if (input->cursor && !hfile_cursor_may_hold(input->cursor, key, &may_hold, error))
        return false;
    if (may_hold && !seek(cursor, input, key, error))
        return false;
    const struct bytes *found = may_hold ? peek(cursor, input) : NULL;
    return !found || !bytes_equal(*found, key) || read_input(cursor, input, error);
}

static enum step finish_row(struct table_cursor *cursor, struct row **row, struct error *error) {
    if (row_memory(&cursor->row) > ROW_MAX_SIZE && !refuse_large_row(cursor, error))
        return STEP_FAILED;
    row_sort(&cursor->sorter, &cursor->row);
    *row = &cursor->row;
    return !cursor->has_mobs || mob_resolve(&cursor->mobs, cursor->table, *row, cursor->history, error) ? STEP_ITEM
                                                                                                        : STEP_FAILED;
}

static void begin_row(struct table_cursor *cursor) {
    cursor->row.cells.count = cursor->row.held = 0;
    cursor->sorter.starts.count = 0;
}

static bool read_leaders(struct table_cursor *cursor, struct error *error) {
    key_heap *leaders = &cursor->leaders;
    begin_row(cursor);
    for (;;) {
        const struct input *input = leaders->items[0].input;
        if (!read_input(cursor, input, error))
            return false;
        heap_advance(leaders, peek(cursor, input));
        if (!leaders->count || leaders->items[0].input == input || !bytes_equal(leaders->items[0].key, cursor->row.key))
            return true;
    }
}

enum step table_cursor_next(struct table_cursor *cursor, struct row **row, struct error *error) {
    do {
        if (!cursor->leaders.count || !key_range_ends_after(cursor->range, cursor->leaders.items[0].key))
            return STEP_END;
        if (!read_leaders(cursor, error))
            return STEP_FAILED;
    } while (cursor->touched_only ? !row_is_touched(&cursor->row) : !cursor->row.cells.count);

    struct bytes key = cursor->row.key;
    for (size_t i = 0; cursor->touched_only && i < cursor->inputs.count; i++) {
        if (cursor->inputs.items[i].follows && !look_up(cursor, &cursor->inputs.items[i], key, error))
            return STEP_FAILED;
    }
    return finish_row(cursor, row, error);
}

enum step table_cursor_find(struct table_cursor *cursor, struct bytes key, struct row **row, struct error *error) {
    cursor->leaders.count = 0;
    begin_row(cursor);
    vector_each (input, &cursor->inputs) {
        if (!look_up(cursor, input, key, error))
            return STEP_FAILED;
    }
    return cursor->row.cells.count ? finish_row(cursor, row, error) : STEP_END;
}
