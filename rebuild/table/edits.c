/* Reads the WAL entries that a table's files lack, and sorts them by row. */
#include "rebuild/table/edits.h"

#include "rebuild/table/edit_record.h"
#include "rebuild/table/imports.h"

#include <inttypes.h>

enum { MEMORY_SHARE = 5 }; /* a run holds the edits of two tables at most, and its own sorter */

/* A region whose entries are wanted. */
struct feed {
    struct bytes name;
    const struct region *region; /* NULL for an ancestor */
    uint64_t after;
};

struct loading {
    struct table *table;
    bool history;
    VECTOR(struct feed) feeds; /* by name */
    stretch_list stretches;
};

enum { ORDERS = 8 };

/* One thread's way through one stretch. */
struct reading {
    const struct loading *loading;
    const struct feed *feed; /* of the entry at hand */
    unsigned worker;
    VECTOR(uint32_t) orders[ORDERS]; /* of the cells of recent rows, by their count */
};

enum cell_use { CELL_UNWANTED, CELL_CURRENT, CELL_SUPERSEDED };

static int compare_feeds(const void *a, const void *b) {
    return bytes_compare(((const struct feed *)a)->name, ((const struct feed *)b)->name);
}

static bool wants_entry(void *context, const struct wal_entry *entry) {
    struct reading *reading = context;
    if (!reading->feed || !bytes_equal(reading->feed->name, entry->region)) {
        struct feed key = {.name = entry->region};
        reading->feed =
            bsearch(&key, reading->loading->feeds.items, reading->loading->feeds.count, sizeof key, compare_feeds);
    }
    const struct feed *feed = reading->feed;
    return feed && entry->sequence > feed->after && (!feed->region || entry->write_time >= feed->region->restart_time);
}

/* History must run unbroken to the present: an old put without the marker that came later would be a false state. */
static enum cell_use use_of_inherited(const struct reading *reading, const struct wal_cell *edit, uint64_t sequence) {
    const struct table *table = reading->loading->table;
    const struct region *heir = &table->regions.items[table_region_of(table, edit->row)];
    const struct store *store = region_store(heir, edit->cell.family);
    bool needed = store && !store->history_from && !family_is_local_index(store->family) &&
                  sequence > region_needs_from(heir, reading->feed->name);
    return needed ? CELL_SUPERSEDED : CELL_UNWANTED;
}

static enum cell_use use_of(const struct reading *reading, const struct wal_cell *edit, uint64_t sequence) {
    if (!reading->loading->table->stored)
        return CELL_CURRENT;
    if (!reading->feed->region)
        return use_of_inherited(reading, edit, sequence);
    const struct store *store = region_store(reading->feed->region, edit->cell.family);
    if (!store) /* the family has been dropped */
        return CELL_UNWANTED;
    if (sequence > store->flushed)
        return CELL_CURRENT;
    return reading->loading->history && sequence > store->history_from ? CELL_SUPERSEDED : CELL_UNWANTED;
}

static bool refuse_lagging_family(const struct reading *reading, struct bytes family, struct error *error) {
    const struct region *region = reading->feed->region;
    return fail(error, STATUS_REFUSED,
                "%s: family %.*s of region %s was not flushed with the others, and the WALs lack ids after %" PRIu64
                "; supply every segment from WALs/, or flush the table and copy it again",
                region->info.table, (int)family.size, (const char *)family.data, region->info.name, region->doubt_from);
}

/* The later of two equal keys wins, so it comes first. */
static inline int compare_places(const void *a, const void *b, void *cells) {
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    int order = cell_compare(&((struct wal_cell *)cells)[first].cell, &((struct wal_cell *)cells)[second].cell);
    return order ? order : COMPARE(second, first);
}

/* Returns the cells' places in sorted order. Phoenix logs them in that of a hash table, which is the same for all the
 * rows of a statement. */
static const uint32_t *sort_cells(struct reading *reading, struct wal_cell *cells, size_t count) {
    auto order = &reading->orders[count % ORDERS];
    if (order->count != count) {
        order->count = 0;
        for (uint32_t place = 0; place < count; place++)
            *vector_add(order) = place;
    }
    size_t sorted = 1;
    while (sorted < count && compare_places(&order->items[sorted - 1], &order->items[sorted], cells) < 0)
        sorted++;
    if (sorted < count)
        qsort_r(order->items, count, sizeof *order->items, compare_places, cells);
    return order->items;
}

/* Adds the entry's cells from `first` up to `end`, which share a row and take at most `room`. */
static bool add_row(struct reading *reading, const struct wal_entry *entry, size_t first, size_t end, size_t room,
                    struct error *error) {
    const struct table *table = reading->loading->table;
    uint8_t *to =
        sorter_begin(table->edits, reading->worker, 0, entry->cells.items[first].row, EDIT_HEADER_ROOM + room, error);
    if (!to)
        return false;
    bool in_window = entry->write_time >= table->window.since && entry->write_time < table->window.until;
    /* An entry's limit keeps its count of cells within ORIGIN_RANK_MASK. */
    to = edit_store_header(to, entry->sequence, ORIGIN_EDIT | (in_window ? ORIGIN_IN_WINDOW : 0) | (uint32_t)end);

    struct wal_cell *cells = entry->cells.items + first;
    const uint32_t *order = sort_cells(reading, cells, end - first);
    const struct cell *stored = nullptr;
    enum cell_use use = CELL_UNWANTED;
    for (size_t i = 0; i < end - first; i++) {
        const struct cell *cell = &cells[order[i]].cell;
        bool new_family = !i || !bytes_equal(cell->family, cells[order[i - 1]].cell.family);
        if (new_family) {
            use = use_of(reading, &cells[order[i]], entry->sequence);
            if (use == CELL_CURRENT && reading->feed->region && entry->sequence <= reading->feed->region->doubt_from)
                return refuse_lagging_family(reading, cell->family, error);
        }
        if (use != CELL_UNWANTED) {
            to = edit_store_cell(to, cell, new_family ? nullptr : stored, use == CELL_SUPERSEDED);
            stored = cell;
        }
    }
    if (stored)
        sorter_end(table->edits, reading->worker, to);
    return true;
}

