/* Cuts a table into pieces of about equal weight, from its files' block indexes and a sample of its edits. */
#include "rebuild/table/model.h"

enum { SMALLEST_PIECE = 4 << 20, PIECES_WANTED = 512, LANDMARKS_PER_PIECE = 4 };

/* This many bytes lie just before this row. */
struct weight {
    struct bytes row;
    uint64_t size;
};

typedef VECTOR(struct weight) weight_list;

static uint64_t file_size(const struct store_file *file) {
    return file->stored.size / (file->stored.half == HALF_WHOLE ? 1 : 2);
}

static uint64_t files_size(const struct table *table, const struct region *region, enum family_choice families) {
    uint64_t size = 0;
    vector_each (store, &region->stores) {
        for (size_t i = 0; family_is_chosen(store->family, families & ~table->emptied) && i < store->files.count; i++)
            size += file_size(&store->files.items[i]);
    }
    vector_each (overlay, &region->overlays)
        size += family_is_chosen(overlay->family, families) ? hfile_facts(overlay->hfile)->size : 0;
    return size;
}

static uint64_t unflushed_size(const struct region *region) {
    uint64_t flushed = region->stores.count ? UINT64_MAX : 0;
    vector_each (store, &region->stores)
        flushed = MIN(flushed, store->flushed);
    uint64_t size = 0;
    vector_each (span, &region->log.spans)
        size += span->span.last_edit_sequence > flushed ? span->span.edit_bytes : 0;
    return size;
}

uint64_t table_size(const struct table *table, enum family_choice families) {
    uint64_t size = 0;
    vector_each (region, &table->regions)
        size += files_size(table, region, families) + unflushed_size(region);
    return size;
}

static bool weigh_file(struct hfile *file, uint64_t spacing, struct arena *arena, weight_list *weights,
                       struct error *error) {
    hfile_landmarks landmarks = {};
    bool ok = hfile_facts(file)->size < spacing || hfile_find_landmarks(file, spacing, arena, &landmarks, error);
    uint64_t reached = 0;
    vector_each (landmark, &landmarks) {
        *vector_add(weights) = (struct weight){landmark->row, landmark->offset - MIN(reached, landmark->offset)};
        reached = landmark->offset;
    }
    vector_free(&landmarks);
    return ok;
}

static bool weigh_files(const struct table *table, const struct region *region, enum family_choice families,
                        uint64_t spacing, struct arena *arena, weight_list *weights, struct error *error) {
    vector_each (store, &region->stores) {
        for (size_t i = 0; family_is_chosen(store->family, families & ~table->emptied) && i < store->files.count; i++) {
            if (!weigh_file(store->files.items[i].hfile, spacing, arena, weights, error))
                return false;
        }
    }
    vector_each (overlay, &region->overlays) {
        if (family_is_chosen(overlay->family, families) && !weigh_file(overlay->hfile, spacing, arena, weights, error))
            return false;
    }
    return true;
}

static void weigh_edits(const struct table *table, struct key_range range, weight_list *weights) {
    const struct key_sample *sample = table->edits ? sorter_sample(table->edits, 0) : nullptr;
    for (size_t i = 0; sample && i < sample->keys.count; i++) {
        if (key_range_holds(range, sample->keys.items[i].key))
            *vector_add(weights) =
                (struct weight){sample->keys.items[i].key, sorter_size(table->edits, 0) / sample->keys.count};
    }
}

static int compare_weights(const void *a, const void *b) {
    return bytes_compare(((const struct weight *)a)->row, ((const struct weight *)b)->row);
}

static bool cut_region(struct table *table, size_t number, enum family_choice families, uint64_t piece_size,
                       table_pieces *pieces, struct error *error) {
    const struct region *region = &table->regions.items[number];
    uint64_t left = files_size(table, region, families) + unflushed_size(region);
    struct table_piece piece = {.region = number, .range = region->info.range};
    struct arena arena = {};
    weight_list weights = {};
    bool ok = true;
    if (left > piece_size) {
        ok = weigh_files(table, region, families, piece_size / LANDMARKS_PER_PIECE, &arena, &weights, error);
        weigh_edits(table, region->info.range, &weights);
        vector_sort(&weights, compare_weights);
    }
    vector_each (weight, &weights) {
        if (bytes_compare(weight->row, piece.range.from) <= 0 || !key_range_ends_after(piece.range, weight->row))
            continue;
        piece.size += weight->size;
        if (piece.size < piece_size)
            continue;
        struct bytes cut = arena_copy(&table->arena, weight->row);
        *vector_add(pieces) = (struct table_piece){number, {piece.range.from, cut}, piece.size};
        left -= MIN(left, piece.size);
        piece.range.from = cut;
        piece.size = 0;
    }
    piece.size = MAX(piece.size, left);
    *vector_add(pieces) = piece;
    vector_free(&weights);
    arena_free(&arena);
    return ok;
}

bool table_cut(struct table *table, enum family_choice families, table_pieces *pieces, struct error *error) {
    uint64_t piece_size = MAX(table_size(table, families) / PIECES_WANTED, SMALLEST_PIECE);
    for (size_t i = 0; i < table->regions.count; i++) {
        if (!cut_region(table, i, families, piece_size, pieces, error))
            return false;
    }
    return true;
}
