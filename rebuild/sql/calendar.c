#include "rebuild/sql/calendar.h"

#include <ctype.h>
#include <stdckdint.h>
#include <time.h>

enum { DAY_SECONDS = 86400, REFORM_YEAR = 1582, JULIAN_CYCLE_DAYS = 1461 };

/* Four Julian years run like 1969 to 1972, so libc can work on those. This is 1 January of the Julian year 1. */
static const int64_t JULIAN_START = INT64_C(-719164) * DAY_SECONDS;
static const int64_t START_OF_1969 = INT64_C(-365) * DAY_SECONDS;
static const int64_t START_OF_1583 = INT64_C(-141349) * DAY_SECONDS;

static int64_t floor_divide(int64_t number, int64_t divisor) {
    return number / divisor - (number % divisor < 0);
}

static int year_days(int year, bool julian) {
    return 365 + (year % 4 == 0 && (julian || year % 100 != 0 || year % 400 == 0));
}

/* A week belongs to the year of its Thursday. */
static int week_of(const int *fields, bool julian) {
    int thursday = fields[FIELD_DAY_OF_YEAR] - fields[FIELD_DAY_OF_WEEK] + 4;
    if (thursday < 1)
        thursday += year_days(fields[FIELD_YEAR] - 1, julian);
    else if (thursday > year_days(fields[FIELD_YEAR], julian))
        thursday = 1;
    return (thursday + 6) / 7;
}

bool calendar_split(int64_t millis, enum calendar calendar, struct date *date) {
    int64_t seconds = floor_divide(millis, 1000), cycles = 0;
    bool julian = seconds < START_OF_1583 && calendar != CALENDAR_GREGORIAN;
    if (julian && (calendar == CALENDAR_UNKNOWN || seconds < JULIAN_START))
        return false;
    time_t shifted = seconds;
    if (julian) {
        cycles = (seconds - JULIAN_START) / DAY_SECONDS / JULIAN_CYCLE_DAYS;
        shifted = seconds - JULIAN_START - cycles * JULIAN_CYCLE_DAYS * DAY_SECONDS + START_OF_1969;
    }
    struct tm parts;
    if (!gmtime_r(&shifted, &parts))
        return false;
    int year = parts.tm_year + 1900 + (julian ? (int)cycles * 4 - 1968 : 0);
    int64_t days_from_monday = floor_divide(seconds, DAY_SECONDS) + 3;
    *date = (struct date){{year, parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
                           (int)((millis % 1000 + 1000) % 1000), (int)((days_from_monday % 7 + 7) % 7) + 1,
                           parts.tm_yday + 1}};
    date->fields[FIELD_WEEK] = week_of(date->fields, julian);
    return !julian || year < REFORM_YEAR;
}

bool calendar_join(const struct date *date, enum calendar calendar, int64_t *millis) {
    const int *fields = date->fields;
    int year = fields[FIELD_YEAR];
    bool julian = year <= REFORM_YEAR && calendar != CALENDAR_GREGORIAN;
    struct tm parts = {.tm_year = julian ? 69 + (year - 1) % 4 : year - 1900,
                       .tm_mon = fields[FIELD_MONTH] - 1,
                       .tm_mday = fields[FIELD_DAY],
                       .tm_hour = fields[FIELD_HOUR],
                       .tm_min = fields[FIELD_MINUTE],
                       .tm_sec = fields[FIELD_SECOND]};
    int64_t seconds = timegm(&parts);
    if (julian)
        seconds += JULIAN_START - START_OF_1969 + (int64_t)((year - 1) / 4) * JULIAN_CYCLE_DAYS * DAY_SECONDS;
    struct date check;
    return !ckd_mul(millis, seconds, 1000) && !ckd_add(millis, *millis, fields[FIELD_MILLISECOND]) &&
           calendar_split(*millis, calendar, &check) && !memcmp(check.fields, fields, FIELD_DAY_OF_WEEK * sizeof(int));
}

/* ---- Text ---- */

static bool take_byte(struct bytes *text, uint8_t byte) {
    if (!text->size || text->data[0] != byte)
        return false;
    *text = bytes_after(*text, 1);
    return true;
}

/* Returns how many digits it took. */
static size_t take_digits(struct bytes *text, size_t most, int *number) {
    size_t count = 0;
    for (*number = 0; count < most && count < text->size && isdigit(text->data[count]); count++)
        *number = *number * 10 + (text->data[count] - '0');
    *text = bytes_after(*text, count);
    return count;
}

