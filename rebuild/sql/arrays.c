/* The functions on arrays, and ANY and ALL. */
#include "rebuild/sql/functions.h"
#include "rebuild/sql/operators.h"

#include "rebuild/sql/text.h"
#include "rebuild/sql/value.h"

static const char MALFORMED[] = "an array is malformed";

static bool open_array(const struct node *node, struct evaluation *run, struct bytes value,
                       struct phoenix_array *array) {
    struct phoenix_field field = {node->type, (uint32_t)MAX(node->max_length, 0), node->descending};
    return phoenix_array_open(field, value, array) || sql_fault(run, MALFORMED);
}

/* The position comes first. Past the end, only arrays of a fixed-width type give a proper NULL. */
static bool apply_array_element(const struct node *node, struct evaluation *run, struct bytes *value) {
    int32_t position = sql_int_of(node->children[0], run, *value);
    struct phoenix_array array;
    if (!sql_run(node->children[1], run, value))
        return false;
    if (!value->size)
        return true;
    if (position < 1)
        return sql_fault(run, "an array position is below 1");
    if (!open_array(node->children[1], run, *value, &array))
        return false;
    if ((size_t)position > array.count)
        return sql_give_null(value) && array.width;
    return phoenix_array_element(&array, (size_t)position - 1, value) || sql_fault(run, MALFORMED);
}

struct node *sql_build_array_element(struct compiler *compiler, struct node *const *arguments, int) {
    if (arguments[1]->type->id != PHOENIX_INTEGER)
        sql_refuse(compiler, "Phoenix misreads an array position that is no INTEGER");
    struct node *node = sql_strict(compiler, apply_array_element, arguments[0]->type->element,
                                   (struct node *[]){arguments[1], arguments[0]}, 2);
    node->max_length = arguments[0]->max_length;
    node->descending = arguments[0]->descending;
    return node;
}

static bool apply_array_length(const struct node *node, struct evaluation *run, struct bytes *value) {
    struct phoenix_array array;
    return open_array(node->children[0], run, *value, &array) &&
           sql_give_integer(run, value, node->type, (int64_t)array.count);
}

struct node *sql_build_array_length(struct compiler *compiler, struct node *const *arguments, int) {
    return sql_strict(compiler, apply_array_length, TYPE(INTEGER), arguments, 1);
}

/* Stands for any element of the array: it has the type, and is never evaluated. */
static struct node *element_of(struct compiler *compiler, const struct node *array) {
    if (array->type->kind != KIND_ARRAY || array->descending)
        sql_refuse(compiler, "an ascending array is needed there");
    return sql_node(compiler, nullptr, array->type->element, nullptr, 0);
}

/* Appends at the end of `to` if that is given, and returns the size. NULLs are left out unless there is text for them.
 */
static size_t join(const struct node *node, const struct bytes *parts, size_t count, uint8_t *to) {
    struct bytes delimiter = node->children[1]->bytes, for_null = node->children[2]->bytes;
    size_t size = 0;
    for (size_t i = 0, joined = 0; i < count; i++) {
        if (!parts[i].data && !for_null.size)
            continue;
        struct bytes pieces[] = {joined++ ? delimiter : BYTES(""), parts[i].data ? parts[i] : for_null};
        size += pieces[0].size + pieces[1].size;
        if (to)
            to = bytes_copy(bytes_copy(to, pieces[0]), pieces[1]);
    }
    return size;
}

static bool apply_array_to_string(const struct node *node, struct evaluation *run, struct bytes *value) {
    const struct node *element = node->data;
    struct phoenix_array array;
    if (!open_array(node->children[0], run, *value, &array))
        return false;
    struct bytes *parts = arena_array(&run->scratch->arena, array.count, sizeof *parts);
    for (size_t i = 0; i < array.count; i++) {
        if (!phoenix_array_element(&array, i, &parts[i]))
            return sql_fault(run, MALFORMED);
        if (!parts[i].size)
            parts[i].data = nullptr;
        else if (!(element->type->kind == KIND_TEXT ? sql_decode_text : sql_print_as_java)(element, run, &parts[i]))
            return false;
    }
    size_t size = join(node, parts, array.count, nullptr);
    if (!sql_may_produce(run, size))
        return false;
    join(node, parts, array.count, sql_result(run, value, size));
    return true;
}

struct node *sql_build_array_to_string(struct compiler *compiler, struct node *const *arguments, int) {
    struct node *node = sql_strict(compiler, apply_array_to_string, TYPE(VARCHAR), arguments, 3);
    const struct node *element = node->data = element_of(compiler, arguments[0]);
    sql_require_printable(compiler, element->type);
    if (element->type->id == PHOENIX_CHAR)
        sql_refuse(compiler, "the padding that ARRAY_TO_STRING gives a CHAR is not reproduced");
    sql_text_argument(compiler, arguments[1], "a delimiter");
    sql_text_argument(compiler, arguments[2], "the text for NULL");
    return node;
}

/* The number is the outcome that ends the search: TRUE for ANY. Otherwise the last comparison decides, even if an
 * earlier one was NULL. ALL reports its FALSE as a failure. */
static bool apply_quantifier(const struct node *node, struct evaluation *run, struct bytes *value) {
    struct phoenix_array array;
    if (!open_array(node->children[0], run, *value, &array))
        return false;
    if (array.wide_offsets)
        return sql_fault(run, "Phoenix's ANY and ALL misread an array of more than 64 KiB");
    if (!sql_run(node->children[1], run, value) && value->size)
        return sql_fault(run, "Phoenix's ANY and ALL cannot take a missing value");
    struct bytes left = *value;
    for (size_t i = 0; i < array.count && left.size; i++) {
        if (!phoenix_array_element(&array, i, value))
            return sql_fault(run, MALFORMED);
        if (!value->size)
            continue;
        bool truth = sql_holds((enum comparison)node->option, node->children[1], left, node->data, *value, run);
        sql_give_boolean(value, truth);
        if (truth == node->number)
            return truth;
    }
    return true;
}

struct node *sql_quantifier(struct compiler *compiler, enum comparison comparison, struct node *left,
                            struct node *array, bool any) {
    struct node *node = sql_strict(compiler, apply_quantifier, TYPE(BOOLEAN), (struct node *[]){array, left}, 2);
    const struct node *element = node->data = element_of(compiler, array);
    if (sql_is_null(left) || !sql_comparable(left->type, element->type))
        sql_refuse(compiler, "comparing %s with %s is not supported", left->type->name, element->type->name);
    node->option = (int)comparison;
    node->number = any;
    return node;
}
