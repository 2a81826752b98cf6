#include "formats/source/http.h"

#include "formats/source/clock.h"
#include "formats/source/driver.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>

enum {
    TEXT_LIMIT = 256 << 20, /* a listing of a million files, from a server that cannot page it */
    ERROR_TEXT_LIMIT = 1 << 20,
    PROGRESS_STEP = 64 << 10, /* fewer bytes within the timeout count as silence */
    RECEIVE_BUFFER = 256 << 10,
};

/* A body of unstated length is counted. It is at most the unfinished block of a file. */
#define COUNTED_LIMIT (UINT64_C(4) << 30)

/* libcurl brings some thirty libraries with it, whose loading takes longer than a small run. So it is loaded late. */
#define CURL_FUNCTIONS(each)                                                                                           \
    each(global_init) each(easy_init) each(easy_cleanup) each(easy_setopt) each(easy_getinfo) each(easy_strerror)      \
        each(multi_init) each(multi_cleanup) each(multi_add_handle) each(multi_remove_handle) each(multi_perform)      \
            each(multi_poll) each(multi_info_read)
#define DECLARE(name) typeof(curl_##name) *(name);
#define RESOLVE(name) &&(curl.name = (typeof(curl.name))dlsym(library, "curl_" #name))

static struct {
    CURL_FUNCTIONS(DECLARE)
    bool is_ready;
} curl;

static void load_curl(void) {
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    curl.is_ready = library CURL_FUNCTIONS(RESOLVE) && curl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

/* Each has a multi handle of its own, only so that waiting can be cut short. */
struct connection {
    CURLM *multi;
    CURL *easy;
    char problem[CURL_ERROR_SIZE];
};

struct http_client {
    const struct source_options *options;
    pthread_mutex_t lock;
    VECTOR(struct connection *) idle;
    _Atomic uint64_t received;
};

struct transfer {
    const struct source_options *options;
    struct connection *connection;
    struct http_exchange *exchange;
    uint64_t received;
    int64_t deadline;
    bool is_too_long, is_measured;
};

bool http_client_open(const struct source_options *options, struct http_client **client, struct error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_curl);
    if (!curl.is_ready)
        return fail(error, STATUS_IO, "WebHDFS needs libcurl.so.4, version 7.66 or later; install libcurl4");
    *client = memory_new(struct http_client);
    **client = (struct http_client){.options = options, .lock = PTHREAD_MUTEX_INITIALIZER};
    return true;
}

void http_client_close(struct http_client *client) {
    if (!client)
        return;
    vector_each (connection, &client->idle) {
        curl.easy_cleanup((*connection)->easy);
        curl.multi_cleanup((*connection)->multi);
        free(*connection);
    }
    vector_free(&client->idle);
    free(client);
}

uint64_t http_client_received(const struct http_client *client) {
    return client->received;
}

/* All requests of the process take turns, and each waits until its bytes are paid for. Returns the time waited. */
static int64_t keep_to_bandwidth(uint64_t bandwidth, size_t size, const atomic_bool *cancelled) {
    static _Atomic int64_t paid_until;
    int64_t now = clock_now();
    int64_t before = paid_until;
    int64_t after;
    do
        after = MAX(before, now - 10 * (int64_t)MILLISECOND) + (int64_t)howmany(size * SECOND, bandwidth);
    while (!atomic_compare_exchange_weak(&paid_until, &before, after));
    (void)clock_sleep_until(after, cancelled);
    return MAX(after - now, 0);
}

static bool take_body(struct transfer *transfer, struct bytes bytes) {
    struct http_exchange *exchange = transfer->exchange;
    uint64_t end = transfer->received + bytes.size;
    if (exchange->status != 200 || exchange->body == BODY_TEXT) {
        buffer_add(&exchange->text, bytes);
        transfer->is_too_long = end > (exchange->status == 200 ? TEXT_LIMIT : ERROR_TEXT_LIMIT);
    } else if (exchange->body == BODY_LENGTH) {
        curl_off_t length = -1;
        (void)curl.easy_getinfo(transfer->connection->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
        transfer->is_measured = length >= 0;
        transfer->is_too_long = !transfer->is_measured && end > COUNTED_LIMIT;
        exchange->size = transfer->is_measured ? (uint64_t)length : end;
    } else if (end > exchange->skip + exchange->size) {
        transfer->is_too_long = true;
    } else if (end > exchange->skip) {
        uint64_t from = MAX(transfer->received, exchange->skip);
        bytes_copy(exchange->to + (from - exchange->skip), bytes_after(bytes, from - transfer->received));
    }
    return !transfer->is_too_long && !transfer->is_measured;
}

static size_t receive(char *data, size_t, size_t size, void *context) {
    struct transfer *transfer = context;
    (void)curl.easy_getinfo(transfer->connection->easy, CURLINFO_RESPONSE_CODE, &transfer->exchange->status);
    if (transfer->options->bandwidth)
        transfer->deadline += keep_to_bandwidth(transfer->options->bandwidth, size, transfer->exchange->cancelled);
    bool wants_more = take_body(transfer, (struct bytes){(const uint8_t *)data, size});
    if (transfer->received % PROGRESS_STEP + size >= PROGRESS_STEP)
        transfer->deadline = clock_now() + source_timeout(transfer->options);
    transfer->received += size;
    return wants_more ? size : 0;
}

static struct connection *take_connection(struct http_client *client) {
    pthread_mutex_lock(&client->lock);
    struct connection *connection = client->idle.count ? client->idle.items[--client->idle.count] : nullptr;
    pthread_mutex_unlock(&client->lock);
    if (!connection) {
        connection = memory_new(struct connection);
        connection->multi = memory_checked(curl.multi_init());
        connection->easy = memory_checked(curl.easy_init());
    }
    return connection;
}

static void return_connection(struct http_client *client, struct connection *connection) {
    pthread_mutex_lock(&client->lock);
    *vector_add(&client->idle) = connection;
    pthread_mutex_unlock(&client->lock);
}

/* Like Hadoop's own client, it takes no proxy from the environment, which would be shown the token. */
static CURLcode configure(struct transfer *transfer) {
    CURL *easy = transfer->connection->easy;
    const char *ca_file = transfer->options->ca_file;
    bool negotiate = transfer->exchange->negotiate;
    const CURLcode results[] = {
        curl.easy_setopt(easy, CURLOPT_URL, transfer->exchange->url),
        curl.easy_setopt(easy, CURLOPT_PROXY, ""),
        curl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L),
        curl.easy_setopt(easy, CURLOPT_USERAGENT, "rekindle"),
        curl.easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER),
        curl.easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->connection->problem),
        curl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive),
        curl.easy_setopt(easy, CURLOPT_WRITEDATA, transfer),
        curl.easy_setopt(easy, CURLOPT_HTTPAUTH, negotiate ? CURLAUTH_NEGOTIATE : CURLAUTH_NONE),
        curl.easy_setopt(easy, CURLOPT_USERPWD, negotiate ? ":" : nullptr),
        ca_file ? curl.easy_setopt(easy, CURLOPT_CAINFO, ca_file) : CURLE_OK,
        ca_file ? curl.easy_setopt(easy, CURLOPT_CAPATH, nullptr) : CURLE_OK,
    };
    for (size_t i = 0; i < COUNT_OF(results); i++)
        if (results[i] != CURLE_OK)
            return results[i];
    return CURLE_OK;
}

