#include "formats/phoenix/saved_query.h"
#include "formats/base/buffer.h"
#include "tests/unit/support/support.h"

#define HEADER "TABLE_NAME,DATA_TABLE_NAME,INDEX_TYPE,INDEX_STATE,INDEX_DISABLE_TIMESTAMP\n"

/* What Phoenix's JDBC driver returned on the cluster that the fixtures come from. */
static const char REAL_ROWS[] = "BY_CUSTOMER ORDERS 1 x 1798902336434\nBY_QTY ORDERS 1 a 0\nBY_TOWN ORDERS 2 x 0\n"
                                "by_town_and_quantity_uncovered ORDERS 3 b 0\n";

/* The rows, or the error. */
static const char *parsed(struct bytes content) {
    struct saved_query query = {};
    struct error error;
    const char *rows = "";
    if (saved_query_parse("saved", content, &query, &error)) {
        vector_each (index, &query.indexes) {
            rows =
                text_of("%s%s%s%s%s %s %d %c %lld\n", rows, index->tenant, index->schema, *index->schema ? "." : "",
                        index->name, index->data_table, index->type, index->state, (long long)index->disable_timestamp);
        }
    } else {
        cr_expect_eq(error.status, STATUS_DAMAGED);
        rows = text_of("%s", error.message);
    }
    saved_query_free(&query);
    return rows;
}

static const char *fixture(const char *name) {
    return text_of("tests/fixtures/saved-query/%s.txt", name);
}

Test(saved_query, real_output_in_every_format) {
    static const char *const names[] = {"sqlline-1.9-table",   "sqlline-1.9-csv",   "sqlline-1.9-tsv",
                                        "sqlline-1.9-session", "sqlline-1.2-table", "psql"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        cr_expect(saved_query_recognise(read_file(fixture(names[i]))));
        cr_expect_str_eq(parsed(read_file(fixture(names[i]))), REAL_ROWS, "%s", names[i]);
    }
}

Test(saved_query, resaved_by_people) {
    static const char *const filters[] = {
        "sed 's/$/\\r/'",
        "tr '\\n' '\\r'",
        "sed '1d; 2s/^/\\xef\\xbb\\xbf/'",
        "iconv -t UTF-16",
        "tr -d \\' | tr , ';'",
        "tr -d \\' | tr , '|'",
        "tr \\' '\"' | sed 's/,/ , /g'",
        "sed '2y/ABCDEILMNPSTXY_/abcdeilmnpstxy /'",
        "sed \"s/'x'/'X'/; s/'a'/'Active'/; s/'2'/'local'/\"",
        "sed '1s/.*/Indexes,,,,/; 4s/^/,,,,\\n\\n/'",
        "sed '1d; 2s/^/0: jdbc:phoenix:zk> /'",
        "sed '2h; 4G'",
        "sed 's/^/\\x1b[32m/; s/$/\\x1b[m/'",
        "sed \"s/,'null'//\"",
    };
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        struct run run = run_shell("(%s) <%s", filters[i], fixture("sqlline-1.9-csv"));
        struct bytes content = {(const uint8_t *)run.out, run.out_size};
        cr_expect(saved_query_recognise(content));
        cr_expect(!bytes_equal(content, read_file(fixture("sqlline-1.9-csv"))));
        cr_expect_str_eq(parsed(content), REAL_ROWS, "%s gave %s", filters[i], parsed(content));
    }
}

