/* A tree of files, each a record of path and content: table descriptors, region info, references, links, store-file
 * lists and snapshots. */
#include "formats/hbase/layout.h"
#include "formats/hfile/writer.h"
#include "rebuild/index/catalog.h"
#include "tests/fuzz/targets/targets.h"

#include <isa-l/crc.h>

/* A store-file list is a length, a message and its CRC32. */
static struct bytes with_checksum(struct bytes list) {
    uint8_t *copy = fuzz_copy(list);
    if (list.size >= 8 && load_be32(copy) <= list.size - 8)
        store_be32(copy + 4 + load_be32(copy), crc32_gzip_refl(0, copy + 4, load_be32(copy)));
    return (struct bytes){copy, list.size};
}

static void touch_table(const struct stored_table *table) {
    struct catalog *catalog = catalog_new();
    struct error error;
    if (!catalog_add_descriptor(catalog, table->descriptor, &error))
        fuzz_rejected(&error);
    catalog_finish(catalog);
    catalog_free(catalog);
    vector_each (family, &table->descriptor->families)
        if (!hfile_settings_for(family, &(struct hfile_settings){}, &error))
            fuzz_rejected(&error);
    vector_each (region, &table->regions) {
        fuzz_touch(region->info.range.from);
        fuzz_touch(region->info.range.to);
        vector_each (family, &region->families)
            vector_each (file, &family->files)
                fuzz_touch(file->split_row);
    }
}

bool fuzz_layout(struct bytes input) {
    struct error error;
    for (int i = 0; input.size && i < 64; i++) {
        struct bytes record = next_record(&input);
        const char *path = next_text(&record);
        struct bytes content = next_field(&record);
        fuzz_tree_add(path, strstr(path, ".filelist/") ? with_checksum(content) : content);
        if (strstr(path, ".regioninfo") &&
            !region_info_from_cell(content, &fuzz_arena, &(struct region_info){}, &error))
            fuzz_rejected(&error);
    }
    /* A missing file is a failure to read, so any status may come of these. */
    struct source *source = fuzz_tree();
    source_list sources = {&source, 1, 1};
    struct layout *layout;
    const name_list *names;
    const location_list *files;
    bool accepted = false;
    if (!layout_open(&sources, &layout, &error))
        return false;
    for (size_t i = 0; layout_table_names(layout, &names, &error) && i < names->count; i++) {
        const struct stored_table *table;
        if (layout_table(layout, names->items[i], &table, &error) && table) {
            touch_table(table);
            accepted = true;
        }
    }
    accepted = layout_wal_segments(layout, &files, &error) && layout_hfiles(layout, &files, &error) && accepted;
    layout_close(layout);
    return accepted;
}
