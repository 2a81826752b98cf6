#include "tests/fuzz/targets/targets.h"

#include "formats/source/driver.h"

#include <stdio.h>

struct tree_file {
    const char *path;
    struct bytes content;
};

struct open_file {
    struct source_file base;
    const uint8_t *data;
};

struct arena fuzz_arena;
const struct resources fuzz_resources = {.threads = 1, .memory = 256 << 20, .temporary_folder = "/tmp"};

static VECTOR(void *) blocks;
static VECTOR(struct tree_file) files;
static struct source *tree;

fuzz_target *fuzz_target_named(const char *name) {
    static const struct {
        const char *name;
        fuzz_target *target;
    } targets[] = {{"wal", fuzz_wal},         {"hfile", fuzz_hfile}, {"layout", fuzz_layout},
                   {"records", fuzz_records}, {"sql", fuzz_sql},     {"guideposts", fuzz_guideposts},
                   {"catalog", fuzz_catalog}, {"query", fuzz_query}};
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (!strcmp(targets[i].name, name))
            return targets[i].target;
    return nullptr;
}

bool fuzz_run(fuzz_target *target, struct bytes input) {
    bool accepted = target(input);
    source_close(tree);
    tree = nullptr;
    vector_each (block, &blocks)
        free(*block);
    vector_free(&blocks);
    vector_free(&files);
    arena_free(&fuzz_arena);
    return accepted;
}

void fuzz_abort(const char *file, int line, const char *condition) {
    (void)fprintf(stderr, "%s:%d: broken: %s\n", file, line, condition);
    abort();
}

bool fuzz_rejected(const struct error *error) {
    if ((error->status != STATUS_DAMAGED && error->status != STATUS_REFUSED) || !*error->message)
        fuzz_abort("status", (int)error->status, error->message);
    return false;
}

[[gnu::noinline]] void fuzz_touch(struct bytes bytes) {
    static uint8_t sink[4096];
    for (size_t at = 0; at < bytes.size; at += sizeof sink)
        memcpy(sink, bytes.data + at, MIN(sizeof sink, bytes.size - at));
    __asm__ volatile("" : : "r"(sink) : "memory");
}

uint8_t *fuzz_copy(struct bytes bytes) {
    uint8_t *copy = *vector_add(&blocks) = memory_resize(nullptr, bytes.size, 1);
    bytes_copy(copy, bytes);
    return copy;
}

static struct bytes take_until(struct bytes *rest, struct bytes ending) {
    const uint8_t *end = rest->size ? memmem(rest->data, rest->size, ending.data, ending.size) : nullptr;
    struct bytes part = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    *rest = bytes_after(*rest, part.size + (end ? ending.size : 0));
    return part;
}

struct bytes next_record(struct bytes *rest) {
    return take_until(rest, BYTES("\n@@"));
}

struct bytes next_field(struct bytes *record) {
    struct bytes field = take_until(record, BYTES("\t@"));
    return (struct bytes){fuzz_copy(field), field.size};
}

const char *next_text(struct bytes *record) {
    return *vector_add(&blocks) = memory_printf("%s", arena_text(&fuzz_arena, take_until(record, BYTES("\t@"))));
}

int64_t next_number(struct bytes *record) {
    return strtoll(arena_text(&fuzz_arena, take_until(record, BYTES("\t@"))), nullptr, 10);
}

static bool tree_list(struct source *, const char *path, struct arena *arena, source_listing *listing, struct error *) {
    size_t skip = *path ? strlen(path) + 1 : 0;
    vector_each (file, &files) {
        if (skip && (strncmp(file->path, path, skip - 1) != 0 || file->path[skip - 1] != '/'))
            continue;
        struct bytes name = {(const uint8_t *)file->path + skip, strcspn(file->path + skip, "/")};
        bool is_folder = name.data[name.size], is_new = source_name_is_plain(name);
        vector_each (entry, listing)
            is_new = is_new && !bytes_equal(bytes_of(entry->name), name);
        if (is_new)
            *vector_add(listing) =
                (struct source_entry){arena_text(arena, name), is_folder, is_folder ? 0 : file->content.size};
    }
    return true;
}

static bool tree_open(struct source *source, const char *path, struct source_file **opened, struct error *) {
    vector_each (file, &files) {
        if (*opened || strcmp(file->path, path) != 0)
            continue;
        struct open_file *fresh = memory_new(struct open_file);
        source_file_init(&fresh->base, source, path, file->content.size);
        fresh->data = file->content.data;
        *opened = &fresh->base;
    }
    return true;
}

static bool tree_read(struct source_file *file, struct read_request *request, struct error *) {
    require(request->offset <= file->size && request->size <= file->size - request->offset);
    memcpy(request->to, ((struct open_file *)file)->data + request->offset, request->size);
    return true;
}

struct source *fuzz_tree(void) {
    static const struct source_driver driver = {.list = tree_list, .open = tree_open, .read = tree_read};
    static const struct source_options options = {.resources = &fuzz_resources};
    if (!tree) {
        tree = memory_new(struct source);
        source_init(tree, &driver, &options, "tree");
    }
    return tree;
}

void fuzz_tree_add(const char *path, struct bytes content) {
    *vector_add(&files) = (struct tree_file){path, content};
}
