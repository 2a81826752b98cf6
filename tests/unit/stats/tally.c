/* Tallying in pieces against counting a region in one go, as Phoenix does. */
#include "rebuild/stats/tally.h"
#include "formats/guideposts/reader.h"
#include "rebuild/output/hfiles.h"
#include "tests/unit/support/support.h"

enum { ROWS = 6000, FAMILIES = 3, PIECES = 7, MOST_CELLS = 4 };

static const struct bytes family_names[FAMILIES] = {BYTES("A"), BYTES("B"), BYTES("C")};
static uint8_t keys[ROWS][4];
static struct cell cells[ROWS][FAMILIES * MOST_CELLS];
static struct row rows[ROWS];
static struct resources resources = {.threads = 3, .memory = 64 << 20};

/* Family A is in most rows and C in few. Some rows are wider than a span, and some are deleted. */
static void make_rows(void) {
    static const uint8_t filler[30000];
    struct random random = {11};
    for (size_t i = 0; i < ROWS; i++) {
        store_be32(keys[i], (uint32_t)i + 1);
        rows[i] = (struct row){.key = {keys[i], 4}, .cells.items = cells[i]};
        for (size_t family = 0; family < FAMILIES; family++) {
            size_t count = random_below(&random, 1 + family * family * 20) ? 0 : random_below(&random, MOST_CELLS + 1);
            bool deleted = !random_below(&random, 10);
            for (size_t column = 0; column < count; column++) {
                size_t size = random_below(&random, random_below(&random, 300) ? 200 : sizeof filler);
                bool marker = deleted && !column;
                cells[i][rows[i].cells.count++] = (struct cell){family_names[family],
                                                                {(const uint8_t *)"wxyz" + column, !marker},
                                                                {filler, marker ? 0 : size},
                                                                .timestamp = 5,
                                                                .type = marker ? CELL_DELETE_FAMILY : CELL_PUT};
            }
        }
    }
}

struct made_table {
    struct source_options options;
    source_list sources;
    struct cluster_options cluster_options;
    struct cluster *cluster;
    struct source *folder;
    struct table *table;
    struct table_piece pieces[PIECES];
};

static void make_table(struct made_table *made) {
    struct error error;
    make_rows();
    const char *folder = scratch_folder();
    struct table_output *output = table_output_new(folder, "T", nullptr);
    struct piece_output *piece = piece_output_new(output, 0);
    output_files files = {};
    for (size_t i = 0; i < ROWS; i++)
        if (rows[i].cells.count && !piece_output_add(piece, &rows[i], &error))
            cr_assert_fail("%s", error.message);
    assert_ok(piece_output_finish(piece, &files, &error));
    piece_output_free(piece);
    table_output_free(output);

    *made = (struct made_table){.options.resources = &resources};
    assert_ok(source_open(folder, &made->options, &made->folder, &error));
    assert_ok(cluster_open(&made->sources, &made->cluster_options, &resources, &made->cluster, &error));
    made->table = cluster_blank_table(made->cluster);
    vector_each (file, &files) {
        struct bytes family;
        cr_assert(output_path_is_of_table(file->path, "T", &family));
        assert_ok(table_overlay(made->table, made->folder, file->path, family, &error));
    }
    output_files_free(&files);
    for (size_t i = 1; i < PIECES; i++)
        made->pieces[i - 1].range.to = made->pieces[i].range.from = rows[i * i * ROWS / PIECES / PIECES].key;
}

static void close_table(struct made_table *made) {
    cluster_close(made->cluster);
    source_close(made->folder);
}

static struct count_rules rules_of(uint64_t width) {
    static struct family_rules families[FAMILIES];
    for (size_t i = 0; i < FAMILIES; i++)
        families[i] = (struct family_rules){family_names[i], .versions = 1};
    return (struct count_rules){.width = width, .families = {families, FAMILIES}};
}

