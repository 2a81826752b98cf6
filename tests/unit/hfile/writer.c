#include "tests/unit/hfile/helpers.h"
#include "tests/unit/support/kept.h"

#include <stdlib.h>

static const enum block_encoding encodings[] = {ENCODING_NONE, ENCODING_PREFIX, ENCODING_DIFF, ENCODING_FAST_DIFF,
                                                ENCODING_ROW_INDEX_V1};

/* Few distinct bytes, so that neighbours share prefixes and repeat each other. */
static struct bytes random_bytes(struct random *random, size_t size) {
    uint8_t *data = arena_take(&support_arena, size);
    size_t constant = size > 30 ? random_below(random, size) : 0;
    for (size_t i = 0; i < size; i++)
        data[i] = i < constant ? 'k'
                               : (uint8_t)"\x00"
                                          "a\x80\xFF"[random_below(random, 4)];
    return (struct bytes){data, size};
}

static struct cell random_cell(struct random *random) {
    static const int64_t times[] = {0, 255, 256, 1700000000000, 1700000000001, 1700000070000, INT64_MAX - 1};
    struct cell cell = {.family = BYTES("cf"), .timestamp = times[random_below(random, COUNT_OF(times))]};
    cell.type = random_below(random, 4) ? CELL_PUT : (uint8_t)(CELL_DELETE + 2 * random_below(random, 4));
    if (cell.type != CELL_DELETE_FAMILY && cell.type != CELL_DELETE_FAMILY_VERSION)
        cell.qualifier = random_bytes(random, random_below(random, random_below(random, 5) ? 3 : 150));
    if (cell.type == CELL_PUT)
        cell.value = random_bytes(random, random_below(random, random_below(random, 10) ? 3 : 300));
    cell.sequence = random_next(random) >> (1 + random_below(random, 63));
    return cell;
}

static int compare_listed(const void *left, const void *right) {
    const struct listed_cell *a = left;
    const struct listed_cell *b = right;
    int order = bytes_compare(a->row, b->row);
    return order ? order : cell_compare(&a->cell, &b->cell);
}

static struct cell_listing random_cells(uint64_t seed, size_t count) {
    static const size_t sizes[] = {1, 2, 3, 6, 6, 6, 6, 7, 25, 25, 127, 255, 256, 257};
    struct random random = {seed};
    struct cell_listing listing = {arena_array(&support_arena, count, sizeof *listing.items), count};
    struct bytes row = {};
    for (size_t i = 0; i < count; i++) {
        if (!i || !random_below(&random, 3))
            row = random_bytes(&random, i == 0 ? ROW_KEY_MAX_SIZE : sizes[random_below(&random, COUNT_OF(sizes))]);
        listing.items[i] = (struct listed_cell){row, random_cell(&random)};
    }
    if (count > 1) /* one value of several compression chunks */
        listing.items[1].cell =
            (struct cell){BYTES("cf"), BYTES("large"), random_bytes(&random, seed % 4 ? 9 : 500000), .type = CELL_PUT};
    qsort(listing.items, count, sizeof *listing.items, compare_listed);
    return listing;
}

static const char *write_hfile(const char *path, const struct hfile_settings *settings, struct cell_listing listing) {
    struct error error;
    struct disk_file file;
    assert_ok(disk_file_create(&file, path, &error));
    struct hfile_writer *writer = hfile_writer_new(&file, BYTES("cf"), settings);
    VECTOR(struct cell) cells = {};
    for (size_t i = 0; i < listing.count; i++) {
        *vector_add(&cells) = listing.items[i].cell;
        if (i + 1 == listing.count || !bytes_equal(listing.items[i].row, listing.items[i + 1].row)) {
            assert_ok(hfile_writer_add(writer, listing.items[i].row, cells.items, cells.count, &error));
            cells.count = 0;
        }
    }
    assert_ok(hfile_writer_finish(writer, &error) && disk_file_close(&file, &error));
    vector_free(&cells);
    hfile_writer_free(writer);
    disk_file_release(&file);
    return path;
}

/* With HFILE_SAMPLES set, each file and its listing stay in that folder, for tests/interop/hfiles.sh to show to HBase.
 */
static void assert_round_trip(struct hfile_settings settings, uint64_t seed, size_t count) {
    const char *folder = getenv("HFILE_SAMPLES") ? getenv("HFILE_SAMPLES") : scratch_folder();
    const char *path = text_of("%s/%s%s-%s-%s-%lu", folder, compression_name(settings.compression),
                               settings.zstd_framing == ZSTD_FRAMING_BARE ? "_BARE" : "",
                               block_encoding_name(settings.encoding), bloom_kind_name(settings.bloom), seed);
    struct cell_listing listing = random_cells(seed, count);
    struct buffer expected = {};
    for (size_t i = 0; i < count; i++)
        list_cell(&expected, listing.items[i].row, &listing.items[i].cell);
    write_file(text_of("%s.cells", path), buffer_bytes(&expected));

    struct error error;
    struct buffer text = {};
    struct hfile_tally tally;
    struct opened_hfile opened = open_hfile(write_hfile(path, &settings, listing));
    assert_ok(list_hfile(opened.file, &text, &error));
    cr_assert(bytes_equal(buffer_bytes(&text), buffer_bytes(&expected)), "%s differs", path);
    assert_ok(check_hfile(opened.file, &tally, &error));
    assert_seeks_agree(opened.file, listing, seed);
    close_hfile(opened);
    buffer_free(&text);
    buffer_free(&expected);
}

