/* Merges a region's files and the table's sorted edits, a row at a time. Leading inputs propose the rows; following
 * ones are only asked about those. A scan has only leaders, a look-up only followers, and a history both. */
#include "rebuild/table/edit_record.h"
#include "rebuild/table/flushes.h"
#include "rebuild/table/heap.h"
#include "rebuild/table/mob.h"
#include "rebuild/table/row_sort.h"
#include "rebuild/table/tags.h"

#include <inttypes.h>

struct input {
    struct hfile_cursor *cursor;   /* NULL for the edits */
    const struct store_file *file; /* NULL for those and for overlays */
    uint64_t sequence;             /* if not 0, it replaces that of every cell */
    uint64_t family_bit;           /* inputs with different bits have different families */
    bool follows;
    bool recent; /* its cells may have arrived in the window */
};

struct table_cursor {
    const struct table *table;
    const struct region *region;
    enum family_choice families;
    struct key_range range;
    bool history, touched_only, has_mobs;
    VECTOR(struct input) inputs; /* the edits are last */
    struct merge *edits;
    key_heap leaders;   /* the first may have moved on from its key */
    struct bytes bound; /* up to this key, the first leader has the range to itself */
    struct row row;
    uint64_t families_read; /* the bits of the row's inputs so far */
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
        uint64_t bit = UINT64_C(1) << (size_t)(store - cursor->region->stores.items) % 64;
        *vector_add(&cursor->inputs) = (struct input){
            .family_bit = hfile_cursor_share_family(reader, store->family) ? bit : UINT64_MAX,
            .cursor = reader,
            .file = file,
            .sequence = store_file_assigned_sequence(file),
            .recent = cursor->history && file->reaches_window,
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
        *vector_add(&cursor->inputs) =
            (struct input){.cursor = reader, .sequence = UINT64_MAX, .family_bit = UINT64_MAX};
    }
    cursor->families = stored;
    if (stored && sorter_size(table->edits, 0)) {
        cursor->edits = sorter_read(table->edits, 0);
        *vector_add(&cursor->inputs) = (struct input){};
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
    *cursor = nullptr;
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
    struct buffer copy = {};
    buffer_add(&copy, bytes_compare(key, cursor->range.from) < 0 ? cursor->range.from : key);
    cursor->leaders.count = cursor->bound.size = 0;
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

#define COMPACT_IT "; flush and major-compact the table"

static bool refuse_row(const struct table_cursor *cursor, const char *fault, struct error *error) {
    enum { SHOWN_BYTES = 200 };
    struct buffer key = {};
    buffer_add_escaped(&key, (struct bytes){cursor->row.key.data, MIN(cursor->row.key.size, SHOWN_BYTES)});
    error_set(error, STATUS_REFUSED, "the row '%s' of %s %s", buffer_text(&key), cursor->table->name, fault);
    buffer_free(&key);
    return false;
}

static bool refuse_large_row(const struct table_cursor *cursor, struct error *error) {
    static_assert(ROW_MAX_SIZE == 1024 << 20, "the message states the limit");
    return refuse_row(cursor, "is above the limit of 1024 MiB with all its versions" COMPACT_IT, error);
}

static void read_edit(struct table_cursor *cursor, struct bytes payload) {
    struct row *row = &cursor->row;
    struct edit_reader reader;
    edit_reader_start(&reader, payload);
    unsigned unwanted = 0; /* flags */
    while (reader.at != reader.end) {
        uint8_t flags = edit_begin_cell(&reader);
        if (flags & EDIT_NEW_FAMILY) {
            const struct store *store = region_store(cursor->region, reader.family);
            reader.family = store ? store->family : reader.family;
            unwanted = !family_is_chosen(reader.family, cursor->families) ? EDIT_TYPE_MASK
                       : cursor->history                                  ? 0
                                                                          : EDIT_SUPERSEDED;
        }
        edit_finish_cell(&reader, flags, vector_add(&row->cells));
        if (flags & unwanted)
            row->cells.count--;
    }
}

static bool read_edits(struct table_cursor *cursor, struct error *error) {
    struct row *row = &cursor->row;
    row->plain = false;
    do {
        struct record record;
        if (!merge_read(cursor->edits, &record, error))
            return false;
        row->key = record.key;
        row_sorter_break(&cursor->sorter, row->cells.count);
        read_edit(cursor, record.payload);
        row->held += record.payload.size;
        if (row_memory(row) > ROW_MAX_SIZE)
            return refuse_large_row(cursor, error);
    } while (merge_repeats_key(cursor->edits));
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

static bool stamp_cells(struct table_cursor *cursor, const struct input *input, size_t first, struct error *error) {
    struct row *row = &cursor->row;
    for (size_t i = first; input->sequence && i < row->cells.count; i++)
        row->cells.items[i].sequence = input->sequence;
    for (size_t i = first; input->recent && i < row->cells.count; i++) {
        if (input->file->suspect && !check_logged(cursor->region, input->file, &row->cells.items[i], error))
            return false;
        mark_arrival(cursor->table, input->file, &row->cells.items[i]);
    }
    return true;
}

static inline bool read_input(struct table_cursor *cursor, const struct input *input, struct error *error) {
    if (!input->cursor)
        return read_edits(cursor, error);
    struct row *row = &cursor->row;
    size_t first = row->cells.count;
    bool plain = row->plain && !(cursor->families_read & input->family_bit);
    cursor->families_read |= input->family_bit;
    row_sorter_break(&cursor->sorter, first);
    if (!hfile_cursor_read(input->cursor, row, error))
        return false;
    row->plain &= plain;
    return !(input->sequence || input->recent) || stamp_cells(cursor, input, first, error);
}

static bool look_up(struct table_cursor *cursor, struct input *input, struct bytes key, struct error *error) {
    bool may_hold = true;
    if (input->cursor && !hfile_cursor_may_hold(input->cursor, key, &may_hold, error))
        return false;
    if (may_hold && !seek(cursor, input, key, error))
        return false;
    const struct bytes *found = may_hold ? peek(cursor, input) : nullptr;
    return !found || !bytes_equal(*found, key) || read_input(cursor, input, error);
}

static bool check_markers(const struct table_cursor *cursor, struct error *error) {
    if (row_mixes_labels_and_markers(&cursor->row))
        return refuse_row(
            cursor, "has both visibility labels and delete markers, which rekindle cannot match up" COMPACT_IT, error);
    return !cursor->region->flushes.count || !row_depends_on_flushes(&cursor->row, cursor->region) ||
           refuse_row(cursor,
                      "has a delete marker whose effect depends on what a flush or compaction dropped, which WALs do "
                      "not show; supply the table's files",
                      error);
}

static inline enum step finish_row(struct table_cursor *cursor, struct row **row, struct error *error) {
    if (row_memory(&cursor->row) > ROW_MAX_SIZE && !refuse_large_row(cursor, error))
        return STEP_FAILED;
    row_sort(&cursor->sorter, &cursor->row);
    if (!cursor->row.plain && !check_markers(cursor, error))
        return STEP_FAILED;
    *row = &cursor->row;
    return !cursor->has_mobs || mob_resolve(&cursor->mobs, cursor->table, *row, cursor->history, error) ? STEP_ITEM
                                                                                                        : STEP_FAILED;
}

static void begin_row(struct table_cursor *cursor) {
    cursor->row.cells.count = cursor->row.held = 0;
    cursor->sorter.starts.count = cursor->families_read = 0;
    cursor->row.plain = true;
}

/* Puts the leaders in order again, and reads the next row from all that have it. */
static enum step read_leaders(struct table_cursor *cursor, struct error *error) {
    /* Stands in for an open end. The keys above it, if any, merely take this longer way. */
    static const uint8_t high_key[] = {0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF};
    key_heap *leaders = &cursor->leaders;
    heap_advance(leaders, peek(cursor, leaders->items[0].input));
    if (!leaders->count || !key_range_ends_after(cursor->range, leaders->items[0].key))
        return STEP_END;
    const struct bytes *second = nullptr;
    for (;;) {
        const struct input *input = leaders->items[0].input;
        if (!read_input(cursor, input, error))
            return STEP_FAILED;
        second = heap_second(leaders);
        if (!second || !bytes_equal(*second, cursor->row.key))
            break;
        heap_advance(leaders, peek(cursor, input));
    }
    cursor->bound = second && key_range_ends_after(cursor->range, *second) ? *second
                    : cursor->range.to.size                                ? cursor->range.to
                                                                           : (struct bytes){high_key, sizeof high_key};
    return STEP_ITEM;
}

enum step table_cursor_next(struct table_cursor *cursor, struct row **row, struct error *error) {
    do {
        if (!cursor->leaders.count)
            return STEP_END;
        begin_row(cursor);
        const struct input *leader = cursor->leaders.items[0].input;
        const struct bytes *next = peek(cursor, leader);
        enum step step = !next || bytes_compare(*next, cursor->bound) >= 0 ? read_leaders(cursor, error)
                         : read_input(cursor, leader, error)               ? STEP_ITEM
                                                                           : STEP_FAILED;
        if (step != STEP_ITEM) {
            cursor->leaders.count = 0;
            return step;
        }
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
