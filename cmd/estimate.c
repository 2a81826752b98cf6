#include "cmd/command.h"
#include "cmd/common/print.h"
#include "cmd/common/values.h"
#include "cmd/report/chart.h"
#include "rebuild/output/manifest.h"
#include "rebuild/stats/count.h"
#include "rebuild/stats/ranges.h"

enum { OPTION_RANGE = FIRST_LONG_OPTION, OPTION_RAW, OPTION_TABLE, OPTION_FAMILY, OPTION_SCANS, OPTION_PER_REGION };

static struct {
    name_list ranges;
    const char *table, *family;
    bool raw, scans, per_region;
} requested;

static bool take_option(struct invocation *, int key, const char *value, struct error *) {
    if (key == OPTION_RANGE)
        *vector_add(&requested.ranges) = value;
    if (key == OPTION_TABLE)
        requested.table = value;
    if (key == OPTION_FAMILY)
        requested.family = value;
    requested.raw |= key == OPTION_RAW;
    requested.scans |= key == OPTION_SCANS || key == OPTION_PER_REGION;
    requested.per_region |= key == OPTION_PER_REGION;
    return true;
}

static const struct option_group estimate_options = {
    "Query",
    (const struct argp_option[]){
        {"range", OPTION_RANGE, "FROM..TO", 0,
         "Keys from FROM up to but not including TO, or without the dots those that start so; repeatable", 0},
        {"raw", OPTION_RAW, nullptr, 0, "Take every key as a row key, even without a \\x", 0},
        {"table", OPTION_TABLE, "NAME", 0, "The table or index; needed for a root directory", 0},
        {"family", OPTION_FAMILY, "NAME", 0, "Use this family's posts, as a query does that filters on it alone", 0},
        {"scans", OPTION_SCANS, nullptr, 0, "List the parallel scans, cut at regions and guide posts", 0},
        {"per-region", OPTION_PER_REGION, nullptr, 0, "List one scan for each region instead", 0},
        {},
    },
    take_option,
};

struct estimating {
    struct invocation *invocation;
    struct source_file *file;
    struct table_posts posts;
    const char *name; /* of the table or index, or NULL */
    struct range_builder builder;
    struct post_query query;
    struct row_total total;
    struct row_total *region_totals;
    json_t *scans;
    size_t scan_count;
    struct buffer text;
};

/* A plain file opens as a tree that holds only it. */
static bool open_lone_file(struct estimating *run, struct error *error) {
    struct source *source = run->invocation->sources.items[0];
    source_listing listing = {};
    bool recognised = false;
    bool ok = source_list_folder(source, "", &run->invocation->arena, &listing, error);
    if (ok && run->invocation->sources.count == 1 && listing.count == 1 && !listing.items[0].is_folder) {
        const char *extension = strrchr(listing.items[0].name, '.');
        ok = source_file_open(source, listing.items[0].name, &run->file, error) &&
             guideposts_recognise(run->file, &recognised, error);
        recognised = recognised || (extension && !strcmp(extension, ".guideposts"));
    }
    vector_free(&listing);
    if (run->file && !recognised) {
        source_file_close(run->file);
        run->file = nullptr;
    }
    return ok;
}

static bool open_posts(struct estimating *run, struct error *error) {
    struct invocation *invocation = run->invocation;
    run->name = requested.table;
    if (!open_sources(invocation, error) || !open_lone_file(run, error))
        return false;
    if (run->file)
        return guideposts_open(&run->posts.tree, run->file, error);
    if (!requested.table)
        return fail(error, STATUS_USAGE, "give one OUT/stats/TABLE.guideposts file, or a root directory and --table");
    const struct catalog *catalog = nullptr;
    const struct table_info *table = nullptr;
    if (!open_cluster(invocation, error) || !cluster_catalog(invocation->cluster, &catalog, error))
        return false;
    if (!cluster_catalog_table(invocation->cluster))
        return posts_from_system_stats(invocation->cluster, requested.table, &run->posts, error);
    if (!catalog_find_table(catalog, requested.table, &table, error))
        return false;
    if (strcmp(requested.table, table->hbase_table) != 0)
        run->name = table->is_view ? nullptr : table->label;
    return posts_from_system_stats(invocation->cluster, table->hbase_table, &run->posts, error);
}

