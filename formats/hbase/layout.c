#include "formats/hbase/tables.h"

struct known_table {
    const char *name;
    bool has_regions;
    struct loaded_table *loaded; /* NULL if the sources lack it */
};

struct layout {
    struct arena arena;
    struct inventory inventory;
    struct finder finder;
    VECTOR(struct snapshot) snapshots, preferred;
    VECTOR(struct known_table) tables;
    name_list names;
    location_list segments, hfiles;
    bool has_segments, has_hfiles;
};

static bool is_repeated(const source_list *sources, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (!strcmp(source_name(sources->items[i]), source_name(sources->items[index])))
            return true;
    return false;
}

bool layout_open(const source_list *sources, struct layout **opened, struct error *error) {
    struct layout *layout = memory_new(struct layout);
    finder_init(&layout->finder, &layout->inventory);
    for (size_t i = 0; i < sources->count; i++) {
        if (!is_repeated(sources, i) &&
            !inventory_add_source(&layout->inventory, sources->items[i], &layout->arena, error)) {
            layout_close(layout);
            return false;
        }
    }
    *opened = layout;
    return true;
}

static void close_table(struct loaded_table *table) {
    if (table)
        table_free(table);
    free(table);
}

void layout_close(struct layout *layout) {
    if (!layout)
        return;
    vector_each (known, &layout->tables) {
        close_table(known->loaded);
    }
    vector_free(&layout->tables);
    vector_free(&layout->snapshots);
    vector_free(&layout->preferred);
    vector_free(&layout->names);
    vector_free(&layout->segments);
    vector_free(&layout->hfiles);
    finder_free(&layout->finder);
    inventory_free(&layout->inventory);
    arena_free(&layout->arena);
    free(layout);
}

static bool open_snapshots(struct layout *layout, struct error *error) {
    const location_list *folders = &layout->inventory.snapshots;
    while (layout->snapshots.count < folders->count) {
        struct snapshot snapshot;
        if (!snapshot_open(folders->items[layout->snapshots.count], &layout->arena, &snapshot, error))
            return false;
        *vector_add(&layout->snapshots) = snapshot;
    }
    return true;
}

bool layout_prefer_snapshot(struct layout *layout, const char *name, struct error *error) {
    if (!open_snapshots(layout, error))
        return false;
    vector_each (snapshot, &layout->snapshots) {
        if (strcmp(snapshot->description->name, name) != 0)
            continue;
        if (!snapshot_is_sound(snapshot, error))
            return false;
        const char *table = snapshot->description->table;
        vector_each (other, &layout->preferred) {
            if (!strcmp(other->description->table, table) && other->description != snapshot->description)
                return fail(error, STATUS_USAGE, "the snapshots %s and %s both hold table %s; name only one",
                            other->description->name, name, table);
        }
        *vector_add(&layout->preferred) = *snapshot;
        return true;
    }
    return fail(error, STATUS_USAGE, "the sources hold no snapshot named %s", name);
}

/* Regions without a descriptor are a table only if they hold HFiles; then reading it reports what is missing. */
static bool is_table(struct layout *layout, const struct table_folder *folder, bool *is, struct error *error) {
    location_list files = {};
    bool ok = folder->kind != FOLDER_UNDESCRIBED || table_list_hfiles(folder->location, &layout->arena, &files, error);
    *is = folder->kind == FOLDER_TABLE || files.count;
    vector_free(&files);
    return ok;
}

bool layout_table_names(struct layout *layout, const name_list **result, struct error *error) {
    name_list *names = &layout->names;
    *result = names;
    if (names->count)
        return true;
    if (!open_snapshots(layout, error))
        return false;
    vector_each (folder, &layout->inventory.tables) {
        bool is = false;
        if (!is_table(layout, folder, &is, error)) {
            names->count = 0;
            return false;
        }
        if (is)
            *vector_add(names) = folder->table;
    }
    vector_each (snapshot, &layout->snapshots) {
        if (*snapshot->description->table)
            *vector_add(names) = snapshot->description->table;
    }
    /* With no other table, a snapshot of an unknown one is what was meant. */
    if (!names->count && layout->snapshots.count && !snapshot_is_sound(layout->snapshots.items, error))
        return false;
    vector_sort(names, compare_text_items);
    size_t kept = 0;
    vector_each (name, names) {
        if (!kept || strcmp(names->items[kept - 1], *name) != 0)
            names->items[kept++] = *name;
    }
    names->count = kept;
    return true;
}

/* Where a table is read from: at most one of the two. */
struct choice {
    const struct table_folder *folder;
    const struct snapshot *snapshot;
};

static bool choose_folder(struct layout *layout, const char *name, enum table_folder_kind kind, struct choice *choice,
                          struct error *error) {
    vector_each (folder, &layout->inventory.tables) {
        bool is = false;
        if (!choice->folder && folder->kind == kind && !strcmp(folder->table, name) &&
            !is_table(layout, folder, &is, error))
            return false;
        if (is)
            choice->folder = folder;
    }
    return true;
}

