#include "rebuild/table/ferried.h"

static void ferry_settings(struct ferry *ferry, struct settings *settings) {
    ferry_array(ferry, settings);
    vector_each (setting, settings) {
        ferry_text(ferry, &setting->name);
        ferry_text(ferry, &setting->value);
    }
}

void ferry_descriptor(struct ferry *ferry, struct table_descriptor *descriptor) {
    ferry_text(ferry, &descriptor->name);
    ferry_settings(ferry, &descriptor->settings);
    ferry_array(ferry, &descriptor->families);
    vector_each (family, &descriptor->families) {
        ferry_bytes(ferry, &family->name);
        ferry_settings(ferry, &family->settings);
    }
}

void ferry_row(struct ferry *ferry, struct row *row) {
    ferry_bytes(ferry, &row->key);
    ferry_vector(ferry, &row->cells);
    vector_each (cell, &row->cells) {
        ferry_bytes(ferry, &cell->family);
        ferry_bytes(ferry, &cell->qualifier);
        ferry_bytes(ferry, &cell->value);
        ferry_value(ferry, &cell->timestamp);
        ferry_value(ferry, &cell->type);
    }
}

/* A source goes by its position, as its address may hold a secret. */
static void ferry_location(struct ferry *ferry, const struct cluster *cluster, struct location *location) {
    const source_list *sources = cluster->sources;
    size_t position = 0;
    while (position < sources->count && sources->items[position] != location->source)
        position++;
    ferry_value(ferry, &position);
    ferry_text(ferry, &location->path);
    ferry->unread.failed |= position >= sources->count;
    location->source = position < sources->count ? sources->items[position] : location->source;
}

void ferry_stretch(struct ferry *ferry, const struct cluster *cluster, struct log_span *stretch) {
    ferry_location(ferry, cluster, &stretch->location);
    ferry_value(ferry, &stretch->span.from);
    ferry_value(ferry, &stretch->span.to);
}

static void ferry_region_info(struct ferry *ferry, struct region_info *info) {
    ferry_text(ferry, &info->name);
    ferry_text(ferry, &info->table);
    ferry_value(ferry, &info->id);
    ferry_bytes(ferry, &info->range.from);
    ferry_bytes(ferry, &info->range.to);
}

static void ferry_region_outline(struct ferry *ferry, struct region *region) {
    ferry_region_info(ferry, &region->info);
    ferry_value(ferry, &region->doubt_from);
    ferry_value(ferry, &region->restart_time);
    ferry_value(ferry, &region->complete_until);
    ferry_vector(ferry, &region->stores);
    vector_each (store, &region->stores) {
        ferry_bytes(ferry, &store->family);
        ferry_value(ferry, &store->has_mobs);
        ferry_value(ferry, &store->flushed);
        ferry_value(ferry, &store->history_from);
    }
    ferry_vector(ferry, &region->lineage);
    vector_each (forebear, &region->lineage) {
        ferry_text(ferry, &forebear->name);
        ferry_value(ferry, &forebear->from);
    }
}

static void ferry_file(struct ferry *ferry, const struct cluster *cluster, struct store_file *file) {
    ferry_location(ferry, cluster, &file->stored.location);
    ferry_text(ferry, &file->stored.origin);
    ferry_value(ferry, &file->stored.half);
    ferry_value(ferry, &file->stored.size);
    ferry_value(ferry, &file->sequence);
    ferry_value(ferry, &file->bulk_loaded);
    ferry_value(ferry, &file->imported);
    if (file->imported)
        ferry_text(ferry, &file->stored.parent);
    ferry_value(ferry, &file->suspect);
    ferry_value(ferry, &file->loaded_in_window);
    ferry_value(ferry, &file->reaches_window);
}

void ferry_region(struct ferry *ferry, const struct cluster *cluster, struct region *region) {
    ferry_region_outline(ferry, region);
    vector_each (store, &region->stores) {
        ferry_vector(ferry, &store->files);
        vector_each (file, &store->files)
            ferry_file(ferry, cluster, file);
    }
    ferry_vector(ferry, &region->overlays);
    vector_each (overlay, &region->overlays) {
        ferry_text(ferry, &overlay->path);
        ferry_bytes(ferry, &overlay->family);
    }
    ferry_vector(ferry, &region->history_holes);
    vector_each (hole, &region->history_holes) {
        ferry_text(ferry, &hole->region);
        ferry_value(ferry, &hole->last_seen);
        ferry_value(ferry, &hole->next_seen);
    }
    ferry_vector(ferry, &region->flushes);
    vector_each (flush, &region->flushes)
        ferry_value(ferry, flush);
    ferry_value(ferry, &region->last_compaction);
}

/* Of its regions, only those from which local index rows are imported. */
static void ferry_stored(struct ferry *ferry, struct table *table, struct stored_table *stored) {
    struct table_descriptor *descriptor = arena_new(&table->arena, struct table_descriptor);
    if (ferry_reads(ferry)) {
        table->stored = stored = arena_new(&table->arena, struct stored_table);
        stored->descriptor = descriptor;
    } else {
        *descriptor = *table->stored->descriptor;
    }
    ferry_descriptor(ferry, descriptor);
    ferry_array(ferry, &stored->regions);
    vector_each (region, &stored->regions)
        ferry_region_info(ferry, &region->info);
}

static void ferry_fault(struct ferry *ferry, struct table *table) {
    enum status status = table->fault ? table->fault->status : STATUS_OK;
    const char *message = table->fault ? table->fault->message : "";
    ferry_value(ferry, &status);
    ferry_text(ferry, &message);
    if (ferry_reads(ferry) && status != STATUS_OK) {
        table->fault = memory_new(struct error);
        error_set(table->fault, status, "%s", message);
    }
}

void ferry_outline(struct ferry *ferry, struct table *table, struct stored_table *parents) {
    bool is_stored = table->stored;
    ferry_text(ferry, &table->name);
    ferry_value(ferry, &is_stored);
    if (is_stored)
        ferry_stored(ferry, table, parents);
    ferry_fault(ferry, table);
    ferry_value(ferry, &table->complete_until);
    ferry_value(ferry, &table->emptied);
    ferry_value(ferry, &table->window);
    ferry_vector(ferry, &table->regions);
    vector_each (region, &table->regions)
        ferry_region_outline(ferry, region);
    ferry_vector(ferry, &table->holes);
    vector_each (hole, &table->holes) {
        ferry_value(ferry, &hole->from_time);
        ferry_value(ferry, &hole->to_time);
    }
    ferry_vector(ferry, &table->ancestors);
    vector_each (ancestor, &table->ancestors) {
        ferry_region_info(ferry, &ancestor->info);
        ferry_value(ferry, &ancestor->from);
    }
}
