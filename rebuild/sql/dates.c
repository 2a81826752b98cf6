/* The functions on dates and times. */
#include "rebuild/sql/functions.h"

#include "rebuild/sql/calendar.h"
#include "rebuild/sql/operators.h"
#include "rebuild/sql/text.h"
#include "rebuild/sql/value.h"
#include "rebuild/sql/workspace.h"

static const char NO_CALENDAR[] = "a date in the year 1582 or before the year 1 is not reproduced";
#define DEFAULT_FORMAT "yyyy-MM-dd HH:mm:ss.SSS"

static enum calendar calendar_of(struct compiler *compiler) {
    return sql_since(compiler, SQL_RELEASE(5, 1, 3)) ? CALENDAR_JULIAN : CALENDAR_GREGORIAN;
}

/* The option is the field, and the number the calendar. Before 5.1.3, the time of day was negative before 1970. */
static bool apply_date_field(const struct node *node, struct evaluation *run, struct bytes *value) {
    int64_t millis = sql_time_of(node->children[0], run, *value).millis;
    int sign = 1;
    if (node->option >= FIELD_HOUR && node->option <= FIELD_SECOND) {
        millis %= MILLIS_PER_DAY;
        sign = millis < 0 && node->number == CALENDAR_GREGORIAN ? -1 : 1;
    }
    struct date date;
    if (!calendar_split(sign * millis, (enum calendar)node->number, &date))
        return sql_fault(run, NO_CALENDAR);
    return sql_give_integer(run, value, node->type, (int64_t)sign * date.fields[node->option]);
}

struct node *sql_build_date_field(struct compiler *compiler, struct node *const *arguments, int variant) {
    struct node *node = sql_strict(compiler, apply_date_field, TYPE(INTEGER), arguments, 1);
    node->option = variant;
    node->number = calendar_of(compiler);
    bool zoned = node->number == CALENDAR_GREGORIAN && (variant < FIELD_HOUR || variant > FIELD_SECOND);
    if (zoned && !compiler->resolver->dialect.servers_in_utc)
        sql_refuse(compiler, "before Phoenix 5.1.3 it depends on the time zone of the region servers; if that is UTC, "
                             "or they run 5.1.3 or later, pass --servers-in-utc");
    return node;
}

/* ---- ROUND, FLOOR and CEIL. The option is the rounding. ---- */

/* The number is the step. Phoenix's division goes toward zero, so a time before 1970 moves forward. */
static bool apply_round_to_step(const struct node *node, struct evaluation *run, struct bytes *value) {
    int64_t millis = sql_long_of(node->children[0], run, *value), step = node->number;
    int64_t lift = node->option == ROUND_FLOOR ? 0 : node->option == ROUND_CEILING ? step - 1 : step / 2;
    int64_t steps = millis <= INT64_MAX - lift ? (millis + lift) / step : (millis - lift) / step + 1;
    return sql_give_integer(run, value, node->type, (int64_t)((uint64_t)steps * (uint64_t)step));
}

/* A value that needs no change keeps its nanoseconds and its order. */
static bool apply_round_nanos(const struct node *node, struct evaluation *run, struct bytes *value) {
    struct phoenix_timestamp time = sql_time_of(node->children[0], run, *value);
    if (time.nanos < (node->option == ROUND_CEILING ? 1 : 500000))
        return true;
    return sql_give_time(run, value, node->type, (struct phoenix_timestamp){(int64_t)((uint64_t)time.millis + 1), 0});
}

struct period {
    enum date_field unit;
    enum calendar calendar;
};

/* The start of the week, month or year that holds `millis`. */
static bool period_start(struct period period, int64_t millis, int64_t *start) {
    struct date date;
    if (!calendar_split(millis, period.calendar, &date))
        return false;
    int day = date.fields[period.unit == FIELD_WEEK    ? FIELD_DAY_OF_WEEK
                          : period.unit == FIELD_MONTH ? FIELD_DAY
                                                       : FIELD_DAY_OF_YEAR];
    *start = millis - (millis % MILLIS_PER_DAY + MILLIS_PER_DAY) % MILLIS_PER_DAY - (day - 1) * MILLIS_PER_DAY;
    return true;
}

static bool apply_round_to_period(const struct node *node, struct evaluation *run, struct bytes *value) {
    struct period period = *(const struct period *)node->data;
    int64_t millis = sql_long_of(node->children[0], run, *value), floor, ceiling;
    int64_t longest = (period.unit == FIELD_WEEK ? 7 : period.unit == FIELD_MONTH ? 31 : 366) * MILLIS_PER_DAY;
    struct date next;
    if (millis < INT64_MIN / 2 || millis > INT64_MAX / 2 || !period_start(period, millis, &floor) ||
        !period_start(period, floor + longest, &ceiling) || !calendar_split(ceiling, period.calendar, &next))
        return sql_fault(run, NO_CALENDAR);
    /* A tie goes to the even week, month or year. */
    int lean = COMPARE(millis - floor, ceiling - millis);
    bool up = node->option == ROUND_HALF_UP ? lean > 0 || (!lean && next.fields[period.unit] % 2 == 0)
                                            : node->option == ROUND_CEILING && millis != floor;
    return sql_give_integer(run, value, node->type, up ? ceiling : floor);
}

