#include "rebuild/table/log.h"
#include "rebuild/table/meta.h"
#include "rebuild/table/proof/completeness.h"
#include "rebuild/table/regions.h"
#include "rebuild/table/stores.h"

bool cluster_open(const source_list *sources, const struct cluster_options *options, const struct resources *resources,
                  struct cluster **cluster, struct error *error) {
    struct cluster *fresh = memory_new(struct cluster);
    *fresh = (struct cluster){.sources = sources, .options = options, .resources = resources};
    const location_list *segments = nullptr;
    bool ok = layout_open(sources, &fresh->layout, error);
    for (size_t i = 0; ok && i < options->snapshots.count; i++)
        ok = layout_prefer_snapshot(fresh->layout, options->snapshots.items[i], error);
    ok = ok && layout_wal_segments(fresh->layout, &segments, error) &&
         wal_survey_open(segments, resources, &fresh->survey, error);
    if (!ok)
        cluster_close(fresh);
    *cluster = ok ? fresh : nullptr;
    return ok;
}

void table_discard(struct table *table) {
    table_release_edits(table);
    table_remove_overlays(table);
    vector_each (region, &table->regions) {
        stores_close(region);
        log_free(&region->log);
        vector_free(&region->history_holes);
        vector_free(&region->lineage);
        vector_free(&region->flushes);
    }
    vector_free(&table->holes);
    vector_free(&table->regions);
    vector_each (ancestor, &table->ancestors)
        log_free(&ancestor->log);
    vector_free(&table->ancestors);
    if (table->recovered_edits)
        wal_survey_close(table->recovered_edits);
    free(table->fault);
    arena_free(&table->arena);
    free(table);
}

void cluster_close(struct cluster *cluster) {
    if (!cluster)
        return;
    vector_each (table, &cluster->tables)
        table_discard(*table);
    vector_free(&cluster->tables);
    if (cluster->catalog)
        catalog_free(cluster->catalog);
    meta_free(cluster->meta);
    if (cluster->survey)
        wal_survey_close(cluster->survey);
    if (cluster->layout)
        layout_close(cluster->layout);
    arena_free(&cluster->arena);
    free(cluster);
}

const struct resources *cluster_resources(const struct cluster *cluster) {
    return cluster->resources;
}

const source_list *cluster_sources(const struct cluster *cluster) {
    return cluster->sources;
}

int64_t cluster_until(const struct cluster *cluster) {
    return cluster->options->until;
}

struct delegate *cluster_delegate(const struct cluster *cluster) {
    return cluster->options->delegate;
}

struct layout *cluster_layout(struct cluster *cluster) {
    return cluster->layout;
}

int64_t cluster_horizon(const struct cluster *cluster, const struct table *table) {
    return cluster->options->until ? cluster->options->until : MAX(table->complete_until - IN_FLIGHT_MS, 0);
}

/* Settings under which a reader sees other cells than HBase's plain rules give. */
static bool check_semantics(const struct table *table, struct error *error) {
    const struct table_descriptor *descriptor = stored_descriptor(table);
    for (size_t i = 0; descriptor && i < descriptor->families.count; i++) {
        const struct family_descriptor *family = &descriptor->families.items[i];
        if (settings_flag(family->settings, "NEW_VERSION_BEHAVIOR", false))
            return fail(error, STATUS_REFUSED,
                        "%s: family %.*s has NEW_VERSION_BEHAVIOR, which is not supported; use Phoenix's IndexTool",
                        table->name, (int)family->name.size, (const char *)family->name.data);
    }
    return true;
}

static bool examine(struct table *table, struct error *error) {
    /* Telling live regions from unborn ones needs a first look at the WALs. */
    const log_needs none = {};
    if (!layout_table(table->cluster->layout, table->name, &table->stored, error) ||
        !log_survey(table->cluster, &none, INT64_MAX, error) || !regions_choose(table, error))
        return false;
    return !table->regions.count ||
           (check_semantics(table, error) && stores_open(table, error) && table_prove_complete(table, error));
}

bool cluster_table(struct cluster *cluster, const char *name, bool unlogged, struct table **table,
                   struct error *error) {
    *table = nullptr;
    vector_each (known, &cluster->tables) {
        if (!strcmp((*known)->name, name)) {
            *table = *known;
            return true;
        }
    }
    struct table *fresh = memory_new(struct table);
    *fresh = (struct table){.cluster = cluster, .unlogged = unlogged};
    fresh->name = arena_text(&fresh->arena, bytes_of(name));
    bool sound = examine(fresh, error);
    if (sound ? !fresh->regions.count : error->status == STATUS_IO) {
        table_discard(fresh);
        return sound;
    }
    if (!sound)
        fresh->fault = memcpy(memory_new(struct error), error, sizeof *error);
    *vector_add(&cluster->tables) = fresh;
    *table = fresh;
    return true;
}

struct table *cluster_blank_table(struct cluster *cluster) {
    struct table *blank = memory_new(struct table);
    *blank = (struct table){.cluster = cluster, .name = ""};
    table_empty(blank, FAMILIES_ALL);
    *vector_add(&cluster->tables) = blank;
    return blank;
}

bool cluster_read_table(struct cluster *cluster, const char *name, struct table **table, struct error *error) {
    return cluster_table(cluster, name, false, table, error) && (!*table || table_load_edits(*table, error));
}

/* Whether the sources have a table's descriptor, or else its regions in hbase:meta. */
static bool is_known(struct cluster *cluster, const char *name, bool in_meta, bool *known, struct error *error) {
    const struct table_descriptor *descriptor = nullptr;
    struct meta_regions meta = {};
    bool ok = in_meta ? meta_regions_of(cluster, name, &meta, error)
                      : layout_descriptor(cluster->layout, name, &descriptor, error);
    *known = descriptor != nullptr;
    vector_each (region, &meta)
        *known = *known || region->live;
    return ok;
}

bool cluster_system_table_name(struct cluster *cluster, const char *bare_name, const char **name, struct error *error) {
    bool mapped = false;
    bool plain = false;
    for (int in_meta = 0; in_meta < 2 && !mapped && !plain; in_meta++) {
        if (!is_known(cluster, "SYSTEM:CATALOG", in_meta, &mapped, error) ||
            !is_known(cluster, "SYSTEM.CATALOG", in_meta, &plain, error))
            return false;
    }
    *name = arena_printf(&cluster->arena, "SYSTEM%c%s", mapped ? ':' : '.', bare_name);
    return true;
}
