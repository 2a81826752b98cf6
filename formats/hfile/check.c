/* The index cuts a file into stretches, which threads check block by block, in the order in which they are stored. */
#include "formats/hfile/decoder.h"
#include "formats/hfile/file.h"
#include "formats/hfile/inspect.h"

#include <inttypes.h>

enum { STRETCH_SIZE = 1 << 20, READ_AHEAD_SIZE = 256 << 10 };

struct totals {
    struct hfile_tally tally;
    uint64_t family_deletes, bloom_chunks;
    int64_t min_timestamp, max_timestamp;
};

#define NO_TOTALS ((struct totals){.min_timestamp = INT64_MAX, .max_timestamp = INT64_MIN})

struct stretch {
    size_t first_entry;
    struct totals totals;
    struct buffer first_row, last_row; /* a row that spans two stretches counts once */
};

struct worker {
    MEMORY_APART struct block_reader blocks;
    struct block_decoder decoder;
    struct row row;
    struct buffer key;
};

struct check {
    struct hfile *file;
    struct source_file *source_file;
    const struct hfile_tail *tail;
    const struct resources *resources;
    struct arena arena;
    index_entries entries; /* of every data block */
    VECTOR(struct stretch) stretches;
    struct worker *workers;
};

static bool list_data_blocks(struct check *check, struct error *error) {
    struct index_walk walk;
    hfile_start_walk(check->file, check->tail, &walk);
    uint64_t stretch_start = 0;
    enum step step = index_walk_seek(&walk, BYTES(""), error) ? STEP_ITEM : STEP_FAILED;
    for (struct bytes bound = check->tail->root.items[0].key; step == STEP_ITEM; step = index_walk_next(&walk, error)) {
        struct index_entry entry = *index_walk_entry(&walk);
        if (!bytes_equal(bound, entry.key)) {
            (void)block_damage(check->source_file, entry.place.offset, error, "the index's levels disagree on a key");
            step = STEP_FAILED;
            break;
        }
        if (entry.place.offset - stretch_start >= STRETCH_SIZE) {
            stretch_start = entry.place.offset;
            *vector_add(&check->stretches) = (struct stretch){.first_entry = check->entries.count};
        }
        entry.key = arena_copy(&check->arena, entry.key);
        *vector_add(&check->entries) = entry;
        if (index_walk_bound(&walk))
            bound = arena_copy(&check->arena, index_walk_bound(&walk)->key);
    }
    index_walk_release(&walk);
    return step == STEP_END;
}

/* Returns whether they are in order. */
static bool count_cells(const struct row *row, struct totals *totals) {
    struct totals sum = *totals;
    const struct cell *cells = row->cells.items;
    for (size_t i = 0; i < row->cells.count; i++) {
        const struct cell *cell = &cells[i];
        sum.min_timestamp = MIN(sum.min_timestamp, cell->timestamp);
        sum.max_timestamp = MAX(sum.max_timestamp, cell->timestamp);
        sum.family_deletes += cell->type == CELL_DELETE_FAMILY;
        /* HBase's writer ignores the order of equal keys' sequence ids. */
        if (i && cell_compare(cell - 1, cell) > 0 &&
            (cell_compare_columns(cell - 1, cell) || cell[-1].timestamp != cell->timestamp ||
             cell[-1].type != cell->type))
            return false;
    }
    sum.tally.cells += row->cells.count;
    *totals = sum;
    return true;
}

static struct bytes key_of(struct worker *worker, struct bytes row, const struct cell *cell) {
    key_set(&worker->key, row, cell->family, cell);
    return buffer_bytes(&worker->key);
}

/* The row is the block's last. Keys of the index lie between blocks, so they also prove the order across blocks. */
static bool check_last_key(const struct check *check, struct worker *worker, size_t number, struct error *error) {
    struct bytes key = key_of(worker, worker->decoder.row, vector_last(&worker->row.cells));
    uint64_t offset = check->entries.items[number].place.offset;
    if (number + 1 == check->entries.count)
        return bytes_equal(key, check->tail->last_key) ||
               block_damage(check->source_file, offset, error, "the last key is not the one that the file info names");
    return check->tail->format.meta_order || key_compare(key, check->entries.items[number + 1].key) <= 0 ||
           block_damage(check->source_file, offset, error, "a block ends above the index's key for the next");
}

