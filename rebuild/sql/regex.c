#include "rebuild/sql/regex.h"

#include "rebuild/sql/text.h"
#include "rebuild/sql/workspace.h"

#include <ctype.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* Java's $, which knows more line terminators. */
#define LINE_END "(?=\\z|\\r\\n\\z|(?<!\\r)\\n\\z|[\\r\\x{85}\\x{2028}\\x{2029}]\\z)"

struct regex {
    struct regex *next;
    pcre2_code *code;
    struct buffer translation;
    uint32_t groups;
    bool any_case, word_boundaries;
};

struct regex_matcher {
    pcre2_match_data *match;
    pcre2_match_context *limits;
};

struct translator {
    struct compiler *compiler;
    struct regex *regex;
    const char *at;
    bool in_class;
};

static _Noreturn void unsupported(const struct translator *translator) {
    sql_refuse(translator->compiler, "the regular expression at \"%.20s\" may not mean the same to Java and PCRE2",
               translator->at);
}

static void emit(struct translator *translator, size_t consumed, const char *text) {
    buffer_add(&translator->regex->translation, bytes_of(text));
    translator->at += consumed;
}

static void copy(struct translator *translator, size_t size) {
    buffer_add(&translator->regex->translation, (struct bytes){(const uint8_t *)translator->at, size});
    translator->at += size;
}

static bool sees(const struct translator *translator, const char *text) {
    return !strncmp(translator->at, text, strlen(text));
}

/* \p{Alpha} and its like, which are ASCII only. */
static void translate_property(struct translator *translator) {
    static const char *const names[][2] = {
        {"{Alpha}", "alpha"}, {"{Digit}", "digit"}, {"{Alnum}", "alnum"}, {"{Upper}", "upper"}, {"{Lower}", "lower"},
        {"{Punct}", "punct"}, {"{Space}", "space"}, {"{Blank}", "blank"}, {"{Cntrl}", "cntrl"}, {"{XDigit}", "xdigit"}};
    for (size_t i = 0; i < COUNT_OF(names) && !translator->regex->any_case; i++) {
        if (strncmp(translator->at + 2, names[i][0], strlen(names[i][0])) != 0)
            continue;
        buffer_printf(&translator->regex->translation, translator->in_class ? "[:%s:]" : "[[:%s:]]", names[i][1]);
        translator->at += 2 + strlen(names[i][0]);
        return;
    }
    unsupported(translator);
}

static void translate_escape(struct translator *translator) {
    const char *at = translator->at;
    uint8_t letter = (uint8_t)at[1];
    size_t digits = letter == 'x' ? 2 : 4;
    bool back_reference = letter >= '1' && letter <= '9' && !isdigit((uint8_t)at[2]);
    if (!letter || letter >= 0x80)
        unsupported(translator);
    if (!isalnum(letter) || strchr("dDwWsStnrfea", letter)) {
        copy(translator, 2);
    } else if (letter == 'p') {
        translate_property(translator);
    } else if ((letter == 'x' || letter == 'u') && strspn(at + 2, "0123456789abcdefABCDEF") >= digits &&
               !translator->regex->any_case) {
        buffer_printf(&translator->regex->translation, "\\x{%.*s}", (int)digits, at + 2);
        translator->at += 2 + digits;
    } else if (!translator->in_class && (strchr("AzbB", letter) || (back_reference && !translator->regex->any_case))) {
        translator->regex->word_boundaries |= letter == 'b' || letter == 'B';
        copy(translator, 2);
    } else {
        unsupported(translator);
    }
}

static void translate_group(struct translator *translator) {
    static const char *const openings[] = {"(?:", "(?=", "(?!", "(?<=", "(?<!", "(?>"};
    bool known = !sees(translator, "(?") && !sees(translator, "(*");
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        known |= sees(translator, openings[i]);
    if (!known)
        unsupported(translator);
    copy(translator, 1);
}

/* Java nests and intersects classes, where PCRE2 knows [:alpha:]. */
static void translate_in_class(struct translator *translator) {
    if (sees(translator, "[") || sees(translator, "&&"))
        unsupported(translator);
    translator->in_class = !sees(translator, "]");
    copy(translator, 1);
}

