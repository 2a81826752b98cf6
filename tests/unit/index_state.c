#include "rebuild/plan/state.h"
#include "tests/unit/support/support.h"

Test(index_state, phoenix_stops_maintaining_three_states) {
    for (const char *state = "abcdeiprwx"; *state; state++) {
        cr_expect_eq(index_state_is_maintained(*state), !strchr("xcp", *state), "%c", *state);
        cr_expect_str_neq(index_state_name(*state), "unknown");
    }
    cr_expect_str_eq(index_state_name('z'), "unknown");
}

Test(index_state, only_a_maintained_and_finished_index_without_a_window_is_healthy) {
    for (const char *state = "abcdeiprwxz"; *state; state++) {
        cr_expect_eq(index_state_is_broken(*state, 0), !strchr("ae", *state), "%c", *state);
        cr_expect(index_state_is_broken(*state, 5) && index_state_is_broken(*state, -5));
        cr_expect(strcasestr(index_state_advice(*state, 5), "rebuild"), "%c", *state);
    }
    cr_expect(!index_state_is_broken('\0', 0));
    assert_contains(index_state_advice('x', 0), "No window is on record");
}

Test(index_state, the_window_opens_before_the_failure_of_either_sign) {
    cr_expect_eq(index_window_start(1000000, 300000), 700000);
    cr_expect_eq(index_window_start(-1000000, 300000), 700000);
    cr_expect_eq(index_window_start(0, 300000), 0);
    cr_expect_eq(index_window_start(300000, 300000), 1);
    cr_expect_eq(index_window_start(INT64_MIN, 1), INT64_MAX - 1);
}
