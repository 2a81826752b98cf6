#include "cmd/command.h"
#include "cmd/common/ending.h"
#include "cmd/common/metrics.h"
#include "cmd/common/print.h"
#include "cmd/common/values.h"
#include "cmd/report/chart.h"
#include "cmd/report/jobs.h"
#include "rebuild/output/manifest.h"
#include "rebuild/stats/run.h"

enum { OPTION_TABLE = FIRST_LONG_OPTION, OPTION_WIDTH };

static struct stats_options requested = {.width = WIDTH_FROM_CATALOG};

static bool take_option(struct invocation *, int key, const char *value, struct error *error) {
    uint64_t width = 0;
    if (key == 'o') {
        requested.output = value;
    } else if (key == OPTION_TABLE) {
        *vector_add(&requested.tables) = value;
    } else if (parse_size(value, &width, error)) {
        requested.width = (int64_t)MIN(width, INT64_MAX);
    } else {
        return false;
    }
    return true;
}

static const struct option_group counting_options = {
    "Guide posts",
    (const struct argp_option[]){
        {"output", 'o', "OUT", 0, "The folder to write; it replaces an earlier output", 0},
        {"table", OPTION_TABLE, "NAME", 0, "Take only this table and its indexes; repeatable", 0},
        {"width", OPTION_WIDTH, "BYTES", 0,
         "The bytes between posts (default: the table's GUIDE_POSTS_WIDTH, or 300 MiB); 0 removes them", 0},
        {},
    },
    take_option,
};

static struct region_chart chart_of(const struct table_posts *posts) {
    return (struct region_chart){posts->tree.regions.items, posts->region_totals, posts->tree.regions.count};
}

static struct row_total total_of(const struct table_posts *posts) {
    struct row_total total = {};
    for (size_t region = 0; region < posts->tree.regions.count; region++) {
        total.rows += posts->region_totals[region].rows;
        total.bytes += posts->region_totals[region].bytes;
    }
    return total;
}

static void print_table(const struct counted_table *table) {
    struct row_total total = total_of(&table->posts);
    struct region_chart chart = chart_of(&table->posts);
    print_part(STYLE_BOLD, "%s", table->name);
    print_line(": %s rows, %s", show_count(total.rows).text, show_size(total.bytes).text);
    vector_each (family, &table->posts.tree.families) {
        print_part(STYLE_PLAIN, "  family %.*s: ", (int)family->name.size, (const char *)family->name.data);
        if (!family->width)
            print_line("no guide posts, as the width is 0");
        else if (!family->total.posts)
            print_line("no guide posts, as no region holds %s of it", show_size(family->width).text);
        else
            print_line("%s guide post%s, %s apart", show_count(family->total.posts).text,
                       family->total.posts == 1 ? "" : "s", show_size(family->width).text);
    }
    chart_print(&chart);
    print_blank_line();
}

static json_t *record_table(const struct counted_table *table) {
    struct row_total total = total_of(&table->posts);
    struct region_chart chart = chart_of(&table->posts);
    json_t *families = memory_checked(json_array());
    uint64_t posts = 0;
    vector_each (family, &table->posts.tree.families) {
        json_array_append_new(families, json_pack("{so sI sI}", "name", key_json(family->name), "width",
                                                  (json_int_t)family->width, "posts", (json_int_t)family->total.posts));
        posts += family->total.posts;
    }
    metric_add("guide_posts", "Guide posts written.", (double)posts, "table", table->name, nullptr);
    metric_add("table_rows", "Rows counted for guide posts.", (double)total.rows, "table", table->name, nullptr);
    metric_add("table_bytes", "Bytes counted for guide posts.", (double)total.bytes, "table", table->name, nullptr);
    return memory_checked(json_pack("{so sI sI sb so so}", "table", json_text(table->name), "rows",
                                    (json_int_t)total.rows, "bytes", (json_int_t)total.bytes, "loadable", !table->kept,
                                    "families", families, "regions", chart_json(&chart)));
}

static void print_report(struct invocation *invocation, const struct stats_result *result) {
    bool loadable = false;
    vector_each (table, &result->tables) {
        print_table(table);
        loadable = loadable || !table->kept;
    }
    print_part(STYLE_GOOD, "Wrote the guide posts of %zu HBase table%s to %s in %s.\n", result->tables.count,
               result->tables.count == 1 ? "" : "s", requested.output,
               show_duration((int64_t)(run_seconds() * 1000)).text);
    if (loadable)
        report_load_command(invocation, requested.output, "");
}

static void report(struct invocation *invocation, const struct stats_result *result) {
    json_t *tables = memory_checked(json_array());
    json_t *absent = memory_checked(json_array());
    vector_each (table, &result->tables) {
        json_array_append_new(tables, record_table(table));
        if (table->kept)
            tell_warning("%s: the existing guide posts are kept, because %s", table->name, table->kept);
        if (table->posts.unverified)
            tell_warning("%s: %s unverified rows were counted as they are stored, as they could not be checked against "
                         "the data table; rekindle verify says why",
                         table->name, show_count(table->posts.unverified).text);
    }
    vector_each (name, &result->absent) {
        tell_warning("the sources do not hold %s, so it keeps its guide posts", *name);
        json_array_append_new(absent, json_text(*name));
    }
    invocation->result = memory_checked(
        json_pack("{so so so}", "output", json_text(requested.output), "tables", tables, "absent", absent));
    if (!invocation->json && print_verbosity() != VERBOSITY_QUIET)
        print_report(invocation, result);
}

static bool stats(struct invocation *invocation, struct error *error) {
    if (!requested.output)
        return fail(error, STATUS_USAGE, "stats needs -o OUT, the folder to write");
    struct stats_result result = {};
    bool ok = open_cluster(invocation, error) && run_stats(invocation->cluster, &requested, &result, error);
    if (ok)
        report(invocation, &result);
    stats_result_free(&result);
    return ok;
}

const struct command stats_command = {
    .name = "stats",
    .operands = "SOURCE...",
    .summary = "Compute the guide posts that UPDATE STATISTICS would write",
    .description =
        "Counts tables and their indexes from HBase's files, and charts the rows and bytes of each region. "
        "Without --table it takes every table that the sources hold."
        "\n\n"
        "OUT gets the posts as CSV and as the tree that estimate reads. If the sources hold SYSTEM.STATS, it "
        "also gets HFiles that put the new posts in place of the old, and load.sh loads them.",
    .examples =
        {
            {"Renew the guide posts of a table and its indexes",
             "rekindle stats /mnt/hbase --table SHOP.ORDERS -o stats"},
            {"Finer posts, for more parallel scans",
             "rekindle stats /mnt/hbase --table SHOP.ORDERS --width 20M -o stats"},
        },
    .groups = {&counting_options, &cluster_options, &source_options, &resource_options, &scheduling_options},
    .run = stats,
};
