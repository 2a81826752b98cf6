/* From the command line to an invocation. */
#pragma once

#include "cmd/command.h"

/* Leaves invocation->command NULL if the line asked only for help or the version, which are then printed. */
bool arguments_parse(int argc, char **argv, struct invocation *invocation, struct error *error);

/* The command that the first `used` of at least one word name, or NULL. */
const struct command *command_named(int count, char **words, int *used);
/* The command's own groups, then the general one, then NULL. */
const struct option_group *command_group(const struct command *command, size_t position);

#define command_each_group(group, command)                                                                             \
    for (size_t group##_at = 0; ((group) = command_group(command, group##_at)); group##_at++)

static inline bool option_has_letter(const struct argp_option *option) {
    return option->key < FIRST_LONG_OPTION;
}
