#include "formats/hfile/writer.h"

#include "formats/hfile/bloom_writer.h"
#include "formats/hfile/encoder.h"
#include "formats/hfile/summary.h"

enum { DEFAULT_INDEX_BLOCK_SIZE = 128 << 10, DEFAULT_BLOOM_BLOCK_SIZE = 128 << 10, BLOOM_BLOCK_MIN_SIZE = 8 };

struct hfile_writer {
    struct hfile_settings settings;
    struct hfile_summary summary;
    struct block_encoder encoder;
    struct buffer family;
    struct buffer last_row, last_qualifier; /* the last cell's timestamp and type are the encoder's */
    struct buffer index_key;                /* of the open block */
    struct block_sink sink;
    struct index_writer index;
    struct bloom_writer bloom, delete_bloom;
};

static size_t bloom_chunk_size(const struct hfile_settings *settings) {
    uint32_t size = settings->bloom_block_size ? settings->bloom_block_size : DEFAULT_BLOOM_BLOCK_SIZE;
    return (size_t)1 << (31 - __builtin_clz(MAX(size, BLOOM_BLOCK_MIN_SIZE)));
}

struct hfile_writer *hfile_writer_new(struct disk_file *file, struct bytes family,
                                      const struct hfile_settings *settings) {
    struct hfile_writer *writer = memory_new(struct hfile_writer);
    writer->settings = *settings;
    writer->summary = HFILE_SUMMARY_EMPTY;
    buffer_set(&writer->family, family);
    writer->encoder = (struct block_encoder){.encoding = settings->encoding,
                                             .family = buffer_bytes(&writer->family),
                                             .has_sequences = settings->flush_sequence != 0,
                                             .block_size = MAX(settings->block_size, 1)};
    writer->sink =
        (struct block_sink){.file = file, .compression = settings->compression, .zstd_framing = settings->zstd_framing};
    writer->index.sink = &writer->sink;
    writer->index.block_size = settings->index_block_size ? settings->index_block_size : DEFAULT_INDEX_BLOCK_SIZE;
    writer->bloom = (struct bloom_writer){.sink = &writer->sink, .chunk_size = bloom_chunk_size(settings)};
    writer->delete_bloom = writer->bloom;
    return writer;
}

void hfile_writer_free(struct hfile_writer *writer) {
    if (!writer)
        return;
    block_encoder_release(&writer->encoder);
    block_sink_release(&writer->sink);
    index_writer_release(&writer->index);
    bloom_writer_release(&writer->bloom);
    bloom_writer_release(&writer->delete_bloom);
    buffer_free(&writer->summary.last_key);
    buffer_free(&writer->summary.last_bloom_key);
    buffer_free(&writer->family);
    buffer_free(&writer->last_row);
    buffer_free(&writer->last_qualifier);
    buffer_free(&writer->index_key);
    free(writer);
}

[[gnu::cold]] static bool refuse(const struct hfile_writer *writer, struct bytes row, const char *why,
                                 struct error *error) {
    struct buffer text = {};
    buffer_add_escaped(&text, (struct bytes){row.data, MIN(row.size, 200)});
    error_set(error, STATUS_REFUSED, "%s: cannot write row %s: %s", writer->sink.file->path, buffer_text(&text), why);
    buffer_free(&text);
    return false;
}

/* HBase's loader would take a disordered file, and the table would then give wrong answers. */
static inline bool are_in_order(const struct cell *a, const struct cell *b) {
    int order = bytes_compare(a->qualifier, b->qualifier);
    if (order)
        return order < 0;
    return a->timestamp != b->timestamp ? a->timestamp > b->timestamp : a->type >= b->type;
}

/* Checks the cells, and adds them to the summary and to the filter of family deletes. */
static bool account(struct hfile_writer *writer, struct bytes row, const struct cell *cells, size_t count,
                    struct error *error) {
    struct hfile_summary *summary = &writer->summary;
    uint64_t family_deletes = 0;
    for (const struct cell *cell = cells; cell < cells + count; cell++) {
        if (cell > cells && !are_in_order(cell - 1, cell))
            return refuse(writer, row, "its cells are out of order", error);
        if (cell->qualifier.size + cell->value.size > CELL_MAX_SIZE)
            return refuse(writer, row, "a cell is above the limit of 256 MiB", error);
        if (cell->timestamp < 0 || !cell_type_is_valid(cell->type))
            return refuse(writer, row, "a cell has a negative timestamp or an unknown type", error);
        summary->key_bytes += cell->qualifier.size;
        summary->value_bytes += cell->value.size;
        /* These markers reach back to time 0, so a scan of any earlier time must not skip the file. */
        int64_t reach = cell->type == CELL_DELETE_COLUMN || cell->type == CELL_DELETE_FAMILY ? 0 : cell->timestamp;
        summary->min_timestamp = MIN(summary->min_timestamp, reach);
        summary->max_timestamp = MAX(summary->max_timestamp, cell->timestamp);
        summary->max_sequence = MAX(summary->max_sequence, cell->sequence);
        if (cell->type == CELL_PUT)
            summary->earliest_put = MIN(summary->earliest_put, cell->timestamp);
        family_deletes += cell->type == CELL_DELETE_FAMILY || cell->type == CELL_DELETE_FAMILY_VERSION;
    }
    summary->cell_count += count;
    summary->key_bytes += count * (KEY_FIXED_SIZE + row.size + writer->family.size);
    summary->family_deletes += family_deletes;
    /* A ROWCOL filter lists family deletes under the empty qualifier, and HBase then writes no other. */
    return !family_deletes || writer->settings.bloom == BLOOM_ROWCOL ||
           bloom_writer_add(&writer->delete_bloom, row, error);
}

