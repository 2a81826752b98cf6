/* How plan, rebuild and verify describe an index and its job. */
#pragma once

#include "cmd/command.h"
#include "cmd/common/print.h"
#include "rebuild/plan/plan.h"

/* One labelled, folded entry under an index's heading. */
PRINTS(3) void report_field(enum style style, const char *label, const char *format, ...);
void report_heading(const struct index_info *index);
void report_state(const struct index_info *index);
void report_window(const struct index_job *job);
void report_horizon(const struct index_job *job);
/* All of the above, both verdicts, and the method or the refusal. */
void report_decision(const struct index_job *job);
void report_findings(const struct index_outcome *outcome);
/* A line each for indexes that no job takes. */
void report_left_alone(const index_list *indexes);

/* Missing, stale, wrong and unverified rows. */
uint64_t outcome_differences(const struct index_outcome *outcome);
/* "1 index", "2 indexes". Lasts as long as the run. */
const char *count_indexes(struct invocation *invocation, size_t count);

/* Records the jobs for --json and --metrics, and tells their refusals on standard error. Returns how many there are. */
size_t report_record(struct invocation *invocation, const struct plan *plan, bool has_run);
/* Adds "other_indexes" to what report_record began. */
void report_record_left_alone(struct invocation *invocation, const index_list *indexes);

/* Prints a command line for this run's sources and state of the cluster, then the words. */
void report_next_command(const struct invocation *invocation, const char *command, const name_list *words);
void words_add_option(name_list *words, const char *option, const char *value);
/* Says how to run an output's load.sh. The options start with a space. */
void report_load_command(struct invocation *invocation, const char *output, const char *options);
