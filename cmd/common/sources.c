/* SOURCE operands, and the options that say how to reach them. */
#include "cmd/command.h"
#include "cmd/common/print.h"
#include "cmd/common/values.h"

#include <stdio.h>
#include <strings.h>

enum {
    OPTION_REPLICA = FIRST_LONG_OPTION,
    OPTION_HEDGE_AFTER,
    OPTION_TIMEOUT,
    OPTION_ATTEMPTS,
    OPTION_BANDWIDTH,
    OPTION_USER,
    OPTION_TOKEN_FILE,
    OPTION_CA_FILE,
};

enum { MOST_REPLICAS = 7, MOST_ATTEMPTS = 100, LONGEST_WAIT = 24 * 60 * 60 * 1000, LONGEST_TOKEN = 16 << 10 };

static bool parse_wait(const char *text, int64_t *wait, struct error *error) {
    if (!parse_duration(text, wait, error))
        return false;
    *wait = MAX(*wait, 1);
    return *wait <= LONGEST_WAIT || fail(error, STATUS_USAGE, "can be a day at most");
}

static bool parse_bandwidth(const char *text, struct arena *arena, uint64_t *bandwidth, struct error *error) {
    const char *slash = strrchr(text, '/');
    if (slash && (!strcasecmp(slash, "/s") || !strcasecmp(slash, "/sec")))
        text = arena_printf(arena, "%.*s", (int)(slash - text), text);
    return parse_size(text, bandwidth, error);
}

/* Takes the token alone, or the JSON that GETDELEGATIONTOKEN answers. The error does not quote the text. */
static bool parse_token(const char *text, struct invocation *invocation, struct error *error) {
    static const char blank[] = " \t\r\n";
    text += strncmp(text, "\xEF\xBB\xBF", 3) ? 0 : 3;
    json_t *answer = json_loads(text, 0, nullptr);
    (void)json_unpack(answer, "{s:{s:s}}", "Token", "urlString", &text);
    text += strspn(text, blank);
    size_t size = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_+/=");
    bool ok = size && size < LONGEST_TOKEN && !text[size + strspn(text + size, blank)] &&
              strncmp(text, "HDTS", 4) != 0; /* a binary file of credentials */
    invocation->source_options.token = arena_printf(&invocation->arena, "%.*s", (int)size, text);
    json_decref(answer);
    return ok || fail(error, STATUS_USAGE, "must hold a delegation token as op=GETDELEGATIONTOKEN gives it");
}

static bool read_token_file(const char *path, struct invocation *invocation, struct error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(error, STATUS_USAGE, "cannot open the file: %m"); /* the "path" may be the token itself */
    char *text = arena_array(&invocation->arena, LONGEST_TOKEN + 1, 1);
    bool ok =
        fread(text, 1, LONGEST_TOKEN, file) || !ferror(file) || fail(error, STATUS_IO, "%s: cannot read: %m", path);
    (void)fclose(file);
    return ok && parse_token(text, invocation, error);
}

static bool take_source_option(struct invocation *invocation, int key, const char *value, struct error *error) {
    struct source_options *options = &invocation->source_options;
    uint64_t attempts = 0;
    switch (key) {
    case OPTION_REPLICA:
        *vector_add(&invocation->replicas) = value;
        return invocation->replicas.count <= MOST_REPLICAS ||
               fail(error, STATUS_USAGE, "can be given %d times at most", MOST_REPLICAS);
    case OPTION_HEDGE_AFTER:
        return parse_wait(value, &options->hedge_after, error);
    case OPTION_TIMEOUT:
        return parse_wait(value, &options->timeout, error) &&
               (options->timeout > 1 || fail(error, STATUS_USAGE, "must be longer than 1ms"));
    case OPTION_ATTEMPTS:
        if (!parse_count(value, 1, MOST_ATTEMPTS, &attempts, error))
            return false;
        options->attempts = (unsigned)attempts;
        return true;
    case OPTION_BANDWIDTH:
        return parse_bandwidth(value, &invocation->arena, &options->bandwidth, error);
    case OPTION_USER:
        options->user = value;
        return true;
    case OPTION_TOKEN_FILE:
        invocation->token_path = value;
        return read_token_file(value, invocation, error);
    default:
        options->ca_file = value;
        return true;
    }
}

