#include "cmd/common/planning.h"
#include "cmd/common/values.h"
#include "cmd/report/jobs.h"

enum { OPTION_WITH = FIRST_LONG_OPTION };

static const char *laid_over;

static bool take_verify_option(struct invocation *, int, const char *value, struct error *) {
    laid_over = value;
    return true;
}

static const struct option_group verify_options = {
    "Verification",
    (const struct argp_option[]){
        {"with", OPTION_WITH, "OUT", 0, "Check the indexes as they would be once this output is loaded", 0},
        {},
    },
    take_verify_option,
};

static bool differs(const struct index_job *job) {
    return !job->refusal && outcome_differences(&job->outcome);
}

static void print_samples(const struct index_outcome *outcome) {
    for (enum finding finding = FINDING_MISSING; finding <= FINDING_TOO_RECENT; finding++) {
        if (finding == FINDING_TOO_RECENT && print_verbosity() != VERBOSITY_VERBOSE)
            continue;
        uint64_t shown = 0;
        vector_each (sample, &outcome->samples) {
            if (sample->finding != finding)
                continue;
            report_field(STYLE_WARNING, finding_name(finding), "%s%s%s", sample->key, *sample->detail ? ": " : "",
                         sample->detail);
            shown++;
        }
        if (shown && shown < outcome->findings[finding])
            report_field(STYLE_PLAIN, "", "and %s more", show_count(outcome->findings[finding] - shown).text);
    }
}

static void print_job(const struct index_job *job) {
    report_heading(job->index);
    if (!laid_over && job->index->state && (job->index->state != 'a' || job->index->disable_timestamp))
        report_state(job->index);
    report_horizon(job);
    if (job->refusal) {
        report_field(STYLE_BAD, "refused", "%s", job->refusal->message);
    } else {
        report_field(STYLE_PLAIN, "data rows", "%s", show_count(job->outcome.data_rows).text);
        report_findings(&job->outcome);
        print_samples(&job->outcome);
    }
    print_blank_line();
}

static void print_repair_command(const struct invocation *invocation, const struct plan *plan) {
    name_list words = {};
    vector_each (job, &plan->jobs) {
        if (differs(job))
            words_add_option(&words, "--index", job->index->label);
    }
    words_add_option(&words, "--method", method_name(METHOD_RECONCILE));
    words_add_option(&words, "-o", laid_over ? laid_over : "repair");
    report_next_command(invocation, "rebuild", &words);
    vector_free(&words);
}

static void print_report(struct invocation *invocation, const struct plan *plan, size_t different, size_t refused) {
    bool quiet = print_verbosity() == VERBOSITY_QUIET;
    vector_each (job, &plan->jobs) {
        if (!quiet || differs(job))
            print_job(job);
    }
    size_t right = plan->jobs.count - different - refused;
    const char *when = laid_over ? arena_printf(&invocation->arena, " with %s loaded", laid_over) : "";
    if (!quiet && !plan->jobs.count)
        print_line("The sources define no index.");
    if (!quiet && right)
        print_part(STYLE_GOOD, "No difference in %s%s.\n", count_indexes(invocation, right), when);
    if (!quiet && refused)
        print_part(STYLE_BAD, "%s could not be checked.\n", count_indexes(invocation, refused));
    if (different) {
        print_part(STYLE_BAD, "Differences in %s%s. To repair:\n", count_indexes(invocation, different), when);
        print_repair_command(invocation, plan);
    }
}

static bool verify(struct invocation *invocation, struct error *error) {
    requested_plan.every_index = true;
    requested_plan.method = METHOD_RECONCILE;
    struct plan *plan;
    if (!make_plan(invocation, &plan, error) || !run_verify(plan, laid_over, error))
        return false;
    size_t refused = report_record(invocation, plan, true);
    size_t different = 0;
    vector_each (job, &plan->jobs) {
        different += differs(job);
    }
    invocation->status = different ? STATUS_DIFFERENT : plan_status(plan);
    if (!invocation->json)
        print_report(invocation, plan, different, refused);
    return true;
}

const struct command verify_command = {
    .name = "verify",
    .operands = "SOURCE...",
    .summary = "Compare indexes with their data, writing nothing",
    .description =
        "Counts each index's right, missing, stale, wrong and unverified rows, and shows samples as SQL values. "
        "Without "
        "--index it takes every index. The exit status is 1 on any difference."
        "\n\n"
        "A stale row is one that no data row calls for. An unverified row is one whose write Phoenix never confirmed. "
        "Rows too recent for the sources to judge are counted apart, and are no difference.",
    .examples =
        {
            {"Check every index", "rekindle verify /mnt/hbase"},
            {"Check a repair before loading it", "rekindle verify /mnt/hbase --index SHOP.BY_CUSTOMER --with repair"},
            {"From cron: silent unless something is wrong", "rekindle verify /mnt/hbase --quiet --metrics verify.prom"},
        },
    .groups = {&index_options, &verify_options, &cluster_options, &source_options, &resource_options,
               &scheduling_options},
    .run = verify,
};
