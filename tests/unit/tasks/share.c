/* What each task reads, as the kernel reports it, and that it reads what was planned. */
#include "formats/base/vector.h"
#include "tests/unit/tasks/scheduler.h"

#include <ftw.h>
#include <sys/inotify.h>
#include <unistd.h>

static const char *root;
static int watcher;
static const char *watched[4096]; /* folders, by watch */
static json_t *readers;           /* how many tasks of each side of each job opened each file */
static size_t files_opened, visits;

static int watch_folder(const char *path, const struct stat *, int kind, struct FTW *) {
    int watch = kind == FTW_D ? inotify_add_watch(watcher, path, IN_OPEN) : 0;
    cr_assert(watch >= 0 && watch < (int)COUNT_OF(watched));
    watched[watch] = text_of("%s", path + strlen(root));
    return 0;
}

/* The files opened since the last call, as keys. Checksum files go with the file that they cover. */
static json_t *take_opened(void) {
    static alignas(struct inotify_event) char events[1 << 16];
    json_t *paths = json_object();
    for (ssize_t size; (size = read(watcher, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            cr_assert(!(event->mask & IN_Q_OVERFLOW));
            if (!(event->mask & IN_ISDIR) && !strstr(event->name, ".crc"))
                json_object_set_new(paths, text_of("%s/%s", watched[event->wd], event->name), json_true());
            at += sizeof *event + event->len;
        }
    }
    return paths;
}

static void forget_the_coordinators_reads(const struct attempt *) {
    json_decref(take_opened());
}

static void check_share(const struct attempt *attempt) {
    bool reads_wals = strstr(attempt->title, "gathering") && !attempt->reduces;
    const char *table = text_of("/%s/", strrchr(attempt->title, ' ') + 1);
    json_t *paths = take_opened();
    const char *path = nullptr;
    const json_t *unused = nullptr;
    json_object_foreach(paths, path, unused) {
        const char *what =
            text_of("%s, %s %zu: %s", attempt->title, attempt->reduces ? "reduce" : "map", attempt->number, path);
        files_opened++;
        cr_assert_eq(strstr(path, "WALs/") != nullptr, reads_wals, "%s", what);
        cr_assert(!strstr(path, "SYSTEM") && !strstr(path, "/hbase/meta"), "%s", what);
        cr_assert(reads_wals || attempt->reduces || strstr(path, table), "%s", what);
        if (attempt->reduces && strstr(path, table)) {
            visits++;
            continue;
        }
        const char *key = text_of("%s %d %s", attempt->job, attempt->reduces, path);
        cr_assert(!json_object_get(readers, key), "another task has read %s", what);
        json_object_set_new(readers, key, json_true());
    }
    json_decref(paths);
}

static void run_watched(const char *name, const char *words, int status) {
    const char *folder = unpack_case(name);
    root = text_of("%s/root", folder);
    watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    readers = json_object();
    cr_assert(watcher >= 0 && !nftw(root, watch_folder, 16, FTW_PHYS));
    struct scheduler scheduler = {.before = forget_the_coordinators_reads, .after = check_share};
    struct run run = run_scheduled(&scheduler, folder, words);
    assert_status(run, status);
    cr_assert_geq(files_opened, 4);
    json_decref(readers);
    close(watcher);
}

Test(task_share, no_two_tasks_read_one_file) {
    run_watched("layouts", "verify root --until now", STATUS_DIFFERENT);
    cr_assert_eq(visits, 0);
    run_watched("layouts", "rebuild root -o out --method replay --overlap 1ms --until now", 0);
    run_watched("first", "stats root -o out", 0);
}

Test(task_share, a_writing_task_visits_the_data_only_for_recent_orphans) {
    run_watched("drift", "verify root", STATUS_DIFFERENT);
    cr_assert_gt(visits, 0);
}

/* HBase retires every file and segment, and the catalog goes too. */
static void move_on(const struct attempt *) {
    struct run run =
        run_shell("cd '%s' && [ -d WALs ] || exit 0; mkdir -p oldWALs archive && "
                  "find WALs -type f -exec mv -t oldWALs {} + && rm -r WALs data/default/SYSTEM.CATALOG && "
                  "cp -a data archive && rm -r data/default/*",
                  root);
    assert_status(run, 0);
}

Test(task_share, tasks_read_what_was_planned_though_the_cluster_moves) {
    const char *folder = unpack_case("first");
    root = text_of("%s/root", folder);
    assert_status(run_shell("cd '%s' && \"$REKINDLE\" rebuild root --no-stats -o alone", folder), 0);
    struct run run = run_scheduled(&(struct scheduler){.before = move_on}, folder, "rebuild root --no-stats -o out");
    assert_status(run, 0);
    cr_assert(!path_exists(text_of("%s/WALs", root)));
    assert_status(run_shell("cd '%s' && diff -r alone/hfiles out/hfiles", folder), 0);
}
