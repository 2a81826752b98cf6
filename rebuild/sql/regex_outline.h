/* The structure of a regular expression, as far as it shows where Java and PCRE2 read the same syntax but match
 * differently. It is told each piece of the pattern in turn. */
#pragma once

#include "rebuild/sql/regex.h"

enum { REGEX_MAX_DEPTH = 100 };

enum group_trait {
    GROUP_CAPTURES = 1,
    GROUP_ATOMIC = 2,
    GROUP_AHEAD = 4,
    GROUP_BEHIND = 8,
    GROUP_NEGATIVE = 16,
};

/* What a quantifier can follow. */
struct outline_item {
    bool repeatable, is_group, captures, consumes;
    size_t groups_before;
};

struct outline_level {
    unsigned traits, inherited; /* the latter with those of the groups around it */
    size_t groups_before;
    bool has_empty_branch, consumes; /* the latter is of this branch, without its last item */
    struct outline_item last;
};

/* A zeroed one is ready. */
struct regex_outline {
    struct outline_level levels[REGEX_MAX_DEPTH];
    size_t depth, groups;
    /* By number. Java does not always undo what such a group captured on a path that then failed. */
    bool unsettled[REGEX_MAX_GROUPS + 1];
    bool looks_around, has_atomic_group, has_open_set, has_split_set, denies_start;
};

/* How a character or class treats those that take two UTF-16 units. */
enum character_set {
    SET_CLOSED, /* it matches neither those nor their halves */
    SET_OPEN,   /* it may match them */
    SET_SPLIT,  /* it has a range across the halves */
};

void regex_outline_set(struct regex_outline *outline, enum character_set set);
/* An anchor or a back reference. */
void regex_outline_assertion(struct regex_outline *outline, bool is_start);
void regex_outline_branch(struct regex_outline *outline);
/* These return false for what is not supported. `most` is SIZE_MAX if there is no limit. */
bool regex_outline_open(struct regex_outline *outline, unsigned traits);
bool regex_outline_close(struct regex_outline *outline);
bool regex_outline_repeat(struct regex_outline *outline, size_t least, size_t most, bool possessive);

/* At the end: could Java, which starts matches and looks behind by UTF-16 units, cut a character in half? */
bool regex_outline_splits_pairs(const struct regex_outline *outline);
