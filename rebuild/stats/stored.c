#include "rebuild/stats/stored.h"

#include "formats/phoenix/types.h"
#include "rebuild/table/visibility.h"

#define STATS_FAMILY BYTES("0")
#define BYTES_COLUMN BYTES("GUIDE_POSTS_WIDTH")
#define ROWS_COLUMN BYTES("GUIDE_POSTS_ROW_COUNT")
#define UPDATE_TIME_COLUMN BYTES("LAST_STATS_UPDATE_TIME")
#define EMPTY_COLUMN BYTES("_0")

enum { NUMBER_SIZE = 8 };

bool stored_posts_table(struct cluster *cluster, struct table **stats, struct error *error) {
    const char *name = nullptr;
    return cluster_system_table_name(cluster, "STATS", &name, error) && cluster_read_table(cluster, name, stats, error);
}

struct stats_reader {
    const struct table *stats;
    size_t table_size;
    struct guideposts_writer *writer;
    struct buffer family;
    int64_t newest;
};

/* Phoenix takes an absent column for 0. */
static bool read_count(const struct row *row, struct bytes column, uint64_t *count) {
    const struct cell *cell = row_find(row, STATS_FAMILY, column);
    if (cell && cell->value.size != NUMBER_SIZE)
        return false;
    int64_t number = cell ? phoenix_load_integer(phoenix_type_of(PHOENIX_BIGINT), cell->value.data) : 0;
    *count = (uint64_t)MAX(number, 0);
    return true;
}

static bool read_row(struct stats_reader *reader, struct row *row, struct error *error) {
    reader->newest = MAX(reader->newest, row_newest_timestamp(row));
    row_keep_newest(row);
    if (!row->cells.count || row->key.size <= reader->table_size + 1)
        return true;
    struct bytes family = bytes_after(row->key, reader->table_size + 1);
    struct guide_post post = {};
    const uint8_t *separator = memchr(family.data, 0, family.size);
    if (separator) {
        post.key = bytes_after(family, (size_t)(separator - family.data) + 1);
        family.size -= post.key.size + 1;
    }
    if (!read_count(row, ROWS_COLUMN, &post.rows) || !read_count(row, BYTES_COLUMN, &post.bytes)) {
        struct buffer key = {};
        buffer_add_escaped(&key, row->key);
        error_set(error, STATUS_DAMAGED, "%s: row %s has a count that is no BIGINT", table_name(reader->stats),
                  buffer_text(&key));
        buffer_free(&key);
        return false;
    }
    if (!bytes_equal(family, buffer_bytes(&reader->family))) {
        buffer_set(&reader->family, family);
        guideposts_writer_family(reader->writer, family, post.key.size ? 0 : post.bytes);
    }
    if (family.size && post.key.size)
        guideposts_writer_add(reader->writer, &post);
    return true;
}

static bool read_region(struct stats_reader *reader, size_t region, struct key_range wanted, struct error *error) {
    struct table_piece piece = {.region = region, .range = table_region(reader->stats, region)->range};
    if (!key_ranges_overlap(piece.range, wanted))
        return true;
    piece.range = key_ranges_shared(piece.range, wanted);
    struct table_cursor *cursor = nullptr;
    if (!table_cursor_open(reader->stats, &piece, FAMILIES_DATA, &cursor, error))
        return false;
    struct row *row = nullptr;
    enum step step;
    while ((step = table_cursor_next(cursor, &row, error)) == STEP_ITEM && read_row(reader, row, error))
        ;
    table_cursor_close(cursor);
    return step == STEP_END;
}

bool stored_posts_read(const struct table *stats, const char *table, struct guideposts_writer *writer, int64_t *newest,
                       struct error *error) {
    struct stats_reader reader = {.stats = stats, .table_size = strlen(table), .writer = writer};
    char *end = memory_printf("%s\x01", table);
    bool ok = true;
    for (size_t region = 0; ok && region < table_region_count(stats); region++)
        ok = read_region(&reader, region, (struct key_range){bytes_of(table), bytes_of(end)}, error);
    *newest = reader.newest;
    free(end);
    buffer_free(&reader.family);
    return ok;
}

struct stats_writer {
    struct piece_output *output;
    const char *table;
    struct bytes family; /* empty for the table's own row */
    int64_t timestamp;
    struct buffer key;
};

