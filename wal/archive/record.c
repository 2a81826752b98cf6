#include "wal/archive/record.h"

#include "formats/base/disk.h"
#include "wal/name.h"

#include <jansson.h>

enum { RECORD_MAX_SIZE = 256 << 20 };

#define SPAN_FORMAT "{ss ss sI sI sI sI sI sI sI sI sI sb sb so}"
#define MARKER_FORMAT "{ss sI sI sI so}"
#define FILE_FORMAT "{ss% ss sb}"
#define STRETCH_FORMAT "{sI sI sI sI sI so}"

static const char *const ending_names[] = {
    [WAL_GOES_ON] = "unknown", [WAL_ENDS_OPEN] = "open", [WAL_ENDS_TORN] = "torn", [WAL_ENDS_CLOSED] = "closed"};

/* Finding */

static int compare_entry(const void *name, const void *entry) {
    return strcmp(name, ((const struct source_entry *)entry)->name);
}

static const struct source_entry *find_entry(const source_listing *listing, const char *name) {
    return listing->count ? bsearch(name, listing->items, listing->count, sizeof *listing->items, compare_entry)
                          : nullptr;
}

/* The folder that was listed last: files come folder by folder. */
struct listed_folder {
    struct source *source;
    const char *path, *own_path;
    source_listing files, records;
};

static bool find_record(struct listed_folder *folder, struct wal_copy *copy, struct arena *arena, struct error *error) {
    struct source *source = copy->location.source;
    const char *path = copy->location.path;
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    struct bytes above = {(const uint8_t *)path, slash ? (size_t)(slash - path) : 0};
    if (source != folder->source || !bytes_equal(above, bytes_of(folder->path))) {
        folder->source = source;
        folder->path = arena_text(arena, above);
        folder->own_path = arena_printf(arena, "%.*s" ARCHIVE_OWN_FOLDER, (int)(name - path), path);
        if (!source_list_folder(source, folder->own_path, arena, &folder->records, error) ||
            (folder->records.count && !source_list_folder(source, folder->path, arena, &folder->files, error)))
            return false;
    }
    if (!folder->records.count)
        return true;
    /* A source mostly lists NAME.zst as NAME, with its stored size. */
    const char *segment = wal_name_parse(name, arena).segment;
    const char *record = arena_printf(arena, "%s" ARCHIVE_RECORD_SUFFIX, segment);
    const struct source_entry *file = find_entry(&folder->files, name);
    file = file ? file : find_entry(&folder->files, segment);
    if (file && find_entry(&folder->records, record)) {
        copy->record_path = arena_printf(arena, "%s/%s", folder->own_path, record);
        copy->stored_size = file->size;
    }
    return true;
}

bool wal_copies_find(const location_list *files, struct arena *arena, wal_copies *copies, struct error *error) {
    struct listed_folder folder = {.path = ""};
    bool ok = true;
    for (size_t i = 0; ok && i < files->count; i++) {
        struct wal_copy *copy = vector_add(copies);
        *copy =
            (struct wal_copy){.location = {files->items[i].source, arena_text(arena, bytes_of(files->items[i].path))}};
        const char *path = copy->location.path;
        if (!source_is_single_file(copy->location.source) && !wal_path_is_under(path, "WALs") &&
            !wal_path_is_under(path, "oldWALs"))
            ok = find_record(&folder, copy, arena, error);
    }
    vector_free(&folder.files);
    vector_free(&folder.records);
    return ok;
}

bool wal_copy_open_if_longer(struct location copy, struct source_file **file, struct location *chosen,
                             struct error *error) {
    struct source_file *opened;
    if (!source_file_open(copy.source, copy.path, &opened, error))
        return false;
    bool longer = !*file || source_file_size(opened) > source_file_size(*file);
    source_file_close(longer ? *file : opened);
    if (longer)
        *file = opened;
    if (longer && chosen)
        *chosen = copy;
    return true;
}

/* Reading */

/* Jansson fills in integers as json_int_t, which has the representation of our 64-bit fields. */
#define INTO(field) ((json_int_t *)&(field))

