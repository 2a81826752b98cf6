#include "wal/archive/archive.h"
#include "cmd/command.h"
#include "cmd/common/metrics.h"
#include "cmd/common/print.h"
#include "cmd/common/values.h"
#include "rebuild/output/manifest.h"

#include <libgen.h>

enum { OPTION_KEEP = FIRST_LONG_OPTION };

static struct {
    const char *folder;
    int64_t keep_from;
} settings;

static bool take_option(struct invocation *, int key, const char *value, struct error *error) {
    if (key == 'o') {
        settings.folder = value;
        return true;
    }
    int64_t keep;
    if (!parse_duration(value, &keep, error))
        return false;
    settings.keep_from = time_now() - keep;
    return true;
}

static const struct option_group archive_options = {
    "Archive",
    (const struct argp_option[]){
        {"output", 'o', "DIR", 0, "The archive: a new or empty folder, or one from an earlier run", 0},
        {"keep", OPTION_KEEP, "DURATION", 0, "Remove segments that ended longer ago than this; by default all stay", 0},
        {},
    },
    take_option,
};

/* Sources are only read, and an archive inside one would pass for the cluster's own segments. */
static bool check_outside(const char *folder, const char *address, struct arena *arena, struct error *error) {
    char *source = realpath(address, nullptr);
    char *place = nullptr;
    char *path = arena_text(arena, bytes_of(folder));
    while (!(place = realpath(path, nullptr)) && strcmp(path, ".") != 0 && strcmp(path, "/") != 0)
        path = dirname(path);
    bool inside =
        source && place &&
        bytes_start_with(bytes_of(arena_printf(arena, "%s/", place)), bytes_of(arena_printf(arena, "%s/", source)));
    free(source);
    free(place);
    return !inside || fail(error, STATUS_USAGE, "%s lies inside the source; choose a folder outside it", folder);
}

struct totals {
    uint64_t events[ARCHIVE_UNREADABLE + 1];
    uint64_t size, stored_size;
};

static json_t *tell_event(const struct archive_event *event) {
    static const char *const kinds[] = {
        [ARCHIVE_COPIED] = "copied",   [ARCHIVE_PRUNED] = "pruned",       [ARCHIVE_LOST] = "lost",
        [ARCHIVE_DAMAGED] = "damaged", [ARCHIVE_UNDECODED] = "undecoded", [ARCHIVE_UNREADABLE] = "unreadable",
    };
    if (!event->message)
        tell_detail("%s %s", kinds[event->kind], event->segment);
    else if (event->kind == ARCHIVE_UNDECODED)
        tell_warning("%s", event->message);
    else
        tell_error("%s", event->message);
    return json_pack("{ss so so*}", "kind", kinds[event->kind], "segment", json_text(event->segment), "message",
                     event->message ? json_text(event->message) : nullptr);
}

static void report_run(struct invocation *invocation, const struct archive_report *report) {
    struct totals totals = {};
    json_t *events = json_array();
    vector_each (event, &report->events) {
        totals.events[event->kind]++;
        totals.size += event->size;
        totals.stored_size += event->stored_size;
        json_array_append_new(events, tell_event(event));
    }
    uint64_t copied = totals.events[ARCHIVE_COPIED];
    uint64_t pruned = totals.events[ARCHIVE_PRUNED];
    uint64_t lost = totals.events[ARCHIVE_LOST];
    if (lost)
        tell_error("replay cannot cross this loss; run archive more often than hbase.master.logcleaner.ttl");
    if (totals.events[ARCHIVE_UNREADABLE])
        invocation->status = STATUS_IO;
    else if (lost || totals.events[ARCHIVE_DAMAGED])
        invocation->status = STATUS_DIFFERENT;

    invocation->result =
        json_pack("{sI sI sI sI sI sI so}", "segments", report->segments, "copied", copied, "bytes", totals.size,
                  "stored_bytes", totals.stored_size, "pruned", pruned, "lost", lost, "events", events);
    metric_add("archive_segments", "Segments in the archive", (double)report->segments, nullptr);
    metric_add("archive_copied_bytes", "Bytes copied by this run, before compression", (double)totals.size, nullptr);
    metric_add("archive_losses", "Losses that this run found", (double)lost, nullptr);
    if (!invocation->json && print_verbosity() != VERBOSITY_QUIET)
        print_line("Segments copied: %s (%s, stored as %s). Pruned: %s. Now in the archive: %s.",
                   show_count(copied).text, show_size(totals.size).text, show_size(totals.stored_size).text,
                   show_count(pruned).text, show_count(report->segments).text);
}

static bool run(struct invocation *invocation, struct error *error) {
    if (!settings.folder || !*settings.folder)
        return fail(error, STATUS_USAGE, "name the archive's folder with -o DIR");
    struct layout *layout = nullptr;
    const location_list *segments = nullptr;
    struct archive_report report = {};
    bool ok = check_outside(settings.folder, invocation->operands.items[0], &invocation->arena, error) &&
              open_sources(invocation, error) && layout_open(&invocation->sources, &layout, error) &&
              layout_wal_segments(layout, &segments, error) &&
              archive_update(segments, settings.folder, settings.keep_from, &invocation->resources, &report, error);
    if (ok && !segments->count)
        tell_warning("%s holds no WAL segments; if hbase.wal.dir is set, give that folder",
                     source_name(invocation->sources.items[0]));
    if (ok)
        report_run(invocation, &report);
    archive_report_free(&report);
    layout_close(layout);
    return ok;
}

const struct command archive_command = {
    .name = "archive",
    .operands = "SOURCE",
    .summary = "Keep compressed copies of WAL segments before HBase deletes them",
    .description = "Copies new and grown segments into DIR, each as a checksummed file that zstd -d opens, with a "
                   "record of its tables, times and sequence ids. DIR is itself a SOURCE: give it beside the root "
                   "directory, and replay can reach back as far as the archive does.\n\n"
                   "Run it from cron more often than hbase.master.logcleaner.ttl, which is ten minutes by default. It "
                   "is safe to kill. It exits 1 if segments vanished before it got them or are damaged, and 75 while "
                   "another run has DIR.",
    .examples = {{"Keep a week of WALs",
                  "rekindle archive webhdfs://namenode:9870/hbase -o /srv/wal-archive --keep 7d"},
                 {"Use them in a repair", "rekindle rebuild /mnt/hbase /srv/wal-archive -o repair"}},
    .groups = {&archive_options, &source_options, &resource_options},
    .run = run,
};