static bool write_row(struct stats_writer *writer, struct bytes post_key, struct cell *cells, size_t count,
                      struct error *error) {
    buffer_set(&writer->key, bytes_of(writer->table));
    const struct bytes parts[] = {writer->family, post_key};
    for (size_t i = 0; i < COUNT_OF(parts) && parts[i].size; i++) {
        buffer_add_byte(&writer->key, 0);
        buffer_add(&writer->key, parts[i]);
    }
    if (writer->key.size > ROW_KEY_MAX_SIZE)
        return fail(error, STATUS_REFUSED, "a guide post of %s has a key of %zu bytes, too long for SYSTEM.STATS",
                    writer->table, post_key.size);
    struct row row = {.key = buffer_bytes(&writer->key), .cells = {cells, count, count}};
    return !writer->output || piece_output_add(writer->output, &row, error);
}

static struct cell put_cell(const struct stats_writer *writer, struct bytes column, struct bytes value) {
    return (struct cell){
        .family = STATS_FAMILY, .qualifier = column, .value = value, .timestamp = writer->timestamp, .type = CELL_PUT};
}

/* A DATE is stored as a BIGINT is. */
static struct bytes store_number(uint8_t to[NUMBER_SIZE], uint64_t number) {
    phoenix_store_integer(phoenix_type_of(PHOENIX_BIGINT), to, (int64_t)number);
    return (struct bytes){to, NUMBER_SIZE};
}

static bool put_post(struct stats_writer *writer, const struct guide_post *post, struct error *error) {
    uint8_t rows[NUMBER_SIZE];
    uint8_t bytes[NUMBER_SIZE];
    struct cell cells[] = {put_cell(writer, ROWS_COLUMN, store_number(rows, post->rows)),
                           put_cell(writer, BYTES_COLUMN, store_number(bytes, post->bytes)),
                           put_cell(writer, EMPTY_COLUMN, BYTES(""))};
    return write_row(writer, post->key, cells, COUNT_OF(cells), error);
}

static bool delete_post(struct stats_writer *writer, struct bytes key, struct error *error) {
    struct cell marker = {.family = STATS_FAMILY, .timestamp = writer->timestamp - 1, .type = CELL_DELETE_FAMILY};
    return write_row(writer, key, &marker, 1, error);
}

static bool merge_posts(struct stats_writer *writer, struct post_cursor *old, struct post_cursor *fresh,
                        struct error *error) {
    while (!old->at_end || !fresh->at_end) {
        int order = old->at_end ? 1 : fresh->at_end ? -1 : bytes_compare(old->post.key, fresh->post.key);
        if (!(order < 0 ? delete_post(writer, old->post.key, error) : put_post(writer, &fresh->post, error)))
            return false;
        if ((order <= 0 && !post_cursor_advance(old, error)) || (order >= 0 && !post_cursor_advance(fresh, error)))
            return false;
    }
    return true;
}

static bool replace_family(struct stats_writer *writer, const struct guideposts *old, const struct guideposts *posts,
                           const struct post_family *family, struct error *error) {
    static const struct post_family absent;
    const struct post_family *old_family = guideposts_family(old, family->name);
    writer->family = family->name;
    bool ok = true;
    if (post_family_has_marker(family))
        ok = put_post(writer, &(struct guide_post){.bytes = family->width}, error);
    else if (old_family)
        ok = delete_post(writer, BYTES(""), error);

    struct post_cursor old_cursor;
    struct post_cursor cursor;
    post_cursor_open(&old_cursor, old, old_family ? old_family : &absent);
    post_cursor_open(&cursor, posts, family);
    ok = ok && post_cursor_seek(&old_cursor, BYTES(""), error) && post_cursor_seek(&cursor, BYTES(""), error) &&
         merge_posts(writer, &old_cursor, &cursor, error);
    post_cursor_close(&old_cursor);
    post_cursor_close(&cursor);
    return ok;
}

bool stored_posts_replace(const struct guideposts *old, const struct guideposts *posts, int64_t timestamp,
                          struct piece_output *output, struct error *error) {
    struct stats_writer writer = {.output = output, .table = posts->table, .timestamp = timestamp};
    uint8_t time[NUMBER_SIZE];
    struct cell update = put_cell(&writer, UPDATE_TIME_COLUMN, store_number(time, (uint64_t)timestamp));
    bool ok = write_row(&writer, BYTES(""), &update, 1, error);
    for (size_t family = 0; ok && family < posts->families.count; family++)
        ok = replace_family(&writer, old, posts, &posts->families.items[family], error);
    buffer_free(&writer.key);
    return ok;
}
