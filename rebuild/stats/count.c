#include "rebuild/stats/count.h"

#include "formats/guideposts/estimate.h"
#include "rebuild/stats/layout.h"
#include "rebuild/stats/stored.h"

void table_posts_free(struct table_posts *posts) {
    guideposts_close(&posts->tree);
    buffer_free(&posts->image);
    free(posts->region_totals);
    *posts = (struct table_posts){};
}

/* The writer borrows the regions, which the caller frees. */
static struct guideposts_writer *start_tree(const struct count_request *request, key_ranges *regions) {
    for (size_t region = 0; request->table && region < table_region_count(request->table); region++)
        *vector_add(regions) = table_region(request->table, region)->range;
    if (!regions->count)
        *vector_add(regions) = (struct key_range){};
    regions->items[0].from = (struct bytes){}; /* a task's table starts anywhere */
    char *notes = key_layouts_describe(request->catalog, request->name, request->families);
    struct guideposts_writer *writer =
        guideposts_writer_new(request->name, bytes_of(notes), regions->items, regions->count);
    free(notes);
    return writer;
}

bool posts_from_tally(const struct count_request *request, struct post_tally *tally, struct table_posts *posts,
                      struct error *error) {
    key_ranges regions = {};
    struct guideposts_writer *writer = start_tree(request, &regions);
    bool ok = post_tally_resolve(tally, request->table, writer, error);
    posts->image = guideposts_writer_finish(writer);
    posts->region_totals = post_tally_region_totals(tally);
    vector_free(&regions);
    return ok && guideposts_open_image(&posts->tree, buffer_bytes(&posts->image), error);
}

static bool count_pieces(const struct count_request *request, const table_pieces *pieces,
                         const struct read_repair *repair, struct table_posts *posts, struct error *error) {
    struct count_rules rules = count_rules_for(request);
    struct post_tally *tally = post_tally_new(&rules, pieces->items, pieces->count, table_region_count(request->table),
                                              cluster_resources(request->cluster));
    bool ok = post_tally_read(tally, request->table, repair, error);
    posts->unverified = post_tally_unverified(tally);
    ok = ok && posts_from_tally(request, tally, posts, error);
    post_tally_free(tally);
    vector_free(&rules.families);
    return ok;
}

/* Unverified rows are rare, so the data table is opened, and the index read again, only once some have turned up. */
static bool count_repaired(const struct count_request *request, const table_pieces *pieces, struct table_posts *posts,
                           struct error *error) {
    struct read_repair repair;
    const char *label = catalog_table_in(request->catalog, request->name)->label;
    bool ok = read_repair_open(&repair, request->cluster, label, request->table, error);
    if (ok) {
        table_posts_free(posts);
        ok = count_pieces(request, pieces, &repair, posts, error);
    } else {
        ok = error->status != STATUS_IO;
    }
    read_repair_close(&repair);
    return ok;
}

bool posts_from_table(const struct count_request *request, struct table_posts *posts, struct error *error) {
    table_pieces pieces = {};
    bool ok = table_cut(request->table, request->families, &pieces, error) &&
              count_pieces(request, &pieces, nullptr, posts, error) &&
              (!posts->unverified || !request->repairs_unverified || count_repaired(request, &pieces, posts, error));
    vector_free(&pieces);
    return ok;
}

static bool copy_family(const struct guideposts *part, struct bytes name, struct guideposts_writer *writer,
                        struct error *error) {
    const struct post_family *family = guideposts_family(part, name);
    if (!family)
        return true;
    struct post_cursor cursor;
    post_cursor_open(&cursor, part, family);
    bool ok = post_cursor_seek(&cursor, BYTES(""), error);
    for (; ok && !cursor.at_end; ok = post_cursor_advance(&cursor, error))
        guideposts_writer_add(writer, &cursor.post);
    post_cursor_close(&cursor);
    return ok;
}

bool posts_from_regions(const struct count_request *request, const struct table_posts *parts, struct table_posts *posts,
                        struct error *error) {
    key_ranges regions = {};
    struct guideposts_writer *writer = start_tree(request, &regions);
    bool ok = true;
    vector_each (family, &parts[0].tree.families) {
        guideposts_writer_family(writer, family->name, family->width);
        for (size_t i = 0; ok && i < regions.count; i++)
            ok = copy_family(&parts[i].tree, family->name, writer, error);
    }
    posts->image = guideposts_writer_finish(writer);
    posts->region_totals = memory_zeroed(regions.count, sizeof *posts->region_totals);
    for (size_t i = 0; i < regions.count; i++) {
        posts->region_totals[i] = parts[i].region_totals[0];
        posts->unverified += parts[i].unverified;
    }
    vector_free(&regions);
    return ok && guideposts_open_image(&posts->tree, buffer_bytes(&posts->image), error);
}

bool posts_from_system_stats(struct cluster *cluster, const char *name, struct table_posts *posts,
                             struct error *error) {
    struct count_request request = {.name = name, .families = FAMILIES_ALL};
    struct table *stats = nullptr;
    struct table *table = nullptr;
    if (!cluster_catalog(cluster, &request.catalog, error) || !stored_posts_table(cluster, &stats, error) ||
        !cluster_table(cluster, name, false, &table, error))
        return false;
    if (!stats)
        return fail(error, STATUS_REFUSED,
                    "the sources do not hold SYSTEM.STATS; add its folder, or run rekindle stats");
    request.table = table;
    key_ranges regions = {};
    int64_t newest = 0;
    struct guideposts_writer *writer = start_tree(&request, &regions);
    bool ok = stored_posts_read(stats, name, writer, &newest, error);
    posts->image = guideposts_writer_finish(writer);
    vector_free(&regions);
    return ok && guideposts_open_image(&posts->tree, buffer_bytes(&posts->image), error);
}
