#include "formats/guideposts/writer.h"

#include "formats/guideposts/format.h"

/* The unfinished node at one height. Level 0 is the leaf. */
struct open_node {
    struct post_list entries;
    size_t count;
    struct buffer first_key;
    struct post_sum sum;
};

struct guideposts_writer {
    struct buffer file, directory, family_entries;
    size_t family_count;
    const struct key_range *regions;
    size_t region_count;
    /* The current family. */
    struct open_node levels[MAX_HEIGHT];
    size_t height, region;
    struct post_sum *region_sums;
};

static void add_delimited(struct buffer *to, struct bytes bytes) {
    buffer_add_varint(to, bytes.size);
    buffer_add(to, bytes);
}

static void add_sum(struct buffer *to, struct post_sum sum) {
    buffer_add_varint(to, sum.posts);
    buffer_add_varint(to, sum.rows);
    buffer_add_varint(to, sum.bytes);
}

static void add_place(struct buffer *to, struct block_place place) {
    buffer_add_varint(to, place.offset);
    buffer_add_varint(to, place.size);
}

static struct block_place write_block(struct guideposts_writer *writer, struct bytes content) {
    struct block_place place = {writer->file.size, content.size + CHECKSUM_SIZE};
    buffer_add(&writer->file, content);
    buffer_add_be32(&writer->file, block_checksum(content));
    return place;
}

static void node_count_entry(struct open_node *node, struct bytes first_key, struct post_sum sum) {
    if (!node->count++)
        buffer_set(&node->first_key, first_key);
    node->sum = post_sum_plus(node->sum, sum);
}

static void node_clear(struct open_node *node) {
    node->entries.encoded.size = node->entries.last_key.size = node->count = 0;
    node->sum = (struct post_sum){};
}

/* Writes a node, and enters it in its parent, which has room. */
static void close_node(struct guideposts_writer *writer, size_t level) {
    struct open_node *node = &writer->levels[level];
    struct open_node *parent = node + 1;
    node_count_entry(parent, buffer_bytes(&node->first_key), node->sum);
    post_list_add_key(&parent->entries, buffer_bytes(&node->first_key));
    post_list_add_key(&parent->entries, buffer_bytes(&node->entries.last_key));
    add_sum(&parent->entries.encoded, node->sum);
    add_place(&parent->entries.encoded, write_block(writer, buffer_bytes(&node->entries.encoded)));
    node_clear(node);
    writer->height = MAX(writer->height, level + 2);
}

static void finish_family(struct guideposts_writer *writer) {
    if (!writer->family_count)
        return;
    struct block_place root = {};
    for (size_t level = 0; level + 1 < writer->height; level++)
        if (writer->levels[level].count)
            close_node(writer, level);
    if (writer->height) {
        struct open_node *top = &writer->levels[writer->height - 1];
        root = write_block(writer, buffer_bytes(&top->entries.encoded));
        node_clear(top);
    }
    buffer_add_varint(&writer->family_entries, writer->height);
    add_place(&writer->family_entries, root);
    for (size_t region = 0; region < writer->region_count; region++) {
        add_sum(&writer->family_entries, writer->region_sums[region]);
        writer->region_sums[region] = (struct post_sum){};
    }
    writer->height = writer->region = 0;
}

struct guideposts_writer *guideposts_writer_new(const char *table, struct bytes notes, const struct key_range *regions,
                                                size_t region_count) {
    struct guideposts_writer *writer = memory_new(struct guideposts_writer);
    writer->regions = regions;
    writer->region_count = region_count;
    writer->region_sums = memory_zeroed(region_count, sizeof *writer->region_sums);
    buffer_add(&writer->file, GUIDEPOSTS_MAGIC);
    buffer_add_be32(&writer->file, GUIDEPOSTS_VERSION);

    struct post_list starts = {};
    for (size_t region = 0; region < region_count; region++)
        post_list_add_key(&starts, regions[region].from);
    add_delimited(&writer->directory, bytes_of(table));
    add_delimited(&writer->directory, notes);
    buffer_add_varint(&writer->directory, region_count);
    buffer_add(&writer->directory, buffer_bytes(&starts.encoded));
    post_list_free(&starts);
    return writer;
}

void guideposts_writer_family(struct guideposts_writer *writer, struct bytes name, uint64_t width) {
    finish_family(writer);
    writer->family_count++;
    add_delimited(&writer->family_entries, name);
    buffer_add_varint(&writer->family_entries, width);
}

void guideposts_writer_add(struct guideposts_writer *writer, const struct guide_post *post) {
    for (size_t level = 0; writer->levels[level].count == (level ? FAN_OUT : LEAF_POSTS); level++)
        close_node(writer, level);
    struct post_sum sum = {1, post->rows, post->bytes};
    node_count_entry(&writer->levels[0], post->key, sum);
    post_list_add(&writer->levels[0].entries, post);
    writer->height = MAX(writer->height, 1);

    while (writer->region + 1 < writer->region_count &&
           !key_range_ends_after(writer->regions[writer->region], post->key))
        writer->region++;
    writer->region_sums[writer->region] = post_sum_plus(writer->region_sums[writer->region], sum);
}

struct buffer guideposts_writer_finish(struct guideposts_writer *writer) {
    finish_family(writer);
    buffer_add_varint(&writer->directory, writer->family_count);
    buffer_add(&writer->directory, buffer_bytes(&writer->family_entries));
    buffer_add_be32(&writer->file, (uint32_t)write_block(writer, buffer_bytes(&writer->directory)).size);

    struct buffer file = writer->file;
    for (size_t level = 0; level < MAX_HEIGHT; level++) {
        post_list_free(&writer->levels[level].entries);
        buffer_free(&writer->levels[level].first_key);
    }
    buffer_free(&writer->directory);
    buffer_free(&writer->family_entries);
    free(writer->region_sums);
    free(writer);
    return file;
}
