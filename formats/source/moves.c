/* A layer that follows a file which a running HBase moves: a WAL to a dead server's folder, to oldWALs or to corrupt,
 * and an HFile from recovered.hfiles into its store, or from there to archive. Neither changes by moving. */
#include "formats/source/driver.h"

#include <pthread.h>

enum { MAX_PLACES = 5 };

struct moving_file {
    struct source_file base;
    char *path;
    pthread_mutex_t lock;
    /* Readers may still be using an earlier one, so all stay open. */
    struct source_file *files[MAX_PLACES];
    _Atomic size_t place;
};

/* The places that a file may pass through, in order; the first is the path itself. */
struct route {
    const char *places[MAX_PLACES];
    size_t count;
};

/* The last `count` parts of the path, or NULL if it has fewer. */
static const char *last_parts(const char *path, unsigned count) {
    const char *at = path + strlen(path);
    for (; count && at > path; count--) {
        const char *slash = memrchr(path, '/', (size_t)(at - 1 - path));
        at = slash ? slash + 1 : path;
    }
    return count ? nullptr : at;
}

static bool starts_with(const char *text, const char *start) {
    return text && !strncmp(text, start, strlen(start));
}

static void add_wal_places(const char *path, struct arena *arena, struct route *route) {
    const char *server = last_parts(path, 2);
    const char *name = last_parts(path, 1);
    int root_size = (int)(last_parts(path, 3) - path);
    const char *splitting = strstr(server, "-splitting/");
    int server_size = (int)((splitting ? splitting : name - 1) - server);
    if (!splitting)
        route->places[route->count++] = arena_printf(arena, "%.*s-splitting/%s", (int)(name - 1 - path), path, name);
    route->places[route->count++] = arena_printf(arena, "%.*soldWALs/%s", root_size, path, name);
    route->places[route->count++] =
        arena_printf(arena, "%.*soldWALs/%.*s/%s", root_size, path, server_size, server, name);
    route->places[route->count++] = arena_printf(arena, "%.*scorrupt/%s", root_size, path, name);
}

static struct route route_of(const char *path, struct arena *arena) {
    struct route route = {{path}, 1};
    if (starts_with(last_parts(path, 3), "WALs/")) {
        add_wal_places(path, arena, &route);
        return route;
    }
    const char *folder = last_parts(path, 2);
    if (starts_with(folder, "recovered.hfiles/"))
        route.places[route.count++] = path = arena_printf(arena, "%.*s%s", (int)(folder - path), path, basename(path));
    /* data/NAMESPACE/TABLE/REGION/FAMILY/FILE, in the root or in its mobdir. */
    const char *data = last_parts(path, 6);
    const char *above = last_parts(path, 7);
    if (starts_with(data, "data/"))
        route.places[route.count++] = arena_printf(
            arena, "%.*sarchive/%s", (int)((starts_with(above, "mobdir/") ? above : data) - path), path, data);
    return route;
}

/* Opens the file at the first place from `first` on that has all of it, if any does. */
static bool advance(struct moving_file *file, size_t first, struct error *error) {
    struct arena arena = {};
    struct route route = route_of(file->path, &arena);
    bool ok = true;
    for (size_t place = first; ok && place < route.count; place++) {
        struct source_file *found = nullptr;
        ok = source_file_find(file->base.source->inner, route.places[place], &found, error);
        if (found && found->size >= file->base.size) {
            file->files[place] = found;
            file->place = place;
            break;
        }
        source_file_close(found);
    }
    arena_free(&arena);
    return ok;
}

static bool moves_open(struct source *source, const char *path, struct source_file **opened, struct error *error) {
    struct moving_file *file = memory_new(struct moving_file);
    source_file_init(&file->base, source, path, 0);
    file->path = memory_printf("%s", path);
    file->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    bool ok =
        source_file_find(source->inner, path, &file->files[0], error) && (file->files[0] || advance(file, 1, error));
    if (file->files[file->place]) {
        file->base.size = file->files[file->place]->size;
        *opened = &file->base;
    } else {
        source_file_close(&file->base);
    }
    return ok;
}

static bool moves_read(struct source_file *base, struct read_request *request, struct error *error) {
    struct moving_file *file = (struct moving_file *)base;
    for (size_t place = file->place;; place = file->place) {
        request->vanished = false;
        if (file->files[place]->source->driver->read(file->files[place], request, error))
            return true;
        if (!request->vanished)
            return false;
        pthread_mutex_lock(&file->lock);
        bool ok = file->place != place || advance(file, place + 1, error);
        pthread_mutex_unlock(&file->lock);
        if (!ok)
            return false;
        if (file->place == place)
            return fail(error, STATUS_IO, "%s: was removed while being read", base->name);
    }
}

static void moves_close_file(struct source_file *base) {
    struct moving_file *file = (struct moving_file *)base;
    for (size_t i = 0; i < MAX_PLACES; i++)
        source_file_close(file->files[i]);
    free(file->path);
}

struct source *moves_layer(struct source *inner) {
    static const struct source_driver driver = {
        .list = source_layer_list, .open = moves_open, .read = moves_read, .close_file = moves_close_file};
    return source_layer_new(sizeof(struct source), &driver, inner);
}
