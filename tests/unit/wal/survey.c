#include "tests/unit/wal/segments.h"
#include "wal/name.h"

#include <inttypes.h>

struct surveyed {
    struct source *source;
    struct wal_survey *survey;
};

static struct surveyed open_survey(const char *folder, uint64_t stretch_size) {
    struct surveyed opened = {.source = open_source(folder)};
    struct layout *layout;
    const location_list *files;
    struct error error;
    source_list sources = {&opened.source, 1, 1};
    assert_ok(layout_open(&sources, &layout, &error) && layout_wal_segments(layout, &files, &error));
    assert_ok(wal_survey_open(files, test_resources(), &opened.survey, &error));
    layout_close(layout);
    if (stretch_size)
        opened.survey->stretch_size = stretch_size;
    return opened;
}

static void close_survey(struct surveyed surveyed) {
    wal_survey_close(surveyed.survey);
    source_close(surveyed.source);
}

static bool extend_to(struct wal_survey *survey, int64_t time, struct error *error) {
    for (int meta = 0; meta < 2; meta++)
        for (bool extended = true; extended;)
            if (!wal_survey_extend(survey, meta, time, &extended, error))
                return false;
    return true;
}

/* All that must not depend on where the stretches were cut. */
static const char *summary_of(const char *folder, uint64_t stretch_size) {
    struct surveyed surveyed = open_survey(folder, stretch_size);
    struct error error;
    assert_ok(extend_to(surveyed.survey, 0, &error));
    struct buffer text = {};
    vector_each (chain, &surveyed.survey->chains) {
        cr_assert(chain->exhausted);
        buffer_printf(&text, "%s from %" PRId64 " to %" PRId64 ":", chain->name, chain->surveyed_from, chain->end_time);
        vector_each (segment, &chain->segments)
            buffer_printf(&text, " %" PRIu64 "%s%s%s", segment->entries, segment->closed ? " closed" : "",
                          segment->torn ? " torn" : "", segment->abandoned ? " abandoned" : "");
        buffer_printf(&text, "\n");
    }
    vector_each (region, &surveyed.survey->regions) {
        struct wal_span sum = {};
        vector_each (span, &(*region)->spans) {
            sum.entries += span->entries;
            sum.edits += span->edits;
            sum.edit_bytes += span->edit_bytes;
            sum.max_timestamp = MAX(sum.max_timestamp, span->max_timestamp);
            sum.last_edit_sequence = MAX(sum.last_edit_sequence, span->last_edit_sequence);
            sum.index_records |= span->index_records;
        }
        buffer_printf(
            &text, "%s %s: %" PRIu64 " entries, %" PRIu64 " edits to %" PRIu64 ", %" PRIu64 " bytes, %" PRId64 ", %d;",
            (*region)->table, (*region)->name, sum.entries, sum.edits, sum.last_edit_sequence, sum.edit_bytes,
            sum.max_timestamp, sum.index_records);
        vector_each (marker, &(*region)->markers) {
            buffer_printf(&text, " %s@%" PRIu64 "/%" PRIu64, marker_kind_name(marker->kind), marker->sequence,
                          marker->named_sequence);
            vector_each (file, &marker->files)
                buffer_printf(&text, "%c%s", file->removed ? '-' : '+', file->name);
        }
        wal_gaps gaps = {};
        wal_region_gaps(*region, &gaps);
        vector_each (gap, &gaps)
            buffer_printf(&text, " %s %" PRIu64 "..%" PRIu64, wal_gap_is_loss(gap) ? "loss" : "gap", gap->last_seen,
                          gap->next_seen);
        buffer_printf(&text, "\n");
        vector_free(&gaps);
    }
    const char *summary = text_of("%s", buffer_text(&text));
    buffer_free(&text);
    close_survey(surveyed);
    return summary;
}

