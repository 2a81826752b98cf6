/* A run notes what it sees in the source before it copies anything, and what it has whole afterwards. So wherever it
 * is killed, the next run can tell which segments went away unfinished. */
#include "wal/archive/archive.h"

#include "formats/base/disk.h"
#include "wal/archive/copy.h"
#include "wal/archive/folder.h"
#include "wal/archive/items.h"

#include <inttypes.h>

enum {
    LARGE_SEGMENT = 32 << 20, /* these are copied one at a time, each on all threads */
    THREAD_MEMORY = 32 << 20, /* what zstd needs for one */
};

struct run {
    const struct resources *resources;
    unsigned threads;
    int64_t keep_from;
    struct archive_folder folder;
    archive_items items;
    struct arena *arenas; /* one for each thread */
    struct archive_report *report;
};

static struct archive_event *add_event(struct run *run, enum archive_event_kind kind, const char *segment,
                                       const char *message) {
    struct arena *arena = &run->report->arena;
    struct archive_event *event = vector_add(&run->report->events);
    *event = (struct archive_event){.kind = kind,
                                    .segment = arena_text(arena, bytes_of(segment)),
                                    .message = message ? arena_text(arena, bytes_of(message)) : nullptr};
    return event;
}

static void note_trouble(struct archive_item *item, const struct error *error, struct arena *arena) {
    struct error *kept = arena_new(arena, struct error);
    *kept = *error;
    item->trouble = kept;
}

static bool is_under(const struct archive_item *item, const char *folder) {
    vector_each (original, &item->originals)
        if (wal_path_is_under(original->path, folder))
            return true;
    return false;
}

/* A crashed server's last segment never gets a trailer, but is moved away once it has been recovered. */
static bool is_whole(const struct archive_item *item, const struct wal_record *record) {
    return (record->stretches.count && vector_last(&record->stretches)->ending == WAL_ENDS_CLOSED) ||
           is_under(item, "oldWALs") || is_under(item, "corrupt");
}

/* An archived file that lacks its record is copied onto itself, unless the source has as much. */
static void choose_file(struct archive_item *item, const struct wal_record *record, struct arena *arena) {
    struct error error;
    vector_each (original, &item->originals)
        if (!wal_copy_open_if_longer(*original, &item->file, nullptr, &error))
            note_trouble(item, &error, arena);
    bool stays = record->exists && (!item->file || record->size >= source_file_size(item->file));
    if (item->archived.location.source && !record->exists &&
        !wal_copy_open_if_longer(item->archived.location, &item->file, nullptr, &error) &&
        (!item->file || error.status == STATUS_IO)) {
        note_trouble(item, &error, arena);
        stays = true;
    }
    if (stays) {
        source_file_close(item->file);
        item->file = nullptr;
    }
    item->size = item->file ? source_file_size(item->file) : 0;
    item->whole = stays && !item->trouble && is_whole(item, record);
}

static bool has_successor(const struct run *run, size_t number) {
    const struct wal_name *name = &run->items.items[number].parsed;
    const struct wal_name *next = number + 1 < run->items.count ? &run->items.items[number + 1].parsed : nullptr;
    return name->chain && next && next->chain && !strcmp(name->chain, next->chain);
}

static bool examine(void *context, size_t number, unsigned worker, struct error *error) {
    struct run *run = context;
    struct archive_item *item = &run->items.items[number];
    /* A segment ends when the next is created. The last of a chain stays while the source has it, since it may grow. */
    bool followed = has_successor(run, number);
    item->expired = followed && item[1].parsed.create_time < run->keep_from;
    bool may_expire = !followed && !item->originals.count && item->parsed.create_time < run->keep_from;
    const json_t *seen = json_object_get(run->folder.seen, item->name);
    item->whole = item->archived.record_path && (seen ? json_is_true(seen) : !item->originals.count);
    if (item->expired || (item->whole && !may_expire))
        return true;

    struct wal_record record;
    if (!wal_record_read(&item->archived, &run->arenas[worker], &record, error))
        return false;
    int64_t last_time = 0;
    vector_each (stretch, &record.stretches) {
        last_time = MAX(last_time, stretch->last_time);
        item->had_entries |= stretch->entries > 0;
    }
    item->expired = may_expire && record.exists && last_time < run->keep_from;
    if (!item->expired && !item->whole)
        choose_file(item, &record, &run->arenas[worker]);
    wal_stretches_free(&record.stretches);
    return true;
}

