#include "rebuild/stats/publish.h"

#include "formats/base/clock.h"
#include "formats/base/disk.h"
#include "rebuild/index/describe.h"
#include "rebuild/output/manifest.h"
#include "rebuild/stats/stored.h"

#include <csv.h>
#include <inttypes.h>
#include <nettle/base64.h>

enum { CSV_WRITE_SIZE = 1 << 20 };

struct publishing {
    const struct guideposts *posts;
    const char *folder;
    output_files files;
};

typedef bool file_filler(const struct guideposts *posts, struct disk_file *file, struct error *error);

static bool write_stats_file(struct publishing *publishing, const char *extension, file_filler *fill,
                             struct error *error) {
    struct output_file *entry = vector_add(&publishing->files);
    *entry = (struct output_file){.path = memory_printf("stats/%s.%s", publishing->posts->table, extension)};
    char *path = memory_printf("%s/%s", publishing->folder, entry->path);
    struct disk_file file;
    bool ok = disk_file_create(&file, path, error);
    free(path);
    if (!ok)
        return false;
    ok = fill(publishing->posts, &file, error) && disk_file_close(&file, error);
    entry->size = file.size;
    entry->checksum = file.checksum;
    disk_file_release(&file);
    return ok;
}

static bool fill_tree(const struct guideposts *posts, struct disk_file *file, struct error *error) {
    return disk_file_write(file, posts->image, error);
}

static void add_quoted(struct buffer *text, struct bytes field) {
    size_t size = csv_write(nullptr, 0, field.data, field.size);
    csv_write(buffer_extend(text, size), size, field.data, field.size);
    buffer_add_byte(text, ',');
}

static void add_line(struct buffer *text, struct bytes names, const struct guide_post *post) {
    buffer_add(text, names);
    base64_encode_raw((char *)buffer_extend(text, BASE64_ENCODE_RAW_LENGTH(post->key.size)), post->key.size,
                      post->key.data);
    buffer_printf(text, ",%" PRIu64 ",%" PRIu64 "\n", post->bytes, post->rows);
}

static bool write_text(struct disk_file *file, struct buffer *text, struct error *error) {
    struct bytes content = buffer_bytes(text);
    text->size = 0;
    return disk_file_write(file, content, error);
}

static bool add_family_lines(const struct guideposts *posts, const struct post_family *family, struct buffer *text,
                             struct disk_file *file, struct error *error) {
    struct buffer names = {};
    add_quoted(&names, bytes_of(posts->table));
    add_quoted(&names, family->name);
    if (post_family_has_marker(family))
        add_line(text, buffer_bytes(&names), &(struct guide_post){BYTES(""), 0, family->width});
    struct post_cursor cursor;
    post_cursor_open(&cursor, posts, family);
    bool ok = post_cursor_seek(&cursor, BYTES(""), error);
    while (ok && !cursor.at_end) {
        add_line(text, buffer_bytes(&names), &cursor.post);
        ok = (text->size < CSV_WRITE_SIZE || write_text(file, text, error)) && post_cursor_advance(&cursor, error);
    }
    post_cursor_close(&cursor);
    buffer_free(&names);
    return ok;
}

static bool fill_csv(const struct guideposts *posts, struct disk_file *file, struct error *error) {
    struct buffer text = {};
    buffer_add(&text, BYTES("PHYSICAL_NAME,COLUMN_FAMILY,GUIDE_POST_KEY,GUIDE_POSTS_WIDTH,GUIDE_POSTS_ROW_COUNT\n"));
    bool ok = true;
    for (size_t family = 0; ok && family < posts->families.count; family++)
        ok = add_family_lines(posts, &posts->families.items[family], &text, file, error);
    ok = ok && write_text(file, &text, error);
    buffer_free(&text);
    return ok;
}

/* How the posts get into SYSTEM.STATS. */
struct replacement {
    struct table *stats;
    struct buffer old_image;
    struct guideposts old;
    int64_t newest_old, timestamp;
};

