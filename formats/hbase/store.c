#include "formats/hbase/store.h"

#include "formats/base/scanner.h"

#include <isa-l/crc.h>
#include <strings.h>

enum { REFERENCE_LIMIT = 1 << 20, TRACKER_LIMIT = (16 << 20) + 8, TRACKER_VERSION = 1 };

/* Hexadecimal, followed by "_SeqId_N_" after a bulk load, or by "_del" or "_REGION" in a MOB file. */
bool name_is_hfile(const char *name) {
    size_t digits = strspn(name, HEX_DIGITS);
    return digits && (!name[digits] || (name[digits] == '_' && text_consists_of(name + digits, HEX_DIGITS "_SqIl")));
}

/* An entry is named [[NAMESPACE=]TABLE=REGION-]HFILE[.PARENT]. The first part makes it a link, the last a reference. */
static bool parse_entry_name(const struct store *store, const char *name, struct file_address *target,
                             const char **parent) {
    char *text = arena_text(store->arena, bytes_of(name));
    char *equals = strrchr(text, '=');
    char *rest = equals ? equals + 1 : text;
    char *file = strsep(&rest, ".");
    *parent = rest;
    *target = (struct file_address){store->table->name, rest ? rest : store->region, store->family_name, nullptr};
    if (equals) {
        *equals = '\0';
        char *colon = strchr(text, '=');
        if (colon)
            *colon = ':';
        target->table = text;
        target->region = strsep(&file, "-");
    }
    target->name = file;
    return source_name_is_plain(bytes_of(name)) && file && name_is_hfile(file) &&
           text_consists_of(target->region, HEX_DIGITS) && (!rest || text_consists_of(rest, HEX_DIGITS));
}

/* The store's own folder comes first; the finder knows where else an entry can be. */
static bool locate(struct store *store, struct file_address address, bool may_be_here, struct location *location,
                   uint64_t *size, struct error *error) {
    const struct source_entry *entry = may_be_here ? folder_find(&store->folder, address.name) : nullptr;
    if (!entry)
        return finder_find(store->finder, address, location, size, error);
    *location = location_child(store->folder.location, entry->name, store->arena);
    *size = entry->size;
    return true;
}

static bool read_reference(struct store *store, const Stored__Reference *reference, struct stored_file *file,
                           struct error *error) {
    struct location location = store->folder.location;
    if (!reference) {
        struct file_address address = {store->table->name, store->region, store->family_name, file->entry_name};
        struct bytes content;
        if (!locate(store, address, true, &location, &(uint64_t){}, error))
            return false;
        if (!location.source)
            return fail_at(store->folder.location, error, STATUS_DAMAGED, "the reference %s is missing", address.name);
        if (!location_read(location, REFERENCE_LIMIT, store->arena, &content, error))
            return false;
        reference = message_unpack_marked(&stored__reference__descriptor, content, store->arena);
    }
    /* The split key is a cell's key, which starts with the row's length. */
    struct scanner key = scanner_of(reference ? message_bytes(reference->split_key) : BYTES(""));
    file->split_row = scan_bytes(&key, scan_be16(&key));
    if (!reference || key.failed || reference->half > 1)
        return fail_at(location, error, STATUS_DAMAGED, "the reference %s is damaged", file->entry_name);
    file->half = reference->half ? HALF_BOTTOM : HALF_TOP;
    return true;
}

bool store_add_entry(struct store *store, const char *name, const Stored__Reference *reference, struct error *error) {
    struct stored_file file = {.entry_name = name};
    struct file_address target;
    if (!parse_entry_name(store, name, &target, &file.parent))
        return fail_at(store->folder.location, error, STATUS_DAMAGED,
                       "%s is not the name of an HFile, a reference or a link", name);
    file.file_name = target.name;
    file.origin = target.region;
    bool may_be_here = !store->in_snapshot && !strcmp(target.name, name);
    if ((file.parent && !read_reference(store, reference, &file, error)) ||
        !locate(store, target, may_be_here, &file.location, &file.size, error))
        return false;
    *vector_add(&store->family->files) = file;
    return true;
}

static bool is_store_entry(const struct source_entry *entry) {
    return !entry->is_folder && *entry->name != '.' && *entry->name != '_';
}

