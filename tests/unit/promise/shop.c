#include "tests/unit/promise/shop.h"

enum { VARCHAR = 12, ROWS = 24 };

#define EMPTY_QUALIFIER BYTES("\0\0\0\0")

static const struct forged_table data_table = {
    "S", "T",
    .columns = (const struct forged_column[]){{"ID", nullptr, .type = VARCHAR, .not_null = true},
                                              {"K", "0", .type = VARCHAR},
                                              {"V", "0", .type = VARCHAR},
                                              {"W", "B", .type = VARCHAR},
                                              {}}};
static const struct forged_table index_table = {
    "S", "I", "T",
    .columns = (const struct forged_column[]){{"0:K", nullptr, .type = VARCHAR},
                                              {":ID", nullptr, .type = VARCHAR, .not_null = true},
                                              {"0:V", "0", .type = VARCHAR},
                                              {"B:W", "B", .type = VARCHAR},
                                              {}}};

/* K, V and W. The index has no cell for K. */
static const struct {
    const char *family, *in_data, *in_index;
} columns[] = {{"0", "\x80\x0B", nullptr}, {"0", "\x80\x0C", "\x80\x0B"}, {"B", "\x80\x0D", "\x80\x0C"}};

static void write_catalog(struct shop *shop, struct forged_cells *cells) {
    sim_write(&shop->sim, CATALOG_TABLE, cells->cells.items, cells->cells.count);
    forged_cells_free(cells);
}

void shop_open(struct shop *shop, const char *root, uint64_t seed) {
    *shop = (struct shop){.maintained = true, .index_compacts = true};
    struct sim *sim = &shop->sim;
    sim_start(sim, root, seed);
    sim_create_table(sim, CATALOG_TABLE, nullptr, (const char *[]){nullptr});
    sim_create_table(sim, DATA_TABLE, LEGACY_INDEXER, (const char *[]){sim_chance(sim, 50) ? "m" : nullptr, nullptr});
    sim_create_table(sim, INDEX_TABLE, nullptr, (const char *[]){sim_chance(sim, 50) ? "c" : nullptr, nullptr});
    struct forged_cells cells = {};
    forge_catalog_table(&cells, &data_table, ++sim->now);
    forge_catalog_table(&cells, &index_table, sim->now);
    write_catalog(shop, &cells);
}

void shop_set_state(struct shop *shop, char state) {
    struct forged_cells cells = {};
    shop->sim.now += 2;
    shop->maintained = state != 'x';
    shop->failure = shop->maintained ? shop->failure : shop->sim.now;
    forge_index_state(&cells, &index_table, state, shop->failure, shop->sim.now);
    write_catalog(shop, &cells);
}

static void add_cell(wal_cells *cells, struct bytes row, const char *family, struct bytes qualifier,
                     enum cell_type type, struct bytes value, int64_t timestamp) {
    *vector_add(cells) = (struct wal_cell){
        row,
        {.family = bytes_of(family), .qualifier = qualifier, .value = value, .timestamp = timestamp, .type = type}};
}

static void add_row_delete(wal_cells *cells, struct bytes row, int64_t timestamp) {
    for (size_t i = 0; i < FAMILY_COUNT; i++)
        add_cell(cells, row, family_names[i], BYTES(""), CELL_DELETE_FAMILY, BYTES(""), timestamp);
}

/* The index row that a data row calls for, with a marker for each column that it lacks; none if the row is absent. */
static wal_cells index_row_of(const struct shop *shop, struct bytes row, int64_t timestamp) {
    cell_list stored = {};
    cell_list visible = {};
    sim_read(&shop->sim, DATA_TABLE, row, &stored);
    visible_cells(&stored, &visible);
    struct bytes values[COUNT_OF(columns)] = {};
    vector_each (cell, &visible) {
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            values[i] = bytes_equal(cell->cell.qualifier, bytes_of(columns[i].in_data)) ? cell->cell.value : values[i];
    }
    char *text = (char *)text_of("%.*s|%.*s", (int)values[0].size, values[0].size ? (const char *)values[0].data : "",
                                 (int)row.size, (const char *)row.data);
    struct bytes key = bytes_of(text);
    text[values[0].size] = '\0';
    wal_cells cells = {};
    for (size_t i = 1; visible.count && i < COUNT_OF(columns); i++)
        add_cell(&cells, key, columns[i].family, bytes_of(columns[i].in_index),
                 values[i].size ? CELL_PUT : CELL_DELETE_COLUMN, values[i], timestamp);
    if (visible.count)
        add_cell(&cells, key, "0", EMPTY_QUALIFIER, CELL_PUT, BYTES("x"), timestamp);
    vector_free(&stored);
    vector_free(&visible);
    return cells;
}

