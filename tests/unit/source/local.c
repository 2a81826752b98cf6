/* Folders and single files, with their checksum side files, compressed files and moves. */
#include "tests/unit/source/trees.h"

#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

Test(local, lists_in_order_and_stays_inside) {
    const char *top = scratch_folder();
    shell_ok("cd %s && mkdir -p in/b && echo 1 >in/c && echo 2 >in/a && echo 3 >secret && mkfifo in/pipe", top);
    struct source *source = open_tree(text_of("file://%s/in/", top));
    cr_expect_str_eq(names_in(source, ""), "a b/ c");
    cr_expect_str_eq(names_in(source, "absent"), "");
    assert_holds(source, "a", BYTES("2\n"));
    assert_unreadable(source, "../secret", STATUS_DAMAGED, "leads outside");
    assert_unreadable(source, "b/../../secret", STATUS_DAMAGED, "leads outside");
    assert_unreadable(source, text_of("%s/secret", top), STATUS_DAMAGED, "leads outside");
    assert_unreadable(source, "pipe", STATUS_IO, "in/pipe: no such file");
    struct buffer content = {};
    struct error error;
    cr_expect_not(source_read_whole(source, "a", 1, &content, &error));
    source_close(source);
    assert_unopenable(text_of("%s/absent", top), STATUS_IO, "No such file");
}

Test(local, a_single_file_hides_its_neighbours_but_not_recovered_edits) {
    const char *top = scratch_folder();
    shell_ok("cd %s && mkdir recovered.edits && cd recovered.edits && echo PWAL >7 && echo PWAL >8", top);
    cr_assert(!chdir(text_of("%s/recovered.edits", top)));
    struct source *source = open_tree("7");
    cr_expect_str_eq(names_in(source, ""), "7");
    assert_unreadable(source, "8", STATUS_IO, "no such file");
    struct source_file *file = nullptr;
    struct error error;
    assert_ok(source_file_open(source, "7", &file, &error));
    assert_contains(source_file_name(file), "recovered.edits/7");
    cr_expect_not(source_file_read(file, 4, (char[2]){}, 2, &error));
    assert_contains(error.message, "beyond its end");
    source_file_close(file);
    source_close(source);
}

enum { MANY_FILES = 100000, DISTINCT_FILES = 50 };

static bool read_own_number(void *context, size_t task, unsigned, struct error *error) {
    size_t index = task * 7919 % MANY_FILES;
    uint8_t number = 0;
    return source_file_read(((struct source_file **)context)[index], 0, &number, 1, error) &&
           (number == index % DISTINCT_FILES || fail(error, STATUS_DAMAGED, "file %zu gave %d", index, number));
}

Test(local, open_files_outnumber_descriptors) {
    const char *top = scratch_folder();
    for (unsigned i = 0; i < DISTINCT_FILES; i++)
        write_file(text_of("%s/%u", top, i), (struct bytes){&(uint8_t){(uint8_t)i}, 1});
    cr_assert(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){1024, 1024}));
    struct source *source = open_tree(top);
    static struct source_file *files[MANY_FILES];
    struct error error;
    bool ok = true;
    for (size_t i = 0; ok && i < MANY_FILES; i++)
        ok = source_file_open(source, text_of("%zu", i % DISTINCT_FILES), &files[i], &error);
    assert_ok(ok && parallel_for(4, MANY_FILES, read_own_number, files, &error));
    for (size_t i = 0; i < MANY_FILES; i++)
        source_file_close(files[i]);
    source_close(source);
}

Test(local, follows_files_that_hbase_moves) {
    static const char *const routes[][4] = {
        {"r/WALs/s/log", "r/WALs/s-splitting/log", "r/oldWALs/log"},
        {"WALs/s-splitting/log", "oldWALs/s/log", "corrupt/log"},
        {"data/n/t/r/f/recovered.hfiles/a", "data/n/t/r/f/a", "archive/data/n/t/r/f/a"},
        {"r/mobdir/data/n/t/r/f/b", "r/archive/data/n/t/r/f/b"},
    };
    const char *top = scratch_folder();
    write_file(text_of("%s/other", top), BYTES("x"));
    cr_assert(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){40, 40}));
    struct source *source = open_tree(top);
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        struct source_file *file = nullptr;
        struct error error;
        write_file(text_of("%s/%s", top, routes[i][0]), BYTES("content"));
        assert_ok(source_file_open(source, routes[i][0], &file, &error));
        for (const char *const *place = routes[i]; *place; place++) {
            cr_assert(!unlink(text_of("%s/%s", top, place[0])));
            if (place[1])
                write_file(text_of("%s/%s", top, place[1]), BYTES("content"));
            /* Crowds the file's descriptor out. */
            struct source_file *crowd[200];
            for (size_t j = 0; j < COUNT_OF(crowd); j++)
                assert_ok(source_file_open(source, "other", &crowd[j], &error));
            for (size_t j = 0; j < COUNT_OF(crowd); j++)
                source_file_close(crowd[j]);
            char text[8] = "";
            cr_assert_eq(source_file_read(file, 0, text, 7, &error), place[1] != nullptr, "%s", place[0]);
            assert_contains(place[1] ? text : error.message, place[1] ? "content" : "removed while being read");
            if (place[1])
                assert_holds(source, routes[i][0], BYTES("content"));
        }
        source_file_close(file);
    }
    source_close(source);
}

