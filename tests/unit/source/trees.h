/* What the tests of sources share. */
#pragma once

#include "formats/source/source.h"
#include "tests/unit/support/support.h"

/* Two threads, a scratch folder, and waits that are short. A test may change them before it opens a source. */
struct source_options *test_options(void);
struct source *open_tree(const char *address);
/* Writes `size` bytes that depend on the seed, after `start`. Returns them. */
struct bytes write_noise(const char *path, const char *start, size_t size, uint64_t seed);
/* Sets the content, which lasts until the next call. */
bool read_source_file(struct source *source, const char *path, struct bytes *content, struct error *error);
void assert_holds(struct source *source, const char *path, struct bytes expected);
/* Asserts that reading fails in this way, and returns the message. */
const char *assert_unreadable(struct source *source, const char *path, enum status status, const char *part);
const char *assert_unopenable(const char *address, enum status status, const char *part);
/* The names in a folder between spaces, folders with a slash. */
const char *names_in(struct source *source, const char *path);
/* Asserts that the source holds just the folder's files, with their content, and returns their number. */
size_t assert_same_tree(struct source *source, const char *folder);
#define shell_ok(...)                                                                                                  \
    do {                                                                                                               \
        struct run ran = run_shell(__VA_ARGS__);                                                                       \
        assert_status(ran, 0);                                                                                         \
    } while (0)

/* webhdfs.py, which ends with the test. */
struct server {
    const char *host; /* with its port */
    const char *address, *log;
};

struct server start_server(const char *folder, const char *arguments);
/* How many lines of its log hold this text. */
size_t server_count(struct server server, const char *part);
/* A host and port of ours at which nothing listens. */
const char *dead_host(void);
