/* Times range estimates from a guide-post file against decoding the same posts as one flat list, which is what Phoenix
 * does. The list is in memory and has the tree's own compact encoding; the tree is read from a file for each query.
 *
 *   guideposts FOLDER      exits 1 if a target is missed */
#include "formats/base/disk.h"
#include "formats/guideposts/estimate.h"
#include "formats/guideposts/writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum { REGIONS = 1000, KEY_SIZE = 32, TREE_QUERIES = 20000, LIST_QUERIES = 10, ROUNDS = 5 };

struct subject {
    uint64_t post_count;
    struct post_list list;
    char *path;
    struct source *source;
    struct source_file *file;
    struct guideposts tree;
    double tree_seconds, list_seconds, partial_list_seconds; /* for one query, in the best round */
};

static uint64_t mixed(uint64_t number) {
    number = (number + 1) * 0x9E3779B97F4A7C15ULL;
    return (number ^ number >> 31) * 0xBF58476D1CE4E5B9ULL >> 8;
}

/* A row of an index on a customer's number, which ends with the data row's key. */
static struct bytes key_of(uint64_t post, char key[KEY_SIZE]) {
    int size = snprintf(key, KEY_SIZE, "customer%010" PRIu64, post * 37) + 1;
    store_be64((uint8_t *)key + size, mixed(post));
    return (struct bytes){(const uint8_t *)key, (size_t)size + 8};
}

static struct buffer build_both(struct subject *subject) {
    static char starts[REGIONS][KEY_SIZE];
    static struct key_range regions[REGIONS];
    for (size_t i = 1; i < REGIONS; i++)
        regions[i - 1].to = regions[i].from = key_of(subject->post_count / REGIONS * i, starts[i]);
    struct guideposts_writer *writer = guideposts_writer_new("BENCH", BYTES(""), regions, REGIONS);
    guideposts_writer_family(writer, BYTES("0"), 1000000);
    for (uint64_t i = 0; i < subject->post_count; i++) {
        char key[KEY_SIZE];
        struct guide_post post = {key_of(i, key), 5000 + mixed(i) % 1000, 1000000 + mixed(i) % 200};
        guideposts_writer_add(writer, &post);
        post_list_add(&subject->list, &post);
    }
    return guideposts_writer_finish(writer);
}

static bool prepare(struct subject *subject, const char *folder, struct error *error) {
    static const struct resources resources = {.threads = 1, .memory = 1 << 30};
    static const struct source_options options = {.resources = &resources};
    struct buffer image = build_both(subject);
    subject->path = memory_printf("%s/%" PRIu64 ".guideposts", folder, subject->post_count);
    bool ok = disk_remove_tree(subject->path, error) && disk_write_whole(subject->path, buffer_bytes(&image), error) &&
              source_open(folder, &options, &subject->source, error) &&
              source_file_open(subject->source, strrchr(subject->path, '/') + 1, &subject->file, error) &&
              guideposts_open(&subject->tree, subject->file, error);
    buffer_free(&image);
    return ok;
}

static struct key_range range_of(const struct subject *subject, uint64_t query, char keys[2][KEY_SIZE]) {
    uint64_t a = mixed(2 * query) % subject->post_count;
    uint64_t b = mixed(2 * query + 1) % subject->post_count;
    return (struct key_range){key_of(MIN(a, b), keys[0]), key_of(MAX(a, b) + 1, keys[1])};
}

