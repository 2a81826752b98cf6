/* A folder, or one file, of HDFS, through its REST interface. */
#include "formats/base/hash.h"
#include "formats/source/driver.h"
#include "formats/source/namenode.h"

#include <inttypes.h>
#include <jansson.h>
#include <pthread.h>

enum { MAX_ENTRIES = 5000000, LEAST_CONCURRENCY = 8 };

/* Remembered from listings, which spares each opening a request. */
struct known_size {
    const char *path;
    uint64_t listed; /* what the name node says */
    uint64_t actual; /* more, for a file that is being written */
    bool has_actual;
    UT_hash_handle hh;
};

struct webhdfs_source {
    struct source base;
    struct namenode namenode;
    atomic_bool cannot_page;
    pthread_mutex_t lock;
    struct arena arena;
    struct known_size *sizes;
};

struct webhdfs_file {
    struct source_file base;
    struct known_size size;
};

static bool blame(const struct webhdfs_source *source, const char *path, struct error *error) {
    char *name = source_path_name(&source->base, path);
    error_prefix(error, "%s", name);
    free(name);
    return false;
}

static bool fail_strange(struct error *error) {
    return fail(error, STATUS_IO, "the server's answer is not what WebHDFS gives");
}

/* Sets NULL if there is no such path. */
static bool ask(struct webhdfs_source *source, struct namenode_call *call, json_t **answer, struct error *error) {
    call->exchange.cancelled = source_cancellation;
    bool ok = namenode_call(&source->namenode, call, error);
    *answer = ok ? json_loadb(buffer_text(&call->exchange.text), call->exchange.text.size, 0, nullptr) : nullptr;
    buffer_free(&call->exchange.text);
    return ok ? *answer || fail_strange(error) : call->is_absent;
}

/* The name is borrowed from the JSON. */
static bool parse_status(json_t *status, struct source_entry *entry, struct error *error) {
    const char *type = nullptr;
    json_int_t length = -1;
    if (json_unpack(status, "{s:s,s:s,s:I}", "pathSuffix", &entry->name, "type", &type, "length", &length) ||
        length < 0)
        return fail_strange(error);
    entry->is_folder = !strcmp(type, "DIRECTORY");
    entry->size = (uint64_t)length;
    return true;
}

/* False if the path is unknown. */
static bool recall_size(struct webhdfs_source *source, const char *path, struct known_size *size) {
    pthread_mutex_lock(&source->lock);
    const struct known_size *known = nullptr;
    HASH_FIND_STR(source->sizes, path, known);
    if (known)
        *size = *known;
    pthread_mutex_unlock(&source->lock);
    return known != nullptr;
}

static void remember_size(struct webhdfs_source *source, const char *path, struct known_size size) {
    pthread_mutex_lock(&source->lock);
    struct known_size *known = nullptr;
    HASH_FIND_STR(source->sizes, path, known);
    if (!known) {
        known = arena_new(&source->arena, struct known_size);
        known->path = arena_text(&source->arena, bytes_of(path));
        HASH_ADD_KEYPTR(hh, source->sizes, known->path, strlen(path), known);
    }
    known->listed = size.listed;
    known->actual = size.actual;
    known->has_actual = size.has_actual;
    pthread_mutex_unlock(&source->lock);
}

/* A name node orders names by Java's signed bytes, so what is not ASCII comes first. A router has it last. */
static bool may_follow(const char *before, const char *name) {
    size_t at = 0;
    while (before[at] && before[at] == name[at])
        at++;
    return name[at] &&
           (!before[at] || (int8_t)before[at] < (int8_t)name[at] || (uint8_t)before[at] < (uint8_t)name[at]);
}

/* A page that goes back would make paging endless. */
static bool add_page(struct webhdfs_source *source, const char *path, json_t *page, bool is_paged, struct arena *arena,
                     source_listing *listing, struct error *error) {
    json_t *statuses = json_object_get(json_object_get(page, "FileStatuses"), "FileStatus");
    if (!json_is_array(statuses))
        return fail_strange(error);
    for (size_t i = 0; i < json_array_size(statuses); i++) {
        struct source_entry entry;
        if (!parse_status(json_array_get(statuses, i), &entry, error))
            return false;
        if (!*entry.name && json_array_size(statuses) == 1)
            break; /* a file lists as itself */
        if (!source_name_is_plain(bytes_of(entry.name)) ||
            (is_paged && listing->count && !may_follow(vector_last(listing)->name, entry.name)))
            return fail_strange(error);
        if (listing->count == MAX_ENTRIES)
            return fail(error, STATUS_DAMAGED, "has more than %d entries", MAX_ENTRIES);
        entry.name = arena_text(arena, bytes_of(entry.name));
        *vector_add(listing) = entry;
        if (!entry.is_folder)
            remember_size(source, arena_printf(arena, "%s%s%s", path, *path ? "/" : "", entry.name),
                          (struct known_size){.listed = entry.size});
    }
    return true;
}

/* Sets `more` if the listing goes on. */
static bool list_page(struct webhdfs_source *source, const char *path, struct arena *arena, source_listing *listing,
                      bool *more, struct error *error) {
    size_t before = listing->count;
    bool is_paged = before || !source->cannot_page;
    struct buffer query = {};
    buffer_printf(&query, "op=LISTSTATUS%s%s", is_paged ? "_BATCH" : "", before ? "&startAfter=" : "");
    http_add_escaped(&query, before ? vector_last(listing)->name : "", false);
    struct namenode_call call = {.path = path, .query = buffer_text(&query)};
    json_t *answer = nullptr;
    bool ok = ask(source, &call, &answer, error);
    buffer_free(&query);
    /* Paging came with Hadoop 2.8. */
    *more = !ok && is_paged && !before && call.is_unsupported;
    if (*more)
        source->cannot_page = true;
    if (!answer)
        return *more || (ok && (!before || fail(error, STATUS_IO, "was removed while being listed")));
    json_t *page = answer;
    json_int_t remaining = 0;
    if (is_paged && json_unpack(answer, "{s:{s:o,s:I}}", "DirectoryListing", "partialListing", &page,
                                "remainingEntries", &remaining))
        page = nullptr;
    *more = remaining > 0;
    ok = add_page(source, path, page, is_paged, arena, listing, error) &&
         (!*more || listing->count > before || fail_strange(error));
    json_decref(answer);
    return ok;
}

