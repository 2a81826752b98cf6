/* What a check has found, and how that ends the run. */
#pragma once

#include "cmd/command.h"

enum check_finding {
    CHECK_DAMAGE,
    CHECK_GAP,
    CHECK_UNCHECKED, /* a file that cannot be decoded here, such as an encrypted one */
    CHECK_NOTE,      /* odd, but something that a healthy cluster does too */
    CHECK_KINDS,
};

/* A zeroed one is empty. */
struct findings {
    json_t *list;
    size_t counts[CHECK_KINDS];
};

[[gnu::format(printf, 4, 5)]] void findings_add(struct findings *findings, enum check_finding kind,
                                                struct location location, const char *format, ...);
/* Damage, or a refusal. */
void findings_add_fault(struct findings *findings, struct location location, const struct error *fault);
/* Prints them and the verdict, or adds them to the invocation's result. Sets the exit status and the metrics. `checked`
 * says what was checked, such as "3 segments". */
void findings_conclude(struct findings *findings, struct invocation *invocation, const char *checked);
