/* Recursive descent over the expression rules of PhoenixSQL.g. Its precedence is unusual: || binds tighter than -,
 * and - tighter than +. */
#include "rebuild/sql/lexer.h"
#include "rebuild/sql/operators.h"

#include "rebuild/sql/calendar.h"
#include "rebuild/sql/value.h"

#include <errno.h>

struct parser {
    struct lexer lexer;
    struct compiler *compiler;
    int depth;
};

typedef struct node *rule(struct parser *parser);
static rule parse_expression, parse_sum;

static bool accept_token(struct parser *parser, const char *text) {
    return lexer_accept(&parser->lexer, text);
}

static struct nodes parse_separated(struct parser *parser, rule *item, const char *separator) {
    struct nodes list = {};
    do
        sql_nodes_add(parser->compiler, &list, item(parser));
    while (accept_token(parser, separator));
    return list;
}

/* After the opening parenthesis. */
static struct nodes parse_list(struct parser *parser) {
    struct nodes list = parse_separated(parser, parse_expression, ",");
    lexer_expect(&parser->lexer, ")");
    return list;
}

static const char *parse_name(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    if (lexer->token != TOKEN_WORD && lexer->token != TOKEN_QUOTED_NAME)
        lexer_unexpected(lexer);
    const char *name = (const char *)lexer->value.data;
    lexer_advance(lexer);
    return name;
}

static struct node *number_literal(struct parser *parser) {
    struct compiler *compiler = parser->compiler;
    const char *text = (const char *)parser->lexer.value.data;
    uint8_t bytes[DECIMAL_MAX_SIZE];
    if (strpbrk(text, "eE") || text[strlen(text) - 1] == '.') {
        phoenix_store_float(TYPE(DOUBLE), bytes, strtod(text, nullptr));
        return sql_literal(compiler, TYPE(DOUBLE), (struct bytes){bytes, 8});
    }
    errno = 0;
    int64_t whole = strtoll(text, nullptr, 10);
    if (!errno && !strchr(text, '.'))
        return sql_integer(compiler, whole <= INT32_MAX && strlen(text) < 19 ? TYPE(INTEGER) : TYPE(BIGINT), whole);
    struct phoenix_decimal decimal;
    if (!phoenix_parse_decimal(bytes_of(arena_printf(compiler->arena, "0%s", text)), &decimal) ||
        abs(decimal.count + decimal.exponent) > 120)
        lexer_unexpected(&parser->lexer);
    return sql_literal(compiler, TYPE(DECIMAL), (struct bytes){bytes, phoenix_store_decimal(bytes, &decimal)});
}

/* DATE '2024-01-31' and its like. The unsigned types give signed literals. */
static struct node *time_literal(struct parser *parser, const char *type_name) {
    struct compiler *compiler = parser->compiler;
    const struct phoenix_type *type = phoenix_type_named(type_name + (strncmp(type_name, "UNSIGNED_", 9) ? 0 : 9));
    enum calendar calendar = sql_since(compiler, SQL_RELEASE(5, 1, 3)) ? CALENDAR_JULIAN : CALENDAR_GREGORIAN;
    struct evaluation run = {.scratch = &compiler->scratch};
    struct phoenix_timestamp time;
    struct bytes value;
    if (!type || !sql_is_time(type) || !calendar_parse(parser->lexer.value, calendar, &time) ||
        !sql_give_time(&run, &value, type, time))
        lexer_unexpected(&parser->lexer);
    lexer_advance(&parser->lexer);
    return sql_literal(compiler, type, value);
}

static struct node *parse_case(struct parser *parser) {
    struct compiler *compiler = parser->compiler;
    struct node *subject = lexer_sees(&parser->lexer, "WHEN") ? nullptr : parse_expression(parser);
    struct nodes parts = {};
    lexer_expect(&parser->lexer, "WHEN");
    do {
        struct node *condition = parse_expression(parser);
        lexer_expect(&parser->lexer, "THEN");
        sql_nodes_add(compiler, &parts, parse_expression(parser));
        sql_nodes_add(compiler, &parts, subject ? sql_comparison(compiler, IF_EQUAL, subject, condition) : condition);
    } while (accept_token(parser, "WHEN"));
    if (accept_token(parser, "ELSE"))
        sql_nodes_add(compiler, &parts, parse_expression(parser));
    lexer_expect(&parser->lexer, "END");
    return sql_case(compiler, &parts);
}

