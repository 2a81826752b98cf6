/* From an address to a driver and the layers over it. */
#include "formats/source/driver.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_pipe(const char *address) {
    struct stat status;
    return !stat(address, &status) && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

static bool open_pipe(const char *address, const struct source_options *options, struct source **source,
                      struct error *error) {
    if (!strcmp(address, "-"))
        return isatty(STDIN_FILENO) ? fail(error, STATUS_USAGE, "standard input is a terminal; pipe an archive into it")
                                    : archive_source_open_pipe(STDIN_FILENO, "standard input", options, source, error);
    int pipe = open(address, O_RDONLY | O_CLOEXEC);
    if (pipe < 0)
        return fail(error, STATUS_IO, "%s: cannot open: %m", address);
    bool ok = archive_source_open_pipe(pipe, address, options, source, error);
    close(pipe);
    return ok;
}

static bool open_copy(const char *address, const struct source_options *options, struct source **source,
                      struct error *error) {
    bool piped = !strcmp(address, "-") || is_pipe(address);
    if (!(piped ? open_pipe : local_source_open)(address, options, source, error))
        return false;
    if (!piped && (*source)->is_single_file && !archive_source_open_file(*source, source, error))
        return false;
    if (!(*source)->is_single_file)
        *source = moves_layer(checksums_layer(*source));
    return true;
}

bool source_open(const char *address, const struct source_options *options, struct source **source,
                 struct error *error) {
    struct source *copy = NULL;
    if (!open_copy(address, options, &copy, error))
        return false;
    *source = copy->is_single_file ? copy : compressed_layer(copy);
    return true;
}
