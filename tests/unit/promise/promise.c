/* The promise, on random histories: every run either refuses or leaves the index equal to a naive model's, and a run
 * that has everything never refuses. SEEDS=N runs more of them, FIRST_SEED=N others, and KEEP_IN=DIR
 * keeps the files of one that fails. */
#include "tests/unit/promise/shop.h"
#include "tests/unit/tasks/scheduler.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_SEEDS = 12, IN_FLIGHT_MS = 3 * 60 * 1000, HARMLESS_SKIP = 16 };

enum method { BY_DEFAULT, BY_REPLAY, BY_RECONCILE, BY_FULL, METHOD_COUNT };
static const char *const method_options[] = {"--overlap=1ms", "--method=replay", "--method=reconcile", "--method=full"};

struct trial {
    struct shop shop;
    uint64_t seed;
    const char *folder, *copy;
    int64_t resumption; /* when maintenance resumed, or 0 */
};

static void pass_time(struct shop *shop, size_t steps, bool writes) {
    for (size_t i = 0; i < steps; i++) {
        if (sim_chance(&shop->sim, 12))
            shop_housekeep(shop);
        else if (writes)
            shop_write(shop);
    }
}

static void wait_out_writes_in_flight(struct shop *shop) {
    shop->sim.now += 2 * (int64_t)IN_FLIGHT_MS;
    for (size_t i = 0; i < SERVER_COUNT; i++)
        sim_roll(&shop->sim, i);
}

static void suffer_outage(struct trial *trial) {
    struct shop *shop = &trial->shop;
    shop_open(shop, text_of("%s/live", trial->folder), trial->seed);
    shop->backdates = sim_chance(&shop->sim, 30);
    shop->bulk_loads = sim_chance(&shop->sim, 20);
    pass_time(shop, random_below(&shop->sim.random, 250), true);
    shop_set_state(shop, 'x');
    pass_time(shop, 1 + random_below(&shop->sim.random, 200), true);
    shop->index_compacts = false;
    /* Beating a marker after a backdated write takes a timestamp below the horizon. */
    if (shop->backdates)
        wait_out_writes_in_flight(shop);
}

/* Copies as a tool would: a folder is listed once, and the cluster may go on before each folder in it. */
static void copy_tree(struct trial *trial, const char *path, size_t steps, bool writes) {
    const char *from = text_of("%s/%s", trial->shop.sim.root, path);
    struct stat status;
    if (stat(from, &status))
        return;
    if (!S_ISDIR(status.st_mode)) {
        sim_sync(&trial->shop.sim);
        write_file(text_of("%s/%s", trial->copy, path), read_file(from));
        return;
    }
    struct dirent **entries = nullptr;
    int count = scandir(from, &entries, nullptr, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (entries[i]->d_type == DT_DIR && *name != '.')
            pass_time(&trial->shop, steps, writes);
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            copy_tree(trial, text_of("%s/%s", path, name), steps, writes);
        free(entries[i]);
    }
    free((void *)entries);
}

static void copy_at_rest(struct trial *trial, const char *name) {
    trial->copy = text_of("%s/%s", trial->folder, name);
    copy_tree(trial, ".", 0, false);
}

/* Maintenance resumes before the part with this number, if it has not yet. */
static void copy_in_any_order(struct trial *trial, size_t resumption) {
    const char *parts[] = {"data/default/" CATALOG_TABLE, "data/default/" DATA_TABLE, "data/default/" INDEX_TABLE,
                           "WALs", "oldWALs"};
    trial->copy = text_of("%s/skewed", trial->folder);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        size_t chosen = i + random_below(&trial->shop.sim.random, COUNT_OF(parts) - i);
        if (i == resumption && !trial->shop.maintained)
            shop_set_state(&trial->shop, 'b');
        pass_time(&trial->shop, 8, true);
        copy_tree(trial, parts[chosen], 1, true);
        parts[chosen] = parts[i];
    }
}

struct repair {
    bool refused;
    const char *complaint;
    int64_t horizon;
};

static bool also_by_tasks;

static void compare_with_tasks(const struct trial *trial, const char *options, struct run alone, const char *output) {
    struct run spread = run_scheduled(
        &(struct scheduler){}, "/",
        text_of("rebuild %s -o %s.spread --no-stats --index %s %s", trial->copy, output, INDEX_TABLE, options));
    if (spread.status == alone.status && !alone.status)
        spread = run_shell("diff -r -I '\"created\"' -x load.sh %s %s.spread", output, output);
    cr_assert_eq(spread.status, alone.status, "seed %" PRIu64 ", %s:\n%s%s", trial->seed, options, spread.out,
                 spread.err);
}

