/* What --help prints. */
#pragma once

#include "cmd/command.h"

/* Shared with the man pages. */
extern const char help_purpose[], help_values[];
extern const struct example help_examples[];
extern const struct exit_meaning {
    const char *status, *meaning;
} help_exit_meanings[];

void help_print_overview(void);
void help_print_command(const struct command *command);
