#include "cmd/common/ending.h"
#include "cmd/common/planning.h"
#include "cmd/common/values.h"
#include "cmd/report/jobs.h"
#include "rebuild/output/manifest.h"

static void print_split_points(const char *const *points) {
    enum { MOST_SHOWN = 8 };
    struct buffer shown = {};
    size_t count = 0;
    for (; points[count]; count++)
        if (count < MOST_SHOWN)
            buffer_printf(&shown, "%s\"%s\"", count ? ", " : "", points[count]);
    report_field(STYLE_WARNING, "regions", "too few; these row keys would split it into %zu even ones: %s%s", count + 1,
                 buffer_text(&shown), count > MOST_SHOWN ? " and others, which manifest.json lists" : "");
    buffer_free(&shown);
}

static void print_job(const struct index_job *job) {
    const struct index_outcome *outcome = &job->outcome;
    report_decision(job);
    if (!job->refusal) {
        if (job->method == METHOD_RECONCILE)
            report_findings(outcome);
        report_field(STYLE_GOOD, "done", "%s data rows examined; %s index rows written and %s deleted",
                     show_count(outcome->data_rows).text, show_count(outcome->rows_written).text,
                     show_count(outcome->rows_deleted).text);
        if (job->method != METHOD_RECONCILE && outcome->rows_unjudged)
            report_field(STYLE_WARNING, "not judged", "%s index rows are newer than the data, and are left as they are",
                         show_count(outcome->rows_unjudged).text);
        if (outcome->statistics)
            report_field(STYLE_PLAIN, "statistics", "%s", outcome->statistics);
        if (outcome->split_points)
            print_split_points(outcome->split_points);
    }
    print_blank_line();
}

static void print_next_steps(struct invocation *invocation, const struct plan *plan) {
    const char *output = requested_output.output;
    name_list words = {};
    bool needs_emptying = false;
    vector_each (job, &plan->jobs) {
        if (job->refusal)
            continue;
        needs_emptying |= job->method == METHOD_FULL;
        words_add_option(&words, "--index", job->index->label);
    }
    /* verify lays an output over the index as it is, which a whole index is not meant for. */
    if (!needs_emptying) {
        words_add_option(&words, "--with", output);
        print_line("To check it against every row first:");
        report_next_command(invocation, "verify", &words);
    }
    vector_free(&words);

    report_load_command(invocation, output, needs_emptying ? " --empty-index" : "");
}

static void print_report(struct invocation *invocation, const struct plan *plan, size_t refused) {
    vector_each (job, &plan->jobs) {
        print_job(job);
    }
    if (!plan->jobs.count)
        print_line("No index is marked as broken, so there is nothing to load. --index takes one whatever its state.");
    if (refused)
        print_part(STYLE_BAD, "%s refused, and nothing written for %s.\n", count_indexes(invocation, refused),
                   refused == 1 ? "it" : "them");
    if (refused == plan->jobs.count)
        return;
    print_part(STYLE_GOOD, "Wrote the repair of %s to %s in %s.\n",
               count_indexes(invocation, plan->jobs.count - refused), requested_output.output,
               show_duration((int64_t)(run_seconds() * 1000)).text);
    print_next_steps(invocation, plan);
}

static bool rebuild(struct invocation *invocation, struct error *error) {
    if (!requested_output.output)
        return fail(error, STATUS_USAGE, "rebuild needs -o OUT, the folder to write");
    struct plan *plan;
    if (!make_plan(invocation, &plan, error) || !run_rebuild(plan, &requested_output, error))
        return false;
    size_t refused = report_record(invocation, plan, true);
    bool written = !refused || refused < plan->jobs.count;
    json_object_set_new(invocation->result, "output", json_text(written ? requested_output.output : nullptr));
    invocation->status = plan_status(plan);
    if (!invocation->json && print_verbosity() != VERBOSITY_QUIET)
        print_report(invocation, plan, refused);
    return true;
}

const struct command rebuild_command = {
    .name = "rebuild",
    .operands = "SOURCE...",
    .summary = "Write the HFiles that repair broken indexes",
    .description =
        "Writes OUT: HFiles for HBase's bulk loader, guide posts, a manifest, and load.sh, which loads them and "
        "activates "
        "the indexes. Without --index it takes every index that is disabled, inactive or building, or has a non-zero "
        "INDEX_DISABLE_TIMESTAMP. The sources are only read, and OUT appears whole or not at all."
        "\n\n"
        "replay repairs the rows written in the window, from their history. reconcile compares the whole index with "
        "the "
        "data and writes the difference. full writes a whole index, to load into an empty one."
        "\n\n"
        "If the sources cannot prove a result right, nothing is written for that index, the message says what to "
        "supply, and the exit status is 3.",
    .examples =
        {
            {"Repair whatever is broken", "rekindle rebuild /mnt/hbase -o repair"},
            {"From a snapshot export and archived WALs", "rekindle rebuild export/ wals.tar.zst -o repair"},
            {"Mend an index that is active but wrong",
             "rekindle rebuild /mnt/hbase --index SHOP.BY_CUSTOMER --method reconcile -o repair"},
        },
    .groups = {&index_options, &repair_options, &cluster_options, &source_options, &resource_options,
               &scheduling_options},
    .run = rebuild,
};