static void write_sums(const char *path, struct bytes content) {
    struct buffer sums = {};
    buffer_add(&sums, BYTES("crc\0\0\0\2\0"));
    for (size_t at = 0; at < content.size; at += 512)
        buffer_add_be32(&sums, (uint32_t)crc32(0, content.data + at, (uInt)MIN(content.size - at, 512)));
    write_file(path, buffer_bytes(&sums));
    buffer_free(&sums);
}

Test(local, side_files_betray_every_flip_that_a_read_touches) {
    const char *top = scratch_folder();
    const char *path = text_of("%s/log", top);
    struct bytes content = write_noise(path, "PWAL", 3000, 1);
    write_sums(text_of("%s/.log.crc", top), content);
    struct random random = {2};
    for (int round = 0; round < 200; round++) {
        uint8_t bytes[3004];
        size_t flip = SOURCE_HEAD_SIZE + random_below(&random, content.size - SOURCE_HEAD_SIZE);
        bytes_copy(bytes, content);
        bytes[flip] ^= 1;
        write_file(path, (struct bytes){bytes, content.size});
        size_t from = random_below(&random, content.size);
        size_t size = 1 + random_below(&random, content.size - from);
        struct source *source = open_tree(round % 2 ? top : path);
        struct source_file *file = nullptr;
        struct error error;
        assert_ok(source_file_open(source, "log", &file, &error));
        bool is_touched = flip / 512 >= from / 512 && flip / 512 <= (from + size - 1) / 512;
        cr_assert_neq(source_file_read(file, from, bytes, size, &error), is_touched);
        if (is_touched)
            assert_contains(error.message, text_of("offset %zu do not match %s/.log.crc", flip / 512 * 512, top));
        else
            cr_assert_arr_eq(bytes, content.data + from, size);
        source_file_close(file);
        source_close(source);
    }
}

Test(local, side_files_betray_a_cut_unless_the_file_may_be_growing) {
    const char *top = scratch_folder();
    struct bytes content = write_noise(text_of("%s/WALs/s/longer", top), "", 3000, 1);
    struct bytes start = {content.data, 1300};
    write_sums(text_of("%s/WALs/s/.longer.crc", top), start);
    write_file(text_of("%s/WALs/s/shorter", top), start);
    write_sums(text_of("%s/WALs/s/.shorter.crc", top), content);
    shell_ok("cd %s && cp -r WALs/s oldWALs && echo x >plain && echo 'not sums' >.plain.crc", top);
    struct source *source = open_tree(top);
    assert_holds(source, "WALs/s/longer", content);
    assert_holds(source, "WALs/s/shorter", start);
    assert_holds(source, "plain", BYTES("x\n"));
    assert_unreadable(source, "oldWALs/shorter", STATUS_DAMAGED, "shows that it was longer");
    source_close(source);
}

Test(local, compressed_files_appear_expanded) {
    const char *top = scratch_folder();
    struct bytes content = write_noise(text_of("%s/both", top), "PWAL", 700000, 1);
    shell_ok("cd %s && zstd -q both && cp both.zst a.zst && gzip <both >b.gz && head -c 9 both.zst >cut.zst && "
             "head -c -2 a.zst >late.zst && (head -c 5 both | gzip; tail -c +6 both | gzip) >joined.gz && "
             "zstd </dev/null >empty.zst && : >nothing.zst && seq 99 | gzip >notes.gz && truncate -s 5 both",
             top);
    struct source *source = open_tree(top);
    shell_ok("cd %s && zstd -dc a.zst | xz -0 | tee a.xz >c.xz", top);
    cr_expect_str_eq(names_in(source, ""), "a a.xz b both both.zst c cut empty joined late notes nothing");
    static const char *const whole[] = {"a", "b", "a", "a.xz", "both.zst", "c", "joined"};
    for (size_t i = 0; i < COUNT_OF(whole); i++)
        assert_holds(source, whole[i], content);
    assert_holds(source, "both", (struct bytes){content.data, 5});
    assert_holds(source, "empty", BYTES(""));
    assert_holds(source, "notes", read_file(text_of("%s/notes.gz", top)));
    assert_unreadable(source, "cut", STATUS_DAMAGED, "cut.zst: cannot unpack");
    assert_unreadable(source, "late", STATUS_DAMAGED, "late.zst: cannot unpack");
    assert_unreadable(source, "nothing", STATUS_DAMAGED, "nothing.zst: is empty");
    source_close(source);

    source = open_tree(text_of("%s/b.gz", top));
    cr_expect_str_eq(names_in(source, ""), "b");
    assert_holds(source, "b", content);
    source_close(source);
}

struct expansion_test {
    struct source *source;
    struct bytes contents[4];
};

static bool read_expanded(void *context, size_t task, unsigned, struct error *error) {
    const struct expansion_test *test = context;
    struct buffer content = {};
    bool ok = source_read_whole(test->source, (char[]){(char)('0' + task % 4), 0}, SIZE_MAX, &content, error) &&
              (bytes_equal(buffer_bytes(&content), test->contents[task % 4]) || fail(error, STATUS_DAMAGED, "differs"));
    buffer_free(&content);
    return ok;
}

Test(local, threads_expand_side_by_side) {
    const char *top = scratch_folder();
    struct expansion_test test;
    for (size_t i = 0; i < COUNT_OF(test.contents); i++)
        test.contents[i] = write_noise(text_of("%s/%zu", top, i), "PWAL", 3 << 20, i);
    shell_ok("zstd -q --rm %s/*", top);
    test.source = open_tree(top);
    struct error error;
    assert_ok(parallel_for(8, 16, read_expanded, &test, &error));
    source_close(test.source);
}
