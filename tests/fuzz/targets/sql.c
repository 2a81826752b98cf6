/* A record of use, release and SQL text, then one for each column: name, type, size, scale, flags, default, value. */
#include "formats/phoenix/types.h"
#include "rebuild/sql/expression.h"
#include "tests/fuzz/targets/targets.h"

enum { MAX_COLUMNS = 8 };

struct columns {
    size_t count;
    const char *names[MAX_COLUMNS];
    struct sql_column columns[MAX_COLUMNS];
    struct sql_input inputs[MAX_COLUMNS];
};

static bool find(void *context, const char *, const char *name, struct sql_column *column) {
    const struct columns *columns = context;
    for (size_t i = 0; i < columns->count; i++) {
        *column = columns->columns[i];
        if (!strcmp(columns->names[i], name))
            return true;
    }
    return false;
}

static void add_column(struct columns *columns, struct bytes record) {
    size_t slot = columns->count++;
    struct sql_column *column = &columns->columns[slot];
    columns->names[slot] = next_text(&record);
    column->slot = (uint32_t)slot;
    column->type.id = (int)next_number(&record);
    column->type.max_length = (int)next_number(&record);
    column->type.scale = (int)next_number(&record);
    const char *flags = next_text(&record), *default_text = next_text(&record);
    column->type.nullable = strchr(flags, 'n');
    column->type.descending = strchr(flags, 'd');
    column->storage = strchr(flags, 'k') ? SQL_IN_KEY : strchr(flags, 's') ? SQL_IN_SINGLE_CELL : SQL_IN_CELL;
    column->default_text = *default_text ? default_text : nullptr;
    if (!strchr(flags, '-'))
        columns->inputs[slot] = (struct sql_input){next_field(&record), true, false};
}

static void evaluate(const struct sql_expression *expression, enum sql_use use, const struct columns *columns) {
    static const struct sql_input absent[MAX_COLUMNS];
    struct sql_scratch scratch = {};
    for (int row = 0; row < 2; row++) {
        const struct sql_input *inputs = row ? absent : columns->inputs;
        struct bytes value = BYTES("~");
        sql_scratch_reset(&scratch);
        const char *fault = use == SQL_INDEX_KEY ? sql_evaluate(expression, inputs, &scratch, &value)
                            : use == SQL_DEFAULT
                                ? sql_default_value(expression, columns->columns[0].type, &scratch, &value)
                                : sql_matches(expression, inputs, &scratch, &(bool){});
        fuzz_touch(fault ? bytes_of(fault) : value);
    }
    sql_scratch_free(&scratch);
}

bool fuzz_sql(struct bytes input) {
    static const struct sql_dialect dialects[] = {{.jdk = JDK_EITHER},
                                                  {SQL_RELEASE(4, 14, 0), SQL_RELEASE(4, 14, 3), true, JDK_BEFORE_19},
                                                  {SQL_RELEASE(4, 4, 0), SQL_RELEASE(5, 1, 3), false, JDK_FROM_19}};
    struct bytes record = next_record(&input);
    enum sql_use use = (enum sql_use)(next_number(&record) & 3);
    struct columns columns = {};
    struct sql_resolver resolver = {find, &columns, dialects[(uint64_t)next_number(&record) % COUNT_OF(dialects)]};
    while (input.size && columns.count < MAX_COLUMNS)
        add_column(&columns, next_record(&input));
    struct sql_expression *expression;
    struct error error;
    if (!sql_compile(next_text(&record), use, &resolver, &expression, &error))
        return fuzz_rejected(&error);
    evaluate(expression, use, &columns);
    sql_free(expression);
    return true;
}
