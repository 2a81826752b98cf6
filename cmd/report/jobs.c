#include "cmd/report/jobs.h"

#include "cmd/common/metrics.h"
#include "cmd/common/values.h"
#include "rebuild/output/manifest.h"
#include "rebuild/plan/state.h"

#include <inttypes.h>
#include <stdarg.h>

enum { LABEL_WIDTH = 11, TEXT_COLUMN = 2 + LABEL_WIDTH };

void report_field(enum style style, const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    print_part(style, "  %-*s", LABEL_WIDTH, label);
    print_wrapped(TEXT_COLUMN, TEXT_COLUMN, text);
    free(text);
}

void report_heading(const struct index_info *index) {
    static const char *const kinds[] = {
        [INDEX_GLOBAL] = "global",
        [INDEX_LOCAL] = "local",
        [INDEX_UNCOVERED] = "uncovered global",
        [INDEX_COLUMN_GROUPS] = "column-group",
    };
    print_part(STYLE_BOLD, "%s", index->label);
    print_part(STYLE_PLAIN, ": %s index on %s%s", kinds[index->kind], index->on_view ? "the view " : "",
               index->parent_label);
    if (strcmp(index->parent_label, index->data_table) != 0)
        print_part(STYLE_PLAIN, " (HBase table %s)", index->data_table);
    print_blank_line();
}

void report_state(const struct index_info *index) {
    enum style style = index_state_is_broken(index->state, index->disable_timestamp) ? STYLE_WARNING : STYLE_PLAIN;
    const char *advice = index_state_advice(index->state, index->disable_timestamp);
    if (index->state)
        report_field(style, "state", "%s (%c). %s", index_state_name(index->state), index->state, advice);
    else
        report_field(style, "state", "%s", advice);
    if (index->disable_timestamp)
        report_field(STYLE_PLAIN, "failed at", "%s (INDEX_DISABLE_TIMESTAMP %" PRId64 ")",
                     show_time(index_window_start(index->disable_timestamp, 0)).text, index->disable_timestamp);
}

void report_window(const struct index_job *job) {
    if (!job->window_start)
        report_field(STYLE_PLAIN, "window", "none on record; if you know when the outage began, give --since");
    else
        report_field(STYLE_PLAIN, "window", "from %s (%" PRId64 ") %s%s", show_time(job->window_start).text,
                     job->window_start, job->window_end ? "to " : "onwards",
                     job->window_end ? show_time(job->window_end).text : "");
}

void report_horizon(const struct index_job *job) {
    if (job->horizon > 0)
        report_field(STYLE_PLAIN, "horizon", "%s: the sources are complete up to then", show_time(job->horizon).text);
    else if (!job->refusal)
        report_field(STYLE_PLAIN, "horizon", "unknown; if you know up to when the sources are complete, give --until");
}

static void report_verdict(enum method method, const struct method_verdict *verdict) {
    const char *reason = verdict->reason ? verdict->reason : "";
    const char *colon = *reason ? ": " : "";
    if (verdict->proven)
        report_field(STYLE_PLAIN, method_name(method), "proven, reading about %s%s%s", show_size(verdict->cost).text,
                     colon, reason);
    else if (verdict->considered)
        report_field(STYLE_PLAIN, method_name(method), "not proven%s%s", colon, reason);
}

static void report_method(const struct index_job *job) {
    if (job->refusal) {
        report_field(STYLE_BAD, "refused", "%s", job->refusal->message);
        return;
    }
    report_field(STYLE_GOOD, "method", "%s%s%s", method_name(job->method), job->reason ? ": " : "",
                 job->reason ? job->reason : "");
    if (job->neighbour)
        report_field(STYLE_PLAIN, "note", "It was not asked for, but shares its HBase table with an index that was.");
    if (job->method == METHOD_REPLAY)
        report_field(STYLE_PLAIN, "note",
                     "replay looks only at rows written in the window. 'rekindle verify' checks the others.");
    if (job->method == METHOD_FULL)
        report_field(STYLE_PLAIN, "note",
                     "full writes a whole index, which is right only if loaded into an empty one.");
}

void report_decision(const struct index_job *job) {
    report_heading(job->index);
    report_state(job->index);
    report_window(job);
    report_horizon(job);
    report_verdict(METHOD_REPLAY, &job->replay);
    report_verdict(METHOD_RECONCILE, &job->reconcile);
    report_method(job);
}

uint64_t outcome_differences(const struct index_outcome *outcome) {
    const uint64_t *findings = outcome->findings;
    return findings[FINDING_MISSING] + findings[FINDING_STALE] + findings[FINDING_WRONG] + findings[FINDING_UNVERIFIED];
}

void report_findings(const struct index_outcome *outcome) {
    struct buffer counts = {};
    for (enum finding finding = FINDING_RIGHT; finding < FINDING_TOO_RECENT; finding++)
        buffer_printf(&counts, "%s%s %s", counts.size ? ", " : "", show_count(outcome->findings[finding]).text,
                      finding_name(finding));
    report_field(outcome_differences(outcome) ? STYLE_BAD : STYLE_GOOD, "index rows", "%s", buffer_text(&counts));
    buffer_free(&counts);
    if (outcome->findings[FINDING_TOO_RECENT])
        report_field(STYLE_WARNING, "not judged",
                     "%s more were written too near the horizon, or after it. If the sources are known to be complete "
                     "up to a later time, give --until.",
                     show_count(outcome->findings[FINDING_TOO_RECENT]).text);
}

