/* Several copies of one tree, of which any but the primary may be stale.
 *
 * One copy, the authority, says which files exist and how long they are; mixing that from copies of different ages
 * could lose data without a trace. It is the first copy that can be opened. Content may come from any copy that has the
 * file at that length, since HBase never changes a byte of an HFile or a WAL once it is written. */
#include "formats/base/hash.h"
#include "formats/source/clock.h"
#include "formats/source/driver.h"
#include "formats/source/race.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/stat.h>

/* A copy that is silent for this long at the start counts as down, unless a timeout is given. */
enum { REACHING_TIME = 10 * SECOND };

struct copy {
    const char *address;
    pthread_mutex_t lock;
    _Atomic(struct source *) source;
};

struct file_copy {
    _Atomic(struct source_file *) file;
    _Atomic uint64_t served; /* bytes */
};

/* What is known of a path. It is never dropped, so an attempt that has lost its race can still use it. */
struct record {
    const char *path;
    struct copies *set;
    bool may_grow;
    _Atomic int64_t size; /* -1 until it is known, then fixed */
    struct file_copy *copies;
    UT_hash_handle hh;
};

/* Apart from the source, which an attempt on a hung mount may outlive. */
struct copies {
    struct source_options options;
    struct race_pool *pool;
    struct copy *items;
    size_t count, authority;
    pthread_mutex_t lock;
    struct arena arena;
    struct record *records;
};

struct replicated_source {
    struct source base;
    struct copies *set;
};

struct replicated_file {
    struct source_file base;
    struct record *record;
};

static struct record *record_of(struct copies *set, const char *path) {
    pthread_mutex_lock(&set->lock);
    struct record *record = nullptr;
    HASH_FIND_STR(set->records, path, record);
    if (!record) {
        record = arena_new(&set->arena, struct record);
        *record = (struct record){arena_text(&set->arena, bytes_of(path)), set, .size = -1,
                                  .copies = arena_array(&set->arena, set->count, sizeof *record->copies)};
        const struct source *authority = set->items[set->authority].source;
        char *name = authority ? source_path_name(authority, path) : nullptr;
        record->may_grow = name && source_name_may_grow(name);
        free(name);
        HASH_ADD_KEYPTR(hh, set->records, record->path, strlen(path), record);
    }
    pthread_mutex_unlock(&set->lock);
    return record;
}

static void settle_size(struct record *record, uint64_t size) {
    (void)atomic_compare_exchange_strong(&record->size, &(int64_t){-1}, (int64_t)size);
}

/* The tasks below run on the pool's threads. A replica is opened only when it is first asked something. */

/* Unlike opening, which may unpack an archive, this is quick for any copy that is well. */
static bool reach_task(struct race_task *task, struct error *error) {
    struct copies *set = ((struct record *)task->subject)->set;
    return source_reach(set->items[task->copy].address, &set->options, error);
}

static bool open_source_task(struct race_task *task, struct error *error) {
    struct copies *set = ((struct record *)task->subject)->set;
    struct copy *copy = &set->items[task->copy];
    if (copy->source)
        return true;
    struct stat status;
    bool is_remote = source_address_is_remote(copy->address);
    if (is_remote || !strcmp(copy->address, "-") || (!stat(copy->address, &status) && !S_ISDIR(status.st_mode)))
        race_pool_be_patient(set->pool, task->copy);
    /* Attempts at a server go side by side, so that one that stalls holds up no other. An archive is unpacked once. */
    struct source *source = nullptr;
    if (!is_remote)
        pthread_mutex_lock(&copy->lock);
    bool ok = copy->source || source_open_copy(copy->address, &set->options, &source, error);
    if (ok && !atomic_compare_exchange_strong(&copy->source, &(struct source *){nullptr}, source))
        source_close(source);
    if (!is_remote)
        pthread_mutex_unlock(&copy->lock);
    return ok;
}

static bool list_task(struct race_task *task, struct error *error) {
    const struct record *record = task->subject;
    return source_list_folder(record->set->items[task->copy].source, record->path, &task->arena, &task->listing, error);
}

/* Leaves the file NULL if this copy lacks it. */
static bool open_file_task(struct race_task *task, struct error *error) {
    const struct record *record = task->subject;
    struct file_copy *copy = &record->copies[task->copy];
    struct source_file *file = nullptr;
    if (!copy->file && (!open_source_task(task, error) ||
                        !source_file_find(record->set->items[task->copy].source, record->path, &file, error)))
        return false;
    if (!atomic_compare_exchange_strong(&copy->file, &(struct source_file *){nullptr}, file))
        source_file_close(file);
    return true;
}