static bool choose(struct layout *layout, const char *name, struct choice *choice, struct error *error) {
    *choice = (struct choice){};
    vector_each (snapshot, &layout->preferred) {
        if (!strcmp(snapshot->description->table, name)) {
            choice->snapshot = snapshot;
            return true;
        }
    }
    if (!choose_folder(layout, name, FOLDER_TABLE, choice, error) ||
        !choose_folder(layout, name, FOLDER_UNDESCRIBED, choice, error))
        return false;
    if (choice->folder)
        return true;
    if (!open_snapshots(layout, error))
        return false;
    vector_each (snapshot, &layout->snapshots) {
        if (!strcmp(snapshot->description->table, name) &&
            (!choice->snapshot || snapshot->description->time > choice->snapshot->description->time))
            choice->snapshot = snapshot;
    }
    return true;
}

static int compare_regions(const void *left, const void *right) {
    const struct region_info *a = &((const struct stored_region *)left)->info;
    const struct region_info *b = &((const struct stored_region *)right)->info;
    int order = bytes_compare(a->range.from, b->range.from);
    return order ? order : COMPARE(a->id, b->id);
}

static bool read_table(struct choice choice, const char *name, struct finder *finder, struct loaded_table *loaded,
                       struct error *error) {
    struct stored_table *table = &loaded->table;
    table->descriptor = &loaded->descriptor;
    if (choice.folder) {
        table->location = choice.folder->location;
        if (!table_read_descriptor(table->location, &loaded->arena, &loaded->descriptor, error) ||
            (finder && !table_read_regions(loaded, finder, error)))
            return false;
    } else if (!snapshot_read(choice.snapshot, finder, loaded, error)) {
        return false;
    }
    vector_sort(&table->regions, compare_regions);
    return !strcmp(loaded->descriptor.name, name) ||
           fail_at(table->location, error, STATUS_DAMAGED, "should hold table %s, but its descriptor is that of %s",
                   name, loaded->descriptor.name);
}

static bool load(struct layout *layout, const char *name, bool with_regions, const struct stored_table **table,
                 struct error *error) {
    vector_each (known, &layout->tables) {
        if (!strcmp(known->name, name) && (known->has_regions || !with_regions)) {
            *table = known->loaded ? &known->loaded->table : nullptr;
            return true;
        }
    }
    struct choice choice;
    if (!choose(layout, name, &choice, error))
        return false;
    struct loaded_table *loaded = choice.folder || choice.snapshot ? memory_new(struct loaded_table) : nullptr;
    if (loaded && !read_table(choice, name, with_regions ? &layout->finder : nullptr, loaded, error)) {
        close_table(loaded);
        return false;
    }
    *vector_add(&layout->tables) =
        (struct known_table){arena_text(&layout->arena, bytes_of(name)), with_regions, loaded};
    *table = loaded ? &loaded->table : nullptr;
    return true;
}

bool layout_table(struct layout *layout, const char *name, const struct stored_table **table, struct error *error) {
    return load(layout, name, true, table, error);
}

bool layout_descriptor(struct layout *layout, const char *name, const struct table_descriptor **descriptor,
                       struct error *error) {
    const struct stored_table *table = nullptr;
    bool ok = load(layout, name, false, &table, error);
    *descriptor = table ? table->descriptor : nullptr;
    return ok;
}

bool layout_mob_file(struct layout *layout, const char *table, struct bytes family, struct bytes file_name,
                     struct location *location, struct error *error) {
    struct arena arena = {};
    struct file_address address = {table, mob_region_name(table, &arena), arena_text(&arena, family),
                                   arena_text(&arena, file_name)};
    bool ok = finder_find(&layout->finder, address, location, &(uint64_t){}, error) &&
              (location->source ||
               fail(error, STATUS_DAMAGED, "table %s: the MOB file %s is in neither mobdir/ nor archive/ of any source",
                    table, address.name));
    arena_free(&arena);
    return ok;
}

static bool add_loose(struct layout *layout, enum source_content wanted, location_list *files, struct error *error) {
    vector_each (file, &layout->inventory.loose) {
        bool counts = false;
        if (!inventory_counts_as(*file, wanted, &counts, error))
            return false;
        if (counts)
            *vector_add(files) = *file;
    }
    return true;
}

bool layout_wal_segments(struct layout *layout, const location_list **segments, struct error *error) {
    *segments = &layout->segments;
    if (layout->has_segments)
        return true;
    layout->segments.count = 0;
    vector_each (segment, &layout->inventory.segments) {
        *vector_add(&layout->segments) = *segment;
    }
    layout->has_segments = add_loose(layout, CONTENT_WAL, &layout->segments, error);
    return layout->has_segments;
}

bool layout_hfiles(struct layout *layout, const location_list **files, struct error *error) {
    *files = &layout->hfiles;
    if (layout->has_hfiles)
        return true;
    layout->hfiles.count = 0;
    vector_each (folder, &layout->inventory.tables) {
        if (!table_list_hfiles(folder->location, &layout->arena, &layout->hfiles, error))
            return false;
    }
    layout->has_hfiles = add_loose(layout, CONTENT_HFILE, &layout->hfiles, error);
    return layout->has_hfiles;
}
