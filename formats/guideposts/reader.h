/* Reads a TABLE.guideposts file. Opening reads only its directory; cursors read the nodes on their way. */
#pragma once

#include "formats/guideposts/post.h"
#include "formats/source/source.h"

struct post_family {
    struct bytes name;
    uint64_t width; /* without posts, that of Phoenix's empty marker; 0 if statistics are off or it is unknown */
    struct post_sum total;
    const struct post_sum *before_region; /* the posts before each region's start, then the total */
    struct {
        uint64_t height, offset, size;
    } root;
};

static inline bool post_family_has_marker(const struct post_family *family) {
    return family->width && !family->total.posts;
}

/* Owns all that it points to, except its input. */
struct guideposts {
    const char *table;
    struct bytes notes;
    VECTOR(struct key_range) regions; /* at least one; they cover every key */
    VECTOR(struct post_family) families;

    struct source_file *file;
    struct bytes image;
    struct arena arena;
};

/* Tells these files from others by their first bytes. */
bool guideposts_recognise(struct source_file *file, bool *recognised, struct error *error);
/* Both borrow their input. Close the posts even after a failure. */
bool guideposts_open(struct guideposts *posts, struct source_file *file, struct error *error);
bool guideposts_open_image(struct guideposts *posts, struct bytes image, struct error *error);
void guideposts_close(struct guideposts *posts);
/* NULL if absent. */
const struct post_family *guideposts_family(const struct guideposts *posts, struct bytes name);

/* A place among one family's posts. It has none until the first seek. */
struct post_cursor {
    bool at_end;
    struct guide_post post; /* valid until the cursor moves */
    struct post_sum before; /* all the posts before this place */
    uint64_t blocks_read;
    struct post_path *path;
};

void post_cursor_open(struct post_cursor *cursor, const struct guideposts *posts, const struct post_family *family);
void post_cursor_close(struct post_cursor *cursor);
/* Goes to the first post at or after the key, reading one node of each height at most. */
bool post_cursor_seek(struct post_cursor *cursor, struct bytes key, struct error *error);
/* The cursor must not be at the end. */
bool post_cursor_advance(struct post_cursor *cursor, struct error *error);
