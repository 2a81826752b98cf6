/* The tokens of PhoenixSQL.g that can occur in an expression. */
#pragma once

#include "rebuild/sql/node.h"

enum token { TOKEN_END, TOKEN_WORD, TOKEN_QUOTED_NAME, TOKEN_SYMBOL, TOKEN_STRING, TOKEN_BINARY, TOKEN_NUMBER };

struct lexer {
    struct compiler *compiler;
    const char *start, *rest; /* the text from the current token on, and after it */
    enum token token;
    struct bytes value; /* terminated; a word is in capitals, and quotes and escapes are resolved */
};

void lexer_advance(struct lexer *lexer);
/* Is the current token this keyword or symbol? The second form also moves past it, and the third refuses if not. */
bool lexer_sees(const struct lexer *lexer, const char *text);
bool lexer_accept(struct lexer *lexer, const char *text);
void lexer_expect(struct lexer *lexer, const char *text);
[[noreturn]] void lexer_unexpected(const struct lexer *lexer);
