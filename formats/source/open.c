/* From an address to a driver and the layers over it. */
#include "formats/source/driver.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* As hbase.rootdir spells a local folder. */
static const char *without_file_scheme(const char *address) {
    if (bytes_start_with(bytes_of(address), BYTES("file:///")))
        return address + strlen("file://");
    return bytes_start_with(bytes_of(address), BYTES("file:/")) ? address + strlen("file:") : address;
}

static bool is_pipe(const char *address) {
    struct stat status;
    return !stat(address, &status) && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

static bool open_pipe(const char *address, const struct source_options *options, struct source **source,
                      struct error *error) {
    const struct begun_pipe *begun = &options->begun;
    const char *name = strcmp(address, "-") != 0 ? address : "standard input";
    if (begun->address && !strcmp(address, begun->address))
        return archive_source_open_pipe(begun->descriptor, begun->start, name, options, source, error);
    if (!strcmp(address, "-"))
        return isatty(STDIN_FILENO) ? fail(error, STATUS_USAGE, "standard input is a terminal; pipe an archive into it")
                                    : archive_source_open_pipe(STDIN_FILENO, BYTES(""), name, options, source, error);
    int pipe = open(address, O_RDONLY | O_CLOEXEC);
    if (pipe < 0)
        return fail(error, STATUS_IO, "%s: cannot open: %m", address);
    bool ok = archive_source_open_pipe(pipe, BYTES(""), name, options, source, error);
    close(pipe);
    return ok;
}

bool source_address_is_remote(const char *address) {
    size_t letters = strspn(address, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789");
    return letters && !strncmp(address + letters, "://", strlen("://")) && without_file_scheme(address) == address;
}

const char *source_address_shown(const char *address, struct arena *arena) {
    if (!source_address_is_remote(address))
        return arena_text(arena, bytes_of(address));
    const char *host = strchr(address, ':') + strlen("://");
    const char *at = memrchr(host, '@', strcspn(host, "/"));
    const char *rest = at ? at + 1 : host;
    return arena_printf(arena, "%.*s%.*s", (int)(host - address), address, (int)strcspn(rest, "?"), rest);
}

bool source_reach(const char *address, const struct source_options *options, struct error *error) {
    struct source *source = nullptr;
    bool ok = !strcmp(address, "-") || (source_address_is_remote(address) ? webhdfs_source_open : local_source_open)(
                                           without_file_scheme(address), options, &source, error);
    if (ok)
        source_close(source);
    return ok;
}

bool source_open_copy(const char *address, const struct source_options *options, struct source **opened,
                      struct error *error) {
    bool is_remote = source_address_is_remote(address);
    address = without_file_scheme(address);
    bool is_piped = !is_remote && (!strcmp(address, "-") || is_pipe(address));
    struct source *source = nullptr;
    if (!(is_remote ? webhdfs_source_open : is_piped ? open_pipe : local_source_open)(address, options, &source, error))
        return false;
    if (!is_piped && source->is_single_file && !archive_source_open_file(source, &source, error))
        return false;
    /* HDFS verifies its own checksums. */
    if (!is_remote)
        source = checksums_layer(source);
    *opened = source->is_single_file ? source : moves_layer(source);
    return true;
}

bool source_open_copies(const char *const *addresses, size_t count, const struct source_options *options,
                        struct source **opened, struct error *error) {
    struct source *source = nullptr;
    if (count > 1 ? !replicated_source_open(addresses, count, options, &source, error)
                  : !source_open_copy(addresses[0], options, &source, error))
        return false;
    *opened = source->is_single_file ? source : compressed_layer(source);
    return true;
}

bool source_open(const char *address, const struct source_options *options, struct source **source,
                 struct error *error) {
    return source_open_copies(&address, 1, options, source, error);
}
