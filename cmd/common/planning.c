#include "cmd/common/planning.h"

#include "cmd/common/ending.h"
#include "cmd/common/print.h"
#include "cmd/common/values.h"

#define METHODS "replay|reconcile|full"

enum { OPTION_SINCE = FIRST_LONG_OPTION, OPTION_OVERLAP, OPTION_NO_STATS };

struct plan_request requested_plan = {.overlap = DEFAULT_OVERLAP_MS};
struct rebuild_options requested_output = {.statistics = true};

static bool take_method(const char *value, struct error *error) {
    static const enum method methods[] = {METHOD_REPLAY, METHOD_RECONCILE, METHOD_FULL, METHOD_DEFAULT};
    int position;
    if (!parse_choice(value, METHODS "|default", &position, error))
        return false;
    requested_plan.method = methods[position];
    return true;
}

static bool take_planning_option(struct invocation *, int key, const char *value, struct error *error) {
    switch (key) {
    case 'i':
        *vector_add(&requested_plan.indexes) = value;
        return true;
    case 'o':
        requested_output.output = value;
        return true;
    case 'm':
        return take_method(value, error);
    case OPTION_SINCE:
        return parse_time(value, &requested_plan.since, error);
    case OPTION_OVERLAP:
        return parse_duration(value, &requested_plan.overlap, error);
    default:
        requested_output.statistics = false;
        return true;
    }
}

const struct option_group index_options = {
    "Indexes",
    (const struct argp_option[]){
        {"index", 'i', "NAME", 0, "Take this index, named SCHEMA.NAME as in SQL, whatever its state; repeatable", 0},
        {},
    },
    take_planning_option,
};

const struct option_group repair_options = {
    "Repair",
    (const struct argp_option[]){
        {"output", 'o', "OUT", 0, "The folder for the repair: new, empty, or an earlier output to replace", 0},
        {"method", 'm', METHODS, 0,
         "Use this method (default: the cheaper of replay and reconcile that is proven right)", 0},
        {"since", OPTION_SINCE, "TIME", 0, "Open the window at TIME, whatever the catalog says", 0},
        {"overlap", OPTION_OVERLAP, "DURATION", 0,
         "Open the window this long before the recorded failure (default: 5m)", 0},
        {"no-stats", OPTION_NO_STATS, nullptr, 0, "Write no guide posts", 0},
        {},
    },
    take_planning_option,
};

bool make_plan(struct invocation *invocation, struct plan **plan, struct error *error) {
    static struct plan *made;
    int64_t until = invocation->cluster_options.until;
    if (until && requested_plan.since >= until)
        return fail(error, STATUS_USAGE, "--since (%s) is not before --until (%s)",
                    show_time(requested_plan.since).text, show_time(until).text);
    tell_detail("using %u threads, %s of memory and %s", invocation->resources.threads,
                show_size(invocation->resources.memory).text, invocation->resources.temporary_folder);
    if (!open_cluster(invocation, error) || !plan_make(invocation->cluster, &requested_plan, &made, error))
        return false;
    tell_detail("planned after %.3f s", run_seconds());
    *plan = made;
    return true;
}
