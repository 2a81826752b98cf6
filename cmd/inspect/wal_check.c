#include "cmd/common/print.h"
#include "cmd/common/values.h"
#include "cmd/inspect/coverage.h"
#include "cmd/inspect/findings.h"
#include "cmd/inspect/settings.h"
#include "rebuild/output/manifest.h"

#include <inttypes.h>

static const struct wal_segment *segment_of(const struct wal_survey *survey, const struct wal_span *span) {
    return &survey->chains.items[span->chain].segments.items[span->segment];
}

static uint64_t width_of(const struct wal_gap *gap) {
    return gap->next_seen - gap->last_seen - 1;
}

/* By the segment that follows, then the widest first. */
static int compare_gaps(const void *left, const void *right) {
    const struct wal_gap *a = left, *b = right;
    if (a->after->chain != b->after->chain)
        return COMPARE(a->after->chain, b->after->chain);
    if (a->after->segment != b->after->segment)
        return COMPARE(a->after->segment, b->after->segment);
    return width_of(a) != width_of(b) ? COMPARE(width_of(b), width_of(a)) : strcmp(a->region->name, b->region->name);
}

/* Keeps the widest gap before each segment. What a damaged segment hides is not a second finding. */
static void find_losses(const struct wal_survey *survey, wal_gaps *losses) {
    wal_gaps gaps = {};
    vector_each (region, &survey->regions)
        wal_region_gaps(*region, &gaps);
    vector_sort(&gaps, compare_gaps);
    vector_each (gap, &gaps) {
        const struct wal_segment *after = segment_of(survey, gap->after);
        bool is_known = losses->count && after == segment_of(survey, vector_last(losses)->after);
        bool follows_fault = segment_of(survey, gap->before)->fault || (gap->after->segment && after[-1].fault);
        bool follows_cut = wal_gap_follows_cut(survey, gap) && wal_region_logs_edits(gap->region);
        if (!is_known && !follows_fault && (wal_gap_is_loss(gap) || follows_cut))
            *vector_add(losses) = *gap;
    }
    vector_free(&gaps);
}

static void add_loss(struct findings *findings, const struct wal_survey *survey, const struct wal_gap *gap) {
    const struct wal_segment *after = segment_of(survey, gap->after);
    findings_add(
        findings, CHECK_GAP, after->location,
        "entries are missing between %s and %s: region %s of %s jumps from id %" PRIu64 " (%s) to %" PRIu64 " (%s)",
        segment_of(survey, gap->before)->name, after->name, gap->region->name, gap->region->table, gap->last_seen,
        show_time(gap->before->last_time).text, gap->next_seen, show_time(gap->after->first_time).text);
}

static void judge_segment(struct findings *findings, const struct wal_segment *segment, bool is_newest) {
    if (segment->fault)
        findings_add_fault(findings, segment->location, segment->fault);
    else if (segment->abandoned)
        findings_add(findings, CHECK_DAMAGE, segment->location,
                     "%s is in corrupt/: HBase's recovery gave up on it, so the tables may lack its edits",
                     segment->name);
    else if (segment->torn && segment->size)
        findings_add(findings, CHECK_NOTE, segment->location,
                     "%s ends inside an entry, as after a crash or while being written", segment->name);
    else if (!segment->closed && !is_newest)
        findings_add(findings, CHECK_NOTE, segment->location,
                     "%s has no trailer, though a newer segment exists: its writer failed, or this copy is too early",
                     segment->name);
}

static const char *ending_of(const struct wal_segment *segment) {
    if (segment->fault)
        return "unreadable";
    if (segment->closed)
        return "closed";
    return segment->torn ? "torn" : "open";
}

static json_t *chain_json(const struct wal_chain *chain) {
    json_t *segments = json_array();
    vector_each (segment, &chain->segments) {
        json_array_append_new(segments,
                              json_pack("{so sI sI sI sI ss}", "name", json_text(segment->name), "size", segment->size,
                                        "entries", segment->entries, "start_time", segment_start(segment), "end_time",
                                        segment_end(segment), "ending", ending_of(segment)));
        tell_detail("%s: %s entries, %s to %s, %s", segment->name, show_count(segment->entries).text,
                    show_time(segment_start(segment)).text, show_time(segment_end(segment)).text, ending_of(segment));
    }
    return json_pack("{so so sb so}", "name", json_text(chain->name), "server", json_text(chain->server), "meta",
                     chain->meta, "segments", segments);
}

static void report(struct invocation *invocation, const struct wal_survey *survey) {
    struct findings findings = {};
    json_t *chains = json_array();
    uint64_t segments = 0, entries = 0, size = 0;
    vector_each (chain, &survey->chains) {
        json_array_append_new(chains, chain_json(chain));
        vector_each (segment, &chain->segments) {
            judge_segment(&findings, segment, segment == vector_last(&chain->segments));
            segments++;
            entries += segment->entries;
            size += segment->size;
        }
    }
    wal_gaps losses = {};
    find_losses(survey, &losses);
    vector_each (loss, &losses)
        add_loss(&findings, survey, loss);
    if (!invocation->json && print_verbosity() != VERBOSITY_QUIET)
        print_coverage(survey, &losses);
    vector_free(&losses);
    invocation->result =
        json_pack("{sI sI sI so}", "segments", segments, "entries", entries, "bytes", size, "chains", chains);
    findings_conclude(&findings, invocation,
                      arena_printf(&invocation->arena, "%s segment%s (%s entries, %s)", show_count(segments).text,
                                   segments == 1 ? "" : "s", show_count(entries).text, show_size(size).text));
}

static bool run(struct invocation *invocation, struct error *error) {
    inspect_settle_format(invocation, false);
    struct layout *layout = nullptr;
    const location_list *files = nullptr;
    struct wal_survey *survey = nullptr;
    bool ok = open_sources(invocation, error) && layout_open(&invocation->sources, &layout, error) &&
              layout_wal_segments(layout, &files, error) && (files->count || fail(error, STATUS_USAGE, NO_SEGMENTS)) &&
              wal_survey_open(files, &invocation->resources, &survey, error);
    if (ok) {
        survey->thorough = true;
        ok = wal_survey_finish(survey, error);
    }
    if (ok)
        report(invocation, survey);
    wal_survey_close(survey);
    layout_close(layout);
    return ok;
}

const struct command wal_check_command = {
    .name = "wal check",
    .operands = "SOURCE...",
    .summary = "Find damage and gaps in WALs, and draw the times that they cover",
    .description = "Decodes every entry of every segment, and follows each region's sequence ids from one segment to "
                   "the next. It exits 1 if a segment is damaged or entries are missing.\n\n"
                   "WAL entries carry no checksum, so a changed byte inside a row key or value cannot be found, nor "
                   "can the loss of a server's oldest or newest segments.",
    .examples = {{"See how far back replay can reach", "rekindle wal check /mnt/hbase /srv/wal-archive"},
                 {"List the findings", "rekindle wal check /mnt/hbase --json | jq -r '.findings[].message'"}},
    .groups = {&format_options, &source_options, &resource_options},
    .run = run,
};
