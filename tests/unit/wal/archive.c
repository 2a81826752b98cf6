#include "tests/unit/wal/segments.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

static const char *root, *live, *old, *archive;

static void make_folders(void) {
    root = scratch_folder();
    live = text_of("%s/WALs/rs1", root);
    old = text_of("%s/oldWALs", root);
    archive = scratch_path("archive");
}

TestSuite(wal_archive, .init = make_folders);

static const json_t *update_keeping(const char *keep, int status) {
    struct run run = run_rekindle("archive", root, "-o", archive, "--json", "--keep", keep);
    assert_status(run, status);
    return parse_json(run.out);
}

static const json_t *update(int status) {
    return update_keeping("36500d", status);
}

static json_int_t count_of(const json_t *report, const char *name) {
    cr_assert(json_is_integer(json_at(report, name)));
    return json_integer_value(json_at(report, name));
}

static const char *copy_of(const char *segment) {
    return text_of("%s/%s.zst", archive, basename(segment));
}

static void assert_archived(const char *segment) {
    struct run run = run_shell("zstd -dc '%s' | cmp - '%s'", copy_of(segment), segment);
    assert_status(run, 0);
}

Test(wal_archive, copies_only_what_is_new_or_has_grown) {
    const char *first = save_run(old, 1, 100, true);
    const char *second = save_run(live, 101, 110, false);
    cr_assert_eq(count_of(update(0), "copied"), 2);
    cr_assert_eq(count_of(update(0), "copied"), 0);
    save_run(live, 101, 150, false);
    cr_assert_eq(count_of(update(0), "copied"), 1);
    assert_archived(first);
    assert_archived(second);

    save_run(live, 101, 120, false);
    cr_assert_eq(count_of(update(0), "copied"), 0, "a stale source never shortens a copy");
    cr_assert_eq(unlink(first), 0);
    cr_assert_eq(count_of(update(0), "segments"), 2);
    struct run run = run_rekindle("wal", "check", archive);
    assert_contains(run.out, "150 entries");
}

Test(wal_archive, every_codec_and_a_large_segment_read_back_the_same) {
    root = text_of("%s/wal", unpack_fixture("wal.tar.zst"));
    static uint8_t value[1000];
    struct buffer segment = begin_segment(true);
    for (uint64_t sequence = 1; sequence < 32000; sequence++)
        add_entry(&segment, (struct made_entry){sequence % 3, sequence, .value = {value, sizeof value}});
    segment.size -= 10;
    const char *large = save_segment(&segment, false, text_of("%s/%s.1", root, SERVER));
    update(0);
    assert_archived(large);
    assert_archived(text_of("%s/2.6-encrypted", root));
    struct run run = run_shell("diff <(\"$REKINDLE\" wal dump --format cells %s | cksum) "
                               "<(\"$REKINDLE\" wal dump --format cells %s | cksum)",
                               root, archive);
    assert_status(run, 0);
    run = run_shell("gzip -dc < %s/.rekindle/%s.record", archive, basename(large));
    const json_t *record = parse_json(run.out);
    cr_assert_str_eq(json_string_value(json_at(record, "ending")), "torn");
    cr_assert_eq(count_of(record, "stretches.1.start"), count_of(record, "stretches.0.end"));
}

Test(wal_archive, an_open_segment_that_vanishes_is_reported_once) {
    const char *open = save_run(live, 1, 10, false);
    update(0);
    cr_assert_eq(unlink(open), 0);
    save_run(live, 14, 20, false);
    const json_t *report = update(1);
    cr_assert_eq(count_of(report, "lost"), 1);
    cr_assert_str_eq(json_string_value(json_at(report, "events.1.segment")), basename(open));
    update(0);
}

Test(wal_archive, a_crashed_servers_last_segment_is_whole_once_it_has_moved) {
    const char *open = save_run(live, 1, 10, false);
    update(0);
    cr_assert_eq(unlink(open), 0);
    const char *moved = save_run(old, 1, 10, false);
    update(0);
    cr_assert_eq(unlink(moved), 0);
    update(0);
}

Test(wal_archive, segments_that_came_and_went_between_runs_are_reported_once) {
    save_run(old, 1, 10, true);
    update(0);
    save_run(live, 200, 210, false);
    assert_contains(json_string_value(json_at(update(1), "events.1.message")), "from id 10 to 200");
    save_run(live, 200, 220, false);
    update(0);
}

Test(wal_archive, a_damaged_segment_is_kept_and_reported) {
    struct buffer segment = begin_segment(true);
    add_run(&segment, 0, 1, 9000);
    segment.data[10] ^= 1;
    const char *path = save_segment(&segment, true, text_of("%s/%s.1", old, SERVER));
    cr_assert_str_eq(json_string_value(json_at(update(1), "events.1.kind")), "damaged");
    assert_archived(path);
    update(0);
}

