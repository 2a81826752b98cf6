/* An archive, or one compressed file. Most can only be read from start to end, and what a job will want is not known at
 * first. So the first pass lists everything, and unpacks into the spool what nearly every job reads and what fits in
 * the memory budget. The first read of any other file causes another pass, which unpacks that file's table. */
#include "formats/source/driver.h"
#include "formats/source/unpacker.h"

#include <limits.h>

enum {
    MAX_ENTRIES = 5000000,
    SMALL_FILE = 64 << 10,
    SELECTIVE_PASSES = 3, /* a job that wants more tables than this probably wants them all */
};

struct member {
    const char *path; /* a folder's ends in a slash */
    enum packed_kind kind;
    size_t number;         /* its place in the archive */
    const char *target;    /* of a hard link */
    struct member *first;  /* of those that are names of one file */
    struct member *holder; /* in the first: the last of them that came with content */
    bool is_foreign;       /* large, and not HBase's */
    _Atomic bool is_kept;
    uint8_t head[SOURCE_HEAD_SIZE];
    uint64_t size;
    struct spooled content;
};

struct archive_source {
    struct source base;
    struct packed_input input;
    struct spool spool;
    struct arena arena;
    VECTOR(struct member *) members; /* in the archive's order */
    VECTOR(struct member *) sorted;  /* by path; of several with one path, only the last */
    pthread_mutex_t pass_lock;
    unsigned passes;
};

struct archive_file {
    struct source_file base;
    struct member *member;
};

/* Whatever the name, the result lies within the tree: "/a", "./a", "../a" and "b/../a" are all "a". */
static const char *clean_path(const char *name, bool is_folder, struct arena *arena) {
    char *path = arena_array(arena, strlen(name) + 2, 1);
    size_t size = 0;
    while (*name) {
        struct bytes part = {(const uint8_t *)name, strcspn(name, "/")};
        name += part.size + (name[part.size] == '/');
        if (source_name_is_plain(part)) {
            memcpy(path + size, part.data, part.size);
            size += part.size;
            path[size++] = '/';
        } else if (size && bytes_equal(part, BYTES(".."))) {
            const char *slash = memrchr(path, '/', size - 1);
            size = slash ? (size_t)(slash - path) + 1 : 0;
        }
    }
    path[size - (size && !is_folder)] = '\0';
    return path;
}

/* "NAMESPACE/TABLE" for a path that ends in NAMESPACE/TABLE/REGION/FAMILY/FILE; as much as there is for a shorter. */
static struct bytes table_of(const char *path) {
    const char *starts[5] = {path, path, path, path, path};
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        memmove(starts, starts + 1, sizeof starts - sizeof *starts);
        starts[4] = slash + 1;
    }
    return (struct bytes){(const uint8_t *)starts[0], (size_t)(starts[2] - starts[0])};
}

static bool is_foreign(const char *path, const struct packed_entry *entry) {
    return entry->size > SMALL_FILE && source_recognise(entry->head) == CONTENT_OTHER &&
           unpacked_name_length(path) == strlen(path) && !strstr(path, ".crc") && !strstr(path, "data.manifest") &&
           !strstr(path, ".tabledesc/") && !strstr(path, ".filelist/");
}

static bool is_wanted_at_first(const struct archive_source *archive, const struct member *member,
                               const struct packed_entry *entry) {
    if (member->kind != PACKED_FILE || member->is_foreign)
        return false;
    if (!archive->input.file || entry->size <= SMALL_FILE || source_recognise(entry->head) != CONTENT_HFILE)
        return true;
    struct bytes table = table_of(member->path);
    const struct resources *resources = archive->base.options->resources;
    return bytes_start_with(table, BYTES("hbase/")) || bytes_start_with(table, BYTES("SYSTEM/")) ||
           bytes_start_with(table, BYTES("default/SYSTEM.")) ||
           (resources && archive->spool.end + (uint64_t)entry->size <= resources->memory / 4);
}

static bool add_member(struct archive_source *archive, struct unpacker *unpacker, const struct packed_entry *entry,
                       struct error *error) {
    const char *name = archive->base.name;
    if (archive->members.count == MAX_ENTRIES || (entry->path && strlen(entry->path) >= PATH_MAX))
        return fail(error, STATUS_DAMAGED, "%s: has more than %d entries, or a path of more than %d bytes", name,
                    MAX_ENTRIES, PATH_MAX - 1);
    struct member *member = arena_new(&archive->arena, struct member);
    member->number = archive->members.count;
    *vector_add(&archive->members) = member;
    member->kind = entry->kind;
    bytes_copy(member->head, entry->head);
    if (entry->path) {
        member->path = clean_path(entry->path, entry->kind == PACKED_FOLDER, &archive->arena);
        member->target = entry->target ? clean_path(entry->target, false, &archive->arena) : nullptr;
        member->is_foreign = is_foreign(member->path, entry);
    } else {
        archive->base.is_single_file = true;
        member->path = arena_printf(&archive->arena, "%.*s", (int)unpacked_name_length(basename(name)), basename(name));
    }
    member->is_kept = is_wanted_at_first(archive, member, entry);
    if (!member->is_kept)
        return unpacker_skip(unpacker, &member->size, error);
    bool ok = unpacker_keep(unpacker, &archive->spool, &member->content, error);
    member->size = member->content.size;
    return ok;
}

