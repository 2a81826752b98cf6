#include "tests/forge/forge.h"
#include "tests/forge/protobuf.h"

#include <inttypes.h>

enum { WRITE_SIZE = 1 << 20 };

/* One that never fills, so that a slot is the order of first use. */
typedef VECTOR(struct bytes) dictionary;

struct forged_wal {
    struct disk_file file;
    struct buffer pending, key, item;
    bool compressed;
    dictionary regions, tables, families, qualifiers;
    struct arena arena;
};

char *forge_wal_path(const char *root, const char *server, int64_t time) {
    struct buffer name = {};
    for (const char *at = server; *at; at++)
        buffer_printf(&name, *at == ',' ? "%%2C" : "%c", *at);
    char *path = memory_printf("%s/WALs/%s/%s.%" PRId64, root, server, buffer_text(&name), time);
    buffer_free(&name);
    return path;
}

static struct forged_wal *open_wal(const char *path, bool compressed) {
    struct error error;
    struct forged_wal *wal = memory_new(struct forged_wal);
    wal->compressed = compressed;
    forge_must(disk_file_create(&wal->file, path, &error));
    put_number(&wal->key, 1, compressed);
    put_bytes(&wal->key, 4, BYTES("ProtobufLogWriter"));
    put_bytes(&wal->key, 5, BYTES("org.apache.hadoop.hbase.regionserver.wal.IndexedWALEditCodec"));
    buffer_add(&wal->pending, BYTES("PWAL"));
    put_delimited(&wal->pending, buffer_bytes(&wal->key));
    return wal;
}

struct forged_wal *forge_wal_open(const char *path) {
    return open_wal(path, false);
}

struct forged_wal *forge_wal_open_compressed(const char *path) {
    return open_wal(path, true);
}

/* Without a dictionary, the item is spelt out each time. */
static void put_item(struct forged_wal *wal, struct buffer *to, dictionary *known, struct bytes item) {
    for (size_t slot = 0; known && slot < known->count; slot++) {
        if (bytes_equal(known->items[slot], item)) {
            buffer_add_be16(to, (uint16_t)slot);
            return;
        }
    }
    buffer_add_byte(to, UINT8_MAX);
    put_delimited(to, item);
    if (known && item.size)
        *vector_add(known) = arena_copy(&wal->arena, item);
}

static void put_name(struct forged_wal *wal, unsigned field, dictionary *known, const char *name) {
    wal->item.size = 0;
    if (wal->compressed)
        put_item(wal, &wal->item, known, bytes_of(name));
    put_bytes(&wal->key, field, wal->compressed ? buffer_bytes(&wal->item) : bytes_of(name));
}

static void put_compressed_cell(struct forged_wal *wal, struct bytes row, const struct cell *cell) {
    struct buffer *to = &wal->pending;
    buffer_add_byte(to, 0); /* a cell, not an index record */
    buffer_add_varint(to, 2 + row.size + 1 + cell->family.size + cell->qualifier.size + 8 + 1);
    buffer_add_varint(to, cell->value.size);
    buffer_add_varint(to, 0);
    put_item(wal, to, nullptr, row);
    put_item(wal, to, &wal->families, cell->family);
    put_item(wal, to, &wal->qualifiers, cell->qualifier);
    buffer_add_be64(to, (uint64_t)cell->timestamp);
    buffer_add_byte(to, cell->type);
    buffer_add(to, cell->value);
}

static void put_cell(struct buffer *to, struct bytes row, const struct cell *cell) {
    size_t key_size = 2 + row.size + 1 + cell->family.size + cell->qualifier.size + 8 + 1;
    buffer_add_be32(to, (uint32_t)(8 + key_size + cell->value.size + (cell->tags_size ? 2 + cell->tags_size : 0)));
    buffer_add_be32(to, (uint32_t)key_size);
    buffer_add_be32(to, (uint32_t)cell->value.size);
    buffer_add_be16(to, (uint16_t)row.size);
    buffer_add(to, row);
    buffer_add_byte(to, (uint8_t)cell->family.size);
    buffer_add(to, cell->family);
    buffer_add(to, cell->qualifier);
    buffer_add_be64(to, (uint64_t)cell->timestamp);
    buffer_add_byte(to, cell->type);
    buffer_add(to, cell->value);
    if (cell->tags_size)
        buffer_add_be16(to, (uint16_t)cell->tags_size);
    buffer_add(to, cell_tags(cell));
}

