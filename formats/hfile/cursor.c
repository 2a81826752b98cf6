#include "formats/hfile/decoder.h"
#include "formats/hfile/file.h"

enum {
    READ_AHEAD_MAX_SIZE = 256 << 10,
    /* A look-up can spill into a second block, so it takes a third to show that the file is being scanned. */
    BLOCKS_BEFORE_READ_AHEAD = 2,
    /* Bloom chunks and leaf index blocks can lie between neighbouring data blocks. */
    NEIGHBOUR_MAX_GAP = 256 << 10,
};

struct hfile_cursor {
    struct block_decoder decoder;
    enum { UNPLACED, AT_ROW, AT_END } position;
    /* No row lies between this key and the current row: it is the key last sought, or the row last read. */
    struct buffer behind;
    bool behind_was_read;
    const struct index_entry *bound; /* of the current block */
    struct hfile *file;
    const struct hfile_tail *tail; /* NULL until needed */
    struct index_walk walk;
    struct block_reader blocks;
    uint64_t block_end;
    unsigned blocks_in_sequence;
    size_t bytes_in_sequence;
    struct block_reader bloom_reader;
    const struct index_entry *bloom_entry; /* whose chunk is at hand */
    struct bytes bloom_chunk;
};

struct hfile_cursor *hfile_cursor_new(struct hfile *file, uint32_t origin) {
    struct hfile_cursor *cursor = memory_new(struct hfile_cursor);
    cursor->file = file;
    cursor->decoder.file = cursor->blocks.file = hfile_source_file(file);
    cursor->decoder.format = *hfile_cell_format(file);
    cursor->decoder.origin = origin;
    cursor->blocks.compression = hfile_facts(file)->compression;
    cursor->bloom_reader = cursor->blocks;
    return cursor;
}

bool hfile_cursor_share_family(struct hfile_cursor *cursor, struct bytes family) {
    bool same = bytes_equal(family, cursor->decoder.format.family);
    if (same)
        cursor->decoder.format.family = family;
    return same;
}

void hfile_cursor_free(struct hfile_cursor *cursor) {
    if (!cursor)
        return;
    if (cursor->tail)
        hfile_release_tail(cursor->file);
    index_walk_release(&cursor->walk);
    block_decoder_release(&cursor->decoder);
    block_reader_release(&cursor->blocks);
    block_reader_release(&cursor->bloom_reader);
    buffer_free(&cursor->behind);
    free(cursor);
}

static bool prepare(struct hfile_cursor *cursor, struct error *error) {
    if (cursor->tail)
        return true;
    if (!hfile_acquire_tail(cursor->file, &cursor->tail, error))
        return false;
    hfile_start_walk(cursor->file, cursor->tail, &cursor->walk);
    return true;
}

/* Reads ahead as much as has been used in sequence, so at most half of what is read is wasted. */
static size_t read_ahead_for(struct hfile_cursor *cursor, struct block_place place) {
    uint64_t gap = place.offset - cursor->block_end;
    bool is_near = gap <= (cursor->blocks_in_sequence > BLOCKS_BEFORE_READ_AHEAD ? NEIGHBOUR_MAX_GAP : 0);
    cursor->blocks_in_sequence = is_near ? MIN(cursor->blocks_in_sequence, BLOCKS_BEFORE_READ_AHEAD) + 1 : 1;
    cursor->bytes_in_sequence = is_near ? MIN(cursor->bytes_in_sequence + place.size, READ_AHEAD_MAX_SIZE) : 0;
    cursor->block_end = place.offset + place.size;
    return cursor->blocks_in_sequence > BLOCKS_BEFORE_READ_AHEAD ? cursor->bytes_in_sequence : 0;
}

/* The functions below fill in the error before they return DECODED_FAULT. */
static enum decoded explained(struct hfile_cursor *cursor, enum decoded outcome, struct error *error) {
    if (outcome == DECODED_FAULT)
        (void)block_decoder_explain(&cursor->decoder, error);
    return outcome;
}