static const char *store_setting(const struct store *store, const char *name) {
    const struct family_descriptor *family = descriptor_family(store->table, store->family->name);
    const char *value = family ? settings_find(family->settings, name) : nullptr;
    return value ? value : settings_find(store->table->settings, name);
}

/* A store that has gone back to the default tracker keeps its stale list, so the descriptor decides. */
static bool is_tracked(const struct store *store) {
    const char *tracker = store_setting(store, "hbase.store.file-tracker.impl");
    if (tracker && strcasestr(tracker, "migration"))
        tracker = store_setting(store, "hbase.store.file-tracker.migration.src.impl");
    if (store->in_snapshot || !tracker)
        return !store->in_snapshot && folder_find(&store->folder, ".filelist");
    return strcasecmp(tracker, "default") != 0 && !strstr(tracker, ".DefaultStoreFileTracker");
}

/* An i32 length, the message and its CRC32. Sets NULL for a file that is cut short, as one being written is. */
static bool read_tracker_file(struct location location, struct arena *arena, const Stored__TrackedFiles **list,
                              struct error *error) {
    struct bytes content;
    if (!location_read(location, TRACKER_LIMIT, arena, &content, error))
        return false;
    struct scanner scanner = scanner_of(content);
    struct bytes message = scan_bytes(&scanner, scan_be32(&scanner));
    uint32_t checksum = scan_be32(&scanner);
    *list = nullptr;
    if (scanner.failed)
        return true;
    if (checksum == crc32_gzip_refl(0, message.data, message.size))
        *list = message_unpack(&stored__tracked_files__descriptor, message, arena);
    if (!*list)
        return fail_at(location, error, STATUS_DAMAGED, "the list of store files is damaged");
    return (*list)->version <= TRACKER_VERSION ||
           fail_at(location, error, STATUS_REFUSED, "the list of store files has a newer format than is known here");
}

/* The lists are f1[.N] and f2[.N]. The highest N that has a whole one wins, then the later time. */
static bool read_tracker(struct store *store, const Stored__TrackedFiles **newest, struct error *error) {
    struct folder lists;
    if (!folder_enter(&store->folder, ".filelist", store->arena, &lists, error))
        return false;
    uint64_t highest = 0;
    *newest = nullptr;
    vector_each (entry, &lists) {
        const char *name = entry->name;
        if (name[0] != 'f' || (name[1] != '1' && name[1] != '2') ||
            (name[2] && (name[2] != '.' || !text_consists_of(name + 3, DIGITS))))
            continue;
        uint64_t number = name[2] ? strtoull(name + 3, nullptr, 10) : 0;
        const Stored__TrackedFiles *list = nullptr;
        if (!read_tracker_file(location_child(lists.location, name, store->arena), store->arena, &list, error))
            return false;
        if (list && (!*newest || number > highest || (number == highest && list->time > (*newest)->time))) {
            *newest = list;
            highest = number;
        }
    }
    return true;
}

static bool add_current_files(struct store *store, struct error *error) {
    bool tracked = is_tracked(store);
    const Stored__TrackedFiles *list = nullptr;
    if (tracked && !read_tracker(store, &list, error))
        return false;
    if (list) {
        for (size_t i = 0; i < list->n_files; i++)
            if (!store_add_entry(store, list->files[i]->name, list->files[i]->reference, error))
                return false;
        return true;
    }
    vector_each (entry, &store->folder) {
        if (!is_store_entry(entry))
            continue;
        if (tracked)
            return fail_at(store->folder.location, error, STATUS_DAMAGED,
                           "holds store files, but no whole list in .filelist to say which count; copy it again");
        if (!store_add_entry(store, entry->name, nullptr, error))
            return false;
    }
    return true;
}

bool store_add_folder(struct store *store, struct error *error) {
    struct folder recovered;
    if (!add_current_files(store, error) ||
        !folder_enter(&store->folder, "recovered.hfiles", store->arena, &recovered, error))
        return false;
    vector_each (entry, &recovered) {
        if (!is_store_entry(entry) || !entry->size)
            continue;
        *vector_add(&store->family->files) =
            (struct stored_file){.location = location_child(recovered.location, entry->name, store->arena),
                                 .entry_name = entry->name,
                                 .file_name = entry->name,
                                 .origin = store->region,
                                 .size = entry->size,
                                 .recovered = true};
    }
    return true;
}
