#include "tests/unit/playbook/fake.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char *folder;

const char *fake_start(void) {
    static const char *const commands[] = {"hbase", "hdfs", "sqlline.py", "rekindle"};
    char program[PATH_MAX];
    cr_assert(realpath("tests/fixtures/playbook/fake-cluster", program));
    folder = scratch_folder();
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        cr_assert_eq(symlink(program, text_of("%s/%s", folder, commands[i])), 0);
    setenv("FAKE", folder, 1);
    setenv("TMPDIR", folder, 1);
    setenv("PATH", text_of("%s:%s", folder, getenv("PATH")), 1);
    unsetenv("REKINDLE_ZOOKEEPER");
    fake_file("calls", "");
    return folder;
}

void fake_file(const char *name, const char *content) {
    write_file(text_of("%s/%s", folder, name), bytes_of(content));
}

void fake_answer(const char *verb, const char *name, const char *answer) {
    const char *file = text_of("%s-x", verb);
    for (; *name; name++)
        file = text_of("%s%02x", file, (unsigned char)*name);
    fake_file(file, text_of("%s\n", answer));
}

const char *fake_calls(void) {
    const char *calls = read_text(text_of("%s/calls", folder));
    fake_file("calls", "");
    return calls;
}
