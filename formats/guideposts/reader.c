#include "formats/guideposts/reader.h"

#include "formats/guideposts/format.h"

#include <inttypes.h>

/* The nodes that a cursor went through last, so that near-by seeks read nothing. */
struct post_path {
    const struct guideposts *posts;
    const struct post_family *family;
    struct {
        struct block_place place; /* zero while `content` is not valid */
        struct buffer content;
    } levels[MAX_HEIGHT];
    struct scanner leaf;
    struct buffer key, successor;
};

static const char *input_name(const struct guideposts *posts) {
    return posts->file ? source_file_name(posts->file) : "guide posts in memory";
}

static uint64_t input_size(const struct guideposts *posts) {
    return posts->file ? source_file_size(posts->file) : posts->image.size;
}

static bool damaged(const struct guideposts *posts, uint64_t offset, const char *what, struct error *error) {
    return fail(error, STATUS_DAMAGED, "%s: offset %" PRIu64 ": %s", input_name(posts), offset, what);
}

static bool read_input(const struct guideposts *posts, uint64_t offset, uint8_t *to, size_t size, struct error *error) {
    if (posts->file)
        return source_file_read(posts->file, offset, to, size, error);
    memcpy(to, posts->image.data + offset, size);
    return true;
}

static bool read_block(const struct guideposts *posts, struct block_place place, struct buffer *content,
                       struct error *error) {
    if (place.size <= CHECKSUM_SIZE || place.size > MAX_BLOCK_SIZE || place.offset > input_size(posts) ||
        place.size > input_size(posts) - place.offset)
        return damaged(posts, place.offset, "a block lies outside the file", error);
    content->size = 0;
    if (!read_input(posts, place.offset, buffer_room(content, place.size), place.size, error))
        return false;
    content->size = place.size - CHECKSUM_SIZE;
    return load_be32(content->data + content->size) == block_checksum(buffer_bytes(content)) ||
           damaged(posts, place.offset, "the block's checksum is wrong", error);
}

static struct post_sum scan_sum(struct scanner *scanner) {
    struct post_sum sum = {.posts = scan_varint(scanner)};
    sum.rows = scan_varint(scanner);
    sum.bytes = scan_varint(scanner);
    return sum;
}

static struct block_place scan_place(struct scanner *scanner) {
    struct block_place place = {.offset = scan_varint(scanner)};
    place.size = scan_varint(scanner);
    return place;
}

static void scan_regions(struct guideposts *posts, struct scanner *scanner) {
    struct buffer key = {};
    uint64_t decoded = 0;
    for (uint64_t left = scan_varint(scanner); left && !scanner->failed; left--) {
        struct bytes start = arena_copy(&posts->arena, scan_post_key(scanner, &key));
        if (posts->regions.count) {
            scanner->failed |= bytes_compare(start, vector_last(&posts->regions)->from) <= 0;
            vector_last(&posts->regions)->to = start;
        }
        *vector_add(&posts->regions) = (struct key_range){.from = start};
        decoded += start.size;
        scanner->failed |= decoded > MAX_BLOCK_SIZE;
    }
    scanner->failed |= !posts->regions.count || posts->regions.items[0].from.size;
    buffer_free(&key);
}

static void scan_family(struct guideposts *posts, struct scanner *scanner) {
    struct post_family family = {.name = arena_copy(&posts->arena, scan_delimited(scanner))};
    family.width = scan_varint(scanner);
    family.root.height = scan_varint(scanner);
    family.root.offset = scan_varint(scanner);
    family.root.size = scan_varint(scanner);
    struct post_sum *before = arena_array(&posts->arena, posts->regions.count + 1, sizeof *before);
    for (size_t region = 0; region < posts->regions.count; region++)
        before[region + 1] = post_sum_plus(before[region], scan_sum(scanner));
    family.before_region = before;
    family.total = before[posts->regions.count];
    scanner->failed |= family.root.height > MAX_HEIGHT || !family.root.height != !family.total.posts;
    *vector_add(&posts->families) = family;
}

static bool parse_directory(struct guideposts *posts, struct bytes directory) {
    struct scanner scanner = scanner_of(directory);
    posts->table = arena_text(&posts->arena, scan_delimited(&scanner));
    posts->notes = arena_copy(&posts->arena, scan_delimited(&scanner));
    scan_regions(posts, &scanner);
    for (uint64_t left = scan_varint(&scanner); left && !scanner.failed; left--)
        scan_family(posts, &scanner);
    return !scanner.failed && !scanner_left(&scanner);
}

/* Sets the version to -1 if this is another kind of file. */
static bool read_version(const struct guideposts *posts, int64_t *version, struct error *error) {
    uint8_t header[HEADER_SIZE] = {};
    if (input_size(posts) >= HEADER_SIZE && !read_input(posts, 0, header, HEADER_SIZE, error))
        return false;
    bool recognised = bytes_start_with((struct bytes){header, HEADER_SIZE}, GUIDEPOSTS_MAGIC);
    *version = recognised ? (int64_t)load_be32(header + GUIDEPOSTS_MAGIC.size) : -1;
    return true;
}

