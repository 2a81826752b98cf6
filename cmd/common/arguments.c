#include "cmd/common/arguments.h"

#include "cmd/common/completion.h"
#include "cmd/common/help.h"
#include "cmd/common/print.h"
#include "cmd/common/version.h"
#include "formats/base/spelling.h"

#include <errno.h>

enum { OPTION_JSON = FIRST_LONG_OPTION, OPTION_METRICS };

static bool help_wanted;

static bool take_general_option(struct invocation *invocation, int key, const char *value, struct error *) {
    if (key == OPTION_JSON)
        invocation->json = true;
    else if (key == OPTION_METRICS)
        invocation->metrics_path = value;
    else if (key == 'h')
        help_wanted = true;
    else
        print_set_verbosity(key == 'q' ? VERBOSITY_QUIET : VERBOSITY_VERBOSE);
    return true;
}

const struct option_group general_options = {
    "General",
    (const struct argp_option[]){
        {"json", OPTION_JSON, nullptr, 0, "Print the result, or the error, as JSON", 0},
        {"quiet", 'q', nullptr, 0, "Print no progress or notes, and only what needs attention", 0},
        {"verbose", 'v', nullptr, 0, "Say more about what is done", 0},
        {"metrics", OPTION_METRICS, "FILE", 0, "Write Prometheus metrics to FILE when the run ends, even if it fails",
         0},
        {"help", 'h', nullptr, 0, "Show this help", 0},
        {},
    },
    take_general_option,
};

const struct option_group *command_group(const struct command *command, size_t position) {
    size_t own = 0;
    while (own < MOST_OPTION_GROUPS && command->groups[own])
        own++;
    if (position < own)
        return command->groups[position];
    return position == own ? &general_options : nullptr;
}

/* Commands */

/* How many of the words spell the command's name: 0, 1 or 2. */
static int words_matched(const struct command *command, int count, char **words) {
    size_t first = strcspn(command->name, " ");
    if (strlen(words[0]) != first || strncasecmp(command->name, words[0], first) != 0)
        return 0;
    if (!command->name[first])
        return 1;
    return count > 1 && !strcasecmp(command->name + first + 1, words[1]) ? 2 : 0;
}

const struct command *command_named(int count, char **words, int *used) {
    const struct command *const *command = commands;
    while (*command && !(*used = words_matched(*command, count, words)))
        command++;
    return *command;
}

static bool is_help(const char *word) {
    return !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "-?") || !strcmp(word, "help");
}

static bool starts_a_family(const char *word) {
    for (const struct command *const *command = commands; *command; command++)
        if (!strncmp((*command)->name, word, strlen(word)) && (*command)->name[strlen(word)] == ' ')
            return true;
    return false;
}

static bool unknown_command(struct invocation *invocation, int count, char **words, struct error *error) {
    if (words[0][0] == '-')
        return fail(error, STATUS_USAGE, "the command comes first, before %s", words[0]);
    const char *pair = arena_printf(&invocation->arena, "%s %s", words[0], count > 1 ? words[1] : "");
    struct suggestion one = {.typed = words[0]};
    struct suggestion two = {.typed = pair};
    struct buffer family = {};
    for (const struct command *const *command = commands; *command; command++) {
        const char *name = (*command)->name;
        suggestion_offer(&one, name);
        if (strchr(name, ' '))
            suggestion_offer(&two, name);
        if (!strncmp(name, pair, strlen(words[0]) + 1))
            buffer_printf(&family, "%s'%s'", family.size ? " or " : "", name);
    }
    if (family.size && (!two.best || two.distance > 2))
        error_set(error, STATUS_USAGE, "'%s' needs its second word: %s", words[0], buffer_text(&family));
    else if (one.best && !family.size && (!two.best || one.distance <= two.distance))
        error_set(error, STATUS_USAGE, "there is no command '%s'; did you mean '%s'?", words[0], one.best);
    else if (two.best)
        error_set(error, STATUS_USAGE, "there is no command '%s'; did you mean '%s'?", pair, two.best);
    else
        error_set(error, STATUS_USAGE, "there is no command '%s'", words[0]);
    buffer_free(&family);
    return false;
}

/* Options that argp rejected. Its own messages would bypass --json and our escaping, so the cause is found again. */

static bool explain_long_option(const struct command *command, const char *word, bool *takes_next,
                                struct error *error) {
    char name[64];
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    struct suggestion suggestion = {.typed = name};
    const struct argp_option *found = nullptr;
    const struct argp_option *rival = nullptr;
    bool exact = false;
    const struct option_group *group;
    command_each_group (group, command) {
        for (const struct argp_option *option = group->options; option->name && !exact; option++) {
            suggestion_offer(&suggestion, option->name);
            if (!strncmp(option->name, name, strlen(name))) {
                exact = !option->name[strlen(name)];
                rival = exact ? nullptr : found;
                found = option;
            }
        }
    }
    if (rival)
        return fail(error, STATUS_USAGE, "--%s could be --%s or --%s", name, rival->name, found->name);
    if (!found && suggestion.best)
        return fail(error, STATUS_USAGE, "there is no option --%s; did you mean --%s?", name, suggestion.best);
    if (!found)
        return fail(error, STATUS_USAGE, "there is no option --%s", name);
    *takes_next = found->arg && !strchr(word, '=');
    return found->arg || !strchr(word, '=') || fail(error, STATUS_USAGE, "--%s takes no value", found->name);
}