static bool add_entry(struct reading *reading, const struct wal_entry *entry, struct error *error) {
    const struct wal_cell *cells = entry->cells.items;
    for (size_t first = 0, end = 1, room = 0; end <= entry->cells.count; end++) {
        room += edit_cell_room(&cells[end - 1].cell);
        if (end < entry->cells.count && bytes_equal(cells[end].row, cells[first].row))
            continue;
        if (!add_row(reading, entry, first, end, room, error))
            return false;
        first = end;
        room = 0;
    }
    return true;
}

static bool read_stretch(void *context, size_t task, unsigned worker, struct error *error) {
    struct reading reading = {.loading = context, .worker = worker};
    const struct log_span *stretch = reading.loading->stretches.items[task];
    struct wal_reader *reader = nullptr;
    if (!wal_reader_open(stretch->location.source, stretch->location.path, stretch->span.from, stretch->span.to,
                         wants_entry, &reading, &reader, error))
        return false;
    const struct wal_entry *entry = nullptr;
    enum step step;
    while ((step = wal_reader_next(reader, &entry, error)) == STEP_ITEM && add_entry(&reading, entry, error))
        continue;
    wal_reader_close(reader);
    for (size_t i = 0; i < ORDERS; i++)
        vector_free(&reading.orders[i]);
    progress_add(reading.loading->table->cluster->resources, stretch->span.edit_bytes);
    return step == STEP_END;
}

static void add_feed(struct loading *loading, struct feed feed, const struct region_log *log) {
    *vector_add(&loading->feeds) = feed;
    vector_each (span, &log->spans) {
        if (span->span.last_edit_sequence > feed.after)
            *vector_add(&loading->stretches) = span;
    }
}

static int compare_stretches(const void *a, const void *b) {
    const struct log_span *first = *(const struct log_span *const *)a;
    const struct log_span *second = *(const struct log_span *const *)b;
    int order = COMPARE(first->recovered, second->recovered);
    order = order ? order : COMPARE(first->span.chain, second->span.chain);
    order = order ? order : COMPARE(first->span.segment, second->span.segment);
    return order ? order : COMPARE(first->span.from, second->span.from);
}

static void choose_feeds(struct loading *loading) {
    const struct table *table = loading->table;
    vector_each (region, &table->regions) {
        uint64_t after = region->stores.count ? UINT64_MAX : 0;
        vector_each (store, &region->stores)
            after = MIN(after, loading->history ? MIN(store->history_from, store->flushed) : store->flushed);
        add_feed(loading, (struct feed){bytes_of(region->info.name), region, after}, &region->log);
    }
    vector_each (ancestor, &table->ancestors) {
        if (loading->history || !table->stored)
            add_feed(loading, (struct feed){bytes_of(ancestor->info.name), nullptr, ancestor->from}, &ancestor->log);
    }
    vector_sort(&loading->feeds, compare_feeds);
    vector_sort(&loading->stretches, compare_stretches);
    size_t kept = 0;
    vector_each (stretch, &loading->stretches) {
        if (!kept || compare_stretches(stretch, &loading->stretches.items[kept - 1]))
            loading->stretches.items[kept++] = *stretch;
    }
    loading->stretches.count = table->emptied == FAMILIES_ALL ? 0 : kept;
}

stretch_list table_find_stretches(struct table *table, bool history) {
    struct loading loading = {.table = table, .history = history};
    choose_feeds(&loading);
    vector_free(&loading.feeds);
    return loading.stretches;
}

/* `given` is NULL for all that the table needs. */
static bool load(struct table *table, bool history, const stretch_list *given, struct error *error) {
    if (table->fault) {
        *error = *table->fault;
        return false;
    }
    const struct resources *resources = table->cluster->resources;
    struct loading loading = {.table = table, .history = history};
    choose_feeds(&loading);
    stretch_list found = loading.stretches;
    loading.stretches = given ? *given : found;
    table_release_edits(table);
    table->edits = sorter_new(1, resources->memory / MEMORY_SHARE, resources);
    uint64_t total = 0;
    vector_each (stretch, &loading.stretches)
        total += (*stretch)->span.edit_bytes;
    progress_begin(resources, "reading WALs", total);
    bool ok = parallel_for(resources->threads, loading.stretches.count, read_stretch, &loading, error) &&
              imports_add(table, error) && sorter_finish(table->edits, error);
    if (!ok)
        table_release_edits(table);
    vector_free(&loading.feeds);
    vector_free(&found);
    return ok;
}

bool table_load_edits(struct table *table, struct error *error) {
    return table->edits || load(table, false, nullptr, error);
}

bool table_load_history(struct table *table, struct error *error) {
    return load(table, true, nullptr, error);
}

bool table_load_stretches(struct table *table, bool history, const stretch_list *stretches, struct error *error) {
    return load(table, history, stretches, error);
}

void table_release_edits(struct table *table) {
    sorter_free(table->edits);
    table->edits = nullptr;
}
