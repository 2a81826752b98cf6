#include "cmd/common/machine.h"

#include "cmd/command.h"
#include "cmd/common/values.h"

#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

struct limits {
    uint64_t processors, memory;
};

/* Reads up to two positive numbers. A missing file, "max" and "-1" all give 0. */
static void read_numbers(const char *folder, const char *name, uint64_t *first, uint64_t *second) {
    char *path = memory_printf("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    char line[64];
    *first = 0;
    if (file && fgets(line, sizeof line, file) && line[0] != '-') {
        char *rest;
        *first = strtoull(line, &rest, 10);
        if (second)
            *second = strtoull(rest, nullptr, 10);
    }
    if (file)
        (void)fclose(file);
    free(path);
}

static void lower_to_file(uint64_t *limit, const char *folder, const char *name) {
    uint64_t value;
    read_numbers(folder, name, &value, nullptr);
    if (value)
        *limit = MIN(*limit, value);
}

/* Version 2 of control groups has one hierarchy, which names no controllers. */
static void apply_group(struct limits *limits, const char *folder, const char *controllers) {
    uint64_t quota = 0;
    uint64_t period = 0;
    if (!*controllers) {
        read_numbers(folder, "cpu.max", &quota, &period);
        lower_to_file(&limits->memory, folder, "memory.max");
        lower_to_file(&limits->memory, folder, "memory.high");
    } else if (strstr(controllers, "memory")) {
        lower_to_file(&limits->memory, folder, "memory.limit_in_bytes");
    } else if (strstr(controllers, "cpu")) {
        read_numbers(folder, "cpu.cfs_quota_us", &quota, nullptr);
        read_numbers(folder, "cpu.cfs_period_us", &period, nullptr);
    }
    if (quota && period)
        limits->processors = MIN(limits->processors, (quota - 1) / period + 1);
}

/* A line is "ID:CONTROLLERS:PATH". The limits of every group above the process's own bind it too. */
static void apply_hierarchy(struct limits *limits, const char *root, char *line) {
    (void)strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (!line)
        return;
    for (char *end = line + strcspn(line, "\n"); end; end = strrchr(line, '/')) {
        *end = '\0';
        char *folder = memory_printf("%s/sys/fs/cgroup/%s%s", root, controllers, line);
        apply_group(limits, folder, controllers);
        free(folder);
    }
}

static struct limits find_limits(const char *root) {
    cpu_set_t allowed;
    struct rlimit space;
    /* Half of the machine is left to the region server or data node that may share it. */
    struct limits limits = {
        .processors = sched_getaffinity(0, sizeof allowed, &allowed) ? (uint64_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1)
                                                                     : (uint64_t)CPU_COUNT(&allowed),
        .memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 2,
    };
    if (!getrlimit(RLIMIT_AS, &space))
        limits.memory = MIN(limits.memory, space.rlim_cur / 2);

    char *path = memory_printf("%s/proc/self/cgroup", root);
    FILE *groups = fopen(path, "re");
    char line[4096];
    while (groups && fgets(line, sizeof line, groups))
        apply_hierarchy(&limits, root, line);
    if (groups)
        (void)fclose(groups);
    free(path);
    return limits;
}

void machine_fill_defaults(struct resources *resources, const char *root) {
    struct limits limits = find_limits(root);
    const char *temporary = getenv("TMPDIR");
    if (!resources->threads)
        resources->threads = (unsigned)MIN(limits.processors, MOST_THREADS);
    /* The budget does not count buffers, metadata or the page cache. */
    if (!resources->memory)
        resources->memory = limits.memory / 2;
    if (!resources->temporary_folder)
        resources->temporary_folder = temporary && *temporary ? temporary : "/tmp";
}

enum { OPTION_MEMORY = FIRST_LONG_OPTION, OPTION_TEMP_DIR };

static bool take_memory(struct resources *resources, const char *value, struct error *error) {
    uint64_t size;
    if (!parse_size(value, &size, error))
        return false;
    if (!size || (size < 65536 && !value[strspn(value, "0123456789.")]))
        return fail(error, STATUS_USAGE, "%s bytes is too little; give a unit, as in 512M or 4G", value);
    resources->memory = size;
    return true;
}

static bool take_resource_option(struct invocation *invocation, int key, const char *value, struct error *error) {
    struct resources *resources = &invocation->resources;
    if (key == OPTION_MEMORY)
        return take_memory(resources, value, error);
    if (key == OPTION_TEMP_DIR) {
        resources->temporary_folder = value;
        return true;
    }
    uint64_t threads;
    if (!parse_count(value, 1, MOST_THREADS, &threads, error))
        return false;
    resources->threads = (unsigned)threads;
    return true;
}

const struct option_group resource_options = {
    "Resources",
    (const struct argp_option[]){
        {"threads", 'j', "N", 0, "Use N threads (default: every processor that this process may use)", 0},
        {"memory", OPTION_MEMORY, "SIZE", 0,
         "Spill to disk beyond SIZE (default: a quarter of the machine's memory, or half of a container's)", 0},
        {"temp-dir", OPTION_TEMP_DIR, "DIR", 0, "Spill into DIR (default: $TMPDIR, or /tmp)", 0},
        {},
    },
    take_resource_option,
};
