/* What a subcommand is. To add one, define `const struct command NAME_command` in a file of its own and list it in
 * commands.def. Parsing, help, completions, man pages, errors, progress, metrics and the exit status follow from that.
 */
#pragma once

#include "formats/source/source.h"
#include "rebuild/table/cluster.h"

#include <argp.h>
#include <jansson.h>

/* One run of the program. */
struct invocation {
    const struct command *command; /* NULL until it is known */
    name_list operands;
    bool json;
    const char *metrics_path;
    struct resources resources;
    struct source_options source_options;
    const char *token_path; /* where the token was read, or NULL */
    name_list replicas;     /* of the first source */
    struct cluster_options cluster_options;

    source_list sources;     /* set by open_sources */
    struct cluster *cluster; /* set by open_cluster */
    struct arena arena;      /* lasts as long as the run */

    /* For the command to set. */
    enum status status; /* the exit status of a run that returns true */
    json_t *result;     /* an object, printed at the end under --json inside the envelope that docs/commands.md shows */
    bool streams_json;  /* it prints JSON lines itself: sets no result, and a failure adds the envelope as a line */
};

/* Options that belong together. A key that is no letter needs to be unique only here: count from FIRST_LONG_OPTION.
 * Completions offer files for an argument named FILE or SOURCE, folders for DIR or OUT, and the words of "a|b|c". */
struct option_group {
    const char *title;
    const struct argp_option *options;
    /* `value` is NULL for a flag. The option's name is put before the message of a failure. */
    bool (*take)(struct invocation *invocation, int key, const char *value, struct error *error);
};

enum { FIRST_LONG_OPTION = 0x100, MOST_OPTION_GROUPS = 8 };

struct example {
    const char *purpose;
    const char *line; /* a whole shell command */
};

struct command {
    const char *name;        /* one word or two: "plan", "wal dump" */
    const char *operands;    /* "SOURCE..." for one or more, "SOURCE" for exactly one, NULL for none */
    const char *summary;     /* one short line, without a full stop */
    const char *description; /* paragraphs, separated by "\n\n" */
    struct example examples[5];
    const struct option_group *groups[MOST_OPTION_GROUPS]; /* general_options is implied */
    bool (*run)(struct invocation *invocation, struct error *error);
};

#define COMMAND(name) extern const struct command name##_command;
#include "cmd/commands.def"
#undef COMMAND

/* Ends with NULL. */
extern const struct command *const commands[];

extern const struct option_group general_options;    /* --json, --quiet, --verbose, --metrics, --help */
extern const struct option_group resource_options;   /* --threads, --memory, --temp-dir */
extern const struct option_group source_options;     /* how sources are reached */
extern const struct option_group cluster_options;    /* --snapshot, --until */
extern const struct option_group scheduling_options; /* --scheduler, --work */

/* Opens each operand as a source. What these two open lasts until the process ends. */
bool open_sources(struct invocation *invocation, struct error *error);
/* Sets the cluster's delegate if --scheduler was given. */
bool arrange_scheduling(struct invocation *invocation, struct error *error);
/* Opens the sources if need be, and the cluster over them. */
bool open_cluster(struct invocation *invocation, struct error *error);
