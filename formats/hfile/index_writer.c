#include "formats/hfile/index_writer.h"

/* However long the keys, each level is then at most a quarter of the one below. */
enum { BLOCK_MIN_ENTRIES = 4, ENTRY_OVERHEAD = 4 + INDEX_PLACE_SIZE };

void index_draft_add(struct index_draft *draft, struct block_place place, struct bytes key) {
    *vector_add(&draft->entries) = (struct index_entry){place, arena_copy(&draft->keys, key)};
    draft->size += ENTRY_OVERHEAD + key.size;
}

static void store_place(struct block_place place, struct buffer *to) {
    buffer_add_be64(to, place.offset);
    buffer_add_be32(to, place.size);
}

void index_draft_store_root(const struct index_draft *draft, struct buffer *to) {
    vector_each (entry, &draft->entries) {
        store_place(entry->place, to);
        buffer_add_vlong(to, (int64_t)entry->key.size);
        buffer_add(to, entry->key);
    }
}

void index_draft_release(struct index_draft *draft) {
    vector_free(&draft->entries);
    arena_free(&draft->keys);
    draft->size = 0;
}

static bool is_full(const struct index_writer *writer, const struct index_draft *draft) {
    return draft->size >= writer->block_size && draft->entries.count >= BLOCK_MIN_ENTRIES;
}

/* Writes the draft as one block, lists that in its parent, and empties it. */
static bool write_branch(struct index_writer *writer, enum block_kind kind, struct index_draft *draft,
                         struct index_draft *parent, struct error *error) {
    struct buffer *payload = &writer->payload;
    payload->size = 0;
    buffer_add_be32(payload, (uint32_t)draft->entries.count);
    size_t start = 0;
    vector_each (entry, &draft->entries) {
        buffer_add_be32(payload, (uint32_t)start);
        start += INDEX_PLACE_SIZE + entry->key.size;
    }
    buffer_add_be32(payload, (uint32_t)start);
    vector_each (entry, &draft->entries) {
        store_place(entry->place, payload);
        buffer_add(payload, entry->key);
    }
    struct block_place place;
    if (!block_sink_add(writer->sink, kind, buffer_bytes(payload), &place, error))
        return false;
    index_draft_add(parent, place, draft->entries.items[0].key);
    index_draft_release(draft);
    return true;
}

static bool write_leaf(struct index_writer *writer, struct error *error) {
    *vector_add(&writer->blocks_through) = writer->block_count;
    return write_branch(writer, BLOCK_LEAF_INDEX, &writer->leaf, &writer->leaves, error);
}

bool index_writer_add(struct index_writer *writer, struct block_place place, struct bytes key, struct error *error) {
    index_draft_add(&writer->leaf, place, key);
    writer->block_count++;
    return !is_full(writer, &writer->leaf) || write_leaf(writer, error);
}

/* Replaces `leaves` with the level above it. The leaf's draft is free for the blocks in between. */
static bool write_level(struct index_writer *writer, struct error *error) {
    struct index_draft parent = {};
    bool ok = true;
    for (size_t i = 0, count = writer->leaves.entries.count; ok && i < count; i++) {
        const struct index_entry *entry = &writer->leaves.entries.items[i];
        index_draft_add(&writer->leaf, entry->place, entry->key);
        if (is_full(writer, &writer->leaf) || i + 1 == count)
            ok = write_branch(writer, BLOCK_INTERMEDIATE_INDEX, &writer->leaf, &parent, error);
    }
    index_draft_release(&writer->leaves);
    writer->leaves = parent;
    return ok;
}

/* A root above leaves ends with the leaf and the entry of the middle block, where HBase would split the file. */
static bool write_upper_levels(struct index_writer *writer, struct index_root *root, struct error *error) {
    if (writer->leaf.entries.count && !write_leaf(writer, error))
        return false;
    uint64_t middle = (writer->block_count - 1) / 2;
    size_t leaf = 0;
    while (writer->blocks_through.items[leaf] <= middle)
        leaf++;
    struct block_place middle_leaf = writer->leaves.entries.items[leaf].place;
    for (root->levels = 2; is_full(writer, &writer->leaves); root->levels++)
        if (!write_level(writer, error))
            return false;

    root->count = (uint32_t)writer->leaves.entries.count;
    writer->payload.size = 0;
    index_draft_store_root(&writer->leaves, &writer->payload);
    store_place(middle_leaf, &writer->payload);
    buffer_add_be32(&writer->payload, (uint32_t)(middle - (leaf ? writer->blocks_through.items[leaf - 1] : 0)));
    return true;
}

bool index_writer_finish(struct index_writer *writer, struct index_root *root, struct error *error) {
    *root = (struct index_root){.count = (uint32_t)writer->leaf.entries.count, .levels = 1};
    if (!writer->leaves.entries.count)
        index_draft_store_root(&writer->leaf, &writer->payload);
    else if (!write_upper_levels(writer, root, error))
        return false;
    struct block_place place;
    if (!block_sink_add(writer->sink, BLOCK_ROOT_INDEX, buffer_bytes(&writer->payload), &place, error))
        return false;
    root->offset = place.offset;
    return true;
}

void index_writer_release(struct index_writer *writer) {
    index_draft_release(&writer->leaf);
    index_draft_release(&writer->leaves);
    vector_free(&writer->blocks_through);
    buffer_free(&writer->payload);
}
