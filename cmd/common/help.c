#include "cmd/common/help.h"

#include "cmd/common/arguments.h"
#include "cmd/common/print.h"

#include <errno.h>

const char help_purpose[] =
    "rekindle repairs Apache Phoenix secondary indexes from HBase's own files. It reads write-ahead "
    "logs and HFiles, and writes the HFiles that make each index right again.";

const char help_values[] =
    "A SOURCE is an HBase root directory or snapshot export, a folder of WALs, one file, an archive of any of those, "
    "or a webhdfs:// address. A TIME is epoch milliseconds, ISO 8601 (2026-03-01T09:30:00Z), or a DURATION ago. A "
    "DURATION has a unit (1ms, 5m, 2h), and a SIZE may have one (512M, 4G).";

const struct example help_examples[] = {
    {"See which indexes are broken, and how they would be repaired", "rekindle plan /mnt/hbase"},
    {"Write the repair", "rekindle rebuild /mnt/hbase -o repair"},
    {"Load it and activate the indexes", "repair/load.sh"},
    {},
};

const struct exit_meaning help_exit_meanings[] = {
    {"0", "Done, or nothing to do"},
    {"1", "verify or check found a difference or damage"},
    {"3", "Refused: the inputs cannot prove a right result"},
    {"64", "Wrong usage"},
    {"65", "Damaged input"},
    {"74", "A read or write failed, or memory ran out"},
    {"75", "The output is locked by another run"},
    {"128+N", "Interrupted by signal N"},
    {},
};

static void print_examples(const struct example *examples, size_t most) {
    for (size_t i = 0; i < most && examples[i].line; i++) {
        if (!i)
            print_line("\nExamples:");
        print_line("  # %s", examples[i].purpose);
        print_line("  %s", examples[i].line);
    }
}

void help_print_overview(void) {
    print_line("Usage: rekindle COMMAND [OPTION...] SOURCE...\n");
    print_wrapped(0, 0, help_purpose);
    print_line("\nCommands:");
    for (const struct command *const *command = commands; *command; command++)
        print_line("  %-12s %s", (*command)->name, (*command)->summary);
    print_examples(help_examples, SIZE_MAX);
    print_blank_line();
    print_wrapped(0, 0, help_values);
    print_line("\nExit status:");
    for (const struct exit_meaning *row = help_exit_meanings; row->status; row++)
        print_line("  %-6s %s", row->status, row->meaning);
    print_line("\n'rekindle COMMAND --help' shows a command's options, and 'rekindle --version' the version.");
}

static void print_options(const struct command *command) {
    struct argp parsers[MOST_OPTION_GROUPS + 1];
    struct argp_child children[MOST_OPTION_GROUPS + 2] = {};
    char titles[MOST_OPTION_GROUPS + 1][64];
    int count = 0;
    const struct option_group *group;
    command_each_group (group, command) {
        (void)snprintf(titles[count], sizeof titles[count], "%s:", group->title);
        parsers[count] = (struct argp){.options = group->options};
        children[count] = (struct argp_child){&parsers[count], 0, titles[count], count + 1};
        count++;
    }
    /* A layout of the user's own wins. */
    (void)setenv("ARGP_HELP_FMT", "no-dup-args-note,rmargin=100", 0);
    argp_help(&(struct argp){.children = children}, stdout, ARGP_HELP_LONG, program_invocation_short_name);
}

void help_print_command(const struct command *command) {
    print_line("Usage: rekindle %s [OPTION...] %s\n", command->name, command->operands ? command->operands : "");
    for (const char *at = command->description ? command->description : command->summary; *at; at += strspn(at, "\n")) {
        char *paragraph = memory_checked(strndup(at, strcspn(at, "\n")));
        print_wrapped(0, 0, paragraph);
        print_blank_line();
        at += strlen(paragraph);
        free(paragraph);
    }
    print_options(command);
    print_examples(command->examples, COUNT_OF(command->examples));
    if (command->operands && strstr(command->operands, "SOURCE")) {
        print_blank_line();
        print_wrapped(0, 0, help_values);
    }
}
