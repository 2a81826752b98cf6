#include "tests/unit/wal/segments.h"

#include <unistd.h>

struct entry_end {
    uint64_t offset;
    size_t cells;
};

struct reading {
    enum status status;
    struct error error;
    enum wal_ending ending;
    size_t entries, cells, index_records, tagged;
    struct entry_end ends[256];
};

static void assert_same_cell(const struct wal_cell *found, const struct listed_cell *expected, const char *path) {
    const struct cell *a = &found->cell, *b = &expected->cell;
    if (!bytes_equal(found->row, expected->row) || cell_compare_columns(a, b) || a->timestamp != b->timestamp ||
        a->type != b->type || !bytes_equal(a->value, b->value))
        cr_assert_fail("%s: a cell of entry %lu differs", path, a->sequence);
}

/* Compares the cells with the start of `expected`, unless that is NULL. */
static struct reading read_segment(const char *path, const struct cell_listing *expected) {
    struct source *source = open_source(path);
    struct reading reading = {};
    struct wal_reader *reader = nullptr;
    const struct wal_entry *entry;
    enum step step = STEP_FAILED;
    if (wal_reader_open(source, basename(path), 0, UINT64_MAX, nullptr, nullptr, &reader, &reading.error)) {
        while ((step = wal_reader_next(reader, &entry, &reading.error)) == STEP_ITEM) {
            vector_each (cell, &entry->cells) {
                if (expected && reading.cells == expected->count)
                    cr_assert_fail("%s: too many cells", path);
                if (expected)
                    assert_same_cell(cell, &expected->items[reading.cells], path);
                reading.cells++;
                reading.tagged += cell->cell.tags_size > 0;
            }
            reading.index_records += entry->index_records;
            reading.ends[reading.entries++ % COUNT_OF(reading.ends)] =
                (struct entry_end){entry->offset + entry->size, reading.cells};
        }
        reading.ending = wal_reader_ending(reader);
    }
    reading.status = step == STEP_END ? STATUS_OK : reading.error.status;
    wal_reader_close(reader);
    source_close(source);
    return reading;
}

static const char *const *listings(const char *pattern) {
    const char *const *paths = matching_paths(text_of("%s/wal/%s.cells", unpack_fixture("wal.tar.zst"), pattern));
    cr_assert_not_null(*paths);
    return paths;
}

static const char *segment_of(const char *listing) {
    return text_of("%.*s", (int)(strlen(listing) - strlen(".cells")), listing);
}

static struct reading read_made(struct buffer *segment, bool closed) {
    return read_segment(save_segment(segment, closed, scratch_path("segment")), nullptr);
}

Test(wal_reader, lists_what_hbase_wrote) {
    for (const char *const *listing = listings("*"); *listing; listing++) {
        struct cell_listing expected = parse_cells(read_text(*listing));
        struct reading reading = read_segment(segment_of(*listing), &expected);
        cr_assert_eq(reading.status, STATUS_OK, "%s", reading.error.message);
        cr_assert_eq(reading.cells, expected.count, "%s", *listing);
        cr_assert_eq(reading.ending, WAL_ENDS_CLOSED);
        cr_assert_eq(reading.index_records > 0, strstr(*listing, "phoenix") != nullptr, "%s", *listing);
        cr_assert(reading.tagged || !strstr(*listing, "tags"));
    }
}

Test(wal_reader, a_cut_at_any_byte_gives_the_complete_entries_and_no_others) {
    for (const char *const *listing = listings("*small*"); *listing; listing++) {
        const char *path = segment_of(*listing);
        struct cell_listing expected = parse_cells(read_text(*listing));
        struct reading whole = read_segment(path, &expected);
        size_t entries = whole.entries;
        for (size_t size = read_file(path).size; size--;) {
            entries -= entries && whole.ends[entries - 1].offset > size;
            struct reading cut = truncate(path, (off_t)size) ? whole : read_segment(path, &expected);
            if (cut.status || cut.entries != entries || cut.cells != (entries ? whole.ends[entries - 1].cells : 0) ||
                cut.ending == WAL_ENDS_CLOSED)
                cr_assert_fail("%s cut to %zu: %zu entries, not %zu; %s", path, size, cut.entries, entries,
                               cut.error.message);
        }
    }
}