static struct node *parse_cast(struct parser *parser) {
    lexer_expect(&parser->lexer, "(");
    struct node *term = parse_expression(parser);
    lexer_expect(&parser->lexer, "AS");
    const char *name = parse_name(parser);
    const struct phoenix_type *type = phoenix_type_named(name);
    if (!type)
        sql_refuse(parser->compiler, "the type %.40s is not known", name);
    if (accept_token(parser, "("))
        parse_list(parser); /* Phoenix ignores the length and scale */
    lexer_expect(&parser->lexer, ")");
    return sql_cast(parser->compiler, term, type);
}

static struct node *parse_named(struct parser *parser) {
    const char *name = parse_name(parser), *qualifier = nullptr;
    if (parser->lexer.token == TOKEN_STRING)
        return time_literal(parser, name);
    if (accept_token(parser, "(")) {
        struct nodes arguments = accept_token(parser, ")") ? (struct nodes){} : parse_list(parser);
        return sql_call(parser->compiler, name, &arguments);
    }
    while (accept_token(parser, ".")) {
        qualifier = name;
        name = parse_name(parser);
    }
    return sql_column(parser->compiler, qualifier, name);
}

/* NULL if the current token is no literal. */
static struct node *literal_here(struct parser *parser) {
    const struct lexer *lexer = &parser->lexer;
    if (lexer->token == TOKEN_NUMBER)
        return number_literal(parser);
    if (lexer->token == TOKEN_STRING || lexer->token == TOKEN_BINARY)
        return sql_literal(parser->compiler, lexer->token == TOKEN_STRING ? TYPE(VARCHAR) : TYPE(VARBINARY),
                           lexer->value);
    if (lexer_sees(lexer, "TRUE") || lexer_sees(lexer, "FALSE"))
        return sql_boolean(parser->compiler, lexer_sees(lexer, "TRUE"));
    return lexer_sees(lexer, "NULL") ? sql_null(parser->compiler, &sql_untyped) : nullptr;
}

static struct node *parse_term(struct parser *parser) {
    struct node *literal = literal_here(parser);
    if (literal) {
        lexer_advance(&parser->lexer);
        return literal;
    }
    if (accept_token(parser, "CASE"))
        return parse_case(parser);
    if (accept_token(parser, "CAST"))
        return parse_cast(parser);
    if (accept_token(parser, "(")) {
        struct nodes items = parse_list(parser);
        return items.count == 1 ? items.items[0] : sql_row(parser->compiler, &items);
    }
    static const char *const unsupported[] = {"ARRAY", "SELECT", "EXISTS"};
    for (size_t i = 0; i < COUNT_OF(unsupported); i++)
        if (lexer_sees(&parser->lexer, unsupported[i]))
            lexer_unexpected(&parser->lexer);
    return parse_named(parser);
}

static struct node *parse_element(struct parser *parser) {
    if (++parser->depth > SQL_MAX_DEPTH)
        sql_refuse(parser->compiler, "it nests deeper than %d levels", SQL_MAX_DEPTH);
    struct node *term = parse_term(parser);
    if (accept_token(parser, "[")) {
        struct node *arguments[] = {term, parse_sum(parser)};
        lexer_expect(&parser->lexer, "]");
        term = sql_call(parser->compiler, "ARRAY_ELEM", &(struct nodes){arguments, 2, 2});
    }
    parser->depth--;
    return term;
}

static struct node *parse_signed(struct parser *parser) {
    struct compiler *compiler = parser->compiler;
    if (!accept_token(parser, "-"))
        return parse_element(parser);
    if (parser->lexer.token == TOKEN_NUMBER && bytes_equal(parser->lexer.value, BYTES("9223372036854775808"))) {
        lexer_advance(&parser->lexer);
        return sql_integer(compiler, TYPE(BIGINT), INT64_MIN);
    }
    struct node *factors[] = {parse_element(parser), sql_integer(compiler, TYPE(BIGINT), -1)};
    return sql_arithmetic(compiler, '*', factors, 2);
}

static struct node *parse_product(struct parser *parser) {
    struct node *left = parse_signed(parser);
    for (;;) {
        char symbol = *parser->lexer.start;
        if (!accept_token(parser, "*") && !accept_token(parser, "/") && !accept_token(parser, "%"))
            return left;
        struct node *operands[] = {left, parse_signed(parser)};
        left = sql_arithmetic(parser->compiler, symbol, operands, 2);
    }
}

static struct node *parse_concatenation(struct parser *parser) {
    struct nodes parts = parse_separated(parser, parse_product, "||");
    return parts.count == 1 ? parts.items[0] : sql_concatenation(parser->compiler, parts.items, parts.count);
}

static struct node *parse_difference(struct parser *parser) {
    struct nodes terms = parse_separated(parser, parse_concatenation, "-");
    return terms.count == 1 ? terms.items[0] : sql_arithmetic(parser->compiler, '-', terms.items, terms.count);
}

