#include "rebuild/table/proof/files.h"

#include "formats/base/clock.h"
#include "rebuild/table/log.h"
#include "rebuild/table/stores.h"

/* A file that some marker names. */
struct named_file {
    const char *name;
    const struct wal_marker *first; /* the oldest marker that names it */
    bool held;                      /* its cells are in the inputs */
};

struct inventory {
    const struct region *region;
    const struct store *store;
    VECTOR(struct named_file) files; /* by name */
};

static int compare_names(const void *a, const void *b) {
    return strcmp(((const struct named_file *)a)->name, ((const struct named_file *)b)->name);
}

static int compare_names_then_age(const void *a, const void *b) {
    int order = compare_names(a, b);
    return order ? order : COMPARE(((const struct named_file *)a)->first, ((const struct named_file *)b)->first);
}

static struct named_file *find(const struct inventory *inventory, const char *name) {
    struct named_file key = {.name = name};
    return inventory->files.count
               ? bsearch(&key, inventory->files.items, inventory->files.count, sizeof key, compare_names)
               : nullptr;
}

static void list_named_files(struct inventory *inventory) {
    vector_each (marker, &inventory->region->log.markers) {
        bool adds = marker_commits_files(marker) && marker->sequence >= inventory->region->restored.sequence;
        for (size_t i = 0; adds && i < marker->files.count; i++) {
            if (bytes_equal(marker->files.items[i].family, inventory->store->family))
                *vector_add(&inventory->files) = (struct named_file){marker->files.items[i].name, marker, false};
        }
    }
    vector_sort(&inventory->files, compare_names_then_age);
    size_t kept = 0;
    vector_each (file, &inventory->files) {
        if (!kept || strcmp(file->name, inventory->files.items[kept - 1].name) != 0)
            inventory->files.items[kept++] = *file;
    }
    inventory->files.count = kept;
}

static void hold(const struct inventory *inventory, const char *name) {
    struct named_file *file = find(inventory, name);
    if (file)
        file->held = true;
}

static void hold_what_is_there(const struct inventory *inventory) {
    int64_t unannounced = INT64_MIN;
    vector_each (file, &inventory->store->files) {
        const struct hfile_facts *facts = hfile_facts(file->hfile);
        hold(inventory, file->stored.entry_name);
        vector_each (name, &facts->replaced)
            hold(inventory, *name);
        /* A file that no marker names may be from a compaction later than the WALs, whose inputs HBase 1.x does not
         * record, or which replaced an unseen one's output. */
        if (!file->foreign && !file->bulk_loaded && !find(inventory, file->stored.entry_name))
            unannounced = MAX(unannounced, facts->create_time ? facts->create_time : INT64_MAX);
    }
    vector_each (file, &inventory->files) {
        bool unflushed =
            file->first->kind == MARKER_FLUSH_COMMIT && file->first->named_sequence > inventory->store->flushed;
        file->held = file->held || unflushed || file->first->write_time <= unannounced;
    }
}

/* Recovery from a crash flushes without a marker, so its file first shows in the opening that follows. If our copy is
 * from before, the dead server's WAL has those edits. */
static void hold_recovery_flushes(const struct inventory *inventory) {
    const struct region_log *log = &inventory->region->log;
    vector_each (marker, &log->markers) {
        bool follows_closing = marker > log->markers.items && marker[-1].kind == MARKER_CLOSE;
        if (marker->kind != MARKER_OPEN || follows_closing ||
            !log_has_edits_between(log, inventory->store->flushed, marker->sequence))
            continue;
        struct named_file *absent = nullptr;
        size_t count = 0;
        vector_each (file, &inventory->files) {
            if (file->first == marker && !file->held && !count++)
                absent = file;
        }
        if (count == 1)
            absent->held = true;
    }
}

/* A compaction's inputs and outputs hold the same cells, so either side stands for the other. */
static void hold_other_side(const struct inventory *inventory, const struct wal_marker *marker, bool from_inputs) {
    if (marker->kind != MARKER_COMPACTION)
        return;
    vector_each (named, &marker->files) {
        const struct named_file *file =
            bytes_equal(named->family, inventory->store->family) ? find(inventory, named->name) : nullptr;
        if (!file || (named->removed == from_inputs && !file->held))
            return;
    }
    vector_each (named, &marker->files)
        hold(inventory, named->name);
}

