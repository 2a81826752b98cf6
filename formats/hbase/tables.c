#include "formats/hbase/tables.h"

enum { DESCRIPTOR_LIMIT = 16 << 20, REGION_INFO_LIMIT = 1 << 20, REGIONS_PER_THREAD = 4 };

void table_free(struct loaded_table *table) {
    vector_each (region, &table->table.regions) {
        vector_each (family, &region->families) {
            vector_free(&family->files);
        }
        vector_free(&region->families);
        vector_free(&region->recovered_edits);
    }
    vector_free(&table->table.regions);
    vector_each (arena, &table->worker_arenas) {
        arena_free(arena);
    }
    vector_free(&table->worker_arenas);
    arena_free(&table->arena);
}

bool entry_is_region(const struct source_entry *entry) {
    return entry->is_folder && text_consists_of(entry->name, HEX_DIGITS);
}

bool entry_is_family(const struct source_entry *entry) {
    return entry->is_folder && *entry->name != '.' && strcmp(entry->name, "recovered.edits") != 0;
}

/* The name is .tableinfo.SEQUENCE[.LENGTH]. The length matters, since a message that is cut may still parse. */
static bool read_descriptor_file(struct location file, const char *suffix, struct arena *arena,
                                 struct table_descriptor *descriptor, struct error *error) {
    struct bytes content;
    if (!location_read(file, DESCRIPTOR_LIMIT, arena, &content, error))
        return false;
    const char *length = strchr(suffix, '.');
    if (length && strtoull(length + 1, nullptr, 10) != content.size)
        return fail_at(file, error, STATUS_DAMAGED, "holds %zu bytes, unlike what its name says", content.size);
    return descriptor_from_file(content, arena, descriptor, error) || location_blame(file, error);
}

/* Like HBase, takes the newest that is whole: an older one remains only while its successor is being written. */
bool table_read_descriptor(struct location location, struct arena *arena, struct table_descriptor *descriptor,
                           struct error *error) {
    struct folder folder;
    if (!location_list_folder(location_child(location, ".tabledesc", arena), arena, &folder, error))
        return false;
    (void)fail_at(location, error, STATUS_DAMAGED,
                  "the table's descriptor, .tabledesc/.tableinfo.*, is missing; copy hidden files too");
    const struct bytes prefix = BYTES(".tableinfo.");
    for (size_t i = folder.count; i-- && error->status == STATUS_DAMAGED;) {
        const char *name = folder.items[i].name;
        if (bytes_start_with(bytes_of(name), prefix) &&
            read_descriptor_file(location_child(folder.location, name, arena), name + prefix.size, arena, descriptor,
                                 error))
            return true;
    }
    return false;
}

struct region_reading {
    struct loaded_table *table;
    struct finder *finder;
    struct folder folder;
    VECTOR(struct folder) others; /* other folders of the same table, as under a separate WAL root */
};

static void add_recovered_edits(struct stored_region *region, struct location file, const char *name) {
    vector_each (known, &region->recovered_edits) {
        if (!strcmp(basename(known->path), name))
            return;
    }
    *vector_add(&region->recovered_edits) = file;
}

/* Finished edits are named by a number alone; any suffix but .seqid marks a file as unfinished or set aside. */
static bool read_recovery(const struct folder *parent, const char *path, struct arena *arena,
                          struct stored_region *region, struct error *error) {
    struct folder folder;
    if (!location_list_folder(location_child(parent->location, path, arena), arena, &folder, error))
        return false;
    vector_each (entry, &folder) {
        size_t digits = strspn(entry->name, DIGITS);
        const char *suffix = entry->name + digits;
        if (digits && (!strcmp(suffix, ".seqid") || !strcmp(suffix, "_seqid")))
            region->recorded_sequence = MAX(region->recorded_sequence, strtoull(entry->name, nullptr, 10));
        else if (digits && !*suffix && !entry->is_folder)
            add_recovered_edits(region, location_child(folder.location, entry->name, arena), entry->name);
    }
    return true;
}

static bool read_all_recovery(const struct region_reading *reading, const struct folder *own, struct arena *arena,
                              struct stored_region *region, struct error *error) {
    if (folder_find(own, "recovered.edits") && !read_recovery(own, "recovered.edits", arena, region, error))
        return false;
    vector_each (other, &reading->others) {
        if (folder_find(other, region->info.name) &&
            !read_recovery(other, arena_printf(arena, "%s/recovered.edits", region->info.name), arena, region, error))
            return false;
    }
    return true;
}

