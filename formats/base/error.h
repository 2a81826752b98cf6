/* How failures travel: a function returns false (or STEP_FAILED) after filling in the caller's struct error. */
#pragma once

/* Each value is the process's exit status for it. */
enum status {
    STATUS_OK = 0,
    STATUS_DIFFERENT = 1,
    STATUS_REFUSED = 3, /* the inputs cannot prove a right result, or use a feature that cannot be reproduced */
    STATUS_USAGE = 64,
    STATUS_DAMAGED = 65,
    STATUS_IO = 74,
    STATUS_LOCKED = 75,
};

/* The message names the file and offset, or the cause and the remedy. It may hold any bytes of the input, so whoever
 * prints it escapes it. */
struct error {
    enum status status;
    char message[2044];
};

/* The three outcomes of every iterator, so that damage cannot pass for the end of the input. */
enum step { STEP_FAILED = -1, STEP_END = 0, STEP_ITEM = 1 };

[[gnu::format(printf, 3, 4), gnu::cold]] void error_set(struct error *error, enum status status, const char *format,
                                                        ...);
/* Puts "CONTEXT: " before the message. */
[[gnu::format(printf, 2, 3), gnu::cold]] void error_prefix(struct error *error, const char *format, ...);

/* Both yield false, for `return fail(...)`. The format may use %m. */
#define fail(error, status, ...) (error_set(error, status, __VA_ARGS__), false)
#define fail_within(error, ...) (error_prefix(error, __VA_ARGS__), false)
