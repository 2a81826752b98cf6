/* Helpers for tests, which run from the repository's top, each in a process of its own. A helper that cannot do its
 * job fails the test. What one returns lasts until the test's process ends: nothing needs releasing. */
#pragma once

#include "formats/base/error.h"
#include "formats/cell.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <sys/types.h>

/* Asserts that a call which takes `&error` succeeds, and shows the message if not. */
#define assert_ok(call) cr_assert(call, "%s: %s", #call, error.message)
#define assert_contains(text, part) cr_assert(strstr(text, part), "no \"%s\" in:\n%s", part, text)
#define assert_lacks(text, part) cr_assert(!strstr(text, part), "\"%s\" in:\n%s", part, text)

[[gnu::format(printf, 1, 2)]] const char *text_of(const char *format, ...);

/* Files */

/* A new, empty folder, removed when the test ends. */
const char *scratch_folder(void);
/* A path that does not exist yet, in a folder of its own. */
const char *scratch_path(const char *name);
/* Creates or replaces the file, and any folders above it. Returns the path. */
const char *write_file(const char *path, struct bytes content);
/* The content is followed by a terminator. */
struct bytes read_file(const char *path);
const char *read_text(const char *path);
bool path_exists(const char *path);
/* The sorted paths that match a shell pattern, ending with NULL. */
const char *const *matching_paths(const char *pattern);

/* Unpacks an archive under tests/fixtures/ into a scratch folder, and returns that. */
const char *unpack_fixture(const char *name);
/* Unpacks tests/fixtures/cases/NAME.tar.zst, and returns the folder that holds root/, before/ and after/. */
const char *unpack_case(const char *name);

/* Programs */

struct run {
    int status; /* as a shell reports it: 128 + N if signal N killed it */
    const char *out, *err;
    size_t out_size;
};

/* $REKINDLE, which `make test` sets. */
const char *rekindle_path(void);
/* Runs a program from $PATH to its end, with empty input. The arguments end with NULL. */
struct run run_program(const char *const *arguments);
#define run_rekindle(...) run_program((const char *const[]){rekindle_path(), __VA_ARGS__, nullptr})
/* Runs a line of bash, in which "$REKINDLE" is the binary. */
[[gnu::format(printf, 1, 2)]] struct run run_shell(const char *format, ...);
#define assert_status(run, expected)                                                                                   \
    cr_assert_eq((run).status, expected, "exit status %d, not %d\n%s%s", (run).status, expected, (run).out, (run).err)

/* For a test that acts while the program runs. */
struct running {
    pid_t process;
    const char *folder;
};

struct running start_program(const char *const *arguments);
struct run finish_program(struct running running);

const json_t *parse_json(const char *text);
/* Follows a path such as "indexes.0.method". NULL if there is nothing there. */
const json_t *json_at(const json_t *value, const char *path);

/* Listings of cells: one a line, with row, family, qualifier, timestamp, type and value between tabs. Row, qualifier
 * and value are in hex. */

struct listed_cell {
    struct bytes row;
    struct cell cell;
};

struct cell_listing {
    struct listed_cell *items;
    size_t count;
};

struct cell_listing parse_cells(const char *text);
struct bytes from_hex(const char *hex);

/* Random numbers that depend on the seed alone. Start with {SEED}. */

struct random {
    uint64_t state;
};

uint64_t random_next(struct random *random);
/* From 0 to limit - 1. */
uint64_t random_below(struct random *random, uint64_t limit);
void random_fill(struct random *random, void *to, size_t size);
