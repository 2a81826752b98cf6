#include "tests/unit/source/trees.h"

#include <arpa/inet.h>
#include <unistd.h>

struct source_options *test_options(void) {
    static struct resources resources = {.threads = 2, .memory = 64 << 20};
    static struct source_options options = {.resources = &resources, .attempts = 2};
    if (!resources.temporary_folder)
        resources.temporary_folder = scratch_folder();
    return &options;
}

struct source *open_tree(const char *address) {
    struct source *source = nullptr;
    struct error error;
    assert_ok(source_open(address, test_options(), &source, &error));
    return source;
}

struct bytes write_noise(const char *path, const char *start, size_t size, uint64_t seed) {
    struct buffer content = {};
    buffer_add(&content, bytes_of(start));
    random_fill(&(struct random){seed}, buffer_extend(&content, size), size);
    write_file(path, buffer_bytes(&content));
    buffer_free(&content);
    return read_file(path);
}

bool read_source_file(struct source *source, const char *path, struct bytes *content, struct error *error) {
    static struct buffer buffer;
    bool ok = source_read_whole(source, path, SIZE_MAX, &buffer, error);
    *content = buffer_bytes(&buffer);
    return ok;
}

void assert_holds(struct source *source, const char *path, struct bytes expected) {
    struct bytes content;
    struct error error;
    assert_ok(read_source_file(source, path, &content, &error));
    cr_assert(bytes_equal(content, expected), "%s: %zu other bytes than the %zu", path, content.size, expected.size);
}

const char *assert_unreadable(struct source *source, const char *path, enum status status, const char *part) {
    struct error error;
    cr_assert_not(read_source_file(source, path, &(struct bytes){}, &error), "%s was read", path);
    assert_contains(error.message, part);
    cr_assert_eq(error.status, status, "%s", error.message);
    return text_of("%s", error.message);
}

const char *assert_unopenable(const char *address, enum status status, const char *part) {
    struct source *source = nullptr;
    struct error error;
    cr_assert_not(source_open(address, test_options(), &source, &error), "%s was opened", address);
    assert_contains(error.message, part);
    cr_assert_eq(error.status, status, "%s", error.message);
    return text_of("%s", error.message);
}

const char *names_in(struct source *source, const char *path) {
    struct arena arena = {};
    source_listing listing = {};
    struct error error;
    assert_ok(source_list_folder(source, path, &arena, &listing, &error));
    const char *names = "";
    vector_each (entry, &listing)
        names = text_of("%s%s%s%s", names, *names ? " " : "", entry->name, entry->is_folder ? "/" : "");
    vector_free(&listing);
    arena_free(&arena);
    return names;
}

static size_t compare_folder(struct source *source, const char *folder, const char *path) {
    struct arena arena = {};
    source_listing listing = {};
    struct error error;
    assert_ok(source_list_folder(source, path, &arena, &listing, &error));
    size_t count = 0;
    vector_each (entry, &listing) {
        const char *child = text_of("%s%s%s", path, *path ? "/" : "", entry->name);
        if (!entry->is_folder)
            assert_holds(source, child, read_file(text_of("%s/%s", folder, child)));
        count += entry->is_folder ? compare_folder(source, folder, child) : 1;
    }
    vector_free(&listing);
    arena_free(&arena);
    return count;
}

size_t assert_same_tree(struct source *source, const char *folder) {
    size_t count = compare_folder(source, folder, "");
    cr_assert_eq(count, strtoul(run_shell("find '%s' -type f | wc -l", folder).out, nullptr, 10));
    return count;
}

struct server start_server(const char *folder, const char *arguments) {
    const char *command = text_of("exec python3 tests/unit/source/webhdfs.py '%s' %s", folder, arguments);
    struct running running = start_program((const char *const[]){"sh", "-c", command, nullptr});
    const char *log = text_of("%s/out", running.folder);
    for (int waited = 0; !strchr(read_text(log), '\n'); waited++) {
        cr_assert_lt(waited, 6000, "%s", read_text(text_of("%s/err", running.folder)));
        usleep(10000);
    }
    const char *host = text_of("127.0.0.1:%lu", strtoul(read_text(log), nullptr, 10));
    return (struct server){host, text_of("%swebhdfs://%s/", strstr(arguments, "--certificate") ? "s" : "", host), log};
}

size_t server_count(struct server server, const char *part) {
    size_t count = 0;
    for (const char *at = read_text(server.log); at && (at = strstr(at, part)); at = strchr(at, '\n'))
        count++;
    return count;
}

/* The socket stays bound, so that nobody else gets the port. */
const char *dead_host(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int socket_number = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert(socket_number >= 0 && !bind(socket_number, (struct sockaddr *)&address, sizeof address) &&
              !getsockname(socket_number, (struct sockaddr *)&address, &(socklen_t){sizeof address}));
    return text_of("127.0.0.1:%d", ntohs(address.sin_port));
}