static bool choose_family(struct estimating *run, struct error *error) {
    const struct guideposts *posts = &run->posts.tree;
    const struct key_layout *layout = run->builder.layout;
    if (!posts->families.count)
        return fail(error, STATUS_REFUSED, "%s has no guide posts; rekindle stats makes them", posts->table);
    struct bytes name = requested.family ? bytes_of(requested.family)
                        : layout         ? layout->family
                                         : posts->families.items[0].name;
    run->query.family = guideposts_family(posts, name);
    vector_each (family, &posts->families) {
        if (requested.family && !run->query.family && family->name.size == name.size &&
            !strncasecmp((const char *)family->name.data, requested.family, name.size))
            run->query.family = family;
        buffer_printf(&run->text, "%s", run->text.size ? ", " : "");
        buffer_add_escaped(&run->text, family->name);
    }
    if (!run->query.family)
        return fail(error, requested.family ? STATUS_USAGE : STATUS_REFUSED,
                    "%s has no guide posts for family %.*s, only for %s", posts->table, (int)name.size,
                    (const char *)name.data, buffer_text(&run->text));
    return run->query.family->total.posts || run->query.family->width ||
           fail(error, STATUS_REFUSED, "%s has no guide posts, as its width is 0", posts->table);
}

static bool build_query(struct estimating *run, struct error *error) {
    struct range_builder *builder = &run->builder;
    *builder =
        (struct range_builder){.posts = &run->posts.tree, .raw = requested.raw, .arena = &run->invocation->arena};
    if (!key_layout_find(builder->posts, run->name, builder->arena, &builder->layout, error) ||
        !choose_family(run, error) || (!requested.ranges.count && !ranges_add_all(builder, error)))
        return false;
    vector_each (text, &requested.ranges)
        if (!ranges_add(builder, *text, error))
            return fail_within(error, "--range %s", *text);
    key_ranges_unite(&builder->ranges);
    run->query = (struct post_query){builder->posts, run->query.family, builder->ranges.items, builder->ranges.count,
                                     builder->repeated};
    return true;
}

static void add_to_region(void *context, const struct post_scan *scan) {
    struct estimating *run = context;
    run->region_totals[scan->region] = (struct row_total){scan->estimate.rows, scan->estimate.bytes};
    run->total.rows += scan->estimate.rows;
    run->total.bytes += scan->estimate.bytes;
}

static void record_scan(void *context, const struct post_scan *scan) {
    struct estimating *run = context;
    json_array_append_new(run->scans, memory_checked(json_pack(
                                          "{sI so so sI sI}", "region", (json_int_t)scan->region, "start",
                                          key_json(scan->range.from), "end", key_json(scan->range.to), "rows",
                                          (json_int_t)scan->estimate.rows, "bytes", (json_int_t)scan->estimate.bytes)));
}

static void print_scan(void *context, const struct post_scan *scan) {
    struct estimating *run = context;
    run->text.size = 0;
    buffer_add_escaped(&run->text, scan->range.from);
    buffer_add(&run->text, BYTES(".."));
    buffer_add_escaped(&run->text, scan->range.to);
    print_line("  %6zu %13s %10s  %s", scan->region, show_count(scan->estimate.rows).text,
               show_size(scan->estimate.bytes).text, buffer_text(&run->text));
    run->scan_count++;
}

static bool visit_scans(struct estimating *run, scan_visitor *visit, struct error *error) {
    return guideposts_scans(&run->query, requested.per_region ? CUT_AT_REGIONS : CUT_AT_POSTS, visit, run, error);
}