static bool read_task(struct race_task *task, struct error *error) {
    const struct record *record = task->subject;
    if (!open_file_task(task, error))
        return false;
    struct source_file *file = record->copies[task->copy].file;
    if (!file)
        return fail(error, STATUS_IO, "%s lacks %s", record->set->items[task->copy].source->name, record->path);
    if (record->may_grow ? file->size < task->offset + task->size : file->size != (uint64_t)record->size)
        return fail(error, STATUS_IO, "%s: holds %" PRIu64 " bytes instead of %" PRId64, file->name, file->size,
                    record->size);
    task->data = memory_resize(nullptr, task->size, 1);
    return source_file_read(file, task->offset, task->data, task->size, error);
}

struct list_result {
    struct arena *arena;
    source_listing *listing;
};

static bool accept_listing(void *context, const struct race_task *answer, struct error *) {
    const struct list_result *result = context;
    const struct record *folder = answer->subject;
    vector_each (entry, &answer->listing) {
        const char *path = arena_printf(result->arena, "%s%s%s", folder->path, *folder->path ? "/" : "", entry->name);
        *vector_add(result->listing) = (struct source_entry){basename(path), entry->is_folder, entry->size};
        struct record *record = entry->is_folder ? nullptr : record_of(folder->set, path);
        if (record && !record->may_grow)
            settle_size(record, entry->size);
    }
    return true;
}

static bool fail_authority(const struct source *source, struct error *error) {
    return fail(error, error->status,
                "%s: %s; a replica may be stale, so it cannot say which files exist or how long "
                "they are, but it can be given as the source",
                source->name, error->message);
}

static bool replicated_list(struct source *source, const char *path, struct arena *arena, source_listing *listing,
                            struct error *error) {
    struct copies *set = ((struct replicated_source *)source)->set;
    struct race race = {{.run = list_task, .subject = record_of(set, path)},
                        set->authority,
                        true,
                        .accept = accept_listing,
                        &(struct list_result){arena, listing}};
    return race_run(set->pool, &race, error) || fail_authority(source, error);
}

/* With the primary gone, the longest copy of a growing file is the best that is known. */
static bool measure(struct copies *set, struct record *record, struct error *error) {
    struct race race = {{.run = open_file_task, .subject = record}, set->authority, .is_pinned = true};
    if (!race_run(set->pool, &race, error))
        return false;
    const struct source_file *longest = record->copies[race.first].file;
    while (longest && set->authority && record->may_grow && ++race.first < set->count) {
        struct error ignored;
        const struct source_file *other =
            race_run(set->pool, &race, &ignored) ? record->copies[race.first].file : nullptr;
        longest = other && other->size > longest->size ? other : longest;
    }
    if (longest)
        settle_size(record, longest->size);
    return true;
}

static bool replicated_open(struct source *source, const char *path, struct source_file **opened, struct error *error) {
    struct copies *set = ((struct replicated_source *)source)->set;
    struct record *record = record_of(set, path);
    if (record->size < 0 && !measure(set, record, error))
        return fail_authority(source, error);
    if (record->size >= 0) {
        struct replicated_file *file = memory_new(struct replicated_file);
        source_file_init(&file->base, source, path, (uint64_t)record->size);
        file->record = record;
        *opened = &file->base;
    }
    return true;
}

static bool accept_bytes(void *context, const struct race_task *answer, struct error *error) {
    struct read_request *request = context;
    memcpy(request->to, answer->data, request->size);
    if (request->check && !request->check(request->check_context, (struct bytes){request->to, request->size}, error))
        return false;
    request->checked = true;
    ((struct record *)answer->subject)->copies[answer->copy].served += request->size;
    return true;
}

/* These names are used again for other content, as when a table or a snapshot is made anew. */
static bool may_be_rewritten(const char *path) {
    return strstr(path, ".tabledesc/") || strstr(path, ".filelist/") || strstr(path, ".snapshotinfo") ||
           strstr(path, "data.manifest");
}

static bool replicated_read(struct source_file *file, struct read_request *request, struct error *error) {
    struct record *record = ((struct replicated_file *)file)->record;
    struct race race = {{.run = read_task, .subject = record, .offset = request->offset, .size = request->size},
                        record->set->authority,
                        may_be_rewritten(record->path),
                        .accept = accept_bytes,
                        request};
    return race_run(record->set->pool, &race, error) ||
           (!strstr(error->message, file->name) && fail_within(error, "%s", file->name));
}

