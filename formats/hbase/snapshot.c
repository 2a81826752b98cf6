/* A snapshot is a folder with a description, .snapshotinfo, and names the table's files without holding them. Version 2
 * lists them in data.manifest. Version 0 mirrors the table's folders, with an empty file standing for each HFile. */
#include "formats/hbase/tables.h"

enum { DESCRIPTION_LIMIT = 1 << 20, MANIFEST_LIMIT = 128 << 20 };
enum { VERSION_FOLDERS = 0, VERSION_MANIFEST = 2, KIND_WITHOUT_FLUSH = 2 };

bool snapshot_open(struct location folder, struct arena *arena, struct snapshot *snapshot, struct error *error) {
    struct location file = location_child(folder, ".snapshotinfo", arena);
    struct bytes content;
    if (!location_read(file, DESCRIPTION_LIMIT, arena, &content, error))
        return false;
    *snapshot = (struct snapshot){folder, message_unpack(&stored__snapshot__descriptor, content, arena)};
    return snapshot->description || fail_at(file, error, STATUS_DAMAGED, "is not a snapshot's description");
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
    if (!location_read(file, MANIFEST_LIMIT, arena, &content, error))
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

bool snapshot_read(const struct snapshot *snapshot, struct finder *finder, struct loaded_table *table,
                   struct error *error) {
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
