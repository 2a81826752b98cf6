#include "wal/chains.h"

#include "wal/name.h"

struct named_file {
    struct wal_copy copy;
    struct wal_name name;
    size_t number;
};

/* A file whose name follows no pattern stands alone: recovered edits of different regions may share a name. */
static int compare_chains(const struct named_file *a, const struct named_file *b) {
    if (!a->name.chain || !b->name.chain)
        return a->name.chain || b->name.chain ? COMPARE(!a->name.chain, !b->name.chain) : COMPARE(a->number, b->number);
    int order = strcmp(a->name.chain, b->name.chain);
    return order ? order : COMPARE(a->name.meta, b->name.meta);
}

static int compare_files(const void *left, const void *right) {
    const struct named_file *a = left, *b = right;
    int order = compare_chains(a, b);
    if (!order)
        order = COMPARE(a->name.create_time, b->name.create_time);
    return order ? order : COMPARE(a->number, b->number);
}

static void add_file(const struct named_file *file, const struct named_file *previous, struct wal_survey *survey,
                     wal_parts *parts) {
    const struct wal_name *name = &file->name;
    bool same_chain = previous && !compare_chains(previous, file);
    if (!same_chain)
        *vector_add(&survey->chains) = (struct wal_chain){.server = name->server ? name->server : name->segment,
                                                          .name = name->chain ? name->chain : name->segment,
                                                          .meta = name->meta,
                                                          .surveyed_from = INT64_MAX};
    struct wal_chain *chain = vector_last(&survey->chains);
    chain->end_time = name->create_time;
    if (!same_chain || previous->name.create_time != name->create_time) {
        *vector_add(&chain->segments) = (struct wal_segment){
            .location = file->copy.location, .name = name->segment, .create_time = name->create_time};
        *vector_add(parts) = (struct wal_part){};
    }
    vector_last(&chain->segments)->abandoned |= wal_path_is_under(file->copy.location.path, "corrupt");
    *vector_add(&vector_last(parts)->copies) = file->copy;
}

void wal_chains_build(const wal_copies *files, struct wal_survey *survey, wal_parts *parts, struct arena *arena) {
    VECTOR(struct named_file) named = {};
    for (size_t i = 0; i < files->count; i++)
        *vector_add(&named) =
            (struct named_file){files->items[i], wal_name_parse(files->items[i].location.path, arena), i};
    vector_sort(&named, compare_files);
    for (size_t i = 0; i < named.count; i++)
        add_file(&named.items[i], i ? &named.items[i - 1] : nullptr, survey, parts);
    vector_free(&named);

    size_t number = 0;
    vector_each (chain, &survey->chains)
        vector_each (segment, &chain->segments)
            parts->items[number++].segment = segment;
}
