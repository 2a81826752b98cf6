#include "rebuild/plan/state.h"

#include <stddef.h>

/* The letters are PIndexState's, and `maintained` is IndexMaintainer.sendIndexMaintainer. */
struct state {
    char letter;
    bool maintained, broken;
    const char *name;
    const char *advice;           /* when INDEX_DISABLE_TIMESTAMP is 0 */
    const char *advice_in_window; /* when it is not */
};

static const struct state states[] = {
    {'a', true, false, "active", "Writes reach it, queries use it, and no failure is on record.",
     "Queries use it although it missed writes, so they may be wrong; a positive timestamp also blocks writes to the "
     "table. Rebuild it now."},
    {'x', false, true, "disabled",
     "Writes do not reach it and queries ignore it. No window is on record: it was disabled by hand, or Phoenix's "
     "rebuilder gave up on it. If it is still wanted, rebuild it by reconcile or full.",
     "An index write failed. Writes no longer reach it and queries ignore it. Rebuild it soon: compactions erase the "
     "history, and after a day Phoenix forgets the window."},
    {'i', true, true, "inactive",
     "Writes reach it but queries ignore it; ALTER INDEX ... UNUSABLE leaves it so. Verify it, or rebuild it by "
     "reconcile, and then activate it.",
     "Writes reach it again, but it lacks those of the window, and queries ignore it. Phoenix's own rebuilder may be "
     "at work; if that is too slow, rebuild it."},
    {'b', true, true, "building",
     "Writes reach it but queries ignore it until a build ends. If a build is running, wait; otherwise rebuild it by "
     "reconcile or full.",
     "Writes reach it again, but it lacks those of the window, and queries ignore it. Phoenix's rebuilder leaves this "
     "state alone. Rebuild it."},
    {'p', false, true, "pending active",
     "Queries use it although writes do not reach it, so they may be wrong. No window is on record: rebuild it now by "
     "reconcile.",
     "An index write failed. Queries still use it although writes no longer reach it, so they may be wrong. Rebuild it "
     "now."},
    {'w', true, true, "pending disable",
     "An index write failed and no window is on record. Writes reach it. Verify it, or rebuild it by reconcile.",
     "An index write failed and its client may be retrying. Writes reach it; queries stop using it after 30 seconds. "
     "If the state lasts more than a minute, rebuild it."},
    {'c', false, true, "created disabled",
     "It was created disabled, usually to wait for replication peers, and was never built. When it is wanted, rebuild "
     "it by full.",
     "It was created disabled and was never built, so the window does not cover what it lacks. Rebuild it by full."},
    {'e', true, false, "usable",
     "Writes reach it but queries ignore it; ALTER INDEX ... USABLE leaves an active index so. Run ALTER INDEX ... "
     "ACTIVE.",
     "Writes reach it, but it lacks those of the window, and queries ignore it. Rebuild it."},
    {'d', true, true, "unusable",
     "Writes reach it but queries ignore it, by ALTER INDEX ... UNUSABLE. Verify it, and then activate it.",
     "Writes reach it, but it lacks those of the window, and queries ignore it. Rebuild it."},
    {'r', true, true, "rebuilding",
     "A rebuild was asked for, and queries ignore it. If none is running, rebuild it by reconcile or full.",
     "A rebuild was asked for, which may have emptied it, and queries ignore it. If none is running, rebuild it by "
     "reconcile or full."},
    {'\0', true, false, "stateless",
     "A column-group index has no state, so nothing records whether it missed writes; only verify can tell.",
     "A column-group index has no state, so nothing records whether it missed writes; only verify can tell."},
};

/* Taking an index for maintained is the careful choice: fewer of its cells are judged. */
static const struct state unknown = {
    '?',
    true,
    true,
    "unknown",
    "No known release of Phoenix uses this state. Check the index's row in SYSTEM.CATALOG, and verify the index.",
    "No known release of Phoenix uses this state, but a window is on record. Rebuild the index.",
};

static const struct state *state_of(char letter) {
    for (size_t i = 0; i < sizeof states / sizeof *states; i++)
        if (states[i].letter == letter)
            return &states[i];
    return &unknown;
}

const char *index_state_name(char state) {
    return state_of(state)->name;
}

const char *index_state_advice(char state, int64_t disable_timestamp) {
    return disable_timestamp ? state_of(state)->advice_in_window : state_of(state)->advice;
}

bool index_state_is_maintained(char state) {
    return state_of(state)->maintained;
}

bool index_state_is_broken(char state, int64_t disable_timestamp) {
    return disable_timestamp || state_of(state)->broken;
}

int64_t index_window_start(int64_t disable_timestamp, int64_t overlap) {
    if (!disable_timestamp)
        return 0;
    int64_t failure = disable_timestamp;
    if (failure < 0)
        failure = failure == INT64_MIN ? INT64_MAX : -failure;
    return failure > overlap ? failure - overlap : 1;
}
