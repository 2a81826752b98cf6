#include "cmd/inspect/hfile_list.h"

#include "cmd/inspect/settings.h"

/* The parts of data/NAMESPACE/TABLE/REGION/FAMILY/FILE, from its end. */
enum { PART_FILE, PART_FAMILY, PART_REGION, PART_TABLE, PART_NAMESPACE, PART_DATA, PART_COUNT };

static void split_path(const char *name, struct arena *arena, const char *parts[PART_COUNT]) {
    char *path = arena_text(arena, bytes_of(name));
    for (int found = 0; found < PART_COUNT;) {
        char *slash = strrchr(path, '/');
        const char *part = arena_text(arena, bytes_of(slash ? slash + 1 : path));
        *(slash ? slash : path) = '\0';
        if (!slash || (*part && (found != PART_FAMILY || strcmp(part, "recovered.hfiles") != 0)))
            parts[found++] = part;
    }
}

static void add_if_selected(struct location location, struct arena *arena, hfile_list *files) {
    char *name = source_path_name(location.source, location.path);
    char *resolved = *name == '/' ? nullptr : realpath(name, nullptr);
    const char *parts[PART_COUNT];
    split_path(resolved ? resolved : name, arena, parts);
    const char *table = nullptr;
    if (!strcmp(parts[PART_DATA], "data"))
        table = strcmp(parts[PART_NAMESPACE], "default") != 0
                    ? arena_printf(arena, "%s:%s", parts[PART_NAMESPACE], parts[PART_TABLE])
                    : parts[PART_TABLE];
    else if (!strcmp(parts[PART_TABLE], "hfiles")) /* OUT/hfiles/TABLE/FAMILY/FILE */
        table = parts[PART_REGION];
    else if (inspect_settings.tables.count == 1)
        table = inspect_settings.tables.items[0];
    if (table_is_selected(table ? table : "") && region_is_selected(parts[PART_REGION]))
        *vector_add(files) = (struct listed_hfile){location, arena_text(arena, bytes_of(name)), table};
    free(resolved);
    free(name);
}

bool list_hfiles(struct layout *layout, struct arena *arena, hfile_list *files, struct error *error) {
    const location_list *all;
    if (!layout_hfiles(layout, &all, error))
        return false;
    vector_each (location, all)
        add_if_selected(*location, arena, files);
    return all->count || fail(error, STATUS_USAGE, NO_HFILES);
}
