/* Whatever goes wrong between the coordinator and its tasks, there is no output, and no secret gets out. */
#include "formats/base/ferry.h"
#include "tests/unit/source/trees.h"
#include "tests/unit/tasks/scheduler.h"

static void assert_fails(struct scheduler scheduler, const char *words, int status, const char *message) {
    const char *folder = unpack_case("first");
    struct run run = run_scheduled(&scheduler, folder, text_of("rebuild %s -o out", words));
    assert_status(run, status);
    assert_contains(run.err, message);
    assert_lacks(run.err, "SECRET");
    cr_assert(!path_exists(text_of("%s/out", folder)) && !path_exists(text_of("%s/.out.partial", folder)));
}

static void lose_parcels(const struct attempt *attempt, struct buffer *parcels) {
    if (!strstr(attempt->title, "gathering")) {
        parcels->size = 0;
        buffer_add_be64(parcels, 0);
    }
}

static void repeat_parcels(const struct attempt *, struct buffer *parcels) {
    size_t size = parcels->size;
    buffer_extend(parcels, size - sizeof(uint64_t));
    memmove(parcels->data + size - sizeof(uint64_t), parcels->data, size);
}

static void cut_short(const struct attempt *, struct buffer *parcels) {
    parcels->size -= sizeof(uint64_t);
}

static void misdeliver(const struct attempt *attempt, struct buffer *parcels) {
    store_be32(parcels->data, (uint32_t)attempt->number + 1);
}

Test(task_faults, a_shuffle_that_errs_fails_the_run) {
    assert_fails((struct scheduler){.tamper = lose_parcels}, "root", STATUS_IO, "records were lost, repeated");
    assert_fails((struct scheduler){.tamper = repeat_parcels}, "root", STATUS_IO, "records were lost, repeated");
    assert_fails((struct scheduler){.tamper = cut_short}, "root", STATUS_IO, "cut short or garbled");
    assert_fails((struct scheduler){.tamper = misdeliver}, "root", STATUS_IO, "cut short or garbled");
}

static void spoil_plan(const struct attempt *attempt) {
    shell_ok("echo >>'%s/plan'", attempt->job);
}

static void raise_version(const struct attempt *attempt) {
    shell_ok("printf '\\77' | dd of='%s/plan' bs=1 seek=16 conv=notrunc", attempt->job);
}

static void lose_result(const struct attempt *attempt) {
    shell_ok("rm -f '%s'/map-*", attempt->job);
}

static void shorten_hfiles(const struct attempt *attempt) {
    shell_ok("find '%s' -path '*/hfiles/*' -type f -exec truncate -s 10 {} +", attempt->job);
}

Test(task_faults, a_work_folder_that_errs_fails_the_run) {
    assert_fails((struct scheduler){.before = spoil_plan}, "root", STATUS_IO, "does not read back");
    assert_fails((struct scheduler){.before = raise_version}, "root", STATUS_IO, "has format version 63");
    assert_fails((struct scheduler){.after = lose_result}, "root", STATUS_IO, "map-0: cannot open");
    assert_fails((struct scheduler){.after = shorten_hfiles}, "root", STATUS_IO, "is not as long as");
    assert_fails((struct scheduler){.options = "--map 99"}, "root", STATUS_IO, "counted from 0");
}

Test(task_faults, damage_that_a_task_finds_is_reported_as_on_one_machine) {
    const char *folder = unpack_case("first");
    shell_ok("cd '%s' && find root/data/default -name '.*.crc' -delete && for file in $(find root/data/default "
             "-regextype egrep -regex '.*/0/[0-9a-f]{32}' -not -path '*SYSTEM*'); do "
             "printf '\\252\\125' | dd of=$file bs=1 seek=60 conv=notrunc; done",
             folder);
    struct run alone = run_shell("cd '%s' && \"$REKINDLE\" verify \"$PWD/root\"", folder);
    struct scheduler scheduler = {};
    struct run spread = run_scheduled(&scheduler, folder, "verify \"$PWD/root\"");
    assert_status(alone, STATUS_DAMAGED);
    assert_status(spread, STATUS_DAMAGED);
    cr_assert(scheduler.tasks);
    cr_assert_str_eq(spread.err, alone.err);
}

Test(task_faults, sources_that_cannot_be_shared_are_usage_errors) {
    const char *host = dead_host();
    assert_fails((struct scheduler){}, "-", STATUS_USAGE, "is not a folder");
    assert_fails((struct scheduler){}, write_file(scratch_path("root.tar"), BYTES("")), STATUS_USAGE, "unpack it");
    assert_fails((struct scheduler){}, text_of("'webhdfs://%s/?delegation=SECRET'", host), STATUS_USAGE,
                 "--token-file");
    assert_fails((struct scheduler){}, text_of("root --replica webhdfs://me:SECRET@%s/", host), STATUS_USAGE, "--user");
    assert_status(run_rekindle("verify", ".", "--work", "."), STATUS_USAGE);
    assert_status(run_rekindle("verify", ".", "--work", ".", "--scheduler", "0"), STATUS_USAGE);
    assert_status(run_rekindle("task", ".", "--job", "."), STATUS_USAGE);
}

static void search_work_folder(const struct attempt *attempt) {
    struct run found = run_shell("grep -r SECRET '%s/../..'", attempt->job);
    assert_status(found, 1);
}

Test(task_faults, a_token_reaches_tasks_only_by_its_file) {
    const char *folder = unpack_case("first");
    const char *address = start_server(text_of("%s/root", folder), "--require delegation=SECRET").address;
    write_file(text_of("%s/token", folder), BYTES("SECRET\n"));
    struct scheduler scheduler = {.after = search_work_folder};
    struct run run =
        run_scheduled(&scheduler, folder, text_of("rebuild %s --token-file token --timeout 1m -o out", address));
    assert_status(run, 0);
    assert_contains(scheduler.requests, "\"--timeout\",\"60000ms\"");
    assert_lacks(scheduler.requests, "SECRET");
    shell_ok("cd '%s' && \"$REKINDLE\" rebuild root -o alone && diff -r alone/hfiles out/hfiles", folder);
    cr_assert(!setenv("REKINDLE_TOKEN", "SECRET", 1));
    assert_fails((struct scheduler){}, address, STATUS_USAGE, "give a --token-file");
}

Test(task_faults, reading_more_or_less_than_was_ferried_fails) {
    struct error error;
    struct arena arena = {};
    struct ferry ferry = {};
    const char *texts[] = {"one", nullptr};
    ferry_text(&ferry, &texts[0]);
    ferry_text(&ferry, &texts[1]);
    struct buffer sealed = ferry_seal(&ferry);
    for (size_t size = 0; size < sealed.size; size++)
        cr_assert(!ferry_unseal(&ferry, (struct bytes){sealed.data, size}, "plan", &arena, &error));
    assert_ok(ferry_unseal(&ferry, buffer_bytes(&sealed), "plan", &arena, &error));
    ferry_text(&ferry, &texts[1]);
    cr_assert(!strcmp(texts[1], "one") && !ferry_end(&ferry, &error));
    ferry_text(&ferry, &texts[1]);
    cr_assert(!texts[1] && ferry_end(&ferry, &error));
    ferry_text(&ferry, &texts[1]);
    cr_assert(!ferry_end(&ferry, &error));
    buffer_free(&sealed);
}