static const struct argp_option *option_with_key(const struct option_group *group, int key) {
    for (const struct argp_option *option = group->options; option->name; option++)
        if (option->key == key)
            return option;
    return nullptr;
}

static bool explain_letters(const struct command *command, const char *letters, bool *takes_next, struct error *error) {
    for (; *letters; letters++) {
        const struct argp_option *option = nullptr;
        const struct option_group *group;
        command_each_group (group, command) {
            if (!option)
                option = option_with_key(group, *letters);
        }
        if (!option)
            return fail(error, STATUS_USAGE, "there is no option -%c", *letters);
        if (option->arg) {
            *takes_next = !letters[1];
            break;
        }
    }
    return true;
}

static bool explain_rejection(const struct command *command, int count, char **words, struct error *error) {
    for (int i = 1; i < count && strcmp(words[i], "--") != 0; i++) {
        const char *word = words[i];
        bool takes_next = false;
        if (word[0] == '-' && !(word[1] == '-' ? explain_long_option(command, word + 2, &takes_next, error)
                                               : explain_letters(command, word + 1, &takes_next, error)))
            return false;
        if (takes_next && ++i == count)
            return fail(error, STATUS_USAGE, "%s needs a value", word);
    }
    return fail(error, STATUS_USAGE, "cannot make sense of the options");
}

/* Parsing */

struct parse {
    struct invocation *invocation;
    struct error *error;
    bool failed; /* parsing goes on, so that --json and --metrics apply to the failure */
    struct group_parse {
        struct parse *parse;
        const struct option_group *group;
    } groups[MOST_OPTION_GROUPS + 1];
    size_t group_count;
};

// NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature
static error_t parse_group_option(int key, char *value, struct argp_state *state) {
    const struct group_parse *input = state->input;
    const struct argp_option *option = option_with_key(input->group, key);
    if (!option)
        return ARGP_ERR_UNKNOWN;
    struct parse *parse = input->parse;
    struct error error;
    bool ok = value && !*value ? fail(&error, STATUS_USAGE, "the value is empty")
                               : input->group->take(parse->invocation, key, value, &error);
    if (!ok && !parse->failed) {
        parse->failed = true;
        error_set(parse->error, error.status, "--%s: %s", option->name, error.message);
    }
    return 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature
static error_t parse_operand(int key, char *value, struct argp_state *state) {
    struct parse *parse = state->input;
    if (key == ARGP_KEY_INIT)
        for (size_t i = 0; i < parse->group_count; i++)
            state->child_inputs[i] = &parse->groups[i];
    else if (key == ARGP_KEY_ARG)
        *vector_add(&parse->invocation->operands) = value;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static bool check_operands(const struct invocation *invocation, struct error *error) {
    const char *wanted = invocation->command->operands;
    const name_list *given = &invocation->operands;
    if (wanted && !given->count)
        return fail(error, STATUS_USAGE, "%s needs %s", invocation->command->name, wanted);
    size_t most = wanted ? 1 : 0;
    if (given->count > most && !(wanted && strstr(wanted, "...")))
        return fail(error, STATUS_USAGE, "'%s' is one operand too many", given->items[most]);
    return true;
}

/* words[0] is the last word of the command's name. */
static bool parse_options(int count, char **words, struct invocation *invocation, struct error *error) {
    struct parse parse = {.invocation = invocation, .error = error};
    struct argp parsers[MOST_OPTION_GROUPS + 1];
    struct argp_child children[MOST_OPTION_GROUPS + 2] = {};
    const struct option_group *group;
    command_each_group (group, invocation->command) {
        size_t i = parse.group_count++;
        parse.groups[i] = (struct group_parse){&parse, group};
        parsers[i] = (struct argp){.options = group->options, .parser = parse_group_option};
        children[i].argp = &parsers[i];
    }
    struct argp top = {.parser = parse_operand, .children = children};
    error_t result = argp_parse(&top, count, words, ARGP_SILENT | ARGP_IN_ORDER, nullptr, &parse);
    if (result == ENOMEM)
        memory_exhausted();
    if (help_wanted)
        return true;
    if (result)
        return explain_rejection(invocation->command, count, words, error);
    return !parse.failed && check_operands(invocation, error);
}

static bool parse_words(int count, char **words, struct invocation *invocation, struct error *error) {
    if (!count)
        return fail(error, STATUS_USAGE, "a command is needed");
    if (!strcmp(words[0], "--version") || !strcmp(words[0], "-V")) {
        print_line("rekindle " REKINDLE_VERSION);
        return true;
    }
    if (!strcmp(words[0], "__complete")) {
        completion_print(count - 1, words + 1);
        return true;
    }
    for (; count && is_help(words[0]); count--, words++)
        help_wanted = true;
    int used = 0;
    invocation->command = count ? command_named(count, words, &used) : nullptr;
    if (invocation->command) {
        if (!parse_options(count - used + 1, words + used - 1, invocation, error))
            return false;
        if (help_wanted) {
            help_print_command(invocation->command);
            invocation->command = nullptr;
        }
        return true;
    }
    if (count && !(starts_a_family(words[0]) && (help_wanted || (count > 1 && is_help(words[1])))))
        return unknown_command(invocation, count, words, error);
    help_print_overview();
    return true;
}

bool arguments_parse(int argc, char **argv, struct invocation *invocation, struct error *error) {
    if (parse_words(MAX(argc - 1, 0), argv + 1, invocation, error))
        return true;
    /* Parsing may have stopped short of it. */
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        invocation->json |= !strcmp(argv[i], "--json");
    return false;
}
