/* A root entry is an i64 offset, an i32 size and a key after its vlong size. Any other index block has an i32 count,
 * then count + 1 i32 offsets of entries, then the entries, whose keys are bare. */
#include "formats/hfile/index.h"

/* Blocks ascend and precede their index, so that no walk can go in circles. */
static bool add_entry(index_entries *entries, struct bytes place, struct bytes key, uint64_t limit) {
    uint64_t offset = load_be64(place.data);
    uint32_t size = load_be32(place.data + 8);
    uint64_t earliest = entries->count ? vector_last(entries)->place.offset + vector_last(entries)->place.size : 0;
    if (offset < earliest || offset > limit || size > limit - offset || size < BLOCK_HEADER_SIZE ||
        size > HFILE_BLOCK_MAX_SIZE)
        return false;
    *vector_add(entries) = (struct index_entry){{offset, size}, key};
    return true;
}

bool index_parse_root(struct scanner *scanner, uint32_t count, uint64_t limit, index_entries *entries) {
    if (count > scanner_left(scanner) / INDEX_PLACE_SIZE)
        return false;
    vector_reserve(entries, count);
    for (uint32_t i = 0; i < count; i++) {
        struct bytes place = scan_bytes(scanner, INDEX_PLACE_SIZE);
        struct bytes key = scan_bytes(scanner, (uint64_t)scan_vlong(scanner));
        if (scanner->failed || !add_entry(entries, place, key, limit))
            return false;
    }
    return true;
}

static bool parse_branch(struct bytes payload, uint64_t limit, index_entries *entries) {
    struct scanner scanner = scanner_of(payload);
    uint64_t count = scan_be32(&scanner);
    struct scanner starts = scanner_of(scan_bytes(&scanner, 4 * (count + 1)));
    entries->count = 0;
    if (scanner.failed || !count || scan_be32(&starts))
        return false;
    for (uint32_t start = 0; count; count--) {
        uint32_t end = scan_be32(&starts);
        struct bytes entry = scan_bytes(&scanner, end - start);
        if (entry.size < INDEX_PLACE_SIZE || !add_entry(entries, entry, bytes_after(entry, INDEX_PLACE_SIZE), limit))
            return false;
        start = end;
    }
    return !scanner_left(&scanner) && index_keys_are_well_formed(entries);
}

bool index_keys_are_well_formed(const index_entries *entries) {
    struct bytes row;
    struct cell cell;
    vector_each (entry, entries) {
        if (!key_parse(entry->key, &row, &cell))
            return false;
    }
    return true;
}

bool index_entry_precedes(const struct index_entry *entry, struct bytes row) {
    int order = bytes_compare(index_entry_row(entry), row);
    if (order)
        return order < 0;
    return entry->key.size == KEY_FIXED_SIZE + row.size && entry->key.data[entry->key.size - 1] == KEY_TYPE_FIRST;
}

void index_walk_start(struct index_walk *walk, struct source_file *file, enum compression compression,
                      const index_entries *root, unsigned depth) {
    *walk = (struct index_walk){.root = root, .depth = depth, .reader = {.file = file, .compression = compression}};
}

void index_walk_release(struct index_walk *walk) {
    for (unsigned i = 1; i < walk->depth; i++) {
        vector_free(&walk->levels[i].entries);
        buffer_free(&walk->levels[i].payload);
    }
    block_reader_release(&walk->reader);
}

static const index_entries *entries_at(const struct index_walk *walk, unsigned level) {
    return level ? &walk->levels[level].entries : walk->root;
}

static const struct index_entry *entry_at(const struct index_walk *walk, unsigned level) {
    return &entries_at(walk, level)->items[walk->levels[level].at];
}

/* Fills a level from the block that the level above points at. */
static bool load_level(struct index_walk *walk, unsigned number, struct error *error) {
    struct index_level *level = &walk->levels[number];
    struct block_place place = entry_at(walk, number - 1)->place;
    level->at = 0;
    if (level->entries.count && level->offset == place.offset)
        return true;

    struct source_file *file = walk->reader.file;
    struct block block;
    if (!block_fetch(&walk->reader, place, 0, &block, error) ||
        !block_expect(file, &block, number + 1 == walk->depth ? BLOCK_LEAF_INDEX : BLOCK_INTERMEDIATE_INDEX, error))
        return false;
    buffer_set(&level->payload, block.plain);
    block_reader_release(&walk->reader); /* the next one is far off, and many cursors may be open */
    level->offset = place.offset;
    if (parse_branch(buffer_bytes(&level->payload), place.offset, &level->entries))
        return true;
    level->entries.count = 0;
    return block_damage(file, place.offset, error, "an index block is malformed");
}

static size_t search(const index_entries *entries, struct bytes row) {
    size_t low = 0;
    for (size_t high = row.size ? entries->count : 0; low + 1 < high;) {
        size_t middle = low + (high - low) / 2;
        if (index_entry_precedes(&entries->items[middle], row))
            low = middle;
        else
            high = middle;
    }
    return low;
}

bool index_walk_seek(struct index_walk *walk, struct bytes row, struct error *error) {
    for (unsigned level = 0; level < walk->depth; level++) {
        if (level && !load_level(walk, level, error))
            return false;
        walk->levels[level].at = search(entries_at(walk, level), row);
    }
    return true;
}

/* The deepest level that is not at its last entry, or -1. */
static int unfinished_level(const struct index_walk *walk) {
    int level = (int)walk->depth - 1;
    while (level >= 0 && walk->levels[level].at + 1 == entries_at(walk, (unsigned)level)->count)
        level--;
    return level;
}

enum step index_walk_next(struct index_walk *walk, struct error *error) {
    int level = unfinished_level(walk);
    if (level < 0)
        return STEP_END;
    struct block_place before = index_walk_entry(walk)->place;
    walk->levels[level].at++;
    while ((unsigned)++level < walk->depth)
        if (!load_level(walk, (unsigned)level, error))
            return STEP_FAILED;
    if (index_walk_entry(walk)->place.offset >= before.offset + before.size)
        return STEP_ITEM;
    (void)block_damage(walk->reader.file, before.offset, error, "the index lists blocks out of order");
    return STEP_FAILED;
}

const struct index_entry *index_walk_entry(const struct index_walk *walk) {
    return entry_at(walk, walk->depth - 1);
}

const struct index_entry *index_walk_bound(const struct index_walk *walk) {
    int level = unfinished_level(walk);
    return level < 0 ? nullptr : entry_at(walk, (unsigned)level) + 1;
}
