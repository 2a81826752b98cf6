/* A layer that shows NAME.zst, NAME.gz and their like as NAME. One is expanded into the spool when it is opened, and
 * stays there for the next reader until the room is needed. */
#include "formats/base/hash.h"
#include "formats/source/driver.h"
#include "formats/source/unpacker.h"

#include <utlist.h>

/* Files that nobody has open may take this much of the temporary folder, or the memory budget if that is more. */
enum { IDLE_ROOM = 1 << 30 };

struct expansion {
    char *path;
    pthread_mutex_t lock; /* held while expanding */
    bool is_ready;
    struct spooled content;
    size_t users;
    struct expansion *prev, *next; /* among the idle ones, oldest first */
    UT_hash_handle hh;
};

struct compressed_source {
    struct source base;
    struct spool spool;
    pthread_mutex_t lock;
    struct expansion *expansions, *idle;
    uint64_t idle_size;
};

struct expanded_file {
    struct source_file base;
    struct expansion *expansion;
};

static int compare_to_entry(const void *name, const void *entry) {
    return strcmp(name, ((const struct source_entry *)entry)->name);
}

/* Whether opening the name would find another file than the one with this suffix. */
static bool has_rival(const source_listing *stored, const char *name, const char *own_suffix, struct arena *arena) {
    const char *rival = name;
    for (const char *const *suffix = packed_suffixes;; suffix++) {
        if (bsearch(rival, stored->items, stored->count, sizeof *stored->items, compare_to_entry))
            return true;
        if (!*suffix || !strcmp(*suffix, own_suffix))
            return false;
        rival = arena_printf(arena, "%s%s", name, *suffix);
    }
}

/* Beside a NAME of its own, NAME.zst keeps its name: either may be the longer copy. */
static bool compressed_list(struct source *source, const char *path, struct arena *arena, source_listing *listing,
                            struct error *error) {
    source_listing stored = {};
    bool ok = source_list_folder(source->inner, path, arena, &stored, error);
    vector_each (entry, &stored) {
        struct source_entry *shown = vector_add(listing);
        *shown = *entry;
        size_t length = unpacked_name_length(entry->name);
        if (entry->is_folder || !entry->name[length] || *entry->name == '.')
            continue;
        const char *name = arena_printf(arena, "%.*s", (int)length, entry->name);
        if (!has_rival(&stored, name, entry->name + length, arena))
            shown->name = name;
    }
    vector_free(&stored);
    return ok;
}

static struct expansion *borrow_expansion(struct compressed_source *source, const char *path) {
    pthread_mutex_lock(&source->lock);
    struct expansion *expansion = nullptr;
    HASH_FIND_STR(source->expansions, path, expansion);
    if (!expansion) {
        expansion = memory_new(struct expansion);
        *expansion = (struct expansion){.path = memory_printf("%s", path), .lock = PTHREAD_MUTEX_INITIALIZER};
        HASH_ADD_KEYPTR(hh, source->expansions, expansion->path, strlen(path), expansion);
    } else if (!expansion->users) {
        DL_DELETE(source->idle, expansion);
        source->idle_size -= expansion->content.size;
    }
    expansion->users++;
    pthread_mutex_unlock(&source->lock);
    return expansion;
}

static void drop_oldest_idle(struct compressed_source *source) {
    struct expansion *expansion = source->idle;
    DL_DELETE(source->idle, expansion);
    HASH_DELETE(hh, source->expansions, expansion);
    source->idle_size -= expansion->content.size;
    spool_discard(&source->spool, &expansion->content);
    free(expansion->path);
    free(expansion);
}

static void return_expansion(struct compressed_source *source, struct expansion *expansion) {
    const struct resources *resources = source->base.options->resources;
    uint64_t room = MAX(resources ? resources->memory : 0, IDLE_ROOM);
    pthread_mutex_lock(&source->lock);
    if (!--expansion->users) {
        DL_APPEND(source->idle, expansion);
        source->idle_size += expansion->content.size;
    }
    while (source->idle_size > room && source->idle != expansion)
        drop_oldest_idle(source);
    pthread_mutex_unlock(&source->lock);
}

