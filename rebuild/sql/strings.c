/* || and the string functions. Those that work on bytes keep their argument's order. */
#include "rebuild/sql/functions.h"
#include "rebuild/sql/operators.h"

#include "rebuild/sql/text.h"
#include "rebuild/sql/value.h"
#include "rebuild/sql/workspace.h"

#include <inttypes.h>

/* As BigDecimal.toString, which writes 100 as 1E+2 because Phoenix stores no trailing zeros. */
static void print_decimal(struct buffer *text, const struct phoenix_decimal *decimal) {
    int exponent = decimal->count - 1 + decimal->exponent;
    if (!decimal->count || (decimal->exponent <= 0 && exponent >= -6))
        phoenix_print_decimal(text, decimal);
    else
        buffer_printf(text, "%s%c%s%.*sE%+d", decimal->negative ? "-" : "", decimal->digits[0],
                      decimal->count > 1 ? "." : "", decimal->count - 1, decimal->digits + 1, exponent);
}

bool sql_print_as_java(const struct node *node, struct evaluation *run, struct bytes *value) {
    struct buffer *text = sql_start_text(run);
    struct phoenix_decimal decimal;
    if (node->type->kind == KIND_INTEGER) {
        buffer_printf(text, "%" PRId64, sql_long_of(node, run, *value));
    } else if (node->type->kind == KIND_BOOLEAN) {
        buffer_add(text, sql_boolean_of(node, *value) ? BYTES("true") : BYTES("false"));
    } else if (node->type->kind == KIND_DECIMAL) {
        sql_decimal_of(node, run, *value, &decimal);
        print_decimal(text, &decimal);
    } else {
        double real = sql_double_of(node, run, *value);
        if (node->type->width == 4 ? !java_print_float(text, (float)real, node->jdk)
                                   : !java_print_double(text, real, node->jdk))
            return sql_fault(run, DEPENDS_ON_JDK);
    }
    return sql_give_text(run, value);
}

static bool evaluate_concatenation(const struct node *node, struct evaluation *run, struct bytes *value) {
    struct bytes *parts = arena_array(&run->scratch->arena, node->count, sizeof *parts);
    size_t size = 0;
    for (size_t i = 0; i < node->count; i++) {
        const struct node *child = node->children[i];
        if (!sql_run(child, run, value) || !value->size)
            continue;
        if (child->type->kind == KIND_TEXT)
            parts[i] = sql_ascending(child, run, *value);
        else if (sql_print_as_java(child, run, value))
            parts[i] = *value;
        size += parts[i].size;
    }
    if (!sql_may_produce(run, size))
        return false;
    uint8_t *to = sql_result(run, value, size);
    for (size_t i = 0; i < node->count; i++)
        to = bytes_copy(to, parts[i]);
    return true;
}

void sql_require_printable(struct compiler *compiler, const struct phoenix_type *type) {
    if (type != &sql_untyped && type->kind != KIND_TEXT && type->kind != KIND_BOOLEAN && !sql_is_number(type))
        sql_refuse(compiler, "Java prints a %s in a way that depends on the server", type->name);
}

struct node *sql_concatenation(struct compiler *compiler, struct node *const *parts, size_t count) {
    for (size_t i = 0; i < count; i++)
        sql_require_printable(compiler, parts[i]->type);
    return sql_fold(compiler, sql_node(compiler, evaluate_concatenation, TYPE(VARCHAR), parts, count));
}

static bool apply_case_change(const struct node *node, struct evaluation *run, struct bytes *value) {
    *value = sql_ascending(node->children[0], run, *value);
    return sql_change_case(run, value, node->option);
}

struct node *sql_build_case_change(struct compiler *compiler, struct node *const *arguments, int variant) {
    struct bytes locale = sql_text_argument(compiler, arguments[1], "a locale");
    static const char *const special[] = {"tr", "az", "lt"};
    for (size_t i = 0; i < COUNT_OF(special); i++)
        if (locale.size >= 2 && !strncasecmp((const char *)locale.data, special[i], 2))
            sql_refuse(compiler, "the case rules of the locale %s are not supported", special[i]);
    struct node *node = sql_strict(compiler, apply_case_change, arguments[0]->type, arguments, 1);
    node->option = variant;
    if (sql_since(compiler, SQL_RELEASE(4, 15, 0)))
        node->max_length = arguments[0]->max_length;
    return node;
}

