/* The functions on bytes. */
#include "rebuild/sql/functions.h"

#include "rebuild/sql/text.h"
#include "rebuild/sql/value.h"

#include <nettle/base16.h>
#include <nettle/md5.h>

static bool apply_md5(const struct node *, struct evaluation *run, struct bytes *value) {
    struct md5_ctx hash;
    md5_init(&hash);
    md5_update(&hash, value->size, value->data);
    md5_digest(&hash, MD5_DIGEST_SIZE, sql_result(run, value, MD5_DIGEST_SIZE));
    return true;
}

struct node *sql_build_md5(struct compiler *compiler, struct node *const *arguments, int) {
    struct node *node = sql_strict(compiler, apply_md5, TYPE(BINARY), arguments, 1);
    node->max_length = MD5_DIGEST_SIZE;
    return node;
}

static bool apply_invert(const struct node *node, struct evaluation *run, struct bytes *value) {
    return sql_coerce(node->children[0], node->type, node->descending, SQL_UNSET, run, value);
}

struct node *sql_build_invert(struct compiler *compiler, struct node *const *arguments, int) {
    if (arguments[0]->type->kind == KIND_BOOLEAN)
        sql_refuse(compiler, "Phoenix reads an inverted BOOLEAN in several ways");
    struct node *node = sql_strict(compiler, apply_invert, arguments[0]->type, arguments, 1);
    node->descending = !arguments[0]->descending;
    node->max_length = arguments[0]->max_length;
    return node;
}

static void require_format(struct compiler *compiler, const struct node *argument, const char *format) {
    if (strcasecmp(arena_text(compiler->arena, sql_text_argument(compiler, argument, "an encoding")), format) != 0)
        sql_refuse(compiler, "only the encoding %s is supported there", format);
}

static bool apply_encode(const struct node *node, struct evaluation *run, struct bytes *value) {
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    int64_t number = sql_long_of(node->children[0], run, *value);
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    uint8_t *end = sql_result(run, value, 12) + 12, *at = end;
    do
        *--at = (uint8_t)digits[rest % 62];
    while (rest /= 62);
    if (number < 0)
        *--at = '-';
    *value = (struct bytes){at, (size_t)(end - at)};
    return true;
}

struct node *sql_build_encode(struct compiler *compiler, struct node *const *arguments, int) {
    require_format(compiler, arguments[1], "BASE62");
    return sql_strict(compiler, apply_encode, TYPE(VARCHAR), arguments, 1);
}

/* Phoenix reads the text as ascending, whatever its order. */
static bool apply_decode(const struct node *node, struct evaluation *run, struct bytes *value) {
    struct bytes text = node->children[0]->type->id == PHOENIX_CHAR ? sql_trim_end(*value, false) : *value;
    struct base16_decode_ctx decoder;
    base16_decode_init(&decoder);
    uint8_t *to = sql_result(run, value, BASE16_DECODE_LENGTH(text.size));
    if (base16_decode_update(&decoder, &value->size, to, text.size, (const char *)text.data) &&
        value->size * 2 == text.size)
        return true;
    value->size = 0;
    return sql_fault(run, "DECODE was given text that is not hexadecimal");
}

struct node *sql_build_decode(struct compiler *compiler, struct node *const *arguments, int) {
    require_format(compiler, arguments[1], "HEX");
    struct node *node = sql_strict(compiler, apply_decode, TYPE(VARBINARY), arguments, 1);
    node->max_length = arguments[0]->max_length;
    return node;
}

static bool apply_octet_length(const struct node *node, struct evaluation *run, struct bytes *value) {
    return sql_give_integer(run, value, node->type, (int64_t)value->size);
}

struct node *sql_build_octet_length(struct compiler *compiler, struct node *const *arguments, int) {
    return sql_strict(compiler, apply_octet_length, TYPE(INTEGER), arguments, 1);
}

/* The option is the width in bits. The position wraps around, and a byte is signed. */
static bool apply_get_bits(const struct node *node, struct evaluation *run, struct bytes *value) {
    int64_t count = (int64_t)value->size * 8 / node->option,
            bit = (node->number % count + count) % count * node->option;
    uint8_t byte = sql_ascending(node->children[0], run, *value).data[bit / 8];
    return sql_give_integer(run, value, node->type, node->option == 8 ? (int8_t)byte : byte >> bit % 8 & 1);
}

struct node *sql_build_get_bits(struct compiler *compiler, struct node *const *arguments, int variant) {
    if (arguments[1]->type->id != PHOENIX_INTEGER)
        sql_refuse(compiler, "a position must be a constant INTEGER");
    struct node *node = sql_strict(compiler, apply_get_bits, TYPE(INTEGER), arguments, 1);
    node->option = variant;
    node->number = sql_int_argument(compiler, arguments[1], "a position");
    return node;
}