Test(saved_query, numbers_as_spreadsheets_write_them) {
    static const char *const spellings[] = {
        "-1798902336434",     "\"-1,798,902,336,434\"", "\"-1.798.902.336.434,00\"", "-1 798 902 336 434",
        "-1798902336434.000", "(1798902336434)",        "-1.798902336434E+12",       "\342\210\2221798902336434",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        cr_expect_str_eq(parsed(bytes_of(text_of(HEADER "I,T,1.0,p,%s", spellings[i]))), "I T 1 p -1798902336434\n",
                         "%s", spellings[i]);
}

Test(saved_query, further_columns_in_any_order) {
    cr_expect_str_eq(parsed(BYTES("INDEX_STATE,TENANT_ID,INDEX_TYPE,TABLE_SCHEM,NOTE,DATA_TABLE_NAME,TABLE_NAME,"
                                  "INDEX_DISABLE_TIMESTAMP\nw,null,1,S,late,T,I,7\n")),
                     "S.I T 1 w 7\n");
    cr_expect_str_eq(parsed(BYTES(HEADER "\"a,\nb\",T,1E+00,x,0\n")), "a,\nb T 1 x 0\n");
    cr_expect_str_eq(parsed(BYTES(HEADER "No rows selected (0.1 seconds)\n")), "");
}

Test(saved_query, what_cannot_be_read_exactly_is_named) {
    static const char *const cases[][2] = {
        {HEADER "I,T,1,x,1.7989E+12\n", "line 2: INDEX_DISABLE_TIMESTAMP '1.7989E+12' was rounded"},
        {HEADER "I,T,1,x,soon\n", "not a number"},
        {HEADER "I,T,1,x,12.5\n", "not a whole number"},
        {HEADER "I,T,1,x,99999999999999999999\n", "not a whole number"},
        {HEADER "I,T,1,x,1,798,902,336,434\n", "more fields"},
        {HEADER "I,T,9,x,0\n", "INDEX_TYPE '9'"},
        {HEADER "I,T,1,off,0\n", "INDEX_STATE 'off'"},
        {HEADER "\"I,T,1,x,0\n", "never closed"},
        {HEADER ",T,1,x,0\n", "empty"},
        {HEADER "I,T,1,a", "ends inside"},
        {HEADER "I,T,1,a,0\n2 rows selected\n", "counted 2 rows"},
        {"TABLE_NAME,DATA_TABLE_NAME,INDEX_STATE\n", "no column INDEX_TYPE"},
        {"I,T,1,x,0\n", "no header line"},
        {"\xff\xfe\x01\xdc", "invalid UTF-16"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(parsed(bytes_of(cases[i][0])), cases[i][1]);
    assert_contains(parsed(read_file(fixture("sqlline-1.9-narrow"))), "!outputformat csv");
    struct run cut = run_shell("sed '5s/6434.*//' %s", fixture("sqlline-1.9-table"));
    assert_contains(parsed(bytes_of(cut.out)), "cut short");
}

Test(saved_query, hbase_files_are_not_text) {
    const char *folder = unpack_case("first");
    const char *const *wals = matching_paths(text_of("%s/root/WALs/*/*", folder));
    const char *const *hfiles = matching_paths(text_of("%s/root/data/default/SYSTEM.CATALOG/*/0/*", folder));
    cr_assert(wals[0] && hfiles[0]);
    cr_expect(!saved_query_recognise(read_file(wals[0])));
    cr_expect(!saved_query_recognise(read_file(hfiles[0])));
    cr_expect(!saved_query_recognise(read_file("tests/fixtures/cases/first.tar.zst")));
}

Test(saved_query, garbled_input_gives_rows_or_an_error) {
    struct bytes real = read_file(fixture("sqlline-1.9-table"));
    struct random random = {8};
    struct buffer garbled = {};
    for (int round = 0; round < 300; round++) {
        buffer_set(&garbled, real);
        for (int change = 0; change < 4; change++)
            garbled.data[random_below(&random, garbled.size)] = (uint8_t)"|\n\"',(-.E\033[0"[random_below(&random, 13)];
        garbled.size -= random_below(&random, 200);
        const char *result = parsed(buffer_bytes(&garbled));
        cr_assert(!*result || !strncmp(result, "saved: ", 7) || result[strlen(result) - 1] == '\n', "%s", result);
    }
    buffer_free(&garbled);
}
