#include "rebuild/table/stores.h"

/* The loader puts the id that it assigned into the file's name. */
static bool sequence_in_name(const char *name, uint64_t *sequence) {
    static const char label[] = "SeqId_";
    const char *last = nullptr;
    for (const char *at = name; (at = strstr(at, label)); at++)
        last = at;
    if (last)
        *sequence = strtoull(last + strlen(label), nullptr, 10);
    return last != nullptr;
}

/* HBase's order of files, which decides between equal keys without sequence ids. */
static int compare_files(const void *a, const void *b) {
    const struct store_file *first = a;
    const struct store_file *second = b;
    const struct hfile_facts *first_facts = hfile_facts(first->hfile);
    const struct hfile_facts *second_facts = hfile_facts(second->hfile);
    int order = COMPARE(first->sequence + (first->stored.half == HALF_TOP),
                        second->sequence + (second->stored.half == HALF_TOP));
    order = order ? order : COMPARE(second_facts->size, first_facts->size);
    order = order ? order : COMPARE(first_facts->bulk_load_time, second_facts->bulk_load_time);
    return order ? order : strcmp(first->stored.entry_name, second->stored.entry_name);
}

static bool open_file(const struct region *region, struct store *store, const struct stored_file *stored,
                      struct error *error) {
    if (!stored->location.source)
        return fail(error, STATUS_REFUSED,
                    "%s: region %s needs the file %s of region %s, which is in neither data/ nor archive/; copy both",
                    region->info.table, region->info.name, stored->file_name, stored->origin);
    struct store_file file = {.stored = *stored, .foreign = strcmp(stored->origin, region->info.name) != 0};
    if (!hfile_open(stored->location.source, stored->location.path, &file.hfile, error))
        return false;
    file.sequence = hfile_facts(file.hfile)->max_sequence;
    /* HBase 1.x can be told to give a load no id, and every flush has one. */
    bool unnumbered = !file.sequence && !stored->recovered && hfile_facts(file.hfile)->cell_count;
    file.bulk_loaded = sequence_in_name(stored->file_name, &file.sequence) || unnumbered;
    file.imported = stored->parent && family_is_local_index(store->family);
    *vector_add(&store->files) = file;
    return true;
}

void store_find_flushed(struct store *store) {
    store->flushed = 0;
    vector_each (file, &store->files) {
        /* Neither kind of file says anything about the edits below its id. */
        if (!file->bulk_loaded && !file->stored.recovered)
            store->flushed = MAX(store->flushed, file->sequence);
    }
}

bool stores_open_region(const struct table_descriptor *descriptor, struct region *region, struct error *error) {
    vector_each (family, &descriptor->families) {
        struct store *store = vector_add(&region->stores);
        *store = (struct store){.family = family->name, .has_mobs = settings_flag(family->settings, "IS_MOB", false)};
        vector_each (stored, &region->stored->families) {
            for (size_t i = 0; bytes_equal(stored->name, family->name) && i < stored->files.count; i++) {
                if (!open_file(region, store, &stored->files.items[i], error))
                    return false;
            }
        }
        vector_sort(&store->files, compare_files);
        store_find_flushed(store);
    }
    return true;
}

static bool open_task(void *context, size_t task, unsigned, struct error *error) {
    struct table *table = context;
    return stores_open_region(table->stored->descriptor, &table->regions.items[task], error);
}

bool stores_open(struct table *table, struct error *error) {
    enum { REGIONS_PER_THREAD = 8 };
    size_t threads = MIN(table->cluster->resources->threads, table->regions.count / REGIONS_PER_THREAD + 1);
    return !table->stored || parallel_for((unsigned)threads, table->regions.count, open_task, table, error);
}

void stores_close(struct region *region) {
    vector_each (store, &region->stores) {
        vector_each (file, &store->files)
            hfile_close(file->hfile);
        vector_free(&store->files);
    }
    vector_free(&region->stores);
}

const struct store_file *store_find_file(const struct store *store, const char *name) {
    vector_each (file, &store->files) {
        if (!strcmp(file->stored.entry_name, name))
            return file;
    }
    return nullptr;
}