static struct bytes bloom_row(const struct hfile_writer *writer, struct bytes row) {
    if (writer->settings.bloom == BLOOM_ROW_PREFIX)
        row.size = MIN(row.size, writer->settings.bloom_prefix_size);
    return row;
}

/* `shared` is how much the row has in common with the last. */
static bool add_to_bloom(struct hfile_writer *writer, struct bytes row, size_t shared, const struct cell *cells,
                         size_t count, struct error *error) {
    if (writer->settings.bloom == BLOOM_NONE)
        return true;
    if (writer->settings.bloom != BLOOM_ROWCOL) {
        struct bytes key = bloom_row(writer, row);
        return (shared >= key.size && writer->bloom.key_count) || bloom_writer_add(&writer->bloom, key, error);
    }
    struct buffer *key = &writer->summary.last_bloom_key;
    for (size_t i = 0; i < count; i++) {
        if (i && bytes_equal(cells[i - 1].qualifier, cells[i].qualifier))
            continue;
        key_set_first(key, row, cells[i].qualifier);
        if (!bloom_writer_add(&writer->bloom, buffer_bytes(key), error))
            return false;
    }
    return true;
}

static bool close_block(struct hfile_writer *writer, struct error *error) {
    struct block_place place;
    enum block_kind kind = writer->settings.encoding == ENCODING_NONE ? BLOCK_DATA : BLOCK_ENCODED_DATA;
    if (!block_sink_add(&writer->sink, kind, block_encoder_finish(&writer->encoder), &place, error))
        return false;
    writer->summary.first_data_offset = MIN(writer->summary.first_data_offset, place.offset);
    writer->summary.last_data_offset = place.offset;
    return index_writer_add(&writer->index, place, buffer_bytes(&writer->index_key), error);
}

static bool encode(struct hfile_writer *writer, struct bytes row, size_t shared, const struct cell *cells, size_t count,
                   struct error *error) {
    struct block_encoder *encoder = &writer->encoder;
    size_t last_size = writer->last_row.size;
    size_t key_shared = row.size == last_size ? 2 + shared : row.size >> 8 == last_size >> 8;
    for (size_t done = 0; done < count;) {
        /* HBase takes the first key of the index for the file's first. Between rows, the shortest will do. */
        if (!encoder->unencoded_size && (done || !writer->index.block_count))
            key_set(&writer->index_key, row, encoder->family, &cells[done]);
        else if (!encoder->unencoded_size)
            key_set_first(&writer->index_key, (struct bytes){row.data, shared + 1}, BYTES(""));
        done += block_encoder_add(encoder, row, key_shared, cells + done, count - done);
        if (block_encoder_is_full(encoder) && !close_block(writer, error))
            return false;
    }
    return true;
}

bool hfile_writer_add(struct hfile_writer *writer, struct bytes row, const struct cell *cells, size_t count,
                      struct error *error) {
    if (!count)
        return true;
    if (!row.size || row.size > ROW_KEY_MAX_SIZE)
        return refuse(writer, row, "HBase's row keys have 1 to 32,767 bytes", error);
    struct bytes last = buffer_bytes(&writer->last_row);
    size_t shared = bytes_shared(last, row);
    if (shared == row.size || (shared < last.size && row.data[shared] < last.data[shared]))
        return refuse(writer, row, "it is not above the row before it", error);
    if (!account(writer, row, cells, count, error) || !encode(writer, row, shared, cells, count, error) ||
        !add_to_bloom(writer, row, shared, cells, count, error))
        return false;
    buffer_set(&writer->last_row, row);
    buffer_set(&writer->last_qualifier, cells[count - 1].qualifier);
    return true;
}

static void note_last_keys(struct hfile_writer *writer) {
    struct bytes row = buffer_bytes(&writer->last_row);
    struct cell last = {.qualifier = buffer_bytes(&writer->last_qualifier),
                        .timestamp = (int64_t)writer->encoder.last.timestamp,
                        .type = writer->encoder.last.type};
    key_set(&writer->summary.last_key, row, writer->encoder.family, &last);
    if (writer->settings.bloom != BLOOM_ROWCOL)
        buffer_set(&writer->summary.last_bloom_key, bloom_row(writer, row));
}

bool hfile_writer_finish(struct hfile_writer *writer, struct error *error) {
    note_last_keys(writer);
    const char *comparator = writer->settings.bloom == BLOOM_ROWCOL ? HFILE_COMPARATOR : "";
    struct block_place meta_index;
    return (!writer->encoder.unencoded_size || close_block(writer, error)) &&
           bloom_writer_flush(&writer->bloom, error) && bloom_writer_flush(&writer->delete_bloom, error) &&
           index_writer_finish(&writer->index, &writer->summary.root, error) &&
           block_sink_add(&writer->sink, BLOCK_ROOT_INDEX, BYTES(""), &meta_index, error) &&
           hfile_summary_write_info(&writer->summary, &writer->settings, &writer->sink, error) &&
           bloom_writer_finish(&writer->bloom, BLOCK_BLOOM_INDEX, comparator, error) &&
           bloom_writer_finish(&writer->delete_bloom, BLOCK_DELETE_BLOOM_INDEX, "", error) &&
           hfile_summary_write_trailer(&writer->summary, &writer->sink, error);
}
