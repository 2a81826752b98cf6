#include "cmd/command.h"
#include "cmd/common/arguments.h"
#include "cmd/common/ending.h"
#include "cmd/common/machine.h"

const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cmd/commands.def"
    nullptr,
};

int main(int argc, char **argv) {
    static struct progress progress;
    static struct invocation invocation = {
        .resources.progress = &progress,
        .source_options.resources = &invocation.resources,
    };
    struct error error;
    ending_prepare(&invocation);

    bool ok = arguments_parse(argc, argv, &invocation, &error);
    if (ok && invocation.command) {
        machine_fill_defaults(&invocation.resources, "");
        ok = ending_watch(&error) && invocation.command->run(&invocation, &error);
    }
    return (int)ending_finish(ok ? nullptr : &error);
}
