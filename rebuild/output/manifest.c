#include "rebuild/output/manifest.h"

#include "formats/base/clock.h"
#include "formats/base/disk.h"
#include "rebuild/plan/state.h"
#include "rebuild/playbook/playbook.h"

#include <nettle/base16.h>

json_t *json_text(const char *text) {
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    if (string)
        return string;
    struct buffer escaped = {};
    buffer_add_escaped(&escaped, bytes_of(text));
    string = memory_checked(json_string(buffer_text(&escaped)));
    buffer_free(&escaped);
    return string;
}

static void set(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value))
        memory_exhausted();
}

static void append(json_t *object, const char *key, json_t *value) {
    if (json_array_append_new(json_object_get(object, key), value))
        memory_exhausted();
}

static json_t *json_count(uint64_t count) {
    return json_integer((json_int_t)count);
}

static json_t *json_time(int64_t time) {
    return time ? json_integer(time) : json_null();
}

static json_t *verdict_json(const struct method_verdict *verdict) {
    if (!verdict->considered)
        return json_null();
    return json_pack("{s:b, s:o, s:o}", "proven", verdict->proven, "cost_bytes",
                     verdict->proven ? json_count(verdict->cost) : json_null(), "reason", json_text(verdict->reason));
}

static void describe_index(json_t *object, const struct index_info *index) {
    static const char *const kinds[] = {"global", "local", "uncovered", "column-groups"};
    set(object, "label", json_text(index->label));
    set(object, "tenant", json_text(index->tenant));
    set(object, "schema", json_text(index->schema));
    set(object, "name", json_text(index->name));
    set(object, "parent", json_text(index->parent));
    set(object, "kind", json_string(kinds[index->kind]));
    set(object, "on_view", json_boolean(index->on_view));
    set(object, "data_table", json_text(index->data_table));
    set(object, "index_table", json_text(index->index_table));
    set(object, "state", json_text(index->state ? (char[]){index->state, '\0'} : nullptr));
    set(object, "state_name", json_text(index->state ? index_state_name(index->state) : nullptr));
    set(object, "state_time", json_time(index->state_time));
    set(object, "disable_timestamp", json_integer(index->disable_timestamp));
    set(object, "sequence_number", json_integer(index->sequence_number));
    set(object, "parent_sequence_number", json_integer(index->parent_sequence_number));
    set(object, "cache_ms", json_integer(index->cache_ms));
}

static void describe_outcome(json_t *object, const struct index_job *job) {
    const struct index_outcome *outcome = &job->outcome;
    set(object, "data_rows", json_count(outcome->data_rows));
    set(object, "rows_written", json_count(outcome->rows_written));
    set(object, "rows_deleted", json_count(outcome->rows_deleted));
    set(object, "rows_unjudged", json_count(outcome->rows_unjudged));
    json_t *findings = job->method == METHOD_RECONCILE ? json_object() : json_null();
    for (enum finding finding = 0; job->method == METHOD_RECONCILE && finding <= FINDING_TOO_RECENT; finding++)
        set(findings, finding_name(finding), json_count(outcome->findings[finding]));
    set(object, "findings", findings);
    set(object, "samples", json_array());
    vector_each (sample, &outcome->samples) {
        append(object, "samples",
               json_pack("{s:s, s:o, s:o}", "finding", finding_name(sample->finding), "key", json_text(sample->key),
                         "detail", json_text(sample->detail)));
    }
    set(object, "statistics", json_text(outcome->statistics));
    set(object, "split_points", json_array());
    for (const char *const *point = outcome->split_points; point && *point; point++)
        append(object, "split_points", json_text(*point));
}

