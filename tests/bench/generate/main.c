/*   generate ROOT [NAME=VALUE]...                  a table of the given shape; the names are those of struct shape
 *   generate --amplify ROOT TABLE number|text ROWS   more rows for a table of a captured root */
#include "tests/bench/generate/generate.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

void root_open(struct opened_root *root, const char *path) {
    struct error error;
    *root = (struct opened_root){.resources = {.threads = (unsigned)sysconf(_SC_NPROCESSORS_ONLN),
                                               .memory = 4ULL << 30,
                                               .temporary_folder = path}};
    root->source_options.resources = &root->resources;
    forge_must(source_open(path, &root->source_options, vector_add(&root->sources), &error));
    forge_must(cluster_open(&root->sources, &root->cluster_options, &root->resources, &root->cluster, &error));
}

void root_close(struct opened_root *root) {
    cluster_close(root->cluster);
    source_close(root->sources.items[0]);
    vector_free(&root->sources);
}

char *loaded_file_path(const char *root, const struct region_info *region, struct bytes family, size_t number,
                       uint64_t sequence) {
    const char *colon = strchr(region->table, ':');
    return memory_printf("%s/data/%.*s/%s/%s/%.*s/%08zx_SeqId_%" PRIu64 "_", root,
                         colon ? (int)(colon - region->table) : (int)strlen("default"),
                         colon ? region->table : "default", colon ? colon + 1 : region->table, region->name,
                         (int)family.size, (const char *)family.data, number, sequence);
}

static bool set(struct shape *shape, char *setting) {
    const struct {
        const char *name;
        uint64_t *number;
        const char **text;
    } fields[] = {
        {"rows", &shape->rows, nullptr},
        {"changes", &shape->changes, nullptr},
        {"regions", &shape->regions, nullptr},
        {"indexes", &shape->indexes, nullptr},
        {"extra_columns", &shape->extra_columns, nullptr},
        {"key_prefix", &shape->key_prefix, nullptr},
        {"string_keys", &shape->string_keys, nullptr},
        {"skew", &shape->skew, nullptr},
        {"segment_changes", &shape->segment_changes, nullptr},
        {"compressed_wals", &shape->compressed_wals, nullptr},
        {"encoding", nullptr, &shape->encoding},
        {"compression", nullptr, &shape->compression},
    };
    const char *name = strsep(&setting, "=");
    for (size_t i = 0; setting && i < COUNT_OF(fields); i++) {
        if (strcmp(name, fields[i].name) != 0)
            continue;
        if (fields[i].text)
            *fields[i].text = setting;
        else
            *fields[i].number = strtoull(setting, &setting, 10);
        return fields[i].text || !*setting;
    }
    return false;
}

int main(int count, char **arguments) {
    if (count == 6 && !strcmp(arguments[1], "--amplify")) {
        amplify_table(arguments[2], arguments[3], !strcmp(arguments[4], "number"), strtoull(arguments[5], nullptr, 10));
        return 0;
    }
    struct shape shape = {.rows = 1000000,
                          .changes = 250000,
                          .regions = 4,
                          .indexes = 1,
                          .segment_changes = 500000,
                          .encoding = "FAST_DIFF",
                          .compression = "NONE"};
    bool ok = count > 1;
    for (int i = 2; ok && i < count; i++)
        ok = set(&shape, arguments[i]);
    if (!ok || !shape.regions || shape.rows < 10 * shape.regions || !shape.segment_changes) {
        (void)fputs("usage: generate ROOT [NAME=VALUE]... | generate --amplify ROOT TABLE number|text ROWS\n", stderr);
        return STATUS_USAGE;
    }
    generate_orders(arguments[1], &shape);
    return 0;
}
