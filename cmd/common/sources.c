/* SOURCE operands, and the options that say how to reach them. */
#include "cmd/command.h"
#include "cmd/common/print.h"

static bool take_source_option(struct invocation *invocation, int key, const char *value, struct error *error) {
    (void)invocation, (void)key, (void)value, (void)error;
    return true;
}

const struct option_group source_options = {
    "Sources",
    (const struct argp_option[]){
        {0},
    },
    take_source_option,
};

bool open_sources(struct invocation *invocation, struct error *error) {
    for (size_t i = invocation->sources.count; i < invocation->operands.count; i++) {
        struct source *source;
        if (!source_open(invocation->operands.items[i], &invocation->source_options, &source, error))
            return false;
        *vector_add(&invocation->sources) = source;
        tell_detail("opened %s", source_name(source));
    }
    return true;
}
