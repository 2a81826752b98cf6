#include "rebuild/output/folder.h"
#include "rebuild/output/manifest.h"
#include "rebuild/run/run.h"
#include "rebuild/run/table_run.h"

static void describe_tables(json_t *manifest, const struct table_job *table) {
    const char *described = "";
    vector_each (entry, &table->jobs) {
        const struct index_job *job = *entry;
        if (job->refusal || !strcmp(job->index->index_table, described))
            continue;
        described = job->index->index_table;
        manifest_add_table(manifest, described, job->index_table, job->method == METHOD_FULL);
    }
}

static bool is_all_refused(const struct plan *plan) {
    vector_each (job, &plan->jobs) {
        if (!job->refusal)
            return false;
    }
    return plan->jobs.count > 0;
}

static bool fill_folder(struct plan *plan, const char *folder, bool statistics, struct error *error) {
    json_t *manifest = manifest_new("rebuild", plan->cluster);
    output_files files = {};
    bool ok = true;
    for (size_t i = 0; ok && i < plan->tables.count; i++) {
        ok = table_run(plan, plan->tables.items[i], folder, statistics ? manifest : nullptr, &files, error);
        describe_tables(manifest, plan->tables.items[i]);
    }
    vector_each (job, &plan->jobs)
        json_array_append_new(json_object_get(manifest, "indexes"), index_job_json(job));
    manifest_add_files(manifest, &files);
    manifest_add_traffic(manifest, plan->cluster);
    ok = ok && manifest_write(manifest, folder, error);
    output_files_free(&files);
    json_decref(manifest);
    return ok;
}

bool run_rebuild(struct plan *plan, const struct rebuild_options *options, struct error *error) {
    struct output_folder *folder = nullptr;
    if (is_all_refused(plan))
        return true;
    if (!output_folder_open(options->output, &folder, error))
        return false;
    bool ok = fill_folder(plan, output_folder_staging(folder), options->statistics, error);
    progress_begin(cluster_resources(plan->cluster), "syncing", 0);
    ok = ok && (is_all_refused(plan) || output_folder_commit(folder, error));
    output_folder_close(folder);
    return ok;
}