static uint64_t replicated_fetched_bytes(const struct source *source) {
    const struct copies *set = ((const struct replicated_source *)source)->set;
    uint64_t total = 0;
    for (size_t i = 0; i < set->count; i++)
        total += source_fetched_bytes(set->items[i].source);
    return total;
}

static void replicated_close(struct source *source) {
    struct copies *set = ((struct replicated_source *)source)->set;
    if (!race_pool_free(set->pool))
        return;
    for (struct record *record = set->records; record; record = record->hh.next)
        for (size_t i = 0; i < set->count; i++)
            source_file_close(record->copies[i].file);
    for (size_t i = 0; i < set->count; i++)
        source_close(set->items[i].source);
    HASH_CLEAR(hh, set->records);
    arena_free(&set->arena);
    free(set);
}

static const struct source_driver replicated_driver = {.list = replicated_list,
                                                       .open = replicated_open,
                                                       .read = replicated_read,
                                                       .close = replicated_close,
                                                       .fetched_bytes = replicated_fetched_bytes};

static bool choose_authority(struct copies *set, struct error *error) {
    struct race opening = {{.run = open_source_task, .subject = record_of(set, "")}, .is_pinned = true};
    struct race reaching = opening;
    reaching.task.run = reach_task;
    reaching.time_limit = set->options.timeout ? source_timeout(&set->options) : REACHING_TIME;
    for (size_t copy = 0; copy < set->count; copy++) {
        struct error problem;
        opening.first = reaching.first = copy;
        if (race_run(set->pool, &reaching, &problem) && race_run(set->pool, &opening, &problem)) {
            set->authority = copy;
            return true;
        }
        if (copy)
            error_set(error, error->status, "%s; from another copy: %s", error->message, problem.message);
        else
            *error = problem;
    }
    return false;
}

bool replicated_source_open(const char *const *addresses, size_t count, const struct source_options *options,
                            struct source **opened, struct error *error) {
    /* A mistyped address is not a copy that is down. */
    for (size_t i = 0; i < count; i++)
        if (source_address_is_remote(addresses[i]) && !webhdfs_check_address(addresses[i], error))
            return false;
    struct copies *set = memory_new(struct copies);
    *set = (struct copies){.options = *options, .count = count, .lock = PTHREAD_MUTEX_INITIALIZER};
    set->pool = race_pool_new(count, &set->options);
    set->items = arena_array(&set->arena, count, sizeof *set->items);
    for (size_t i = 0; i < count; i++)
        set->items[i] =
            (struct copy){arena_text(&set->arena, bytes_of(addresses[i])), .lock = PTHREAD_MUTEX_INITIALIZER};
    bool ok = choose_authority(set, error);
    const struct source *authority = set->items[set->authority].source;
    struct replicated_source *source = memory_new(struct replicated_source);
    source_init(&source->base, &replicated_driver, options, ok ? authority->name : "");
    source->set = set;
    *opened = &source->base;
    if (!ok) {
        source_close(*opened);
        return false;
    }
    source->base.is_single_file = authority->is_single_file;
    source->base.concurrency = authority->concurrency;
    source->base.is_remote = authority->is_remote;
    return true;
}

static struct copies *copies_of(const struct source *source) {
    while (source && source->driver != &replicated_driver)
        source = source->inner;
    return source ? ((const struct replicated_source *)source)->set : nullptr;
}

bool source_report_copy(const struct source *source, size_t number, struct arena *arena, struct copy_report *report) {
    struct copies *set = copies_of(source);
    if (!set || number >= set->count)
        return false;
    struct race_counts counts = race_pool_counts(set->pool, number);
    *report = (struct copy_report){source_address_shown(set->items[number].address, arena), number == set->authority,
                                   counts.attempts, counts.wins, .failures = counts.failures};
    pthread_mutex_lock(&set->lock);
    report->files.items = arena_array(arena, HASH_COUNT(set->records), sizeof *report->files.items);
    for (const struct record *record = set->records; record; record = record->hh.next) {
        report->bytes += record->copies[number].served;
        if (record->copies[number].served && !report->is_authority)
            report->files.items[report->files.count++] = record->path;
    }
    pthread_mutex_unlock(&set->lock);
    vector_sort(&report->files, compare_text_items);
    return true;
}
