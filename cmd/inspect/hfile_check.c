#include "cmd/common/print.h"
#include "cmd/common/values.h"
#include "cmd/inspect/findings.h"
#include "cmd/inspect/hfile_list.h"
#include "cmd/inspect/settings.h"
#include "formats/hfile/inspect.h"

/* Larger files are checked one at a time on all threads, and the others side by side. */
enum { LARGE_FILE = 8 << 20 };

struct outcome {
    uint64_t size;
    struct hfile_tally tally;
    struct error *fault;
};

struct check {
    const struct resources *resources;
    hfile_list files;
    struct outcome *outcomes;
};

static bool measure(void *context, size_t number, unsigned, struct error *error) {
    struct check *check = context;
    struct location location = check->files.items[number].location;
    struct source_file *file;
    if (!source_file_open(location.source, location.path, &file, error))
        return error->status != STATUS_IO; /* its check reports it */
    check->outcomes[number].size = source_file_size(file);
    source_file_close(file);
    return true;
}

static bool check_file(struct check *check, size_t number, unsigned threads, struct error *error) {
    struct location location = check->files.items[number].location;
    struct outcome *outcome = &check->outcomes[number];
    struct resources share = *check->resources;
    share.threads = threads;
    struct hfile *file;
    bool ok = hfile_open(location.source, location.path, &file, error);
    if (ok) {
        ok = hfile_check(file, &share, &outcome->tally, error);
        hfile_close(file);
    }
    if (ok || error->status == STATUS_IO)
        return ok;
    outcome->fault = memory_new(struct error);
    *outcome->fault = *error;
    return true;
}

static bool check_if_small(void *context, size_t number, unsigned, struct error *error) {
    struct check *check = context;
    return check->outcomes[number].size >= LARGE_FILE || check_file(check, number, 1, error);
}

static bool check_all(struct check *check, struct error *error) {
    unsigned threads = check->resources->threads;
    size_t count = check->files.count;
    if (!parallel_for(threads, count, measure, check, error))
        return false;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += check->outcomes[i].size;
    progress_begin(check->resources, "checking HFiles", total);
    bool ok = parallel_for(threads, count, check_if_small, check, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = check->outcomes[i].size < LARGE_FILE || check_file(check, i, threads, error);
    return ok;
}

static void report(struct invocation *invocation, const struct check *check) {
    struct findings findings = {};
    uint64_t size = 0, cells = 0;
    size_t count = check->files.count;
    for (size_t i = 0; i < count; i++) {
        const struct outcome *outcome = &check->outcomes[i];
        size += outcome->size;
        if (outcome->fault) {
            findings_add_fault(&findings, check->files.items[i].location, outcome->fault);
            continue;
        }
        cells += outcome->tally.cells;
        tell_detail("%s: %s rows, %s cells, %s", check->files.items[i].name, show_count(outcome->tally.rows).text,
                    show_count(outcome->tally.cells).text, show_size(outcome->size).text);
    }
    invocation->result = json_pack("{sI sI sI}", "files", count, "cells", cells, "bytes", size);
    findings_conclude(&findings, invocation,
                      arena_printf(&invocation->arena, "%s HFile%s (%s cells, %s)", show_count(count).text,
                                   count == 1 ? "" : "s", show_count(cells).text, show_size(size).text));
}

static bool run(struct invocation *invocation, struct error *error) {
    inspect_settle_format(invocation, false);
    struct layout *layout = nullptr;
    struct check check = {.resources = &invocation->resources};
    bool ok = open_sources(invocation, error) && layout_open(&invocation->sources, &layout, error) &&
              list_hfiles(layout, &invocation->arena, &check.files, error) &&
              (check.files.count || fail(error, STATUS_USAGE, "no HFile belongs to that table or region"));
    check.outcomes = memory_zeroed(check.files.count + 1, sizeof *check.outcomes);
    ok = ok && check_all(&check, error);
    if (ok)
        report(invocation, &check);
    for (size_t i = 0; i < check.files.count; i++)
        free(check.outcomes[i].fault);
    free(check.outcomes);
    vector_free(&check.files);
    layout_close(layout);
    return ok;
}

const struct command hfile_check_command = {
    .name = "hfile check",
    .operands = "SOURCE...",
    .summary = "Find damage in HFiles",
    .description = "Verifies every block's checksums, the order of cells, the block index and the metadata of each "
                   "file. It exits 1 if a file is damaged, and names the first damage in each.",
    .examples = {{"Check one table's files", "rekindle hfile check /mnt/hbase --table SHOP.ORDERS"},
                 {"Check a repair before loading it", "rekindle hfile check repair"}},
    .groups = {&format_options, &place_options, &source_options, &resource_options},
    .run = run,
};
