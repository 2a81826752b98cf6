#include "rebuild/table/proof/tearing.h"

#include "formats/base/clock.h"
#include "rebuild/table/log.h"
#include "rebuild/table/stores.h"

static bool families_disagree(const struct region *region) {
    const struct store *first = nullptr;
    vector_each (store, &region->stores) {
        if (family_is_local_index(store->family))
            continue;
        if (first && store->flushed != first->flushed)
            return true;
        first = store;
    }
    return false;
}

static bool is_beyond_wals(const struct region *region, const struct store_file *file) {
    const struct log_span *last = log_last_span(&region->log);
    const struct hfile_facts *facts = hfile_facts(file->hfile);
    /* Without entries to compare ids with, only new cells tell a flush from the compaction of an idle region. */
    return !file->stored.recovered && !file->bulk_loaded && facts->create_time > region->complete_until &&
           (last ? file->sequence > last->span.last_sequence : facts->max_timestamp > region->complete_until);
}

static bool rewind_store(struct region *region, struct store *store, struct error *error) {
    size_t count = store->files.count;
    while (store->files.count && is_beyond_wals(region, vector_last(&store->files))) {
        const struct store_file *file = vector_last(&store->files);
        const struct hfile_facts *facts = hfile_facts(file->hfile);
        /* HBase 1.x does not mark a minor compaction. Its cells then show as a hole in the log, if there is a log. */
        if (facts->replaced.count || facts->major_compaction || file->foreign ||
            (!region->log.spans.count && facts->min_timestamp < region->complete_until))
            return fail(error, STATUS_REFUSED,
                        "%s: the families of region %s were copied at different times, and the WALs, which end at %s, "
                        "cannot even them out; copy the WALs again, after the table",
                        region->info.table, region->info.name, show_time(region->complete_until).text);
        hfile_close(file->hfile);
        store->files.count--;
    }
    if (store->files.count < count) {
        store_find_flushed(store);
        region->rewound_to = MIN(region->rewound_to, store->flushed);
    }
    return true;
}

bool region_undo_tearing(struct region *region, struct error *error) {
    bool torn = region->complete_until && families_disagree(region);
    for (size_t i = 0; torn && i < region->stores.count; i++) {
        if (!rewind_store(region, &region->stores.items[i], error))
            return false;
    }
    return true;
}