/* The last entry is exempt: with its length raised, it cannot be told from a torn one. */
Test(wal_reader, a_flipped_bit_never_hides_entries_of_an_open_segment) {
    struct random random = {1};
    for (const char *const *listing = listings("*small*"); *listing; listing++) {
        const char *path = segment_of(*listing);
        struct reading whole = read_segment(path, nullptr);
        uint8_t *bytes = (uint8_t *)read_file(path).data;
        size_t size = whole.ends[whole.entries - 1].offset;
        size_t caught = 0;
        for (size_t at = 0; at < whole.ends[whole.entries - 2].offset; at++) {
            uint8_t bit = (uint8_t)(1 << random_below(&random, 8));
            bytes[at] ^= bit;
            FILE *file = fopen(path, "r+");
            if (!file || !fwrite(bytes, size, 1, file) || fclose(file) || truncate(path, (off_t)size))
                cr_assert_fail("cannot write %s", path);
            struct reading reading = read_segment(path, nullptr);
            bytes[at] ^= bit;
            caught += reading.status != STATUS_OK;
            if (reading.status ? !strstr(reading.error.message, path) : reading.entries != whole.entries)
                cr_assert_fail("%s, byte %zu ^ %u: %zu entries; %s", path, at, bit, reading.entries,
                               reading.error.message);
        }
        cr_assert_gt(caught, size / 10);
    }
}

Test(wal_reader, a_cut_entry_before_a_trailer_is_damage) {
    for (size_t missing = 1; missing < 60; missing++) {
        struct buffer segment = begin_segment(true);
        add_run(&segment, 0, 1, 3);
        segment.size -= missing;
        struct reading reading = read_made(&segment, true);
        cr_assert_eq(reading.status, STATUS_DAMAGED);
        cr_assert_eq(reading.entries, 2);
        assert_contains(reading.error.message, text_of("offset %lu", reading.ends[1].offset));
    }
}

Test(wal_reader, zeros_after_the_last_entry_are_damage) {
    struct buffer segment = begin_segment(true);
    add_run(&segment, 0, 1, 3);
    memset(buffer_extend(&segment, 512), 0, 512);
    cr_assert_eq(read_made(&segment, false).status, STATUS_DAMAGED);
}

static enum status status_after(bool modern, struct made_entry last) {
    struct buffer segment = begin_segment(modern);
    add_run(&segment, 0, 50000, 50002);
    add_entry(&segment, last);
    return read_made(&segment, true).status;
}

Test(wal_reader, ids_step_back_only_as_hbase_lets_them) {
    int64_t later = EPOCH + 60000;
    cr_assert_eq(status_after(true, (struct made_entry){0, 50001, .time = later}), STATUS_DAMAGED);
    cr_assert_eq(status_after(false, (struct made_entry){0, 7, .time = later}), STATUS_DAMAGED);
    cr_assert_eq(status_after(false, (struct made_entry){0, 49990, .time = later}), STATUS_OK, "reordered");
    cr_assert_eq(status_after(true, (struct made_entry){.sequence = 50000}), STATUS_OK, "written twice");
    cr_assert_eq(status_after(true, (struct made_entry){0, 2, later, OPENING}), STATUS_OK, "restored");
    cr_assert_eq(status_after(true, (struct made_entry){1, 2, .time = later}), STATUS_OK, "another region");
}

Test(wal_reader, a_write_time_far_from_both_neighbours_is_damage) {
    const int64_t day = 86400000;
    const int64_t shifts[][2] = {{day, 0}, {-day, 0}, {day, day}, {-day, -day}, {day, 2 * day}, {60000, 0}};
    for (size_t i = 0; i < COUNT_OF(shifts); i++) {
        struct buffer segment = begin_segment(true);
        add_run(&segment, 0, 1, 2);
        add_entry(&segment, (struct made_entry){0, 3, .time = EPOCH + shifts[i][0]});
        add_entry(&segment, (struct made_entry){0, 4, .time = EPOCH + shifts[i][1]});
        cr_assert_eq(read_made(&segment, true).status, i < 2 ? STATUS_DAMAGED : STATUS_OK, "case %zu", i);
    }
}

Test(wal_reader, names_that_hbase_cannot_write_are_damage) {
    cr_assert_eq(status_after(true, (struct made_entry){0, 50003, .table = "U"}), STATUS_DAMAGED);
    cr_assert_eq(status_after(true, (struct made_entry){1, 1, .table = "a\nb"}), STATUS_DAMAGED);
    cr_assert_eq(status_after(true, (struct made_entry){1, 1, .table = "ns_1:Gr\xC3\xB6.x-y"}), STATUS_OK);
}

