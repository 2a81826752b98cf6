#include "formats/source/namenode.h"

#include "formats/source/clock.h"
#include "formats/source/driver.h"

#include <inttypes.h>
#include <jansson.h>
#include <strings.h>

#define SERVICE "/webhdfs/v1"

enum { MAX_REDIRECTS = 4, FIRST_PAUSE = 100 * MILLISECOND, MAX_DOUBLINGS = 6 };

static const struct scheme {
    const char *name, *transport, *port;
} schemes[] = {
    {"webhdfs", "http", ":9870"}, {"swebhdfs", "https", ":9871"}, {"http", "http", ""}, {"https", "https", ""}};

static bool add_origins(struct namenode *namenode, const struct scheme *scheme, char *hosts, struct error *error) {
    static const char host_characters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._:[]";
    for (const char *host; (host = strsep(&hosts, ","));) {
        if (!*host || host[strspn(host, host_characters)])
            return fail(error, STATUS_USAGE, "a WebHDFS address is webhdfs://HOST[:PORT][,HOST[:PORT]]/PATH");
        const char *colon = strrchr(host, ':');
        *vector_add(&namenode->origins) = arena_printf(&namenode->arena, "%s://%s%s", scheme->transport, host,
                                                       colon && !strchr(colon, ']') ? "" : scheme->port);
    }
    return true;
}

/* SCHEME://[USER@]HOST[:PORT][,HOST[:PORT]].../PATH[?user.name=USER]. Messages do not repeat a bad one: it may hold a
 * secret. */
static bool parse_address(struct namenode *namenode, const char *address, struct error *error) {
    struct arena *arena = &namenode->arena;
    char *rest = arena_text(arena, bytes_of(address));
    const char *scheme_name = strsep(&rest, ":");
    const struct scheme *scheme = schemes;
    while (scheme < schemes + COUNT_OF(schemes) && strcasecmp(scheme->name, scheme_name) != 0)
        scheme++;
    if (scheme == schemes + COUNT_OF(schemes))
        return fail(error, STATUS_USAGE,
                    "%s:// cannot be read; give the name node's HTTP port, as in "
                    "webhdfs://HOST:9870/hbase, or a folder",
                    scheme_name);
    rest += strlen("//");
    char *place = strsep(&rest, "?");
    char *hosts = strsep(&place, "/");
    char *at = strrchr(hosts, '@');
    if (at) {
        *at = '\0';
        namenode->user = hosts;
        hosts = at + 1;
    }
    if (rest && !strncmp(rest, "user.name=", strlen("user.name=")) && !strchr(rest, '&'))
        namenode->user = rest + strlen("user.name=");
    else if (rest || (at && strchr(namenode->user, ':')))
        return fail(error, STATUS_USAGE,
                    "an address can hold no password, token or other parameter, since other users "
                    "can see it; use --token-file");
    char *path = arena_printf(arena, "/%s", place ? place : "");
    for (size_t size = strlen(path); size && path[size - 1] == '/';)
        path[--size] = '\0';
    namenode->name = arena_printf(arena, "%s://%s%s", scheme->name, hosts, path);
    const char *service = strstr(path, SERVICE);
    if (!service && !*scheme->port)
        return fail(error, STATUS_USAGE, "%s: an HTTP address must hold " SERVICE, namenode->name);
    namenode->top = service ? service + strlen(SERVICE) : path;
    namenode->service = service ? arena_printf(arena, "%.*s", (int)(namenode->top - path), path) : SERVICE;
    return add_origins(namenode, scheme, hosts, error);
}

bool namenode_open(struct namenode *namenode, const char *address, const struct source_options *options,
                   struct error *error) {
    *namenode = (struct namenode){.options = options, .user = options->user, .lock = PTHREAD_MUTEX_INITIALIZER};
    return parse_address(namenode, address, error) && http_client_open(options, &namenode->client, error);
}

bool webhdfs_check_address(const char *address, struct error *error) {
    struct namenode namenode = {};
    bool ok = parse_address(&namenode, address, error);
    namenode_close(&namenode);
    return ok;
}

void namenode_close(struct namenode *namenode) {
    http_client_close(namenode->client);
    vector_free(&namenode->origins);
    buffer_free(&namenode->issued);
    arena_free(&namenode->arena);
}

/* One try at a call, from a name node through its redirects. */
struct journey {
    struct namenode *namenode;
    struct namenode_call *call;
    const char *origin;
    struct buffer url;
    struct buffer issued;
    char failed_host[256]; /* a data node to avoid on the next try */
    bool is_final;
};

/* NULL if there is none. */
static const char *token_of(struct journey *journey) {
    return journey->issued.size ? buffer_text(&journey->issued) : journey->namenode->options->token;
}

/* Under Kerberos, a name node makes a token for each read that brings none, logs it and keeps it for a day. So the last
 * one is used again until it is refused. */