json_t *index_job_json(const struct index_job *job) {
    json_t *object = json_object();
    describe_index(object, job->index);
    set(object, "maintained", json_boolean(job->maintained));
    set(object, "neighbour", json_boolean(job->neighbour));
    set(object, "method", json_text(job->method == METHOD_DEFAULT ? nullptr : method_name(job->method)));
    set(object, "reason", json_text(job->reason));
    set(object, "replay", verdict_json(&job->replay));
    set(object, "reconcile", verdict_json(&job->reconcile));
    set(object, "window_start", json_time(job->window_start));
    set(object, "window_end", json_time(job->window_end));
    set(object, "horizon", json_time(job->horizon));
    set(object, "refusal",
        job->refusal
            ? json_pack("{s:i, s:o}", "status", job->refusal->status, "message", json_text(job->refusal->message))
            : json_null());
    describe_outcome(object, job);
    return object;
}

json_t *manifest_new(const char *command, const struct cluster *cluster) {
    json_t *manifest = memory_checked(
        json_pack("{s:s, s:i, s:s, s:I, s:o, s:[], s:[], s:[], s:[], s:[]}", "format", MANIFEST_FORMAT, "version",
                  MANIFEST_VERSION, "command", command, "created", (json_int_t)time_now(), "catalog_table",
                  json_text(cluster_catalog_table(cluster)), "inputs", "indexes", "tables", "statistics", "files"));
    vector_each (source, cluster_sources(cluster))
        append(manifest, "inputs", json_pack("{s:o}", "source", json_text(source_name(*source))));
    return manifest;
}

static json_t *copy_json(const struct copy_report *copy) {
    json_t *object = memory_checked(
        json_pack("{s:o, s:b, s:I, s:I, s:I, s:I, s:[]}", "source", json_text(copy->name), "listed_the_files",
                  copy->is_authority, "requests", (json_int_t)copy->requests, "answers", (json_int_t)copy->answers,
                  "failures", (json_int_t)copy->failures, "bytes", (json_int_t)copy->bytes, "stood_in_for"));
    vector_each (path, &copy->files)
        append(object, "stood_in_for", json_text(*path));
    return object;
}

void manifest_add_traffic(json_t *manifest, const struct cluster *cluster) {
    const source_list *sources = cluster_sources(cluster);
    struct arena arena = {};
    for (size_t i = 0; i < sources->count; i++) {
        json_t *input = json_array_get(json_object_get(manifest, "inputs"), i);
        set(input, "fetched_bytes", json_integer((json_int_t)source_fetched_bytes(sources->items[i])));
        set(input, "copies", json_array());
        struct copy_report copy;
        for (size_t number = 0; source_report_copy(sources->items[i], number, &arena, &copy); number++)
            append(input, "copies", copy_json(&copy));
    }
    arena_free(&arena);
}

void manifest_add_table(json_t *manifest, const char *name, const struct table *table, bool must_be_empty) {
    json_t *object = memory_checked(
        json_pack("{s:o, s:[], s:b}", "name", json_text(name), "regions", "must_be_empty", must_be_empty));
    struct buffer hex = {};
    int64_t newest_region = 0;
    for (size_t i = 0; table && i < table_region_count(table); i++) {
        struct bytes start = table_region(table, i)->range.from;
        newest_region = MAX(newest_region, table_region(table, i)->id);
        hex.size = 0;
        base16_encode_update((char *)buffer_extend(&hex, BASE16_ENCODE_LENGTH(start.size)), start.size, start.data);
        append(object, "regions", json_string(buffer_text(&hex)));
    }
    buffer_free(&hex);
    set(object, "newest_region", json_time(newest_region));
    append(manifest, "tables", object);
}

void manifest_add_files(json_t *manifest, const output_files *files) {
    vector_each (file, files) {
        append(manifest, "files",
               json_pack("{s:o, s:o, s:o, s:o}", "path", json_text(file->path), "size", json_count(file->size), "cells",
                         json_count(file->cells), "cksum", json_count(file->checksum)));
    }
}

bool manifest_write(const json_t *manifest, const char *folder, struct error *error) {
    char *json = memory_checked(json_dumps(manifest, JSON_INDENT(2)));
    char *text = memory_printf("%s\n", json);
    char *path = memory_printf("%s/manifest.json", folder);
    bool ok = disk_write_whole(path, bytes_of(text), error) && playbook_write(manifest, folder, error);
    free(path);
    free(text);
    free(json);
    return ok;
}