/* Returns whether the tree has exactly the posts of one sequential count. */
static bool matches_sequential_count(const struct guideposts *tree, size_t family, uint64_t width) {
    struct error error;
    struct post_cursor cursor;
    post_cursor_open(&cursor, tree, &tree->families.items[family]);
    bool same = post_cursor_seek(&cursor, BYTES(""), &error);
    uint64_t bytes = 0;
    uint64_t row_count = 0;
    for (size_t i = 0; same && i < ROWS; i++) {
        bool counted = false;
        bool posted = false;
        vector_each (cell, &rows[i].cells) {
            if (cell->family.data != family_names[family].data)
                continue;
            if (cell->type != CELL_PUT)
                break;
            row_count += !counted;
            counted = true;
            bytes += 20 + 4 + 1 + 1 + cell->value.size;
            if (bytes < width || posted)
                continue;
            same = same && !cursor.at_end && bytes_equal(cursor.post.key, rows[i].key) && cursor.post.bytes == bytes &&
                   cursor.post.rows == row_count && post_cursor_advance(&cursor, &error);
            bytes = row_count = 0;
            posted = true;
        }
    }
    same = same && cursor.at_end;
    post_cursor_close(&cursor);
    return same;
}

static bool resolve(struct post_tally *tally, const struct table *table, struct buffer *image, struct error *error) {
    static const struct key_range everything;
    struct guideposts_writer *writer = guideposts_writer_new("T", BYTES(""), &everything, 1);
    bool ok = post_tally_resolve(tally, table, writer, error);
    buffer_free(image);
    *image = guideposts_writer_finish(writer);
    post_tally_free(tally);
    return ok;
}

Test(stats_tally, pieces_give_the_posts_of_one_sequential_count) {
    static const uint64_t widths[] = {1, 26, 700, 8192, 20000, 100000, 600000, 100 << 20};
    struct made_table made;
    make_table(&made);
    struct buffer image = {};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        struct error error;
        struct count_rules rules = rules_of(widths[i]);
        struct post_tally *tally = post_tally_new(&rules, made.pieces, PIECES, 1, &resources);
        assert_ok(post_tally_read(tally, made.table, nullptr, &error));
        bool needs_table = post_tally_needs_table(tally);
        cr_assert_eq(needs_table, i + 1 < COUNT_OF(widths));
        assert_ok(resolve(tally, needs_table ? made.table : nullptr, &image, &error));
        struct guideposts tree;
        assert_ok(guideposts_open_image(&tree, buffer_bytes(&image), &error));
        cr_assert_eq(tree.families.items[0].total.posts > 0, needs_table);
        for (size_t family = 0; family < FAMILIES; family++)
            cr_assert(matches_sequential_count(&tree, family, widths[i]), "width %zu, family %zu", widths[i], family);
        guideposts_close(&tree);
    }
    buffer_free(&image);
    close_table(&made);
}

Test(stats_tally, posts_that_outgrow_memory_are_refused) {
    struct made_table made;
    make_table(&made);
    struct buffer image = {};
    /* Too little for the spans, then enough for those but not for the posts. */
    for (size_t memory = 4 << 10; memory <= 128 << 10; memory *= 32) {
        struct error error;
        struct resources scarce = {.threads = 2, .memory = memory};
        struct count_rules rules = rules_of(1);
        struct post_tally *tally = post_tally_new(&rules, made.pieces, PIECES, 1, &scarce);
        assert_ok(post_tally_read(tally, made.table, nullptr, &error));
        cr_assert(!resolve(tally, made.table, &image, &error) && error.status == STATUS_REFUSED);
        assert_contains(error.message, "larger width");
    }
    buffer_free(&image);
    close_table(&made);
}

Test(stats_tally, a_table_that_differs_from_what_was_added_is_refused) {
    struct made_table made;
    make_table(&made);
    struct count_rules rules = rules_of(10);
    struct post_tally *tally = post_tally_new(&rules, made.pieces, PIECES, 1, &resources);
    struct cell cell = {BYTES("A"), BYTES("never stored"), .type = CELL_PUT};
    post_tally_add(tally, 0, &(struct row){.key = rows[0].key, .cells = {&cell, 1, 1}});
    struct error error;
    struct buffer image = {};
    cr_assert(!resolve(tally, made.table, &image, &error));
    assert_contains(error.message, "differ");
    buffer_free(&image);
    close_table(&made);
}