static int compare_members(const void *left, const void *right) {
    const struct member *a = *(struct member *const *)left;
    const struct member *b = *(struct member *const *)right;
    int order = strcmp(a->path, b->path);
    return order ? order : COMPARE(a->number, b->number);
}

/* The place of the first member that does not sort before this path and number. */
static size_t lower_bound(const struct archive_source *archive, const char *path, size_t number) {
    const struct member *key = &(struct member){.path = path, .number = number};
    size_t low = 0;
    for (size_t high = archive->sorted.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_members(&archive->sorted.items[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The last member of this path among those before `number`. */
static struct member *find_member(const struct archive_source *archive, const char *path, size_t number) {
    size_t at = lower_bound(archive, path, number);
    return at && !strcmp(archive->sorted.items[at - 1]->path, path) ? archive->sorted.items[at - 1] : nullptr;
}

/* A hard link means what its target was at that point, which may have its own path: GNU tar stores so a file that it
 * meets twice. In cpio, a file's content comes with the last of its names. */
static void join_links(const struct archive_source *archive, struct member *member) {
    const struct member *target = member->target ? find_member(archive, member->target, member->number) : nullptr;
    member->first = target ? target->first : member;
    if (member->kind == PACKED_FILE)
        member->first->holder = member;
}

static void sort_members(struct archive_source *archive) {
    vector_each (member, &archive->members) {
        if (*(*member)->path)
            *vector_add(&archive->sorted) = *member;
    }
    vector_sort(&archive->sorted, compare_members);
    vector_each (member, &archive->members)
        join_links(archive, *member);
    size_t kept = 0;
    vector_each (member, &archive->sorted) {
        kept -= kept && !strcmp(archive->sorted.items[kept - 1]->path, (*member)->path);
        archive->sorted.items[kept++] = *member;
    }
    archive->sorted.count = kept;
}

static bool archive_list(struct source *source, const char *path, struct arena *arena, source_listing *listing,
                         struct error *) {
    const struct archive_source *archive = (const struct archive_source *)source;
    const char *prefix = arena_printf(arena, "%s%s", path, *path ? "/" : "");
    size_t prefix_size = strlen(prefix);
    for (size_t at = lower_bound(archive, prefix, 0); at < archive->sorted.count;) {
        struct member *member = archive->sorted.items[at++];
        if (strncmp(member->path, prefix, prefix_size) != 0)
            break;
        const char *rest = member->path + prefix_size;
        int size = (int)strcspn(rest, "/");
        if (!size)
            continue;
        /* A symbolic link has no content, but must not pass for an empty file that nobody need open. */
        uint64_t file_size = member->first->holder ? member->first->holder->size : 1;
        const char *name = arena_printf(arena, "%.*s", size, rest);
        *vector_add(listing) = (struct source_entry){name, rest[size] != '\0', rest[size] ? 0 : file_size};
        if (rest[size])
            at = lower_bound(archive, arena_printf(arena, "%s%s%c", prefix, name, '/' + 1), 0);
    }
    return true;
}

static bool archive_open(struct source *source, const char *path, struct source_file **opened, struct error *) {
    const struct archive_source *archive = (const struct archive_source *)source;
    const struct member *named = find_member(archive, path, SIZE_MAX);
    struct member *member = named ? named->first->holder : nullptr;
    if (member) {
        struct archive_file *file = memory_new(struct archive_file);
        source_file_init(&file->base, source, path, member->size);
        file->member = member;
        *opened = &file->base;
    }
    return true;
}

static bool is_wanted_with(const struct archive_source *archive, const struct member *member,
                           const struct member *needed) {
    if (member->is_kept || member->kind != PACKED_FILE || (member->is_foreign && member != needed))
        return false;
    return archive->passes > SELECTIVE_PASSES || bytes_equal(table_of(member->path), table_of(needed->path));
}

static bool revisit(struct archive_source *archive, struct unpacker *unpacker, struct member *member, bool wanted,
                    struct error *error) {
    struct packed_entry entry;
    enum step step = unpacker_next(unpacker, &entry, error);
    if (step == STEP_FAILED)
        return false;
    if (step == STEP_ITEM && !wanted)
        return unpacker_skip(unpacker, &(uint64_t){}, error);
    bool ok = step == STEP_END || unpacker_keep(unpacker, &archive->spool, &member->content, error);
    ok = ok && ((step == STEP_ITEM && member->content.size == member->size) ||
                fail(error, STATUS_DAMAGED, "%s: %s is not the size that it was listed with", archive->base.name,
                     member->path));
    if (ok)
        member->is_kept = true;
    else if (wanted)
        spool_discard(&archive->spool, &member->content);
    return ok;
}

static bool unpack_again(struct archive_source *archive, const struct member *needed, struct error *error) {
    archive->passes++;
    size_t end = archive->members.count;
    while (!is_wanted_with(archive, archive->members.items[end - 1], needed))
        end--;
    struct unpacker *unpacker = nullptr;
    bool ok = unpacker_open(archive->input, &unpacker, error);
    for (size_t i = 0; ok && i < end; i++) {
        struct member *member = archive->members.items[i];
        ok = revisit(archive, unpacker, member, is_wanted_with(archive, member, needed), error);
    }
    unpacker_close(unpacker);
    return ok;
}

static bool archive_read(struct source_file *file, struct read_request *request, struct error *error) {
    struct archive_source *archive = (struct archive_source *)file->source;
    const struct member *member = ((struct archive_file *)file)->member;
    if (request->offset + request->size <= sizeof member->head) {
        memcpy(request->to, member->head + request->offset, request->size);
        return true;
    }
    if (!member->is_kept) {
        if (!archive->input.file)
            return fail(error, STATUS_DAMAGED, "%s: does not start as any file of HBase does", file->name);
        pthread_mutex_lock(&archive->pass_lock);
        bool ok = member->is_kept || unpack_again(archive, member, error);
        pthread_mutex_unlock(&archive->pass_lock);
        if (!ok)
            return false;
    }
    return spool_read(&archive->spool, &member->content, request->offset, request->to, request->size, error);
}

static void archive_close(struct source *source) {
    struct archive_source *archive = (struct archive_source *)source;
    vector_each (member, &archive->members) {
        vector_free(&(*member)->content.extents);
    }
    vector_free(&archive->members);
    vector_free(&archive->sorted);
    arena_free(&archive->arena);
    spool_free(&archive->spool);
    source_file_close(archive->input.file);
}

static const struct source_driver archive_driver = {
    .list = archive_list, .open = archive_open, .read = archive_read, .close = archive_close};

static struct archive_source *archive_new(struct packed_input input, const struct source_options *options) {
    struct archive_source *archive = memory_new(struct archive_source);
    source_init(&archive->base, &archive_driver, options, input.name);
    archive->input = input;
    archive->input.name = archive->base.name;
    archive->pass_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    spool_init(&archive->spool, options);
    return archive;
}

/* Stops at once, with `is_plain` set, at a file that needs no unpacking. */
static bool unpack_first(struct archive_source *archive, bool *is_plain, struct error *error) {
    struct unpacker *unpacker = nullptr;
    struct packed_entry entry;
    enum step step = unpacker_open(archive->input, &unpacker, error) ? STEP_ITEM : STEP_FAILED;
    while (step == STEP_ITEM && (step = unpacker_next(unpacker, &entry, error)) == STEP_ITEM) {
        *is_plain = !entry.path && !entry.is_compressed;
        if (*is_plain && archive->input.file)
            step = STEP_END;
        else if (!add_member(archive, unpacker, &entry, error))
            step = STEP_FAILED;
    }
    unpacker_close(unpacker);
    sort_members(archive);
    /* A file of zeros passes for an empty tar file. */
    return step == STEP_END && (*is_plain || archive->members.count ||
                                fail(error, STATUS_DAMAGED, "%s: holds no files", archive->base.name));
}

static bool open_only_file(struct source *source, struct source_file **file, struct error *error) {
    struct arena arena = {};
    source_listing listing = {};
    bool ok = source_list_folder(source, "", &arena, &listing, error) &&
              source_file_open(source, listing.count ? listing.items[0].name : "", file, error);
    vector_free(&listing);
    arena_free(&arena);
    return ok;
}

bool archive_source_open_file(struct source *packed, struct source **source, struct error *error) {
    struct archive_source *archive = archive_new((struct packed_input){.name = packed->name}, packed->options);
    uint8_t room[SOURCE_HEAD_SIZE];
    struct bytes head = {};
    bool ok = open_only_file(packed, &archive->input.file, error) &&
              source_file_head(archive->input.file, room, &head, error);
    bool is_plain = ok && source_recognise(head) != CONTENT_OTHER;
    ok = ok && (is_plain || unpack_first(archive, &is_plain, error));
    *source = is_plain ? packed : &archive->base;
    if (!ok || !is_plain)
        archive->base.inner = packed;
    if (!ok || is_plain)
        source_close(&archive->base);
    return ok;
}

bool archive_source_open_pipe(int pipe, struct bytes start, const char *name, const struct source_options *options,
                              struct source **source, struct error *error) {
    struct archive_source *archive =
        archive_new((struct packed_input){.name = name, .pipe = pipe, .start = start}, options);
    bool is_plain = false;
    bool ok = unpack_first(archive, &is_plain, error) &&
              (!is_plain || archive->members.items[0]->size || fail(error, STATUS_DAMAGED, "%s: is empty", name));
    *source = &archive->base;
    if (!ok)
        source_close(*source);
    return ok;
}
