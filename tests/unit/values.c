#include "cmd/common/values.h"
#include "tests/unit/support/support.h"

/* date -u -d 2026-03-01T09:30:00Z +%s000 */
static const int64_t MORNING = 1772357400000;

Test(values, times_in_every_spelling) {
    static const char *const spellings[] = {
        "1772357400000",
        "-1772357400000",
        " 1,772,357,400,000 ",
        "1 772 357 400 000",
        "@1772357400",
        "2026-03-01T09:30:00Z",
        "2026-03-01t09:30z",
        "2026-03-01 09:30:00.0",
        "2026-3-1 9:30 UTC",
        "2026/03/01 09:30",
        "20260301T093000Z",
        "2026-03-01T10:30:00+01:00",
        "2026-03-01 04:00:00 -0530",
        "2026-03-01 11:30 GMT+2",
    };
    struct error error;
    int64_t time;
    setenv("TZ", "UTC0", 1);
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        assert_ok(parse_time(spellings[i], &time, &error));
        cr_expect_eq(time, MORNING, "%s", spellings[i]);
    }
    assert_ok(parse_time("2026-03-01 09:30:00,007", &time, &error));
    cr_expect_eq(time, MORNING + 7);
    assert_ok(parse_time("2026-03-01", &time, &error));
    cr_expect_eq(time, MORNING - 34200000);
    assert_ok(parse_time("0", &time, &error));
    cr_expect_eq(time, 1);
}

Test(values, times_ago) {
    static const char *const spellings[] = {"2h", "2 hours ago", "-120m", "now-2h", "PT1H60M"};
    struct error error;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        int64_t before = time_now();
        int64_t time;
        assert_ok(parse_time(spellings[i], &time, &error));
        cr_expect(time + 7200000 >= before && time + 7200000 <= time_now(), "%s", spellings[i]);
    }
}

Test(values, doubtful_times_name_the_doubt) {
    static const char *const cases[][2] = {
        {"1772357400", "seconds"},
        {"20260301", "epoch"},
        {"1772357400000000", "epoch"},
        {"01/03/2026", "year first"},
        {"2026-02-30Z", "calendar"},
        {"2026-03-01T25:00Z", "clock"},
        {"2026-03-01 09:30 CET", "not a time"},
        {"2026-03-01 09:30", "+0100"},
        {"soon", "not a time"},
        {"1.77236E+12", "not a time"},
        {"2026-03", "not a time"},
    };
    setenv("TZ", "CET-1", 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        int64_t time;
        cr_assert(!parse_time(cases[i][0], &time, &error), "%s", cases[i][0]);
        cr_expect_eq(error.status, STATUS_USAGE);
        assert_contains(error.message, cases[i][1]);
    }
}

Test(values, shown_times_read_back) {
    struct random random = {1};
    struct error error;
    for (int i = 0; i < 500; i++) {
        int64_t time = 1 + (int64_t)random_below(&random, 4000000000000);
        int64_t read;
        assert_ok(parse_time(show_time(time).text, &read, &error));
        cr_assert_eq(read, time);
    }
}

Test(values, durations) {
    static const struct {
        const char *text;
        int64_t value;
    } cases[] = {{"1ms", 1},         {"5M", 300000},      {"1.5h", 5400000},
                 {"1,5 h", 5400000}, {"1h 30m", 5400000}, {"2 Days", 172800000},
                 {"0", 0},           {"PT90S", 90000},    {"1w", 604800000}};
    struct error error;
    int64_t value;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(parse_duration(cases[i].text, &value, &error));
        cr_expect_eq(value, cases[i].value, "%s", cases[i].text);
    }
    static const char *const wrong[] = {"300", "", "-5m", "5 moons", "1h30", "99999999999999999999d"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        cr_expect(!parse_duration(wrong[i], &value, &error), "%s", wrong[i]);
}

Test(values, sizes_counts_and_choices) {
    static const struct {
        const char *text;
        uint64_t value;
    } cases[] = {{"700", 700}, {"512k", 524288}, {"1.5 GB", 1610612736}, {"2Gi", 2147483648}, {"1,024 MiB", 1 << 30}};
    struct error error;
    uint64_t value;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(parse_size(cases[i].text, &value, &error));
        cr_expect_eq(value, cases[i].value, "%s", cases[i].text);
    }
    cr_expect(!parse_size("-1G", &value, &error));
    cr_expect(!parse_size("4X", &value, &error));
    cr_expect(!parse_size("99999999T", &value, &error));
    cr_expect(parse_count("12", 1, 16, &value, &error) && value == 12);
    cr_expect(!parse_count("0", 1, 16, &value, &error));
    cr_expect(!parse_count("2x", 1, 16, &value, &error));
    int position;
    cr_expect(parse_choice("JSON", "text|json|cells", &position, &error) && position == 1);
    cr_expect(!parse_choice("js", "text|json|cells", &position, &error));
}

Test(values, shown_for_people) {
    cr_expect_str_eq(show_time(MORNING + 250).text, "2026-03-01T09:30:00.250Z");
    cr_expect_str_eq(show_time(INT64_MAX).text, "9223372036854775807");
    cr_expect_str_eq(show_duration(7500000).text, "2h 5m");
    cr_expect_str_eq(show_duration(300000).text, "5m");
    cr_expect_str_eq(show_duration(12).text, "12ms");
    cr_expect_str_eq(show_size(1023).text, "1023 B");
    cr_expect_str_eq(show_size(1610612736).text, "1.5 GiB");
    cr_expect_str_eq(show_count(1234567).text, "1,234,567");
    cr_expect_str_eq(show_count(0).text, "0");
}