static struct repair repair(const struct trial *trial, enum method method, const char *option, cell_list *loaded) {
    const char *output = text_of("%s.out%d", trial->copy, method);
    struct run run = run_rekindle("rebuild", trial->copy, "-o", output, "--no-stats", "--index", INDEX_TABLE,
                                  method_options[method], option);
    if (also_by_tasks)
        compare_with_tasks(trial, text_of("%s %s", method_options[method], option), run, output);
    if (run.status == STATUS_REFUSED) {
        cr_assert(!path_exists(output), "seed %" PRIu64 ": refused, yet wrote %s", trial->seed, output);
        return (struct repair){true, run.err, 0};
    }
    cr_assert_eq(run.status, 0, "seed %" PRIu64 ": exit status %d\n%s", trial->seed, run.status, run.err);
    cell_list_load(loaded, output, INDEX_TABLE);
    const json_t *manifest = parse_json(read_text(text_of("%s/manifest.json", output)));
    return (struct repair){.horizon = json_integer_value(json_at(manifest, "indexes.0.horizon"))};
}

/* Returns whether the method did the repair. */
static bool check_method(const struct trial *trial, enum method method, bool may_refuse) {
    const char *what = text_of("seed %" PRIu64 ", %s", trial->seed, method_options[method]);
    cell_list loaded = {};
    struct repair result = repair(trial, method, "--overlap=1ms", &loaded);
    cr_assert(may_refuse || !result.refused, "%s: %s", what, result.complaint);
    /* With an earlier horizon, load.sh would ask for a follow-up run before activating the index. */
    bool done = !result.refused && result.horizon > trial->resumption;
    if (done)
        assert_same_index(method == BY_FULL ? index_text(&loaded, false) : shop_index_with(&trial->shop, &loaded),
                          shop_wanted_index(&trial->shop), what);
    vector_free(&loaded);
    return done;
}

static uint64_t setting(const char *name, uint64_t usual) {
    const char *text = getenv(name);
    return text ? strtoull(text, nullptr, 10) : usual;
}

/* Returns how many runs did a repair. */
typedef size_t scenario(struct trial *trial);

static size_t try_seed(scenario *play, uint64_t seed) {
    struct error error;
    struct trial trial = {.seed = seed, .folder = getenv("KEEP_IN") ? getenv("KEEP_IN") : scratch_path("trial")};
    assert_ok(disk_remove_tree(trial.folder, &error));
    suffer_outage(&trial);
    size_t repairs = play(&trial);
    sim_stop(&trial.shop.sim);
    assert_ok(disk_remove_tree(trial.folder, &error));
    return repairs;
}

static void try_seeds(scenario *play, uint64_t seeds) {
    size_t repairs = 0;
    uint64_t first = setting("FIRST_SEED", 1);
    for (uint64_t seed = first; seed < first + setting("SEEDS", seeds); seed++)
        repairs += try_seed(play, seed);
    cr_assert(repairs, "every run refused, so nothing was shown");
}

static size_t everything_present(struct trial *trial) {
    copy_at_rest(trial, "copy");
    size_t repairs = 0;
    /* Once a bulk-loaded file is compacted, the history that it held is gone. */
    for (enum method method = 0; method < METHOD_COUNT; method++)
        repairs += check_method(trial, method, method == BY_REPLAY && trial->shop.bulk_loads);
    return repairs;
}

Test(promise, with_everything_present_no_method_refuses_or_errs) {
    try_seeds(everything_present, USUAL_SEEDS);
}

static size_t count_entries(const struct sim_segment *segment, const struct sim_region *region) {
    size_t count = 0;
    vector_each (entry, &segment->entries)
        count += entry->region == region;
    return count;
}

static bool loses_data_edits_without_trace(const struct sim_segment *segment) {
    vector_each (entry, &segment->entries) {
        if (entry->is_edit && !strcmp(entry->region->forged.table, DATA_TABLE) &&
            count_entries(segment, entry->region) <= HARMLESS_SKIP)
            return true;
    }
    return false;
}

static size_t old_wals_deleted(struct trial *trial) {
    struct sim *sim = &trial->shop.sim;
    sim_tidy(sim);
    bool traceless = false;
    size_t left = 1 + random_below(&sim->random, sim->segments.count);
    vector_each (segment, &sim->segments) {
        if ((*segment)->archived && left && left--) {
            traceless = traceless || loses_data_edits_without_trace(*segment);
            cr_assert_eq(unlink((*segment)->path), 0);
        }
    }
    copy_at_rest(trial, "copy");
    return (size_t)check_method(trial, BY_DEFAULT, true) + (!traceless && check_method(trial, BY_REPLAY, true));
}

Test(promise, once_hbase_has_deleted_old_wals_no_run_errs) {
    try_seeds(old_wals_deleted, 5 * (uint64_t)USUAL_SEEDS);
}

