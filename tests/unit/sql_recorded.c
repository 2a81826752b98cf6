/* Compares with what Phoenix's own classes gave, as tests/interop/expressions.sh records it. */
#include "formats/base/memory.h"
#include "rebuild/sql/expression.h"
#include "tests/unit/support/support.h"

#include <stdio.h>

enum { MAX_COLUMNS = 64, MAX_ROWS = 64 };

struct recording {
    struct sql_resolver resolver;
    const char *names[MAX_COLUMNS];
    struct sql_column columns[MAX_COLUMNS];
    struct sql_input rows[MAX_ROWS][MAX_COLUMNS];
    size_t column_count, row_count;
    struct sql_scratch scratch;
    struct random random;
    size_t expressions, refused, results, declined, wrong;
};

static bool find(void *context, const char *, const char *name, struct sql_column *column) {
    const struct recording *recording = context;
    for (size_t i = 0; i < recording->column_count; i++) {
        *column = recording->columns[i];
        if (!strcmp(recording->names[i], name))
            return true;
    }
    return false;
}

static char *next_field(char **line) {
    char *field = strsep(line, "\t");
    cr_assert(field);
    return field;
}

static int next_number(char **line) {
    return (int)strtol(next_field(line), nullptr, 10);
}

static void add_column(struct recording *recording, char *line) {
    cr_assert(recording->column_count < MAX_COLUMNS);
    struct sql_column *column = &recording->columns[recording->column_count];
    column->slot = (uint32_t)recording->column_count;
    recording->names[recording->column_count++] = next_field(&line);
    column->type.id = next_number(&line);
    column->type.max_length = next_number(&line);
    column->type.scale = next_number(&line);
    column->type.nullable = next_number(&line);
    column->type.descending = next_number(&line);
    char storage = *next_field(&line);
    column->storage = storage == 'k' ? SQL_IN_KEY : storage == 'c' ? SQL_IN_CELL : SQL_IN_SINGLE_CELL;
    column->default_text = *line ? line : nullptr;
}

static void add_row(struct recording *recording, char *line) {
    cr_assert(recording->row_count + 1 < MAX_ROWS);
    struct sql_input *inputs = recording->rows[recording->row_count++];
    for (size_t i = 0; i < recording->column_count; i++) {
        const char *field = next_field(&line);
        bool present = *field != '-' && *field != '~';
        inputs[i] = (struct sql_input){present ? from_hex(field) : (struct bytes){}, present, *field == '~'};
    }
}

/* In the oracle's notation. */
static const char *outcome(struct recording *recording, const struct sql_expression *expression, enum sql_use use,
                           size_t row, const char **fault) {
    struct sql_scratch *scratch = &recording->scratch;
    struct bytes value = BYTES("~");
    bool matches = false;
    sql_scratch_reset(scratch);
    *fault = use == SQL_FILTER ? sql_matches(expression, recording->rows[row], scratch, &matches)
                               : sql_evaluate(expression, recording->rows[row], scratch, &value);
    if (*fault || use == SQL_FILTER)
        return *fault ? "!" : matches ? "1" : "0";
    char *hex = arena_array(&scratch->arena, value.size + 1, 2);
    for (size_t i = 0; i < value.size; i++)
        (void)snprintf(hex + 2 * i, 3, "%02x", value.data[i]);
    return hex;
}

static void check_rows(struct recording *recording, const struct sql_expression *expression, enum sql_use use,
                       const char *text, char *line) {
    for (size_t row = 0; row < recording->row_count; row++, recording->results++) {
        const char *fault, *wanted = next_field(&line), *got = outcome(recording, expression, use, row, &fault);
        if (!strcmp(got, wanted))
            continue;
        if (fault) {
            recording->declined++;
            cr_log_info("declined: %s: row %zu: %s", text, row, fault);
            continue;
        }
        recording->wrong++;
        cr_log_error("wrong: %s: row %zu: \"%s\", not \"%s\"", text, row, got, wanted);
        return;
    }
}

/* Under the sanitizers, this shows that no bytes lead evaluation astray. Equal inputs give equal results. */
static void check_damaged_rows(struct recording *recording, const struct sql_expression *expression, enum sql_use use) {
    struct sql_input *inputs = recording->rows[recording->row_count];
    uint8_t *blocks[MAX_COLUMNS] = {};
    for (size_t i = 0; i < recording->column_count; i++) {
        size_t size = random_below(&recording->random, 14);
        blocks[i] = memory_resize(nullptr, size, 1);
        random_fill(&recording->random, blocks[i], size);
        inputs[i] = (struct sql_input){{blocks[i], size}, true, false};
    }
    const char *fault, *first = text_of("%s", outcome(recording, expression, use, recording->row_count, &fault));
    recording->wrong += strcmp(first, outcome(recording, expression, use, recording->row_count, &fault)) != 0;
    for (size_t i = 0; i < recording->column_count; i++)
        free(blocks[i]);
}

static void check_expression(struct recording *recording, enum sql_use use, char *line) {
    const char *text = next_field(&line), *wanted = next_field(&line);
    struct sql_expression *expression;
    struct error error;
    recording->expressions++;
    if (!sql_compile(text, use, &recording->resolver, &expression, &error)) {
        recording->refused++;
        cr_log_info("refused: %s", error.message);
        return;
    }
    struct sql_type type = sql_result_type(expression);
    const char *got = text_of("%d,%d,%d", type.id, type.nullable, type.descending);
    if (use == SQL_FILTER || !strcmp(got, wanted)) {
        check_rows(recording, expression, use, text, line);
        check_damaged_rows(recording, expression, use);
    } else {
        recording->wrong++;
        cr_log_error("wrong: %s: type %s, not %s", text, got, wanted);
    }
    sql_free(expression);
}

/* $RECORDED_EXPRESSIONS names a folder with a fresh recording to use instead. */
static void check_recording(const char *stack, int release) {
    static struct recording recording;
    recording.resolver = (struct sql_resolver){find, &recording, {release, release, true, JDK_BEFORE_19}};
    const char *fresh = getenv("RECORDED_EXPRESSIONS");
    char *text = strdup(read_text(text_of("%s/%s.tsv", fresh ? fresh : unpack_fixture("expressions.tar.zst"), stack)));
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *verb = next_field(&line);
        if (!strcmp(verb, "table"))
            recording.column_count = recording.row_count = 0;
        else if (!strcmp(verb, "column"))
            add_column(&recording, line);
        else if (!strcmp(verb, "row"))
            add_row(&recording, line);
        else if (*verb)
            check_expression(&recording, !strcmp(verb, "key") ? SQL_INDEX_KEY : SQL_FILTER, line);
    }
    sql_scratch_free(&recording.scratch);
    free(text);
    cr_log_info("%zu expressions, %zu refused; %zu results, %zu declined; %zu wrong", recording.expressions,
                recording.refused, recording.results, recording.declined, recording.wrong);
    cr_expect_eq(recording.wrong, 0);
    cr_expect_gt(recording.expressions, 1000);
    /* Refusing is safe, but must stay the exception. */
    cr_expect_lt(recording.refused * 25, recording.expressions);
    cr_expect_lt(recording.declined * 100, recording.results);
}

Test(sql_recorded, phoenix_5_2) {
    check_recording("5.2", SQL_RELEASE(5, 2, 1));
}

Test(sql_recorded, phoenix_4_14) {
    check_recording("4.14", SQL_RELEASE(4, 14, 3));
}
