/* Man pages, written from the same tables as --help. */
#include "cmd/common/arguments.h"
#include "cmd/common/help.h"
#include "cmd/common/print.h"
#include "cmd/common/version.h"
#include "formats/base/disk.h"

#include <ctype.h>
#include <unistd.h>

/* One line of roff that shows the text as it is. A blank line in the text starts a paragraph. */
static void add_text(struct buffer *page, const char *text) {
    buffer_printf(page, "\\&");
    for (; *text; text++) {
        if (*text == '\n' && text[1] != '\n')
            buffer_printf(page, "\n.PP\n\\&");
        else if (*text == '-')
            buffer_printf(page, "\\-");
        else if (*text == '\'')
            buffer_printf(page, "\\(aq");
        else if (*text == '\\')
            buffer_printf(page, "\\e");
        else if (*text != '\n')
            buffer_add_byte(page, (uint8_t)*text);
    }
    buffer_add_byte(page, '\n');
}

static void add_item(struct buffer *page, const char *tag, const char *text) {
    buffer_printf(page, ".TP\n.B\n");
    add_text(page, tag);
    add_text(page, text);
}

/* Such as "rekindle-wal-dump". */
static const char *page_name(struct arena *arena, const struct command *command) {
    char *name = arena_printf(arena, "rekindle-%s", command->name);
    for (char *space; (space = strchr(name, ' '));)
        *space = '-';
    return name;
}

static void add_opening(struct buffer *page, struct arena *arena, const char *name, const char *summary,
                        const char *synopsis, const char *description) {
    char *title = arena_printf(arena, "%s", name);
    for (char *at = title; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    buffer_printf(page, ".TH %s 1 \"\" \"rekindle %s\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\n%s \\- ", title,
                  REKINDLE_VERSION, name);
    add_text(page, summary);
    buffer_printf(page, ".SH SYNOPSIS\n");
    add_text(page, synopsis);
    buffer_printf(page, ".SH DESCRIPTION\n");
    add_text(page, description);
}

static void add_examples(struct buffer *page, const struct example *examples, size_t most) {
    for (size_t i = 0; i < most && examples[i].line; i++) {
        buffer_printf(page, "%s.TP\n", i ? "" : ".SH EXAMPLES\n");
        add_text(page, examples[i].purpose);
        buffer_printf(page, ".B\n");
        add_text(page, examples[i].line);
    }
}

static void add_options(struct buffer *page, struct arena *arena, const struct option_group *group) {
    if (group->options->name)
        buffer_printf(page, ".SS %s\n", group->title);
    for (const struct argp_option *option = group->options; option->name; option++) {
        const char *letter = option_has_letter(option) ? arena_printf(arena, "-%c, ", option->key) : "";
        add_item(page,
                 arena_printf(arena, "%s--%s%s%s", letter, option->name, option->arg ? "=" : "",
                              option->arg ? option->arg : ""),
                 option->doc);
    }
}

static void add_command_page(struct buffer *page, struct arena *arena, const struct command *command) {
    add_opening(
        page, arena, page_name(arena, command), command->summary,
        arena_printf(arena, "rekindle %s [OPTION...] %s", command->name, command->operands ? command->operands : ""),
        command->description ? command->description : command->summary);
    buffer_printf(page, ".SH OPTIONS\n");
    const struct option_group *group;
    command_each_group (group, command) {
        add_options(page, arena, group);
    }
    add_examples(page, command->examples, COUNT_OF(command->examples));
    buffer_printf(page, ".SH SEE ALSO\n.BR rekindle (1),\nfor sources, times, sizes and exit statuses.\n");
}

static void add_overview_page(struct buffer *page, struct arena *arena) {
    add_opening(page, arena, "rekindle", "repair Apache Phoenix secondary indexes from HBase's own files",
                "rekindle COMMAND [OPTION...] SOURCE...", arena_printf(arena, "%s\n\n%s", help_purpose, help_values));
    buffer_printf(page, ".SH COMMANDS\n");
    for (const struct command *const *command = commands; *command; command++)
        add_item(page, (*command)->name,
                 arena_printf(arena, "%s; see %s(1).", (*command)->summary, page_name(arena, *command)));
    add_examples(page, help_examples, SIZE_MAX);
    buffer_printf(page, ".SH EXIT STATUS\n");
    for (const struct exit_meaning *row = help_exit_meanings; row->status; row++)
        add_item(page, row->status, row->meaning);
    buffer_printf(page, ".SH ENVIRONMENT\n");
    add_item(page, "NO_COLOR", "If set and not empty, nothing is coloured.");
    add_item(page, "TMPDIR", "The default of --temp-dir.");
}

static bool save_page(struct invocation *invocation, const char *name, struct buffer *page, struct error *error) {
    const char *path = arena_printf(&invocation->arena, "%s/%s.1", invocation->operands.items[0], name);
    (void)unlink(path);
    bool ok = disk_write_whole(path, buffer_bytes(page), error);
    buffer_free(page);
    return ok;
}

static bool write_manual(struct invocation *invocation, struct error *error) {
    struct arena *arena = &invocation->arena;
    struct buffer page = {};
    add_overview_page(&page, arena);
    bool ok = save_page(invocation, "rekindle", &page, error);
    for (const struct command *const *command = commands; ok && *command; command++) {
        add_command_page(&page, arena, *command);
        ok = save_page(invocation, page_name(arena, *command), &page, error);
    }
    return ok;
}

const struct command manual_command = {
    .name = "manual",
    .operands = "DIR",
    .summary = "Write the man pages",
    .description = "Writes rekindle.1, and a page for each command, into DIR.",
    .examples = {{"Install the pages for one user", "rekindle manual ~/.local/share/man/man1"}},
    .run = write_manual,
};
