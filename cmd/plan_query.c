#include "cmd/plan_query.h"

#include "cmd/common/planning.h"
#include "cmd/common/values.h"
#include "cmd/report/jobs.h"
#include "formats/base/spelling.h"
#include "rebuild/output/manifest.h"
#include "rebuild/plan/state.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_SIZE = 4096 };
static_assert(2 * HEAD_SIZE <= SOURCE_MOST_BEGUN, "reading the head can overshoot by one read");

static bool read_up_to(int descriptor, const char *path, size_t size, struct buffer *content, struct error *error) {
    for (ssize_t count = 1; count && content->size < size; content->size += (size_t)count) {
        count = TEMP_FAILURE_RETRY(read(descriptor, buffer_room(content, HEAD_SIZE), HEAD_SIZE));
        if (count < 0)
            return fail(error, STATUS_IO, "%s: cannot read at offset %zu: %m", path, content->size);
    }
    return true;
}

/* A path that cannot be opened is left for source_open to explain, and so is the rest of a pipe that is not text. */
static bool read_if_text(struct invocation *invocation, const char *path, struct buffer *content, bool *is_text,
                         struct error *error) {
    bool standard_input = !strcmp(path, "-");
    struct stat status = {};
    *is_text = false;
    if (!standard_input && (stat(path, &status) || !(S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode))))
        return true;
    int descriptor = standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail(error, STATUS_IO, "%s: cannot open: %m", path);
    bool ok = read_up_to(descriptor, path, HEAD_SIZE, content, error);
    bool is_piped = !S_ISREG(status.st_mode);
    *is_text = ok && ((is_piped && !content->size) || saved_query_recognise(buffer_bytes(content)));
    if (*is_text)
        ok = read_up_to(descriptor, path, SAVED_QUERY_MAX_SIZE + 1, content, error);
    if (is_piped && !*is_text)
        invocation->source_options.begun =
            (struct begun_pipe){path, descriptor, arena_copy(&invocation->arena, buffer_bytes(content))};
    else if (!standard_input)
        close(descriptor);
    return ok;
}

static const char *qualified(struct arena *arena, const char *schema, const char *name) {
    return arena_printf(arena, "%s%s%s", schema, *schema ? "." : "", name);
}

static const struct index_info *describe(struct arena *arena, const struct saved_index *saved) {
    static const enum index_kind kinds[] = {
        [SAVED_GLOBAL] = INDEX_GLOBAL, [SAVED_LOCAL] = INDEX_LOCAL, [SAVED_UNCOVERED] = INDEX_UNCOVERED};
    const char *name = qualified(arena, saved->schema, saved->name);
    const char *table = qualified(arena, saved->schema, saved->data_table);
    struct index_info *index = arena_new(arena, struct index_info);
    *index = (struct index_info){
        .tenant = saved->tenant,
        .schema = saved->schema,
        .name = saved->name,
        .parent = saved->data_table,
        .label = *saved->tenant ? arena_printf(arena, "%s@%s", name, saved->tenant) : name,
        .parent_label = table,
        .data_table = table,
        .index_table = saved->type == SAVED_LOCAL ? table : name,
        .kind = kinds[saved->type],
        .state = saved->state,
        .disable_timestamp = saved->disable_timestamp,
    };
    return index;
}

/* Without schemas in the result, only the last part of a name can be compared. */
static bool is_named(const struct index_info *index, const char *typed) {
    char *bare = memory_zeroed(strlen(typed) + 1, 1);
    for (size_t size = 0; *typed; typed++)
        if (*typed != '"')
            bare[size++] = *typed;
    const char *dot = strchr(bare, '.');
    bool same_schema = dot && (!*index->schema || (strlen(index->schema) == (size_t)(dot - bare) &&
                                                   !strncasecmp(index->schema, bare, (size_t)(dot - bare))));
    bool named = !strcasecmp(bare, index->label) || !strcasecmp(bare, index->name) ||
                 (same_schema && !strcasecmp(dot + 1, index->name));
    free(bare);
    return named;
}

static bool check_names(const index_list *indexes, struct error *error) {
    vector_each (typed, &requested_plan.indexes) {
        const char *dot = strchr(*typed, '.');
        struct suggestion suggestion = {.typed = dot ? dot + 1 : *typed};
        bool found = false;
        vector_each (index, indexes) {
            found |= is_named(*index, *typed);
            suggestion_offer(&suggestion, (*index)->name);
        }
        if (!found && suggestion.best)
            return fail(error, STATUS_USAGE, "the result has no index %s; did you mean %s?", *typed, suggestion.best);
        if (!found)
            return fail(error, STATUS_USAGE, "the result has no index %s", *typed);
    }
    return true;
}

static bool is_wanted(const struct index_info *index) {
    vector_each (typed, &requested_plan.indexes) {
        if (is_named(index, *typed))
            return true;
    }
    return !requested_plan.indexes.count && index_state_is_broken(index->state, index->disable_timestamp);
}

