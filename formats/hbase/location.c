#include "formats/hbase/location.h"

struct location location_child(struct location parent, const char *name, struct arena *arena) {
    return (struct location){parent.source, arena_printf(arena, "%s%s%s", parent.path, *parent.path ? "/" : "", name)};
}

const char *location_name(struct location location, struct arena *arena) {
    char *name = source_path_name(location.source, location.path);
    const char *copy = arena_text(arena, bytes_of(name));
    free(name);
    return copy;
}

bool location_list_folder(struct location location, struct arena *arena, struct folder *folder, struct error *error) {
    source_listing listing = {};
    bool ok = source_list_folder(location.source, location.path, arena, &listing, error);
    struct source_entry *items = arena_array(arena, listing.count, sizeof *items);
    for (size_t i = 0; i < listing.count; i++)
        items[i] = listing.items[i];
    *folder = (struct folder){location, items, listing.count};
    vector_free(&listing);
    return ok;
}

bool location_read(struct location location, size_t limit, struct arena *arena, struct bytes *content,
                   struct error *error) {
    struct buffer buffer = {};
    bool ok = source_read_whole(location.source, location.path, limit, &buffer, error);
    *content = arena_copy(arena, buffer_bytes(&buffer));
    buffer_free(&buffer);
    return ok;
}

bool location_blame(struct location location, struct error *error) {
    char *name = source_path_name(location.source, location.path);
    error_prefix(error, "%s", name);
    free(name);
    return false;
}

static int compare_to_entry(const void *name, const void *entry) {
    return strcmp(name, ((const struct source_entry *)entry)->name);
}

const struct source_entry *folder_find(const struct folder *folder, const char *name) {
    return folder->count ? bsearch(name, folder->items, folder->count, sizeof *folder->items, compare_to_entry)
                         : nullptr;
}

bool folder_enter(const struct folder *parent, const char *name, struct arena *arena, struct folder *child,
                  struct error *error) {
    *child = (struct folder){.location = location_child(parent->location, name, arena)};
    return !folder_find(parent, name) || location_list_folder(child->location, arena, child, error);
}

bool text_consists_of(const char *text, const char *characters) {
    return *text && !text[strspn(text, characters)];
}
