#include "tests/unit/support/support.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

const char *rekindle_path(void) {
    const char *path = getenv("REKINDLE");
    cr_assert(path, "set REKINDLE to the binary, as `make test` does");
    return path;
}

struct running start_program(const char *const *arguments) {
    struct running running = {.folder = scratch_folder()};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, text_of("%s/out", running.folder), O_WRONLY | O_CREAT,
                                     0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, text_of("%s/err", running.folder), O_WRONLY | O_CREAT,
                                     0600);
    int result = posix_spawnp(&running.process, arguments[0], &actions, nullptr, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    cr_assert_eq(result, 0, "cannot run %s: %s", arguments[0], strerror(result));
    return running;
}

struct run finish_program(struct running running) {
    int status = 0;
    pid_t ended = (pid_t)TEMP_FAILURE_RETRY(waitpid(running.process, &status, 0));
    cr_assert_eq(ended, running.process);
    struct bytes out = read_file(text_of("%s/out", running.folder));
    struct run run = {
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
        .out = (const char *)out.data,
        .out_size = out.size,
        .err = read_text(text_of("%s/err", running.folder)),
    };
    /* A sanitizer exits with 1, which a test may be expecting for another reason. */
    assert_lacks(run.err, "Sanitizer:");
    assert_lacks(run.err, ": runtime error: ");
    return run;
}

struct run run_program(const char *const *arguments) {
    return finish_program(start_program(arguments));
}

struct run run_shell(const char *format, ...) {
    char *line = nullptr;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&line, format, arguments);
    va_end(arguments);
    cr_assert_geq(size, 0);
    struct run run = run_program((const char *[]){"bash", "-o", "pipefail", "-c", line, nullptr});
    free(line);
    return run;
}

const json_t *parse_json(const char *text) {
    static json_t *kept;
    json_error_t problem;
    json_t *value = json_loads(text, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
    cr_assert(value, "%s, in:\n%s", problem.text, text);
    if (!kept)
        kept = json_array();
    json_array_append_new(kept, value);
    return value;
}

const json_t *json_at(const json_t *value, const char *path) {
    while (value && *path) {
        size_t size = strcspn(path, ".");
        value = json_is_array(value) ? json_array_get(value, strtoul(path, nullptr, 10))
                                     : json_object_getn(value, path, size);
        path += size + (path[size] == '.');
    }
    return value;
}