const struct option_group source_options = {
    "Sources",
    (const struct argp_option[]){
        {"replica", OPTION_REPLICA, "SOURCE", 0,
         "Another copy of the first SOURCE, for reads that are slow or fail; repeatable", 0},
        {"hedge-after", OPTION_HEDGE_AFTER, "DURATION", 0,
         "Ask the replicas after this long (default: five times the usual wait, at least 10ms)", 0},
        {"timeout", OPTION_TIMEOUT, "DURATION", 0,
         "Give up a request that makes no progress for this long (default: 30s)", 0},
        {"attempts", OPTION_ATTEMPTS, "N", 0, "Try each WebHDFS request this often (default: 4)", 0},
        {"bandwidth", OPTION_BANDWIDTH, "SIZE", 0, "Fetch at most SIZE a second over WebHDFS", 0},
        {"user", OPTION_USER, "NAME", 0, "Read WebHDFS as this user (default: HADOOP_USER_NAME)", 0},
        {"token-file", OPTION_TOKEN_FILE, "FILE", 0,
         "Take a delegation token from FILE (default: the value of REKINDLE_TOKEN)", 0},
        {"ca-file", OPTION_CA_FILE, "FILE", 0, "Trust these PEM certificates for swebhdfs:// instead of the system's",
         0},
        {},
    },
    take_source_option,
};

static bool any_starts_with(const name_list *addresses, const char *scheme) {
    vector_each (address, addresses) {
        if (!strncasecmp(*address, scheme, strlen(scheme)))
            return true;
    }
    return false;
}

static bool uses(const struct invocation *invocation, const char *scheme) {
    return any_starts_with(&invocation->operands, scheme) || any_starts_with(&invocation->replicas, scheme);
}

static bool settle_credentials(struct invocation *invocation, struct error *error) {
    struct source_options *options = &invocation->source_options;
    bool is_plain = uses(invocation, "webhdfs://") || uses(invocation, "http://");
    bool is_secure = uses(invocation, "swebhdfs://") || uses(invocation, "https://");
    const char *token = getenv("REKINDLE_TOKEN");
    if ((is_plain || is_secure) && !options->token && token && *token && !parse_token(token, invocation, error))
        return fail_within(error, "REKINDLE_TOKEN");
    if (!options->user)
        options->user = getenv("HADOOP_USER_NAME");
    return !(options->token && is_plain && is_secure) ||
           fail(error, STATUS_USAGE,
                "the token would go to one address over TLS and to another in the clear; use "
                "swebhdfs:// for all");
}

static bool open_first_source(struct invocation *invocation, struct source **source, struct error *error) {
    const char *addresses[1 + MOST_REPLICAS] = {invocation->operands.items[0]};
    for (size_t i = 0; i < invocation->replicas.count; i++)
        addresses[1 + i] = invocation->replicas.items[i];
    if (!settle_credentials(invocation, error) ||
        !source_open_copies(addresses, 1 + invocation->replicas.count, &invocation->source_options, source, error))
        return false;
    struct copy_report primary;
    if (source_report_copy(*source, 0, &invocation->arena, &primary) && !primary.is_authority)
        tell_warning("%s cannot be opened; reading the replica %s, which may be stale", primary.name,
                     source_name(*source));
    return true;
}

bool open_sources(struct invocation *invocation, struct error *error) {
    for (size_t i = invocation->sources.count; i < invocation->operands.count; i++) {
        struct source *source;
        if (i ? !source_open(invocation->operands.items[i], &invocation->source_options, &source, error)
              : !open_first_source(invocation, &source, error))
            return false;
        *vector_add(&invocation->sources) = source;
        tell_detail("opened %s", source_name(source));
    }
    return true;
}