static bool take_time(struct bytes *text, int *fields, int *nanos) {
    if (!take_digits(text, 2, &fields[FIELD_HOUR]) || !take_byte(text, ':') ||
        !take_digits(text, 2, &fields[FIELD_MINUTE]))
        return false;
    if (!take_byte(text, ':'))
        return true;
    if (!take_digits(text, 2, &fields[FIELD_SECOND]))
        return false;
    if (!take_byte(text, '.'))
        return true;
    size_t count = take_digits(text, 9, nanos);
    for (size_t i = count; i < 9; i++)
        *nanos *= 10;
    return count;
}

bool calendar_parse(struct bytes text, enum calendar calendar, struct phoenix_timestamp *time) {
    struct date date = {};
    int *fields = date.fields, nanos = 0;
    if (take_digits(&text, 8, &fields[FIELD_YEAR]) < 4 || !take_byte(&text, '-') ||
        !take_digits(&text, 2, &fields[FIELD_MONTH]) || !take_byte(&text, '-') ||
        !take_digits(&text, 2, &fields[FIELD_DAY]))
        return false;
    if (take_byte(&text, ' ') || take_byte(&text, 'T')) {
        if (!take_time(&text, fields, &nanos))
            return false;
        take_byte(&text, 'Z');
    }
    fields[FIELD_MILLISECOND] = nanos / 1000000;
    time->nanos = nanos % 1000000;
    return !text.size && calendar_join(&date, calendar, &time->millis);
}

/* A run of one pattern letter, or with a width of 0 one byte that stands for itself. */
struct piece {
    uint8_t letter;
    size_t width;
};

struct pattern {
    struct bytes rest;
    bool quoted;
};

static bool next_piece(struct pattern *pattern, struct piece *piece) {
    while (take_byte(&pattern->rest, '\'')) {
        *piece = (struct piece){'\'', 0};
        if (take_byte(&pattern->rest, '\''))
            return true;
        pattern->quoted = !pattern->quoted;
    }
    if (!pattern->rest.size)
        return false;
    *piece = (struct piece){pattern->rest.data[0], 0};
    if (pattern->quoted || piece->letter >= 0x80 || !isalpha(piece->letter))
        return take_byte(&pattern->rest, piece->letter);
    while (take_byte(&pattern->rest, piece->letter))
        piece->width++;
    return true;
}

/* FIELD_COUNT if it is not supported. */
static enum date_field field_of(struct piece piece, bool parsing) {
    static const char letters[] = "yMdHmsS-D";
    const char *found = strchr(letters, piece.letter);
    bool year = piece.letter == 'y';
    if (!found ||
        (year ? piece.width != 4 && (parsing || piece.width != 2) : piece.width > (piece.letter == 'M' ? 2 : 3)))
        return FIELD_COUNT;
    return parsing && piece.letter == 'D' ? FIELD_COUNT : (enum date_field)(found - letters);
}

bool calendar_pattern_supported(struct bytes text, bool parsing) {
    struct pattern pattern = {text, false};
    for (struct piece piece; next_piece(&pattern, &piece);)
        if (piece.width && field_of(piece, parsing) == FIELD_COUNT)
            return false;
    return !pattern.quoted;
}

bool calendar_print(struct buffer *text, struct bytes format, int64_t millis) {
    struct date date;
    if (!calendar_split(millis, CALENDAR_JULIAN, &date))
        return false;
    struct pattern pattern = {format, false};
    for (struct piece piece; next_piece(&pattern, &piece);) {
        if (!piece.width) {
            buffer_add_byte(text, piece.letter);
            continue;
        }
        int number = date.fields[field_of(piece, false)];
        buffer_printf(text, "%0*d", (int)piece.width, piece.letter == 'y' && piece.width == 2 ? number % 100 : number);
    }
    return true;
}

bool calendar_parse_pattern(struct bytes text, struct bytes format, int64_t *millis) {
    struct date date = {{1970, 1, 1}};
    struct pattern pattern = {format, false};
    struct piece piece, next;
    for (bool more = next_piece(&pattern, &piece); more; piece = next) {
        more = next_piece(&pattern, &next);
        if (!piece.width) {
            if (!take_byte(&text, piece.letter))
                return false;
            continue;
        }
        /* A number runs to its end, unless another follows it directly. Java would also read an exponent there. */
        bool abutting = more && next.width;
        size_t count = take_digits(&text, abutting ? piece.width : 8, &date.fields[field_of(piece, true)]);
        if (!count || (abutting ? count != piece.width : count == 8 || bytes_start_with(text, BYTES("E"))))
            return false;
    }
    return calendar_join(&date, CALENDAR_JULIAN, millis);
}
