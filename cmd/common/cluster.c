/* The cluster that the sources describe, and the options that say which state of it is meant. */
#include "cmd/command.h"
#include "cmd/common/values.h"

enum { OPTION_SNAPSHOT = FIRST_LONG_OPTION, OPTION_UNTIL, OPTION_SERVERS_IN_UTC, OPTION_JAVA };

/* Takes 21, or a whole version as `java -version` prints it: 21.0.4, 1.8.0_432. */
static bool parse_java(const char *text, uint64_t *release, struct error *error) {
    text += strncmp(text, "1.", 2) ? 0 : 2;
    char *first = memory_printf("%.*s", (int)strcspn(text, ".u+"), text);
    bool ok = parse_count(first, 7, 99, release, error);
    free(first);
    return ok;
}

static bool take_cluster_option(struct invocation *invocation, int key, const char *value, struct error *error) {
    if (key == OPTION_UNTIL)
        return parse_time(value, &invocation->cluster_options.until, error);
    if (key == OPTION_JAVA)
        return parse_java(value, &invocation->cluster_options.java, error);
    if (key == OPTION_SERVERS_IN_UTC)
        invocation->cluster_options.servers_in_utc = true;
    else
        *vector_add(&invocation->cluster_options.snapshots) = value;
    return true;
}

const struct option_group cluster_options = {
    "State of the cluster",
    (const struct argp_option[]){
        {"snapshot", OPTION_SNAPSHOT, "NAME", 0, "Read a table from this snapshot rather than from data/; repeatable",
         0},
        {"until", OPTION_UNTIL, "TIME", 0, "Take your word that the sources are complete up to TIME, and end there", 0},
        {"servers-in-utc", OPTION_SERVERS_IN_UTC, nullptr, 0,
         "Take your word that the region servers run in UTC, which YEAR and its like need before Phoenix 5.1.3", 0},
        {"java", OPTION_JAVA, "RELEASE", 0,
         "Take your word that Phoenix runs on this release of Java, which decides some FLOAT and DOUBLE keys", 0},
        {},
    },
    take_cluster_option,
};

bool open_cluster(struct invocation *invocation, struct error *error) {
    struct cluster *cluster;
    if (!arrange_scheduling(invocation, error) || !open_sources(invocation, error) ||
        !cluster_open(&invocation->sources, &invocation->cluster_options, &invocation->resources, &cluster, error))
        return false;
    invocation->cluster = cluster;
    return true;
}
