#include "cmd/common/values.h"

#include "formats/base/bytes.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

enum { SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

/* Doubles hold every whole number up to here. */
static const double LARGEST = 0x1p53;

struct unit {
    const char *spellings;
    double factor;
};

static const char *after_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static size_t count_digits(const char *text) {
    return strspn(text, "0123456789");
}

/* The position of a word among "a|b|c", or -1. */
static int find_word(const char *word, size_t size, const char *choices) {
    for (int position = 0;; position++) {
        size_t choice_size = strcspn(choices, "|");
        if (choice_size == size && !strncasecmp(choices, word, size))
            return position;
        if (!choices[choice_size])
            return -1;
        choices += choice_size + 1;
    }
}

/* Each take_ function moves the cursor past what it accepts. */

static bool take_one_of(const char **at, const char *characters) {
    if (!**at || !strchr(characters, **at))
        return false;
    ++*at;
    return true;
}

static bool take_word(const char **at, const char *choices) {
    const char *word = after_spaces(*at);
    size_t size = 0;
    while (isalpha((unsigned char)word[size]))
        size++;
    if (find_word(word, size, choices) < 0)
        return false;
    *at = word + size;
    return true;
}

/* Digits, perhaps in groups of three. */
static bool take_whole(const char **at, double *value) {
    *at = after_spaces(*at);
    if (!is_digit(**at))
        return false;
    for (*value = 0; is_digit(**at);) {
        *value = *value * 10 + (*(*at)++ - '0');
        if (*value > 0 && **at && strchr(",_' ", **at) && count_digits(*at + 1) == 3)
            ++*at;
    }
    return true;
}

static double take_fraction(const char **at) {
    double digits = 0;
    double scale = 1;
    if (**at && is_digit((*at)[1]) && take_one_of(at, ".,"))
        for (; is_digit(**at); ++*at)
            if (scale < 1e12) {
                digits = digits * 10 + (**at - '0');
                scale *= 10;
            }
    return digits / scale;
}

static bool take_quantity(const char **at, const struct unit *units, double *value) {
    if (!take_whole(at, value))
        return false;
    *value += take_fraction(at);
    for (; units->spellings; units++)
        if (take_word(at, units->spellings)) {
            *value = round(*value * units->factor);
            return true;
        }
    return false;
}

static bool take_duration(const char **at, int64_t *duration) {
    static const struct unit units[] = {
        {"ms|msec|millis|millisecond|milliseconds", 1},
        {"s|sec|secs|second|seconds", SECOND},
        {"m|min|mins|minute|minutes", MINUTE},
        {"h|hr|hrs|hour|hours", HOUR},
        {"d|day|days", DAY},
        {"w|week|weeks", 7.0 * DAY},
        {},
    };
    (void)take_word(at, "PT");
    double total = 0;
    do {
        double part;
        if (!take_quantity(at, units, &part))
            return false;
        total += part;
    } while (is_digit(*after_spaces(*at)));
    *duration = (int64_t)MIN(total, LARGEST);
    return total <= LARGEST;
}

bool parse_duration(const char *text, int64_t *duration, struct error *error) {
    const char *at = text;
    *duration = 0;
    return !strcmp(text, "0") || (take_duration(&at, duration) && !*after_spaces(at)) ||
           fail(error, STATUS_USAGE, "'%s' is not a duration; give a number and a unit, such as 500ms, 5m or 2h", text);
}

bool parse_size(const char *text, uint64_t *size, struct error *error) {
    static const struct unit units[] = {
        {"|b|byte|bytes", 1},    {"k|kb|ki|kib", 0x1p10}, {"m|mb|mi|mib", 0x1p20},
        {"g|gb|gi|gib", 0x1p30}, {"t|tb|ti|tib", 0x1p40}, {},
    };
    const char *at = text;
    double value;
    if (!take_quantity(&at, units, &value) || *after_spaces(at) || value > LARGEST)
        return fail(error, STATUS_USAGE, "'%s' is not a size; give bytes, or a unit as in 512M or 4G", text);
    *size = (uint64_t)value;
    return true;
}

bool parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count, struct error *error) {
    const char *at = text;
    double value;
    if (!take_whole(&at, &value) || *after_spaces(at) || value < (double)least || value > MIN((double)most, LARGEST))
        return fail(error, STATUS_USAGE, "'%s' is not a whole number from %" PRIu64 " to %" PRIu64, text, least, most);
    *count = (uint64_t)value;
    return true;
}

bool parse_choice(const char *text, const char *choices, int *position, struct error *error) {
    *position = find_word(text, strlen(text), choices);
    return *position >= 0 || fail(error, STATUS_USAGE, "'%s' is not one of %s", text, choices);
}

static bool take_field(const char **at, size_t most_digits, int *value) {
    size_t digits = MIN(count_digits(*at), most_digits);
    *value = 0;
    for (size_t i = 0; i < digits; i++)
        *value = *value * 10 + (*(*at)++ - '0');
    return digits > 0;
}

/* The year comes first, so that day and month cannot be confused. */
static bool take_date_and_clock(const char **at, struct tm *fields, double *fraction) {
    if (count_digits(*at) < 4 || !take_field(at, 4, &fields->tm_year))
        return false;
    (void)take_one_of(at, "-/.");
    (void)take_field(at, 2, &fields->tm_mon);
    (void)take_one_of(at, "-/.");
    if (!take_field(at, 2, &fields->tm_mday))
        return false;
    fields->tm_year -= 1900;
    fields->tm_mon--;
    if (!take_one_of(at, "Tt_ ") || !take_field(at, 2, &fields->tm_hour))
        return true;
    (void)take_one_of(at, ":");
    (void)take_field(at, 2, &fields->tm_min);
    (void)take_one_of(at, ":");
    if (take_field(at, 2, &fields->tm_sec))
        *fraction = take_fraction(at);
    return true;
}