Test(wal_reader, refuses_what_it_cannot_decode) {
    const char *folder = unpack_fixture("wal.tar.zst");
    const struct {
        const char *path, *words;
        enum status status;
    } cases[] = {
        {text_of("%s/wal/1.4-encrypted", folder), "encrypted, and", STATUS_REFUSED},
        {text_of("%s/wal/2.6-encrypted", folder), "encrypted, and", STATUS_REFUSED},
        {write_file(scratch_path("a"), BYTES("SEQ\x06 and so on")), "SequenceFile", STATUS_REFUSED},
        {write_file(scratch_path("b"), BYTES("PWAL\x09\x2A\x07my.Code")), "my.Code", STATUS_REFUSED},
        {write_file(scratch_path("c"), BYTES("PWAL\x06\x08\x01\x30\x01\x38\x63")), "compression, 99", STATUS_DAMAGED},
        {write_file(scratch_path("e"), BYTES("PWAL\x06\x08\x01\x30\x01\x38\x07")), "with LZMA", STATUS_REFUSED},
        {write_file(scratch_path("d"), BYTES("hello")), "not a WAL", STATUS_DAMAGED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct reading reading = read_segment(cases[i].path, nullptr);
        cr_assert_eq(reading.status, cases[i].status);
        assert_contains(reading.error.message, cases[i].words);
    }
}

Test(wal_reader, reads_entries_larger_than_its_buffer) {
    static uint8_t value[700000];
    struct buffer segment = begin_segment(true);
    for (uint64_t sequence = 1; sequence <= 3; sequence++)
        add_entry(&segment, (struct made_entry){0, sequence, .value = {value, sizeof value}});
    struct reading reading = read_made(&segment, true);
    cr_assert_eq(reading.cells, 3);
    cr_assert_eq(reading.ending, WAL_ENDS_CLOSED);
}

static bool want_odd(void *, const struct wal_entry *entry) {
    return entry->sequence % 2;
}

Test(wal_reader, a_range_and_a_filter_give_their_part_of_the_whole) {
    for (const char *const *listing = listings("*small*"); *listing; listing++) {
        const char *path = segment_of(*listing);
        struct cell_listing expected = parse_cells(read_text(*listing));
        struct reading whole = read_segment(path, nullptr);
        struct source *source = open_source(path);
        struct wal_reader *reader;
        const struct wal_entry *entry;
        struct error error;
        assert_ok(wal_reader_open(source, basename(path), whole.ends[1].offset, whole.ends[6].offset, want_odd, nullptr,
                                  &reader, &error));
        for (size_t i = 2; i <= 6; i++) {
            cr_assert_eq(wal_reader_next(reader, &entry, &error), STEP_ITEM);
            size_t first = whole.ends[i - 1].cells;
            cr_assert_eq(entry->cells.count, entry->sequence % 2 ? whole.ends[i].cells - first : 0);
            vector_each (cell, &entry->cells)
                assert_same_cell(cell, &expected.items[first++], path);
        }
        cr_assert_eq(wal_reader_next(reader, &entry, &error), STEP_END);
        wal_reader_close(reader);
        cr_assert_not(wal_reader_open(source, basename(path), 0, 1 << 20, nullptr, nullptr, &reader, &error));
        assert_contains(error.message, "shrank");
        source_close(source);
    }
}

Test(wal_reader, decodes_every_kind_of_marker) {
    static const char *const expected[] = {"flush-start + 0/cccc",
                                           "flush-commit + 0/cccc",
                                           "flush-abort + 0/cccc",
                                           "flush-empty + 0/cccc",
                                           "open + 0/cccc",
                                           "close + 0/cccc",
                                           "compaction - 0/aaaa - 0/bbbb + 0/cccc",
                                           "bulk-load + 0/cccc",
                                           "replication"};
    for (const char *const *listing = listings("*markers"); *listing; listing++) {
        const char *path = segment_of(*listing);
        struct source *source = open_source(path);
        struct wal_reader *reader;
        const struct wal_entry *entry;
        struct error error;
        struct arena arena = {};
        assert_ok(wal_reader_open(source, basename(path), 0, UINT64_MAX, nullptr, nullptr, &reader, &error));
        size_t kinds = strstr(path, "1.4-") ? COUNT_OF(expected) - 1 : COUNT_OF(expected);
        size_t seen = 0;
        while (seen < kinds && wal_reader_next(reader, &entry, &error) == STEP_ITEM) {
            vector_each (cell, &entry->markers) {
                struct wal_marker marker;
                assert_ok(wal_marker_decode(entry, cell, &arena, &marker, &error));
                const char *text = marker_kind_name(marker.kind);
                vector_each (file, &marker.files)
                    text = text_of("%s %c %s/%s", text, file->removed ? '-' : '+', arena_text(&arena, file->family),
                                   file->name);
                cr_assert_str_eq(text, expected[seen++]);
                bool names_id = marker.kind != MARKER_COMPACTION && marker.kind != MARKER_REPLICATION;
                cr_assert_eq(marker.named_sequence, names_id ? entry->sequence : 0);
            }
        }
        cr_assert_eq(seen, kinds);
        arena_free(&arena);
        wal_reader_close(reader);
        source_close(source);
    }
}
