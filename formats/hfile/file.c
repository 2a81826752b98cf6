#include "formats/hfile/file.h"

#include <pthread.h>

/* Open files keep their tails, which saves reading them again, until those take this much in all. */
enum { KEPT_TAILS_MAX_MEMORY = 16 << 20 };
static atomic_size_t kept_tails_memory;

struct hfile {
    struct source_file *source_file;
    struct hfile_facts facts;
    struct cell_format format;
    size_t tail_size;
    size_t kept_memory; /* not 0 if the file is itself a user of its tail */
    pthread_mutex_t lock;
    struct hfile_tail *tail; /* NULL without users */
    size_t tail_users;
};

static bool read_replaced(struct hfile *file, struct error *error) {
    struct bytes value = hfile_tail_find(file->tail, INFO_COMPACTION_EVENT);
    if (!value.size)
        return true;
    const Hfile__CompactionEvent *event = hfile_tail_compaction_event(value, &file->tail->arena);
    if (!event)
        return block_damage(file->source_file, file->tail->trailer->file_info_offset, error,
                            "the list of replaced files is malformed");
    if (event->n_replaced)
        file->facts.replaced.items = memory_zeroed(event->n_replaced, sizeof(char *));
    for (size_t i = 0; i < event->n_replaced; i++) {
        ProtobufCBinaryData name = event->replaced[i];
        file->facts.replaced.items[i] = memory_printf("%.*s", (int)name.len, name.len ? (char *)name.data : "");
    }
    file->facts.replaced.count = event->n_replaced;
    return true;
}

static bool read_facts(struct hfile *file, struct error *error) {
    const struct hfile_tail *tail = file->tail;
    struct hfile_facts *facts = &file->facts;
    *facts = (struct hfile_facts){
        .size = source_file_size(file->source_file),
        .uncompressed_size = tail->trailer->uncompressed_size,
        .cell_count = tail->trailer->cell_count,
        .compression = (enum compression)tail->trailer->compression,
        .zstd_framing = tail->zstd_framing,
        .max_sequence = (uint64_t)MAX(hfile_tail_number(tail, INFO_SEQUENCE, 0), 0),
        .create_time = hfile_tail_number(tail, INFO_CREATE_TIME, 0),
        .bulk_load_time = hfile_tail_number(tail, INFO_BULK_LOAD_TIME, 0),
        .major_compaction = hfile_tail_flag(tail, INFO_MAJOR_COMPACTION),
        .meta_order = tail->format.meta_order,
        .keeps_sequences = hfile_tail_flag(tail, INFO_KEEPS_SEQUENCES),
    };
    /* A range that HBase never filled in ends at -1. That is the truth only about a file without cells. */
    if (!hfile_tail_time_range(hfile_tail_find(tail, INFO_TIME_RANGE), &facts->min_timestamp, &facts->max_timestamp) ||
        (facts->cell_count && (facts->max_timestamp < facts->min_timestamp || facts->max_timestamp < 0))) {
        facts->min_timestamp = INT64_MIN;
        facts->max_timestamp = INT64_MAX;
    }

    uint8_t *family = memory_resize(nullptr, tail->format.family.size + 1, 1);
    bytes_copy(family, tail->format.family);
    file->format = tail->format;
    file->format.family.data = family;
    file->tail_size = facts->size - tail->trailer->load_on_open_offset;
    return read_replaced(file, error);
}

static void keep_or_release_tail(struct hfile *file) {
    size_t memory = file->tail->memory;
    if (atomic_fetch_add(&kept_tails_memory, memory) + memory <= KEPT_TAILS_MAX_MEMORY) {
        file->kept_memory = memory;
    } else {
        kept_tails_memory -= memory;
        hfile_release_tail(file);
    }
}

bool hfile_open(struct source *source, const char *path, struct hfile **opened, struct error *error) {
    struct source_file *source_file = nullptr;
    if (!source_file_open(source, path, &source_file, error))
        return false;
    struct hfile *file = memory_new(struct hfile);
    *file = (struct hfile){.source_file = source_file, .lock = PTHREAD_MUTEX_INITIALIZER, .tail_users = 1};
    if (!hfile_tail_read(source_file, 0, &file->tail, error) || !read_facts(file, error)) {
        hfile_close(file);
        return false;
    }
    keep_or_release_tail(file);
    *opened = file;
    return true;
}

