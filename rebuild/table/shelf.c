#include "rebuild/table/shelf.h"

#include "rebuild/sort/saved.h"
#include "rebuild/table/edits.h"
#include "rebuild/table/ferried.h"
#include "rebuild/table/imports.h"
#include "rebuild/table/regions.h"

/* A batch holds whole segments, as a compressed one can only be read from its start. */
enum { BATCHES_WANTED = 16, LARGEST_BATCH = 256 << 20 };

struct shelf {
    const char *folder;
    enum shelved_edits edits; /* EDITS_NONE if there are none to gather */
    enum zstd_framing zstd_framing;
    const char *overlay_folder; /* or NULL */
};

static void ferry_shelf(struct ferry *ferry, struct shelf *shelf) {
    ferry_value(ferry, &shelf->edits);
    ferry_value(ferry, &shelf->zstd_framing);
    ferry_text(ferry, &shelf->overlay_folder);
}

static const char *item_path(struct arena *arena, const char *folder, const char *kind, size_t number) {
    return arena_printf(arena, "%s/%s-%zu", folder, kind, number);
}

/* Writing */

static bool shelve_batch(struct table *table, const stretch_list *stretches, size_t first, size_t end, const char *path,
                         struct error *error) {
    struct ferry ferry = {};
    ferry_count(&ferry, end - first);
    for (size_t i = first; i < end; i++) {
        struct log_span stretch = *stretches->items[i];
        ferry_stretch(&ferry, table->cluster, &stretch);
    }
    return ferry_save(&ferry, path, error);
}

static bool shelve_batches(struct table *table, const struct shelf *shelf, size_t *batches, struct error *error) {
    stretch_list stretches = table_find_stretches(table, shelf->edits == EDITS_WITH_HISTORY);
    uint64_t total = 0;
    vector_each (stretch, &stretches)
        total += (*stretch)->span.to - (*stretch)->span.from;
    bool ok = true;
    uint64_t size = 0;
    for (size_t first = 0, end = 1; ok && end <= stretches.count; end++) {
        const struct log_span *last = stretches.items[end - 1];
        size += last->span.to - last->span.from;
        if (end < stretches.count && (size < MIN(total / BATCHES_WANTED, LARGEST_BATCH) ||
                                      !strcmp(last->location.path, stretches.items[end]->location.path)))
            continue;
        ok = shelve_batch(table, &stretches, first, end,
                          item_path(&table->arena, shelf->folder, "stretches", (*batches)++), error);
        first = end;
        size = 0;
    }
    vector_free(&stretches);
    return ok;
}

static bool note_parents(struct table *table, const struct region *region, struct stored_table *parents, bool *imports,
                         struct error *error) {
    vector_each (store, &region->stores) {
        vector_each (file, &store->files) {
            const struct region_info *parent = nullptr;
            if (file->imported && !regions_find(table, file->stored.parent, &parent, error))
                return false;
            *imports |= file->imported;
            if (parent)
                *vector_add(&parents->regions) = (struct stored_region){.info = *parent};
        }
    }
    return true;
}

static bool shelve_regions(struct table *table, const struct shelf *shelf, struct stored_table *parents, bool *imports,
                           struct error *error) {
    for (size_t i = 0; i < table->regions.count; i++) {
        struct region *region = &table->regions.items[i];
        struct ferry ferry = {};
        ferry_region(&ferry, table->cluster, region);
        if (!ferry_save(&ferry, item_path(&table->arena, shelf->folder, "region", i), error) ||
            (shelf->edits && !note_parents(table, region, parents, imports, error)))
            return false;
    }
    return true;
}

static bool name_overlay_folder(struct table *table, struct shelf *shelf, struct error *error) {
    char *folder = realpath(source_name(table->overlay_source), nullptr);
    if (!folder)
        return fail(error, STATUS_IO, "%s: cannot open: %m", source_name(table->overlay_source));
    shelf->overlay_folder = arena_text(&table->arena, bytes_of(folder));
    free(folder);
    return true;
}

bool table_shelve(struct table *table, const char *folder, enum shelved_edits edits, struct gathering *gathering,
                  struct error *error) {
    *gathering = (struct gathering){};
    if (edits && table->fault) {
        *error = *table->fault;
        return false;
    }
    struct shelf shelf = {.folder = folder, .edits = edits, .zstd_framing = table_zstd_framing(table)};
    struct stored_table parents = {};
    bool imports = false;
    bool ok = (!table->overlaid.count || name_overlay_folder(table, &shelf, error)) &&
              (!edits || shelve_batches(table, &shelf, &gathering->batches, error)) &&
              shelve_regions(table, &shelf, &parents, &imports, error);
    if (gathering->batches || imports)
        gathering->regions = table->regions.count;
    else
        shelf.edits = EDITS_NONE;
    if (ok) {
        struct ferry ferry = {};
        ferry_shelf(&ferry, &shelf);
        ferry_outline(&ferry, table, &parents);
        ok = ferry_save(&ferry, arena_printf(&table->arena, "%s/outline", folder), error);
    }
    vector_free(&parents.regions);
    return ok;
}

/* Reading */

static bool has_mobs(const struct table *outline) {
    bool found = false;
    vector_each (region, &outline->regions) {
        vector_each (store, &region->stores)
            found |= store->has_mobs;
    }
    return found;
}