static bool copy_item(struct run *run, struct archive_item *item, unsigned threads, struct arena *lasting,
                      struct error *error) {
    struct arena arena = {};
    struct copy_result result;
    const char *staging = archive_folder_staging(&run->folder, item->name, &arena);
    bool ok = archive_copy(item->file, staging, threads, run->resources, &arena, &result, error);
    result.record.abandoned = is_under(item, "corrupt");
    ok = ok && archive_folder_enter(&run->folder, item->name, &result.record, &arena, error);
    item->copied = ok;
    item->whole = ok && !item->trouble && is_whole(item, &result.record);
    item->stored_size = result.record.stored_size;
    if (result.source_failed || result.fault.status)
        note_trouble(item, result.source_failed ? error : &result.fault, lasting);
    source_file_close(item->file);
    item->file = nullptr;
    wal_stretches_free(&result.record.stretches);
    arena_free(&arena);
    return ok || result.source_failed;
}

static bool copy_if_small(void *context, size_t number, unsigned worker, struct error *error) {
    struct run *run = context;
    struct archive_item *item = &run->items.items[number];
    return !item->file || item->size >= LARGE_SEGMENT || copy_item(run, item, 1, &run->arenas[worker], error);
}

static bool copy_all(struct run *run, struct error *error) {
    uint64_t total = 0;
    vector_each (item, &run->items)
        total += item->file ? item->size : 0;
    progress_begin(run->resources, "archiving", total);
    if (!parallel_for(run->threads, run->items.count, copy_if_small, run, error))
        return false;
    vector_each (item, &run->items)
        if (item->file && !copy_item(run, item, run->threads, &run->arenas[0], error))
            return false;
    return true;
}

/* Until the run is over, what earlier runs left unfinished stays in mind too. */
static json_t *now_seen(const struct run *run, bool over) {
    json_t *seen = memory_checked(over || !run->folder.seen ? json_object() : json_copy(run->folder.seen));
    vector_each (item, &run->items)
        if (item->originals.count && !item->expired)
            json_object_set_new(seen, item->name, json_boolean(item->whole));
    return seen;
}

static void report_copies(struct run *run) {
    vector_each (item, &run->items) {
        run->report->segments += item->copied || (item->archived.location.source && !item->expired);
        if (item->copied) {
            struct archive_event *event = add_event(run, ARCHIVE_COPIED, item->name, nullptr);
            event->size = item->size;
            event->stored_size = item->stored_size;
        }
        if (!item->trouble)
            continue;
        enum status status = item->trouble->status;
        enum archive_event_kind decoding = status == STATUS_DAMAGED ? ARCHIVE_DAMAGED : ARCHIVE_UNDECODED;
        add_event(run, item->copied && status != STATUS_IO ? decoding : ARCHIVE_UNREADABLE, item->name,
                  item->trouble->message);
    }
}

static void report_vanished(struct run *run) {
    json_t *unfinished = memory_checked(json_copy(run->folder.seen));
    vector_each (item, &run->items)
        if (item->originals.count || item->whole || item->expired)
            json_object_del(unfinished, item->name);
    const char *name;
    json_t *whole;
    json_object_foreach(unfinished, name, whole) {
        if (!json_is_true(whole))
            add_event(run, ARCHIVE_LOST, name,
                      arena_printf(&run->arenas[0], "%s left the source before it was copied to its end", name));
    }
    json_decref(unfinished);
}

/* Segments that came and went between two runs show only as a jump in some region's ids. */
static void report_jumps(struct run *run, const struct wal_survey *survey, json_t *fresh) {
    wal_gaps gaps = {};
    vector_each (region, &survey->regions)
        wal_region_gaps(*region, &gaps);
    vector_each (gap, &gaps) {
        const struct wal_segment *segments = survey->chains.items[gap->after->chain].segments.items;
        const char *name = segments[gap->after->segment].name;
        if (gap->before->chain == gap->after->chain && !gap->after->opens && wal_gap_is_loss(gap) &&
            !json_object_del(fresh, name))
            add_event(run, ARCHIVE_LOST, name,
                      arena_printf(&run->arenas[0],
                                   "entries between %s and %s were never copied: region %s of %s jumps from id %" PRIu64
                                   " to %" PRIu64,
                                   segments[gap->before->segment].name, name, gap->region->name, gap->region->table,
                                   gap->last_seen, gap->next_seen));
    }
    vector_free(&gaps);
}

