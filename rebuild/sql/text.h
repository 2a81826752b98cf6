/* UTF-8 as Phoenix and Java treat it. */
#pragma once

#include "rebuild/sql/node.h"

/* Without the spaces at that end, which are inverted in descending text. */
struct bytes sql_trim_start(struct bytes text, bool descending);
struct bytes sql_trim_end(struct bytes text, bool descending);

bool sql_is_ascii(struct bytes text);
/* As String.length. */
size_t sql_utf16_length(struct bytes text);
/* The size of the character that starts with this byte; 0 if none does. */
static inline size_t sql_character_size(uint8_t lead) {
    return lead < 0x80 ? 1 : lead < 0xC0 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF8 ? 4 : 0;
}

/* Makes what `node` gave ascending. Faults unless it is UTF-8, as Java releases mend bad bytes differently. */
bool sql_decode_text(const struct node *node, struct evaluation *run, struct bytes *value);
/* As toUpperCase and toLowerCase, on ascending text. */
bool sql_change_case(struct evaluation *run, struct bytes *value, bool upper);
