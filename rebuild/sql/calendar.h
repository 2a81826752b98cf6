/* Dates in UTC, as Joda-Time and java.text read, print and take them apart. */
#pragma once

#include "formats/phoenix/types.h"

/* How days before 15 October 1582 are named. Functions fail on the days that they cannot name exactly. */
enum calendar { CALENDAR_GREGORIAN, CALENDAR_JULIAN, CALENDAR_UNKNOWN };

enum date_field {
    FIELD_YEAR,
    FIELD_MONTH,
    FIELD_DAY,
    FIELD_HOUR,
    FIELD_MINUTE,
    FIELD_SECOND,
    FIELD_MILLISECOND,
    FIELD_DAY_OF_WEEK, /* Monday is 1 */
    FIELD_DAY_OF_YEAR,
    FIELD_WEEK, /* of ISO 8601 */
    FIELD_COUNT,
};

struct date {
    int fields[FIELD_COUNT];
};

bool calendar_split(int64_t millis, enum calendar calendar, struct date *date);
/* Reads the fields from the year to the millisecond, and fails if one is out of range. */
bool calendar_join(const struct date *date, enum calendar calendar, int64_t *millis);

/* Takes 2024-01-31, then maybe a space or T, 12:00[:00[.123456789]] and Z. */
bool calendar_parse(struct bytes text, enum calendar calendar, struct phoenix_timestamp *time);

/* Patterns of SimpleDateFormat that need no locale: y, M, d, H, m, s, S, and D for printing. */
bool calendar_pattern_supported(struct bytes text, bool parsing);
bool calendar_print(struct buffer *text, struct bytes format, int64_t millis);
/* Takes only text that the pattern would print, and ignores what follows it, as Java does. */
bool calendar_parse_pattern(struct bytes text, struct bytes format, int64_t *millis);