static struct post_sum estimate_from_list(const struct post_list *list, struct key_range range, bool stop_early) {
    struct post_sum sum = {};
    struct buffer key = {};
    for (struct scanner scanner = scanner_of(buffer_bytes(&list->encoded)); scanner_left(&scanner);) {
        struct guide_post post = scan_post(&scanner, &key);
        if (!key_range_ends_after(range, post.key)) {
            if (stop_early)
                break;
        } else if (sum.posts || bytes_compare(post.key, range.from) >= 0) {
            sum = post_sum_with(sum, &post);
        }
    }
    buffer_free(&key);
    return sum;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void keep_best(double *best, double start, int queries) {
    double seconds = (now() - start) / queries;
    *best = *best > 0 ? MIN(*best, seconds) : seconds;
}

static bool run_round(struct subject *subject, struct error *error) {
    static struct post_sum answers[TREE_QUERIES];
    char keys[2][KEY_SIZE];
    double start = now();
    for (int i = 0; i < TREE_QUERIES; i++) {
        struct key_range range = range_of(subject, (uint64_t)i, keys);
        struct post_query query = {&subject->tree, subject->tree.families.items, &range, 1, false};
        if (!guideposts_estimate(&query, &answers[i], error))
            return false;
    }
    keep_best(&subject->tree_seconds, start, TREE_QUERIES);
    for (int stop_early = 0; stop_early < 2; stop_early++) {
        start = now();
        for (int i = 0; i < LIST_QUERIES; i++) {
            struct post_sum sum = estimate_from_list(&subject->list, range_of(subject, (uint64_t)i, keys), stop_early);
            if (sum.rows != answers[i].rows || sum.bytes != answers[i].bytes)
                return fail(error, STATUS_DIFFERENT, "the tree and the list disagree on query %d", i);
        }
        keep_best(stop_early ? &subject->partial_list_seconds : &subject->list_seconds, start, LIST_QUERIES);
    }
    return true;
}

static double size_ratio(const struct subject *subject) {
    return (double)source_file_size(subject->file) / (double)subject->list.encoded.size;
}

static bool report(const struct subject *million, const struct subject *ten_million) {
    puts("|Posts|Tree, µs|Whole list, µs|Ratio|List up to the range's end, µs|Ratio|File, bytes|List, bytes|Ratio|");
    puts("|-|-|-|-|-|-|-|-|-|");
    const struct subject *both[] = {million, ten_million};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        const struct subject *subject = both[i];
        printf("|%" PRIu64 "|%.1f|%.0f|%.0f|%.0f|%.0f|%" PRIu64 "|%zu|%.4f|\n", subject->post_count,
               subject->tree_seconds * 1e6, subject->list_seconds * 1e6, subject->list_seconds / subject->tree_seconds,
               subject->partial_list_seconds * 1e6, subject->partial_list_seconds / subject->tree_seconds,
               source_file_size(subject->file), subject->list.encoded.size, size_ratio(subject));
    }
    double speed_up = million->list_seconds / million->tree_seconds;
    double growth = ten_million->tree_seconds / million->tree_seconds;
    printf("\nWith a million posts: %.0f times faster (target: 100), and %.2f%% larger (target: at most 5%%).\n"
           "Ten times the posts: %.2f times the time (target: at most 1.5).\n",
           speed_up, (size_ratio(million) - 1) * 100, growth);
    return speed_up >= 100 && size_ratio(million) <= 1.05 && growth <= 1.5;
}

int main(int argc, char **argv) {
    static struct subject subjects[] = {{.post_count = 1000000}, {.post_count = 10000000}};
    struct error error;
    bool ok = argc == 2 || fail(&error, STATUS_USAGE, "usage: %s FOLDER", argv[0]);
    for (size_t i = 0; ok && i < COUNT_OF(subjects); i++)
        ok = prepare(&subjects[i], argv[1], &error);
    for (size_t round = 0; ok && round < ROUNDS * COUNT_OF(subjects); round++)
        ok = run_round(&subjects[round % COUNT_OF(subjects)], &error);
    bool met = ok && report(&subjects[0], &subjects[1]);
    for (size_t i = 0; ok && i < COUNT_OF(subjects); i++)
        ok = disk_remove_tree(subjects[i].path, &error);
    if (ok)
        return !met;
    (void)fprintf(stderr, "%s\n", error.message);
    return (int)error.status;
}
