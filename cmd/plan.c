#include "cmd/common/planning.h"
#include "cmd/common/values.h"
#include "cmd/plan_query.h"
#include "cmd/report/jobs.h"

#include <inttypes.h>

/* Both lists are sorted by label. */
static void find_left_alone(const struct plan *plan, const index_list *all, index_list *left) {
    size_t next_job = 0;
    vector_each (index, all) {
        if (next_job < plan->jobs.count && plan->jobs.items[next_job].index == *index)
            next_job++;
        else
            *vector_add(left) = *index;
    }
}

static void print_rebuild_command(struct invocation *invocation) {
    const struct plan_request *request = &requested_plan;
    struct shown since = show_time(request->since);
    name_list words = {};
    vector_each (name, &request->indexes) {
        words_add_option(&words, "--index", *name);
    }
    if (request->method != METHOD_DEFAULT)
        words_add_option(&words, "--method", method_name(request->method));
    if (request->since)
        words_add_option(&words, "--since", since.text);
    if (request->overlap != DEFAULT_OVERLAP_MS)
        words_add_option(&words, "--overlap", arena_printf(&invocation->arena, "%" PRId64 "ms", request->overlap));
    if (!requested_output.statistics)
        words_add_option(&words, "--no-stats", nullptr);
    words_add_option(&words, "-o", requested_output.output ? requested_output.output : "repair");
    report_next_command(invocation, "rebuild", &words);
    vector_free(&words);
}

static void print_summary(struct invocation *invocation, const struct plan *plan, size_t refused, size_t left) {
    if (!plan->jobs.count) {
        print_line("%s", left ? "No index is marked as broken. 'rekindle verify' checks their rows."
                              : "The sources define no index.");
        return;
    }
    if (refused)
        print_part(STYLE_BAD, "%s cannot be repaired as asked.\n", count_indexes(invocation, refused));
    if (refused < plan->jobs.count) {
        print_line("%s can be repaired. Next:", count_indexes(invocation, plan->jobs.count - refused));
        print_rebuild_command(invocation);
    }
}

static bool plan_from_cluster(struct invocation *invocation, struct error *error) {
    struct plan *plan;
    const struct catalog *catalog;
    if (!make_plan(invocation, &plan, error) || !cluster_catalog(invocation->cluster, &catalog, error))
        return false;
    index_list left = {};
    find_left_alone(plan, catalog_indexes(catalog), &left);
    size_t refused = report_record(invocation, plan, false);
    report_record_left_alone(invocation, &left);
    invocation->status = plan_status(plan);
    if (!invocation->json) {
        report_left_alone(&left);
        vector_each (job, &plan->jobs) {
            report_decision(job);
            print_blank_line();
        }
        if (print_verbosity() != VERBOSITY_QUIET)
            print_summary(invocation, plan, refused, left.count);
    }
    vector_free(&left);
    return true;
}

static bool run_plan(struct invocation *invocation, struct error *error) {
    bool was_query;
    return plan_from_saved_query(invocation, &was_query, error) && (was_query || plan_from_cluster(invocation, error));
}

const struct command plan_command = {
    .name = "plan",
    .operands = "SOURCE...",
    .summary = "Show which indexes are broken, and how they would be repaired",
    .description =
        "Shows each broken index with its state, its window, the method that rebuild would use, and why. It takes the "
        "options of rebuild, reads little but metadata, and writes nothing. It exits 3 if rebuild would refuse an "
        "index."
        "\n\n"
        "Before any files are copied, give it the saved result of this query instead, as sqlline or a spreadsheet "
        "wrote "
        "it (- reads standard input). It then shows the windows and what to copy."
        "\n\n" SAVED_QUERY_SQL,
    .examples =
        {
            {"What is broken in this copy of the root directory?", "rekindle plan /mnt/hbase"},
            {"Could this index be replayed over the last two hours?",
             "rekindle plan /mnt/hbase --index SHOP.BY_CUSTOMER --method replay --since 2h"},
            {"What must be copied, going by the saved query?", "rekindle plan indexes.csv"},
        },
    .groups = {&index_options, &repair_options, &cluster_options, &source_options, &resource_options},
    .run = run_plan,
};
