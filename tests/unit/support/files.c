#include "formats/base/buffer.h"
#include "formats/base/disk.h"
#include "tests/unit/support/kept.h"
#include "tests/unit/support/support.h"

#include <glob.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

struct arena support_arena;

static char *scratch_top;
static pid_t scratch_owner;

const char *text_of(const char *format, ...) {
    char *text = nullptr;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    cr_assert_geq(size, 0);
    const char *kept = arena_text(&support_arena, bytes_of(text));
    free(text);
    return kept;
}

static void remove_scratch(void) {
    struct error error;
    if (getpid() == scratch_owner)
        (void)disk_remove_tree(scratch_top, &error);
}

const char *scratch_folder(void) {
    static unsigned count;
    if (!scratch_top) {
        const char *parent = getenv("TMPDIR");
        scratch_top = arena_printf(&support_arena, "%s/rekindle-test-XXXXXX", parent && *parent ? parent : "/tmp");
        cr_assert(mkdtemp(scratch_top), "cannot create %s", scratch_top);
        scratch_owner = getpid();
        cr_assert_eq(atexit(remove_scratch), 0);
    }
    const char *folder = text_of("%s/%u", scratch_top, ++count);
    cr_assert_eq(mkdir(folder, 0777), 0, "cannot create %s", folder);
    return folder;
}

const char *scratch_path(const char *name) {
    return text_of("%s/%s", scratch_folder(), name);
}

const char *write_file(const char *path, struct bytes content) {
    struct error error;
    (void)unlink(path);
    assert_ok(disk_write_whole(path, content, &error));
    return path;
}

struct bytes read_file(const char *path) {
    FILE *file = fopen(path, "re");
    cr_assert(file, "cannot open %s", path);
    struct buffer content = {};
    while (!feof(file) && !ferror(file))
        content.size += fread(buffer_room(&content, 65536), 1, 65536, file);
    cr_assert(!ferror(file), "cannot read %s", path);
    (void)fclose(file);
    struct bytes kept = {(const uint8_t *)arena_text(&support_arena, buffer_bytes(&content)), content.size};
    buffer_free(&content);
    return kept;
}

const char *read_text(const char *path) {
    return (const char *)read_file(path).data;
}

bool path_exists(const char *path) {
    struct stat status;
    return !lstat(path, &status);
}

const char *const *matching_paths(const char *pattern) {
    glob_t found = {};
    int result = glob(pattern, 0, nullptr, &found);
    cr_assert(!result || result == GLOB_NOMATCH, "cannot list %s", pattern);
    const char **paths = (const char **)arena_array(&support_arena, found.gl_pathc + 1, sizeof *paths);
    for (size_t i = 0; i < found.gl_pathc; i++)
        paths[i] = text_of("%s", found.gl_pathv[i]);
    globfree(&found);
    return paths;
}

const char *unpack_fixture(const char *name) {
    const char *folder = scratch_folder();
    struct run tar = run_program(
        (const char *[]){"tar", "--no-same-owner", "-xf", text_of("tests/fixtures/%s", name), "-C", folder, nullptr});
    assert_status(tar, 0);
    return folder;
}

const char *unpack_case(const char *name) {
    return text_of("%s/%s", unpack_fixture(text_of("cases/%s.tar.zst", name)), name);
}