Test(hfile_writer, round_trips_every_encoding_and_bloom_filter) {
    for (uint32_t seed = 0; seed < 40; seed++) {
        bool tiny = seed >= 20;
        assert_round_trip((struct hfile_settings){.encoding = encodings[seed % 5],
                                                  .compression = COMPRESSION_NONE,
                                                  .bloom = (enum bloom_kind)(seed % 4),
                                                  .bloom_prefix_size = 3,
                                                  .block_size = tiny ? 100 : 8192,
                                                  .index_block_size = tiny ? 300 : 0,
                                                  .bloom_block_size = tiny ? 64 : 0,
                                                  .flush_sequence = seed % 3 ? 0 : 99},
                          seed, 600);
    }
}

Test(hfile_writer, round_trips_every_codec) {
    for (unsigned code = 0; code <= COMPRESSION_BROTLI; code++) {
        /* LZMA is refused, so its turn goes to the second framing of zstd. */
        struct hfile_settings settings = {
            .encoding = ENCODING_FAST_DIFF,
            .compression = code == COMPRESSION_LZMA ? COMPRESSION_ZSTD : (enum compression)code,
            .zstd_framing = code == COMPRESSION_LZMA ? ZSTD_FRAMING_BARE : ZSTD_FRAMING_BLOCKS,
            .bloom = BLOOM_ROW,
            .block_size = 2048};
        assert_round_trip(settings, 100, 300);
        assert_round_trip(settings, 101, 1);
        assert_round_trip(settings, 102, 0);
    }
}

static struct hfile_settings default_settings(void) {
    struct error error;
    struct hfile_settings settings;
    assert_ok(hfile_settings_for(nullptr, &settings, &error));
    return settings;
}

Test(hfile_writer, states_exact_metadata_and_no_time_of_day) {
    struct hfile_settings settings = default_settings();
    struct cell_listing listing = parse_cells("01\tcf\t\t30\tDeleteFamily\t\n"
                                              "01\tcf\t61\t20\tPut\t0102\n"
                                              "02\tcf\t\t10\tDeleteFamilyVersion\t\n");
    const char *path = write_hfile(scratch_path("a"), &settings, listing);
    cr_assert(bytes_equal(read_file(path), read_file(write_hfile(scratch_path("b"), &settings, listing))));
    struct opened_hfile opened = open_hfile(path);
    const char *expected[][2] = {{"TIMERANGE", "0..30"},
                                 {"EARLIEST_PUT_TS", "20"},
                                 {"DELETE_FAMILY_COUNT", "2"},
                                 {"MAJOR_COMPACTION_KEY", "false"},
                                 {"hfile.CREATE_TIME_TS", "0"},
                                 {"hfile.LASTKEY", "\\x02/cf:/10/10"},
                                 {"delete_family_bloom_keys", "2"},
                                 {"bloom_keys", "2"},
                                 {"first_row", "\\x01"}};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        cr_assert_str_eq(hfile_property(opened.file, expected[i][0]), expected[i][1]);
    close_hfile(opened);
}

Test(hfile_writer, keeps_sequence_ids_in_a_flush) {
    struct error error;
    struct cell_listing listing = random_cells(5, 200);
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        struct hfile_settings settings = default_settings();
        settings.encoding = encodings[i];
        settings.flush_sequence = 12;
        settings.flush_time = 34;
        struct opened_hfile opened = open_hfile(write_hfile(scratch_path("flush"), &settings, listing));
        cr_assert(hfile_facts(opened.file)->max_sequence == 12 && hfile_facts(opened.file)->create_time == 34);
        struct hfile_cursor *cursor = hfile_cursor_new(opened.file, 0);
        struct row row = {};
        assert_ok(hfile_cursor_seek(cursor, BYTES(""), &error));
        while (hfile_cursor_peek(cursor))
            assert_ok(hfile_cursor_read(cursor, &row, &error));
        cr_assert_not(hfile_cursor_read(cursor, &row, &error));
        cr_assert_eq(row.cells.count, listing.count);
        for (size_t at = 0; at < listing.count; at++)
            cr_assert_eq(row.cells.items[at].sequence, listing.items[at].cell.sequence);
        vector_free(&row.cells);
        hfile_cursor_free(cursor);
        close_hfile(opened);
    }
}