static void keep_issued_token(struct journey *journey, const char *target) {
    struct namenode *namenode = journey->namenode;
    const char *token = strstr(target, "&delegation=");
    if (!token || namenode->options->token)
        return;
    token += strlen("&delegation=");
    buffer_set(&journey->issued, (struct bytes){(const uint8_t *)token, strcspn(token, "&#")});
    pthread_mutex_lock(&namenode->lock);
    buffer_set(&namenode->issued, buffer_bytes(&journey->issued));
    pthread_mutex_unlock(&namenode->lock);
}

static void recall_issued_token(struct journey *journey) {
    pthread_mutex_lock(&journey->namenode->lock);
    buffer_set(&journey->issued, buffer_bytes(&journey->namenode->issued));
    pthread_mutex_unlock(&journey->namenode->lock);
}

static void add_parameter(struct buffer *url, const char *name, const char *value) {
    buffer_printf(url, "&%s=", name);
    http_add_escaped(url, value, false);
}

static void add_range(struct journey *journey, uint64_t offset) {
    struct namenode_call *call = journey->call;
    call->exchange.skip = call->offset - offset;
    buffer_printf(&journey->url, "&offset=%" PRIu64, offset);
    if (call->exchange.body == BODY_RANGE)
        buffer_printf(&journey->url, "&length=%" PRIu64, call->exchange.skip + call->exchange.size);
}

static void start_url(struct journey *journey) {
    const struct namenode *namenode = journey->namenode;
    const struct namenode_call *call = journey->call;
    struct buffer *url = &journey->url;
    buffer_set(url, bytes_of(journey->origin));
    http_add_escaped(url, namenode->service, true);
    http_add_escaped(url, namenode->top, true);
    if (*call->path || !*namenode->top)
        buffer_add_byte(url, '/');
    http_add_escaped(url, call->path, true);
    buffer_printf(url, "?%s", call->query);
    if (call->exchange.body != BODY_TEXT)
        add_range(journey, call->listed_size ? MIN(call->offset, call->listed_size - 1) : call->offset);
    if (token_of(journey))
        add_parameter(url, "delegation", token_of(journey));
    else if (namenode->user && !namenode->negotiate) /* up to Hadoop 3.2.0, it would have to be the ticket's */
        add_parameter(url, "user.name", namenode->user);
    if (*journey->failed_host)
        add_parameter(url, "excludedatanodes", journey->failed_host);
}

/* A data node can be asked for the true offset. A gateway hides the range, and then the excess is read and dropped. */
static void continue_url(struct journey *journey, char *target) {
    struct buffer *url = &journey->url;
    if (!journey->call->exchange.skip || !(strstr(target, "&offset=") || strstr(target, "?offset="))) {
        buffer_set(url, bytes_of(target));
        return;
    }
    buffer_set(url, bytes_of(strsep(&target, "?")));
    char separator = '?';
    for (const char *parameter; (parameter = strsep(&target, "&"));) {
        if (bytes_start_with(bytes_of(parameter), BYTES("offset=")) ||
            bytes_start_with(bytes_of(parameter), BYTES("length=")))
            continue;
        buffer_printf(url, "%c%s", separator, parameter);
        separator = '&';
    }
    add_range(journey, journey->call->offset);
}

static bool is_at_namenode(struct journey *journey) {
    size_t size = strlen(journey->origin);
    return !strncasecmp(buffer_text(&journey->url), journey->origin, size) && journey->url.data[size] == '/';
}

/* The server puts into a redirect whatever the data node needs. Nothing of ours is added to it. */
static bool follow(struct journey *journey, unsigned count, struct error *error) {
    char *target = (char *)buffer_text(&journey->call->exchange.redirect);
    bool was_secure = !strncasecmp(buffer_text(&journey->url), "https:", strlen("https:"));
    bool is_secure = !strncasecmp(target, "https://", strlen("https://"));
    journey->is_final = true;
    if (count == MAX_REDIRECTS)
        return fail(error, STATUS_IO, "more than %d redirects", MAX_REDIRECTS);
    if (!is_secure && (was_secure || strncasecmp(target, "http://", strlen("http://")) != 0))
        return fail(error, STATUS_IO, "refusing a redirect to something other than %s", was_secure ? "HTTPS" : "HTTP");
    journey->is_final = false;
    if (is_at_namenode(journey))
        keep_issued_token(journey, target);
    continue_url(journey, target);
    return true;
}

