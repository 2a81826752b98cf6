#include "rebuild/sql/text.h"

#include "rebuild/sql/workspace.h"

#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

enum { CAPITAL_SIGMA = 0x3A3 };

struct bytes sql_trim_start(struct bytes text, bool descending) {
    uint8_t space = descending ? (uint8_t)~' ' : ' ';
    while (text.size && text.data[0] == space)
        text = bytes_after(text, 1);
    return text;
}

struct bytes sql_trim_end(struct bytes text, bool descending) {
    uint8_t space = descending ? (uint8_t)~' ' : ' ';
    while (text.size && text.data[text.size - 1] == space)
        text.size--;
    return text;
}

bool sql_is_ascii(struct bytes text) {
    uint8_t all = 0;
    for (size_t i = 0; i < text.size; i++)
        all |= text.data[i];
    return all < 0x80;
}

size_t sql_utf16_length(struct bytes text) {
    size_t length = 0;
    for (size_t i = 0; i < text.size; i++)
        length += (size_t)((text.data[i] & 0xC0) != 0x80) + (text.data[i] >= 0xF0);
    return length;
}

static bool check_utf8(struct evaluation *run, struct bytes text) {
    return !text.size || !u8_check(text.data, text.size) || sql_fault(run, "a text value is not UTF-8");
}

bool sql_decode_text(const struct node *node, struct evaluation *run, struct bytes *value) {
    *value = sql_ascending(node, run, *value);
    return check_utf8(run, *value);
}

struct span {
    ucs4_t first, last;
};

static bool is_among(ucs4_t character, const struct span *spans, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (character >= spans[i].first && character <= spans[i].last)
            return true;
    return false;
}

/* Letters that gained a partner after Unicode 6.2, which Java 8 follows. The servers' Java is not in the inputs. */
static bool depends_on_java(ucs4_t letter, ucs4_t partner) {
    static const struct span added[] = {
        {0x37F, 0x37F},   {0x528, 0x52F},   {0x13F5, 0x13FD}, {0x1C80, 0x1CBF}, {0x2C2F, 0x2C2F},
        {0xA698, 0xA69B}, {0xA796, 0xA79F}, {0xA7AB, 0xA7F6}, {0xAB70, 0xABBF}, {0x104B0, 0x10FFFF},
    };
    /* Pairs from Unicode 16, which Java 24 follows and libunistring may not know. */
    static const struct span newest[] = {
        {0x19B, 0x19B}, {0x264, 0x264}, {0x1C89, 0x1C8A}, {0xA7CB, 0xA7CD}, {0xA7DA, 0xA7DC}, {0x10D50, 0x10D85},
    };
    if (partner == letter)
        return is_among(letter, newest, COUNT_OF(newest));
    return is_among(letter, added, COUNT_OF(added)) || is_among(partner, added, COUNT_OF(added));
}

/* The characters whose place in a word is reproduced: Latin, Greek, Cyrillic, punctuation, common symbols, kana and
 * kanji. Of the rest, Java has its own list of cased ones, and each release knows other letters. */
static bool has_known_place(ucs4_t character) {
    static const struct span known[] = {
        {0, 0x2AF},       {0x300, 0x344},   {0x346, 0x377},   {0x37E, 0x37E},     {0x384, 0x527},   {0x1E00, 0x2064},
        {0x20A0, 0x20CF}, {0x2116, 0x2122}, {0x2190, 0x23FF}, {0x2500, 0x27BF},   {0x3000, 0x3002}, {0x3041, 0x3094},
        {0x30A1, 0x30FA}, {0x4E00, 0x9FA5}, {0xFE0F, 0xFE0F}, {0x1F300, 0x1FAFF},
    };
    enum { HYPHENATION_POINT = 0x2027 };
    return character != HYPHENATION_POINT && is_among(character, known, COUNT_OF(known));
}

static bool is_word_letter(ucs4_t character) {
    bool kana_or_kanji = character >= 0x3005 && character <= 0x9FA5;
    return uc_is_general_category_withtable(character, UC_CATEGORY_MASK_L | UC_CATEGORY_MASK_Mc) && !kana_or_kanji;
}

static bool is_digit(ucs4_t character) {
    return uc_is_general_category_withtable(character, UC_CATEGORY_MASK_N);
}

