/* What a table tells about itself without being read, and the files laid over it. */
#include "rebuild/table/log.h"

const char *table_name(const struct table *table) {
    return table->name;
}

const struct table_descriptor *table_descriptor(const struct table *table) {
    return stored_descriptor(table);
}

size_t table_region_count(const struct table *table) {
    return table->regions.count;
}

const struct region_info *table_region(const struct table *table, size_t region) {
    return &table->regions.items[region].info;
}

size_t table_region_of(const struct table *table, struct bytes key) {
    size_t low = 0;
    size_t high = table->regions.count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (key_range_ends_after(table->regions.items[middle].info.range, key))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

const struct error *table_fault(const struct table *table) {
    return table->fault;
}

int64_t table_complete_until(const struct table *table) {
    return table->complete_until;
}

int64_t table_region_complete_until(const struct table *table, size_t region) {
    return table->regions.items[region].complete_until;
}

static int compare_time_to_hole(const void *time, const void *item) {
    const struct small_hole *hole = item;
    return *(const int64_t *)time < hole->from_time ? -1 : *(const int64_t *)time > hole->to_time;
}

bool table_may_lack_write(const struct table *table, int64_t time) {
    return table->holes.count &&
           bsearch(&time, table->holes.items, table->holes.count, sizeof *table->holes.items, compare_time_to_hole);
}

const char *table_snapshot(const struct table *table) {
    return table->stored ? table->stored->snapshot : nullptr;
}

static enum zstd_framing own_zstd_framing(const struct table *table) {
    vector_each (region, &table->regions) {
        vector_each (store, &region->stores) {
            vector_each (file, &store->files) {
                if (hfile_facts(file->hfile)->zstd_framing != ZSTD_FRAMING_UNKNOWN)
                    return hfile_facts(file->hfile)->zstd_framing;
            }
        }
    }
    return ZSTD_FRAMING_UNKNOWN;
}

enum zstd_framing table_zstd_framing(const struct table *table) {
    enum zstd_framing framing =
        table->zstd_framing != ZSTD_FRAMING_UNKNOWN ? table->zstd_framing : own_zstd_framing(table);
    for (size_t i = 0; framing == ZSTD_FRAMING_UNKNOWN && i < table->cluster->tables.count; i++)
        framing = own_zstd_framing(table->cluster->tables.items[i]);
    return framing;
}

static bool has_inheritance(const struct region *region) {
    vector_each (store, &region->stores) {
        vector_each (file, &store->files) {
            if (file->foreign)
                return true;
        }
    }
    const struct wal_marker *opening = log_first_opening(&region->log);
    return opening && opening->files.count && opening->write_time < region->info.id + LONGEST_BIRTH_MS;
}

bool table_emptied_after(const struct table *table, int64_t time) {
    /* Emptying a table replaces every region. */
    vector_each (region, &table->regions) {
        if (region->info.id <= time || has_inheritance(region))
            return false;
    }
    return table->regions.count > 0;
}

bool table_restored_since(const struct table *table, int64_t time) {
    vector_each (region, &table->regions) {
        if (region->restored.sequence && region->restored.time >= time)
            return true;
    }
    return false;
}

bool table_inherits_local_rows(const struct table *table) {
    vector_each (region, &table->regions) {
        vector_each (store, &region->stores) {
            vector_each (file, &store->files) {
                if (file->imported)
                    return true;
            }
        }
    }
    return false;
}

bool table_logs_index_records(const struct table *table) {
    vector_each (region, &table->regions) {
        vector_each (span, &region->log.spans) {
            if (span->span.index_records)
                return true;
        }
    }
    return false;
}

static void ensure_region(struct table *table) {
    if (!table->regions.count)
        *vector_add(&table->regions) = (struct region){.info = {.name = "", .table = table->name}};
}

bool table_overlay(struct table *table, struct source *source, const char *path, struct bytes family,
                   struct error *error) {
    struct hfile *file = nullptr;
    if (!hfile_open(source, path, &file, error))
        return false;
    *vector_add(&table->overlaid) = file;
    table->overlay_source = source;
    ensure_region(table);
    struct overlay overlay = {file, arena_copy(&table->arena, family), arena_text(&table->arena, bytes_of(path))};
    struct hfile_cursor *cursor = hfile_cursor_new(file, 0);
    bool ok = hfile_cursor_seek(cursor, (struct bytes){}, error);
    while (ok && hfile_cursor_peek(cursor)) {
        struct region *region = &table->regions.items[table_region_of(table, *hfile_cursor_peek(cursor))];
        *vector_add(&region->overlays) = overlay;
        if (!region->info.range.to.size)
            break;
        ok = hfile_cursor_seek(cursor, region->info.range.to, error);
    }
    hfile_cursor_free(cursor);
    return ok;
}

void table_empty(struct table *table, enum family_choice families) {
    table->emptied |= families;
    if (table->emptied == FAMILIES_ALL) {
        free(table->fault);
        table->fault = nullptr;
        ensure_region(table);
    }
}

void table_remove_overlays(struct table *table) {
    vector_each (region, &table->regions)
        vector_free(&region->overlays);
    vector_each (file, &table->overlaid)
        hfile_close(*file);
    vector_free(&table->overlaid);
}
