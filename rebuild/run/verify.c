#include "rebuild/output/manifest.h"
#include "rebuild/run/run.h"
#include "rebuild/run/table_run.h"

/* An output that is laid over the indexes. */
struct laid_output {
    json_t *manifest;
    struct source *source;
};

static bool replaces_table(const json_t *manifest, const char *name) {
    size_t i = 0;
    const json_t *table = nullptr;
    json_array_foreach(json_object_get(manifest, "tables"), i, table) {
        const char *listed = json_string_value(json_object_get(table, "name"));
        if (listed && !strcmp(listed, name))
            return json_is_true(json_object_get(table, "must_be_empty"));
    }
    return false;
}

static bool lay_over(const struct laid_output *output, const struct index_job *job, struct error *error) {
    if (replaces_table(output->manifest, job->index->index_table))
        table_empty(job->index_table, index_families(job->index));
    size_t i = 0;
    const json_t *file = nullptr;
    json_array_foreach(json_object_get(output->manifest, "files"), i, file) {
        const char *path = json_string_value(json_object_get(file, "path"));
        struct bytes family;
        if (path && output_path_is_of_table(path, job->index->index_table, &family) &&
            !table_overlay(job->index_table, output->source, path, family, error))
            return false;
    }
    return true;
}

static bool verify_table(struct plan *plan, struct table_job *table, const struct laid_output *output,
                         struct error *error) {
    bool ok = true;
    const struct table *laid = nullptr;
    vector_each (job, &table->jobs) {
        if (ok && output->manifest && !(*job)->refusal && (*job)->index_table != laid) {
            ok = lay_over(output, *job, error);
            laid = (*job)->index_table;
        }
    }
    output_files none = {};
    ok = ok && table_run(plan, table, nullptr, nullptr, &none, error);
    vector_each (job, &table->jobs) {
        if ((*job)->index_table && output->manifest)
            table_remove_overlays((*job)->index_table);
    }
    return ok;
}

bool run_verify(struct plan *plan, const char *with, struct error *error) {
    struct source_options options = {.resources = cluster_resources(plan->cluster)};
    struct laid_output output = {};
    bool ok =
        !with || (manifest_read(with, &output.manifest, error) && source_open(with, &options, &output.source, error));
    for (size_t i = 0; ok && i < plan->tables.count; i++)
        ok = verify_table(plan, plan->tables.items[i], &output, error);
    if (output.source)
        source_close(output.source);
    json_decref(output.manifest);
    return ok;
}