static bool check_data_block(const struct check *check, struct stretch *stretch, struct worker *worker,
                             const struct block *block, size_t number, struct error *error) {
    struct block_decoder *decoder = &worker->decoder;
    struct row *row = &worker->row;
    enum decoded outcome = block_decoder_start(decoder, block);
    if (outcome == DECODED_FAULT)
        return block_decoder_explain(decoder, error);
    buffer_set(number == stretch->first_entry ? &stretch->first_row : &stretch->last_row, decoder->row);
    struct bytes first_row = buffer_bytes(number == stretch->first_entry ? &stretch->first_row : &stretch->last_row);

    for (bool is_first = true; outcome != DECODED_BLOCK_END; is_first = false) {
        stretch->totals.tally.rows += outcome == DECODED_NEW_ROW;
        row->cells.count = 0;
        block_decoder_drop_scratch(decoder);
        outcome = block_decoder_read(decoder, row);
        if (outcome == DECODED_FAULT)
            return block_decoder_explain(decoder, error);
        if (!count_cells(row, &stretch->totals))
            return block_damage(check->source_file, block->place.offset, error, "a row's cells are out of order");
        if (is_first && !decoder->format.meta_order &&
            key_compare(key_of(worker, first_row, row->cells.items), check->entries.items[number].key) < 0)
            return block_damage(check->source_file, block->place.offset, error, "a block begins below its index key");
    }
    buffer_set(&stretch->last_row, decoder->row);
    stretch->totals.tally.data_blocks++;
    return check_last_key(check, worker, number, error);
}

static int compare_offsets(const void *offset, const void *entry) {
    return COMPARE(*(const uint64_t *)offset, ((const struct index_entry *)entry)->place.offset);
}

static bool lists(const index_entries *entries, struct block_place place) {
    const struct index_entry *entry =
        entries->count ? bsearch(&place.offset, entries->items, entries->count, sizeof *entry, compare_offsets)
                       : nullptr;
    return entry && entry->place.size == place.size;
}

static bool check_other_block(const struct check *check, struct stretch *stretch, const struct block *block,
                              struct error *error) {
    const struct hfile_tail *tail = check->tail;
    stretch->totals.bloom_chunks +=
        block->kind == BLOCK_BLOOM_CHUNK &&
        (lists(&tail->bloom.chunks, block->place) || lists(&tail->delete_bloom.chunks, block->place));
    return block->kind == BLOCK_LEAF_INDEX || block->kind == BLOCK_INTERMEDIATE_INDEX ||
           block->kind == BLOCK_BLOOM_CHUNK || block->kind == BLOCK_META ||
           block_damage(check->source_file, block->place.offset, error, "the index does not list a block");
}

static bool check_stretch(void *context, size_t task, unsigned worker_number, struct error *error) {
    const struct check *check = context;
    struct worker *worker = &check->workers[worker_number];
    struct stretch *stretch = &check->stretches.items[task];
    const struct index_entry *entries = check->entries.items;
    size_t number = stretch->first_entry;
    bool is_last = task + 1 == check->stretches.count;
    size_t entries_end = is_last ? check->entries.count : stretch[1].first_entry;
    uint64_t start = task ? entries[number].place.offset : 0;
    uint64_t end = is_last ? check->tail->trailer->load_on_open_offset : entries[entries_end].place.offset;
    stretch->totals = NO_TOTALS;
    worker->decoder.row = (struct bytes){};

    for (uint64_t offset = start; offset < end; stretch->totals.tally.blocks++) {
        uint64_t next_data = number < entries_end ? entries[number].place.offset : end;
        bool is_data = offset == next_data;
        struct block_place place = is_data ? entries[number].place : (struct block_place){offset, 0};
        struct block block;
        size_t ahead = MIN(READ_AHEAD_SIZE, end - MIN(end, offset + place.size));
        if (!block_fetch(&worker->blocks, place, ahead, &block, error) ||
            !(is_data ? check_data_block(check, stretch, worker, &block, number++, error)
                      : check_other_block(check, stretch, &block, error)))
            return false;
        offset += block.place.size;
        if (!is_data && offset > next_data)
            return block_damage(check->source_file, place.offset, error, "a block overlaps the next");
    }
    progress_add(check->resources, end - start);
    return true;
}