static bool find_system_stats(struct cluster *cluster, struct table **stats, struct error *error) {
    const struct catalog *catalog = nullptr;
    if (!cluster_catalog(cluster, &catalog, error))
        return false;
    if (catalog_release(catalog) < RELEASE_4_7)
        return fail(error, STATUS_REFUSED, "this release of Phoenix stores them in another form");
    return stored_posts_table(cluster, stats, error) &&
           (*stats || fail(error, STATUS_REFUSED, "the sources lack SYSTEM.STATS"));
}

/* Fails, without having written anything, if the old posts cannot all be known and retired. */
static bool plan_replacement(struct cluster *cluster, const struct guideposts *posts, int64_t as_of,
                             struct replacement *plan, struct error *error) {
    static const struct key_range everything;
    if (!find_system_stats(cluster, &plan->stats, error))
        return false;
    struct guideposts_writer *writer = guideposts_writer_new(posts->table, BYTES(""), &everything, 1);
    bool ok = stored_posts_read(plan->stats, posts->table, writer, &plan->newest_old, error);
    plan->old_image = guideposts_writer_finish(writer);
    if (!ok || !guideposts_open_image(&plan->old, buffer_bytes(&plan->old_image), error))
        return false;
    if (plan->newest_old >= INT64_MAX - 1)
        return fail(error, STATUS_REFUSED, "one of them has the last possible timestamp");
    /* Not the time of this run, so that whatever Phoenix has collected since the copy wins. */
    plan->timestamp = MAX(plan->newest_old + 1, MIN(as_of, time_now()));
    return stored_posts_replace(&plan->old, posts, plan->timestamp, nullptr, error);
}

static bool write_replacement(struct publishing *publishing, const struct replacement *plan, size_t number,
                              struct error *error) {
    struct table_output *output = table_output_new(publishing->folder, table_name(plan->stats), plan->stats);
    struct piece_output *piece = piece_output_new(output, number);
    bool ok = stored_posts_replace(&plan->old, publishing->posts, plan->timestamp, piece, error) &&
              piece_output_finish(piece, &publishing->files, error);
    piece_output_free(piece);
    table_output_free(output);
    return ok;
}

/* `plan` is NULL if the posts are not to be loaded. */
static json_t *statistics_json(const struct guideposts *posts, const struct replacement *plan) {
    json_t *families = memory_checked(json_array());
    struct buffer name = {};
    vector_each (family, &posts->families) {
        buffer_set(&name, family->name);
        json_array_append_new(
            families, memory_checked(json_pack("{so sI sI}", "name", json_text(buffer_text(&name)), "width",
                                               (json_int_t)family->width, "posts", (json_int_t)family->total.posts)));
    }
    buffer_free(&name);
    return memory_checked(json_pack("{so so so so so}", "table", json_text(posts->table), "families", families,
                                    "loads_into", json_text(plan ? table_name(plan->stats) : nullptr), "replaces_until",
                                    plan ? json_integer(plan->newest_old) : json_null(), "timestamp",
                                    plan ? json_integer(plan->timestamp) : json_null()));
}

bool posts_publish(struct cluster *cluster, const struct guideposts *posts, int64_t as_of, const char *folder,
                   json_t *manifest, struct arena *arena, const char **kept, struct error *error) {
    if (strchr(posts->table, '/'))
        return fail(error, STATUS_DAMAGED, "%s is not the name of an HBase table", posts->table);
    struct publishing publishing = {.posts = posts, .folder = folder};
    struct replacement plan = {};
    json_t *published = json_object_get(manifest, "statistics");
    bool loads = plan_replacement(cluster, posts, as_of, &plan, error);
    *kept = loads ? nullptr : arena_printf(arena, "new ones could not retire them: %s", error->message);
    bool ok = (loads || error->status != STATUS_IO) && write_stats_file(&publishing, "csv", fill_csv, error) &&
              write_stats_file(&publishing, "guideposts", fill_tree, error) &&
              (!loads || write_replacement(&publishing, &plan, json_array_size(published), error));
    if (ok) {
        manifest_add_files(manifest, &publishing.files);
        json_array_append_new(published, statistics_json(posts, loads ? &plan : nullptr));
    }
    guideposts_close(&plan.old);
    buffer_free(&plan.old_image);
    output_files_free(&publishing.files);
    return ok;
}
