/* Every captured case, by every method, against the index that Phoenix itself built. */
#include "tests/unit/support/cases.h"

#include <criterion/parameterized.h>

struct captured {
    char name[32];
};

static bool case_has(const char *folder, const char *entry) {
    return path_exists(text_of("%s/%s", folder, entry));
}

static bool may_refuse(const char *folder, const char *method) {
    const char *listed = case_has(folder, "may-refuse") ? read_text(text_of("%s/may-refuse", folder)) : nullptr;
    return (listed && (!listed[strspn(listed, " \n")] || strstr(listed, method))) ||
           (!strcmp(method, "replay") && !case_has(folder, "replayable"));
}

ParameterizedTestParameters(cases, every_method_gives_phoenixs_index) {
    static struct captured cases[64];
    size_t count = 0;
    for (const char *const *path = matching_paths("tests/fixtures/cases/*.tar.zst"); *path && count < COUNT_OF(cases);
         path++) {
        const char *name = strrchr(*path, '/') + 1;
        if (strncmp(name, "stats", strlen("stats")) != 0)
            (void)snprintf(cases[count++].name, sizeof cases[0].name, "%.*s", (int)strcspn(name, "."), name);
    }
    return cr_make_param_array(struct captured, cases, count);
}

ParameterizedTest(struct captured *captured, cases, every_method_gives_phoenixs_index) {
    static const char *const methods[][2] = {
        {"default", ""},
        {"replay", "--method replay --overlap 1ms"},
        {"reconcile", "--method reconcile"},
        {"full", "--method full"},
    };
    const char *folder = unpack_case(captured->name);
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        const char *method = methods[i][0];
        struct run run = run_on_case(folder, "rebuild", text_of("-o %s %s", method, methods[i][1]));
        if ((run.status == STATUS_REFUSED || run.status == STATUS_DAMAGED) && may_refuse(folder, method))
            continue;
        cr_assert_eq(run.status, 0, "%s by %s: exit status %d\n%s", captured->name, method, run.status, run.err);
        judge_case(folder, method, assert_same_index);
        /* Nothing was written after the capture, so no row is too recent to judge. */
        run = run_on_case(folder, "verify", text_of("--with %s --until now", method));
        cr_assert_eq(run.status, 0, "%s with %s: exit status %d\n%s%s", captured->name, method, run.status, run.out,
                     run.err);
    }
    if (case_has(folder, "default"))
        cr_assert_eq(run_on_case(folder, "verify", "").status, STATUS_DIFFERENT, "%s needs repair", captured->name);
}
