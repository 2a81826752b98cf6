#include "rebuild/sql/regex.h"

#include "rebuild/sql/regex_outline.h"
#include "rebuild/sql/text.h"
#include "rebuild/sql/workspace.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistr.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* Java's $, which knows more line terminators. */
#define LINE_END "(?=\\z|\\r\\n\\z|(?<!\\r)\\n\\z|[\\r\\x{85}\\x{2028}\\x{2029}]\\z)"

struct regex {
    struct regex *next;
    pcre2_code *code;
    struct buffer translation;
    uint32_t groups;
    bool any_case, word_boundaries, splits_pairs;
    bool unsettled[REGEX_MAX_GROUPS + 1];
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
    enum character_set set; /* of the class or character at hand */
    bool range_from_below;  /* the class has had a hyphen after a character below the surrogates */
    ucs4_t previous;
    bool referenced[10];
    struct regex_outline outline;
};

[[noreturn]] static void unsupported(const struct translator *translator) {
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

static void note_character(struct translator *translator, ucs4_t character) {
    enum { FIRST_SURROGATE = 0xD800 };
    if (translator->range_from_below && character >= FIRST_SURROGATE)
        translator->set = SET_SPLIT;
    else if (character > UINT16_MAX)
        translator->set = MAX(translator->set, SET_OPEN);
    translator->range_from_below = translator->in_class && character == '-' && translator->previous < FIRST_SURROGATE;
    translator->previous = character;
}

static void copy_character(struct translator *translator) {
    ucs4_t character;
    copy(translator, (size_t)u8_mbtouc(&character, (const uint8_t *)translator->at, strnlen(translator->at, 4)));
    note_character(translator, character);
}

/* \p{Alpha} and its like, which are ASCII only. After a named class, PCRE2 10.42 forgets what \W, \S or \D added beyond
 * ASCII. Each is all ranges, so that a hyphen after it stands for itself. */
static void translate_property(struct translator *translator) {
    static const char *const names[][2] = {
        {"{Alpha}", "A-Za-z"},    {"{Digit}", "0-9"},      {"{Alnum}", "0-9A-Za-z"},
        {"{Upper}", "A-Z"},       {"{Lower}", "a-z"},      {"{Punct}", "!-/:-@\\[-`{-~"},
        {"{Space}", "\t-\r - "},  {"{Blank}", "\t-\t - "}, {"{Cntrl}", "\\x00-\x1F\x7F-\x7F"},
        {"{XDigit}", "0-9A-Fa-f"}};
    for (size_t i = 0; i < COUNT_OF(names) && !translator->regex->any_case; i++) {
        if (strncmp(translator->at + 2, names[i][0], strlen(names[i][0])) != 0)
            continue;
        buffer_printf(&translator->regex->translation, translator->in_class ? "%s" : "[%s]", names[i][1]);
        translator->at += 2 + strlen(names[i][0]);
        return;
    }
    unsupported(translator);
}

static void translate_escape(struct translator *translator) {
    const char *at = translator->at;
    uint8_t letter = (uint8_t)at[1];
    size_t digits = letter == 'x' ? 2 : 4;
    if (!letter || letter >= 0x80)
        unsupported(translator);
    if (!isalnum(letter) || strchr("dDwWsStnrfea", letter)) {
        translator->set = MAX(translator->set, strchr("DWS", letter) ? SET_OPEN : SET_CLOSED);
        note_character(translator, '\\');
        copy(translator, 2);
    } else if (letter == 'p') {
        translate_property(translator);
    } else if ((letter == 'x' || letter == 'u') && strspn(at + 2, "0123456789abcdefABCDEF") >= digits &&
               !translator->regex->any_case) {
        char hex[5] = {};
        memcpy(hex, at + 2, digits);
        note_character(translator, (ucs4_t)strtoul(hex, nullptr, 16));
        buffer_printf(&translator->regex->translation, "\\x{%s}", hex);
        translator->at += 2 + digits;
    } else {
        unsupported(translator);
    }
}

/* Returns false if no anchor or back reference comes next. */
static bool translate_assertion(struct translator *translator) {
    const char *at = translator->at;
    bool boundary = sees(translator, "\\b") || sees(translator, "\\B");
    bool start = sees(translator, "^") || sees(translator, "\\A");
    bool reference =
        at[0] == '\\' && at[1] >= '1' && at[1] <= '9' && !isdigit((uint8_t)at[2]) && !translator->regex->any_case;
    if (sees(translator, "$"))
        emit(translator, 1, LINE_END);
    else if (boundary || start || reference || sees(translator, "\\z"))
        copy(translator, 1 + (at[0] == '\\'));
    else
        return false;
    translator->regex->word_boundaries |= boundary;
    if (reference)
        translator->referenced[at[1] - '0'] = true;
    regex_outline_assertion(&translator->outline, start);
    return true;
}

static void translate_opening(struct translator *translator) {
    static const struct {
        const char *text;
        unsigned traits;
    } openings[] = {{"(?:", 0},
                    {"(?>", GROUP_ATOMIC},
                    {"(?=", GROUP_AHEAD},
                    {"(?!", GROUP_AHEAD | GROUP_NEGATIVE},
                    {"(?<=", GROUP_BEHIND},
                    {"(?<!", GROUP_BEHIND | GROUP_NEGATIVE},
                    {"(", GROUP_CAPTURES}};
    size_t found = 0;
    while (!sees(translator, openings[found].text))
        found++;
    if (!regex_outline_open(&translator->outline, openings[found].traits))
        unsupported(translator);
    copy(translator, strlen(openings[found].text));
}

static void translate_quantifier(struct translator *translator) {
    size_t least = sees(translator, "+");
    size_t most = sees(translator, "?") ? 1 : SIZE_MAX;
    char *end = (char *)translator->at;
    if (*end == '{') {
        if (!isdigit((uint8_t)end[1]))
            unsupported(translator);
        least = most = strtoul(end + 1, &end, 10);
        if (*end == ',')
            most = isdigit((uint8_t)*++end) ? strtoul(end, &end, 10) : SIZE_MAX;
        if (*end != '}')
            unsupported(translator);
    }
    bool possessive = end[1] == '+';
    if (!regex_outline_repeat(&translator->outline, least, most, possessive))
        unsupported(translator);
    copy(translator, (size_t)(end - translator->at) + 1 + (possessive || end[1] == '?'));
}

/* Java nests and intersects classes, where PCRE2 knows [:alpha:]. */
static void translate_class(struct translator *translator) {
    if (sees(translator, "[]") || sees(translator, "[^]"))
        unsupported(translator);
    translator->set = sees(translator, "[^") ? SET_OPEN : SET_CLOSED;
    /* The empty quotation keeps PCRE2 from reading [:abc:] as a named class. */
    emit(translator, 1, sees(translator, "[^") ? "[" : "[\\Q\\E");
    for (translator->in_class = true; translator->in_class && *translator->at;) {
        if (sees(translator, "[") || sees(translator, "&&"))
            unsupported(translator);
        translator->in_class = !sees(translator, "]");
        (sees(translator, "\\") ? translate_escape : copy_character)(translator);
    }
}

static void translate_piece(struct translator *translator) {
    if (sees(translator, "(")) {
        translate_opening(translator);
    } else if (sees(translator, ")")) {
        if (!regex_outline_close(&translator->outline))
            unsupported(translator);
        copy(translator, 1);
    } else if (sees(translator, "|")) {
        regex_outline_branch(&translator->outline);
        copy(translator, 1);
    } else if (strchr("*+?{", *translator->at)) {
        translate_quantifier(translator);
    } else if (!translate_assertion(translator)) {
        translator->set = sees(translator, ".") ? SET_OPEN : SET_CLOSED;
        (sees(translator, "[")    ? translate_class
         : sees(translator, "\\") ? translate_escape
                                  : copy_character)(translator);
        regex_outline_set(&translator->outline, translator->set);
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
    struct translator translator = {compiler, regex, .at = arena_text(compiler->arena, pattern)};
    if (strlen(translator.at) != pattern.size)
        unsupported(&translator);
    take_flags(&translator);
    while (*translator.at)
        translate_piece(&translator);
    regex->groups = (uint32_t)translator.outline.groups;
    regex->splits_pairs = regex_outline_splits_pairs(&translator.outline);
    memcpy(regex->unsettled, translator.outline.unsettled, sizeof regex->unsettled);
    for (size_t group = 1; group < COUNT_OF(translator.referenced); group++) {
        if (translator.referenced[group])
            regex_require_group(compiler, regex, group);
    }
    int code;
    size_t offset;
    /* PCRE2 10.42 skips good starts if a look-ahead gives it the first character, and fails to backtrack into a
     * repeat that comes before an optional atomic group. */
    uint32_t options = PCRE2_UTF | PCRE2_DOTALL | (regex->any_case ? PCRE2_CASELESS : 0) |
                       (translator.outline.looks_around ? PCRE2_NO_START_OPTIMIZE : 0) |
                       (translator.outline.has_atomic_group ? PCRE2_NO_AUTO_POSSESS : 0);
    regex->code = pcre2_compile((PCRE2_SPTR)buffer_text(&regex->translation), PCRE2_ZERO_TERMINATED, options, &code,
                                &offset, nullptr);
    if (!regex->code && code == PCRE2_ERROR_HEAP_FAILED)
        memory_exhausted();
    if (!regex->code) {
        PCRE2_UCHAR reason[200];
        pcre2_get_error_message(code, reason, sizeof reason);
        sql_refuse(compiler, "PCRE2 cannot compile the regular expression: %s", reason);
    }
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

void regex_require_group(struct compiler *compiler, const struct regex *regex, size_t group) {
    if (regex->unsettled[group])
        sql_refuse(compiler, "Java and PCRE2 may capture different text in group %zu of the regular expression", group);
}

bool regex_accepts(const struct regex *regex, struct evaluation *run, struct bytes text) {
    for (size_t i = 0; regex->splits_pairs && i < text.size; i++) {
        if (text.data[i] >= 0xF0)
            return sql_fault(run, REGEX_SPLIT_PAIR);
    }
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
        workspace->matcher->match = memory_checked(pcre2_match_data_create(REGEX_MAX_GROUPS + 1, nullptr));
        workspace->matcher->limits = memory_checked(pcre2_match_context_create(nullptr));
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
    return outcome < 0 ? nullptr : pcre2_get_ovector_pointer(matcher->match);
}
