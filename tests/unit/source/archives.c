#include "tests/unit/source/trees.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *name, *command;
} kinds[] = {
    {"a.tar", "tar -c ."},
    {"a.tar.gz", "tar -cz ."},
    {"a.tar.zst", "tar -c . | zstd"},
    {"a.tar.xz", "tar --format=pax -c . | xz -0"},
    {"a.zip", "python3 -m zipfile -c ../zip $(ls -A) && cat ../zip"},
};

static const char *pack(const char *folder, size_t kind) {
    const char *path = scratch_path(kinds[kind].name);
    shell_ok("cd %s && (%s) >%s", folder, kinds[kind].command, path);
    return path;
}

static void pipe_in(const char *path) {
    const char *pipe = scratch_path("pipe");
    cr_assert(!mkfifo(pipe, 0600));
    (void)start_program((const char *const[]){"cp", path, pipe, nullptr});
    cr_assert_eq(dup2(open(pipe, O_RDONLY), STDIN_FILENO), STDIN_FILENO);
}

Test(archives, hold_what_the_folder_holds) {
    const char *root = text_of("%s/root", unpack_case("topology"));
    write_file(text_of("%s/caf\xc3\xa9", root), BYTES("accent"));
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        const char *path = pack(root, kind);
        pipe_in(path);
        for (int piped = 0; piped < 2; piped++) {
            struct source *source = open_tree(piped ? "-" : path);
            cr_expect_gt(assert_same_tree(source, root), 100);
            source_close(source);
        }
    }
}

Test(archives, a_cut_or_a_flip_is_caught_or_harmless) {
    const char *root = scratch_path("root");
    for (uint64_t i = 0; i < 3; i++)
        write_noise(text_of("%s/d/%d", root, (int)i), "PWAL", 1020, i);
    const char *damaged = scratch_path("damaged");
    struct random random = {3};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        struct bytes whole = read_file(pack(root, kind));
        int caught = 0;
        for (size_t round = 0; round < 80; round++) {
            struct buffer copy = {};
            buffer_add(&copy, whole);
            /* Plain tar has no checksum of content, nor zip of names. */
            size_t at = kind ? 64 + random_below(&random, whole.size - 64) : 512 + round * 64;
            if (kind && round % 2 && !strstr(kinds[kind].name, "zip"))
                copy.data[at] ^= 0x10;
            else
                copy.size = at;
            write_file(damaged, buffer_bytes(&copy));
            buffer_free(&copy);
            struct source *source = nullptr;
            struct error error;
            if (source_open(damaged, test_options(), &source, &error)) {
                assert_same_tree(source, root);
                source_close(source);
            } else {
                cr_assert_eq(error.status, STATUS_DAMAGED, "%s", error.message);
                assert_contains(error.message, damaged);
                caught++;
            }
        }
        cr_expect_gt(caught, 60, "%s", kinds[kind].name);
    }
}

static void add_entry(struct archive *archive, const char *path, const char *content, const char *hard,
                      const char *soft) {
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, path);
    archive_entry_set_filetype(entry, soft ? AE_IFLNK : AE_IFREG);
    archive_entry_set_size(entry, (la_int64_t)strlen(content));
    if (hard || soft)
        (hard ? archive_entry_set_hardlink : archive_entry_set_symlink)(entry, hard ? hard : soft);
    cr_assert_eq(archive_write_header(archive, entry), ARCHIVE_OK);
    cr_assert_geq(archive_write_data(archive, content, strlen(content)), 0);
    archive_entry_free(entry);
}