static struct node *parse_sum(struct parser *parser) {
    struct nodes terms = parse_separated(parser, parse_difference, "+");
    return terms.count == 1 ? terms.items[0] : sql_arithmetic(parser->compiler, '+', terms.items, terms.count);
}

static struct node *parse_between(struct parser *parser, struct node *left) {
    struct node *bounds[2];
    bounds[0] = sql_comparison(parser->compiler, IF_LESS | IF_EQUAL, parse_sum(parser), left);
    lexer_expect(&parser->lexer, "AND");
    bounds[1] = sql_comparison(parser->compiler, IF_LESS | IF_EQUAL, left, parse_sum(parser));
    return sql_junction(parser->compiler, true, bounds, 2);
}

/* LIKE, IN or BETWEEN, if one follows. */
static struct node *parse_membership(struct parser *parser, struct node *left) {
    bool negated = accept_token(parser, "NOT"), any_case = lexer_sees(&parser->lexer, "ILIKE");
    if (accept_token(parser, "LIKE") || accept_token(parser, "ILIKE"))
        return sql_like(parser->compiler, left, parse_sum(parser), any_case, negated);
    if (accept_token(parser, "BETWEEN")) {
        struct node *between = parse_between(parser, left);
        return negated ? sql_not(parser->compiler, between) : between;
    }
    if (!negated && !lexer_sees(&parser->lexer, "IN"))
        return left;
    lexer_expect(&parser->lexer, "IN");
    lexer_expect(&parser->lexer, "(");
    parser->depth++;
    struct nodes list = parse_list(parser);
    parser->depth--;
    return sql_in_list(parser->compiler, left, &list, negated);
}

static struct node *parse_comparand(struct parser *parser, enum comparison comparison, struct node *left) {
    bool any = lexer_sees(&parser->lexer, "ANY");
    if (accept_token(parser, "ANY") || accept_token(parser, "ALL"))
        return sql_quantifier(parser->compiler, comparison, left, parse_element(parser), any);
    return sql_comparison(parser->compiler, comparison, left, parse_sum(parser));
}

static struct node *parse_predicate(struct parser *parser) {
    static const struct {
        const char *symbol;
        enum comparison comparison;
    } comparisons[] = {{"=", IF_EQUAL},   {"!=", IF_DIFFERENT},       {"<>", IF_DIFFERENT},         {"<", IF_LESS},
                       {">", IF_GREATER}, {"<=", IF_LESS | IF_EQUAL}, {">=", IF_GREATER | IF_EQUAL}};
    struct node *left = parse_sum(parser);
    for (size_t i = 0; i < COUNT_OF(comparisons); i++)
        if (accept_token(parser, comparisons[i].symbol))
            return parse_comparand(parser, comparisons[i].comparison, left);
    if (!accept_token(parser, "IS"))
        return parse_membership(parser, left);
    bool negated = accept_token(parser, "NOT");
    lexer_expect(&parser->lexer, "NULL");
    return sql_null_test(parser->compiler, left, negated);
}

static struct node *parse_negation(struct parser *parser) {
    return accept_token(parser, "NOT") ? sql_not(parser->compiler, parse_predicate(parser)) : parse_predicate(parser);
}

static struct node *parse_conjunction(struct parser *parser) {
    struct nodes terms = parse_separated(parser, parse_negation, "AND");
    return terms.count == 1 ? terms.items[0] : sql_junction(parser->compiler, true, terms.items, terms.count);
}

static struct node *parse_expression(struct parser *parser) {
    struct nodes terms = parse_separated(parser, parse_conjunction, "OR");
    return terms.count == 1 ? terms.items[0] : sql_junction(parser->compiler, false, terms.items, terms.count);
}

struct node *sql_parse(struct compiler *compiler, const char *text, bool is_select) {
    if (strnlen(text, SQL_MAX_TEXT + 1) > SQL_MAX_TEXT)
        sql_refuse(compiler, "it is longer than %d bytes", SQL_MAX_TEXT);
    struct parser parser = {.lexer = {.compiler = compiler, .rest = text}, .compiler = compiler};
    lexer_advance(&parser.lexer);
    while (is_select && !accept_token(&parser, "WHERE")) {
        if (parser.lexer.token == TOKEN_END)
            return sql_boolean(compiler, true);
        lexer_advance(&parser.lexer);
    }
    struct node *root = parse_expression(&parser);
    if (parser.lexer.token != TOKEN_END)
        lexer_unexpected(&parser.lexer);
    if (root->role == ROLE_ROW)
        sql_refuse(compiler, "a row value constructor may only be compared with another");
    return root;
}
