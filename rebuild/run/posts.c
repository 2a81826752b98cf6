#include "rebuild/run/posts.h"

#include "rebuild/stats/publish.h"

#include <inttypes.h>

static const char *why_kept(const struct pass *pass, const struct target *target) {
    if (!pass->manifest)
        return "of --no-stats";
    if (!catalog_table_in(pass->catalog, target->name))
        return "the catalog has no such table";
    if (pass->method != METHOD_FULL && !target_is_readable(target))
        return "the sources do not hold the whole index";
    return nullptr;
}

void target_count_begin(struct target_count *count, struct pass *pass, size_t lane, const table_pieces *pieces) {
    struct target *target = &pass->targets.items[lane];
    *count = (struct target_count){.pass = pass, .target = target};
    target->posts_kept = why_kept(pass, target);
    if (target->posts_kept)
        return;
    count->table = target->table ? target->table : cluster_blank_table(pass->cluster);
    if (pass->method == METHOD_FULL)
        table_empty(count->table, target->families);
    count->request = (struct count_request){.cluster = pass->cluster,
                                            .catalog = pass->catalog,
                                            .name = target->name,
                                            .table = count->table,
                                            .families = target->families,
                                            .width = WIDTH_FROM_CATALOG,
                                            .horizon = pass->horizon,
                                            .presumed_consistent = pass->path == WRITE_PATH_CONSISTENT};
    if (pass->method == METHOD_REPLAY)
        return;
    count->rules = count_rules_for(&count->request);
    count->tally =
        post_tally_new(&count->rules, pieces->items, pieces->count, table_region_count(count->table), pass->resources);
}

/* A bulk load is the latest write, so its cells win over equal keys. */
static void merge_rows(const struct row *stored, const struct row *written, struct row *merged) {
    merged->key = written->key;
    row_clear(merged);
    size_t next = 0;
    vector_each (cell, &written->cells) {
        struct cell latest = *cell;
        latest.sequence = UINT64_MAX;
        while (next < stored->cells.count && cell_compare(&stored->cells.items[next], &latest) < 0)
            *vector_add(&merged->cells) = stored->cells.items[next++];
        *vector_add(&merged->cells) = latest;
    }
    while (next < stored->cells.count)
        *vector_add(&merged->cells) = stored->cells.items[next++];
}

void target_count_row(const struct target_count *count, size_t piece, struct row *stored, struct row *written,
                      struct row *merged) {
    if (!count->tally)
        return;
    bool is_written = written && written->cells.count;
    if (stored && is_written)
        merge_rows(stored, written, merged);
    if (stored || is_written)
        post_tally_add(count->tally, piece, !stored ? written : is_written ? merged : stored);
}

static bool lay_files_over(const struct target_count *count, struct source *folder, size_t first_file,
                           struct error *error) {
    const output_files *files = &count->pass->files;
    for (size_t i = first_file; i < files->count; i++) {
        struct bytes family;
        if (output_path_is_of_table(files->items[i].path, count->target->name, &family) &&
            !table_overlay(count->table, folder, files->items[i].path, family, error))
            return false;
    }
    return true;
}

bool target_count_finish(struct target_count *count, size_t first_file, struct error *error) {
    if (!count->table)
        return true;
    const struct pass *pass = count->pass;
    struct target *target = count->target;
    struct source_options options = {.resources = pass->resources};
    struct source *folder = nullptr;
    bool reads = !count->tally || post_tally_needs_table(count->tally);
    bool ok = !reads ||
              (source_open(pass->folder, &options, &folder, error) && lay_files_over(count, folder, first_file, error));
    ok = ok && (count->tally ? posts_from_tally(&count->request, count->tally, &target->posts, error)
                             : posts_from_table(&count->request, &target->posts, error));
    table_remove_overlays(count->table);
    if (folder)
        source_close(folder);
    if (ok || error->status == STATUS_IO)
        return ok;
    target->posts_kept = arena_text(&pass->workers[0].arena, bytes_of(error->message));
    return true;
}

void target_count_free(struct target_count *count) {
    post_tally_free(count->tally);
    vector_free(&count->rules.families);
}

static bool publish_target(struct pass *pass, const struct target *target, struct arena *arena, const char **outcome,
                           struct error *error) {
    const char *kept = target->posts_kept;
    uint64_t posts = 0;
    if (!kept) {
        if (!posts_publish(pass->cluster, &target->posts.tree, table_complete_until(pass->data), pass->folder,
                           pass->manifest, arena, &kept, error))
            return false;
        vector_each (family, &target->posts.tree.families)
            posts += family->total.posts;
    }
    *outcome = kept ? arena_printf(arena, "the existing guide posts are kept, because %s", kept)
                    : arena_printf(arena, "%" PRIu64 " guide post%s will replace the existing ones%s", posts,
                                   posts == 1 ? "" : "s", posts ? "" : ", as no region is wide enough for one");
    return true;
}

bool pass_publish_posts(struct pass *pass, struct arena *arena, struct error *error) {
    const char *outcome = nullptr;
    vector_each (member, &pass->members) {
        bool first_of_target = member == pass->members.items || member->lane != member[-1].lane;
        if (first_of_target && !publish_target(pass, &pass->targets.items[member->lane], arena, &outcome, error))
            return false;
        member->job->outcome.statistics = member->job->index->kind == INDEX_COLUMN_GROUPS ? nullptr : outcome;
    }
    return true;
}