void forge_wal_entry(struct forged_wal *wal, const struct forged_region *region, uint64_t sequence, int64_t time,
                     const struct wal_cell *cells, size_t count) {
    wal->key.size = 0;
    put_name(wal, 1, &wal->regions, region->name);
    put_name(wal, 2, &wal->tables, region->table);
    put_number(&wal->key, 3, sequence);
    put_number(&wal->key, 4, (uint64_t)time);
    put_number(&wal->key, 7, count);
    put_delimited(&wal->pending, buffer_bytes(&wal->key));
    for (size_t i = 0; i < count; i++) {
        if (wal->compressed)
            put_compressed_cell(wal, cells[i].row, &cells[i].cell);
        else
            put_cell(&wal->pending, cells[i].row, &cells[i].cell);
    }
    if (wal->pending.size >= WRITE_SIZE)
        forge_wal_flush(wal);
}

static void put_stores(struct buffer *message, unsigned field, const struct wal_marker *marker) {
    vector_each (file, &marker->files) {
        struct buffer store = {};
        put_bytes(&store, 1, file->family);
        put_bytes(&store, 3, bytes_of(file->name));
        put_message(message, field, &store);
    }
}

/* Returns the marker cell's qualifier. */
static struct bytes put_marker(struct buffer *value, const struct wal_marker *marker) {
    if (marker->kind == MARKER_COMPACTION) {
        put_bytes(value, 3, marker->files.items[0].family);
        vector_each (file, &marker->files)
            put_bytes(value, file->removed ? 4 : 5, bytes_of(file->name));
        return BYTES("HBASE::COMPACTION");
    }
    put_number(value, 4, marker->named_sequence);
    if (marker->kind == MARKER_BULK_LOAD) {
        put_stores(value, 3, marker);
        return BYTES("HBASE::BULK_LOAD");
    }
    bool is_event = marker->kind == MARKER_OPEN || marker->kind == MARKER_CLOSE;
    put_number(value, 1, marker->kind - (is_event ? MARKER_OPEN : MARKER_FLUSH_START));
    put_stores(value, 5, marker);
    return is_event ? BYTES("HBASE::REGION_EVENT") : BYTES("HBASE::FLUSH");
}

void forge_wal_marker(struct forged_wal *wal, const struct forged_region *region, const struct wal_marker *marker) {
    struct buffer value = {};
    struct wal_cell cell = {.row = region->range.from.size ? region->range.from : BYTES("\0")};
    cell.cell = (struct cell){.family = BYTES("METAFAMILY"), .timestamp = marker->write_time, .type = CELL_PUT};
    cell.cell.qualifier = put_marker(&value, marker);
    cell.cell.value = buffer_bytes(&value);
    forge_wal_entry(wal, region, marker->sequence, marker->write_time, &cell, 1);
    buffer_free(&value);
}

void forge_wal_flush(struct forged_wal *wal) {
    struct error error;
    forge_must(disk_file_write(&wal->file, buffer_bytes(&wal->pending), &error));
    wal->pending.size = 0;
}

void forge_wal_close(struct forged_wal *wal, bool trailer) {
    if (trailer)
        buffer_add(&wal->pending, BYTES("\0\0\0\0LAWP"));
    forge_wal_flush(wal);
    disk_file_release(&wal->file);
    buffer_free(&wal->pending);
    buffer_free(&wal->key);
    buffer_free(&wal->item);
    vector_free(&wal->regions);
    vector_free(&wal->tables);
    vector_free(&wal->families);
    vector_free(&wal->qualifiers);
    arena_free(&wal->arena);
    free(wal);
}