static bool record(struct estimating *run, const char *name, const struct region_chart *chart, struct error *error) {
    const struct post_family *family = run->query.family;
    json_t *result = memory_checked(json_pack("{so so so sI sI sI sb so}", "table", json_text(name), "hbase_table",
                                              json_text(run->posts.tree.table), "family", key_json(family->name),
                                              "rows", (json_int_t)run->total.rows, "bytes",
                                              (json_int_t)run->total.bytes, "posts", (json_int_t)family->total.posts,
                                              "guessed", post_family_has_marker(family), "regions", chart_json(chart)));
    run->invocation->result = result;
    if (!requested.scans)
        return true;
    run->scans = memory_checked(json_array());
    json_object_set_new(result, "scans", run->scans);
    return visit_scans(run, record_scan, error);
}

static bool print_report(struct estimating *run, const char *name, const struct region_chart *chart,
                         struct error *error) {
    const struct post_family *family = run->query.family;
    print_part(STYLE_BOLD, "%s", name);
    print_line(", family %.*s: %s rows, %s bytes", (int)family->name.size, (const char *)family->name.data,
               show_count(run->total.rows).text, show_count(run->total.bytes).text);
    if (post_family_has_marker(family))
        print_line("  No region is wide enough for a guide post, so this is Phoenix's guess of one width.");
    else if (print_verbosity() != VERBOSITY_QUIET)
        chart_print(chart);
    if (!requested.scans)
        return true;
    print_blank_line();
    print_line("  %6s %13s %10s  %s", "region", "rows", "bytes", "scan");
    if (!visit_scans(run, print_scan, error))
        return false;
    print_line("%s parallel scan%s", show_count(run->scan_count).text, run->scan_count == 1 ? "" : "s");
    return true;
}

static bool report(struct estimating *run, struct error *error) {
    const struct guideposts *posts = &run->posts.tree;
    const struct key_layout *layout = run->builder.layout;
    run->region_totals = arena_array(&run->invocation->arena, posts->regions.count, sizeof *run->region_totals);
    if (!guideposts_scans(&run->query, CUT_AT_REGIONS, add_to_region, run, error))
        return false;
    uint64_t width = run->query.family->width;
    if (post_family_has_marker(run->query.family))
        run->total = (struct row_total){layout ? width / layout->row_size : 0, width};
    struct region_chart chart = {posts->regions.items, run->region_totals, posts->regions.count};
    return (run->invocation->json ? record : print_report)(run, layout ? layout->form.label : posts->table, &chart,
                                                           error);
}

static bool estimate(struct invocation *invocation, struct error *error) {
    struct estimating run = {.invocation = invocation};
    bool ok = open_posts(&run, error) && build_query(&run, error) && report(&run, error);
    vector_free(&run.builder.ranges);
    buffer_free(&run.text);
    table_posts_free(&run.posts);
    if (run.file)
        source_file_close(run.file);
    return ok;
}

const struct command estimate_command = {
    .name = "estimate",
    .operands = "GUIDEPOSTS...",
    .summary = "Estimate a query's rows, bytes and parallel scans from guide posts",
    .description =
        "Gives the rows and bytes that Phoenix's EXPLAIN would for the whole table or for key ranges, and charts them "
        "by region. GUIDEPOSTS is a TABLE.guideposts file from stats or rebuild, or sources that hold SYSTEM.STATS."
        "\n\n"
        "A key is SQL values for the leading key columns, separated by commas; salt buckets, an index's id and a local "
        "index's regions are added for you. A range with a \\x in it has whole row keys, as HBase's shell shows them.",
    .examples =
        {
            {"The whole table", "rekindle estimate stats/stats/SHOP.ORDERS.guideposts"},
            {"Two ranges, with their scans",
             "rekindle estimate stats/stats/SHOP.BY_CUSTOMER.guideposts --range d..m --range o..x --scans"},
            {"A key prefix, by the cluster's own posts",
             "rekindle estimate /mnt/hbase --table SHOP.BY_CUSTOMER --range ann"},
        },
    .groups = {&estimate_options, &cluster_options, &source_options, &resource_options},
    .run = estimate,
};