/* May this stand between the other two inside one word of java.text.BreakIterator? */
static bool joins(ucs4_t before, ucs4_t character, ucs4_t after) {
    bool anywhere = character == '"' || character == '\'' || character == '.';
    if (is_digit(before) && is_digit(after))
        return anywhere || character == ',';
    return is_word_letter(before) && is_word_letter(after) &&
           (anywhere || uc_is_general_category_withtable(character, UC_CATEGORY_MASK_Pd | UC_CATEGORY_MASK_Pc));
}

static bool is_mark(ucs4_t character) {
    return uc_is_general_category_withtable(character, UC_CATEGORY_MASK_Mn | UC_CATEGORY_MASK_Me);
}

static bool is_format(ucs4_t character) {
    return uc_is_general_category_withtable(character, UC_CATEGORY_MASK_Cf);
}

/* Java may end a word at a format character, such as a soft hyphen, or at a mark that is on no letter. */
static bool may_break(struct bytes text, size_t from, size_t to) {
    for (ucs4_t base = CAPITAL_SIGMA, character; from < to; base = is_mark(character) ? base : character) {
        from += (size_t)u8_mbtouc(&character, text.data + from, to - from);
        if (is_format(character) || (is_mark(character) && !is_word_letter(base)))
            return true;
    }
    return false;
}

/* The next character in that direction that is no mark, or 0 at the text's end. */
static ucs4_t step(struct bytes text, size_t *at, bool forward, bool *known) {
    ucs4_t character = 0;
    do {
        if (*at == (forward ? text.size : 0))
            return 0;
        if (forward)
            *at += (size_t)u8_mbtouc(&character, text.data + *at, text.size - *at);
        else
            *at = (size_t)(u8_prev(&character, text.data + *at, text.data) - text.data);
        *known = *known && has_known_place(character);
    } while (is_mark(character) || is_format(character));
    return character;
}

/* Java looks for the cased letters around a sigma in its whole word, where Unicode looks only at its neighbours. */
static bool word_has_cased(struct bytes text, size_t at, bool forward, bool *known) {
    size_t start = at;
    for (ucs4_t previous = CAPITAL_SIGMA;;) {
        ucs4_t character = step(text, &at, forward, known);
        if (!is_word_letter(character) && !is_digit(character)) {
            ucs4_t next = step(text, &at, forward, known);
            if (!joins(previous, character, next))
                return false;
            character = next;
        }
        if (uc_is_general_category_withtable(character, UC_CATEGORY_MASK_LC)) {
            *known = *known && !may_break(text, MIN(start, at), MAX(start, at));
            return true;
        }
        previous = character;
    }
}

static uint8_t change_ascii(uint8_t byte, bool upper) {
    return (uint8_t)(byte - (upper ? 'a' : 'A')) < 26 ? byte ^ 0x20 : byte;
}

static bool add_changed(struct buffer *out, struct bytes text, size_t at, bool upper) {
    ucs4_t letter, partner;
    size_t size = (size_t)u8_mbtouc(&letter, text.data + at, text.size - at);
    if (letter == CAPITAL_SIGMA && !upper) {
        bool known = true;
        bool final = word_has_cased(text, at, false, &known) && !word_has_cased(text, at + size, true, &known);
        buffer_add(out, final ? BYTES("ς") : BYTES("σ"));
        return known;
    }
    size_t room = 32; /* at most three characters, so the library has no reason to allocate */
    const uint8_t *changed =
        (upper ? u8_toupper : u8_tolower)(text.data + at, size, nullptr, nullptr, buffer_room(out, room), &room);
    u8_mbtouc(&partner, changed, room);
    out->size += room;
    return !depends_on_java(letter, partner);
}

bool sql_change_case(struct evaluation *run, struct bytes *value, bool upper) {
    struct bytes text = *value;
    if (sql_is_ascii(text)) {
        uint8_t *to = sql_result(run, value, text.size);
        for (size_t i = 0; i < text.size; i++)
            to[i] = change_ascii(text.data[i], upper);
        return true;
    }
    if (!check_utf8(run, text))
        return false;
    struct buffer *out = sql_start_text(run);
    for (size_t at = 0; at < text.size; at += sql_character_size(text.data[at])) {
        if (text.data[at] < 0x80)
            buffer_add_byte(out, change_ascii(text.data[at], upper));
        else if (!add_changed(out, text, at, upper))
            return sql_fault(run, "the case of a letter depends on the Java release that the servers run");
    }
    return sql_give_text(run, value);
}
