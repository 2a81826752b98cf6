#include "wal/name.h"

#include <stdlib.h>
#include <strings.h>

#define DIGITS "0123456789"

static bool cut_suffix(char *text, const char *suffix) {
    char *dot = strrchr(text, '.');
    if (!dot || strcmp(dot, suffix) != 0)
        return false;
    *dot = '\0';
    return true;
}

/* Some copying tools decode the commas themselves. */
static char *with_commas(const char *name, struct arena *arena) {
    char *decoded = arena_text(arena, bytes_of(name));
    char *to = decoded;
    while (*name) {
        bool comma = !strncasecmp(name, "%2C", 3);
        *to++ = (char)(comma ? ',' : *name);
        name += comma ? 3 : 1;
    }
    *to = '\0';
    return decoded;
}

/* The length of the leading "host,port,startcode", or 0. */
static size_t server_size(const char *text) {
    const char *at = strchr(text, ',');
    for (int number = 0; number < 2; number++) {
        size_t digits = at && *at == ',' ? strspn(at + 1, DIGITS) : 0;
        if (!digits)
            return 0;
        at += 1 + digits;
    }
    return (size_t)(at - text);
}

struct wal_name wal_name_parse(const char *path, struct arena *arena) {
    const char *slash = strrchr(path, '/');
    char *segment = arena_text(arena, bytes_of(slash ? slash + 1 : path));
    if (!cut_suffix(segment, ".zst"))
        cut_suffix(segment, ".gz");
    char *stem = with_commas(segment, arena);
    struct wal_name name = {.segment = segment, .meta = cut_suffix(stem, ".meta")};
    if (!name.meta)
        cut_suffix(stem, ".syncrep");

    char *dot = strrchr(stem, '.');
    size_t digits = dot ? strspn(dot + 1, DIGITS) : 0;
    if (!digits || digits > 18 || dot[1 + digits])
        return name;
    *dot = '\0';
    size_t size = server_size(stem);
    if (size) {
        name.server = arena_text(arena, (struct bytes){(const uint8_t *)stem, size});
        name.chain = stem;
        name.create_time = strtoll(dot + 1, nullptr, 10);
    }
    return name;
}

bool wal_path_is_under(const char *path, const char *folder) {
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1)
        if (bytes_equal((struct bytes){(const uint8_t *)path, (size_t)(slash - path)}, bytes_of(folder)))
            return true;
    return false;
}