Test(archives, names_and_links_lead_nowhere_outside) {
    const char *outside = scratch_folder();
    const char *secret = write_file(text_of("%s/secret", outside), BYTES("secret"));
    const char *path = text_of("%s/hostile.tar", outside);
    struct archive *archive = archive_write_new();
    archive_write_set_format_pax(archive);
    cr_assert_eq(archive_write_open_filename(archive, path), ARCHIVE_OK);
    add_entry(archive, "../up", "1", nullptr, nullptr);
    add_entry(archive, secret, "2", nullptr, nullptr);
    add_entry(archive, "a/../../b//./c", "old", nullptr, nullptr);
    add_entry(archive, "b/c", "new", nullptr, nullptr);
    add_entry(archive, "..", "3", nullptr, nullptr);
    add_entry(archive, "soft", "", nullptr, secret);
    add_entry(archive, "way", "", nullptr, outside);
    add_entry(archive, "way/planted", "4", nullptr, nullptr);
    add_entry(archive, "hard", "", "../secret", nullptr);
    add_entry(archive, "twin", "", "./b/c", nullptr);
    archive_write_free(archive);

    struct source *source = open_tree(path);
    assert_holds(source, "up", BYTES("1"));
    assert_holds(source, secret + 1, BYTES("2"));
    assert_holds(source, "b/c", BYTES("new"));
    assert_holds(source, "twin", BYTES("new"));
    assert_unreadable(source, "soft", STATUS_IO, "no such file");
    assert_unreadable(source, "hard", STATUS_IO, "no such file");
    assert_unreadable(source, "way/secret", STATUS_IO, "no such file");
    source_close(source);
    cr_expect_str_eq(read_text(secret), "secret");
    cr_expect_str_eq(run_shell("ls -A %s", test_options()->resources->temporary_folder).out, "");
    cr_expect_str_eq(run_shell("ls -A %s", outside).out, "hostile.tar\nsecret\n");
}

/* GNU tar stores a file that it meets again as a hard link to itself. */
Test(archives, a_file_may_be_named_twice) {
    const char *root = scratch_path("root");
    write_noise(text_of("%s/WALs/log", root), "PWAL", 3000, 1);
    shell_ok("cd %s && ln WALs/log twin && find . | tar -cf ../twice.tar -T -", root);
    struct source *source = open_tree(text_of("%s/../twice.tar", root));
    cr_expect_eq(assert_same_tree(source, root), 2);
    source_close(source);
}

Test(archives, a_hard_link_keeps_its_content_when_its_target_is_replaced) {
    const char *root = scratch_path("root");
    write_file(text_of("%s/a", root), BYTES("old"));
    shell_ok("cd %s && ln a b && tar -cf ../a.tar a b && rm a && echo newer >a && tar -rf ../a.tar a", root);
    struct source *source = open_tree(text_of("%s/../a.tar", root));
    cr_expect_eq(assert_same_tree(source, root), 2);
    source_close(source);
}

/* cpio's "newc" format gives content only to the last name of a file. */
Test(archives, every_name_of_a_file_in_cpio_has_its_content) {
    static const char *const names[] = {"first", "middle", "last"};
    const struct bytes content = BYTES("PWAL and some edits");
    const char *path = scratch_path("a.cpio");
    struct archive *archive = archive_write_new();
    archive_write_set_format_cpio_newc(archive);
    cr_assert_eq(archive_write_open_filename(archive, path), ARCHIVE_OK);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t size = i + 1 == COUNT_OF(names) ? content.size : 0;
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, names[i]);
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_entry_set_ino(entry, 7);
        archive_entry_set_nlink(entry, COUNT_OF(names));
        archive_entry_set_size(entry, (la_int64_t)size);
        cr_assert_eq(archive_write_header(archive, entry), ARCHIVE_OK);
        cr_assert_geq(archive_write_data(archive, content.data, size), 0);
        archive_entry_free(entry);
    }
    archive_write_free(archive);
    struct source *source = open_tree(path);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_holds(source, names[i], content);
    source_close(source);
}

Test(archives, a_link_that_is_not_followed_is_no_empty_file) {
    const char *top = scratch_folder();
    shell_ok("cd %s && ln -s elsewhere link && tar -cf a.tar link", top);
    struct source *source = open_tree(text_of("%s/a.tar", top));
    struct arena arena = {};
    source_listing listing = {};
    struct error error;
    assert_ok(source_list_folder(source, "", &arena, &listing, &error));
    cr_assert_eq(listing.count, 1);
    cr_expect_gt(listing.items[0].size, 0);
    vector_free(&listing);
    arena_free(&arena);
    source_close(source);
}

