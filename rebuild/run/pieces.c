#include "rebuild/run/pieces.h"

/* A region with many files stalls writes until it has compacted them (hbase.hstore.blockingStoreFiles is 16). */
enum { PIECES_PER_REGION = 8, PIECES_WANTED = 64, SMALLEST_PIECE = 4 << 20 };

void output_pieces(const struct pass *pass, size_t lane, table_pieces *pieces) {
    const struct table *table = pass->targets.items[lane].table;
    const struct key_sample *sample = sorter_sample(pass->wanted, lane);
    const struct sampled_key *keys = sample->keys.items;
    uint64_t total = sorter_size(pass->wanted, lane);
    uint64_t key_weight = total / MAX(sample->keys.count, 1);
    uint64_t piece_size = MAX(total * pass->share.count / PIECES_WANTED, SMALLEST_PIECE);
    size_t regions = table ? table_region_count(table) : 0;

    for (size_t region = 0, first = 0, end = 0; region < MAX(regions, 1); region++, first = end) {
        struct key_range range = regions ? table_region(table, region)->range : (struct key_range){};
        while (end < sample->keys.count && key_range_ends_after(range, keys[end].key))
            end++;
        uint64_t size = (end - first) * key_weight;
        size_t parts = (size_t)MIN(MAX(size / piece_size, 1), PIECES_PER_REGION);
        for (size_t part = 1; part < parts; part++) {
            struct bytes cut = keys[first + (end - first) * part / parts].key;
            if (bytes_compare(cut, range.from) <= 0)
                continue;
            *vector_add(pieces) = (struct table_piece){region, {range.from, cut}, size / parts};
            range.from = cut;
        }
        *vector_add(pieces) = (struct table_piece){region, range, size / parts};
    }
}
