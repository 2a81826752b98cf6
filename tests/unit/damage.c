/* Captured root directories with one file removed, cut or spoilt. Each rebuild is right, or fails and writes nothing,
 * or the loss is one that docs/how-it-works.md lists as leaving no trace. THOROUGH=1 tries every file of more cases. */
#include "formats/base/disk.h"
#include "tests/unit/support/cases.h"
#include "wal/survey.h"

#include <unistd.h>

struct logged {
    const char *path, *region;
    uint64_t offset, sequence;
    bool is_marker;
};

struct trial {
    const char *folder;
    struct random random;
    VECTOR(const char *) files;
    VECTOR(struct logged) entries;
    size_t right, failed, traceless;
    int64_t horizons; /* the sum over the indexes of the last output */
};

static bool thorough(void) {
    return getenv("THOROUGH");
}

static bool is_segment(const char *path) {
    return strstr(path, "WALs/") && !strstr(path, "Master") && !strstr(path, "master") && !strstr(path, ".crc");
}

static bool is_hfile(const char *path) {
    return source_recognise(read_file(path)) == CONTENT_HFILE && !strstr(path, "/SYSTEM.STATS/") &&
           !strstr(path, "/MasterData/");
}

static void read_entries(struct trial *trial, const char *path) {
    static const struct source_options options;
    struct source *source;
    struct wal_reader *reader;
    const struct wal_entry *entry;
    struct error error;
    assert_ok(source_open(path, &options, &source, &error));
    assert_ok(wal_reader_open(source, strrchr(path, '/') + 1, 0, UINT64_MAX, nullptr, nullptr, &reader, &error));
    wal_reader_skim(reader);
    while (wal_reader_next(reader, &entry, &error) == STEP_ITEM)
        *vector_add(&trial->entries) =
            (struct logged){path, text_of("%s", entry->region.data), entry->offset + entry->size, entry->sequence,
                            entry->markers.count};
    wal_reader_close(reader);
    source_close(source);
}

/* Whether no region betrays the loss of the segment's entries that end after this offset. */
static bool wal_loss_is_traceless(const struct trial *trial, const char *path, uint64_t offset) {
    vector_each (first, &trial->entries) {
        if (first->path != path || first->offset <= offset)
            continue;
        size_t lost = 0;
        bool writes_again = false, flushes = false;
        vector_each (other, &trial->entries) {
            bool follows = other->sequence >= first->sequence && !strcmp(other->region, first->region);
            lost += follows && other->path == path;
            writes_again |= follows && other->path != path;
            flushes |= follows && other->is_marker;
        }
        if (lost > WAL_HARMLESS_SKIP && writes_again && (offset || !flushes))
            return false;
    }
    return true;
}

static bool is_named_by_a_marker(const struct trial *trial, const char *path) {
    const char *name = strrchr(path, '/') + 1;
    vector_each (file, &trial->files) {
        struct bytes content = is_segment(*file) ? read_file(*file) : BYTES("");
        if (memmem(content.data, content.size, name, strlen(name)))
            return true;
    }
    return false;
}

static bool came_out_wrong;

static void note_difference(const char *got, const char *wanted, const char *) {
    came_out_wrong |= strcmp(got, wanted) != 0;
}

static int64_t sum_of_horizons(const char *output) {
    const char *path = text_of("%s/manifest.json", output);
    const json_t *indexes = path_exists(path) ? json_at(parse_json(read_text(path)), "indexes") : nullptr;
    int64_t sum = 0;
    for (size_t i = 0; i < json_array_size(indexes); i++)
        sum += json_integer_value(json_at(json_array_get(indexes, i), "horizon"));
    return sum;
}

/* Returns whether any method gave a wrong index. */
static bool rebuild(struct trial *trial, const char *what) {
    static const char *const methods[][2] = {{"default", "--overlap 1ms"}, {"reconcile", "--method reconcile"}};
    came_out_wrong = false;
    for (size_t i = 0; i < (thorough() ? COUNT_OF(methods) : 1); i++) {
        const char *method = methods[i][0], *output = text_of("%s/%s", trial->folder, method);
        struct run run = run_on_case(trial->folder, "rebuild", text_of("-o %s %s", method, methods[i][1]));
        if (run.status == STATUS_OK) {
            judge_case(trial->folder, method, note_difference);
            trial->horizons = sum_of_horizons(output);
            ++*(came_out_wrong ? &trial->traceless : &trial->right);
        } else {
            cr_assert(run.status == STATUS_REFUSED || run.status == STATUS_DAMAGED || strstr(run.err, "has no index") ||
                          strstr(run.err, ": no such file"),
                      "%s: exit status %d\n%s", what, run.status, run.err);
            trial->failed++;
        }
        struct error error;
        assert_ok(disk_remove_tree(output, &error));
    }
    return came_out_wrong;
}

