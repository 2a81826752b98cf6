/* What no captured case shows. Expected bytes are worked out from Phoenix's IndexMaintainer. */
#include "formats/phoenix/row_key.h"
#include "tests/unit/index/catalogs.h"
#include "tests/unit/support/kept.h"

#define RELEASE(stamp) "|SYSTEM|CATALOG;TABLE_TYPE=s@" #stamp "\n"
#define COLUMN(path, type, ordinal) path ";DATA_TYPE=" type ";ORDINAL_POSITION=" #ordinal "\n"
#define TABLE "||T;TABLE_TYPE=u\n" COLUMN("||T|ID", "INTEGER", 1) COLUMN("||T|V|0", "VARCHAR", 2)
#define INDEX_OF(parent) "||I;TABLE_TYPE=i;DATA_TABLE_NAME=" parent "\n"
#define PLAIN TABLE INDEX_OF("T") COLUMN("||I|0:V", "VARCHAR", 1) COLUMN("||I|:ID", "INTEGER", 2)
#define VIEW(where) "||W;TABLE_TYPE=v;VIEW_STATEMENT=SELECT * FROM T WHERE " where "\n||W||T;LINK_TYPE=2\n"
#define SHARED(index)                                                                                                  \
    index ";VIEW_INDEX_ID=0x000000\n" index "||_IDX_T;LINK_TYPE=2\n" COLUMN(index "|_INDEX_ID", "SMALLINT", 0)
#define ON_VIEW PLAIN VIEW("ID > 0") INDEX_OF("W") SHARED("||I")
#define VERIFIED " 0:5f30=01"

static const char *rows_for(const char *lines, const char *row) {
    return index_rows_of(maintainer_of(make_catalog(nullptr, lines), "I"), row);
}

