/* A damaged catalog or row may spoil an index, but must end in a refusal or a fault, or else in well-formed rows. */
#include "tests/unit/index/catalogs.h"
#include "tests/unit/support/kept.h"

struct outcomes {
    size_t refused, rows;
};

/* Changes one byte, the length, or the whole for another value of the table. */
static struct bytes damaged(struct random *random, struct bytes value, struct rows table) {
    uint64_t way = random_below(random, 4);
    if (!way || !value.size) {
        const struct row *row = &table.items[random_below(random, table.count)];
        return row->cells.items[random_below(random, row->cells.count)].value;
    }
    if (way == 1)
        return (struct bytes){value.data, random_below(random, value.size)};
    uint8_t *copy = arena_take(&support_arena, value.size);
    bytes_copy(copy, value);
    copy[way == 2 ? value.size - 1 : random_below(random, value.size)] ^=
        (uint8_t)(1 + random_below(random, way == 2 ? 15 : 255));
    return (struct bytes){copy, value.size};
}

/* Damages about one in `rarity` of the row's key and values. */
static void copy_damaged(struct row *to, const struct row *from, struct random *random, uint64_t rarity,
                         struct rows table) {
    to->key = random_below(random, rarity) ? from->key : damaged(random, from->key, table);
    to->cells.count = 0;
    vector_each (cell, &from->cells) {
        *vector_add(&to->cells) = *cell;
        if (!random_below(random, rarity))
            vector_last(&to->cells)->value = damaged(random, cell->value, table);
    }
}

static void describe_all(const struct catalog *catalog, const char *table, const struct row *row, struct buffer *text) {
    const struct describer *describer = catalog_describer(catalog, table);
    struct described_row described;
    if (!describer || !row->cells.count ||
        !describe_row(describer, row->key, row->cells.items[0].family, nullptr, &described))
        return;
    describe_key(&described, text);
    vector_each (cell, &row->cells)
        describe_cell(&described, cell, text);
}

static void use_index(const struct catalog *catalog, const struct index_info *index, struct rows data,
                      struct random *random, struct outcomes *outcomes) {
    struct maintainer *maintainer = maintainer_new(catalog, nullptr, WRITE_PATH_LEGACY);
    struct error error;
    uint32_t number;
    bool added = maintainer_add(maintainer, index, nullptr, &number, &error);
    struct maintainer_worker *worker = maintainer_worker_new(maintainer);
    struct row row = {};
    struct buffer text = {};
    if (!added && error.status != STATUS_REFUSED)
        cr_assert_fail("%s", error.message);
    outcomes->refused += !added;
    for (int i = 0; added && i < 10; i++) {
        copy_damaged(&row, &data.items[random_below(random, data.count)], random, 5, data);
        describe_all(catalog, index->data_table, &row, &text);
        describe_all(catalog, index->index_table, &row, &text);
        maintainer_owner(maintainer, index->index_table, row.key, (struct key_range){}, &number);
        maintainer_data_key(maintainer, 0, row.key, (struct key_range){}, &text);
        const struct index_rows *result = maintainer_apply(worker, &row, (struct key_range){});
        vector_each (made, &result->rows) {
            if (!made->key.size || !made->cell_count || result->faults.count)
                cr_assert_fail("%s made a malformed row", index->label);
            maintainer_data_key(maintainer, 0, made->key, (struct key_range){}, &text);
            maintainer_describe_key(maintainer, 0, made->key, (struct key_range){}, &text);
            outcomes->rows++;
        }
    }
    vector_free(&row.cells);
    buffer_free(&text);
    maintainer_worker_free(worker);
    maintainer_free(maintainer);
}

static void damage_case(const char *name, const char *data_table) {
    const char *folder = unpack_case(name);
    struct rows rows =
        visible_rows(parse_cells(read_text(matching_paths(text_of("%s/before/SYSTEM?CATALOG.cells", folder))[0])));
    struct rows data = visible_rows(parse_cells(read_text(text_of("%s/before/%s.cells", folder, data_table))));
    struct random random = {7};
    struct outcomes outcomes = {};
    struct row row = {};
    struct error error;
    for (int round = 0; round < 60; round++) {
        struct catalog *catalog = catalog_new();
        vector_each (original, &rows) {
            copy_damaged(&row, original, &random, round % 2 ? 30 : 150, rows);
            catalog_add_row(catalog, &row, &error);
        }
        catalog_finish(catalog);
        vector_each (index, catalog_indexes(catalog))
            use_index(catalog, *index, data, &random, &outcomes);
        catalog_free(catalog);
    }
    vector_free(&row.cells);
    cr_expect(outcomes.refused && outcomes.rows, "%zu refusals, %zu rows", outcomes.refused, outcomes.rows);
}

Test(index_damage, types) {
    damage_case("types", "TY.OTHERS");
}

Test(index_damage, views) {
    damage_case("views", "V:RECORDS");
}

Test(index_damage, single_cells) {
    damage_case("immutable", "IMM.PACKED");
}

Test(index_damage, local) {
    damage_case("local", "LOC.PLACES");
}