bool outline_open(struct cluster *cluster, const char *folder, struct table **outline, struct error *error) {
    vector_each (known, &cluster->tables) {
        *outline = *known;
        if ((*known)->shelf && !strcmp((*known)->shelf->folder, folder))
            return true;
    }
    struct table *table = memory_new(struct table);
    struct shelf *shelf = arena_new(&table->arena, struct shelf);
    shelf->folder = arena_text(&table->arena, bytes_of(folder));
    table->cluster = cluster;
    table->shelf = shelf;
    *vector_add(&cluster->tables) = *outline = table;
    struct ferry ferry;
    if (!ferry_load(&ferry, arena_printf(&table->arena, "%s/outline", folder), &table->arena, error))
        return false;
    ferry_shelf(&ferry, shelf);
    ferry_outline(&ferry, table, nullptr);
    table->zstd_framing = shelf->zstd_framing;
    /* Only cells name MOB files, so those cannot be listed beforehand. */
    return ferry_end(&ferry, error) &&
           (cluster->layout || !has_mobs(table) || layout_open(cluster->sources, &cluster->layout, error));
}

bool outline_read_batch(struct table *outline, size_t batch, const struct sorter **edits, struct error *error) {
    struct arena *arena = &outline->arena;
    struct ferry ferry;
    if (!ferry_load(&ferry, item_path(arena, outline->shelf->folder, "stretches", batch), arena, error))
        return false;
    stretch_list stretches = {};
    for (size_t left = ferry_count(&ferry, 0); left; left--) {
        struct log_span *stretch = arena_new(arena, struct log_span);
        ferry_stretch(&ferry, outline->cluster, stretch);
        *vector_add(&stretches) = stretch;
    }
    bool ok = ferry_end(&ferry, error) &&
              table_load_stretches(outline, outline->shelf->edits == EDITS_WITH_HISTORY, &stretches, error);
    vector_free(&stretches);
    *edits = outline->edits;
    return ok;
}

static bool open_files(struct region *region, enum family_choice families, struct error *error) {
    bool ok = true;
    vector_each (store, &region->stores) {
        size_t wanted = family_is_chosen(store->family, families) ? store->files.count : 0;
        for (store->files.count = 0; ok && store->files.count < wanted; store->files.count += ok) {
            struct store_file *file = &store->files.items[store->files.count];
            ok = hfile_open(file->stored.location.source, file->stored.location.path, &file->hfile, error);
        }
    }
    return ok;
}

static bool open_overlays(struct table *slice, const char *folder, struct error *error) {
    struct source_options *options = arena_new(&slice->arena, struct source_options);
    options->resources = slice->cluster->resources;
    vector_each (overlay, &slice->regions.items[0].overlays) {
        if ((!slice->own_source && !source_open(folder, options, &slice->own_source, error)) ||
            !hfile_open(slice->own_source, overlay->path, &overlay->hfile, error))
            return false;
        *vector_add(&slice->overlaid) = overlay->hfile;
    }
    return true;
}

/* Close the slice even after a failure. */
static bool open_region(const struct table *outline, size_t number, enum family_choice families, struct table **opened,
                        struct error *error) {
    struct table *slice = *opened = memory_new(struct table);
    *slice = (struct table){.cluster = outline->cluster,
                            .name = outline->name,
                            .stored = outline->stored,
                            .complete_until = outline->complete_until,
                            .emptied = outline->emptied,
                            .window = outline->window,
                            .zstd_framing = outline->zstd_framing};
    if (outline->fault)
        slice->fault = memcpy(memory_new(struct error), outline->fault, sizeof *slice->fault);
    struct ferry ferry;
    if (!ferry_load(&ferry, item_path(&slice->arena, outline->shelf->folder, "region", number), &slice->arena, error))
        return false;
    struct region *region = vector_add(&slice->regions);
    *region = (struct region){};
    ferry_region(&ferry, outline->cluster, region);
    bool whole = ferry_end(&ferry, error);
    return open_files(region, whole && !slice->fault ? families & ~slice->emptied : 0, error) && whole;
}

bool outline_sort_edits(const struct table *outline, size_t region, struct sorter *edits, const char *draft,
                        struct error *error) {
    struct table *slice = nullptr;
    bool ok = open_region(outline, region, FAMILIES_LOCAL_INDEX, &slice, error);
    slice->edits = edits;
    ok = ok && imports_add(slice, error) && sorter_finish(edits, error) && sorter_save(edits, draft, error);
    slice_close(slice);
    return ok;
}

char *outline_edits_path(const struct table *outline, size_t region) {
    return memory_printf("%s/edits-%zu", outline->shelf->folder, region);
}

static bool open_edits(struct table *slice, const struct table *outline, size_t region, struct error *error) {
    const struct resources *resources = slice->cluster->resources;
    if (!outline->shelf->edits) {
        slice->edits = sorter_new(1, 0, resources);
        return sorter_finish(slice->edits, error);
    }
    char *path = outline_edits_path(outline, region);
    bool ok = sorter_open_saved(path, resources, &slice->edits, error);
    free(path);
    return ok;
}

bool slice_open(const struct table *outline, size_t region, enum family_choice families, struct table **slice,
                struct error *error) {
    if (open_region(outline, region, families, slice, error) &&
        open_overlays(*slice, outline->shelf->overlay_folder, error) && open_edits(*slice, outline, region, error))
        return true;
    slice_close(*slice);
    *slice = nullptr;
    return false;
}

void slice_close(struct table *slice) {
    if (!slice)
        return;
    table_remove_overlays(slice);
    if (slice->own_source)
        source_close(slice->own_source);
    table_discard(slice);
}
