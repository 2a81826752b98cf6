/* The files here were written, and listed, by real HBase. */
#include "tests/unit/hfile/helpers.h"

#include <fcntl.h>
#include <unistd.h>

static const char *fixture(const char *name) {
    static const char *folder;
    if (!folder)
        folder = unpack_fixture("hfile.tar.zst");
    return text_of("%s/hfile/%s", folder, name);
}

static const char *without_suffix(const char *path) {
    return text_of("%.*s", (int)(strrchr(path, '.') - path), path);
}

static uint64_t count_rows(struct cell_listing listing) {
    uint64_t rows = 0;
    for (size_t i = 0; i < listing.count; i++)
        rows += !i || !bytes_equal(listing.items[i - 1].row, listing.items[i].row);
    return rows;
}

Test(hfile_reader, lists_seeks_and_checks_as_hbase_does) {
    struct error error;
    struct buffer text = {};
    size_t count = 0;
    for (const char *const *path = matching_paths(fixture("*.cells")); *path; path++, count++) {
        struct opened_hfile opened = open_hfile(without_suffix(*path));
        assert_ok(list_hfile(opened.file, &text, &error));
        cr_assert(bytes_equal(buffer_bytes(&text), read_file(*path)), "%s differs", *path);
        struct cell_listing listing = parse_cells(read_text(*path));
        assert_seeks_agree(opened.file, listing, count);
        struct hfile_tally tally;
        assert_ok(check_hfile(opened.file, &tally, &error));
        cr_assert_eq(tally.cells, listing.count);
        cr_assert_eq(tally.rows, count_rows(listing), "%s", *path);
        close_hfile(opened);
    }
    cr_assert_geq(count, 45);
    buffer_free(&text);
}

Test(hfile_reader, knows_the_facts) {
    struct opened_hfile opened = open_hfile(fixture("2.6-codec-zstd"));
    struct cell_listing listing = parse_cells(read_text(fixture("2.6-codec-zstd.cells")));
    int64_t min = INT64_MAX;
    int64_t max = 0;
    for (size_t i = 0; i < listing.count; i++) {
        min = MIN(min, listing.items[i].cell.type >= CELL_DELETE_COLUMN ? 0 : listing.items[i].cell.timestamp);
        max = MAX(max, listing.items[i].cell.timestamp);
    }
    const struct hfile_facts *facts = hfile_facts(opened.file);
    cr_assert(facts->min_timestamp == min && facts->max_timestamp == max && facts->cell_count == listing.count);
    cr_assert(facts->max_sequence == UINT64_C(1) << 40 && facts->create_time == 1700000000000);
    cr_assert(facts->compression == COMPRESSION_ZSTD && facts->zstd_framing == ZSTD_FRAMING_BLOCKS);
    cr_assert(!facts->major_compaction && !facts->bulk_load_time && !facts->replaced.count && !facts->meta_order);
    cr_assert_str_eq(hfile_property(opened.file, "encoding"), "FAST_DIFF");
    cr_assert_str_eq(hfile_property(opened.file, "MAX_SEQ_ID_KEY"), "1099511627776");
    cr_assert_str_eq(hfile_property(opened.file, "TIMERANGE"), text_of("%ld..%ld", min, max));
    close_hfile(opened);

    opened = open_hfile(fixture("2.6-codec-zstd-bare"));
    cr_assert_eq(hfile_facts(opened.file)->zstd_framing, ZSTD_FRAMING_BARE);
    close_hfile(opened);
}

/* The recipes' tags have the types 'A' to 'C', and are empty, "tagN", or N padded with spaces. */
Test(hfile_reader, expands_tags) {
    struct error error;
    for (const char *const *path = matching_paths(fixture("*-tagdict")); *path; path++) {
        struct opened_hfile opened = open_hfile(*path);
        struct hfile_cursor *cursor = hfile_cursor_new(opened.file, 0);
        struct row row = {};
        size_t count = 0;
        assert_ok(hfile_cursor_seek(cursor, BYTES(""), &error));
        for (; hfile_cursor_peek(cursor); row.cells.count = 0) {
            assert_ok(hfile_cursor_read(cursor, &row, &error));
            vector_each (cell, &row.cells) {
                for (struct bytes tags = cell_tags(cell); tags.size; count++) {
                    size_t size = load_be16(tags.data);
                    const char *body = text_of("%.*s", (int)size - 1, tags.data + 3);
                    cr_assert_eq(tags.data[2], 'A' + strtol(body + (*body == 't' ? 3 : 0), nullptr, 10) % 3);
                    tags = bytes_after(tags, 2 + size);
                }
            }
        }
        cr_assert_gt(count, 200);
        vector_free(&row.cells);
        hfile_cursor_free(cursor);
        close_hfile(opened);
    }
}

Test(hfile_reader, bloom_filter_passes_every_row_and_few_others) {
    struct error error;
    struct opened_hfile opened = open_hfile(fixture("2.6-bloom-row"));
    struct cell_listing listing = parse_cells(read_text(fixture("2.6-bloom-row.cells")));
    struct hfile_cursor *cursor = hfile_cursor_new(opened.file, 0);
    struct buffer absent = {};
    size_t passed = 0;
    for (size_t i = 0; i < listing.count; i++) {
        bool may_hold = false;
        assert_ok(hfile_cursor_may_hold(cursor, listing.items[i].row, &may_hold, &error));
        cr_assert(may_hold);
        buffer_set(&absent, listing.items[i].row);
        buffer_add(&absent, BYTES("\xF0!"));
        assert_ok(hfile_cursor_may_hold(cursor, buffer_bytes(&absent), &may_hold, &error));
        passed += may_hold;
    }
    cr_assert_lt(passed, listing.count / 20);
    buffer_free(&absent);
    hfile_cursor_free(cursor);
    close_hfile(opened);
}

