#include "tests/forge/forge.h"
#include "tests/forge/protobuf.h"

#include <inttypes.h>
#include <nettle/base16.h>
#include <nettle/md5.h>
#include <stdio.h>

void forge_abort(const struct error *error) {
    (void)fprintf(stderr, "forge: %s\n", error->message);
    abort();
}

/* Frees both. */
static void write_file(char *path, struct buffer *content) {
    struct error error;
    forge_must(disk_write_whole(path, buffer_bytes(content), &error));
    buffer_free(content);
    free(path);
}

static void put_pair(struct buffer *message, unsigned field, const char *name, const char *value) {
    struct buffer pair = {};
    put_bytes(&pair, 1, bytes_of(name));
    put_bytes(&pair, 2, bytes_of(value));
    put_message(message, field, &pair);
}

void forge_descriptor(const char *root, const char *table, const char *const *families, const char *const *settings,
                      const char *coprocessor) {
    struct buffer file = {};
    buffer_add(&file, BYTES("PBUF"));
    put_pair(&file, 1, "default", table);
    if (coprocessor) {
        char *entry = memory_printf("|%s|805306366|", coprocessor);
        put_pair(&file, 2, "coprocessor$1", entry);
        free(entry);
    }
    for (; *families; families++) {
        struct buffer family = {};
        put_bytes(&family, 1, bytes_of(*families));
        for (const char *const *setting = settings; *setting; setting += 2)
            put_pair(&family, 2, setting[0], setting[1]);
        put_message(&file, 3, &family);
    }
    write_file(memory_printf("%s/data/default/%s/.tabledesc/.tableinfo.0000000001", root, table), &file);
}

void forge_region_info(const struct forged_region *region, bool delimited, struct buffer *to) {
    struct buffer info = {};
    put_number(&info, 1, (uint64_t)region->id);
    put_pair(&info, 2, "default", region->table);
    put_bytes(&info, 3, region->range.from);
    put_bytes(&info, 4, region->range.to);
    buffer_add(to, BYTES("PBUF"));
    (delimited ? put_delimited : buffer_add)(to, buffer_bytes(&info));
    buffer_free(&info);
}

struct forged_region forge_region(const char *root, const char *table, struct key_range range, int64_t id) {
    struct forged_region region = {.table = table, .id = id, .range = range};
    struct buffer text = {};
    buffer_printf(&text, "%s,", table);
    buffer_add(&text, range.from);
    buffer_printf(&text, ",%" PRId64, id);
    struct md5_ctx md5;
    uint8_t digest[MD5_DIGEST_SIZE];
    md5_init(&md5);
    md5_update(&md5, text.size, text.data);
    md5_digest(&md5, sizeof digest, digest);
    base16_encode_update(region.name, sizeof digest, digest);
    (void)snprintf(region.folder, sizeof region.folder, "%s/data/default/%s/%s", root, table, region.name);

    text.size = 0;
    forge_region_info(&region, true, &text);
    write_file(memory_printf("%s/.regioninfo", region.folder), &text);
    return region;
}

void forge_recorded_sequence(const struct forged_region *region, uint64_t sequence) {
    struct error error;
    char *folder = memory_printf("%s/recovered.edits", region->folder);
    forge_must(disk_remove_tree(folder, &error));
    write_file(memory_printf("%s/%" PRIu64 ".seqid", folder, sequence), &(struct buffer){});
    free(folder);
}

void forge_reference(const char *path, struct bytes split_row, bool top) {
    struct buffer key = {};
    buffer_add_be16(&key, (uint16_t)split_row.size);
    buffer_add(&key, split_row);
    buffer_add_byte(&key, 0);
    buffer_add_be64(&key, INT64_MAX);
    buffer_add_byte(&key, UINT8_MAX);
    struct buffer file = {};
    buffer_add(&file, BYTES("PBUF"));
    put_message(&file, 1, &key);
    put_number(&file, 2, !top);
    write_file(memory_printf("%s", path), &file);
}

void forge_hfile_open(struct forged_hfile *hfile, const char *path, struct bytes family,
                      const struct hfile_settings *settings) {
    struct error error;
    forge_must(disk_file_create(&hfile->file, path, &error));
    hfile->writer = hfile_writer_new(&hfile->file, family, settings);
}

void forge_hfile_close(struct forged_hfile *hfile) {
    struct error error;
    forge_must(hfile_writer_finish(hfile->writer, &error) && disk_file_close(&hfile->file, &error));
    hfile_writer_free(hfile->writer);
    disk_file_release(&hfile->file);
}

int forge_compare_cells(const void *a, const void *b) {
    const struct wal_cell *first = a;
    const struct wal_cell *second = b;
    int order = bytes_compare(first->row, second->row);
    return order ? order : cell_compare(&first->cell, &second->cell);
}

void forge_hfile_of(const char *path, struct bytes family, const struct hfile_settings *settings,
                    const struct wal_cell *cells, size_t count) {
    struct error error;
    struct forged_hfile hfile;
    forge_hfile_open(&hfile, path, family, settings);
    struct row row = {};
    for (size_t i = 0; i < count; i++) {
        if (bytes_equal(cells[i].cell.family, family))
            *vector_add(&row.cells) = cells[i].cell;
        if (!row.cells.count || (i + 1 < count && bytes_equal(cells[i].row, cells[i + 1].row)))
            continue;
        forge_must(hfile_writer_add(hfile.writer, cells[i].row, row.cells.items, row.cells.count, &error));
        row.cells.count = 0;
    }
    vector_free(&row.cells);
    forge_hfile_close(&hfile);
}