static const struct unit {
    const char *name;
    int64_t millis; /* 0 for a period */
    enum date_field field;
} *find_unit(struct compiler *compiler, const struct node *argument) {
    static const struct unit units[] = {
        {"YEAR", 0, FIELD_YEAR},        {"MONTH", 0, FIELD_MONTH},
        {"WEEK", 0, FIELD_WEEK},        {"DAY", MILLIS_PER_DAY, FIELD_DAY},
        {"HOUR", 3600000, FIELD_HOUR},  {"MINUTE", 60000, FIELD_MINUTE},
        {"SECOND", 1000, FIELD_SECOND}, {"MILLISECOND", 1, FIELD_MILLISECOND},
    };
    const char *name = arena_text(compiler->arena, sql_text_argument(compiler, argument, "a unit of time"));
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (!strcasecmp(units[i].name, name))
            return &units[i];
    sql_refuse(compiler, "'%.40s' is no unit of time", name);
}

struct node *sql_build_round_time(struct compiler *compiler, struct node *const *arguments, int variant) {
    const struct unit *unit = find_unit(compiler, arguments[1]);
    int multiplier = sql_int_argument(compiler, arguments[2], "a multiplier");
    struct node *time = arguments[0];
    if (multiplier <= 0 || (time->type->id == PHOENIX_UNSIGNED_TIMESTAMP && variant != ROUND_FLOOR))
        sql_refuse(compiler, "Phoenix cannot round this time");
    evaluator *apply = unit->millis ? apply_round_to_step : apply_round_to_period;
    if (time->type->kind == KIND_TIMESTAMP) {
        if (unit->millis == 1 && (variant == ROUND_CEILING || (variant == ROUND_HALF_UP && multiplier == 1)))
            apply = apply_round_nanos;
        else
            time = sql_coerced(compiler, time, time->type->is_unsigned ? TYPE(UNSIGNED_DATE) : TYPE(DATE));
    }
    struct node *node = sql_strict(compiler, apply, time->type, &time, 1);
    node->option = variant;
    node->number = unit->millis * multiplier;
    if (!unit->millis) {
        struct period *period = arena_new(compiler->arena, struct period);
        *period = (struct period){unit->field, calendar_of(compiler)};
        node->data = period;
        node->nullable = true;
    }
    return node;
}

/* ---- To and from text. The node's bytes are the pattern. ---- */

static struct bytes pattern_argument(struct compiler *compiler, const struct node *argument, bool parsing) {
    struct bytes pattern = sql_text_argument(compiler, argument, "a format");
    if (!calendar_pattern_supported(pattern, parsing))
        sql_refuse(
            compiler,
            "a date format may hold only numbers (yyyy, MM, dd, HH, mm, ss, SSS): names depend on the server's locale");
    return pattern.size ? pattern : BYTES(DEFAULT_FORMAT);
}

static bool apply_to_char(const struct node *node, struct evaluation *run, struct bytes *value) {
    int64_t millis = sql_time_of(node->children[0], run, *value).millis;
    return calendar_print(sql_start_text(run), node->bytes, millis) ? sql_give_text(run, value)
                                                                    : sql_fault(run, NO_CALENDAR);
}

struct node *sql_build_time_to_char(struct compiler *compiler, struct node *const *arguments, int) {
    struct node *node = sql_strict(compiler, apply_to_char, TYPE(VARCHAR), arguments, 1);
    node->bytes = pattern_argument(compiler, arguments[1], false);
    return node;
}

/* The default pattern stands for ISO 8601. No pattern keeps nanoseconds. */
static bool apply_to_time(const struct node *node, struct evaluation *run, struct bytes *value) {
    struct bytes text = sql_ascending(node->children[0], run, *value);
    if (node->children[0]->type->id == PHOENIX_CHAR)
        text = sql_trim_end(text, false);
    struct phoenix_timestamp time = {};
    if (bytes_equal(node->bytes, BYTES(DEFAULT_FORMAT)) ? !calendar_parse(text, (enum calendar)node->number, &time)
                                                        : !calendar_parse_pattern(text, node->bytes, &time.millis))
        return sql_fault(run, "a text value is not a date in exactly the expected format");
    return sql_give_time(run, value, node->type, (struct phoenix_timestamp){time.millis, 0});
}

struct node *sql_build_to_time(struct compiler *compiler, struct node *const *arguments, int variant) {
    struct bytes zone = sql_text_argument(compiler, arguments[2], "a time zone");
    if (zone.size && !bytes_equal(zone, BYTES("GMT")) && !bytes_equal(zone, BYTES("UTC")))
        sql_refuse(compiler, "a time zone other than GMT or UTC depends on the server's zone data");
    struct node *node = sql_strict(compiler, apply_to_time, phoenix_type_of(variant), arguments, 1);
    node->bytes = pattern_argument(compiler, arguments[1], true);
    node->number = calendar_of(compiler);
    return node;
}
