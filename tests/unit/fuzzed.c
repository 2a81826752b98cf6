/* Replays tests/fuzz/corpus.tar.zst, which holds what fuzzing found, through each fuzz target. */
#include "tests/fuzz/targets/targets.h"
#include "tests/unit/support/support.h"

static void replay(const char *name) {
    const char *folder = scratch_folder();
    struct run run = run_shell("tar -C '%s' -xf tests/fuzz/corpus.tar.zst %s", folder, name);
    assert_status(run, 0);
    size_t outcomes[2] = {};
    for (const char *const *path = matching_paths(text_of("%s/%s/*", folder, name)); *path; path++)
        outcomes[fuzz_run(fuzz_target_named(name), read_file(*path))]++;
    cr_assert(outcomes[true] && outcomes[false], "%zu accepted, %zu rejected", outcomes[true], outcomes[false]);
}

#define TARGET(name)                                                                                                   \
    Test(fuzzed, name) {                                                                                               \
        replay(#name);                                                                                                 \
    }

TARGET(wal)
TARGET(hfile)
TARGET(layout)
TARGET(records)
TARGET(catalog)
TARGET(sql)
TARGET(guideposts)
TARGET(query)