void report_left_alone(const index_list *indexes) {
    if (!indexes->count || print_verbosity() == VERBOSITY_QUIET)
        return;
    print_line("Left alone:");
    vector_each (each, indexes) {
        const struct index_info *index = *each;
        bool broken = index_state_is_broken(index->state, index->disable_timestamp);
        print_part(STYLE_PLAIN, "  %s on %s: ", index->label, index->parent_label);
        print_part(broken ? STYLE_WARNING : STYLE_PLAIN, "%s%s\n", index_state_name(index->state),
                   broken ? ", needs repair but was not asked for" : "");
        if (!broken && index->state != 'a')
            report_field(STYLE_PLAIN, "", "%s", index_state_advice(index->state, 0));
    }
    print_blank_line();
}

const char *count_indexes(struct invocation *invocation, size_t count) {
    return arena_printf(&invocation->arena, "%zu %s", count, count == 1 ? "index" : "indexes");
}

static void record_state(const struct index_info *index) {
    metric_add("index_broken", "Whether the catalog says that the index needs repair.",
               index_state_is_broken(index->state, index->disable_timestamp), "index", index->label, nullptr);
    metric_add("index_failure_timestamp_seconds", "When the index's first write failed, or 0.",
               (double)index_window_start(index->disable_timestamp, 0) / 1000, "index", index->label, nullptr);
}

static void record_outcome(const struct index_job *job) {
    const struct index_outcome *outcome = &job->outcome;
    const char *label = job->index->label;
    metric_add("data_rows_examined", "Rows of the data table that were examined.", (double)outcome->data_rows, "index",
               label, nullptr);
    metric_add("index_rows_written", "Index rows in the output.", (double)outcome->rows_written, "index", label,
               nullptr);
    metric_add("index_rows_deleted", "Index rows that the output deletes.", (double)outcome->rows_deleted, "index",
               label, nullptr);
    for (int finding = 0; job->method == METHOD_RECONCILE && finding < FINDING_KINDS; finding++)
        metric_add("index_rows", "Index rows that were compared with the data, by finding.",
                   (double)outcome->findings[finding], "index", label, "finding", finding_name((enum finding)finding),
                   nullptr);
}

size_t report_record(struct invocation *invocation, const struct plan *plan, bool has_run) {
    size_t refused = 0;
    json_t *jobs = json_array();
    vector_each (job, &plan->jobs) {
        if (invocation->json)
            json_array_append_new(jobs, index_job_json(job));
        record_state(job->index);
        metric_add("index_refused", "Whether the index was refused.", job->refusal != nullptr, "index",
                   job->index->label, nullptr);
        if (job->refusal) {
            tell_error("%s: refused: %s", job->index->label, job->refusal->message);
            refused++;
        } else if (has_run) {
            record_outcome(job);
        }
    }
    metric_add("indexes", "Indexes that the run took.", (double)plan->jobs.count, nullptr);
    const char *catalog_table = plan->cluster ? cluster_catalog_table(plan->cluster) : nullptr;
    invocation->result = json_pack("{soso}", "catalog_table", json_text(catalog_table), "indexes", jobs);
    return refused;
}

void report_record_left_alone(struct invocation *invocation, const index_list *indexes) {
    json_t *others = json_array();
    vector_each (index, indexes) {
        record_state(*index);
        if (invocation->json)
            json_array_append_new(others, index_job_json(&(struct index_job){
                                              .index = *index,
                                              .maintained = index_state_is_maintained((*index)->state),
                                          }));
    }
    json_object_set_new(invocation->result, "other_indexes", others);
}

static void add_word(struct buffer *line, const char *word) {
    buffer_add_byte(line, ' ');
    buffer_add_shell_word(line, word);
}

void report_next_command(const struct invocation *invocation, const char *command, const name_list *words) {
    struct buffer line = {};
    vector_each (source, &invocation->sources) {
        add_word(&line, source_name(*source));
    }
    vector_each (snapshot, &invocation->cluster_options.snapshots) {
        add_word(&line, "--snapshot");
        add_word(&line, *snapshot);
    }
    if (invocation->cluster_options.until)
        buffer_printf(&line, " --until %s", show_time(invocation->cluster_options.until).text);
    if (invocation->cluster_options.servers_in_utc)
        add_word(&line, "--servers-in-utc");
    if (invocation->cluster_options.java)
        buffer_printf(&line, " --java %d", (int)invocation->cluster_options.java);
    vector_each (word, words) {
        add_word(&line, *word);
    }
    print_line("  rekindle %s%s", command, buffer_text(&line));
    buffer_free(&line);
}

void words_add_option(name_list *words, const char *option, const char *value) {
    *vector_add(words) = option;
    if (value)
        *vector_add(words) = value;
}

void report_load_command(struct invocation *invocation, const char *output, const char *options) {
    struct buffer script = {};
    buffer_add_shell_word(&script, arena_printf(&invocation->arena, "%s%s%sload.sh", output[0] == '-' ? "./" : "",
                                                output, output[strlen(output) - 1] == '/' ? "" : "/"));
    print_line("To load it, on a machine with the hbase and hdfs commands (--dry-run shows the steps):");
    print_line("  %s%s", buffer_text(&script), options);
    buffer_free(&script);
}
