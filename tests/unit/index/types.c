#include "formats/phoenix/row_key.h"
#include "formats/phoenix/single_cell.h"
#include "tests/unit/index/catalogs.h"
#include "tests/unit/support/kept.h"

#include <libdeflate.h>
#include <math.h>

static struct phoenix_field field_of(const char *type, bool descending) {
    struct phoenix_field field = {phoenix_type_named(type), 0, descending};
    cr_assert(field.type, "%s", type);
    field.size = field.type->fixed && !field.type->width ? 4 : 0;
    return field;
}

static const char *printed(struct phoenix_field field, struct bytes value) {
    struct buffer text = {};
    phoenix_print_value(&text, field, value);
    return text_from(&text);
}

/* In hex, or "error". */
static const char *parsed(struct phoenix_field field, const char *literal) {
    struct buffer value = {};
    struct error error;
    const char *hex =
        phoenix_parse_value(&value, field, bytes_of(literal), &error) ? hex_of(buffer_bytes(&value)) : "error";
    buffer_free(&value);
    return hex;
}

/* The bytes are Phoenix's own. */
Test(phoenix_types, literals_and_bytes_go_both_ways) {
    static const char *const CASES[][3] = {
        {"DECIMAL", "0", "80"},
        {"DECIMAL", "1", "c102"},
        {"DECIMAL", "100", "c202"},
        {"DECIMAL", "123", "c20218"},
        {"DECIMAL", "0.5", "c033"},
        {"DECIMAL", "12.345", "c10d2333"},
        {"DECIMAL", "-1", "3e6466"},
        {"DECIMAL", "-123", "3d644e66"},
        {"INTEGER", "2", "80000002"},
        {"INTEGER", "-5", "7ffffffb"},
        {"INTEGER", "NULL", ""},
        {"SMALLINT", "-32768", "0000"},
        {"TINYINT", "2", "82"},
        {"UNSIGNED_INT", "5", "00000005"},
        {"BIGINT", "-9223372036854775808", "0000000000000000"},
        {"FLOAT", "0.5", "bf000001"},
        {"FLOAT", "-0.25", "41800000"},
        {"DOUBLE", "51.5", "c049c00000000001"},
        {"UNSIGNED_DOUBLE", "1.0", "3ff0000000000000"},
        {"BOOLEAN", "TRUE", "01"},
        {"BOOLEAN", "FALSE", "00"},
        {"DATE", "'1969-12-31 23:59:59.800'", "7fffffffffffff38"},
        {"TIMESTAMP", "'1970-01-01 00:00:02.884535441'", "8000000000000b4400082b91"},
        {"VARCHAR", "'it''s é'", "6974277320c3a9"},
        {"VARCHAR", "X'FF'", "ff"},
        {"CHAR", "'ab'", "61622020"},
        {"VARBINARY", "X'00FF'", "00ff"},
        {"VARBINARY_ENCODED", "X'0001'", "00ff01"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct phoenix_field field = field_of(CASES[i][0], false);
        cr_expect_str_eq(parsed(field, CASES[i][1]), CASES[i][2]);
        cr_expect_str_eq(printed(field, from_hex(CASES[i][2])), CASES[i][1]);
    }
    cr_expect_str_eq(parsed(field_of("DECIMAL", true), "1"), "3efd");
    cr_expect_str_eq(printed(field_of("DECIMAL", true), from_hex("3efd")), "1");
}

Test(phoenix_types, other_spellings_give_the_same_bytes) {
    static const char *const CASES[][3] = {
        {"DATE", "2024-01-31", "DATE '2024-01-31 00:00:00.000'"},
        {"DATE", "2024-01-31T01:30+01:30", "1706659200000"},
        {"DATE", "2024/1/31", "timestamp '2024-01-31T00:00:00Z'"},
        {"TIME", "00:01", "60000"},
        {"INTEGER", " +1.20e2 ", "120"},
        {"INTEGER", "'7'", "7"},
        {"DECIMAL", "-.50", "-5E-1"},
        {"BOOLEAN", "true", "TRUE"},
        {"VARCHAR", "ann", "'ann'"},
        {"VARCHAR", "'NULL'", "x'4e554c4c'"},
        {"BINARY", "X'01'", "X'01000000'"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct phoenix_field field = field_of(CASES[i][0], false);
        cr_expect_str_neq(parsed(field, CASES[i][1]), "error", "%s", CASES[i][1]);
        cr_expect_str_eq(parsed(field, CASES[i][1]), parsed(field, CASES[i][2]), "%s", CASES[i][1]);
    }
}

Test(phoenix_types, what_a_type_cannot_hold_is_an_error) {
    static const char *const CASES[][2] = {
        {"TINYINT", "128"},
        {"UNSIGNED_INT", "-1"},
        {"BIGINT", "9223372036854775808"},
        {"INTEGER", "1.5"},
        {"INTEGER", ""},
        {"INTEGER", "1e"},
        {"FLOAT", "1e60"},
        {"UNSIGNED_FLOAT", "-1"},
        {"DOUBLE", "1x"},
        {"DECIMAL", "1e200"},
        {"DECIMAL", "1.00000000000000000000000000000000000001"},
        {"BOOLEAN", "yes"},
        {"CHAR", "'abcde'"},
        {"DATE", "2023-02-29"},
        {"DATE", "2023-02-01 10:00:00.0001"},
        {"DATE", "2023-02-01 10:00 CET"},
        {"DATE", "01/02/2023"},
        {"UNSIGNED_DATE", "1969-12-31"},
        {"VARBINARY", "X'0'"},
        {"INTEGER ARRAY", "1"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        cr_expect_str_eq(parsed(field_of(CASES[i][0], false), CASES[i][1]), "error", "%s", CASES[i][1]);
}

Test(phoenix_types, arrays_and_bytes_that_do_not_fit) {
    static const char *const CASES[][3] = {
        {"VARCHAR ARRAY", "6e6f72746800c3a900e697a5e69cac00000080018007800a000000120000000301",
         "ARRAY['north','é','日本']"},
        {"DECIMAL ARRAY", "405b660000008001000000060000000101", "ARRAY[-0.001]"},
        {"INTEGER ARRAY", "800000017fffffff", "ARRAY[1,-1]"},
        {"INTEGER ARRAY", "800000", "X'800000'"},
        {"VARCHAR ARRAY", "410000008001000000050000000101", "X'410000008001000000050000000101'"},
        {"INTEGER", "80", "X'80'"},
        {"UNSIGNED_TINYINT", "80", "X'80'"},
        {"DECIMAL", "c1ff", "X'C1FF'"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        cr_expect_str_eq(printed(field_of(CASES[i][0], false), from_hex(CASES[i][1])), CASES[i][2]);
    cr_expect_str_eq(printed(field_of("VARCHAR ARRAY", true), from_hex("beffffff7ffefffffffbfffffffefe")),
                     "ARRAY['A']");
}

/* As the DECIMAL that an index holds, or "none". */
static const char *converted(const char *type, const char *hex) {
    uint8_t decimal[DECIMAL_MAX_SIZE];
    size_t size = phoenix_convert_to_decimal(decimal, phoenix_type_named(type), from_hex(hex), JDK_BEFORE_19);
    return size ? printed(field_of("DECIMAL", false), (struct bytes){decimal, size}) : "none";
}

Test(phoenix_types, a_salt_is_javas_hash_of_signed_bytes) {
    struct random random = {1};
    for (size_t round = 0; round < 2000; round++) {
        uint8_t key[50];
        size_t size = round % sizeof key;
        random_fill(&random, key, size);
        uint32_t hash = 1;
        for (size_t i = 0; i < size; i++)
            hash = 31 * hash + (uint32_t)(int8_t)key[i];
        int32_t buckets = 1 + (int32_t)random_below(&random, 256);
        cr_assert_eq(row_key_salt((struct bytes){key, size}, (uint32_t)buckets), abs((int32_t)hash % buckets));
    }
}

Test(phoenix_types, nullable_values_become_decimals) {
    static const char *const CASES[][3] = {
        {"FLOAT", "0.1", "0.10000000149011612"},
        {"DOUBLE", "2e23", "199999999999999980000000"},
        {"DOUBLE", "-0.0", "0"},
        {"DOUBLE", "NaN", "none"},
        {"FLOAT", "-Infinity", "none"},
        {"BOOLEAN", "TRUE", "1"},
        {"BIGINT", "-9223372036854775808", "-9223372036854775808"},
        {"TIMESTAMP", "1970-01-01 00:00:01.000000001", "1000.000001"},
        {"TIMESTAMP", "1969-12-31 23:59:59.99975", "-0.25"},
        {"TIMESTAMP", "1969-12-31 23:59:58.0005", "-1999.5"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        cr_expect_str_eq(converted(CASES[i][0], parsed(field_of(CASES[i][0], false), CASES[i][1])), CASES[i][2]);
    cr_expect_str_eq(converted("TIMESTAMP", "80000000000003e81dcd6501"), "1500.000001",
                     "nanoseconds of the whole second");
    cr_expect_str_eq(converted("UNSIGNED_INT", "80000000"), "none");
    cr_expect_str_eq(converted("INTEGER", "80"), "none");
}

Test(phoenix_types, decimals_round_half_up_to_38_digits) {
    static const char *const CASES[][2] = {
        {"1.00000000000000000000000000000000000005", "1.0000000000000000000000000000000000001"},
        {"1.000000000000000000000000000000000000049", "1"},
        {"-99.9999999999999999999999999999999999995", "-100"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct phoenix_decimal number;
        uint8_t bytes[DECIMAL_MAX_SIZE];
        cr_assert(phoenix_parse_decimal(bytes_of(CASES[i][0]), &number));
        size_t size = phoenix_store_decimal(bytes, &number);
        cr_expect_str_eq(printed(field_of("DECIMAL", false), (struct bytes){bytes, size}), CASES[i][1]);
    }
}

Test(phoenix_types, integers_keep_their_value_and_order_as_decimals) {
    struct random random = {1};
    uint8_t bytes[2][DECIMAL_MAX_SIZE];
    struct bytes decimals[2] = {{bytes[0], phoenix_integer_to_decimal(bytes[0], 0)}, {bytes[1], 0}};
    int64_t values[2] = {};
    for (int i = 1; i < 3000; i++) {
        int now = i % 2;
        values[now] = (int64_t)random_next(&random) >> random_below(&random, 64);
        decimals[now].size = phoenix_integer_to_decimal(bytes[now], values[now]);
        const char *text = text_of("%lld", (long long)values[now]);
        cr_assert_str_eq(printed(field_of("DECIMAL", false), decimals[now]), text);
        cr_assert_str_eq(parsed(field_of("DECIMAL", false), text), hex_of(decimals[now]));
        cr_assert_eq(COMPARE(bytes_compare(decimals[0], decimals[1]), 0), COMPARE(values[0], values[1]));
    }
}

Test(java_floats, print_as_jdk_8_and_17_do) {
    static const struct {
        double value;
        const char *text;
    } CASES[] = {
        {2e23, "1.9999999999999998E23"},
        {1e23, "9.999999999999999E22"},
        {0x1p-1074, "4.9E-324"},
        {0x1.fffffffffffffp1023, "1.7976931348623157E308"},
        {0x1p-44, "5.6843418860808015E-14"},
        {0x1p62, "4.6116860184273879E18"},
        {2.82879384806159E17, "2.82879384806159008E17"},
        {2e-3, "0.002"},
        {1e-4, "1.0E-4"},
        {1e7, "1.0E7"},
        {9999999.5, "9999999.5"},
        {-0.0, "-0.0"},
        {NAN, "NaN"},
        {-INFINITY, "-Infinity"},
    };
    struct buffer text = {};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        java_print_double(&text, CASES[i].value, JDK_BEFORE_19);
        cr_expect_str_eq(text_from(&text), CASES[i].text);
    }
    java_print_float(&text, 0x1p-149F, JDK_BEFORE_19);
    cr_expect_str_eq(text_from(&text), "1.4E-45");
}

static uint32_t checksum_of_sweep(enum jdk jdk) {
    struct buffer text = {};
    union {
        int64_t integer;
        double real;
    } wide = {1};
    for (int i = 0; i < 60000; i++) {
        wide.integer = (int64_t)((uint64_t)wide.integer * 6364136223846793005U + 1442695040888963407U);
        union {
            int32_t integer;
            float real;
        } narrow = {(int32_t)(wide.integer >> 32)};
        double whole = (double)(wide.integer >> i % 64);
        double near = ldexp(whole, i % 101 - 70);
        const double values[] = {wide.real, near, (float)near, (float)near, narrow.real, whole / 1000};
        for (size_t at = 0; at < COUNT_OF(values); at++) {
            if (at == 2 || at == 4)
                java_print_float(&text, (float)values[at], jdk);
            else
                java_print_double(&text, values[at], jdk);
            buffer_add_byte(&text, at == 5 ? '\n' : ' ');
        }
    }
    uint32_t checksum = libdeflate_crc32(0, text.data, text.size);
    buffer_free(&text);
    return checksum;
}

/* These checksums are those of the same loops on Java 17 and 25. */
Test(java_floats, a_sweep_of_360000_numbers_prints_as_in_java) {
    cr_expect_eq(checksum_of_sweep(JDK_BEFORE_19), 0x91176df0);
    cr_expect_eq(checksum_of_sweep(JDK_FROM_19), 0x885a7268);
}

Test(java_floats, every_power_of_two_prints_as_in_java) {
    static const uint32_t checksums[] = {[JDK_BEFORE_19] = 0x952cb4ef, [JDK_FROM_19] = 0xb1e3ddb7};
    for (enum jdk jdk = JDK_BEFORE_19; jdk <= JDK_FROM_19; jdk++) {
        struct buffer text = {};
        for (int exponent = -1074; exponent < 1024; exponent++) {
            java_print_double(&text, ldexp(1, exponent), jdk);
            buffer_add_byte(&text, ' ');
            java_print_float(&text, (float)ldexp(1, exponent), jdk);
            buffer_add_byte(&text, '\n');
        }
        cr_expect_eq(libdeflate_crc32(0, text.data, text.size), checksums[jdk]);
        buffer_free(&text);
    }
}

Test(single_cell, reads_and_writes_phoenixs_bytes) {
    struct bytes cell = from_hex("780000000500ff0000ffff0001fffb0005000000070000000503");
    static const char *const VALUES[] = {"78", nullptr, "00000005", nullptr, "00ff"};
    struct element elements[COUNT_OF(VALUES) + 1];
    for (uint32_t i = 0; i < COUNT_OF(elements); i++)
        cr_assert(single_cell_element(cell, i, SINGLE_CELL_CURRENT, &elements[i]));
    for (size_t i = 0; i < COUNT_OF(VALUES); i++) {
        cr_expect_eq(elements[i].present, VALUES[i] != nullptr);
        cr_expect_str_eq(hex_of(elements[i].bytes), VALUES[i] ? VALUES[i] : "");
    }
    cr_expect(!elements[COUNT_OF(VALUES)].present);
    cr_expect(bytes_equal(single_cell_pack(elements, COUNT_OF(VALUES), SINGLE_CELL_CURRENT, &support_arena), cell));
    cr_expect(!single_cell_element(bytes_after(cell, 1), 2, SINGLE_CELL_CURRENT, elements));
}

/* The bytes follow 4.13's PArrayDataTypeEncoder. */
Test(single_cell, older_releases_mark_nulls_and_lose_values_that_look_like_marks) {
    struct element elements[] = {
        {.present = true}, {.present = true}, {.present = true}, {BYTES("a"), true}, {BYTES("\0b"), true}};
    struct bytes cell = single_cell_pack(elements, COUNT_OF(elements), SINGLE_CELL_BEFORE_4_14, &support_arena);
    cr_expect_str_eq(hex_of(cell), "7800fe61006200000001000100030004000000060000000502");
    static const char *const READ[][5] = {{"78", "", "", "61", "0062"}, {"78", "", "", "61", ""}};
    for (uint32_t i = 0; i < 2 * COUNT_OF(elements); i++) {
        struct element element;
        cr_assert(single_cell_element(cell, i / 2, i % 2 ? SINGLE_CELL_BEFORE_4_14 : SINGLE_CELL_CURRENT, &element));
        cr_expect_str_eq(hex_of(element.bytes), READ[i % 2][i / 2]);
    }
}
