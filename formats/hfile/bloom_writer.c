#include "formats/hfile/bloom_writer.h"

/* Seven hashes and 9.6 bits a key give HBase's default error rate of 1%. */
enum { HASH_COUNT = 7, CHUNK_MIN_SIZE = 8, BATCH_MAX_BYTES = 16 << 10 };

static size_t capacity_of(size_t size) {
    return size * 80 / 96;
}

static void add_batch(struct bloom_writer *writer) {
    bloom_chunk_add(writer->chunk, writer->chunk_size, HASH_COUNT, writer->batch.data, writer->batch_sizes,
                    writer->batch_count);
    writer->batch.size = writer->batch_count = 0;
}

bool bloom_writer_add(struct bloom_writer *writer, struct bytes key, struct error *error) {
    if (!writer->room) {
        writer->chunk = memory_zeroed(1, writer->chunk_size);
        writer->room = capacity_of(writer->chunk_size);
        buffer_set(&writer->first_key, key);
    }
    buffer_add(&writer->batch, key);
    writer->batch_sizes[writer->batch_count++] = key.size;
    if (writer->batch_count == BLOOM_BATCH_SIZE || writer->batch.size > BATCH_MAX_BYTES)
        add_batch(writer);
    writer->key_count++;
    return --writer->room || bloom_writer_flush(writer, error);
}

/* A bit's place is a remainder by the size, so laying one half over the other gives the filter of half the size. */
static size_t fold(uint8_t *chunk, size_t size, size_t key_count) {
    for (; size > CHUNK_MIN_SIZE && key_count <= capacity_of(size / 2); size /= 2)
        for (size_t at = 0; at < size / 2; at += 8)
            store_be64(chunk + at, load_be64(chunk + at) | load_be64(chunk + size / 2 + at));
    return size;
}

bool bloom_writer_flush(struct bloom_writer *writer, struct error *error) {
    if (!writer->chunk)
        return true;
    add_batch(writer);
    size_t size = fold(writer->chunk, writer->chunk_size, capacity_of(writer->chunk_size) - writer->room);
    struct block_place place;
    bool ok = block_sink_add(writer->sink, BLOCK_BLOOM_CHUNK, (struct bytes){writer->chunk, size}, &place, error);
    if (ok)
        index_draft_add(&writer->chunks, place, buffer_bytes(&writer->first_key));
    writer->size += size;
    writer->capacity += capacity_of(size);
    free(writer->chunk);
    writer->chunk = nullptr;
    writer->room = 0;
    return ok;
}

bool bloom_writer_finish(struct bloom_writer *writer, enum block_kind kind, const char *comparator,
                         struct error *error) {
    if (!writer->key_count)
        return true;
    struct buffer payload = {};
    buffer_add_be32(&payload, BLOOM_VERSION);
    buffer_add_be64(&payload, writer->size);
    buffer_add_be32(&payload, HASH_COUNT);
    buffer_add_be32(&payload, BLOOM_HASH_MURMUR2);
    buffer_add_be64(&payload, writer->key_count);
    buffer_add_be64(&payload, writer->capacity);
    buffer_add_be32(&payload, (uint32_t)writer->chunks.entries.count);
    buffer_add_vlong(&payload, (int64_t)strlen(comparator));
    buffer_add(&payload, bytes_of(comparator));
    index_draft_store_root(&writer->chunks, &payload);
    struct block_place place;
    bool ok = block_sink_add(writer->sink, kind, buffer_bytes(&payload), &place, error);
    buffer_free(&payload);
    return ok;
}

void bloom_writer_release(struct bloom_writer *writer) {
    free(writer->chunk);
    buffer_free(&writer->first_key);
    buffer_free(&writer->batch);
    index_draft_release(&writer->chunks);
}