/* Seconds east of UTC. */
static bool take_zone(const char **at, int *offset) {
    bool named = take_word(at, "Z|UTC|GMT");
    const char *sign = after_spaces(*at);
    const char *rest = sign;
    int hours = 0;
    int minutes = 0;
    if (!take_one_of(&rest, "+-") || !take_field(&rest, 2, &hours))
        return named;
    (void)take_one_of(&rest, ":");
    (void)take_field(&rest, 2, &minutes);
    if (hours > 18 || minutes > 59)
        return false;
    *offset = (hours * 3600 + minutes * 60) * (*sign == '-' ? -1 : 1);
    *at = rest;
    return true;
}

static bool parse_calendar_time(const char *text, int64_t *time, struct error *error) {
    const char *at = after_spaces(text);
    struct tm fields = {};
    double fraction = 0;
    int offset = 0;
    bool dated = take_date_and_clock(&at, &fields, &fraction);
    bool zoned = dated && take_zone(&at, &offset);
    if (!dated || *after_spaces(at))
        return fail(error, STATUS_USAGE,
                    "'%s' is not a time; give epoch milliseconds, a date with the year first as in "
                    "2026-03-01T09:30:00Z, or how long ago as in 2h",
                    text);
    struct tm normal = fields;
    time_t seconds = timegm(&normal);
    if (normal.tm_mon != fields.tm_mon || normal.tm_mday != fields.tm_mday || normal.tm_hour != fields.tm_hour ||
        normal.tm_min != fields.tm_min)
        return fail(error, STATUS_USAGE, "'%s' is not on the calendar or the clock", text);
    /* Phoenix shows times in UTC and HBase logs them in local time, so neither is a safe guess. */
    struct tm local;
    char local_offset[8];
    tzset();
    if (!zoned && localtime_r(&seconds, &local) && local.tm_gmtoff &&
        strftime(local_offset, sizeof local_offset, "%z", &local))
        return fail(error, STATUS_USAGE, "'%s' could be UTC or local time; end it with Z or with %s", text,
                    local_offset);
    *time = ((int64_t)seconds - offset) * SECOND + (int64_t)(fraction * SECOND + 1e-6);
    return true;
}

static bool check_epoch(const char *text, double value, struct error *error) {
    if (value >= 1e9 && value < 1e10)
        return fail(error, STATUS_USAGE, "'%s' looks like seconds; give %.0f000 for milliseconds, or @%.0f", text,
                    value, value);
    if (value >= 1e13 || (value >= 19700101 && value < 1e8) || (value >= 197001010000 && value < 3e11))
        return fail(error, STATUS_USAGE,
                    "'%s' does not look like epoch milliseconds; write a date as 2026-03-01T09:30Z", text);
    return true;
}

static bool parse_any_time(const char *text, int64_t *time, struct error *error) {
    /* INDEX_DISABLE_TIMESTAMP may be negative, and "-2h" is as good as "2h ago". */
    const char *start = after_spaces(text);
    bool in_seconds = take_one_of(&start, "@");
    bool from_now = take_word(&start, "now");
    if (from_now && !*after_spaces(start)) {
        *time = time_now();
        return true;
    }
    (void)take_one_of(&start, "-");
    const char *at = start;
    double value;
    if (!from_now && take_whole(&at, &value) && !*after_spaces(at)) {
        value *= in_seconds ? SECOND : 1;
        *time = (int64_t)MIN(value, LARGEST);
        return check_epoch(text, value, error);
    }
    at = start;
    int64_t ago;
    if (in_seconds || !take_duration(&at, &ago) || !take_word(&at, "|ago") || *after_spaces(at))
        return parse_calendar_time(text, time, error);
    *time = time_now() - ago;
    return true;
}

bool parse_time(const char *text, int64_t *time, struct error *error) {
    if (!parse_any_time(text, time, error))
        return false;
    *time = MAX(*time, 1);
    return true;
}

struct shown show_duration(int64_t duration) {
    static const struct {
        const char *name;
        int64_t size;
    } units[] = {{"d", DAY}, {"h", HOUR}, {"m", MINUTE}, {"s", SECOND}};
    struct shown shown;
    (void)snprintf(shown.text, sizeof shown.text, "%" PRId64 "ms", duration);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (duration < units[i].size)
            continue;
        int size = snprintf(shown.text, sizeof shown.text, "%" PRId64 "%s", duration / units[i].size, units[i].name);
        int64_t rest = duration % units[i].size;
        if (i + 1 < COUNT_OF(units) && rest >= units[i + 1].size)
            (void)snprintf(shown.text + size, sizeof shown.text - (size_t)size, " %" PRId64 "%s",
                           rest / units[i + 1].size, units[i + 1].name);
        break;
    }
    return shown;
}

struct shown show_size(uint64_t size) {
    struct shown shown;
    int power = size < 1024 ? 0 : (63 - __builtin_clzll(size)) / 10;
    if (power)
        (void)snprintf(shown.text, sizeof shown.text, "%.1f %ciB", ldexp((double)size, -10 * power), " KMGTPE"[power]);
    else
        (void)snprintf(shown.text, sizeof shown.text, "%" PRIu64 " B", size);
    return shown;
}

struct shown show_count(uint64_t count) {
    char digits[24];
    int size = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct shown shown = {};
    char *to = shown.text;
    for (int i = 0; i < size; i++) {
        if (i && (size - i) % 3 == 0)
            *to++ = ',';
        *to++ = digits[i];
    }
    return shown;
}
