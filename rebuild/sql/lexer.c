#include "rebuild/sql/lexer.h"

#include <nettle/base16.h>

static const char DIGITS[] = "0123456789";

void lexer_unexpected(const struct lexer *lexer) {
    if (!*lexer->start)
        sql_refuse(lexer->compiler, "it ends too early");
    sql_refuse(lexer->compiler, "the syntax at \"%.40s\" is not supported", lexer->start);
}

static char *take(struct lexer *lexer, enum token token, const char *from, const char *to) {
    char *text = arena_text(lexer->compiler->arena, (struct bytes){(const uint8_t *)from, (size_t)(to - from)});
    lexer->token = token;
    lexer->value = bytes_of(text);
    lexer->rest = to;
    return text;
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_letter(char byte) {
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static void take_word(struct lexer *lexer) {
    const char *end = lexer->start;
    while (is_letter(*end) || is_digit(*end) || *end == '_' || *end & 0x80)
        end++;
    for (char *at = take(lexer, TOKEN_WORD, lexer->start, end); *at; at++)
        if (is_letter(*at))
            *at &= ~0x20;
}

static void take_number(struct lexer *lexer) {
    const char *end = lexer->start + strspn(lexer->start, DIGITS);
    if (*end == '.')
        end += 1 + strspn(end + 1, DIGITS);
    if ((*end | 0x20) == 'e') {
        const char *digits = end + 1 + (end[1] == '+' || end[1] == '-');
        if (is_digit(*digits))
            end = digits + strspn(digits, DIGITS);
    }
    take(lexer, TOKEN_NUMBER, lexer->start, end);
}

/* Any other backslash stands for itself, so \% and \_ reach LIKE. */
static void take_string(struct lexer *lexer) {
    static const char escapes[] = "nrtbf\"'\\", meanings[] = "\n\r\t\b\f\"'\\";
    const char *end = lexer->start + 1;
    for (; *end != '\'' || end[1] == '\''; end += 1 + ((*end == '\\' || *end == '\'') && end[1]))
        if (!*end)
            lexer_unexpected(lexer);
    char *text = take(lexer, TOKEN_STRING, lexer->start + 1, end), *to = text;
    for (const char *at = text; *at; at++) {
        const char *escape = *at == '\\' && at[1] ? strchr(escapes, at[1]) : nullptr;
        at += escape || *at == '\'';
        *to++ = *(escape ? &meanings[escape - escapes] : at);
    }
    *to = 0;
    lexer->value.size = (size_t)(to - text);
    lexer->rest++;
}

static const char *closing(const struct lexer *lexer, const char *from, char quote) {
    const char *end = strchr(from, quote);
    if (!end)
        lexer_unexpected(lexer);
    return end;
}

static void take_binary(struct lexer *lexer) {
    const char *digits = take(lexer, TOKEN_BINARY, lexer->start + 2, closing(lexer, lexer->start + 2, '\''));
    size_t size = lexer->value.size;
    uint8_t *bytes = arena_array(lexer->compiler->arena, size + 1, 1);
    struct base16_decode_ctx decoder;
    base16_decode_init(&decoder);
    if (!base16_decode_update(&decoder, &size, bytes, lexer->value.size, digits) || !base16_decode_final(&decoder))
        lexer_unexpected(lexer);
    lexer->value = (struct bytes){bytes, size};
    lexer->rest++;
}

static size_t symbol_size(const char *at) {
    static const char *const pairs[] = {"<=", ">=", "!=", "<>", "||", "--", "//", "/*"};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (!strncmp(at, pairs[i], 2))
            return 2;
    return 1;
}

void lexer_advance(struct lexer *lexer) {
    const char *at = lexer->start = lexer->rest + strspn(lexer->rest, " \t\r\n");
    if (!*at) {
        take(lexer, TOKEN_END, at, at);
    } else if ((*at | 0x20) == 'x' && at[1] == '\'') {
        take_binary(lexer);
    } else if (is_letter(*at)) {
        take_word(lexer);
    } else if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) {
        take_number(lexer);
    } else if (*at == '\'') {
        take_string(lexer);
    } else if (*at == '"') {
        take(lexer, TOKEN_QUOTED_NAME, at + 1, closing(lexer, at + 1, '"'));
        lexer->rest++;
    } else {
        take(lexer, TOKEN_SYMBOL, at, at + symbol_size(at));
    }
}

bool lexer_sees(const struct lexer *lexer, const char *text) {
    return (lexer->token == TOKEN_WORD || lexer->token == TOKEN_SYMBOL) && bytes_equal(lexer->value, bytes_of(text));
}

bool lexer_accept(struct lexer *lexer, const char *text) {
    if (!lexer_sees(lexer, text))
        return false;
    lexer_advance(lexer);
    return true;
}

void lexer_expect(struct lexer *lexer, const char *text) {
    if (!lexer_accept(lexer, text))
        lexer_unexpected(lexer);
}