static void translate_piece(struct translator *translator) {
    if (sees(translator, "\\")) {
        translate_escape(translator);
    } else if (translator->in_class) {
        translate_in_class(translator);
    } else if (sees(translator, "[]") || sees(translator, "[^]") || sees(translator, "{,")) {
        unsupported(translator);
    } else if (sees(translator, "[")) {
        translator->in_class = true;
        /* The empty quotation keeps PCRE2 from reading [:abc:] as a named class. */
        emit(translator, 1, sees(translator, "[^") ? "[" : "[\\Q\\E");
    } else if (sees(translator, "(")) {
        translate_group(translator);
    } else if (sees(translator, "$")) {
        emit(translator, 1, LINE_END);
    } else {
        copy(translator, 1);
    }
}

/* Flags are supported only at the start. Phoenix always sets (?s). */
static void take_flags(struct translator *translator) {
    size_t count = sees(translator, "(?") ? strspn(translator->at + 2, "is") : 0;
    if (!count || translator->at[2 + count] != ')')
        return;
    translator->regex->any_case = memchr(translator->at + 2, 'i', count);
    if (translator->regex->any_case && !sql_is_ascii(bytes_of(translator->at)))
        unsupported(translator);
    translator->at += count + 3;
}

const struct regex *regex_compile(struct compiler *compiler, struct bytes pattern) {
    struct regex *regex = arena_new(compiler->arena, struct regex);
    regex->next = *compiler->regexes;
    *compiler->regexes = regex;
    struct translator translator = {compiler, regex, arena_text(compiler->arena, pattern), false};
    if (strlen(translator.at) != pattern.size)
        unsupported(&translator);
    take_flags(&translator);
    while (*translator.at)
        translate_piece(&translator);
    int code;
    size_t offset;
    regex->code =
        pcre2_compile((PCRE2_SPTR)buffer_text(&regex->translation), PCRE2_ZERO_TERMINATED,
                      PCRE2_UTF | PCRE2_DOTALL | (regex->any_case ? PCRE2_CASELESS : 0), &code, &offset, NULL);
    if (!regex->code && code == PCRE2_ERROR_HEAP_FAILED)
        memory_exhausted();
    if (!regex->code) {
        PCRE2_UCHAR reason[200];
        pcre2_get_error_message(code, reason, sizeof reason);
        sql_refuse(compiler, "PCRE2 cannot compile the regular expression: %s", reason);
    }
    pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &regex->groups);
    if (regex->groups > REGEX_MAX_GROUPS)
        sql_refuse(compiler, "a regular expression has more than %d groups", REGEX_MAX_GROUPS);
    return regex;
}

void regex_free_all(struct regex *list) {
    for (; list; list = list->next) {
        pcre2_code_free(list->code);
        buffer_free(&list->translation);
    }
}

size_t regex_group_count(const struct regex *regex) {
    return regex->groups;
}

bool regex_accepts(const struct regex *regex, struct evaluation *run, struct bytes text) {
    if (regex->word_boundaries && !sql_is_ascii(text))
        return sql_fault(run, "outside ASCII, \\b depends on the Java release that the servers run");
    /* Java folds only ASCII, while PCRE2 also takes the Kelvin sign for K and the long s for S. */
    if (regex->any_case && (memmem(text.data, text.size, "\u212A", 3) || memmem(text.data, text.size, "\u017F", 2)))
        return sql_fault(run, "(?i) on the Kelvin sign or the long s is not reproduced");
    return true;
}

static struct regex_matcher *matcher_of(struct evaluation *run) {
    struct sql_workspace *workspace = sql_workspace(run);
    if (!workspace->matcher) {
        workspace->matcher = memory_new(struct regex_matcher);
        workspace->matcher->match = memory_checked(pcre2_match_data_create(REGEX_MAX_GROUPS + 1, NULL));
        workspace->matcher->limits = memory_checked(pcre2_match_context_create(NULL));
        pcre2_set_heap_limit(workspace->matcher->limits, SQL_MAX_PRODUCED / 1024);
    }
    return workspace->matcher;
}

void regex_matcher_free(struct regex_matcher *matcher) {
    if (!matcher)
        return;
    pcre2_match_data_free(matcher->match);
    pcre2_match_context_free(matcher->limits);
    free(matcher);
}

const size_t *regex_find(const struct regex *regex, struct evaluation *run, struct bytes text, size_t from) {
    struct regex_matcher *matcher = matcher_of(run);
    int outcome =
        pcre2_match(regex->code, text.data, text.size, from, PCRE2_NO_UTF_CHECK, matcher->match, matcher->limits);
    if (outcome == PCRE2_ERROR_NOMEMORY)
        memory_exhausted();
    if (outcome < 0 && outcome != PCRE2_ERROR_NOMATCH)
        sql_fault(run, "a regular expression backtracks too much");
    return outcome < 0 ? NULL : pcre2_get_ovector_pointer(matcher->match);
}