/* Ordinary I/O failures come as status 403 too, so the exception's name decides whether to try again. */
static bool fail_by_status(struct journey *journey, struct error *error) {
    struct namenode_call *call = journey->call;
    long status = call->exchange.status;
    json_t *root = json_loadb(buffer_text(&call->exchange.text), call->exchange.text.size, 0, nullptr);
    const char *name = "";
    const char *message = "";
    (void)json_unpack(root, "{s:{s?s,s?s}}", "RemoteException", "exception", &name, "message", &message);
    /* A bare 404 is a wrong server, which must not pass for an empty folder. */
    call->is_absent = status == 404 && strstr(name, "FileNotFound");
    call->is_unsupported = status == 400;
    bool is_denied = status == 401 || strstr(name, "AccessControl") || strstr(name, "Authoriz") ||
                     strstr(name, "Security") || strstr(name, "InvalidToken");
    bool may_pass = status == 403 || status == 408 || status == 429 || status >= 500;
    /* A name node that is on standby or starting cannot check a token, and says so inside a SecurityException. */
    bool is_unready = strstr(name, "Standby") || strstr(message, "Standby") || strstr(message, "RetriableException");
    journey->is_final = (is_denied || !may_pass) && !is_unready;
    /* Servers quote requests and tokens. */
    const char *token = token_of(journey);
    int shown = (int)strcspn(message, "\n");
    if (strcasestr(message, "delegation=") || strstr(message, "?op=") || (token && strcasestr(message, "token")) ||
        (token && strstr(message, token)))
        shown = 0;
    error_set(error, STATUS_IO, "HTTP status %ld%s%.80s%s%.*s%s", status, *name ? ", " : "",
              token && strstr(name, token) ? "" : name, shown ? ": " : "", MIN(shown, 400), message,
              is_denied && !is_unready ? "; check --user, --token-file or the Kerberos ticket (kinit)" : "");
    json_decref(root);
    return false;
}

/* Data nodes from Hadoop 2.7 to 3.2.0 decode a path once too often, as does the name node of 3.2.0, and so miss every
 * WAL, whose name holds "%2C". Returns false if the path has no percent or plus sign to protect. */
static bool escape_path_again(struct journey *journey) {
    const char *next = buffer_text(&journey->url);
    struct buffer url = {};
    for (; *next && *next != '?'; next++) {
        buffer_add_byte(&url, (uint8_t)*next);
        if (!strncmp(next, "%25", 3) || !strncmp(next, "%2B", 3))
            buffer_add(&url, BYTES("25"));
    }
    buffer_add(&url, bytes_of(next));
    bool changed = url.size > journey->url.size;
    buffer_free(&journey->url);
    journey->url = url;
    return changed;
}

static bool travel(struct journey *journey, struct error *error) {
    struct namenode *namenode = journey->namenode;
    struct http_exchange *exchange = &journey->call->exchange;
    recall_issued_token(journey);
    start_url(journey);
    bool escaped_again = false;
    for (unsigned redirects = 0;;) {
        bool is_home = is_at_namenode(journey);
        exchange->negotiate = is_home && namenode->negotiate && !token_of(journey);
        exchange->url = buffer_text(&journey->url);
        if (!http_get(namenode->client, exchange, error)) {
            journey->is_final = exchange->is_hopeless;
            return false;
        }
        if (exchange->status == 200)
            return true;
        if ((exchange->status == 401 || exchange->status == 403) && !redirects && journey->issued.size) {
            journey->issued.size = 0;
            start_url(journey);
            escaped_again = false;
        } else if (exchange->status == 401 && is_home && !exchange->negotiate && !token_of(journey)) {
            namenode->negotiate = true;
            start_url(journey);
            escaped_again = false;
        } else if (exchange->status == 404 && !escaped_again && escape_path_again(journey)) {
            escaped_again = true;
        } else if (!exchange->redirect.size) {
            return fail_by_status(journey, error);
        } else if (follow(journey, redirects++, error)) {
            escaped_again = false;
        } else {
            return false;
        }
    }
}

/* Names the server that failed, and prepares to try another. Avoiding a data node fails if it alone has the block, so
 * the try after that avoids none. */
static void note_failure(struct journey *journey, size_t active, struct error *error) {
    struct namenode *namenode = journey->namenode;
    const char *host = strstr(buffer_text(&journey->url), "://") + strlen("://");
    int size = (int)strcspn(host, "/?#@");
    error_prefix(error, "%.*s", size, host);
    bool was_avoiding = *journey->failed_host;
    *journey->failed_host = '\0';
    if (!is_at_namenode(journey) && !was_avoiding)
        (void)snprintf(journey->failed_host, sizeof journey->failed_host, "%.*s", MIN(size, (int)strcspn(host, ":")),
                       host);
    const atomic_bool *cancelled = journey->call->exchange.cancelled;
    if (is_at_namenode(journey) && !journey->is_final && !was_avoiding && !(cancelled && *cancelled))
        (void)atomic_compare_exchange_strong(&namenode->active, &active, (active + 1) % namenode->origins.count);
}

bool namenode_call(struct namenode *namenode, struct namenode_call *call, struct error *error) {
    struct journey journey = {.namenode = namenode, .call = call};
    size_t nodes = namenode->origins.count;
    bool ok = false;
    for (size_t tries = 1;; tries++) {
        size_t active = namenode->active;
        journey.origin = namenode->origins.items[active];
        ok = travel(&journey, error);
        if (ok)
            break;
        note_failure(&journey, active, error);
        /* No pause until each name node has had its turn. */
        int64_t pause = tries % nodes ? 0 : (int64_t)FIRST_PAUSE << MIN(tries / nodes - 1, MAX_DOUBLINGS);
        if (journey.is_final || tries >= source_attempts(namenode->options) * nodes ||
            !clock_sleep_until(clock_now() + pause, call->exchange.cancelled))
            break;
    }
    buffer_free(&journey.url);
    buffer_free(&journey.issued);
    buffer_free(&call->exchange.redirect);
    return ok;
}