static enum decoded enter_block(struct hfile_cursor *cursor, struct error *error) {
    struct block_place place = index_walk_entry(&cursor->walk)->place;
    struct block block;
    cursor->bound = index_walk_bound(&cursor->walk);
    if (!block_fetch(&cursor->blocks, place, read_ahead_for(cursor, place), &block, error))
        return DECODED_FAULT;
    return explained(cursor, block_decoder_start(&cursor->decoder, &block), error);
}

/* DECODED_BLOCK_END is the end of the file. */
static enum decoded enter_next_block(struct hfile_cursor *cursor, struct error *error) {
    enum step step = index_walk_next(&cursor->walk, error);
    if (step == STEP_ITEM)
        return enter_block(cursor, error);
    if (step == STEP_FAILED)
        return DECODED_FAULT;
    if (bytes_equal(cursor->decoder.row, cursor->tail->last_row))
        return DECODED_BLOCK_END;
    (void)block_damage(cursor->blocks.file, cursor->decoder.block_offset, error,
                       "the last row is not the one that the file info names");
    return DECODED_FAULT;
}

static bool settle(struct hfile_cursor *cursor, enum decoded outcome) {
    cursor->position = outcome == DECODED_NEW_ROW ? AT_ROW : outcome == DECODED_BLOCK_END ? AT_END : UNPLACED;
    return outcome != DECODED_FAULT;
}

/* From a row below the key. */
static enum decoded skip_to(struct hfile_cursor *cursor, struct bytes key, struct error *error) {
    for (;;) {
        enum decoded outcome = block_decoder_skip(&cursor->decoder, key);
        if (outcome != DECODED_BLOCK_END)
            return explained(cursor, outcome, error);
        outcome = enter_next_block(cursor, error);
        if (outcome != DECODED_SAME_ROW && (outcome != DECODED_NEW_ROW || bytes_compare(cursor->decoder.row, key) >= 0))
            return outcome;
    }
}

static enum decoded jump_to(struct hfile_cursor *cursor, struct bytes key, struct error *error) {
    if (!prepare(cursor, error))
        return DECODED_FAULT;
    if (!cursor->tail->root.count || bytes_compare(key, cursor->tail->last_row) > 0)
        return DECODED_BLOCK_END;
    if (!index_walk_seek(&cursor->walk, key, error))
        return DECODED_FAULT;
    cursor->decoder.row = (struct bytes){};
    enum decoded outcome = enter_block(cursor, error);
    if (outcome == DECODED_NEW_ROW && bytes_compare(cursor->decoder.row, key) < 0)
        return skip_to(cursor, key, error);
    return outcome;
}

static bool is_not_passed(const struct hfile_cursor *cursor, struct bytes key) {
    return cursor->position != UNPLACED &&
           bytes_compare(key, buffer_bytes(&cursor->behind)) >= (cursor->behind_was_read ? 1 : 0);
}

static bool is_within_block(const struct hfile_cursor *cursor, struct bytes key) {
    return !cursor->bound || !index_entry_precedes(cursor->bound, key);
}

bool hfile_cursor_seek(struct hfile_cursor *cursor, struct bytes key, struct error *error) {
    if (cursor->decoder.format.meta_order && key.size)
        return fail(error, STATUS_REFUSED, "%s: is in the order of hbase:meta, so it can be read only from its start",
                    hfile_name(cursor->file));
    bool is_ahead = is_not_passed(cursor, key);
    if (is_ahead && (cursor->position == AT_END || bytes_compare(key, cursor->decoder.row) <= 0))
        return true;
    bool is_near = is_ahead && is_within_block(cursor, key);

    /* The key may be one that this cursor lent out. */
    struct buffer *behind = &cursor->behind;
    behind->size = 0;
    if (key.size)
        memmove(buffer_extend(behind, key.size), key.data, key.size);
    cursor->behind_was_read = false;
    return settle(cursor, (is_near ? skip_to : jump_to)(cursor, buffer_bytes(behind), error));
}