static struct index_job job_for(const struct invocation *invocation, const struct index_info *index) {
    int64_t start = requested_plan.since;
    return (struct index_job){
        .index = index,
        .reason = "only the files can prove a method right",
        .window_start = start ? start : index_window_start(index->disable_timestamp, requested_plan.overlap),
        .window_end = invocation->cluster_options.until,
        .maintained = index_state_is_maintained(index->state),
    };
}

static void print_job(const struct index_job *job) {
    const struct index_info *index = job->index;
    report_heading(index);
    report_state(index);
    report_window(job);
    if (index->kind == INDEX_LOCAL)
        report_field(STYLE_PLAIN, "copy", "the table %s, which holds the index too", index->data_table);
    else
        report_field(STYLE_PLAIN, "copy", "the table %s, and for reconcile the table %s", index->data_table,
                     index->index_table);
    print_blank_line();
}

static void print_copy_advice(int64_t earliest) {
    print_line("Copy these from HBase's root directory, in this order, or give rekindle its webhdfs:// address:");
    report_field(STYLE_PLAIN, "catalog", "data/default/SYSTEM.CATALOG, or data/SYSTEM/CATALOG with namespace mapping");
    report_field(STYLE_PLAIN, "tables",
                 "each one named above, as data/default/SCHEMA.NAME or data/SCHEMA/NAME, and its folder under "
                 "archive/. A view stands for its base table, whose view indexes are in the _IDX_ table.");
    report_field(STYLE_PLAIN, "WALs", "all of WALs/, which holds the edits that are not yet flushed");
    if (earliest)
        report_field(STYLE_WARNING, "old WALs",
                     "for replay, those of oldWALs/ last written at or after %s. By default HBase deletes them after "
                     "ten minutes, so run 'rekindle archive' now.",
                     show_time(earliest).text);
    print_line("Then:");
    print_line("  rekindle plan COPY");
}

static void report(struct invocation *invocation, const struct plan *plan, const index_list *left) {
    int64_t earliest = 0;
    vector_each (job, &plan->jobs) {
        if (job->window_start && (!earliest || job->window_start < earliest))
            earliest = job->window_start;
    }
    (void)report_record(invocation, plan, false);
    report_record_left_alone(invocation, left);
    json_object_set_new(invocation->result, "copy_wals_since", earliest ? json_integer(earliest) : json_null());
    if (invocation->json)
        return;
    report_left_alone(left);
    vector_each (job, &plan->jobs) {
        print_job(job);
    }
    if (print_verbosity() == VERBOSITY_QUIET)
        return;
    if (plan->jobs.count)
        print_copy_advice(earliest);
    else
        print_line("%s", left->count ? "No index is marked as broken." : "The result lists no index.");
}

static int compare_indexes(const void *left, const void *right) {
    const struct index_info *a = *(const struct index_info *const *)left;
    const struct index_info *b = *(const struct index_info *const *)right;
    int order = strcmp(a->label, b->label);
    return order ? order : strcmp(a->parent_label, b->parent_label);
}

/* Indexes of different schemas or tenants may look alike here, and labels must be unique. */
static void number_namesakes(struct arena *arena, const index_list *sorted) {
    const char *previous = nullptr;
    size_t count = 0;
    vector_each (each, sorted) {
        struct index_info *index = (struct index_info *)*each;
        count = previous && !strcmp(previous, index->label) ? count + 1 : 1;
        previous = index->label;
        if (count > 1)
            index->label = arena_printf(arena, "%s (%zu)", index->label, count);
    }
}

static bool plan_query(struct invocation *invocation, const struct saved_query *query, struct error *error) {
    index_list all = {};
    index_list left = {};
    struct plan plan = {};
    vector_each (saved, &query->indexes) {
        *vector_add(&all) = describe(&invocation->arena, saved);
    }
    vector_sort(&all, compare_indexes);
    number_namesakes(&invocation->arena, &all);
    vector_each (index, &all) {
        if (is_wanted(*index))
            *vector_add(&plan.jobs) = job_for(invocation, *index);
        else
            *vector_add(&left) = *index;
    }
    bool ok = check_names(&all, error);
    if (ok)
        report(invocation, &plan, &left);
    vector_free(&all);
    vector_free(&left);
    vector_free(&plan.jobs);
    return ok;
}

bool plan_from_saved_query(struct invocation *invocation, bool *was_query, struct error *error) {
    const char *path = invocation->operands.items[0];
    struct buffer content = {};
    struct saved_query query = {};
    *was_query = false;
    bool ok = invocation->operands.count > 1 || read_if_text(invocation, path, &content, was_query, error);
    if (ok && *was_query)
        ok = saved_query_parse(path, buffer_bytes(&content), &query, error) && plan_query(invocation, &query, error);
    saved_query_free(&query);
    buffer_free(&content);
    return ok;
}