Test(wal_archive, an_unreadable_segment_does_not_hold_up_the_others) {
    write_file(text_of("%s/%s.1.zst", old, SERVER), BYTES(""));
    const char *sound = save_run(old, 5, 9, true);
    cr_assert_eq(count_of(update(STATUS_IO), "copied"), 1);
    assert_archived(sound);
}

Test(wal_archive, keep_prunes_what_ended_too_long_ago) {
    const char *ancient = save_run(old, 1, 10, true);
    const char *overlapping = save_run(old, 11, 20, true);
    struct buffer segment = begin_segment(true);
    add_run(&segment, 0, 21, 30);
    const char *recent = save_segment(&segment, true, text_of("%s/%s.%ld000", live, SERVER, time(nullptr)));
    segment = begin_segment(true);
    add_run(&segment, 1, 1, 5);
    const char *last_of_dead = save_segment(&segment, true, text_of("%s/%s.1", old, OTHER_SERVER));
    update(0);
    cr_assert_eq(count_of(update_keeping("1h", 0), "pruned"), 1);
    cr_assert(!path_exists(copy_of(ancient)) && path_exists(copy_of(overlapping)) && path_exists(copy_of(recent)));
    cr_assert_eq(count_of(update_keeping("1h", 0), "copied"), 0);
    cr_assert_eq(unlink(last_of_dead), 0);
    cr_assert_eq(count_of(update_keeping("1h", 0), "segments"), 2);
    cr_assert_null(*matching_paths(text_of("%s/.rekindle/rs2*", archive)));
}

Test(wal_archive, a_missing_record_is_made_again_from_the_copy) {
    const char *segment = save_run(old, 1, 10, true);
    update(0);
    const char *record = text_of("%s/.rekindle/%s.record", archive, basename(segment));
    struct bytes before = read_file(record);
    cr_assert(!unlink(record) && !unlink(segment));
    update(0);
    cr_assert(bytes_equal(read_file(record), before));
}

Test(wal_archive, files_of_one_name_in_different_folders_stay_apart) {
    for (unsigned region = 0; region < 2; region++) {
        struct buffer segment = begin_segment(true);
        add_run(&segment, region, 1, 3);
        save_segment(&segment, true, text_of("%s/copy%u/edits", root, region));
    }
    cr_assert_eq(count_of(update(0), "copied"), 2);
    cr_assert_eq(count_of(update(0), "copied"), 0);
}

Test(wal_archive, refuses_a_folder_that_is_locked_foreign_newer_or_inside_the_source) {
    save_run(old, 1, 10, true);
    update(0);
    int lock = open(text_of("%s/.rekindle/lock", archive), O_RDONLY | O_CLOEXEC);
    cr_assert_eq(flock(lock, LOCK_EX), 0);
    update(STATUS_LOCKED);
    close(lock);
    write_file(text_of("%s/.rekindle/state.json", archive), BYTES("{\"format\": 2}"));
    update(STATUS_REFUSED);
    write_file(text_of("%s/.rekindle/state.json", archive), BYTES("{"));
    update(STATUS_DAMAGED);

    archive = scratch_folder();
    write_file(text_of("%s/thesis.zst", archive), BYTES("mine"));
    update(STATUS_USAGE);
    cr_assert_not(path_exists(text_of("%s/.rekindle", archive)));
    archive = text_of("%s/new/archive", root);
    update(STATUS_USAGE);
    cr_assert_not(path_exists(archive));
}

Test(wal_archive, is_safe_to_kill) {
    struct random random = {1};
    const char *segments[24];
    for (size_t round = 0; round < COUNT_OF(segments); round++) {
        if (round)
            save_run(live, 2000 * round - 1999, 2000 * round, true);
        segments[round] = save_run(live, 2000 * round + 1, 2000 * round + 1000, false);
        struct running running =
            start_program((const char *const[]){rekindle_path(), "archive", root, "-o", archive, nullptr});
        usleep((useconds_t)random_below(&random, 1500 * (round + 1)));
        kill(running.process, round % 2 ? SIGKILL : SIGTERM);
        finish_program(running);
        /* Whatever is there is a true start of its segment. */
        for (const char *const *copy = matching_paths(text_of("%s/*", archive)); *copy; copy++) {
            struct run run = run_program((const char *const[]){"zstd", "-dc", *copy, nullptr});
            const char *name = basename(*copy);
            struct bytes original = read_file(text_of("%s/%.*s", live, (int)strlen(name) - 4, name));
            assert_status(run, 0);
            cr_assert(bytes_start_with(original, (struct bytes){(const uint8_t *)run.out, run.out_size}));
        }
    }
    update(0);
    for (size_t i = 0; i < COUNT_OF(segments); i++)
        assert_archived(segments[i]);
    cr_assert_not(path_exists(text_of("%s/.rekindle/work", archive)));
    struct run run = run_rekindle("wal", "check", archive);
    assert_status(run, 0);
    assert_contains(run.out, "47,000 entries");
}
