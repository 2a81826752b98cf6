/* Counts a table's guide posts. No post depends on another region, so there are only map tasks: one for each. */
#include "rebuild/tasks/job.h"

struct count_plan {
    struct count_request request;
    const char *shelf, *data_shelf; /* the latter if unverified rows are to be repaired */
    VECTOR(size_t) regions;         /* by task */
    struct table_posts *parts;      /* by region; the coordinator's */
};

static void ferry_plan(struct ferry *ferry, struct count_plan *plan) {
    ferry_text(ferry, &plan->request.name);
    ferry_value(ferry, &plan->request.families);
    ferry_value(ferry, &plan->request.width);
    ferry_value(ferry, &plan->request.horizon);
    ferry_value(ferry, &plan->request.presumed_consistent);
    ferry_text(ferry, &plan->shelf);
    ferry_text(ferry, &plan->data_shelf);
    ferry_vector(ferry, &plan->regions);
    vector_each (region, &plan->regions)
        ferry_value(ferry, region);
}

bool ferry_posts(struct ferry *ferry, struct table_posts *posts, struct error *error) {
    struct bytes image = buffer_bytes(&posts->image);
    if (ferry_reads(ferry)) {
        table_posts_free(posts);
        posts->region_totals = memory_new(struct row_total);
    }
    ferry_bytes(ferry, &image);
    ferry_value(ferry, posts->region_totals);
    ferry_value(ferry, &posts->unverified);
    if (!ferry_reads(ferry))
        return true;
    buffer_set(&posts->image, image);
    return guideposts_open_image(&posts->tree, buffer_bytes(&posts->image), error);
}

static bool take_part(void *context, bool, size_t number, struct ferry *result, struct error *error) {
    const struct count_plan *plan = context;
    return ferry_posts(result, &plan->parts[plan->regions.items[number]], error);
}

static bool count_regions(struct stage *stage, struct count_plan *plan, struct error *error) {
    struct job job = {.kind = JOB_COUNT,
                      .title = arena_printf(&stage->arena, "counting %s", plan->request.name),
                      .maps = plan->regions.count,
                      .take = take_part,
                      .context = plan};
    ferry_plan(&job.plan, plan);
    return job_run(stage, &job, error);
}

/* As on one machine, the data table is read only once unverified rows have turned up, and only if it can be. */
static bool recount_unverified(struct stage *stage, struct count_plan *plan, struct error *error) {
    const struct count_request *request = &plan->request;
    plan->regions.count = 0;
    for (size_t region = 0; request->repairs_unverified && region < table_region_count(request->table); region++) {
        if (plan->parts[region].unverified)
            *vector_add(&plan->regions) = region;
    }
    if (!plan->regions.count)
        return true;
    const struct index_info *index = nullptr;
    struct table *data = nullptr;
    if (!catalog_find_index(request->catalog, catalog_table_in(request->catalog, request->name)->label, &index,
                            error) ||
        !cluster_table(request->cluster, index->data_table, false, &data, error) ||
        (data && !stage_shelve(stage, data, EDITS_CURRENT, &plan->data_shelf, error)))
        return error->status != STATUS_IO;
    return !data || count_regions(stage, plan, error);
}

bool coordinate_count(struct delegate *delegate, const struct count_request *request, struct table_posts *posts,
                      struct error *error) {
    size_t regions = table_region_count(request->table);
    struct count_plan plan = {.request = *request, .parts = memory_zeroed(regions, sizeof *plan.parts)};
    for (size_t region = 0; region < regions; region++)
        *vector_add(&plan.regions) = region;
    struct stage stage;
    bool ok = stage_begin(&stage, delegate, request->cluster, error) &&
              stage_shelve(&stage, request->table, EDITS_CURRENT, &plan.shelf, error) &&
              count_regions(&stage, &plan, error) && recount_unverified(&stage, &plan, error) &&
              posts_from_regions(request, plan.parts, posts, error);
    stage_end(&stage);
    for (size_t region = 0; region < regions; region++)
        table_posts_free(&plan.parts[region]);
    free(plan.parts);
    vector_free(&plan.regions);
    return ok;
}

bool task_count(struct task *task, struct error *error) {
    struct count_plan plan = {.request.cluster = task->cluster};
    struct count_request *request = &plan.request;
    struct table *outline = nullptr;
    struct table *data = nullptr;
    struct table_posts posts = {};
    ferry_plan(&task->plan, &plan);
    request->repairs_unverified = plan.data_shelf != nullptr;
    bool ok =
        ferry_end(&task->plan, error) && cluster_catalog(task->cluster, &request->catalog, error) &&
        outline_open(task->cluster, plan.shelf, &outline, error) &&
        (!plan.data_shelf || outline_open(task->cluster, plan.data_shelf, &data, error)) &&
        slice_open(outline, plan.regions.items[task->request.number], request->families, &request->table, error) &&
        posts_from_table(request, &posts, error) && ferry_posts(&task->result, &posts, error);
    table_posts_free(&posts);
    slice_close(request->table);
    vector_free(&plan.regions);
    return ok;
}
