/* Guide posts, and their encoding as a list in key order.
 *
 * Keys are prefix-encoded as Phoenix's are in memory: a vlong for the length shared with the previous key, a vlong for
 * the length of the rest, and the rest. A post is its key, then varints of its rows and its bytes. */
#pragma once

#include "formats/base/buffer.h"
#include "formats/base/scanner.h"
#include "formats/cell.h"

/* The rows and bytes of one family between the previous post, or the region's start, and this row key. */
struct guide_post {
    struct bytes key;
    uint64_t rows, bytes;
};

struct post_sum {
    uint64_t posts, rows, bytes;
};

static inline struct post_sum post_sum_plus(struct post_sum a, struct post_sum b) {
    return (struct post_sum){a.posts + b.posts, a.rows + b.rows, a.bytes + b.bytes};
}

static inline struct post_sum post_sum_minus(struct post_sum a, struct post_sum b) {
    return (struct post_sum){a.posts - b.posts, a.rows - b.rows, a.bytes - b.bytes};
}

static inline struct post_sum post_sum_with(struct post_sum sum, const struct guide_post *post) {
    return post_sum_plus(sum, (struct post_sum){1, post->rows, post->bytes});
}

/* A list being written. A zeroed one is empty. */
struct post_list {
    struct buffer encoded, last_key;
};

static inline void post_list_add_key(struct post_list *list, struct bytes key) {
    size_t shared = bytes_shared(buffer_bytes(&list->last_key), key);
    struct bytes rest = bytes_after(key, shared);
    buffer_add_vlong(&list->encoded, (int64_t)shared);
    buffer_add_vlong(&list->encoded, (int64_t)rest.size);
    buffer_add(&list->encoded, rest);
    list->last_key.size = shared;
    buffer_add(&list->last_key, rest);
}

static inline void post_list_add(struct post_list *list, const struct guide_post *post) {
    post_list_add_key(list, post->key);
    buffer_add_varint(&list->encoded, post->rows);
    buffer_add_varint(&list->encoded, post->bytes);
}

static inline void post_list_free(struct post_list *list) {
    buffer_free(&list->encoded);
    buffer_free(&list->last_key);
}

/* Turns `key` from the list's previous key, which is empty at first, into the next. */
static inline struct bytes scan_post_key(struct scanner *scanner, struct buffer *key) {
    uint64_t shared = (uint64_t)scan_vlong(scanner);
    struct bytes rest = scan_bytes(scanner, (uint64_t)scan_vlong(scanner));
    if (shared > key->size || shared + rest.size > ROW_KEY_MAX_SIZE) {
        scanner->failed = true;
    } else {
        key->size = shared;
        buffer_add(key, rest);
    }
    return buffer_bytes(key);
}

/* The post borrows `key`. */
static inline struct guide_post scan_post(struct scanner *scanner, struct buffer *key) {
    struct guide_post post = {.key = scan_post_key(scanner, key)};
    post.rows = scan_varint(scanner);
    post.bytes = scan_varint(scanner);
    return post;
}