Test(hfile_writer, large_files_have_landmarks_and_are_checked_in_stretches) {
    struct error error;
    struct cell_listing listing = random_cells(9, 40000);
    for (uint32_t index_block_size = 2048; index_block_size <= 1 << 20; index_block_size *= 8) {
        struct hfile_settings settings = {
            .compression = COMPRESSION_NONE, .block_size = 1024, .index_block_size = index_block_size};
        struct opened_hfile opened = open_hfile(write_hfile(scratch_path("large"), &settings, listing));
        uint64_t spacing = hfile_facts(opened.file)->size / 3;
        hfile_landmarks landmarks = {};
        assert_ok(hfile_find_landmarks(opened.file, spacing, &support_arena, &landmarks, &error));
        cr_assert_eq(landmarks.count, 2);
        cr_assert_lt(bytes_compare(landmarks.items[0].row, landmarks.items[1].row), 0);
        cr_assert(landmarks.items[0].offset >= spacing && landmarks.items[0].offset < spacing * 3 / 2);
        struct hfile_tally tally;
        assert_ok(check_hfile(opened.file, &tally, &error));
        cr_assert_eq(tally.cells, listing.count);
        assert_seeks_agree(opened.file, listing, index_block_size);
        vector_free(&landmarks);
        close_hfile(opened);
    }
}

Test(hfile_writer, many_open_files_drop_their_tails_and_read_them_again) {
    struct hfile_settings settings = {.compression = COMPRESSION_NONE, .block_size = 1, .index_block_size = 1 << 24};
    struct cell_listing listing = random_cells(3, 8000);
    const char *path = write_hfile(scratch_path("wide"), &settings, listing);
    struct opened_hfile opened[40];
    for (size_t i = 0; i < COUNT_OF(opened); i++)
        opened[i] = open_hfile(path);
    cr_assert_gt(strtoul(hfile_property(opened[0].file, "uncompressed_index_size"), nullptr, 10) * 39, 16 << 20);
    assert_seeks_agree(opened[39].file, listing, 1);
    assert_seeks_agree(opened[39].file, listing, 2);
    for (size_t i = 0; i < COUNT_OF(opened); i++)
        close_hfile(opened[i]);
}

Test(hfile_writer, refuses_what_hbase_would_misread) {
    struct error error;
    struct disk_file file;
    struct hfile_settings settings = default_settings();
    assert_ok(disk_file_create(&file, scratch_path("bad"), &error));
    struct hfile_writer *writer = hfile_writer_new(&file, BYTES("0"), &settings);
    const struct cell cells[] = {{.timestamp = 1, .type = CELL_PUT}, {.timestamp = 2, .type = CELL_PUT}, {.type = 5}};
    assert_ok(hfile_writer_add(writer, BYTES("mm"), cells, 1, &error));
    const struct {
        struct bytes row;
        size_t first, count;
        const char *cause;
    } cases[] = {{BYTES("mm"), 0, 1, "not above"},   {BYTES("m"), 0, 1, "not above"},
                 {BYTES("maa"), 0, 1, "not above"},  {BYTES(""), 0, 1, "32,767"},
                 {BYTES("n"), 0, 2, "out of order"}, {BYTES("n"), 2, 1, "unknown type"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_not(hfile_writer_add(writer, cases[i].row, cells + cases[i].first, cases[i].count, &error));
        assert_contains(error.message, cases[i].cause);
    }
    hfile_writer_free(writer);
    disk_file_release(&file);
}

Test(hfile_writer, follows_the_family) {
    struct error error;
    struct hfile_settings settings;
    struct setting items[] = {{"COMPRESSION", "snappy"},
                              {"DATA_BLOCK_ENCODING", "DIFF"},
                              {"BLOCKSIZE", "8192"},
                              {"BLOOMFILTER", "ROWPREFIX_FIXED_LENGTH"},
                              {"RowPrefixBloomFilter.prefix_length", "4"}};
    struct family_descriptor family = {BYTES("0"), {items, COUNT_OF(items)}};
    assert_ok(hfile_settings_for(&family, &settings, &error));
    cr_assert(settings.compression == COMPRESSION_SNAPPY && settings.encoding == ENCODING_DIFF &&
              settings.block_size == 8192 && settings.bloom == BLOOM_ROW_PREFIX && settings.bloom_prefix_size == 4);

    struct setting refused[] = {{"ENCRYPTION", "AES"},
                                {"COMPRESSION", "LZMA"},
                                {"COMPRESSION", "RAR"},
                                {"DATA_BLOCK_ENCODING", "PREFIX_TREE"},
                                {"BLOOMFILTER", "ROWPREFIX_DELIMITED"}};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        family.settings = (struct settings){&refused[i], 1};
        cr_assert_not(hfile_settings_for(&family, &settings, &error));
        cr_assert_eq(error.status, STATUS_REFUSED);
        assert_contains(error.message, i ? refused[i].value : "encrypted");
    }
}