static bool read_region_info(const struct folder *folder, const char *name, struct arena *arena,
                             struct region_info *info, struct error *error) {
    if (!folder_find(folder, ".regioninfo"))
        return fail_at(folder->location, error, STATUS_DAMAGED,
                       "the region has store files, but no .regioninfo; copy hidden files too");
    struct location file = location_child(folder->location, ".regioninfo", arena);
    struct bytes content;
    if (!location_read(file, REGION_INFO_LIMIT, arena, &content, error))
        return false;
    if (!region_info_from_file(content, arena, info, error))
        return location_blame(file, error);
    /* A region made before HBase 0.90 is named by a shorter hash. */
    if (strlen(name) == 32 && strcmp(name, info->name) != 0)
        return fail_at(file, error, STATUS_DAMAGED, "describes another region, %s", info->name);
    info->name = name;
    return true;
}

/* Leaves the region's name NULL if the folder is only a remnant. */
static bool read_region(void *context, size_t task, unsigned worker, struct error *error) {
    struct region_reading *reading = context;
    const struct source_entry *entry = &reading->folder.items[task];
    struct stored_region *region = &reading->table->table.regions.items[task];
    struct arena *arena = &reading->table->worker_arenas.items[worker];
    struct store store = {reading->finder, arena, &reading->table->descriptor, entry->name,
                          .in_snapshot = reading->table->table.snapshot != nullptr};
    struct folder folder = {};
    if (entry_is_region(entry) && !folder_enter(&reading->folder, entry->name, arena, &folder, error))
        return false;
    bool has_files = false;
    vector_each (family, &folder) {
        if (!family->is_folder && descriptor_family(store.table, bytes_of(family->name)))
            return fail_at(folder.location, error, STATUS_DAMAGED, "%s should be a column family's folder",
                           family->name);
        if (!entry_is_family(family))
            continue;
        store.family_name = family->name;
        store.family = vector_add(&region->families);
        *store.family = (struct stored_family){.name = bytes_of(family->name)};
        if (!folder_enter(&folder, family->name, arena, &store.folder, error) || !store_add_folder(&store, error))
            return false;
        has_files |= store.family->files.count > 0;
    }
    if (!has_files && !folder_find(&folder, ".regioninfo"))
        return true;
    return read_region_info(&folder, entry->name, arena, &region->info, error) &&
           (store.in_snapshot || read_all_recovery(reading, &folder, arena, region, error));
}

static bool list_other_folders(struct region_reading *reading, struct error *error) {
    struct loaded_table *table = reading->table;
    vector_each (other, &reading->finder->inventory->tables) {
        if (other->kind != FOLDER_SIDE && other->location.path != table->table.location.path &&
            !strcmp(other->table, table->descriptor.name) &&
            !location_list_folder(other->location, &table->arena, vector_add(&reading->others), error))
            return false;
    }
    return true;
}

static void drop_remnants(struct stored_table *table) {
    size_t kept = 0;
    vector_each (region, &table->regions) {
        if (region->info.name)
            table->regions.items[kept++] = *region;
        else
            vector_free(&region->families);
    }
    table->regions.count = kept;
}

bool table_read_regions(struct loaded_table *loaded, struct finder *finder, struct error *error) {
    struct stored_table *table = &loaded->table;
    struct region_reading reading = {.table = loaded, .finder = finder};
    bool ok = location_list_folder(table->location, &loaded->arena, &reading.folder, error) &&
              list_other_folders(&reading, error);
    size_t count = reading.folder.count;
    while (table->regions.count < count)
        *vector_add(&table->regions) = (struct stored_region){};
    unsigned threads = (unsigned)MIN(source_concurrency(table->location.source), count / REGIONS_PER_THREAD);
    while (loaded->worker_arenas.count <= threads)
        *vector_add(&loaded->worker_arenas) = (struct arena){};
    ok = ok && parallel_for(threads, count, read_region, &reading, error);
    if (ok)
        drop_remnants(table);
    vector_free(&reading.others);
    return ok;
}

/* Depth 0 is a table's folder, 1 a region's, 2 a family's and 3 its recovered.hfiles. */
static bool list_hfiles(struct location location, unsigned depth, struct arena *arena, location_list *files,
                        struct error *error) {
    struct folder folder;
    if (!location_list_folder(location, arena, &folder, error))
        return false;
    vector_each (entry, &folder) {
        bool enter = depth ? depth < 3 && entry_is_family(entry) : entry_is_region(entry);
        if (enter && !list_hfiles(location_child(location, entry->name, arena), depth + 1, arena, files, error))
            return false;
        if (depth >= 2 && !entry->is_folder && name_is_hfile(entry->name))
            *vector_add(files) = location_child(location, entry->name, arena);
    }
    return true;
}

bool table_list_hfiles(struct location folder, struct arena *arena, location_list *files, struct error *error) {
    return list_hfiles(folder, 0, arena, files, error);
}