static void assert_rejected(const char *path, enum status status, const char *cause) {
    struct error error;
    struct opened_hfile opened;
    if (try_open_hfile(path, &opened, &error)) {
        struct buffer text = {};
        cr_assert_not(list_hfile(opened.file, &text, &error));
        buffer_free(&text);
        close_hfile(opened);
    }
    cr_assert_eq(error.status, status, "%s", error.message);
    assert_contains(error.message, path);
    assert_contains(error.message, cause);
}

Test(hfile_reader, rejects_by_name) {
    assert_rejected(fixture("2.6-encrypted"), STATUS_REFUSED, "encrypted");
    assert_rejected(fixture("2.6-prefix-tree"), STATUS_REFUSED, "PREFIX_TREE");
    assert_rejected(fixture("2.6-wrong-encoding"), STATUS_DAMAGED, "encoding");
    assert_rejected(write_file(scratch_path("none"), BYTES("")), STATUS_DAMAGED, "is empty");
    struct bytes whole = read_file(fixture("2.6-none"));
    for (size_t size = 1; size < whole.size; size = size * 3 + 1)
        assert_rejected(write_file(scratch_path("cut"), (struct bytes){whole.data, size}), STATUS_DAMAGED, "cut short");
}

/* Flips bits in turn, and returns how many flips still gave a listing, though a different one. The trailer's padding is
 * left out. */
static size_t count_unnoticed_flips(const char *name) {
    struct buffer content = {};
    struct buffer text = {};
    buffer_set(&content, read_file(fixture(name)));
    struct bytes expected = read_file(fixture(text_of("%s.cells", name)));
    const uint8_t *trailer = memmem(content.data, content.size, "TRABLK", 6);
    size_t trailer_at = (size_t)(trailer - content.data);
    const char *path = write_file(scratch_path("flipped"), buffer_bytes(&content));
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    size_t unnoticed = 0;
    for (size_t bit = 0; bit < content.size * 8; bit += bit / 8 < trailer_at ? 11 : 1) {
        if (bit / 8 > trailer_at + 100 && bit / 8 < content.size - 4)
            continue;
        struct error error;
        struct opened_hfile opened;
        struct hfile_tally tally;
        assert_ok(disk_write_at(descriptor, path, bit / 8,
                                (struct bytes){&(uint8_t){content.data[bit / 8] ^ 1 << bit % 8}, 1}, &error));
        if (try_open_hfile(path, &opened, &error)) {
            unnoticed += list_hfile(opened.file, &text, &error) && !bytes_equal(buffer_bytes(&text), expected);
            bool passes = check_hfile(opened.file, &tally, &error);
            unnoticed += passes && bit / 8 < trailer_at;
            close_hfile(opened);
        } else {
            cr_assert(error.status == STATUS_DAMAGED || error.status == STATUS_REFUSED, "%s", error.message);
        }
        assert_ok(disk_write_at(descriptor, path, bit / 8, (struct bytes){content.data + bit / 8, 1}, &error));
    }
    close(descriptor);
    buffer_free(&content);
    buffer_free(&text);
    return unnoticed;
}

Test(hfile_damage, flips_in_version_2_are_caught_or_harmless) {
    cr_assert_eq(count_unnoticed_flips("1.4-small-v2"), 0);
}

Test(hfile_damage, flips_in_version_3_are_caught_or_harmless) {
    cr_assert_eq(count_unnoticed_flips("2.6-small-gz"), 0);
}

/* Without checksums a flip can change a value, but must never lead outside a block. */
Test(hfile_damage, decoders_survive_flips) {
    const char *names[] = {"none", "prefix", "diff", "fast_diff", "row_index_v1"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        cr_assert_gt(count_unnoticed_flips(text_of("2.6-small-%s", names[i])), 0);
}

Test(hfile_reader, reads_hbase_meta_from_its_start_only) {
    struct error error;
    struct buffer text = {};
    struct hfile_tally tally;
    struct opened_hfile opened =
        open_hfile(matching_paths(text_of("%s/root/data/hbase/meta/*/info/*", unpack_case("topology")))[0]);
    cr_assert(hfile_facts(opened.file)->meta_order);
    assert_ok(check_hfile(opened.file, &tally, &error));
    assert_ok(list_hfile(opened.file, &text, &error));
    cr_assert_eq(parse_cells(buffer_text(&text)).count, hfile_facts(opened.file)->cell_count);
    struct hfile_cursor *cursor = hfile_cursor_new(opened.file, 0);
    cr_assert_not(hfile_cursor_seek(cursor, BYTES("T,"), &error));
    cr_assert_eq(error.status, STATUS_REFUSED);
    hfile_cursor_free(cursor);
    close_hfile(opened);
    buffer_free(&text);
}

Test(hfile_reader, names_the_files_that_a_compaction_replaced) {
    size_t count = 0;
    const char *pattern = text_of("%s/root/data/default/*/*/0/*", unpack_case("history"));
    for (const char *const *path = matching_paths(pattern); *path; path++) {
        struct opened_hfile opened = open_hfile(*path);
        const struct hfile_facts *facts = hfile_facts(opened.file);
        for (size_t i = 0; i < facts->replaced.count; i++, count++) {
            cr_assert_eq(strspn(facts->replaced.items[i], "0123456789abcdef"), 32);
            assert_contains(hfile_property(opened.file, "COMPACTION_EVENT_KEY"), facts->replaced.items[i]);
        }
        close_hfile(opened);
    }
    cr_assert_gt(count, 0);
}
