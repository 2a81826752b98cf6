#include "tests/unit/index/catalogs.h"
#include "tests/unit/support/kept.h"

static const struct catalog *catalog_of(const char *name, const char *lines) {
    return make_catalog(unpack_case(name), lines);
}

/* The label that is found, or the error. */
static const char *found_index(const struct catalog *catalog, const char *name) {
    const struct index_info *index;
    struct error error;
    if (catalog_find_index(catalog, name, &index, &error))
        return index->label;
    cr_expect_eq(error.status, STATUS_USAGE);
    return text_of("%s", error.message);
}

static const struct table_info *table_named(const struct catalog *catalog, const char *name) {
    const struct table_info *table;
    struct error error;
    assert_ok(catalog_find_table(catalog, name, &table, &error));
    return table;
}

Test(index_names, resolve_as_in_sql_and_forgive_what_is_unambiguous) {
    const struct catalog *catalog =
        catalog_of("views", "|V|by_v;TABLE_TYPE=i\n|V|BY_V;TABLE_TYPE=i\n|s|é;TABLE_TYPE=i\nacme|V|ONLY;TABLE_TYPE=i");
    static const char *const CASES[][2] = {
        {"v.things_name", "V.THINGS_NAME"},
        {"V:THINGS_NAME", "V.THINGS_NAME"},
        {" \"V\" . \"THINGS_NAME\" ", "V.THINGS_NAME"},
        {"v.by_v", "V.BY_V"},
        {"v.\"by_v\"", "V.\"by_v\""},
        {"S.É", "\"s\".\"é\""},
        {"v.leads_best@acme", "V.LEADS_BEST@acme"},
        {"V.ONLY", "V.ONLY@acme"},
        {"V.LEADS_BEST", "V.LEADS_BEST is ambiguous: name one of V.LEADS_BEST@acme, V.LEADS_BEST@globex"},
        {"THINGS_NAME", "the catalog has no index THINGS_NAME; did you mean V.THINGS_NAME?"},
        {"V.THNIGS_NAME", "the catalog has no index V.THNIGS_NAME; did you mean V.THINGS_NAME?"},
        {"V.ONLY@globex", "the catalog has no index V.ONLY@globex; did you mean V.ONLY@acme?"},
        {"NOTHING", "the catalog has no index NOTHING"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        cr_expect_str_eq(found_index(catalog, CASES[i][0]), CASES[i][1]);
    vector_each (index, catalog_indexes(catalog))
        cr_expect_eq(index_named(catalog, (*index)->label), *index);
}

Test(index_names, an_index_carries_its_state_and_its_tables) {
    const struct index_info *index = index_named(catalog_of("views", ""), "V.LEADS_BEST@acme");
    cr_expect_str_eq(text_of("%s %s %s %s", index->tenant, index->parent_label, index->data_table, index->index_table),
                     "acme V.LEADS@acme V:RECORDS V:_IDX_RECORDS");
    cr_expect(index->on_view && !index->immutable && index->kind == INDEX_GLOBAL && index->state == 'x');
    cr_expect_eq(index->disable_timestamp, 0x1a2d6a36299);
    cr_expect_eq(index->create_time, 1798897354037);
}

static const char *related_tables(const struct catalog *catalog, const char *name) {
    table_list tables = {};
    struct buffer text = {};
    catalog_table_and_indexes(catalog, table_named(catalog, name), &tables);
    vector_each (table, &tables)
        buffer_printf(&text, "%s=%lld ", (*table)->hbase_table, (long long)(*table)->guide_posts_width);
    vector_free(&tables);
    return text_from(&text);
}

Test(describe, indexes_inherit_the_width_of_guide_posts) {
    const struct catalog *catalog =
        catalog_of("views", "|V|THINGS;GUIDE_POSTS_WIDTH=500\n|V|RECORDS_MADE;GUIDE_POSTS_WIDTH=7");
    cr_expect_str_eq(related_tables(catalog, "v.things"), "V:THINGS=500 V:_IDX_THINGS=500 V:THINGS_NAME=500 ");
    cr_expect_str_eq(related_tables(catalog, "V:RECORDS"), "V:RECORDS=-1 V:_IDX_RECORDS=-1 V:RECORDS_MADE=7 ");
    cr_expect_str_eq(related_tables(catalog, "V.CARS"), "V:THINGS=500 V:_IDX_THINGS=500 ");
    cr_expect_str_eq(related_tables(catalog, "V:_IDX_TICKETS"), "V:_IDX_TICKETS=-1 ");
    cr_expect_null(catalog_table_in(catalog, "V.THINGS"));
}

/* A row in the form of row_of, as "LABEL: KEY; CELL; CELL". */
static const char *described(const struct catalog *catalog, const char *table, const char *hex) {
    const struct row *row = row_of(hex);
    struct described_row owner;
    struct buffer text = {};
    if (!describe_row(catalog_describer(catalog, table), row->key, row->cells.items[0].family, nullptr, &owner))
        return "nobody's";
    buffer_printf(&text, "%s: ", owner.table->label);
    if (!describe_key(&owner, &text))
        buffer_add_byte(&text, '?');
    vector_each (cell, &row->cells) {
        buffer_printf(&text, "; ");
        if (!describe_cell(&owner, cell, &text))
            buffer_add_byte(&text, '?');
    }
    return text_from(&text);
}

Test(describe, keys_and_cells_read_as_sql) {
    const struct catalog *catalog = catalog_of("views", "");
    cr_expect_str_eq(described(catalog, "V:THINGS", "6b8000000769 0:00000000=78 0:8013=80000009"),
                     "V.THINGS: KIND='k', GRADE=7, ID='i'; ?; WEIGHT=9");
    cr_expect_str_eq(described(catalog, "V:_IDX_RECORDS", "000161636d65003efdff8000000000000002 0:800b=61"),
                     "V.LEADS_BEST@acme: TENANT='acme', SCORE=1, ID=2; SOURCE='a'");
    cr_expect_str_eq(described(catalog, "V:_IDX_RECORDS", "00017a0000 0:800b=61"), "nobody's");
    cr_expect_str_eq(described(catalog, "V:RECORDS_MADE", "6100c20b004e4f5445538000000000000002 0:800b="),
                     "V.RECORDS_MADE: TENANT='a', MADE='1970-01-01 00:00:01.000', PREFIX='NOTES', ID=2; TITLE=NULL");
    cr_expect_str_eq(described(catalog, "V:TICKETS", "80 0:ffff=61"), "V.TICKETS: ?; ?");
    cr_expect_str_eq(described(catalog_of("reports-legacy", ""), "BUG.T4382",
                               "80000002 0:31=780000000500ff0000ffff0001fffb0005000000070000000503"),
                     "BUG.T4382: ID=2; HITS=5, RAW=X'00FF'");
    cr_expect_str_eq(
        described(catalog_of("layouts", ""), "LAY.PLAIN_V", "610062 D:443a6c6f776572=80000001 e:653a4d69786564=6d"),
        "LAY.PLAIN_V: V='a', ID='b'; \"lower\"=1; \"e\".\"Mixed\"='m'");
}

Test(describe, a_local_prefix_is_inferred_rightly_or_not_at_all) {
    const char *folder = unpack_case("local");
    const struct describer *describer = catalog_describer(make_catalog(folder, ""), "LOC.PLACES");
    const struct key_range regions[] = {
        {BYTES(""), BYTES("ab")}, {BYTES("ab"), BYTES("north")}, {BYTES("north"), BYTES("z")}, {BYTES("z"), BYTES("")}};
    struct rows rows = visible_rows(parse_cells(read_text(text_of("%s/after/LOC.PLACES.cells", folder))));
    size_t total = 0;
    size_t inferred = 0;
    vector_each (row, &rows) {
        struct bytes family = row->cells.items[0].family;
        const struct key_range *region = regions;
        struct described_row known;
        struct described_row guessed;
        while (!key_range_holds(*region, row->key))
            region++;
        cr_assert(describe_row(describer, row->key, family, region, &known));
        total += known.table->is_local;
        if (known.table->is_local && describe_row(describer, row->key, family, nullptr, &guessed)) {
            inferred++;
            cr_expect(guessed.table == known.table && bytes_equal(guessed.key, known.key), "%s", hex_of(row->key));
        }
    }
    cr_expect_gt(inferred, total / 2, "%zu of %zu", inferred, total);
}

/* Takes literals between bars. */
static const char *bounds_of(const struct catalog *catalog, const char *table, const char *text) {
    struct bytes literals[8];
    size_t count = 0;
    for (; *text; text += *text == '|') {
        literals[count] = (struct bytes){(const uint8_t *)text, strcspn(text, "|")};
        text += literals[count++].size;
    }
    struct key_form form = describe_key_form(table_named(catalog, table), &support_arena);
    struct key_bounds bounds = {};
    struct error error;
    const char *result = key_form_bounds(&form, literals, count, false, &bounds, &error)
                             ? text_of("%s..%s%s", hex_of(buffer_bytes(&bounds.from)), hex_of(buffer_bytes(&bounds.to)),
                                       bounds.descending ? " DESC" : "")
                             : text_of("%s", error.message);
    buffer_free(&bounds.from);
    buffer_free(&bounds.to);
    return result;
}

Test(describe, values_bound_a_range_of_keys) {
    const struct catalog *catalog = catalog_of("views", "");
    static const char *const CASES[][3] = {
        {"V.THINGS", "", ".."},
        {"V.THINGS", "'k'|7", "6b80000007..6b80000008"},
        {"V.THINGS", "k|7|i", "6b8000000769..6b800000076900"},
        {"V.RECORDS_MADE", "a", "61..6101"},
        {"V.RECORDS_MADE", "a|1970-01-01 00:00:01", "6100c20b..6100c20b01"},
        {"V.LEADS_BEST@acme", "", "000161636d65..000161636d6501"},
        {"V.LEADS_BEST@acme", "1", "000161636d65003efdff..000161636d65003efe DESC"},
        {"V.TICKETS", "x", "ID: x is not a value that this BIGINT column can hold"},
        {"V.TICKETS", "NULL", "ID cannot be NULL"},
        {"V.TICKETS", "1|2", "2 values were given, but the key of V.TICKETS takes only 1"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        cr_expect_str_eq(bounds_of(catalog, CASES[i][0], CASES[i][1]), CASES[i][2]);
}