static bool is_replaced(const struct store *store, const char *name) {
    vector_each (file, &store->files) {
        vector_each (replaced, &hfile_facts(file->hfile)->replaced) {
            if (!strcmp(*replaced, name))
                return true;
        }
    }
    return false;
}

static bool is_older_than_opening(const struct region *region, const struct store_file *file,
                                  const struct wal_marker *opening) {
    if (file->bulk_loaded)
        return file->sequence && file->sequence < opening->sequence;
    int64_t created = hfile_facts(file->hfile)->create_time;
    return created && created < opening->write_time - (region->restored.sequence ? 0 : MAX_CLOCK_SKEW_MS);
}

/* An opening lists every file, so an older one that no marker accounts for has been taken away, or put in since. */
static bool check_strays(const struct inventory *inventory, struct error *error) {
    const struct region *region = inventory->region;
    const struct wal_marker *opening = nullptr;
    vector_each (marker, &region->log.markers)
        opening = marker->kind == MARKER_OPEN ? marker : opening;
    vector_each (file, &inventory->store->files) {
        const char *name = file->stored.entry_name;
        if (opening && !file->stored.recovered && !find(inventory, name) &&
            is_older_than_opening(region, file, opening) && !is_replaced(inventory->store, name))
            return fail(error, STATUS_REFUSED,
                        "%s: region %s opened at %s without its file %s, as after restoring a snapshot; copy the "
                        "table's folder again, and then the WALs",
                        region->info.table, region->info.name, show_time(opening->write_time).text, name);
    }
    return true;
}

static bool check_store(struct inventory *inventory, struct error *error) {
    list_named_files(inventory);
    hold_what_is_there(inventory);
    hold_recovery_flushes(inventory);
    const struct region *region = inventory->region;
    for (size_t i = region->log.markers.count; i--;)
        hold_other_side(inventory, &region->log.markers.items[i], false);
    vector_each (marker, &region->log.markers)
        hold_other_side(inventory, marker, true);
    vector_each (file, &inventory->files) {
        if (!file->held)
            return fail(error, STATUS_REFUSED,
                        "%s: the file %.*s/%s of region %s, which the WALs name at %s, is not among the sources; copy "
                        "the table's folder again",
                        region->info.table, (int)inventory->store->family.size,
                        (const char *)inventory->store->family.data, file->name, region->info.name,
                        show_time(file->first->write_time).text);
    }
    return check_strays(inventory, error);
}

bool files_check_present(const struct region *region, struct error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < region->stores.count; i++) {
        struct inventory inventory = {.region = region, .store = &region->stores.items[i]};
        ok = check_store(&inventory, error);
        vector_free(&inventory.files);
    }
    return ok;
}

uint64_t files_behind_from(const struct region *region) {
    uint64_t behind = UINT64_MAX;
    vector_each (marker, &region->log.markers) {
        for (size_t i = 0; marker->kind == MARKER_FLUSH_COMMIT && i < marker->files.count; i++) {
            const struct store *store = region_store(region, marker->files.items[i].family);
            if (store && marker->named_sequence > store->flushed)
                behind = MIN(behind, store->flushed);
        }
    }
    return behind;
}

static bool has_loaded_file(const struct region *region, const struct marker_file *named) {
    const struct store *store = region_store(region, named->family);
    for (size_t i = 0; store && i < store->files.count; i++) {
        if (!strcmp(store->files.items[i].stored.file_name, named->name))
            return true;
    }
    return false;
}

bool files_check_loads(const struct region *region, const struct region_log *log, uint64_t after, struct error *error) {
    vector_each (marker, &log->markers) {
        for (size_t i = 0; marker->kind == MARKER_BULK_LOAD && marker->sequence > after && i < marker->files.count;
             i++) {
            const struct marker_file *named = &marker->files.items[i];
            /* The marker follows the id that the load was given. */
            if (marker->named_sequence > after && !has_loaded_file(region, named))
                return fail(error, STATUS_REFUSED,
                            "%s: the file %s, bulk-loaded at %s, is not among the files of region %s, and its cells "
                            "are in no WAL",
                            region->info.table, named->name, show_time(marker->write_time).text, region->info.name);
        }
    }
    return true;
}