static bool webhdfs_list(struct source *base, const char *path, struct arena *arena, source_listing *listing,
                         struct error *error) {
    struct webhdfs_source *source = (struct webhdfs_source *)base;
    if (base->is_single_file) {
        struct known_size size;
        if (!*path && recall_size(source, "", &size))
            *vector_add(listing) =
                (struct source_entry){arena_text(arena, bytes_of(basename(base->name))), false, size.listed};
        return true;
    }
    for (bool more = true; more;)
        if (!list_page(source, path, arena, listing, &more, error))
            return blame(source, path, error);
    return true;
}

/* Remembers the size if it is a file. */
static bool examine(struct webhdfs_source *source, const char *path, bool *exists, struct error *error) {
    json_t *answer = nullptr;
    struct source_entry entry = {.is_folder = true};
    bool ok = ask(source, &(struct namenode_call){.path = path, .query = "op=GETFILESTATUS"}, &answer, error) &&
              (!answer || parse_status(json_object_get(answer, "FileStatus"), &entry, error));
    if (ok && !entry.is_folder)
        remember_size(source, path, (struct known_size){.listed = entry.size});
    *exists = answer != nullptr;
    json_decref(answer);
    return ok || blame(source, path, error);
}

/* The name node counts only the finished blocks of an open file. A data node, asked for all from the last known byte
 * on, announces how much that is. */
static bool measure(struct webhdfs_source *source, const char *path, struct known_size *size, struct error *error) {
    struct namenode_call call = {path, "op=OPEN", size->listed - (size->listed > 0), size->listed,
                                 .exchange = {.body = BODY_LENGTH, .cancelled = source_cancellation}};
    bool ok = namenode_call(&source->namenode, &call, error);
    buffer_free(&call.exchange.text);
    size->actual = call.offset + call.exchange.size;
    if (ok && size->actual < size->listed)
        ok = fail(error, STATUS_IO, "a data node has less of it than the name node lists");
    size->has_actual = ok;
    if (ok)
        remember_size(source, path, *size);
    return ok || call.is_absent || blame(source, path, error);
}

static bool webhdfs_open(struct source *base, const char *path, struct source_file **opened, struct error *error) {
    struct webhdfs_source *source = (struct webhdfs_source *)base;
    if (base->is_single_file && !strcmp(path, basename(base->name)))
        path = "";
    struct known_size size;
    if (!recall_size(source, path, &size) && !examine(source, path, &(bool){false}, error))
        return false;
    if (!recall_size(source, path, &size))
        return true;
    struct webhdfs_file *file = memory_new(struct webhdfs_file);
    source_file_init(&file->base, base, path, size.listed);
    bool may_grow = source_name_may_grow(file->base.name);
    bool ok = !may_grow || size.has_actual || measure(source, path, &size, error);
    file->size = size;
    if (may_grow)
        file->base.size = size.actual;
    if (may_grow && !size.has_actual)
        source_file_close(&file->base);
    else
        *opened = &file->base;
    return ok;
}

static bool webhdfs_read(struct source_file *base, struct read_request *request, struct error *error) {
    const struct known_size *size = &((struct webhdfs_file *)base)->size;
    struct namenode_call call = {
        size->path, "op=OPEN", request->offset, size->listed,
        .exchange = {.body = BODY_RANGE, .to = request->to, .size = request->size, .cancelled = source_cancellation}};
    bool ok = namenode_call(&((struct webhdfs_source *)base->source)->namenode, &call, error);
    buffer_free(&call.exchange.text);
    request->vanished = !ok && call.is_absent;
    return ok || fail_within(error, "%s: cannot read at offset %" PRIu64, base->name, request->offset);
}

static uint64_t webhdfs_fetched_bytes(const struct source *source) {
    return http_client_received(((const struct webhdfs_source *)source)->namenode.client);
}

static void webhdfs_close(struct source *base) {
    struct webhdfs_source *source = (struct webhdfs_source *)base;
    HASH_CLEAR(hh, source->sizes);
    arena_free(&source->arena);
    namenode_close(&source->namenode);
}

bool webhdfs_source_open(const char *address, const struct source_options *options, struct source **opened,
                         struct error *error) {
    static const struct source_driver driver = {.list = webhdfs_list,
                                                .open = webhdfs_open,
                                                .read = webhdfs_read,
                                                .close = webhdfs_close,
                                                .fetched_bytes = webhdfs_fetched_bytes};
    struct webhdfs_source *source = memory_new(struct webhdfs_source);
    bool ok = namenode_open(&source->namenode, address, options, error);
    source_init(&source->base, &driver, options, ok ? source->namenode.name : "");
    source->base.concurrency = MAX(source->base.concurrency, LEAST_CONCURRENCY);
    source->base.is_remote = true;
    source->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    bool exists = false;
    ok = ok && examine(source, "", &exists, error) &&
         (exists || fail(error, STATUS_IO, "%s: no such file or folder", source->base.name));
    source->base.is_single_file = source->sizes != nullptr;
    *opened = &source->base;
    if (!ok)
        source_close(*opened);
    return ok;
}