void hfile_close(struct hfile *file) {
    if (!file)
        return;
    kept_tails_memory -= file->kept_memory;
    hfile_tail_free(file->tail);
    for (size_t i = 0; i < file->facts.replaced.count; i++)
        free((void *)file->facts.replaced.items[i]);
    free((void *)file->facts.replaced.items);
    free((void *)file->format.family.data);
    source_file_close(file->source_file);
    pthread_mutex_destroy(&file->lock);
    free(file);
}

const char *hfile_name(const struct hfile *file) {
    return source_file_name(file->source_file);
}

const struct hfile_facts *hfile_facts(const struct hfile *file) {
    return &file->facts;
}

struct source_file *hfile_source_file(const struct hfile *file) {
    return file->source_file;
}

const struct cell_format *hfile_cell_format(const struct hfile *file) {
    return &file->format;
}

bool hfile_acquire_tail(struct hfile *file, const struct hfile_tail **tail, struct error *error) {
    pthread_mutex_lock(&file->lock);
    bool ok = file->tail || hfile_tail_read(file->source_file, file->tail_size, &file->tail, error);
    if (ok) {
        file->tail_users++;
        *tail = file->tail;
    }
    pthread_mutex_unlock(&file->lock);
    return ok;
}

void hfile_release_tail(struct hfile *file) {
    pthread_mutex_lock(&file->lock);
    if (!--file->tail_users) {
        hfile_tail_free(file->tail);
        file->tail = nullptr;
    }
    pthread_mutex_unlock(&file->lock);
}

void hfile_start_walk(const struct hfile *file, const struct hfile_tail *tail, struct index_walk *walk) {
    index_walk_start(walk, file->source_file, file->facts.compression, &tail->root, tail->trailer->index_levels);
}

/* The root alone serves if its entries are close enough. A leaf lies just after the data that it covers. */
static bool root_is_fine_enough(const struct hfile_tail *tail, uint64_t spacing) {
    return tail->trailer->index_levels == 2 && tail->trailer->load_on_open_offset / tail->root.count <= spacing / 4;
}

struct landmark_finder {
    uint64_t spacing, last_offset;
    struct bytes last_row;
    struct arena *arena;
    hfile_landmarks *landmarks;
};

static void offer_landmark(struct landmark_finder *finder, struct bytes row, uint64_t offset) {
    if (offset - finder->last_offset < MAX(finder->spacing, 1) || bytes_compare(row, finder->last_row) <= 0)
        return;
    finder->last_offset = offset;
    finder->last_row = arena_copy(finder->arena, row);
    *vector_add(finder->landmarks) = (struct hfile_landmark){finder->last_row, offset};
}

static bool offer_every_block(struct hfile *file, const struct hfile_tail *tail, struct landmark_finder *finder,
                              struct error *error) {
    struct index_walk walk;
    hfile_start_walk(file, tail, &walk);
    enum step step = index_walk_seek(&walk, BYTES(""), error) ? STEP_ITEM : STEP_FAILED;
    for (; step == STEP_ITEM; step = index_walk_next(&walk, error))
        offer_landmark(finder, index_entry_row(index_walk_entry(&walk)), index_walk_entry(&walk)->place.offset);
    index_walk_release(&walk);
    return step == STEP_END;
}

bool hfile_find_landmarks(struct hfile *file, uint64_t spacing, struct arena *arena, hfile_landmarks *landmarks,
                          struct error *error) {
    if (file->facts.meta_order || !file->facts.cell_count || file->facts.size <= spacing)
        return true;
    const struct hfile_tail *tail = nullptr;
    if (!hfile_acquire_tail(file, &tail, error))
        return false;
    struct landmark_finder finder = {.spacing = spacing, .last_row = BYTES(""), .arena = arena, .landmarks = landmarks};
    bool ok = true;
    if (tail->root.count && root_is_fine_enough(tail, spacing)) {
        for (size_t i = 1; i < tail->root.count; i++)
            offer_landmark(&finder, index_entry_row(&tail->root.items[i]), tail->root.items[i - 1].place.offset);
    } else if (tail->root.count) {
        ok = offer_every_block(file, tail, &finder, error);
    }
    hfile_release_tail(file);
    return ok;
}
