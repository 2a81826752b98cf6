/* Java's regular expressions, run by PCRE2. Only syntax that means the same to both is accepted. */
#pragma once

#include "rebuild/sql/node.h"

struct regex;
struct regex_matcher;

/* Adds it to the compiler's list, which regex_free_all releases. */
const struct regex *regex_compile(struct compiler *compiler, struct bytes pattern);
void regex_free_all(struct regex *list);
void regex_matcher_free(struct regex_matcher *matcher); /* takes NULL */

enum { REGEX_MAX_GROUPS = 99 };

#define REGEX_SPLIT_PAIR "Java may cut a character that takes two UTF-16 units in half"

size_t regex_group_count(const struct regex *regex);
/* Refuses unless both engines capture the same text in this group, which is at most REGEX_MAX_GROUPS. */
void regex_require_group(struct compiler *compiler, const struct regex *regex, size_t group);
/* Faults on text that the two engines might read differently. The text is UTF-8. */
bool regex_accepts(const struct regex *regex, struct evaluation *run, struct bytes text);
/* The start and end of the match and of each group (SIZE_MAX if unset), until the next search. NULL if there is no
 * match, or after a fault. */
const size_t *regex_find(const struct regex *regex, struct evaluation *run, struct bytes text, size_t from);