const struct bytes *hfile_cursor_peek(const struct hfile_cursor *cursor) {
    return cursor->position == AT_ROW ? &cursor->decoder.row : nullptr;
}

/* From the end of a block. The row's cells from `first` on lie in that block. */
static enum decoded read_across_blocks(struct hfile_cursor *cursor, struct row *row, size_t first,
                                       struct error *error) {
    for (;;) {
        if (!block_decoder_detach(&cursor->decoder, row->cells.items + first, row->cells.count - first))
            return explained(cursor, DECODED_FAULT, error);
        enum decoded outcome = enter_next_block(cursor, error);
        if (outcome != DECODED_SAME_ROW)
            return outcome;
        first = row->cells.count;
        outcome = block_decoder_read(&cursor->decoder, row);
        row->plain = false;
        if (outcome != DECODED_BLOCK_END)
            return explained(cursor, outcome, error);
    }
}

bool hfile_cursor_read(struct hfile_cursor *cursor, struct row *row, struct error *error) {
    if (cursor->position != AT_ROW)
        return fail(error, STATUS_DAMAGED, "%s: has no row left to read", hfile_name(cursor->file));
    block_decoder_drop_scratch(&cursor->decoder);
    buffer_set(&cursor->behind, cursor->decoder.row);
    cursor->behind_was_read = true;
    row->key = buffer_bytes(&cursor->behind);
    size_t first = row->cells.count;
    cursor->decoder.row_memory = first ? row->held : 0;
    enum decoded outcome = block_decoder_read(&cursor->decoder, row);
    bool ok = outcome == DECODED_NEW_ROW ||
              settle(cursor, outcome == DECODED_BLOCK_END ? read_across_blocks(cursor, row, first, error)
                                                          : explained(cursor, outcome, error));
    row->held = cursor->decoder.row_memory;
    return ok;
}

static bool ask_bloom(struct hfile_cursor *cursor, struct bytes key, bool *may_hold, struct error *error) {
    const struct hfile_tail *tail = cursor->tail;
    const struct bloom_index *bloom = &tail->bloom;
    if (tail->bloom_kind == BLOOM_ROW_PREFIX && tail->bloom_prefix_size)
        key.size = MIN(key.size, tail->bloom_prefix_size);
    else if (tail->bloom_kind != BLOOM_ROW)
        return true;
    if (!bloom->chunks.count || bloom->hash_type != BLOOM_HASH_MURMUR2)
        return true;

    const struct index_entry *entry = bloom_index_find(bloom, key);
    if (entry && entry != cursor->bloom_entry) {
        struct block block;
        cursor->bloom_entry = nullptr;
        if (!block_fetch(&cursor->bloom_reader, entry->place, 0, &block, error) ||
            !block_expect(cursor->blocks.file, &block, BLOCK_BLOOM_CHUNK, error))
            return false;
        cursor->bloom_entry = entry;
        cursor->bloom_chunk = block.plain;
    }
    *may_hold = entry && bloom_chunk_may_hold(cursor->bloom_chunk, bloom->hash_count, key);
    return true;
}

bool hfile_cursor_may_hold(struct hfile_cursor *cursor, struct bytes key, bool *may_hold, struct error *error) {
    *may_hold = true;
    if (cursor->decoder.format.meta_order)
        return true;
    if (cursor->position == AT_ROW) {
        int order = bytes_compare(key, cursor->decoder.row);
        if (order < 0 && is_not_passed(cursor, key)) {
            *may_hold = false;
            return true;
        }
        if (order == 0 || (order > 0 && cursor->bound && is_within_block(cursor, key)))
            return true;
    }
    if (!prepare(cursor, error))
        return false;
    const struct hfile_tail *tail = cursor->tail;
    *may_hold = tail->root.count && bytes_compare(key, tail->last_row) <= 0 &&
                bytes_compare(key, index_entry_row(&tail->root.items[0])) >= 0;
    return !*may_hold || ask_bloom(cursor, key, may_hold, error);
}
