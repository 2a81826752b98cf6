#include "rebuild/sort/merge.h"

struct merge *merge_new(const struct sorted_run *runs, size_t count) {
    struct merge *merge = memory_new(struct merge);
    for (size_t i = 0; i < count; i++)
        *vector_add(&merge->readers) = (struct run_reader){.run = &runs[i], .unpacker = &merge->unpacker};
    return merge;
}

void merge_free(struct merge *merge) {
    if (!merge)
        return;
    vector_each (reader, &merge->readers)
        buffer_free(&reader->frame);
    vector_free(&merge->readers);
    run_unpacker_free(&merge->unpacker);
    vector_free(&merge->heap);
    vector_free(&merge->group);
    arena_free(&merge->copies);
    free(merge);
}

bool merge_seek(struct merge *merge, struct bytes key, struct error *error) {
    merge->heap.count = 0;
    vector_each (reader, &merge->readers) {
        if (!run_reader_seek(reader, key, error))
            return false;
        if (!reader->ended)
            heap_push(&merge->heap, reader->record.key, reader);
    }
    return true;
}

bool merge_read(struct merge *merge, const record_group **group, struct error *error) {
    merge->group.count = 0;
    if (merge->copies.chunks)
        arena_reset(&merge->copies);
    do {
        struct run_reader *reader = merge->heap.items[0].input;
        *vector_add(&merge->group) = reader->run->file
                                         ? record_at(arena_copy(&merge->copies, record_stored(reader->record)).data)
                                         : reader->record;
        if (!run_reader_next(reader, error))
            return false;
        heap_advance(&merge->heap, reader->ended ? NULL : &reader->record.key);
    } while (merge->heap.count && bytes_equal(merge->heap.items[0].key, merge->group.items[0].key));
    *group = &merge->group;
    return true;
}