Test(wal_survey, names_give_server_chain_and_time) {
    static const struct {
        const char *path, *chain;
        bool meta;
    } cases[] = {
        {"WALs/h.x,1,2-splitting/h.x%2C1%2C2.77", "h.x,1,2", false},
        {"h.x%2c1%2c2.77.zst", "h.x,1,2", false},
        {"h.x,1,2.default.77.gz", "h.x,1,2.default", false},
        {"h.x%2C1%2C2.null0.77", "h.x,1,2.null0", false},
        {"h.x%2C1%2C2.h.x%2C1%2C2.regiongroup-1.77", "h.x,1,2.h.x,1,2.regiongroup-1", false},
        {"h.x%2C1%2C2-5-peer.77.syncrep", "h.x,1,2-5-peer", false},
        {"h.x%2C1%2C2.meta.77.meta", "h.x,1,2.meta", true},
        {"h.x%2C1%2C2..meta.77.meta", "h.x,1,2..meta", true},
    };
    struct arena arena = {};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct wal_name name = wal_name_parse(cases[i].path, &arena);
        cr_assert_str_eq(name.server, "h.x,1,2");
        cr_assert_str_eq(name.chain, cases[i].chain);
        cr_assert(name.create_time == 77 && name.meta == cases[i].meta);
    }
    cr_assert_null(wal_name_parse("recovered.edits/0000000000000000012", &arena).chain);
    cr_assert_null(wal_name_parse("notes%2Cold.12", &arena).chain);
    arena_free(&arena);
}

Test(wal_survey, real_segments_give_one_answer_wherever_they_are_cut) {
    static const char *const cases[] = {"topology", "legacy-failure", "history"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *root = text_of("%s/root", unpack_case(cases[i]));
        const char *whole = summary_of(root, 0);
        assert_contains(whole, "hbase:meta 1588230740");
        assert_lacks(whole, " loss ");
        for (uint64_t size = 300; size < 100000; size *= 7)
            cr_assert_str_eq(summary_of(root, size), whole);
    }
}

Test(wal_survey, a_lost_segment_is_a_gap) {
    assert_contains(summary_of(text_of("%s/root", unpack_case("first-gap")), 0), " loss ");
}

Test(wal_survey, entries_inside_values_never_count) {
    struct random random = {1};
    for (int round = 0; round < 60; round++) {
        struct buffer segment = begin_segment(true);
        for (uint64_t sequence = 1; sequence <= 40; sequence++) {
            struct buffer value = {};
            add_run(&value, 9, 1, random_below(&random, 3) ? 0 : random_below(&random, 30));
            value.size -= value.size && round % 2 ? random_below(&random, 50) : 0;
            add_entry(&segment, (struct made_entry){0, 100 + sequence, .value = buffer_bytes(&value)});
            buffer_free(&value);
        }
        segment.size -= round % 3 == 0;
        const char *folder = scratch_folder();
        save_segment(&segment, round % 3 == 1, text_of("%s/%s.1", folder, SERVER));
        const char *whole = summary_of(folder, 0);
        assert_contains(whole, round % 3 ? " 40 entries" : " 39 torn");
        assert_lacks(whole, made_region(9));
        cr_assert_str_eq(summary_of(folder, 20 + random_below(&random, 2000)), whole);
    }
}

Test(wal_survey, reads_little_more_than_is_needed_and_misses_nothing) {
    const char *folder = scratch_folder();
    write_file(text_of("%s/%s.1", folder, SERVER), BYTES("damaged, but too old to matter"));
    save_run(folder, 10, 20000, true);
    save_run(folder, 20001, 21000, false);
    struct surveyed surveyed = open_survey(folder, 8192);
    struct error error;
    for (uint64_t needed = 3000; needed < 16000; needed += 4000) {
        assert_ok(extend_to(surveyed.survey, EPOCH + 21000 - (int64_t)needed, &error));
        const struct wal_chain *chain = &surveyed.survey->chains.items[0];
        const struct wal_region *region = wal_survey_region(surveyed.survey, made_region(0));
        uint64_t next = region->spans.items[0].first_sequence;
        cr_assert(21000 - next > needed && 21000 - next < needed * 6 / 5);
        cr_assert(chain->surveyed_from == EPOCH + (int64_t)next && chain->end_time == EPOCH + 21000 &&
                  !chain->exhausted);
        vector_each (span, &region->spans) {
            cr_assert_eq(span->first_sequence, next);
            next += span->entries;
        }
        cr_assert_eq(next, 21001);
    }
    cr_assert_null(wal_survey_region(surveyed.survey, made_region(1)));
    cr_assert_not(extend_to(surveyed.survey, 0, &error));
    assert_contains(error.message, SERVER ".1: not a WAL");
    close_survey(surveyed);
}

