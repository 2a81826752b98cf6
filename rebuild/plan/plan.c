#include "rebuild/plan/state.h"
#include "rebuild/plan/table_job.h"

const char *method_name(enum method method) {
    static const char *const names[] = {"default", "replay", "reconcile", "full"};
    return names[method];
}

const char *finding_name(enum finding finding) {
    static const char *const names[] = {"right", "missing", "stale", "wrong", "unverified", "too_recent"};
    return names[finding];
}

static int compare_labels(const void *a, const void *b) {
    const struct index_job *first = a;
    const struct index_job *second = b;
    int order = strcmp(first->index->label, second->index->label);
    return order ? order : COMPARE(first->neighbour, second->neighbour);
}

static void add_neighbours(struct plan *plan, const struct catalog *catalog) {
    name_list tables = {};
    vector_each (job, &plan->jobs)
        *vector_add(&tables) = job->index->index_table;
    vector_sort(&tables, compare_text_items);
    vector_each (index, catalog_indexes(catalog)) {
        if (tables.count &&
            bsearch(&(*index)->index_table, tables.items, tables.count, sizeof *tables.items, compare_text_items))
            *vector_add(&plan->jobs) = (struct index_job){.index = *index, .neighbour = true};
    }
    vector_free(&tables);
}

static bool refuse_without_catalog(struct error *error) {
    return fail(error, STATUS_REFUSED,
                "the sources do not hold SYSTEM.CATALOG, which defines the indexes; add its folder under data/ with "
                "the WALs, or a snapshot of it");
}

static bool select_indexes(struct plan *plan, const struct catalog *catalog, const struct plan_request *request,
                           struct error *error) {
    bool has_catalog = cluster_catalog_table(plan->cluster);
    vector_each (name, &request->indexes) {
        const struct index_info *index = nullptr;
        if (!catalog_find_index(catalog, *name, &index, error))
            return !has_catalog && !catalog_indexes(catalog)->count ? refuse_without_catalog(error) : false;
        *vector_add(&plan->jobs) = (struct index_job){.index = index};
    }
    vector_each (index, catalog_indexes(catalog)) {
        if (!request->indexes.count &&
            (request->every_index || index_state_is_broken((*index)->state, (*index)->disable_timestamp)))
            *vector_add(&plan->jobs) = (struct index_job){.index = *index};
    }
    if (!has_catalog && !plan->jobs.count)
        return refuse_without_catalog(error);
    if (request->method == METHOD_FULL)
        add_neighbours(plan, catalog);

    vector_sort(&plan->jobs, compare_labels);
    size_t kept = 0;
    vector_each (job, &plan->jobs) {
        if (!kept || job->index != plan->jobs.items[kept - 1].index)
            plan->jobs.items[kept++] = *job;
    }
    plan->jobs.count = kept;
    vector_each (job, &plan->jobs) {
        job->maintained = index_state_is_maintained(job->index->state);
        job->window_start =
            request->since ? request->since : index_window_start(job->index->disable_timestamp, request->overlap);
        job->window_end = job->window_start ? cluster_until(plan->cluster) : 0;
    }
    return true;
}

static int compare_tables(const void *a, const void *b) {
    const struct index_job *first = *(struct index_job *const *)a;
    const struct index_job *second = *(struct index_job *const *)b;
    int order = strcmp(first->index->data_table, second->index->data_table);
    order = order ? order : strcmp(first->index->index_table, second->index->index_table);
    return order ? order : COMPARE(first, second);
}

/* Within a group, the jobs of one index table are neighbours. */
static void group_by_table(struct plan *plan) {
    VECTOR(struct index_job *) sorted = {};
    vector_each (job, &plan->jobs)
        *vector_add(&sorted) = job;
    vector_sort(&sorted, compare_tables);
    vector_each (job, &sorted) {
        if (!plan->tables.count || strcmp((*vector_last(&plan->tables))->name, (*job)->index->data_table) != 0) {
            struct table_job *table = arena_new(&plan->arena, struct table_job);
            table->name = (*job)->index->data_table;
            *vector_add(&plan->tables) = table;
        }
        *vector_add(&(*vector_last(&plan->tables))->jobs) = *job;
    }
    vector_free(&sorted);
}

bool plan_make(struct cluster *cluster, const struct plan_request *request, struct plan **plan, struct error *error) {
    struct plan *fresh = memory_new(struct plan);
    *fresh = (struct plan){.cluster = cluster, .requested = request->method, .only_compares = request->every_index};
    const struct catalog *catalog = nullptr;
    progress_begin(cluster_resources(cluster), "planning", 0);
    bool ok = cluster_catalog(cluster, &catalog, error) && select_indexes(fresh, catalog, request, error);
    if (ok)
        group_by_table(fresh);
    for (size_t i = 0; ok && i < fresh->tables.count; i++)
        ok = table_job_choose(fresh, fresh->tables.items[i], error);
    if (!ok)
        plan_free(fresh);
    *plan = ok ? fresh : nullptr;
    return ok;
}

void plan_free(struct plan *plan) {
    if (!plan)
        return;
    vector_each (job, &plan->jobs)
        vector_free(&job->outcome.samples);
    vector_free(&plan->jobs);
    vector_each (table, &plan->tables)
        vector_free(&(*table)->jobs);
    vector_free(&plan->tables);
    arena_free(&plan->arena);
    free(plan);
}

enum status plan_status(const struct plan *plan) {
    vector_each (job, &plan->jobs) {
        if (job->refusal)
            return job->refusal->status;
    }
    return STATUS_OK;
}
