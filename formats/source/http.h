/* Single GET requests through libcurl, with connections kept for reuse. Private to this folder, and thread-safe. */
#pragma once

#include "formats/source/source.h"

struct http_client;

enum http_body {
    BODY_TEXT,   /* into `text` */
    BODY_RANGE,  /* `skip` bytes to drop, then exactly `size` for `to` */
    BODY_LENGTH, /* only its length, into `size` */
};

struct http_exchange {
    const char *url;
    bool negotiate; /* offer Kerberos credentials */
    const atomic_bool *cancelled;
    enum http_body body; /* what to do with the body under status 200; any other goes into `text` */
    uint8_t *to;
    uint64_t skip, size;

    long status;
    struct buffer text;
    struct buffer redirect; /* redirects are the caller's to follow */
    bool is_hopeless;       /* set with a failure that trying again cannot mend */
};

bool http_client_open(const struct source_options *options, struct http_client **client, struct error *error);
void http_client_close(struct http_client *client);
/* The bytes of all bodies so far. */
uint64_t http_client_received(const struct http_client *client);
/* Succeeds if a whole answer came, whatever its status. The error never holds the URL, which may hold a token. */
bool http_get(struct http_client *client, struct http_exchange *exchange, struct error *error);

/* Appends text for a URL. Slashes stay if `is_path`. */
void http_add_escaped(struct buffer *url, const char *text, bool is_path);