static bool parse_marker(json_t *json, struct arena *arena, struct wal_marker *marker) {
    const char *kind;
    json_t *files;
    if (json_unpack(json, MARKER_FORMAT, "kind", &kind, "sequence", INTO(marker->sequence), "write_time",
                    INTO(marker->write_time), "named_sequence", INTO(marker->named_sequence), "files", &files))
        return false;
    for (marker->kind = MARKER_BULK_LOAD; marker->kind && strcmp(kind, marker_kind_name(marker->kind)) != 0;)
        marker->kind--;
    marker->files.count = json_array_size(files);
    marker->files.items = arena_array(arena, marker->files.count, sizeof *marker->files.items);
    for (size_t i = 0; i < marker->files.count; i++) {
        struct bytes family;
        const char *name;
        int removed;
        if (json_unpack(json_array_get(files, i), FILE_FORMAT, "family", &family.data, &family.size, "name", &name,
                        "removed", &removed))
            return false;
        marker->files.items[i] =
            (struct marker_file){arena_copy(arena, family), arena_text(arena, bytes_of(name)), removed};
    }
    return marker->kind != MARKER_OTHER;
}

static bool parse_span(json_t *json, struct arena *arena, struct wal_stretch *stretch) {
    const char *region, *table;
    struct wal_span span = {};
    int index_records, opens;
    json_t *markers;
    if (json_unpack(json, SPAN_FORMAT, "region", &region, "table", &table, "first_sequence", INTO(span.first_sequence),
                    "last_sequence", INTO(span.last_sequence), "first_time", INTO(span.first_time), "last_time",
                    INTO(span.last_time), "max_timestamp", INTO(span.max_timestamp), "entries", INTO(span.entries),
                    "edits", INTO(span.edits), "edit_bytes", INTO(span.edit_bytes), "last_edit_sequence",
                    INTO(span.last_edit_sequence), "index_records", &index_records, "opens", &opens, "markers",
                    &markers))
        return false;
    span.index_records = index_records;
    span.opens = opens;
    *vector_add(&stretch->spans) =
        (struct stretch_span){arena_text(arena, bytes_of(region)), arena_text(arena, bytes_of(table)), span};
    for (size_t i = 0; i < json_array_size(markers); i++) {
        struct stretch_marker *marker = vector_add(&stretch->markers);
        marker->span = stretch->spans.count - 1;
        if (!parse_marker(json_array_get(markers, i), arena, &marker->marker))
            return false;
    }
    return true;
}

static bool parse_stretch(json_t *json, struct arena *arena, struct wal_stretch *stretch) {
    json_t *spans;
    *stretch = (struct wal_stretch){.sound = true};
    if (json_unpack(json, STRETCH_FORMAT, "start", INTO(stretch->start), "end", INTO(stretch->end), "entries",
                    INTO(stretch->entries), "first_time", INTO(stretch->first_time), "last_time",
                    INTO(stretch->last_time), "spans", &spans))
        return false;
    stretch->from = stretch->start;
    stretch->to = stretch->end;
    for (size_t i = 0; i < json_array_size(spans); i++)
        if (!parse_span(json_array_get(spans, i), arena, stretch))
            return false;
    return true;
}

static bool parse_record(json_t *json, struct arena *arena, struct wal_record *record) {
    int format, abandoned;
    const char *ending;
    json_t *stretches;
    if (json_unpack(json, "{si sI sI sb ss so}", "format", &format, "size", INTO(record->size), "stored_size",
                    INTO(record->stored_size), "abandoned", &abandoned, "ending", &ending, "stretches", &stretches) ||
        format != ARCHIVE_FORMAT)
        return false;
    record->abandoned = abandoned;
    uint64_t boundary = 0;
    for (size_t i = 0; i < json_array_size(stretches); i++) {
        struct wal_stretch *stretch = vector_add(&record->stretches);
        if (!parse_stretch(json_array_get(stretches, i), arena, stretch) || stretch->start != boundary ||
            stretch->end < boundary || stretch->end > record->size)
            return false;
        boundary = stretch->end;
    }
    for (size_t i = 0; record->stretches.count && i < COUNT_OF(ending_names); i++)
        if (!strcmp(ending, ending_names[i]))
            vector_last(&record->stretches)->ending = (enum wal_ending)i;
    return true;
}

