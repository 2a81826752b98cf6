#include "rebuild/stats/run.h"

#include "rebuild/index/scans.h"
#include "rebuild/output/folder.h"
#include "rebuild/output/manifest.h"
#include "rebuild/stats/publish.h"

struct stats_run {
    struct cluster *cluster;
    const struct catalog *catalog;
    const struct stats_options *options;
    struct stats_result *result;
    VECTOR(struct table *) tables;
    json_t *seen; /* the names already looked for */
};

static bool look_for(struct stats_run *run, const char *name, bool expected, struct error *error) {
    struct table *table = nullptr;
    if (json_object_get(run->seen, name))
        return true;
    if (json_object_set_new_nocheck(run->seen, name, json_true()))
        memory_exhausted();
    if (!cluster_table(run->cluster, name, false, &table, error))
        return false;
    if (table)
        *vector_add(&run->tables) = table;
    else if (expected)
        *vector_add(&run->result->absent) = name;
    return true;
}

static bool add_with_indexes(struct stats_run *run, const struct table_info *table, struct error *error) {
    table_list homes = {};
    catalog_table_and_indexes(run->catalog, table, &homes);
    bool ok = true;
    for (size_t i = 0; ok && i < homes.count; i++)
        ok = look_for(run, homes.items[i]->hbase_table, true, error);
    vector_free(&homes);
    char *shared = view_index_table_name(table);
    ok = ok && (table->is_index || table->is_view || look_for(run, shared, false, error));
    free(shared);
    return ok;
}

static bool choose_tables(struct stats_run *run, struct error *error) {
    if (!cluster_catalog(run->cluster, &run->catalog, error))
        return false;
    if (!cluster_catalog_table(run->cluster))
        return fail(error, STATUS_REFUSED, "the sources lack SYSTEM.CATALOG, which says what to count; add its folder");
    table_list wanted = {};
    bool ok = true;
    if (!run->options->tables.count)
        catalog_base_tables(run->catalog, &wanted);
    for (size_t i = 0; ok && i < run->options->tables.count; i++)
        ok = catalog_find_table(run->catalog, run->options->tables.items[i], vector_add(&wanted), error);
    for (size_t i = 0; ok && i < wanted.count; i++) {
        const char *name = wanted.items[i]->hbase_table;
        struct table *table = nullptr;
        ok = add_with_indexes(run, wanted.items[i], error) && cluster_table(run->cluster, name, false, &table, error) &&
             (table || !run->options->tables.count ||
              fail(error, STATUS_REFUSED, "the sources do not hold %s; add its folder or a snapshot of it", name));
    }
    vector_free(&wanted);
    return ok;
}

static bool count_table(const struct stats_run *run, struct table *table, const char *folder, json_t *manifest,
                        struct error *error) {
    struct counted_table *counted = vector_add(&run->result->tables);
    *counted = (struct counted_table){.name = table_name(table)};
    struct count_request request = {.cluster = run->cluster,
                                    .catalog = run->catalog,
                                    .repairs_unverified = true,
                                    .name = counted->name,
                                    .table = table,
                                    .families = FAMILIES_ALL,
                                    .width = run->options->width,
                                    .horizon = cluster_horizon(run->cluster, table),
                                    .presumed_consistent = catalog_release(run->catalog) >= RELEASE_4_15};
    struct table_posts *posts = &counted->posts;
    progress_name_table(cluster_resources(run->cluster), counted->name);
    struct delegate *delegate = cluster_delegate(run->cluster);
    bool ok = delegate ? delegate->count_posts(delegate, &request, posts, error)
                       : table_load_edits(table, error) && posts_from_table(&request, posts, error);
    table_release_edits(table);
    ok = ok && posts_publish(run->cluster, &posts->tree, table_complete_until(table), folder, manifest,
                             &run->result->arena, &counted->kept, error);
    buffer_free(&posts->image);
    posts->tree.image = BYTES("");
    return ok;
}

static bool fill_folder(const struct stats_run *run, const char *folder, struct error *error) {
    json_t *manifest = manifest_new("stats", run->cluster);
    bool ok = true;
    for (size_t i = 0; ok && i < run->tables.count; i++)
        ok = count_table(run, run->tables.items[i], folder, manifest, error);
    manifest_add_traffic(manifest, run->cluster);
    ok = ok && manifest_write(manifest, folder, error);
    json_decref(manifest);
    return ok;
}

bool run_stats(struct cluster *cluster, const struct stats_options *options, struct stats_result *result,
               struct error *error) {
    *result = (struct stats_result){};
    struct stats_run run = {
        .cluster = cluster, .options = options, .result = result, .seen = memory_checked(json_object())};
    struct output_folder *folder = nullptr;
    bool ok = choose_tables(&run, error) && output_folder_open(options->output, &folder, error);
    if (ok) {
        ok = fill_folder(&run, output_folder_staging(folder), error) && output_folder_commit(folder, error);
        output_folder_close(folder);
    }
    json_decref(run.seen);
    vector_free(&run.tables);
    return ok;
}

void stats_result_free(struct stats_result *result) {
    vector_each (table, &result->tables)
        table_posts_free(&table->posts);
    vector_free(&result->tables);
    vector_free(&result->absent);
    arena_free(&result->arena);
}