static bool read_directory(struct guideposts *posts, struct error *error) {
    int64_t version = 0;
    if (!read_version(posts, &version, error))
        return false;
    if (version < 0)
        return damaged(posts, 0, "not a guide-post file", error);
    if (version != GUIDEPOSTS_VERSION)
        return fail(error, STATUS_REFUSED,
                    "%s: has format version %" PRId64
                    ", and this rekindle reads version %d; run `rekindle stats` again",
                    input_name(posts), version, GUIDEPOSTS_VERSION);
    uint8_t trailer[TRAILER_SIZE];
    uint64_t end = input_size(posts) - TRAILER_SIZE;
    if (!read_input(posts, end, trailer, TRAILER_SIZE, error))
        return false;
    if (load_be32(trailer) > end)
        return damaged(posts, end, "the file is cut short", error);
    struct block_place place = {end - load_be32(trailer), load_be32(trailer)};
    struct buffer directory = {};
    bool ok = read_block(posts, place, &directory, error) &&
              (parse_directory(posts, buffer_bytes(&directory)) ||
               damaged(posts, place.offset, "the directory is malformed", error));
    buffer_free(&directory);
    return ok;
}

bool guideposts_recognise(struct source_file *file, bool *recognised, struct error *error) {
    int64_t version = -1;
    bool ok = read_version(&(struct guideposts){.file = file}, &version, error);
    *recognised = version >= 0;
    return ok;
}

bool guideposts_open(struct guideposts *posts, struct source_file *file, struct error *error) {
    *posts = (struct guideposts){.file = file};
    return read_directory(posts, error);
}

bool guideposts_open_image(struct guideposts *posts, struct bytes image, struct error *error) {
    *posts = (struct guideposts){.image = image};
    return read_directory(posts, error);
}

void guideposts_close(struct guideposts *posts) {
    vector_free(&posts->regions);
    vector_free(&posts->families);
    arena_free(&posts->arena);
}

const struct post_family *guideposts_family(const struct guideposts *posts, struct bytes name) {
    vector_each (family, &posts->families)
        if (bytes_equal(family->name, name))
            return family;
    return nullptr;
}

void post_cursor_open(struct post_cursor *cursor, const struct guideposts *posts, const struct post_family *family) {
    *cursor = (struct post_cursor){.at_end = true, .path = memory_new(struct post_path)};
    cursor->path->posts = posts;
    cursor->path->family = family;
}

void post_cursor_close(struct post_cursor *cursor) {
    for (size_t level = 0; level < MAX_HEIGHT; level++)
        buffer_free(&cursor->path->levels[level].content);
    buffer_free(&cursor->path->key);
    buffer_free(&cursor->path->successor);
    free(cursor->path);
}

static bool enter_node(struct post_cursor *cursor, size_t level, struct block_place place, struct scanner *node,
                       struct error *error) {
    struct post_path *path = cursor->path;
    struct block_place *held = &path->levels[level].place;
    if (!held->size || held->offset != place.offset || held->size != place.size) {
        held->size = 0;
        cursor->blocks_read++;
        if (!read_block(path->posts, place, &path->levels[level].content, error))
            return false;
        *held = place;
    }
    *node = scanner_of(buffer_bytes(&path->levels[level].content));
    path->key.size = 0;
    return true;
}

/* Finds the first child whose keys reach the given one, adding up those before it. */
static bool find_child(struct post_cursor *cursor, struct scanner *node, struct bytes key, struct block_place *child) {
    while (scanner_left(node) && !node->failed) {
        scan_post_key(node, &cursor->path->key);
        struct bytes last_key = scan_post_key(node, &cursor->path->key);
        struct post_sum sum = scan_sum(node);
        *child = scan_place(node);
        if (bytes_compare(last_key, key) >= 0)
            return true;
        cursor->before = post_sum_plus(cursor->before, sum);
    }
    return false;
}

static bool find_post(struct post_cursor *cursor, struct scanner *leaf, struct bytes key) {
    while (scanner_left(leaf) && !leaf->failed) {
        cursor->post = scan_post(leaf, &cursor->path->key);
        if (bytes_compare(cursor->post.key, key) >= 0)
            return true;
        cursor->before = post_sum_with(cursor->before, &cursor->post);
    }
    return false;
}

bool post_cursor_seek(struct post_cursor *cursor, struct bytes key, struct error *error) {
    struct post_path *path = cursor->path;
    const struct post_family *family = path->family;
    struct block_place place = {family->root.offset, family->root.size};
    cursor->before = (struct post_sum){};
    cursor->at_end = true;
    for (size_t level = family->root.height; level--;) {
        uint64_t offset = place.offset;
        if (!enter_node(cursor, level, place, &path->leaf, error))
            return false;
        bool found = level ? find_child(cursor, &path->leaf, key, &place) : find_post(cursor, &path->leaf, key);
        if (path->leaf.failed || (!found && cursor->before.posts != family->total.posts))
            return damaged(path->posts, offset, "a node of the tree is malformed", error);
        if (!found)
            return true;
    }
    cursor->at_end = !family->root.height;
    return true;
}

bool post_cursor_advance(struct post_cursor *cursor, struct error *error) {
    struct post_path *path = cursor->path;
    buffer_set(&path->successor, cursor->post.key);
    buffer_add_byte(&path->successor, 0);
    if (!scanner_left(&path->leaf))
        return post_cursor_seek(cursor, buffer_bytes(&path->successor), error);
    cursor->before = post_sum_with(cursor->before, &cursor->post);
    cursor->post = scan_post(&path->leaf, &path->key);
    if (path->leaf.failed || bytes_compare(cursor->post.key, buffer_bytes(&path->successor)) < 0)
        return damaged(path->posts, path->levels[0].place.offset, "a leaf of the tree is malformed", error);
    return true;
}
