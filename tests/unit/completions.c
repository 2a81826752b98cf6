#include "tests/unit/support/support.h"

/* What is typed before Tab, and the line after it. The shell stands in a folder with `some-file` and `some-folder`. */
static const char *const cases[][2] = {
    {"reb", "rebuild"},
    {"wal du", "wal dump"},
    {"rebuild --overl", "rebuild --overlap"},
    {"rebuild --method rec", "rebuild --method reconcile"},
    {"rebuild --method=fu", "rebuild --method=full"},
    {"rebuild --method=full --no-s", "rebuild --method=full --no-stats"},
    {"rebuild -o some-f", "rebuild -o some-folder/"},
    {"verify --with=some-f", "verify --with=some-folder/"},
    {"verify some-fi", "verify some-file"},
};

static const char *workplace(void) {
    const char *folder = scratch_folder();
    write_file(text_of("%s/some-file", folder), BYTES(""));
    write_file(text_of("%s/some-folder/inside", folder), BYTES(""));
    return folder;
}

/* Types each case into the shell on a terminal, presses Tab, and turns the line into an echo of itself. */
static void press_tab_in(const char *shell, const char *preparation) {
    const char *folder = workplace();
    const char *keys = text_of("%s\n", preparation);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        keys = text_of("%srekindle %s\t\001echo >>lines \n", keys, cases[i][0]);
    write_file(text_of("%s/keys", folder), bytes_of(text_of("%sexit\n", keys)));
    struct run run = run_shell("export TOP=$PWD PATH=${REKINDLE%%/*}:$PATH HOME=%s TERM=xterm SHELL=/bin/sh; cd && "
                               "timeout 60 script -qec '%s' typescript <keys",
                               folder, shell);
    assert_status(run, 0);
    const char *lines = read_text(text_of("%s/lines", folder));
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(lines, text_of("rekindle %s\n", cases[i][1]));
}

Test(completions, in_bash) {
    press_tab_in("bash --norc -i", "source $TOP/completions/rekindle.bash");
}

Test(completions, in_zsh) {
    press_tab_in("zsh -f -i", "bindkey -e; fpath=($TOP/completions $fpath); autoload compinit; compinit -u -D; "
                              "unsetopt auto_remove_slash");
}

Test(completions, in_fish) {
    const char *folder = workplace();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run run = run_shell("export TOP=$PWD PATH=${REKINDLE%%/*}:$PATH HOME=%s; cd && fish --no-config -c "
                                   "'source $TOP/completions/rekindle.fish; complete -C \"rekindle %s\"' | cut -f1",
                                   folder, cases[i][0]);
        const char *last_word = strrchr(text_of(" %s", cases[i][1]), ' ') + 1;
        cr_expect_str_eq(run.out, text_of("%s\n", last_word), "%s gave %s%s", cases[i][0], run.out, run.err);
    }
}

/* Every command's name, as --help lists them. */
#define EACH_COMMAND                                                                                                   \
    "\"$REKINDLE\" --help | sed -n '/^Commands:/,/^$/s/^  \\([a-z ]*[a-z]\\)  .*/\\1/p' | while read -r name; do "
#define OPTIONS_IN_HELP "$(\"$REKINDLE\" $name --help | sed -nE 's/^ +(-., )?(--[a-z-]+).*/\\2/p')"

Test(completions, man_pages_are_valid_and_show_every_option_of_the_help) {
    const char *folder = scratch_folder();
    struct run written = run_rekindle("manual", folder);
    assert_status(written, 0);
    struct run run =
        run_shell("cd %s && groff -man -ww -z rekindle.1 && " EACH_COMMAND
                  "page=$(groff -man -ww -Tascii -P-cbou \"rekindle-${name/ /-}.1\"); "
                  "for option in " OPTIONS_IN_HELP "; do "
                  "[[ $page == *\"$option\"* ]] && echo \"$name $option\" || echo \"$name lacks $option\" >&2; "
                  "done; done",
                  folder);
    assert_status(run, 0);
    cr_expect_str_empty(run.err, "%s", run.err);
    assert_contains(run.out, "rebuild --overlap\n");
    assert_contains(run.out, "wal dump --json\n");
}

Test(completions, the_docs_mention_every_option) {
    struct run run = run_shell(
        EACH_COMMAND "for option in " OPTIONS_IN_HELP "; do "
                     "grep -qE -- \"$option([^a-z-]|\\$)\" docs/*.md && echo found || echo \"$name $option\" >&2; "
                     "done; done");
    assert_contains(run.out, "found");
    cr_expect_str_empty(run.err, "not in docs/:\n%s", run.err);
}
