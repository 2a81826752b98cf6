#include "wal/archive/folder.h"

#include "formats/base/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <unistd.h>

#define STATE_NAME "state.json"

enum { STATE_MAX_SIZE = 256 << 20 };

static bool has_entry(const source_listing *listing, const char *name) {
    vector_each (entry, listing)
        if (!strcmp(entry->name, name))
            return true;
    return false;
}

static bool check_ours(const struct archive_folder *folder, struct arena *arena, struct error *error) {
    if (source_is_single_file(folder->source))
        return fail(error, STATUS_USAGE, "%s is not a folder; choose another place for the archive", folder->path);
    source_listing listing = {};
    bool ok = source_list_folder(folder->source, "", arena, &listing, error);
    if (ok && !has_entry(&listing, ARCHIVE_OWN_FOLDER) && listing.count > has_entry(&listing, "lost+found"))
        ok = fail(error, STATUS_USAGE, "%s holds files but is no WAL archive; choose a new or empty folder",
                  folder->path);
    vector_free(&listing);
    return ok;
}

/* An flock dies with its process, so there are no stale locks. */
static bool take_lock(struct archive_folder *folder, struct arena *arena, struct error *error) {
    const char *path = arena_printf(arena, "%s/lock", folder->own_path);
    folder->lock = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (folder->lock >= 0 && !flock(folder->lock, LOCK_EX | LOCK_NB))
        return true;
    return errno == EWOULDBLOCK ? fail(error, STATUS_LOCKED, "%s is being written by another run", folder->path)
                                : fail(error, STATUS_IO, "%s: cannot lock: %m", path);
}

static bool read_state(struct archive_folder *folder, struct arena *arena, struct error *error) {
    const char *path = arena_printf(arena, "%s/" STATE_NAME, folder->own_path);
    if (access(path, F_OK) && errno == ENOENT)
        return true;
    struct buffer text = {};
    bool ok = source_read_whole(folder->source, ARCHIVE_OWN_FOLDER "/" STATE_NAME, STATE_MAX_SIZE, &text, error);
    json_t *state = ok ? json_loadb((const char *)text.data, text.size, 0, nullptr) : nullptr;
    json_int_t format = json_integer_value(json_object_get(state, "format"));
    folder->seen = json_incref(json_object_get(state, "seen"));
    if (ok && format > ARCHIVE_FORMAT)
        ok = fail(error, STATUS_REFUSED, "%s is an archive of format %lld, which needs a later rekindle", folder->path,
                  format);
    else if (ok && (format != ARCHIVE_FORMAT || !json_is_object(folder->seen)))
        ok = fail(error, STATUS_DAMAGED, "%s is damaged; remove it, and the next run writes it anew", path);
    json_decref(state);
    buffer_free(&text);
    return ok;
}

bool archive_folder_open(struct archive_folder *folder, const char *path, const struct resources *resources,
                         struct arena *arena, struct error *error) {
    *folder = (struct archive_folder){.path = path,
                                      .own_path = arena_printf(arena, "%s/" ARCHIVE_OWN_FOLDER, path),
                                      .work_path = arena_printf(arena, "%s/" ARCHIVE_OWN_FOLDER "/work", path),
                                      .lock = -1,
                                      .options.resources = resources};
    return disk_make_folders(path, error) && source_open(path, &folder->options, &folder->source, error) &&
           check_ours(folder, arena, error) && disk_make_folders(folder->own_path, error) &&
           take_lock(folder, arena, error) && read_state(folder, arena, error) &&
           disk_remove_tree(folder->work_path, error);
}

void archive_folder_close(struct archive_folder *folder) {
    source_close(folder->source);
    json_decref(folder->seen);
    if (folder->lock >= 0)
        close(folder->lock);
}

static int is_segment(const struct dirent *entry) {
    return !fnmatch("*" ARCHIVE_SEGMENT_SUFFIX, entry->d_name, FNM_PERIOD);
}

/* Not through the source, which hides the suffix that tells segments from whatever else is put here. */
bool archive_folder_list(const struct archive_folder *folder, struct arena *arena, location_list *segments,
                         struct error *error) {
    struct dirent **entries;
    int count = scandir(folder->path, &entries, is_segment, nullptr);
    if (count < 0)
        return fail(error, STATUS_IO, "%s: cannot list: %m", folder->path);
    for (int i = 0; i < count; i++) {
        *vector_add(segments) = (struct location){folder->source, arena_text(arena, bytes_of(entries[i]->d_name))};
        free(entries[i]);
    }
    free((void *)entries);
    return true;
}

static const char *segment_path(const char *folder, const char *name, struct arena *arena) {
    return arena_printf(arena, "%s/%s" ARCHIVE_SEGMENT_SUFFIX, folder, name);
}

static const char *record_path(const char *folder, const char *name, struct arena *arena) {
    return arena_printf(arena, "%s/%s" ARCHIVE_RECORD_SUFFIX, folder, name);
}

static bool publish(const char *staged, const char *path, struct error *error) {
    return disk_sync_tree(staged, error) && disk_rename(staged, path, 0, error);
}

/* Without a suffix, so that a half-written file never passes for a copy. */
const char *archive_folder_staging(const struct archive_folder *folder, const char *name, struct arena *arena) {
    return arena_printf(arena, "%s/%s.part", folder->work_path, name);
}

/* The old record goes first and the new one comes last, so a record never describes another state of its file. */
bool archive_folder_enter(const struct archive_folder *folder, const char *name, const struct wal_record *record,
                          struct arena *arena, struct error *error) {
    const char *staged_record = record_path(folder->work_path, name, arena);
    const char *final_record = record_path(folder->own_path, name, arena);
    return wal_record_write(record, staged_record, error) && disk_remove_tree(final_record, error) &&
           publish(archive_folder_staging(folder, name, arena), segment_path(folder->path, name, arena), error) &&
           publish(staged_record, final_record, error);
}

bool archive_folder_remove(const struct archive_folder *folder, const char *name, struct arena *arena,
                           struct error *error) {
    return disk_remove_tree(record_path(folder->own_path, name, arena), error) &&
           disk_remove_tree(segment_path(folder->path, name, arena), error);
}

bool archive_folder_remember(struct archive_folder *folder, json_t *seen, struct arena *arena, struct error *error) {
    bool unchanged = json_equal(seen, folder->seen);
    json_decref(folder->seen);
    folder->seen = seen;
    if (unchanged)
        return true;
    json_t *state = json_pack("{si sO}", "format", ARCHIVE_FORMAT, "seen", seen);
    char *text = memory_checked(json_dumps(state, JSON_INDENT(1)));
    const char *staged = arena_printf(arena, "%s/" STATE_NAME, folder->work_path);
    bool ok = disk_write_whole(staged, bytes_of(text), error) &&
              publish(staged, arena_printf(arena, "%s/" STATE_NAME, folder->own_path), error);
    free(text);
    json_decref(state);
    return ok;
}
