/* A snapshot is a folder with a description, .snapshotinfo, and names the table's files without holding them. Version 2
 * lists them in data.manifest. Version 0 mirrors the table's folders, with an empty file standing for each HFile. */
#include "formats/hbase/tables.h"

enum { DESCRIPTION_LIMIT = 1 << 20, MANIFEST_LIMIT = 128 << 20 };
enum { VERSION_FOLDERS = 0, VERSION_MANIFEST = 2, KIND_WITHOUT_FLUSH = 2 };

/* An absent part is damage to that snapshot alone, whereas a failure to read stops any run. */
static bool read_part(struct location folder, const char *name, size_t limit, struct arena *arena,
                      struct bytes *content, struct error *error) {
    struct location location = location_child(folder, name, arena);
    struct source_file *file = nullptr;
    if (!source_file_find(location.source, location.path, &file, error))
        return false;
    if (!file)
        return fail_at(folder, error, STATUS_DAMAGED, "the snapshot lacks its %s; copy it again, with hidden files",
                       name);
    source_file_close(file);
    return location_read(location, limit, arena, content, error);
}

static bool read_description(struct snapshot *snapshot, struct arena *arena, struct error *error) {
    struct bytes content;
    if (!read_part(snapshot->folder, ".snapshotinfo", DESCRIPTION_LIMIT, arena, &content, error))
        return false;
    snapshot->description = message_unpack(&stored__snapshot__descriptor, content, arena);
    return snapshot->description || fail_at(location_child(snapshot->folder, ".snapshotinfo", arena), error,
                                            STATUS_DAMAGED, "is not a snapshot's description");
}

static int compare_families(const void *a, const void *b) {
    return bytes_compare(((const struct stored_family *)a)->name, ((const struct stored_family *)b)->name);
}

static bool add_region(struct loaded_table *table, const Stored__SnapshotRegion *message, struct store *store,
                       struct error *error) {
    struct region_info info;
    if (!region_info_from_message(message->info, store->arena, &info, error))
        return location_blame(store->folder.location, error);
    if (info.replica || (!info.id && bytes_equal(info.range.from, MOB_REGION_START)))
        return true;
    struct stored_region *region = vector_add(&table->table.regions);
    *region = (struct stored_region){.info = info};
    store->region = info.name;
    for (size_t i = 0; i < message->n_families; i++) {
        const Stored__SnapshotFamily *family = message->families[i];
        if (!source_name_is_plain(message_bytes(family->name)))
            return fail_at(store->folder.location, error, STATUS_DAMAGED, "holds an impossible column family name");
        store->family = vector_add(&region->families);
        *store->family = (struct stored_family){.name = message_bytes(family->name)};
        store->family_name = arena_text(store->arena, store->family->name);
        for (size_t j = 0; j < family->n_files; j++)
            if (!store_add_entry(store, family->files[j]->name, family->files[j]->reference, error))
                return false;
    }
    vector_sort(&region->families, compare_families);
    return true;
}

static bool read_manifest(struct loaded_table *table, struct finder *finder, struct error *error) {
    struct arena *arena = &table->arena;
    struct location file = location_child(table->table.location, "data.manifest", arena);
    struct bytes content;
    if (!read_part(table->table.location, "data.manifest", MANIFEST_LIMIT, arena, &content, error))
        return false;
    const Stored__Manifest *manifest = message_unpack(&stored__manifest__descriptor, content, arena);
    if (!manifest)
        return fail_at(file, error, STATUS_DAMAGED, "is not a snapshot's manifest");
    if (!descriptor_from_message(manifest->table, arena, &table->descriptor, error))
        return location_blame(file, error);
    struct store store = {finder, arena, &table->descriptor, .folder.location = file, .in_snapshot = true};
    for (size_t i = 0; finder && i < manifest->n_regions; i++)
        if (!add_region(table, manifest->regions[i], &store, error))
            return false;
    return true;
}

/* The folder has the snapshot's name, and the manifest the table's. Its time is lost, so it may be the newest. */
static bool describe_damaged(struct snapshot *snapshot, struct arena *arena, struct error *error) {
    struct error *damage = arena_new(arena, struct error);
    *damage = *error;
    snapshot->damage = damage;
    struct loaded_table table = {.table.location = snapshot->folder};
    bool named = read_manifest(&table, nullptr, error);
    Stored__Snapshot *description = arena_new(arena, Stored__Snapshot);
    description->name = basename((char *)location_name(snapshot->folder, arena));
    description->table = arena_text(arena, bytes_of(named ? table.descriptor.name : ""));
    description->time = INT64_MAX;
    snapshot->description = description;
    table_free(&table);
    return named || error->status != STATUS_IO;
}

bool snapshot_open(struct location folder, struct arena *arena, struct snapshot *snapshot, struct error *error) {
    *snapshot = (struct snapshot){.folder = folder};
    return read_description(snapshot, arena, error) ||
           (error->status != STATUS_IO && describe_damaged(snapshot, arena, error));
}

bool snapshot_is_sound(const struct snapshot *snapshot, struct error *error) {
    if (snapshot->damage)
        *error = *snapshot->damage;
    return !snapshot->damage;
}

bool snapshot_read(const struct snapshot *snapshot, struct finder *finder, struct loaded_table *table,
                   struct error *error) {
    if (!snapshot_is_sound(snapshot, error))
        return false;
    const Stored__Snapshot *description = snapshot->description;
    table->table.location = snapshot->folder;
    table->table.snapshot = description->name;
    table->table.snapshot_time = description->time;
    table->table.snapshot_flushed = description->kind != KIND_WITHOUT_FLUSH;
    if (description->version == VERSION_MANIFEST)
        return read_manifest(table, finder, error);
    if (description->version != VERSION_FOLDERS)
        return fail_at(snapshot->folder, error, STATUS_REFUSED, "the snapshot has the unknown format %u",
                       description->version);
    return table_read_descriptor(snapshot->folder, &table->arena, &table->descriptor, error) &&
           (!finder || table_read_regions(table, finder, error));
}