/* A file that some compaction has read. The name is first, so that these sort as texts. */
struct compaction_input {
    const char *name;
    bool replaced; /* the store has its cells in a later file */
};

typedef VECTOR(struct compaction_input) compaction_inputs;

static struct compaction_input *find_input(const compaction_inputs *inputs, const char *name) {
    return inputs->count ? bsearch(&name, inputs->items, inputs->count, sizeof *inputs->items, compare_text_items)
                         : nullptr;
}

static bool is_replaced(const compaction_inputs *inputs, const char *name) {
    const struct compaction_input *input = find_input(inputs, name);
    return input && input->replaced;
}

/* An output counts if it is there, or has been replaced in its turn. Each of several outputs names all the inputs,
 * which are needed unless every output counts. If none does, a later file may still name them. */
static void judge_compaction(const struct store *store, const struct wal_marker *marker, compaction_inputs *inputs) {
    size_t held = 0;
    size_t absent = 0;
    vector_each (named, &marker->files) {
        if (!bytes_equal(named->family, store->family))
            return;
        if (named->removed)
            continue;
        bool counts = store_find_file(store, named->name) || is_replaced(inputs, named->name);
        held += counts;
        absent += !counts;
    }
    vector_each (named, &marker->files) {
        if (named->removed && (held || !absent))
            find_input(inputs, named->name)->replaced = !absent;
    }
}

static compaction_inputs find_compaction_inputs(const struct region *region, const struct store *store) {
    compaction_inputs inputs = {};
    vector_each (file, &store->files) {
        vector_each (name, &hfile_facts(file->hfile)->replaced)
            *vector_add(&inputs) = (struct compaction_input){*name, false};
    }
    vector_each (marker, &region->log.markers) {
        vector_each (named, &marker->files) {
            if (named->removed)
                *vector_add(&inputs) = (struct compaction_input){named->name, false};
        }
    }
    /* Of names that repeat, every search finds the same one. */
    vector_sort(&inputs, compare_text_items);
    vector_each (file, &store->files) {
        vector_each (name, &hfile_facts(file->hfile)->replaced)
            find_input(&inputs, *name)->replaced = true;
    }
    for (size_t i = region->log.markers.count; i--;) {
        if (region->log.markers.items[i].kind == MARKER_COMPACTION)
            judge_compaction(store, &region->log.markers.items[i], &inputs);
    }
    return inputs;
}

static void drop_compacted(const struct region *region, struct store *store) {
    compaction_inputs inputs = find_compaction_inputs(region, store);
    /* The names belong to the files, so those are closed only after every search. */
    VECTOR(struct hfile *) dropped = {};
    size_t kept = 0;
    vector_each (file, &store->files) {
        if (is_replaced(&inputs, file->stored.entry_name))
            *vector_add(&dropped) = file->hfile;
        else
            store->files.items[kept++] = *file;
    }
    store->files.count = kept;
    vector_each (file, &dropped)
        hfile_close(*file);
    vector_free(&dropped);
    vector_free(&inputs);
}

void stores_drop_compacted(struct region *region) {
    vector_each (store, &region->stores)
        drop_compacted(region, store);
}

uint64_t region_flushed(const struct region *region) {
    uint64_t highest = 0;
    vector_each (store, &region->stores) {
        highest = MAX(highest, store->flushed);
        vector_each (file, &store->files)
            highest = file->stored.recovered ? highest : MAX(highest, file->sequence);
    }
    return highest;
}

int64_t region_time_after(const struct region *region, uint64_t sequence) {
    int64_t time = region->info.id;
    vector_each (store, &region->stores) {
        vector_each (file, &store->files) {
            /* A compaction renews the creation time, and clients may choose timestamps, so take the earlier. */
            const struct hfile_facts *facts = hfile_facts(file->hfile);
            if (file->sequence <= sequence && facts->cell_count && facts->max_timestamp != INT64_MAX)
                time = MAX(time, MIN(facts->max_timestamp, facts->create_time ? facts->create_time : INT64_MAX));
        }
    }
    vector_each (marker, &region->log.markers) {
        if (marker->kind == MARKER_FLUSH_START && marker->named_sequence && marker->named_sequence <= sequence)
            time = MAX(time, marker->write_time);
    }
    return time;
}
