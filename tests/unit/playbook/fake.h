/* A cluster of fake commands for the two shipped scripts; tests/fixtures/playbook/fake-cluster describes it. */
#pragma once

#include "tests/unit/support/support.h"

/* Starts an empty cluster, puts its commands on $PATH, and returns its folder. */
const char *fake_start(void);
/* Sets what cluster.rb would answer, such as ("index", "I", "x 1000 900 0 0 0 0"). */
void fake_answer(const char *verb, const char *name, const char *answer);
void fake_file(const char *name, const char *content);
/* What has been done since the last call. */
const char *fake_calls(void);

#define assert_calls(expected)                                                                                         \
    do {                                                                                                               \
        const char *recorded = fake_calls();                                                                           \
        cr_assert_str_eq(recorded, expected, "calls:\n%s\nexpected:\n%s", recorded, expected);                         \
    } while (0)
