/* The options that hand the reading of tables to a scheduler, and what its tasks must be told to reach the sources. */
#include "cmd/command.h"
#include "cmd/common/values.h"
#include "rebuild/tasks/tasks.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPTION_SCHEDULER = FIRST_LONG_OPTION, OPTION_WORK };

static struct scheduler_options requested = {.socket = -1};

static bool take_option(struct invocation *, int key, const char *value, struct error *error) {
    uint64_t descriptor = 0;
    struct stat status;
    if (key == OPTION_WORK) {
        requested.work = value;
        return true;
    }
    if (!parse_count(value, 0, INT32_MAX, &descriptor, error))
        return false;
    requested.socket = (int)descriptor;
    return (!fstat(requested.socket, &status) && S_ISSOCK(status.st_mode)) ||
           fail(error, STATUS_USAGE, "descriptor %s is not an open socket", value);
}

const struct option_group scheduling_options = {
    "Many machines (rekindle_spark.py sets these)",
    (const struct argp_option[]){
        {"scheduler", OPTION_SCHEDULER, "N", 0,
         "Have tasks read the tables; ask for them on the socket with descriptor N", 0},
        {"work", OPTION_WORK, "DIR", 0, "An empty folder that every task can reach, on OUT's file system", 0},
        {},
    },
    take_option,
};

static const char *absolute(struct arena *arena, const char *path) {
    char *here = *path == '/' ? nullptr : getcwd(nullptr, 0);
    path = here ? arena_printf(arena, "%s/%s", here, path) : path;
    free(here);
    return path;
}

static void pass_on(const char *option, const char *value) {
    if (value) {
        *vector_add(&requested.arguments) = option;
        *vector_add(&requested.arguments) = value;
    }
}

static void pass_on_number(struct arena *arena, const char *option, uint64_t number, const char *unit) {
    pass_on(option, number ? arena_printf(arena, "%" PRIu64 "%s", number, unit) : nullptr);
}

static bool share_address(struct arena *arena, const char *address, const char **shared, struct error *error) {
    bool is_local_url = !strncmp(address, "file:/", strlen("file:/"));
    if (!is_local_url && strstr(address, "://")) {
        *shared = address;
        return !strpbrk(address, "?@") ||
               fail(error, STATUS_USAGE,
                    "an address with ? or @ could put a secret into the scheduler's logs; use --user and --token-file");
    }
    const char *path = is_local_url ? address + strlen("file:") : address;
    struct stat status;
    *shared = absolute(arena, path);
    return (strcmp(address, "-") != 0 && (stat(path, &status) || S_ISDIR(status.st_mode))) ||
           fail(error, STATUS_USAGE, "%s is not a folder, so tasks cannot each read their part of it; %s", address,
                "unpack it, or name the folder that holds it");
}

static bool share_sources(struct invocation *invocation, struct error *error) {
    struct arena *arena = &invocation->arena;
    const struct source_options *options = &invocation->source_options;
    const char *address = nullptr;
    vector_each (replica, &invocation->replicas) {
        if (!share_address(arena, *replica, &address, error))
            return false;
        pass_on("--replica", address);
    }
    vector_each (operand, &invocation->operands) {
        if (!share_address(arena, *operand, vector_add(&requested.arguments), error))
            return false;
    }
    if (!open_sources(invocation, error))
        return false;
    if (options->token && !invocation->token_path)
        return fail(error, STATUS_USAGE, "tasks are not sent REKINDLE_TOKEN; give a --token-file that they can read");
    pass_on("--token-file", invocation->token_path ? absolute(arena, invocation->token_path) : nullptr);
    pass_on("--ca-file", options->ca_file ? absolute(arena, options->ca_file) : nullptr);
    pass_on("--user", options->user && *options->user ? options->user : nullptr);
    pass_on_number(arena, "--timeout", (uint64_t)options->timeout, "ms");
    pass_on_number(arena, "--hedge-after", (uint64_t)options->hedge_after, "ms");
    pass_on_number(arena, "--attempts", options->attempts, "");
    pass_on_number(arena, "--bandwidth", options->bandwidth, "");
    return true;
}

bool arrange_scheduling(struct invocation *invocation, struct error *error) {
    if (!requested.work && requested.socket < 0)
        return true;
    if (!requested.work || requested.socket < 0)
        return fail(error, STATUS_USAGE, "--scheduler and --work go together");
    requested.work = absolute(&invocation->arena, requested.work);
    invocation->cluster_options.delegate = coordinator_new(&requested);
    return share_sources(invocation, error);
}
