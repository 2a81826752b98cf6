#include "wal/archive/items.h"

#include <ctype.h>

/* A name that follows no pattern need not be unique, so it keeps its folders. Names also serve as keys in JSON. */
static const char *name_in_archive(const char *path, const struct wal_name *parsed, struct arena *arena) {
    const char *slash = strrchr(path, '/');
    int folders = slash && !parsed->chain ? (int)(slash + 1 - path) : 0;
    struct buffer name = {};
    for (const char *at = arena_printf(arena, "%.*s%s", folders, path, parsed->segment); *at; at++) {
        if (isascii(*at) && *at != '/' && (*at != '.' || name.size))
            buffer_add_byte(&name, (uint8_t)*at);
        else
            buffer_printf(&name, "%%%02X", (uint8_t)*at);
    }
    const char *kept = arena_text(arena, buffer_bytes(&name));
    buffer_free(&name);
    return kept;
}

static struct archive_item *add_item(archive_items *items, const char *path, struct arena *arena) {
    struct archive_item *item = vector_add(items);
    *item = (struct archive_item){.parsed = wal_name_parse(path, arena)};
    item->name = name_in_archive(path, &item->parsed, arena);
    return item;
}

static int compare_items(const void *left, const void *right) {
    const struct archive_item *a = left, *b = right;
    int order = strcmp(a->parsed.chain ? a->parsed.chain : "", b->parsed.chain ? b->parsed.chain : "");
    if (!order)
        order = COMPARE(a->parsed.create_time, b->parsed.create_time);
    return order ? order : strcmp(a->name, b->name);
}

void archive_items_match(const location_list *originals, const wal_copies *archived, struct arena *arena,
                         archive_items *items) {
    archive_items files = {};
    vector_each (original, originals) {
        struct archive_item *file = add_item(&files, original->path, arena);
        *vector_add(&file->originals) = *original;
    }
    vector_each (copy, archived)
        add_item(&files, copy->location.path, arena)->archived = *copy;
    vector_sort(&files, compare_items);
    vector_each (file, &files) {
        if (!items->count || compare_items(file, vector_last(items)))
            *vector_add(items) = (struct archive_item){.name = file->name, .parsed = file->parsed};
        struct archive_item *item = vector_last(items);
        if (file->originals.count)
            *vector_add(&item->originals) = file->originals.items[0];
        else
            item->archived = file->archived;
    }
    archive_items_free(&files);
}

void archive_items_free(archive_items *items) {
    vector_each (item, items) {
        source_file_close(item->file);
        vector_free(&item->originals);
    }
    vector_free(items);
}