static void remove_file(struct trial *trial, const char *path, struct bytes content) {
    bool hfile = is_hfile(path);
    /* Most of a small case's files belong to this table, which nothing reads. */
    if (!thorough() && (strstr(path, "/SYSTEM.LOG/") || !(content.size > 4000 || strstr(path, "/SHOP."))))
        return;
    cr_assert_eq(unlink(path), 0);
    bool wrong = rebuild(trial, path);
    write_file(path, content);
    /* A table that writes no WAL is taken as of the flush before. */
    struct trial whole = *trial;
    int64_t whole_horizons = wrong && hfile && !rebuild(&whole, path) ? whole.horizons : 0;
    cr_expect(!wrong || (is_segment(path)
                             ? wal_loss_is_traceless(trial, path, 0)
                             : hfile && (!is_named_by_a_marker(trial, path) || trial->horizons < whole_horizons)),
              "wrong without %s", path);
}

static void cut_segment(struct trial *trial, const char *path, struct bytes content) {
    for (int i = 0; is_segment(path) && content.size && i < (thorough() ? 12 : 2); i++) {
        size_t size = random_below(&trial->random, content.size);
        write_file(path, (struct bytes){content.data, size});
        cr_expect(!rebuild(trial, path) || wal_loss_is_traceless(trial, path, size), "wrong with %zu bytes of %s", size,
                  path);
    }
}

static void flip_bit(struct trial *trial, const char *path, struct bytes content) {
    for (int i = 0; is_hfile(path) && i < (thorough() ? 12 : 3); i++) {
        size_t bit = random_below(&trial->random, content.size * 8);
        ((uint8_t *)content.data)[bit / 8] ^= 1 << bit % 8;
        write_file(path, content);
        cr_expect(!rebuild(trial, path), "wrong with bit %zu of %s flipped", bit, path);
        ((uint8_t *)content.data)[bit / 8] ^= 1 << bit % 8;
        write_file(path, content);
    }
}

static void damage_each_file(void (*damage)(struct trial *trial, const char *path, struct bytes content)) {
    static const char *const names[] = {"first", "history", "topology", "legacy-failure", "local", "drift"};
    struct trial trial = {.random = {1}};
    for (size_t i = 0; i < (thorough() ? COUNT_OF(names) : 1); i++) {
        trial.folder = unpack_case(names[i]);
        trial.files.count = trial.entries.count = 0;
        /* Side files would catch everything by their checksums. */
        char *found =
            (char *)run_shell("find '%s/root' -name '*.crc' -delete -o -type f -print | sort", trial.folder).out;
        for (const char *path; *(path = strsep(&found, "\n"));) {
            *vector_add(&trial.files) = path;
            if (is_segment(path))
                read_entries(&trial, path);
        }
        vector_each (path, &trial.files) {
            struct bytes content = read_file(*path);
            damage(&trial, *path, content);
            write_file(*path, content);
        }
    }
    if (thorough())
        (void)fprintf(stderr, "%s: %zu right, %zu failed, %zu traceless\n", criterion_current_test->name, trial.right,
                      trial.failed, trial.traceless);
    cr_assert(trial.right && trial.failed, "%zu right, %zu failed", trial.right, trial.failed);
    vector_free(&trial.files);
    vector_free(&trial.entries);
}

Test(damage, removing_a_file) {
    damage_each_file(remove_file);
}

Test(damage, cutting_a_segment) {
    damage_each_file(cut_segment);
}

Test(damage, flipping_a_bit_of_an_hfile) {
    damage_each_file(flip_bit);
}

Test(damage, after_a_segment_without_its_trailer_a_few_missing_ids_are_a_loss) {
    const char *folder = unpack_case("topology");
    struct run run =
        run_shell("cd '%s' && find . -name '*.crc' -delete && truncate -s 2578 root/WALs/*35337*/*740968", folder);
    assert_status(run, 0);
    run = run_on_case(folder, "rebuild", "-o out --method reconcile");
    assert_status(run, STATUS_REFUSED);
    assert_contains(text_of("%s%s", run.out, run.err), "lost WAL segment");
}
