#include "cmd/inspect/wal_entry.h"

static void add_key(struct page *page, const struct wal_entry *entry, bool json) {
    add_either(page, json, "entry table=", "{\"kind\":\"entry\",\"table\":\"");
    page_add_bytes(page, entry->table);
    add_either(page, json, " region=", "\",\"region\":\"");
    page_add_bytes(page, entry->region);
    add_either(page, json, " sequence=", "\",\"sequence\":");
    page_add_number(page, (int64_t)entry->sequence);
    add_either(page, json, " written=", ",\"write_time\":");
    if (json)
        page_add_number(page, entry->write_time);
    else
        page_add_time(page, entry->write_time);
    add_either(page, json, " offset=", ",\"offset\":");
    page_add_number(page, (int64_t)entry->offset);
    if (json || entry->index_records) {
        add_either(page, json, " index_records=", ",\"index_records\":");
        page_add_number(page, (int64_t)entry->index_records);
    }
    add_either(page, json, "\n", ",\"cells\":[");
}

static void add_separator(struct page *page, bool json) {
    if (json && page->text.data[page->text.size - 1] != '[')
        page_add(page, ",");
}

static void add_marker(struct page *page, const struct wal_marker *marker, struct bytes qualifier, bool json) {
    page->items++;
    add_separator(page, json);
    add_either(page, json, "  marker=", "{\"type\":\"");
    page_add_bytes(page, marker->kind == MARKER_OTHER ? qualifier : bytes_of(marker_kind_name(marker->kind)));
    add_either(page, json, " names_sequence=", "\",\"named_sequence\":");
    page_add_number(page, (int64_t)marker->named_sequence);
    add_either(page, json, "", ",\"files\":[");
    vector_each (file, &marker->files) {
        add_separator(page, json);
        if (file->removed)
            add_either(page, json, " removed=", "{\"removed\":true,\"family\":\"");
        else
            add_either(page, json, " file=", "{\"removed\":false,\"family\":\"");
        page_add_bytes(page, file->family);
        add_either(page, json, "/", "\",\"name\":\"");
        page_add_bytes(page, bytes_of(file->name));
        add_either(page, json, "", "\"}");
    }
    add_either(page, json, "\n", "]}");
}

static void add_cells(struct page *page, const struct wal_entry *entry, enum listing_format format) {
    bool json = format == FORMAT_JSON;
    vector_each (cell, &entry->cells) {
        if (!row_is_selected(cell->row))
            continue;
        add_separator(page, json);
        if (format != FORMAT_CELLS)
            add_either(page, json, "  ", "{");
        page_add_cell(page, cell->row, &cell->cell, false);
        if (json)
            page_add(page, "}");
    }
}

static bool is_shown(const struct wal_entry *entry) {
    if (inspect_settings.without_cells)
        return entry->markers.count;
    vector_each (cell, &entry->cells)
        if (row_is_selected(cell->row))
            return true;
    return !inspect_settings.row.size;
}

bool page_add_entry(struct page *page, const struct wal_entry *entry, struct arena *arena, struct error *error) {
    enum listing_format format = inspect_settings.format;
    bool json = format == FORMAT_JSON;
    if (!is_shown(entry))
        return true;
    if (format == FORMAT_CELLS) {
        add_cells(page, entry, format);
        return true;
    }
    size_t size_before = page->text.size;
    add_key(page, entry, json);
    add_cells(page, entry, format);
    add_either(page, json, "", "],\"markers\":[");
    vector_each (cell, &entry->markers) {
        struct wal_marker marker;
        arena_reset(arena);
        if (!wal_marker_decode(entry, cell, arena, &marker, error)) {
            page->text.size = size_before;
            return false;
        }
        add_marker(page, &marker, cell->cell.qualifier, json);
    }
    add_either(page, json, "", "]}\n");
    return true;
}