Test(maintainer, features_that_cannot_be_exact_are_refused_by_name) {
    static const char *const CASES[][2] = {
        {PLAIN "||T;TRANSACTIONAL=1", "transactional"},
        {PLAIN "||T;TRANSACTION_PROVIDER=2", "transactional"},
        {PLAIN "||I;INDEX_CONSISTENCY=e", "eventually consistent"},
        {PLAIN "||T;TTL=V = 'gone'", "conditional TTL, V = 'gone'"},
        {PLAIN "||T;TTL=600", "TTL of 600 seconds"},
        {PLAIN "||T;TTL=600;IS_STRICT_TTL=0x00", "IS_STRICT_TTL=false"},
        {PLAIN VIEW("ID = 1") "||W;TTL=600", "W has a view-level TTL"},
        {ON_VIEW "||W;PHOENIX_TTL=600", "W has a view-level TTL"},
        {PLAIN "||T||T_1;LINK_TYPE=7", "being transformed"},
        {PLAIN "||T||T_1;LINK_TYPE=7\n||T;PHYSICAL_TABLE_NAME=T_1", "or has been"},
        {PLAIN VIEW("ID = 1") COLUMN("||W|MORE", "VARCHAR", 3), "the view W adds key columns"},
        {ON_VIEW "||J;TABLE_TYPE=i;DATA_TABLE_NAME=W\n" SHARED("||J"), "cannot be told from those of J"},
        {PLAIN COLUMN("||I|: SECRET(V)", "VARCHAR", 0) "||I|: SECRET(V);COLUMN_DEF= SECRET(V)", "SECRET(V)"},
        {ON_VIEW "||W;VIEW_STATEMENT=SELECT * FROM T WHERE SECRET(V) = 1", "its view W"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_contains(refusal_of(make_catalog(nullptr, CASES[i][0]), "I"), CASES[i][1]);
    assert_contains(refusal_of(make_catalog(nullptr, TABLE "||PHOENIX_CDC_INDEX_C;TABLE_TYPE=i;DATA_TABLE_NAME=T"),
                               "PHOENIX_CDC_INDEX_C"),
                    "CDC index");
}

Test(maintainer, damaged_definitions_are_refused) {
    static const char *const CASES[][2] = {
        {PLAIN INDEX_OF("GONE"), "its parent GONE"},
        {ON_VIEW "||W||X;LINK_TYPE=3\n||X;TABLE_TYPE=v\n||X||W;LINK_TYPE=3", "circle"},
        {PLAIN "||T;SALT_BUCKETS=300", "300 salt buckets"},
        {PLAIN "||T;SALT_BUCKETS=0x80", "SALT_BUCKETS is too short"},
        {PLAIN "||T|V|0;DATA_TYPE=77", "unknown type"},
        {PLAIN "||T|V|0;DATA_TYPE=INTEGER", "declares 0:V as VARCHAR"},
        {PLAIN "||T|V|0;LINK_TYPE=5", "0:V is not in its table"},
        {PLAIN COLUMN("||T|MORE", "VARCHAR", 3), "lacks MORE"},
        {PLAIN "||T;IMMUTABLE_STORAGE_SCHEME=2", "no place in a single cell"},
        {PLAIN "||I;INDEX_TYPE=2", "apart from the data's"},
        {PLAIN "||I;PHYSICAL_TABLE_NAME=T", "apart from the data's"},
        {PLAIN "||I;VIEW_INDEX_ID=0x000000", "does not start with its id"},
        {ON_VIEW "||I;VIEW_INDEX_ID=0x00", "VIEW_INDEX_ID is too short"},
        {ON_VIEW "||I;INDEX_TYPE=2;DEFAULT_COLUMN_FAMILY=0", "the data's own families"},
        {PLAIN COLUMN("||I|0:V|0", "VARCHAR", 3) "||I|0:V|0;COLUMN_QUALIFIER=_0", "same qualifier"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_contains(refusal_of(make_catalog(nullptr, CASES[i][0]), "I"), CASES[i][1]);
}

Test(maintainer, a_ttl_that_the_descriptor_repeats_is_accepted) {
    const struct catalog *catalog = make_catalog(nullptr, PLAIN "||T;TTL=600;IS_STRICT_TTL=0x01\n||I;TTL=600");
    struct family_descriptor family = {BYTES("0"), {&(struct setting){"TTL", "600"}, 1}};
    struct table_descriptor data = {.name = "T", .families = {&family, 1}};
    struct maintainer *maintainer = new_maintainer(catalog, &data, WRITE_PATH_CONSISTENT);
    struct error error;
    uint32_t number;
    assert_ok(maintainer_add(maintainer, index_named(catalog, "I"), nullptr, &number, &error));
    cr_expect(bytes_equal(maintainer_shape(maintainer, number)->expiry_qualifier, BYTES("_0")));
    cr_expect_str_eq(rows_for(PLAIN "||T;TTL=-1", "80000001 0:56=61"), "610080000001" VERIFIED);
}

Test(maintainer, hbase_tables_follow_mapping_and_renaming) {
    static const char *const CASES[][3] = {
        {"", "S.T", "S.I"},
        {"|S|T;IS_NAMESPACE_MAPPED=1\n|S|I;IS_NAMESPACE_MAPPED=1", "S:T", "S:I"},
        {"|S|T;PHYSICAL_TABLE_NAME=T_1\n|S|I;PHYSICAL_TABLE_NAME=I_2", "S.T_1", "S.I_2"},
        {"|S|T;PHYSICAL_TABLE_NAME=T_1\n|S|I;INDEX_TYPE=2\n|S|I||S.T;LINK_TYPE=2", "S.T_1", "S.T_1"},
        {"|S|T;PHYSICAL_TABLE_NAME=T_1\n|S|W;TABLE_TYPE=v\n|S|W||S:T;LINK_TYPE=2\n|S|I;DATA_TABLE_NAME=W\n|S|I||_IDX_S."
         "T;LINK_TYPE=2",
         "S.T_1", "_IDX_S.T"},
        {"|S|T;TABLE_TYPE=v\n|S|T||S.T;LINK_TYPE=2", "S.T", "S.I"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *lines = text_of("|S|T;TABLE_TYPE=u\n|S|I;TABLE_TYPE=i;DATA_TABLE_NAME=T\n%s", CASES[i][0]);
        const struct index_info *index = index_named(make_catalog(nullptr, lines), "S.I");
        cr_expect_str_eq(index->data_table, CASES[i][1]);
        cr_expect_str_eq(index->index_table, CASES[i][2]);
    }
}

#define TENANTS                                                                                                        \
    "||T;TABLE_TYPE=u;MULTI_TENANT=1\n" COLUMN("||T|ORG", "VARCHAR", 1) COLUMN("||T|KIND", "INTEGER", 2)               \
        COLUMN("||T|ID", "INTEGER", 3) COLUMN("||T|V|0", "VARCHAR", 4)
#define OLD_LOCAL                                                                                                      \
    TENANTS INDEX_OF("T")                                                                                              \
        SHARED("||I") "||I;INDEX_TYPE=2\n||I||_LOCAL_IDX_T;LINK_TYPE=2\n" COLUMN("||I|:ORG", "VARCHAR", 1)             \
            COLUMN("||I|_INDEX_ID", "SMALLINT", 2) COLUMN("||I|0:V", "VARCHAR", 3) COLUMN("||I|:KIND", "INTEGER", 4)   \
                COLUMN("||I|:ID", "INTEGER", 5)

Test(maintainer, before_4_8_the_tenant_comes_first_and_local_indexes_have_their_own_table) {
    const struct catalog *catalog = make_catalog(nullptr, RELEASE(15) OLD_LOCAL);
    const struct maintainer *maintainer = maintainer_of(catalog, "I");
    cr_expect_str_eq(index_named(catalog, "I")->index_table, "_LOCAL_IDX_T");
    cr_expect_str_eq(index_rows_of(maintainer, "6f008000000180000002 0:56=61"),
                     "6f00000061008000000180000002 0:5f30=5f30");
    struct key_range region = {BYTES("m"), BYTES("")};
    uint32_t owner;
    cr_expect(maintainer_owner(maintainer, "_LOCAL_IDX_T", from_hex("6d6f00000061"), region, &owner));
    cr_expect(!maintainer_owner(maintainer, "_LOCAL_IDX_T", from_hex("6d6f00000161"), region, &owner));
    cr_expect(!maintainer_owner(maintainer, "_LOCAL_IDX_T", from_hex("6e6f00000061"), region, &owner));
    cr_expect_str_eq(rows_for(RELEASE(18) OLD_LOCAL, "6f008000000180000002 0:56=61"),
                     "00006f0061008000000180000002 0:5f30=5f30");
}

Test(maintainer, varbinary_encoded_has_separators_of_two_bytes) {
#define ENCODED                                                                                                        \
    "||T;TABLE_TYPE=u\n" COLUMN("||T|A", "VARBINARY_ENCODED", 1) COLUMN("||T|B", "VARBINARY_ENCODED", 2)               \
        COLUMN("||T|V|0", "VARBINARY_ENCODED", 3) INDEX_OF("T") COLUMN("||I|0:V", "VARBINARY_ENCODED", 1)              \
            COLUMN("||I|:A", "VARBINARY_ENCODED", 2) COLUMN("||I|:B", "VARBINARY_ENCODED", 3)
    cr_expect_str_eq(rows_for(ENCODED, "00ff0100010b 0:56=00ff"), "00ff000100ff0100010b" VERIFIED);
    cr_expect_str_eq(rows_for(ENCODED "||I;ROW_KEY_ORDER_OPTIMIZABLE=1\n||I|0:V;SORT_ORDER=1", "0a00010b 0:56=00ff"),
                     "ff00fffe0a00010b" VERIFIED);
    /* Three fields allow three bytes to be trimmed, and the second separator starts within those. */
    cr_expect_str_eq(rows_for(ENCODED, "0a 0:5f30=78"), "00010a" VERIFIED);
}

Test(maintainer, a_view_index_takes_on_a_key_column_added_later) {
    cr_expect_str_eq(rows_for(ON_VIEW COLUMN("||T|MORE", "VARCHAR", 3), "800000016d 0:56=61"),
                     "00006100800000016d" VERIFIED);
    cr_expect_str_eq(rows_for(ON_VIEW, "80000000 0:56=61"), "");
}

Test(maintainer, only_some_releases_hide_older_cells_and_never_of_immutable_tables) {
    static const struct {
        const char *lines;
        bool hidden;
    } CASES[] = {{RELEASE(28) PLAIN, false}, {RELEASE(29) PLAIN, false},
                 {RELEASE(33) PLAIN, true},  {RELEASE(38) PLAIN, true},
                 {RELEASE(42) PLAIN, false}, {RELEASE(38) PLAIN "||T;IMMUTABLE_ROWS=0x01", false}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const struct maintainer *maintainer = maintainer_of(make_catalog(nullptr, CASES[i].lines), "I");
        cr_expect_eq(maintainer_shape(maintainer, 0)->hides_older_cells, CASES[i].hidden, "case %zu", i);
    }
}

Test(maintainer, a_row_needs_a_cell_in_a_family_of_its_table) {
    cr_expect_str_eq(rows_for(PLAIN, "80000001 B:56=61"), "");
    cr_expect_str_eq(rows_for(PLAIN, "80000001 0:5f30=78 B:56=61"), "0080000001" VERIFIED);
    cr_expect_str_eq(rows_for(ON_VIEW COLUMN("||W|X|B", "VARCHAR", 3), "80000001 B:58=61"), "00000080000001" VERIFIED);
}

Test(maintainer, an_index_is_cached_as_long_as_any_view_that_writes_to_it) {
#define FAMILY_OF_VIEWS                                                                                                \
    ON_VIEW "||CHILD;TABLE_TYPE=v\n||CHILD||W;LINK_TYPE=3\n||OTHER;TABLE_TYPE=v\n||OTHER||T;LINK_TYPE=2\n"
    static const struct {
        const char *lines;
        int64_t cache_ms;
    } CASES[] = {
        {FAMILY_OF_VIEWS "||T;UPDATE_CACHE_FREQUENCY=5\n||W;UPDATE_CACHE_FREQUENCY=0", 5},
        {FAMILY_OF_VIEWS "||CHILD;UPDATE_CACHE_FREQUENCY=7\n||W;UPDATE_CACHE_FREQUENCY=6", 7},
        {FAMILY_OF_VIEWS "||OTHER;UPDATE_CACHE_FREQUENCY=8\n||I;UPDATE_CACHE_FREQUENCY=9", 0},
        {FAMILY_OF_VIEWS "||W;UPDATE_CACHE_FREQUENCY=9223372036854775807", INT64_C(1) << 52},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        cr_expect_eq(index_named(make_catalog(nullptr, CASES[i].lines), "I")->cache_ms, CASES[i].cache_ms, "case %zu",
                     i);
}

Test(maintainer, rows_that_phoenix_could_not_index_are_faults) {
#define OF_DOUBLE PLAIN "||T|V|0;DATA_TYPE=DOUBLE\n||I|0:V;DATA_TYPE=DECIMAL"
    cr_expect_str_eq(rows_for(OF_DOUBLE, "80000001 0:56=bff0000000000001"), "c1020080000001" VERIFIED);
    cr_expect_str_eq(rows_for(OF_DOUBLE, "80000001 0:56=fff8000000000001"), "fault");
    cr_expect_str_eq(rows_for(OF_DOUBLE, "80000001 0:56=bf"), "fault");
    cr_expect_str_eq(rows_for(PLAIN, text_of("80000001 0:56=%065526d", 1)), "fault");
    cr_expect_str_neq(rows_for(PLAIN, text_of("80000001 0:56=%065524d", 1)), "fault");
#define PACKED "||T;IMMUTABLE_STORAGE_SCHEME=2;ENCODING_SCHEME=2\n||T|V|0;COLUMN_QUALIFIER=0x800b\n"
    cr_expect_str_eq(rows_for(PLAIN PACKED, "80000001 0:31=7861"), "fault");
    cr_expect_str_eq(rows_for(ON_VIEW PACKED VIEW("V = 'a'"), "80000001 0:31=7861"), "fault");
}

Test(maintainer, single_cells_are_written_as_the_release_writes_them) {
#define PACKED_INDEX                                                                                                   \
    PLAIN PACKED "||I;IMMUTABLE_STORAGE_SCHEME=2;ENCODING_SCHEME=2\n" COLUMN("||I|0:V|0", "VARCHAR",                   \
                                                                             3) "||I|0:V|0;COLUMN_QUALIFIER=0x800c\n"
    cr_expect_str_eq(rows_for(RELEASE(27) PACKED_INDEX, "80000001 0:31=786100000001000000020000000202"),
                     "610080000001 0:00000000=01 0:31=7800ff610000ffff0003000000040000000302");
    cr_expect_str_eq(rows_for(RELEASE(27) PACKED_INDEX, "80000001 0:31=786100000001000000020000000203"),
                     "610080000001 0:00000000=01 0:31=78610000ffff0001000000020000000303");
}

Test(maintainer, an_unshared_table_owns_even_malformed_rows) {
    const struct maintainer *maintainer = maintainer_of(make_catalog(nullptr, PLAIN), "I");
    struct buffer text = {};
    uint32_t owner = 9;
    cr_expect(maintainer_owner(maintainer, "I", BYTES("junk"), (struct key_range){}, &owner) && !owner);
    cr_expect(!maintainer_owner(maintainer, "J", BYTES("junk"), (struct key_range){}, &owner));
    cr_expect(!maintainer_data_key(maintainer, 0, BYTES("junk"), (struct key_range){}, &text));
    maintainer_describe_key(maintainer, 0, BYTES("junk\1"), (struct key_range){}, &text);
    cr_expect_str_eq(text_from(&text), "junk\\x01");
    maintainer_describe_key(maintainer, 0, from_hex("610080000007"), (struct key_range){}, &text);
    cr_expect_str_eq(text_from(&text), "V='a', ID=7");
    maintainer_describe_cell(maintainer, 0, row_of("00 0:58=01")->cells.items, &text);
    cr_expect_str_eq(text_from(&text), "0:X=\\x01");
}

Test(maintainer, each_row_goes_to_its_own_tenants_view) {
    enum { COUNT = 2000 };
    struct buffer lines = {};
    buffer_printf(&lines, TENANTS);
    for (int i = 0; i < COUNT; i++) {
        const char *index = text_of("t%d||I%d", i / 2, i % 2);
        const char *view = text_of("t%d||W%d", i / 2, i % 2);
        buffer_printf(&lines, "%s;TABLE_TYPE=v;VIEW_STATEMENT=SELECT * FROM T WHERE KIND = %d\n%s||T;LINK_TYPE=2\n",
                      view, i % 2, view);
        buffer_printf(&lines, "%s;TABLE_TYPE=i;DATA_TABLE_NAME=W%d;VIEW_INDEX_ID=0x000%d00\n%s||_IDX_T;LINK_TYPE=2\n",
                      index, i % 2, i % 2, index);
        buffer_printf(&lines,
                      COLUMN("%s|_INDEX_ID", "SMALLINT", 1) COLUMN("%s|:ORG", "VARCHAR", 2)
                          COLUMN("%s|0:V", "VARCHAR", 3) COLUMN("%s|:ID", "INTEGER", 4),
                      index, index, index, index);
    }
    const struct catalog *catalog = make_catalog(nullptr, text_from(&lines));
    struct maintainer *maintainer = new_maintainer(catalog, nullptr, WRITE_PATH_CONSISTENT);
    struct error error;
    uint32_t number;
    vector_each (index, catalog_indexes(catalog))
        if (!maintainer_add(maintainer, *index, nullptr, &number, &error))
            cr_assert_fail("%s", error.message);
    struct maintainer_worker *worker = new_worker(maintainer);
    for (int i = 0; i < COUNT; i += 37) {
        const char *tenant = hex_of(bytes_of(text_of("t%d", i / 2)));
        const struct row *row = row_of(text_of("%s008000000%d80000005 0:56=61", tenant, i % 2));
        const struct index_rows *result = maintainer_apply(worker, row, (struct key_range){});
        cr_assert_eq(result->rows.count, 1);
        const struct index_row *made = result->rows.items;
        cr_expect_str_eq(maintainer_shape(maintainer, made->index)->info->label, text_of("I%d@t%d", i % 2, i / 2));
        cr_expect_str_eq(hex_of(made->key), text_of("000%d%s00610080000005", i % 2, tenant));
        cr_expect(maintainer_owner(maintainer, "_IDX_T", made->key, (struct key_range){}, &number) &&
                  number == made->index);
    }
    cr_expect_str_eq(index_rows_of(maintainer, "7431008000000280000005 0:56=61"), "");
    cr_expect_str_eq(index_rows_of(maintainer, "75008000000180000005 0:56=61"), "");
}

#define OF_TENANT(tenant)                                                                                              \
    TENANTS tenant "||W;TABLE_TYPE=v\n" tenant "||W||T;LINK_TYPE=2\n" tenant INDEX_OF("W") SHARED(tenant "||I")        \
        COLUMN(tenant "||I|:ORG", "VARCHAR", 1) COLUMN(tenant "||I|:KIND", "INTEGER", 2)                               \
            COLUMN(tenant "||I|:ID", "INTEGER", 3)
#define BINARY_ORG "||T|ORG;DATA_TYPE=BINARY;COLUMN_SIZE=4\n"

Test(maintainer, a_binary_tenant_is_named_in_base64) {
    const struct maintainer *maintainer = maintainer_of(make_catalog(nullptr, OF_TENANT("AQID") BINARY_ORG), "I");
    cr_expect_str_eq(index_rows_of(maintainer, "010203008000000180000002 0:56=61"),
                     "0000010203008000000180000002" VERIFIED);
    cr_expect_str_eq(index_rows_of(maintainer, "415149448000000180000002 0:56=61"), "");
    assert_contains(refusal_of(make_catalog(nullptr, OF_TENANT("a!") BINARY_ORG), "I"), "base64");
}

Test(maintainer, a_tenants_index_is_refused_if_the_tenant_column_descends) {
    assert_contains(refusal_of(make_catalog(nullptr, OF_TENANT("acme") "||T|ORG;SORT_ORDER=1"), "I"), "DESC");
}

/* Any bytes but those that would pass for a separator. */
static struct bytes random_value(struct random *random, struct phoenix_field field) {
    size_t size = field.type->fixed ? field.type->width : random_below(random, 4);
    uint8_t *bytes = arena_take(&support_arena, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] =
            field.type->fixed ? (uint8_t)(random_below(random, 3) * 0x7F) : (uint8_t)(1 + random_below(random, 254));
    return (struct bytes){bytes, size};
}

static const struct catalog *random_catalog(struct random *random, struct key_schema *key,
                                            struct phoenix_field *fields) {
    static const char *const TYPES[] = {"VARCHAR", "DECIMAL", "VARBINARY_ENCODED", "SMALLINT", "TIMESTAMP"};
    struct buffer lines = {};
    *key = (struct key_schema){fields, 1 + random_below(random, 4), (uint32_t)random_below(random, 3) * 5,
                               random_below(random, 2)};
    buffer_printf(&lines, "|SYSTEM|CATALOG;TABLE_TYPE=s@%d\n", random_below(random, 2) ? 28 : 42);
    buffer_printf(&lines,
                  "||T;TABLE_TYPE=u;SALT_BUCKETS=%u;ROW_KEY_ORDER_OPTIMIZABLE=%d\n" COLUMN("||T|V|0", "INTEGER", 9),
                  key->salt_buckets, key->order_optimized);
    buffer_printf(&lines, INDEX_OF("T") "||I;SALT_BUCKETS=%d;ROW_KEY_ORDER_OPTIMIZABLE=%d\n",
                  (int)random_below(random, 3), (int)random_below(random, 2));
    buffer_printf(&lines, "||I|0:V;DATA_TYPE=DECIMAL;ORDINAL_POSITION=%d;SORT_ORDER=%d\n",
                  (int)random_below(random, 50) * 5 + 4, 1 + (int)random_below(random, 2));
    bool is_old = strstr(buffer_text(&lines), "@28");
    for (size_t i = 0; i < key->count; i++) {
        size_t type = random_below(random, COUNT_OF(TYPES));
        fields[i] = (struct phoenix_field){phoenix_type_named(TYPES[type == 2 && is_old ? 0 : type]), 0,
                                           random_below(random, 2)};
        buffer_printf(&lines, "||T|K%zu;DATA_TYPE=%s;ORDINAL_POSITION=%zu;SORT_ORDER=%d\n", i, fields[i].type->name, i,
                      2 - fields[i].descending);
        buffer_printf(&lines, "||I|:K%zu;DATA_TYPE=%s;ORDINAL_POSITION=%zu;SORT_ORDER=%d\n", i, fields[i].type->name,
                      (size_t)random_below(random, 50) * 5 + i, 1 + (int)random_below(random, 2));
    }
    return make_catalog(nullptr, text_from(&lines));
}

Test(maintainer, random_index_keys_lead_back_to_their_data_keys) {
    struct random random = {4};
    struct buffer key = {};
    struct buffer found = {};
    for (int round = 0; round < 150; round++) {
        struct key_schema schema;
        struct phoenix_field fields[4];
        const struct maintainer *maintainer = maintainer_of(random_catalog(&random, &schema, fields), "I");
        struct maintainer_worker *worker = new_worker(maintainer);
        for (int i = 0; i < 40; i++) {
            struct bytes values[4];
            for (size_t at = 0; at < schema.count; at++)
                values[at] = random_value(&random, fields[at]);
            size_t salt = schema.salt_buckets != 0;
            buffer_set(&key, (struct bytes){(const uint8_t *)"", salt});
            row_key_join(&schema, values, schema.count, &key);
            if (key.size == salt)
                continue;
            if (salt)
                key.data[0] = row_key_salt(bytes_after(buffer_bytes(&key), 1), schema.salt_buckets);
            const char *hex = hex_of(buffer_bytes(&key));
            const struct row *row = row_of(text_of("%s 0:%s", hex, i % 3 ? "56=80000064" : "5f30=78"));
            const struct index_rows *result = maintainer_apply(worker, row, (struct key_range){});
            if (result->rows.count != 1 ||
                !maintainer_data_key(maintainer, 0, result->rows.items[0].key, (struct key_range){}, &found) ||
                !bytes_equal(buffer_bytes(&found), row->key))
                cr_assert_fail("round %d: %s came back as %s", round, hex, hex_of(buffer_bytes(&found)));
        }
    }
    buffer_free(&key);
    buffer_free(&found);
}

static const struct catalog *catalog_of_groups(const char *parameters) {
    struct setting setting = {"coprocessor$1", text_of("|org.apache.phoenix.hbase.index.Indexer|1|org.apache.hadoop."
                                                       "hbase.index.codec.class=a.CoveredColumnIndexCodec,%s",
                                                       parameters)};
    struct catalog *catalog = open_catalog(nullptr, "");
    struct error error;
    assert_ok(catalog_add_descriptor(catalog, &(struct table_descriptor){.name = "books", .settings = {&setting, 1}},
                                     &error));
    catalog_finish(catalog);
    return catalog;
}

#define GROUP(number, column)                                                                                          \
    ",hbase.index.covered.group." #number ".table=by,hbase.index.covered.group." #number                               \
    ".columns.count=1,hbase.index.covered.group." #number ".columns.0=" column

Test(maintainer, column_groups_with_one_key_share_a_row) {
    const struct maintainer *maintainer =
        maintainer_of(catalog_of_groups("hbase.index.covered..groups.count=2" GROUP(0, "f:a") GROUP(1, "f:b")), "by");
    cr_expect_str_eq(index_rows_of(maintainer, "72 f:61=76 f:62=76"),
                     "76720000000100000001 INDEXED_COLUMNS:00000000663a61= INDEXED_COLUMNS:00000000663a62=");
    struct buffer text = {};
    maintainer_describe_key(maintainer, 0, from_hex("76720000000100000001"), (struct key_range){}, &text);
    cr_expect_str_eq(text_from(&text), "'v', ROW='r'");
    maintainer_describe_cell(maintainer, 0, row_of("00 I:00000000663a61=")->cells.items, &text);
    cr_expect_str_eq(text_from(&text), "f:a");
    cr_expect(!maintainer_data_key(maintainer, 0, from_hex("76720000000200000001"), (struct key_range){}, &text));
    assert_contains(refusal_of(catalog_of_groups("hbase.index.covered..groups.count=1" GROUP(0, "f")), "by"),
                    "not FAMILY:QUALIFIER");
}

#define KEYED_BY(text, type)                                                                                           \
    TABLE INDEX_OF("T") COLUMN("||I|:" text, type, 1) "||I|:" text ";COLUMN_DEF=" text                                 \
                                                      "\n" COLUMN("||I|:ID", "INTEGER", 2)

Test(maintainer, the_row_timestamp_is_that_of_the_empty_cell) {
    const struct maintainer *maintainer =
        maintainer_of(make_catalog(nullptr, KEYED_BY("PHOENIX_ROW_TIMESTAMP()", "DATE")), "I");
    const struct row *row = row_of("80000001 0:56=61 0:5f30=78");
    row->cells.items[0].timestamp = 3;
    row->cells.items[1].timestamp = 7;
    const struct index_rows *result = maintainer_apply(new_worker(maintainer), row, (struct key_range){});
    cr_assert_eq(result->rows.count, 1);
    cr_expect_str_eq(hex_of(result->rows.items[0].key), "800000000000000780000001");
    cr_expect_str_eq(index_rows_of(maintainer, "80000001 0:56=61"), "fault");
    assert_contains(
        refusal_of(make_catalog(nullptr, KEYED_BY("PHOENIX_ROW_TIMESTAMP()", "DATE") "||T;IMMUTABLE_ROWS=0x01"), "I"),
        "mutable table");
}

static const char *rows_under_java(const char *lines, int release, const char *row) {
    struct catalog *catalog = open_catalog(nullptr, lines);
    catalog_assume_java(catalog, release);
    catalog_finish(catalog);
    return index_rows_of(maintainer_of(catalog, "I"), row);
}

/* 2e23 is 1.9999999999999998E23 on Java 17, and 2.0E23 on 25. */
Test(maintainer, a_number_that_javas_print_differently_needs_the_release) {
    const char *column = TABLE INDEX_OF("T") COLUMN("||I|0:R", "DECIMAL", 1) COLUMN("||I|:ID", "INTEGER", 2);
    const char *cast = KEYED_BY("CAST(R AS DECIMAL)", "DECIMAL");
    const char *row = "80000001 0:52=c4c52d02c7e14af7";
    const char *before = "cc1464646464646464510080000001" VERIFIED;
    for (int i = 0; i < 2; i++) {
        const char *lines = text_of(COLUMN("||T|R|0", "DOUBLE", 3) "%s", i ? cast : column);
        cr_expect_str_eq(rows_for(text_of(RELEASE(38) "%s", lines), row), before);
        lines = text_of(RELEASE(42) "%s", lines);
        cr_expect_str_eq(rows_for(lines, row), "fault");
        cr_expect_str_eq(rows_for(lines, "80000001 0:52=bff8000000000001"), "c102330080000001" VERIFIED);
        cr_expect_str_eq(rows_under_java(lines, 17, row), before);
        cr_expect_str_eq(rows_under_java(lines, 25, row), "cc150080000001" VERIFIED);
    }
}

Test(maintainer, an_old_release_needs_the_servers_time_zone) {
    const char *lines = RELEASE(28) KEYED_BY("YEAR(D)", "DECIMAL") COLUMN("||T|D|0", "DATE", 3);
    assert_contains(refusal_of(make_catalog(nullptr, lines), "I"), "--servers-in-utc");
    struct catalog *catalog = open_catalog(nullptr, lines);
    catalog_assume_utc(catalog);
    catalog_finish(catalog);
    cr_expect_str_eq(index_rows_of(maintainer_of(catalog, "I"), "80000001 0:44=8000000000000000"),
                     "c214470080000001" VERIFIED);
}

Test(maintainer, only_clients_ignore_a_partial_indexs_where) {
    static const char *const CASES[] = {"", "||T;IMMUTABLE_ROWS=0x01\n||I;IMMUTABLE_STORAGE_SCHEME=2",
                                        "||T;IMMUTABLE_ROWS=0x01"};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *lines = text_of(PLAIN "||I;INDEX_WHERE=V > 'a'\n%s", CASES[i]);
        cr_expect_eq(index_named(make_catalog(nullptr, lines), "I")->where_ignored, i == 2, "%s", CASES[i]);
    }
}