/* Something else that lies in the folder, such as a log or a tar file, is not worth expanding. */
static bool expand(struct compressed_source *source, struct source_file *packed, struct expansion *expansion,
                   struct error *error) {
    struct unpacker *unpacker = nullptr;
    struct packed_entry entry = {};
    struct packed_input input = {.name = packed->name, .file = packed, .is_one_file = true};
    bool ok = unpacker_open(input, &unpacker, error) && unpacker_next(unpacker, &entry, error) != STEP_FAILED;
    if (ok && !packed->size)
        ok = fail(error, STATUS_DAMAGED, "%s: is empty, which no compressed file is", packed->name);
    if (ok && entry.is_compressed &&
        (source_recognise(entry.head) != CONTENT_OTHER || entry.head.size < SOURCE_HEAD_SIZE ||
         bytes_start_with(entry.head, BYTES("PBUF")))) {
        ok = unpacker_keep(unpacker, &source->spool, &expansion->content, error);
        expansion->is_ready = ok;
    }
    if (!ok)
        spool_discard(&source->spool, &expansion->content);
    unpacker_close(unpacker);
    return ok;
}

static bool find_packed(struct source *inner, const char *path, struct source_file **packed, struct error *error) {
    bool ok = true;
    for (const char *const *suffix = packed_suffixes; ok && !*packed && *suffix; suffix++) {
        char *name = memory_printf("%s%s", path, *suffix);
        ok = source_file_find(inner, name, packed, error);
        free(name);
    }
    return ok;
}

/* A file that is not expanded is the inner source's own, so reading it costs nothing more. */
static bool compressed_open(struct source *base, const char *path, struct source_file **opened, struct error *error) {
    struct compressed_source *source = (struct compressed_source *)base;
    if (!source_file_find(base->inner, path, opened, error))
        return false;
    if (*opened && !path[unpacked_name_length(path)])
        return true;
    if (!find_packed(base->inner, path, opened, error))
        return false;
    struct source_file *packed = *opened;
    if (!packed)
        return true;
    struct expansion *expansion = borrow_expansion(source, path);
    pthread_mutex_lock(&expansion->lock);
    bool ok = expansion->is_ready || expand(source, packed, expansion, error);
    bool is_ready = expansion->is_ready;
    pthread_mutex_unlock(&expansion->lock);
    if (is_ready) {
        struct expanded_file *file = memory_new(struct expanded_file);
        file->base = (struct source_file){base, packed, memory_printf("%s", packed->name), expansion->content.size};
        file->expansion = expansion;
        *opened = &file->base;
        return true;
    }
    return_expansion(source, expansion);
    if (!ok) {
        source_file_close(packed);
        *opened = nullptr;
    }
    return ok;
}

static bool compressed_read(struct source_file *file, struct read_request *request, struct error *error) {
    return spool_read(&((struct compressed_source *)file->source)->spool,
                      &((struct expanded_file *)file)->expansion->content, request->offset, request->to, request->size,
                      error);
}

static void compressed_close_file(struct source_file *file) {
    return_expansion((struct compressed_source *)file->source, ((struct expanded_file *)file)->expansion);
}

static void compressed_close(struct source *base) {
    struct compressed_source *source = (struct compressed_source *)base;
    while (source->idle)
        drop_oldest_idle(source);
    spool_free(&source->spool);
}

struct source *compressed_layer(struct source *inner) {
    static const struct source_driver driver = {.list = compressed_list,
                                                .open = compressed_open,
                                                .read = compressed_read,
                                                .close_file = compressed_close_file,
                                                .close = compressed_close};
    struct compressed_source *source = source_layer_new(sizeof *source, &driver, inner);
    source->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    spool_init(&source->spool, inner->options);
    return &source->base;
}