static struct totals add_up(const struct check *check) {
    struct totals sum = NO_TOTALS;
    const struct stretch *before = nullptr;
    vector_each (stretch, &check->stretches) {
        const struct totals *part = &stretch->totals;
        sum.tally.blocks += part->tally.blocks;
        sum.tally.data_blocks += part->tally.data_blocks;
        sum.tally.cells += part->tally.cells;
        sum.tally.rows +=
            part->tally.rows - (before && before->totals.tally.rows &&
                                bytes_equal(buffer_bytes(&before->last_row), buffer_bytes(&stretch->first_row)));
        sum.family_deletes += part->family_deletes;
        sum.bloom_chunks += part->bloom_chunks;
        sum.min_timestamp = MIN(sum.min_timestamp, part->min_timestamp);
        sum.max_timestamp = MAX(sum.max_timestamp, part->max_timestamp);
        before = stretch;
    }
    return sum;
}

static bool check_metadata(const struct check *check, const struct totals *sum, struct error *error) {
    const struct hfile_tail *tail = check->tail;
    const Hfile__Trailer *trailer = tail->trailer;
    const struct hfile_facts *facts = hfile_facts(check->file);
    const struct source_file *file = check->source_file;
    uint64_t at_trailer = facts->size - (tail->major_version == 2 ? HFILE_V2_TRAILER_SIZE : HFILE_TRAILER_SIZE);
    if (sum->tally.cells != trailer->cell_count)
        return block_damage(file, at_trailer, error, "the trailer counts %" PRIu64 " cells, but there are %" PRIu64,
                            trailer->cell_count, sum->tally.cells);
    if (sum->bloom_chunks != tail->bloom.chunks.count + tail->delete_bloom.chunks.count)
        return block_damage(file, trailer->file_info_offset, error, "a bloom filter lists a chunk that is not there");
    if (!check->entries.count)
        return true;
    if (trailer->first_data_offset != check->entries.items[0].place.offset ||
        trailer->last_data_offset != vector_last(&check->entries)->place.offset)
        return block_damage(file, at_trailer, error, "the trailer's offset of the first or last data block is wrong");
    /* Both of these make HBase skip the file when it should not. */
    if (sum->min_timestamp < facts->min_timestamp || sum->max_timestamp > facts->max_timestamp)
        return block_damage(file, trailer->file_info_offset, error, "cells lie outside the file info's time range");
    if (sum->family_deletes && !hfile_tail_number(tail, INFO_DELETE_FAMILY_COUNT, -1))
        return block_damage(file, trailer->file_info_offset, error, "the file info denies the file's family deletes");
    return true;
}

static bool check_stretches(struct check *check, struct error *error) {
    unsigned threads = (unsigned)MIN(check->resources->threads, check->stretches.count);
    check->workers = memory_apart(threads, sizeof *check->workers);
    for (unsigned i = 0; i < threads; i++)
        check->workers[i] = (struct worker){
            .blocks = {.file = check->source_file, .compression = hfile_facts(check->file)->compression},
            .decoder = {.file = check->source_file, .format = check->tail->format},
        };
    bool ok = parallel_for(threads, check->stretches.count, check_stretch, check, error);
    for (struct worker *worker = check->workers; worker < check->workers + threads; worker++) {
        block_reader_release(&worker->blocks);
        block_decoder_release(&worker->decoder);
        vector_free(&worker->row.cells);
        buffer_free(&worker->key);
    }
    free(check->workers);
    return ok;
}

bool hfile_check(struct hfile *file, const struct resources *resources, struct hfile_tally *tally,
                 struct error *error) {
    struct check check = {.file = file, .source_file = hfile_source_file(file), .resources = resources};
    if (!hfile_acquire_tail(file, &check.tail, error))
        return false;
    *vector_add(&check.stretches) = (struct stretch){};
    bool ok = (!check.tail->root.count || list_data_blocks(&check, error)) && check_stretches(&check, error);
    if (ok) {
        struct totals sum = add_up(&check);
        *tally = sum.tally;
        ok = check_metadata(&check, &sum, error);
        progress_add(resources, hfile_facts(file)->size - check.tail->trailer->load_on_open_offset);
    }
    vector_each (stretch, &check.stretches) {
        buffer_free(&stretch->first_row);
        buffer_free(&stretch->last_row);
    }
    vector_free(&check.stretches);
    vector_free(&check.entries);
    arena_free(&check.arena);
    hfile_release_tail(file);
    return ok;
}