static CURLcode run(struct transfer *transfer) {
    CURLM *multi = transfer->connection->multi;
    const atomic_bool *cancelled = transfer->exchange->cancelled;
    for (int running = 0; curl.multi_perform(multi, &running) == CURLM_OK;) {
        const CURLMsg *message = curl.multi_info_read(multi, &(int){});
        if (message)
            return message->data.result;
        int64_t left = transfer->deadline - clock_now();
        if (left <= 0 || (cancelled && *cancelled))
            return CURLE_OPERATION_TIMEDOUT;
        int wait = (int)howmany(MIN(left, cancelled ? CANCEL_INTERVAL : SECOND), MILLISECOND);
        if (curl.multi_poll(multi, nullptr, 0, wait, nullptr) != CURLM_OK)
            break;
    }
    return CURLE_RECV_ERROR;
}

static bool judge(struct transfer *transfer, CURLcode result, struct error *error) {
    struct http_exchange *exchange = transfer->exchange;
    const char *problem = transfer->connection->problem;
    bool lacks_trust = result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;
    exchange->is_hopeless = lacks_trust || result == CURLE_URL_MALFORMAT;
    if (transfer->is_too_long)
        return fail(error, STATUS_IO, "the answer is longer than it can rightly be");
    if (result == CURLE_OPERATION_TIMEDOUT)
        return fail(error, STATUS_IO, "no progress for %" PRId64 " ms",
                    source_timeout(transfer->options) / MILLISECOND);
    if (result != CURLE_OK && !transfer->is_measured)
        return fail(error, STATUS_IO, "%s%s", *problem ? problem : curl.easy_strerror(result),
                    lacks_trust ? "; --ca-file names the certificates to trust" : "");
    if (exchange->status == 200 && exchange->body == BODY_RANGE &&
        transfer->received != exchange->skip + exchange->size)
        return fail(error, STATUS_IO, "the answer holds %" PRIu64 " bytes instead of %" PRIu64, transfer->received,
                    exchange->skip + exchange->size);
    return true;
}

bool http_get(struct http_client *client, struct http_exchange *exchange, struct error *error) {
    struct connection *connection = take_connection(client);
    struct transfer transfer = {client->options, connection, exchange,
                                .deadline = clock_now() + source_timeout(client->options)};
    connection->problem[0] = '\0';
    exchange->text.size = exchange->redirect.size = 0;
    if (exchange->body == BODY_LENGTH)
        exchange->size = 0;
    CURLcode result = configure(&transfer);
    if (result == CURLE_OK)
        result = curl.multi_add_handle(connection->multi, connection->easy) ? CURLE_OUT_OF_MEMORY : run(&transfer);
    const char *redirect = nullptr;
    (void)curl.easy_getinfo(connection->easy, CURLINFO_RESPONSE_CODE, &exchange->status);
    (void)curl.easy_getinfo(connection->easy, CURLINFO_REDIRECT_URL, &redirect);
    bool ok = judge(&transfer, result, error);
    if (ok && redirect)
        buffer_add(&exchange->redirect, bytes_of(redirect));
    (void)curl.multi_remove_handle(connection->multi, connection->easy);
    client->received += transfer.received;
    return_connection(client, connection);
    return ok;
}

void http_add_escaped(struct buffer *url, const char *text, bool is_path) {
    static const char plain[] = "/ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~";
    for (; *text; text++)
        buffer_printf(url, strchr(plain + !is_path, *text) ? "%c" : "%%%02X", (unsigned char)*text);
}