Test(archives, a_sparse_file_may_end_in_a_hole) {
    static const char *const commands[] = {"tar -cS .", "tar --format=pax -cSz ."};
    const char *root = scratch_path("root");
    write_noise(text_of("%s/log", root), "PWAL", 5000, 1);
    shell_ok("cd %s && truncate -s 700000 log && truncate -s 20K hole", root);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *path = scratch_path("sparse");
        shell_ok("cd %s && %s >%s", root, commands[i], path);
        struct source *source = open_tree(path);
        cr_expect_eq(assert_same_tree(source, root), 2);
        source_close(source);
    }
}

Test(archives, a_bomb_is_refused) {
    const char *top = scratch_folder();
    shell_ok("cd %s && truncate -s 1T hole && tar -cS hole | zstd >hole.tar.zst && echo >>hole && "
             "tar -cS hole | zstd >sparse.tar.zst && rm hole && truncate -s 400M zeros && "
             "tar -c zeros | zstd -1 >zeros.tar.zst && zstd -q -1 zeros && truncate -s 10K zeros",
             top);
    assert_unopenable(text_of("%s/hole.tar.zst", top), STATUS_DAMAGED, "expands past the limit");
    assert_unopenable(text_of("%s/sparse.tar.zst", top), STATUS_DAMAGED, "expands past the limit");
    assert_unopenable(text_of("%s/zeros.tar.zst", top), STATUS_DAMAGED, "expands past the limit");
    assert_unopenable(text_of("%s/zeros.zst", top), STATUS_DAMAGED, "expands past the limit");
    assert_unopenable(text_of("%s/zeros", top), STATUS_DAMAGED, "holds no files");
}

Test(archives, only_the_tables_that_are_read_take_room) {
    const char *root = scratch_path("root");
    const char *const paths[] = {"data/n/A/r/f/1", "data/n/B/r/f/2", "data/n/C/r/f/3",
                                 "data/n/D/r/f/4", "data/n/E/r/f/5", "archive/data/n/C/r/f/6"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        write_noise(text_of("%s/%s", root, paths[i]), "DATABLK*", 200000, i);
    write_noise(text_of("%s/photo", root), "JFIF", 900000, 9);
    const char *const archives[] = {pack(root, 2), pack(root, 4)};
    ((struct resources *)test_options()->resources)->memory = 1;
    struct rlimit usual;
    cr_assert(!getrlimit(RLIMIT_FSIZE, &usual));
    (void)signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(archives); i++) {
        cr_assert(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){500000, usual.rlim_max}));
        struct source *source = open_tree(archives[i]);
        assert_holds(source, paths[2], read_file(text_of("%s/%s", root, paths[2])));
        assert_holds(source, paths[5], read_file(text_of("%s/%s", root, paths[5])));
        assert_unreadable(source, paths[0], STATUS_IO, "File too large");
        cr_assert(!setrlimit(RLIMIT_FSIZE, &usual));
        assert_same_tree(source, root);
        source_close(source);
    }
    pipe_in(archives[0]);
    struct source *source = open_tree("-");
    assert_holds(source, paths[4], read_file(text_of("%s/%s", root, paths[4])));
    assert_unreadable(source, "photo", STATUS_DAMAGED, "does not start as any file of HBase");
    source_close(source);
}

Test(archives, a_pipe_may_hold_one_segment_but_not_nothing) {
    const char *path = scratch_path("log");
    struct bytes content = write_noise(path, "PWAL", 600000, 1);
    pipe_in(path);
    struct source *source = open_tree("/dev/stdin");
    cr_expect(source_is_single_file(source));
    assert_holds(source, "stdin", content);
    source_close(source);
    assert_unopenable("-", STATUS_DAMAGED, "standard input: is empty");
}