Test(wal_survey, damage_is_found_at_its_offset_wherever_the_cuts_are) {
    struct buffer segment = begin_segment(true);
    add_run(&segment, 0, 1, 300);
    size_t offset = segment.size;
    add_run(&segment, 0, 301, 400);
    segment.data[offset + 1] ^= 1;
    const char *folder = scratch_folder();
    save_segment(&segment, true, text_of("%s/%s.1", folder, SERVER));
    for (uint64_t size = 50; size < 60000; size += size / 3) {
        struct surveyed surveyed = open_survey(folder, size);
        struct error error;
        cr_assert_not(extend_to(surveyed.survey, EPOCH + 290, &error));
        assert_contains(error.message, text_of("offset %zu is damaged", offset));
        close_survey(surveyed);
    }
}

Test(wal_survey, copies_count_once_and_the_longest_wins) {
    const char *folder = scratch_folder();
    save_run(text_of("%s/WALs/s-splitting", folder), 1, 5, false);
    save_run(text_of("%s/oldWALs", folder), 1, 9, true);
    save_run(text_of("%s/backup", folder), 1, 7, false);
    save_run(text_of("%s/corrupt", folder), 10, 11, false);
    const char *summary = summary_of(folder, 0);
    assert_contains(summary, ": 9 closed 2 abandoned\n");
    assert_contains(summary, " 11 entries");
}

Test(wal_survey, duplicates_and_heartbeats_make_no_gaps) {
    const char *folder = scratch_folder();
    for (uint64_t i = 0; i < 3; i++) {
        static const uint64_t runs[][2] = {{1, 100}, {60, 70}, {101, 120}};
        struct buffer segment = begin_segment(true);
        add_run(&segment, 0, runs[i][0], runs[i][1]);
        add_entry(&segment, (struct made_entry){5, 1 + 100 * i, .marker = "HBASE::REPLICATION_MARKER"});
        save_segment(&segment, true, text_of("%s/%s.%" PRIu64, folder, SERVER, i));
    }
    const char *summary = summary_of(folder, 0);
    assert_contains(summary, ", 0;\n");
    assert_lacks(summary, made_region(5));
}

Test(wal_survey, a_stay_on_another_server_is_a_gap_without_that_servers_segment) {
    const char *folder = scratch_folder();
    struct buffer segment = begin_segment(true);
    add_run(&segment, 0, 1, 10);
    add_entry(&segment, (struct made_entry){0, 51, OPENING});
    add_run(&segment, 0, 52, 60);
    save_segment(&segment, false, text_of("%s/%s.1", folder, SERVER));
    assert_contains(summary_of(folder, 0), "open@51/0 loss 10..51\n");
    segment = begin_segment(true);
    add_run(&segment, 0, 11, 50);
    save_segment(&segment, false, text_of("%s/%s.1", folder, OTHER_SERVER));
    assert_contains(summary_of(folder, 0), "open@51/0\n");
}

Test(wal_survey, a_region_cannot_belong_to_two_tables) {
    const char *folder = scratch_folder();
    save_run(folder, 1, 3, true);
    struct buffer segment = begin_segment(true);
    add_entry(&segment, (struct made_entry){0, 4, .table = "U"});
    save_segment(&segment, true, text_of("%s/%s.1", folder, OTHER_SERVER));
    struct surveyed surveyed = open_survey(folder, 0);
    struct error error;
    cr_assert_not(wal_survey_finish(surveyed.survey, &error));
    assert_contains(error.message, "table U here");
    close_survey(surveyed);
}

Test(wal_survey, an_archives_records_say_what_its_segments_do) {
    static const char *const cases[] = {"topology", "legacy-failure", "history"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *root = text_of("%s/root", unpack_case(cases[i]));
        const char *archive = scratch_path("archive");
        struct run run = run_rekindle("archive", root, "-o", archive);
        assert_status(run, 0);
        const char *expected = summary_of(root, 0);
        /* Only a survey that expands nothing can pass these. */
        const char *spoiled = scratch_path("spoiled");
        run = run_shell("cp -r %s %s && cd %s && for f in *.zst; do printf '\\1\\2\\3\\4' | "
                        "dd of=\"$f\" bs=1 seek=$(($(stat -c %%s \"$f\") - 4)) conv=notrunc; done",
                        archive, spoiled, spoiled);
        assert_status(run, 0);
        cr_assert_str_eq(summary_of(spoiled, 0), expected);
        run = run_rekindle("wal", "check", spoiled);
        assert_status(run, 1);

        run = run_shell("for f in %s/.rekindle/*.record; do printf XXXX | dd of=\"$f\" bs=1 seek=40 conv=notrunc; done",
                        archive);
        assert_status(run, 0);
        cr_assert_str_eq(summary_of(archive, 0), expected);
    }
}