/* Phoenix walks text by its lead bytes, and takes a CHAR to hold single bytes. Stops after `limit` characters. */
struct span {
    size_t characters, size;
};

static struct span measure(const struct node *node, struct evaluation *run, struct bytes text, size_t limit) {
    if (node->type->id == PHOENIX_CHAR)
        return (struct span){MIN(text.size, limit), MIN(text.size, limit)};
    struct span span = {};
    for (; span.size < text.size && span.characters < limit; span.characters++) {
        size_t size = sql_character_size(node->descending ? (uint8_t)~text.data[span.size] : text.data[span.size]);
        if (!size || size > text.size - span.size) {
            sql_fault(run, "a text value is not UTF-8");
            break;
        }
        span.size += size;
    }
    return span;
}

static bool evaluate_substr(const struct node *node, struct evaluation *run, struct bytes *value) {
    const struct node *text = node->children[0];
    int64_t numbers[2] = {0, INT32_MAX}; /* the start and the length */
    for (size_t i = 1; i < node->count; i++) {
        if (!sql_run(node->children[i], run, value))
            return false;
        if (!value->size)
            return true;
        numbers[i - 1] = sql_int_of(node->children[i], run, *value);
    }
    if (numbers[1] <= 0 || !sql_run(text, run, value))
        return false;
    if (!value->size)
        return true;
    int64_t length = (int64_t)measure(text, run, *value, SIZE_MAX).characters;
    int64_t start = numbers[0] > 0 ? numbers[0] - 1 : numbers[0] ? length + numbers[0] : 0;
    if (start < 0 || start >= length)
        return false;
    *value = bytes_after(*value, measure(text, run, *value, (size_t)start).size);
    value->size = measure(text, run, *value, (size_t)numbers[1]).size;
    return true;
}

struct node *sql_build_substr(struct compiler *compiler, struct node *const *arguments, int) {
    const struct node *text = arguments[0], *start = arguments[1], *length = arguments[2];
    bool has_length = !sql_is_null(length);
    bool fixed = text->type->fixed && (has_length ? length : start)->role == ROLE_LITERAL;
    struct node *node =
        sql_node(compiler, evaluate_substr, fixed ? text->type : TYPE(VARCHAR), arguments, 2 + (size_t)has_length);
    node->nullable = text->nullable || !fixed || start->nullable;
    node->descending = text->descending;
    if (has_length && length->role == ROLE_LITERAL) {
        int most = sql_int_argument(compiler, length, "the length of SUBSTR");
        node->max_length = MAX(most, 0);
    } else if (text->type->fixed && start->role == ROLE_LITERAL && !sql_is_null(start)) {
        int64_t from = sql_int_argument(compiler, start, "the start of SUBSTR");
        int64_t most = from < 0 ? -from : text->max_length - from + (from > 0);
        node->max_length = (int)MIN(MAX(most, 0), INT32_MAX);
    }
    return node;
}

static bool apply_trim(const struct node *node, struct evaluation *, struct bytes *value) {
    if (node->option & TRIM_START)
        *value = sql_trim_start(*value, node->descending);
    if (node->option & TRIM_END)
        *value = sql_trim_end(*value, node->descending);
    return true;
}

struct node *sql_build_trim(struct compiler *compiler, struct node *const *arguments, int variant) {
    struct node *node = sql_strict(compiler, apply_trim, TYPE(VARCHAR), arguments, 1);
    node->option = variant;
    node->descending = arguments[0]->descending;
    if (variant != (TRIM_START | TRIM_END) || arguments[0]->type->fixed)
        node->max_length = arguments[0]->max_length;
    return node;
}

