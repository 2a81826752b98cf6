/* REGEXP_SUBSTR and REGEXP_REPLACE. The node's data is the regular expression. */
#include "rebuild/sql/functions.h"

#include "rebuild/sql/regex.h"
#include "rebuild/sql/text.h"
#include "rebuild/sql/workspace.h"

#include <ctype.h>

static struct node *pattern_node(struct compiler *compiler, evaluator *apply, struct node *const *arguments) {
    struct node *node = sql_strict(compiler, apply, TYPE(VARCHAR), arguments, 3);
    node->data = regex_compile(compiler, sql_text_argument(compiler, arguments[1], "a regular expression"));
    return node;
}

static bool prepare(const struct node *node, struct evaluation *run, struct bytes *text) {
    return sql_decode_text(node->children[0], run, text) && regex_accepts(node->data, run, *text);
}

/* The number is where the search starts, in UTF-16 units from 1, or from the end if negative. */
static bool apply_substr(const struct node *node, struct evaluation *run, struct bytes *value) {
    if (!prepare(node, run, value))
        return false;
    int64_t length = (int64_t)sql_utf16_length(*value);
    int64_t skipped = node->number > 0 ? node->number - 1 : node->number ? length + node->number : 0;
    if (skipped < 0 || skipped >= length)
        return sql_give_null(value);
    size_t from = 0;
    for (; skipped > 0; from += sql_character_size(value->data[from]))
        skipped -= 1 + (value->data[from] >= 0xF0);
    if (skipped)
        return sql_fault(run, REGEX_SPLIT_PAIR);
    const size_t *match = regex_find(node->data, run, *value, from);
    if (!match)
        return sql_give_null(value);
    *value = (struct bytes){value->data + match[0], match[1] - match[0]};
    return true;
}

struct node *sql_build_regexp_substr(struct compiler *compiler, struct node *const *arguments, int) {
    struct node *node = pattern_node(compiler, apply_substr, arguments);
    node->number = sql_int_argument(compiler, arguments[2], "the start of REGEXP_SUBSTR");
    if (arguments[0]->type->fixed) {
        int64_t most = node->number < 0 ? -node->number : arguments[0]->max_length - node->number - (node->number > 0);
        node->max_length = (int)MIN(MAX(most, 0), INT32_MAX);
    }
    return node;
}

/* One byte of a replacement, or a group. */
struct replacement_piece {
    enum { PIECE_BYTE, PIECE_GROUP, PIECE_STRAY } kind;
    size_t value;
};

/* As Matcher.appendReplacement: $ takes as many digits as still name a group, and a backslash quotes. */
static inline struct replacement_piece take_piece(const uint8_t **at, const uint8_t *end, size_t groups) {
    uint8_t byte = *(*at)++;
    if ((byte == '\\' || byte == '$') && *at == end)
        return (struct replacement_piece){PIECE_STRAY, 0};
    if (byte != '$')
        return (struct replacement_piece){PIECE_BYTE, byte == '\\' ? *(*at)++ : byte};
    size_t group = (size_t)(**at - '0');
    if (!isdigit(*(*at)++) || group > groups)
        return (struct replacement_piece){PIECE_STRAY, 0};
    while (*at < end && isdigit(**at) && group * 10 + (size_t)(**at - '0') <= groups)
        group = group * 10 + (size_t)(*(*at)++ - '0');
    return (struct replacement_piece){PIECE_GROUP, group};
}

static bool add_replacement(struct buffer *out, const struct node *node, struct bytes text, const size_t *match) {
    size_t groups = regex_group_count(node->data);
    for (const uint8_t *at = node->bytes.data, *end = at + node->bytes.size; at < end;) {
        struct replacement_piece piece = take_piece(&at, end, groups);
        if (piece.kind == PIECE_STRAY)
            return false;
        if (piece.kind == PIECE_BYTE) {
            buffer_add_byte(out, (uint8_t)piece.value);
            continue;
        }
        const size_t *span = match + 2 * piece.value;
        if (span[0] != SIZE_MAX && out->size <= SQL_MAX_PRODUCED)
            buffer_add(out, (struct bytes){text.data + span[0], span[1] - span[0]});
    }
    return true;
}

static bool apply_replace(const struct node *node, struct evaluation *run, struct bytes *value) {
    if (!prepare(node, run, value))
        return false;
    struct bytes text = *value;
    struct buffer *out = sql_start_text(run);
    size_t copied = 0;
    for (size_t from = 0; from <= text.size && out->size <= SQL_MAX_PRODUCED;) {
        const size_t *match = regex_find(node->data, run, text, from);
        if (!match)
            break;
        buffer_add(out, (struct bytes){text.data + copied, match[0] - copied});
        if (!add_replacement(out, node, text, match))
            return sql_fault(run, "a replacement has a stray $ or backslash");
        from = copied = match[1];
        if (match[0] < match[1])
            continue;
        if (from < text.size && text.data[from] >= 0xF0)
            return sql_fault(run, REGEX_SPLIT_PAIR);
        from += from < text.size ? sql_character_size(text.data[from]) : 1;
    }
    buffer_add(out, bytes_after(text, copied));
    return sql_give_text(run, value);
}

struct node *sql_build_regexp_replace(struct compiler *compiler, struct node *const *arguments, int) {
    struct node *node = pattern_node(compiler, apply_replace, arguments);
    node->bytes = sql_text_argument(compiler, arguments[2], "a replacement");
    for (const uint8_t *at = node->bytes.data, *end = at + node->bytes.size; at < end;) {
        struct replacement_piece piece = take_piece(&at, end, regex_group_count(node->data));
        if (piece.kind == PIECE_GROUP)
            regex_require_group(compiler, node->data, piece.value);
    }
    return node;
}