static struct bytes row_key(size_t number) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz";
    return (struct bytes){(const uint8_t *)letters + number, 2};
}

static wal_cells random_mutation(struct sim *sim, struct bytes row, int64_t timestamp, bool first_family_only) {
    static const char *const values[] = {"ant", "bee", "cat", "dog"};
    wal_cells cells = {};
    if (!first_family_only && sim_chance(sim, 15)) {
        add_row_delete(&cells, row, timestamp);
        return cells;
    }
    for (size_t i = 0; i < COUNT_OF(columns) - first_family_only; i++) {
        bool null = sim_chance(sim, 15);
        if (sim_chance(sim, 70))
            add_cell(&cells, row, columns[i].family, bytes_of(columns[i].in_data), null ? CELL_DELETE_COLUMN : CELL_PUT,
                     bytes_of(null ? "" : values[random_below(&sim->random, COUNT_OF(values))]), timestamp);
    }
    add_cell(&cells, row, "0", EMPTY_QUALIFIER, CELL_PUT, BYTES("x"), timestamp);
    return cells;
}

static void maintain(struct shop *shop, const wal_cells *before, const wal_cells *after) {
    wal_cells markers = {};
    if (before->count && !(after->count && bytes_equal(before->items[0].row, after->items[0].row))) {
        add_row_delete(&markers, before->items[0].row, shop->sim.now);
        sim_write(&shop->sim, INDEX_TABLE, markers.items, markers.count);
    }
    if (after->count)
        sim_write(&shop->sim, INDEX_TABLE, after->items, after->count);
    vector_free(&markers);
}

void shop_write(struct shop *shop) {
    struct sim *sim = &shop->sim;
    sim->now += 1 + (int64_t)random_below(&sim->random, 2000);
    struct bytes row = row_key(random_below(&sim->random, ROWS));
    bool backdated = !shop->maintained && shop->backdates && sim_chance(sim, 20);
    bool loaded = !shop->maintained && shop->bulk_loads && sim_chance(sim, 4);
    int64_t timestamp = sim->now - (backdated ? (int64_t)random_below(&sim->random, 120000) : 0);
    wal_cells before = index_row_of(shop, row, timestamp);
    wal_cells mutation = random_mutation(sim, row, timestamp, loaded);
    (loaded ? sim_bulk_load : sim_write)(sim, DATA_TABLE, mutation.items, mutation.count);
    wal_cells after = index_row_of(shop, row, timestamp);
    if (shop->maintained)
        maintain(shop, &before, &after);
    vector_free(&before);
    vector_free(&mutation);
    vector_free(&after);
}

void shop_housekeep(struct shop *shop) {
    struct sim *sim = &shop->sim;
    struct sim_region *region = sim_any_region(sim, sim_chance(sim, 50) ? DATA_TABLE : nullptr);
    const char *table = region->forged.table;
    uint64_t dice = random_below(&sim->random, 100);
    size_t either = random_below(&sim->random, 2);
    if (dice < 30)
        sim_flush(sim, region, sim_chance(sim, 75) ? EVERY_FAMILY : 1U << either);
    else if (dice < 50 && (shop->index_compacts || strcmp(table, INDEX_TABLE) != 0))
        sim_compact(sim, region, either);
    else if (dice < 70)
        sim_roll(sim, either);
    else if (dice < 82)
        sim_tidy(sim);
    else if (dice < 88)
        sim_move(sim, region);
    else if (dice < 97 && strcmp(table, CATALOG_TABLE) != 0)
        (dice < 94 ? sim_split : sim_merge)(sim, region);
    else if (dice >= 97)
        sim_crash(sim, either);
}

const char *shop_wanted_index(const struct shop *shop) {
    cell_list index = {};
    for (size_t i = 0; i < ROWS; i++) {
        wal_cells cells = index_row_of(shop, row_key(i), 1);
        vector_each (cell, &cells)
            *vector_add(&index) = (struct listed_cell){cell->row, cell->cell};
        vector_free(&cells);
    }
    const char *text = index_text(&index, false);
    vector_free(&index);
    return text;
}

const char *shop_index_with(const struct shop *shop, const cell_list *loaded) {
    cell_list index = {};
    sim_read(&shop->sim, INDEX_TABLE, (struct bytes){}, &index);
    vector_each (cell, loaded)
        *vector_add(&index) = *cell;
    const char *text = index_text(&index, false);
    vector_free(&index);
    return text;
}