static bool add_padding(const struct node *node, struct evaluation *run, struct bytes *value, size_t missing) {
    const struct node *filler = node->children[2];
    struct bytes text = *value, fill = node->descending ? sql_inverted(run, filler->bytes) : filler->bytes;
    size_t characters = measure(filler, run, filler->bytes, SIZE_MAX).characters;
    if (!characters)
        return sql_give_null(value);
    size_t size = missing / characters * fill.size + measure(filler, run, filler->bytes, missing % characters).size;
    if (!sql_may_produce(run, size + text.size))
        return false;
    uint8_t *to = sql_result(run, value, size + text.size);
    for (size_t at = 0; at < size; at += fill.size)
        bytes_copy(to + at, (struct bytes){fill.data, MIN(fill.size, size - at)});
    bytes_copy(to + size, text);
    return true;
}

/* The wanted length comes first. NULL text is padded like empty text. */
static bool apply_lpad(const struct node *node, struct evaluation *run, struct bytes *value) {
    const struct node *text = node->children[1];
    int32_t wanted = sql_int_of(node->children[0], run, *value);
    if (wanted < 0 || !sql_run(text, run, value))
        return false;
    struct span kept = measure(text, run, *value, SIZE_MAX);
    if (kept.characters > (size_t)wanted)
        kept = measure(text, run, *value, (size_t)wanted);
    value->size = kept.size;
    return kept.characters == (size_t)wanted || add_padding(node, run, value, (size_t)wanted - kept.characters);
}

struct node *sql_build_lpad(struct compiler *compiler, struct node *const *arguments, int) {
    sql_text_argument(compiler, arguments[2], "the padding of LPAD");
    struct node *node =
        sql_strict(compiler, apply_lpad, TYPE(VARCHAR), (struct node *[]){arguments[1], arguments[0], arguments[2]}, 3);
    node->descending = arguments[0]->descending;
    return node;
}

static bool apply_length(const struct node *node, struct evaluation *run, struct bytes *value) {
    return sql_give_integer(run, value, node->type,
                            (int64_t)measure(node->children[0], run, *value, SIZE_MAX).characters);
}

struct node *sql_build_length(struct compiler *compiler, struct node *const *arguments, int) {
    return sql_strict(compiler, apply_length, TYPE(INTEGER), arguments, 1);
}

static bool apply_reverse(const struct node *node, struct evaluation *run, struct bytes *value) {
    struct bytes rest = *value;
    uint8_t *to = sql_result(run, value, rest.size);
    while (rest.size) {
        size_t size = measure(node, run, rest, 1).size;
        if (!size)
            return sql_give_null(value);
        bytes_copy(to + rest.size - size, (struct bytes){rest.data, size});
        rest = bytes_after(rest, size);
    }
    return true;
}

struct node *sql_build_reverse(struct compiler *compiler, struct node *const *arguments, int) {
    struct node *node = sql_strict(compiler, apply_reverse, TYPE(VARCHAR), arguments, 1);
    node->descending = arguments[0]->descending;
    return node;
}

static bool apply_instr(const struct node *node, struct evaluation *run, struct bytes *value) {
    struct bytes text = *value;
    if (!sql_run(node->children[1], run, value))
        return false;
    if (!value->size)
        return true;
    if (!sql_decode_text(node->children[0], run, &text) || !sql_decode_text(node->children[1], run, value))
        return false;
    const uint8_t *found = memmem(text.data, text.size, value->data, value->size);
    size_t position = found ? sql_utf16_length((struct bytes){text.data, (size_t)(found - text.data)}) + 1 : 0;
    return sql_give_integer(run, value, node->type, (int64_t)position);
}

struct node *sql_build_instr(struct compiler *compiler, struct node *const *arguments, int) {
    if (arguments[1]->role != ROLE_LITERAL)
        sql_require_release(compiler, SQL_RELEASE(4, 15, 0), "INSTR that searches for a column");
    return sql_strict(compiler, apply_instr, TYPE(INTEGER), arguments, 2);
}
