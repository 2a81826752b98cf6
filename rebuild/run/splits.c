#include "rebuild/run/splits.h"

#include <ctype.h>

/* hbase.hregion.max.filesize. A region has half of it just after a split. */
static const int64_t DEFAULT_MAX_FILE_SIZE = INT64_C(10) << 30;
/* Fewer would leave the regions uneven. */
enum { SAMPLES_PER_REGION = 8 };

static uint64_t regions_for_size(const struct pass *pass, const struct target *target) {
    const struct table_descriptor *descriptor = target->table ? table_descriptor(target->table) : nullptr;
    int64_t limit = descriptor ? settings_number(descriptor->settings, "MAX_FILESIZE", 0) : 0;
    uint64_t size = 0;
    vector_each (file, &pass->files) {
        struct bytes family;
        size += output_path_is_of_table(file->path, target->name, &family) ? file->size : 0;
    }
    return size / (uint64_t)((limit > 1 ? limit : DEFAULT_MAX_FILE_SIZE) / 2) + 1;
}

/* HBase's shell is Ruby, where much else is special between double quotes. */
static const char *shell_text(struct bytes key, struct arena *arena) {
    struct buffer text = {};
    for (size_t i = 0; i < key.size; i++)
        buffer_printf(&text, key.data[i] < 0x80 && isalnum(key.data[i]) ? "%c" : "\\x%02X", key.data[i]);
    const char *copy = arena_text(arena, buffer_bytes(&text));
    buffer_free(&text);
    return copy;
}

void suggest_split_points(const struct pass *pass, uint32_t member, struct arena *arena) {
    struct index_job *job = pass->members.items[member].job;
    size_t lane = pass->members.items[member].lane;
    const struct target *target = &pass->targets.items[lane];
    if (job->index->kind == INDEX_LOCAL)
        return;
    /* The index takes as many writes as the data does, so it should be spread as widely. */
    const struct key_sample *sample = sorter_sample(pass->wanted, lane);
    size_t wanted = MAX(regions_for_size(pass, target), table_region_count(pass->data));
    wanted = MIN(wanted, sample->keys.count / SAMPLES_PER_REGION);
    if (wanted < 2 * MAX(target->table ? table_region_count(target->table) : 0, 1))
        return;
    if (member && pass->members.items[member - 1].lane == lane) {
        job->outcome.split_points = pass->members.items[member - 1].job->outcome.split_points;
        return;
    }
    const char **points = arena_array(arena, wanted, sizeof *points);
    for (size_t i = 1; i < wanted; i++)
        points[i - 1] = shell_text(sample->keys.items[sample->keys.count * i / wanted].key, arena);
    job->outcome.split_points = points;
}