/* NULL unless the bytes are gzipped JSON. A gzip member ends in its expanded size, low byte first. */
static json_t *unzip_json(struct bytes stored) {
    size_t size = stored.size < 4 ? 0 : __builtin_bswap32(load_be32(stored.data + stored.size - 4));
    if (!size || size > RECORD_MAX_SIZE)
        return nullptr;
    uint8_t *text = memory_resize(nullptr, size, 1);
    struct compressor *compressor = compressor_new();
    struct error ignored;
    bool ok = compressor_expand(compressor, COMPRESSION_GZ, stored, text, size, &ignored);
    json_t *json = ok ? json_loadb((const char *)text, size, 0, nullptr) : nullptr;
    compressor_free(compressor);
    free(text);
    return json;
}

bool wal_record_read(const struct wal_copy *copy, struct arena *arena, struct wal_record *record, struct error *error) {
    *record = (struct wal_record){};
    if (!copy->record_path)
        return true;
    struct buffer stored = {};
    bool read = source_read_whole(copy->location.source, copy->record_path, RECORD_MAX_SIZE, &stored, error);
    json_t *json = read ? unzip_json(buffer_bytes(&stored)) : nullptr;
    record->exists = json && parse_record(json, arena, record) && record->stored_size == copy->stored_size;
    if (!record->exists) {
        wal_stretches_free(&record->stretches);
        *record = (struct wal_record){};
    }
    json_decref(json);
    buffer_free(&stored);
    return read || error->status == STATUS_DAMAGED;
}

/* Writing. Packing yields NULL for a name that is not UTF-8, and that spreads to all that would hold it. */

static json_t *appended(json_t *array, json_t *item) {
    if (!json_array_append_new(array, item))
        return array;
    json_decref(array);
    return nullptr;
}

static json_t *pack_marker(const struct wal_marker *marker) {
    json_t *files = json_array();
    vector_each (file, &marker->files)
        files = appended(files, json_pack(FILE_FORMAT, "family", file->family.data, file->family.size, "name",
                                          file->name, "removed", file->removed));
    return json_pack(MARKER_FORMAT, "kind", marker_kind_name(marker->kind), "sequence", marker->sequence, "write_time",
                     marker->write_time, "named_sequence", marker->named_sequence, "files", files);
}

static json_t *pack_span(const struct stretch_span *found) {
    const struct wal_span *span = &found->span;
    return json_pack(SPAN_FORMAT, "region", found->region, "table", found->table, "first_sequence",
                     span->first_sequence, "last_sequence", span->last_sequence, "first_time", span->first_time,
                     "last_time", span->last_time, "max_timestamp", span->max_timestamp, "entries", span->entries,
                     "edits", span->edits, "edit_bytes", span->edit_bytes, "last_edit_sequence",
                     span->last_edit_sequence, "index_records", span->index_records, "opens", span->opens, "markers",
                     json_array());
}

static json_t *pack_stretch(const struct wal_stretch *stretch) {
    json_t *spans = json_array();
    vector_each (span, &stretch->spans)
        spans = appended(spans, pack_span(span));
    vector_each (found, &stretch->markers) {
        json_t *markers = json_object_get(json_array_get(spans, found->span), "markers");
        if (json_array_append_new(markers, pack_marker(&found->marker))) {
            json_decref(spans);
            return nullptr;
        }
    }
    return json_pack(STRETCH_FORMAT, "start", stretch->start, "end", stretch->end, "entries", stretch->entries,
                     "first_time", stretch->first_time, "last_time", stretch->last_time, "spans", spans);
}

bool wal_record_write(const struct wal_record *record, const char *path, struct error *error) {
    json_t *stretches = json_array();
    vector_each (stretch, &record->stretches)
        stretches = appended(stretches, pack_stretch(stretch));
    enum wal_ending ending = record->stretches.count ? vector_last(&record->stretches)->ending : WAL_GOES_ON;
    json_t *json = json_pack("{si sI sI sb ss so?}", "format", ARCHIVE_FORMAT, "size", record->size, "stored_size",
                             record->stored_size, "abandoned", record->abandoned, "ending", ending_names[ending],
                             "stretches", stretches);
    char *text = memory_checked(json_dumps(json, JSON_COMPACT));
    struct compressor *compressor = compressor_new();
    struct buffer stored = {};
    bool ok = compressor_shrink(compressor, COMPRESSION_GZ, ZSTD_FRAMING_UNKNOWN, bytes_of(text), &stored, error) &&
              disk_write_whole(path, buffer_bytes(&stored), error);
    buffer_free(&stored);
    compressor_free(compressor);
    free(text);
    json_decref(json);
    return ok;
}