/* Whether a region's unflushed ids would jump over this segment by more than a healthy log's do. */
static bool would_be_missed(const struct sim *sim, size_t number) {
    const struct sim_segment *segment = sim->segments.items[number];
    for (size_t later = number + 1; later < sim->segments.count; later++) {
        const struct sim_segment *next = sim->segments.items[later];
        vector_each (entry, &segment->entries) {
            const struct sim_store *store = &entry->region->stores[0];
            bool all_unflushed = store->memory.count && store->memory.items[0].cell.sequence <= entry->sequence &&
                                 (!entry->region->stores[1].files.count ||
                                  vector_last(&entry->region->stores[1].files)->sequence < entry->sequence);
            size_t from_here = 0;
            for (const struct sim_entry *other = entry; other <= vector_last(&segment->entries); other++)
                from_here += other->region == entry->region;
            if (next->server == segment->server && all_unflushed && from_here > HARMLESS_SKIP &&
                count_entries(next, entry->region))
                return true;
        }
    }
    return false;
}

static size_t segment_lost(struct trial *trial) {
    struct sim *sim = &trial->shop.sim;
    for (size_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < 50; i++)
            shop_write(&trial->shop);
        wait_out_writes_in_flight(&trial->shop);
    }
    size_t number = random_below(&sim->random, sim->segments.count);
    size_t tried = 0;
    for (; tried < sim->segments.count && !would_be_missed(sim, number); tried++)
        number = (number + 1) % sim->segments.count;
    if (tried < sim->segments.count)
        cr_assert_eq(unlink(sim->segments.items[number]->path), 0);
    copy_at_rest(trial, "copy");
    for (enum method method = 0; method < METHOD_COUNT; method++)
        check_method(trial, method, true);
    return tried < sim->segments.count; /* here it is a loss that shows something */
}

Test(promise, after_losing_a_segment_no_run_errs) {
    try_seeds(segment_lost, USUAL_SEEDS);
}

static size_t copied_while_running(struct trial *trial) {
    struct shop *shop = &trial->shop;
    shop_set_state(shop, 'b');
    trial->resumption = shop->sim.now;
    pass_time(shop, 20, true);
    wait_out_writes_in_flight(shop);
    copy_in_any_order(trial, 0);
    pass_time(shop, 30, true);
    return (size_t)check_method(trial, BY_DEFAULT, true) + check_method(trial, BY_REPLAY, true) +
           check_method(trial, BY_RECONCILE, true);
}

Test(promise, a_copy_taken_while_writes_go_on_repairs_the_live_index) {
    try_seeds(copied_while_running, 2 * (uint64_t)USUAL_SEEDS);
}

/* The first output cannot know of the writes between the copy and the resumption; the follow-up run closes that gap. */
static size_t resumed_during_the_copy(struct trial *trial) {
    struct shop *shop = &trial->shop;
    shop->backdates = shop->bulk_loads = false;
    copy_in_any_order(trial, random_below(&shop->sim.random, 5));
    cell_list loaded = {};
    struct repair first =
        repair(trial, sim_chance(&shop->sim, 50) ? BY_REPLAY : BY_RECONCILE, "--overlap=1ms", &loaded);
    if (first.refused)
        return 0;
    vector_each (cell, &loaded)
        sim_write(&shop->sim, INDEX_TABLE, &(struct wal_cell){cell->row, cell->cell}, 1);
    pass_time(shop, 20, true);
    wait_out_writes_in_flight(shop);
    copy_at_rest(trial, "later");
    loaded.count = 0;
    struct repair second = repair(trial, BY_DEFAULT, text_of("--since=%" PRId64, first.horizon), &loaded);
    const char *what = text_of("seed %" PRIu64 ", follow-up", trial->seed);
    cr_assert(!second.refused, "%s: %s", what, second.complaint);
    assert_same_index(shop_index_with(shop, &loaded), shop_wanted_index(shop), what);
    vector_free(&loaded);
    return 1;
}

Test(promise, a_follow_up_run_closes_the_gap_of_an_early_copy) {
    try_seeds(resumed_during_the_copy, 2 * (uint64_t)USUAL_SEEDS);
}

Test(promise, tasks_give_the_same_verdicts_and_files) {
    also_by_tasks = true;
    try_seeds(everything_present, 2);
    try_seeds(copied_while_running, 4);
}

Test(promise_faults, a_hole_in_one_parents_ids_says_nothing_of_the_others) {
    try_seed(everything_present, 79);
}

Test(promise_faults, an_ancestors_edits_join_only_a_history_that_reaches_back_to_them) {
    try_seed(everything_present, 82);
}

Test(promise_faults, an_empty_catalog_is_a_loss) {
    try_seed(segment_lost, 104);
}

Test(promise_faults, a_segment_archived_during_the_copy_is_missed) {
    try_seed(copied_while_running, 72);
}

Test(promise_faults, families_copied_at_different_times_make_no_mixed_row) {
    try_seed(copied_while_running, 216);
}