static bool survey_back_to(struct wal_survey *survey, int64_t time, struct error *error) {
    for (int meta = 0; meta < 2; meta++)
        for (bool extended = true; extended;)
            if (!wal_survey_extend(survey, meta, time, &extended, error))
                return false;
    return true;
}

static bool look_for_jumps(struct run *run, struct error *error) {
    json_t *fresh = memory_checked(json_object());
    int64_t oldest = INT64_MAX;
    vector_each (item, &run->items) {
        if (item->copied && !item->had_entries && item->parsed.chain) {
            json_object_set_new(fresh, item->name, json_true());
            oldest = MIN(oldest, item->parsed.create_time);
        }
    }
    location_list segments = {};
    struct wal_survey *survey = nullptr;
    bool ok = oldest == INT64_MAX ||
              (archive_folder_list(&run->folder, &run->arenas[0], &segments, error) &&
               wal_survey_open(&segments, run->resources, &survey, error) && survey_back_to(survey, oldest, error));
    if (ok && survey)
        report_jumps(run, survey, fresh);
    wal_survey_close(survey);
    vector_free(&segments);
    json_decref(fresh);
    /* A segment that does not decode was reported when it was copied. */
    return ok || error->status != STATUS_IO;
}

static bool prune(struct run *run, struct error *error) {
    vector_each (item, &run->items) {
        if (!item->archived.location.source || !item->expired)
            continue;
        if (!archive_folder_remove(&run->folder, item->name, &run->arenas[0], error))
            return false;
        add_event(run, ARCHIVE_PRUNED, item->name, nullptr);
    }
    return true;
}

static bool find_items(struct run *run, const location_list *originals, struct error *error) {
    location_list files = {};
    wal_copies archived = {};
    bool ok = archive_folder_list(&run->folder, &run->arenas[0], &files, error) &&
              wal_copies_find(&files, &run->arenas[0], &archived, error);
    if (ok)
        archive_items_match(originals, &archived, &run->arenas[0], &run->items);
    vector_free(&files);
    vector_free(&archived);
    return ok && parallel_for(run->threads, run->items.count, examine, run, error);
}

/* Pruning comes before copying, so that it can relieve a full disk. */
static bool update(struct run *run, const location_list *segments, struct error *error) {
    struct archive_folder *folder = &run->folder;
    struct arena *arena = &run->arenas[0];
    if (!find_items(run, segments, error) || !prune(run, error) ||
        !archive_folder_remember(folder, now_seen(run, false), arena, error) || !copy_all(run, error))
        return false;
    report_copies(run);
    report_vanished(run);
    return look_for_jumps(run, error) && archive_folder_remember(folder, now_seen(run, true), arena, error);
}

bool archive_update(const location_list *segments, const char *path, int64_t keep_from,
                    const struct resources *resources, struct archive_report *report, struct error *error) {
    struct run run = {.resources = resources,
                      .threads = (unsigned)MAX(MIN(resources->threads, resources->memory / THREAD_MEMORY), 1),
                      .keep_from = keep_from,
                      .arenas = memory_zeroed(resources->threads, sizeof *run.arenas),
                      .report = report};
    bool ok = archive_folder_open(&run.folder, path, resources, &run.arenas[0], error);
    if (ok) {
        ok = update(&run, segments, error);
        struct error ignored; /* the next run clears what is left */
        disk_remove_tree(run.folder.work_path, &ignored);
    }
    archive_items_free(&run.items);
    archive_folder_close(&run.folder);
    for (unsigned i = 0; i < resources->threads; i++)
        arena_free(&run.arenas[i]);
    free(run.arenas);
    return ok;
}

void archive_report_free(struct archive_report *report) {
    vector_free(&report->events);
    arena_free(&report->arena);
}
