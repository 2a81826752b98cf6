#include "cmd/common/completion.h"

#include "cmd/common/arguments.h"
#include "cmd/common/print.h"

static void offer(const char *typed, const char *prefix, struct bytes word, const char *description) {
    char *candidate = memory_printf("%s%.*s", prefix, (int)word.size, word.data);
    /* A description's first clause is enough for a menu. */
    if (bytes_start_with(bytes_of(candidate), bytes_of(typed)))
        (void)printf("%s\t%.*s\n", candidate, (int)strcspn(description, "(;:"), description);
    free(candidate);
}

static struct bytes up_to(const char *text, const char *stops) {
    return (struct bytes){(const uint8_t *)text, strcspn(text, stops)};
}

/* `family` is the first word if it has been typed, or NULL. */
static void complete_command(const char *family, const char *typed) {
    print_line("words");
    if (!family && *typed == '-') {
        offer(typed, "--", BYTES("help"), "Show the commands");
        offer(typed, "--", BYTES("version"), "Show the version");
    }
    struct bytes previous = {};
    for (const struct command *const *command = commands; *command; command++) {
        const char *name = (*command)->name;
        struct bytes first = up_to(name, " ");
        if (!family && !bytes_equal(first, previous))
            offer(typed, "", first, name[first.size] ? "" : (*command)->summary);
        else if (family && name[first.size] && bytes_equal(first, bytes_of(family)))
            offer(typed, "", bytes_of(name + first.size + 1), (*command)->summary);
        previous = first;
    }
}

static void complete_value(const char *placeholder, const char *typed) {
    if (strchr(placeholder, '|')) {
        print_line("words");
        for (const char *at = placeholder; *at; at += strspn(at, "|")) {
            offer(typed, "", up_to(at, "|"), "");
            at += strcspn(at, "|");
        }
    } else if (!strcmp(placeholder, "DIR") || !strcmp(placeholder, "OUT")) {
        print_line("folders");
    } else {
        print_line("%s", strstr(placeholder, "FILE") || strstr(placeholder, "SOURCE") ? "files" : "words");
    }
}

/* The option that a word such as "-o", "--output" or "--output=x" names, if it takes a value. */
static const struct argp_option *option_with_value(const struct command *command, const char *word) {
    const struct option_group *group;
    command_each_group (group, command) {
        for (const struct argp_option *option = group->options; word[0] == '-' && option->name; option++)
            if (word[1] == '-' ? bytes_equal(up_to(word + 2, "="), bytes_of(option->name))
                               : word[1] == option->key && !word[2])
                return option->arg ? option : nullptr;
    }
    return nullptr;
}

static void complete_option(const struct command *command, const char *typed) {
    print_line("words");
    const struct option_group *group;
    command_each_group (group, command) {
        for (const struct argp_option *option = group->options; option->name; option++)
            offer(typed, "--", bytes_of(option->name), option->doc);
    }
}

void completion_print(int count, char **words) {
    const char *typed = count ? words[--count] : "";
    if (count && !strcmp(words[0], "help"))
        count--, words++;
    int used = 0;
    const struct command *command = count ? command_named(count, words, &used) : nullptr;
    if (!command) {
        complete_command(count ? words[0] : nullptr, typed);
        return;
    }
    const char *previous = words[count - 1];
    const char *equals = strchr(typed, '=');
    const struct argp_option *option;
    if (!strchr(previous, '=') && (option = option_with_value(command, previous)))
        complete_value(option->arg, typed);
    else if (equals && (option = option_with_value(command, typed)))
        complete_value(option->arg, equals + 1);
    else if (*typed == '-' || !command->operands)
        complete_option(command, typed);
    else
        print_line("%s", strcmp(command->operands, "DIR") ? "files" : "folders");
}
