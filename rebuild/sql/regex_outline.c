#include "rebuild/sql/regex_outline.h"

enum { LOOKS_AROUND = GROUP_AHEAD | GROUP_BEHIND };

static struct outline_level *level_of(struct regex_outline *outline) {
    return &outline->levels[outline->depth];
}

static bool may_be_empty(const struct outline_level *level) {
    return level->has_empty_branch || !(level->consumes || level->last.consumes);
}

static void add_item(struct regex_outline *outline, struct outline_item item) {
    struct outline_level *level = level_of(outline);
    level->consumes |= level->last.consumes;
    level->last = item;
}

static void unsettle_groups_after(struct regex_outline *outline, size_t number) {
    while (number < outline->groups)
        outline->unsettled[++number] = true;
}

void regex_outline_set(struct regex_outline *outline, enum character_set set) {
    outline->has_open_set |= set == SET_OPEN;
    outline->has_split_set |= set == SET_SPLIT || (set == SET_OPEN && (level_of(outline)->inherited & GROUP_BEHIND));
    add_item(outline, (struct outline_item){.repeatable = true, .consumes = true, .groups_before = outline->groups});
}

void regex_outline_assertion(struct regex_outline *outline, bool is_start) {
    outline->denies_start |= is_start && (level_of(outline)->inherited & GROUP_NEGATIVE);
    add_item(outline, (struct outline_item){.repeatable = true, .groups_before = outline->groups});
}

void regex_outline_branch(struct regex_outline *outline) {
    struct outline_level *level = level_of(outline);
    level->has_empty_branch = may_be_empty(level);
    level->consumes = false;
    level->last = (struct outline_item){};
}

bool regex_outline_open(struct regex_outline *outline, unsigned traits) {
    if (outline->depth + 1 == REGEX_MAX_DEPTH || ((traits & GROUP_CAPTURES) && outline->groups == REGEX_MAX_GROUPS))
        return false;
    unsigned inherited = level_of(outline)->inherited | traits;
    outline->levels[++outline->depth] =
        (struct outline_level){.traits = traits, .inherited = inherited, .groups_before = outline->groups};
    outline->groups += traits & GROUP_CAPTURES;
    outline->looks_around |= (traits & LOOKS_AROUND) != 0;
    outline->has_atomic_group |= (traits & GROUP_ATOMIC) != 0;
    outline->denies_start |= (traits & GROUP_BEHIND) && (inherited & GROUP_NEGATIVE);
    return true;
}

bool regex_outline_close(struct regex_outline *outline) {
    if (!outline->depth)
        return false;
    const struct outline_level *closed = &outline->levels[outline->depth--];
    if (closed->traits & (LOOKS_AROUND | GROUP_ATOMIC))
        unsettle_groups_after(outline, closed->groups_before);
    add_item(outline, (struct outline_item){.repeatable = true,
                                            .is_group = true,
                                            .captures = closed->traits & GROUP_CAPTURES,
                                            .consumes = !(closed->traits & LOOKS_AROUND) && !may_be_empty(closed),
                                            .groups_before = closed->groups_before});
    return true;
}

bool regex_outline_repeat(struct regex_outline *outline, size_t least, size_t most, bool possessive) {
    struct outline_item *item = &level_of(outline)->last;
    /* Java ignores a second count, ends a loop at its first empty turn, and makes each turn of a possessive one atomic.
     * PCRE2 10.42 takes an anchor under {0} for the pattern's. */
    bool counted = least > 1 || (most > 1 && most != SIZE_MAX);
    if (!item->repeatable || !most || (item->is_group && ((counted && !item->consumes) || (possessive && least > 1))))
        return false;
    if (possessive || least || most != 1)
        unsettle_groups_after(outline, item->groups_before + (item->captures && item->consumes && !possessive));
    outline->has_atomic_group |= possessive && item->is_group;
    item->repeatable = false;
    item->consumes &= least > 0;
    return true;
}

bool regex_outline_splits_pairs(const struct regex_outline *outline) {
    return outline->has_split_set ||
           (outline->denies_start && (outline->has_open_set || may_be_empty(&outline->levels[0])));
}
