#include "formats/hbase/inventory.h"

#include "formats/hbase/tables.h"

#include <fnmatch.h>

/* Deep enough for any prefix, and an end to links that form a circle. */
enum { MAX_DEPTH = 32 };

struct walk {
    struct inventory *inventory;
    struct arena *arena;
    struct error *error;
};

static bool matches(const char *pattern, const char *text) {
    return !fnmatch(pattern, text, FNM_EXTMATCH);
}

/* The last parts of a location's whole name, the last first. The address counts, since it may lie within a root. */
struct ancestry {
    const char *names[4];
};

static struct ancestry ancestry_of(struct location location, struct arena *arena) {
    struct ancestry ancestry = {{"", "", "", ""}};
    char *rest = (char *)location_name(location, arena);
    for (const char *name; (name = strsep(&rest, "/"));) {
        if (!source_name_is_plain(bytes_of(name)))
            continue;
        memmove(ancestry.names + 1, ancestry.names, sizeof ancestry.names - sizeof *ancestry.names);
        ancestry.names[0] = name;
    }
    return ancestry;
}

static const char *table_name(const char *space, const char *qualifier, struct arena *arena) {
    return strcmp(space, "default") != 0 ? arena_printf(arena, "%s:%s", space, qualifier) : qualifier;
}

static void add_table(struct walk *walk, struct location location, const char *table, enum table_folder_kind kind) {
    *vector_add(&walk->inventory->tables) = (struct table_folder){location, table, kind};
}

/* "host%2Cport%2Cstartcode[.group].time[.meta]". By name, a segment with a damaged header cannot pass for a stray. */
static bool is_segment_name(const char *name) {
    const char *end = strrchr(name, '.');
    const char *time = end;
    if (end && (!strcmp(end, ".meta") || !strcmp(end, ".syncrep")))
        time = memrchr(name, '.', (size_t)(end - name));
    else
        end = name + strlen(name);
    size_t digits = time ? strspn(time + 1, DIGITS) : 0;
    return digits && time + 1 + digits == end && (strcasestr(name, "%2C") || (digits >= 13 && strchr(name, ',')));
}

static bool is_master_log(const char *name) {
    return strstr(name, "masterlocalwal") || !strncmp(name, "hregion-", strlen("hregion-"));
}

static void add_file(struct walk *walk, const struct folder *folder, const char *name) {
    if (!source_is_single_file(folder->location.source) && (*name == '.' || is_master_log(name)))
        return;
    location_list *list = is_segment_name(name) ? &walk->inventory->segments : &walk->inventory->loose;
    *vector_add(list) = location_child(folder->location, name, walk->arena);
}

/* In a true root, data/NAMESPACE/TABLE needs no further evidence, so no table's folder is listed yet. */
static bool add_root(struct walk *walk, const struct folder *root) {
    *vector_add(&walk->inventory->roots) = root->location;
    struct folder data;
    if (!folder_enter(root, "data", walk->arena, &data, walk->error))
        return false;
    vector_each (space, &data) {
        struct folder tables = {};
        if (space->is_folder && *space->name != '.' &&
            !folder_enter(&data, space->name, walk->arena, &tables, walk->error))
            return false;
        vector_each (table, &tables) {
            if (table->is_folder && *table->name != '.')
                add_table(walk, location_child(tables.location, table->name, walk->arena),
                          table_name(space->name, table->name, walk->arena), FOLDER_TABLE);
        }
    }
    return true;
}

/* If the descriptor is damaged and the path names the table, the error waits until that table is wanted. */
static bool add_described_table(struct walk *walk, const struct folder *folder, struct ancestry path) {
    struct table_descriptor descriptor;
    if (!table_read_descriptor(folder->location, walk->arena, &descriptor, walk->error)) {
        if (walk->error->status != STATUS_DAMAGED || strcmp(path.names[2], "data") != 0)
            return false;
        descriptor.name = table_name(path.names[1], path.names[0], walk->arena);
    }
    add_table(walk, folder->location, descriptor.name, FOLDER_TABLE);
    return true;
}

static bool holds_regions(struct walk *walk, const struct folder *folder, struct ancestry path, bool *holds) {
    *holds = false;
    vector_each (entry, folder) {
        if (!entry->is_folder || strlen(entry->name) != 32 || !entry_is_region(entry))
            continue;
        /* A prefix may be named by a hash too. */
        struct folder region;
        if (!folder_enter(folder, entry->name, walk->arena, &region, walk->error))
            return false;
        bool is_root = folder_find(&region, "data") && folder_find(&region, "hbase.version");
        *holds = folder_find(&region, ".regioninfo") || folder_find(&region, "recovered.edits") ||
                 (!is_root && !strcmp(path.names[2], "data"));
        break;
    }
    return true;
}

/* The master's private store, and what another cluster logs here under synchronous replication. */
static bool holds_foreign_logs(const char *name) {
    return matches("@(MasterData|MasterProcWALs|remoteWALs)", name);
}

static bool is_worth_entering(const char *name, bool in_root) {
    if (in_root && matches("@(data|archive|mobdir|staging)", name))
        return false;
    return !holds_foreign_logs(name) && !matches("@(lost+found|__MACOSX)", name) &&
           (*name != '.' || !strcmp(name, ".hbase-snapshot"));
}

static bool visit(struct walk *walk, struct location location, unsigned depth);

static bool visit_entries(struct walk *walk, const struct folder *folder, unsigned depth) {
    bool is_root = folder_find(folder, "hbase.version") || folder_find(folder, "hbase.id");
    if (is_root && !add_root(walk, folder))
        return false;
    /* WALs sorts before oldWALs, so a segment that moves meanwhile is seen twice rather than never. */
    vector_each (entry, folder) {
        if (!entry->is_folder && !(is_root && matches("hbase.@(version|id)", entry->name)))
            add_file(walk, folder, entry->name);
        else if (entry->is_folder && is_worth_entering(entry->name, is_root) &&
                 !visit(walk, location_child(folder->location, entry->name, walk->arena), depth + 1))
            return false;
    }
    return true;
}

static bool visit(struct walk *walk, struct location location, unsigned depth) {
    if (depth > MAX_DEPTH)
        return fail_at(location, walk->error, STATUS_DAMAGED, "lies more than %d folders deep", MAX_DEPTH);
    struct ancestry path = ancestry_of(location, walk->arena);
    struct folder folder;
    if (!location_list_folder(location, walk->arena, &folder, walk->error))
        return false;
    /* The folder of a server that dies is renamed, perhaps just now. */
    if (!folder.count && depth && !strcmp(path.names[1], "WALs") && !strstr(path.names[0], "-splitting")) {
        location.path = arena_printf(walk->arena, "%s-splitting", location.path);
        return visit(walk, location, depth);
    }
    if (folder_find(&folder, ".snapshotinfo") || folder_find(&folder, "data.manifest")) {
        *vector_add(&walk->inventory->snapshots) = location;
        return true;
    }
    if (folder_find(&folder, ".tabledesc"))
        return add_described_table(walk, &folder, path);
    bool is_table = false;
    if (!holds_regions(walk, &folder, path, &is_table))
        return false;
    if (!is_table)
        return visit_entries(walk, &folder, depth);
    add_table(walk, location, table_name(path.names[1], path.names[0], walk->arena),
              matches("@(archive|mobdir|.tmp)", path.names[3]) ? FOLDER_SIDE : FOLDER_UNDESCRIBED);
    return true;
}

bool inventory_add_source(struct inventory *inventory, struct source *source, struct arena *arena,
                          struct error *error) {
    struct walk walk = {inventory, arena, error};
    struct location top = {source, ""};
    /* A shell's wildcard within a root names those folders too. */
    return holds_foreign_logs(ancestry_of(top, arena).names[0]) || visit(&walk, top, 0);
}

void inventory_free(struct inventory *inventory) {
    vector_free(&inventory->roots);
    vector_free(&inventory->tables);
    vector_free(&inventory->snapshots);
    vector_free(&inventory->segments);
    vector_free(&inventory->loose);
}

void inventory_folders_of(const struct inventory *inventory, const char *table, struct arena *arena,
                          table_folders *folders) {
    vector_each (folder, &inventory->tables) {
        if (!strcmp(folder->table, table))
            *vector_add(folders) = *folder;
    }
    /* In the order in which files move, so that one on its way is not missed. */
    static const char *const sides[] = {".tmp", "mobdir", "archive"};
    const char *colon = strchr(table, ':');
    const char *path = colon ? arena_printf(arena, "%.*s/%s", (int)(colon - table), table, colon + 1)
                             : arena_printf(arena, "default/%s", table);
    vector_each (root, &inventory->roots) {
        for (size_t i = 0; i < COUNT_OF(sides); i++) {
            struct location side = location_child(*root, arena_printf(arena, "%s/data/%s", sides[i], path), arena);
            *vector_add(folders) = (struct table_folder){side, table, FOLDER_SIDE};
        }
    }
}

bool inventory_counts_as(struct location location, enum source_content wanted, bool *counts, struct error *error) {
    struct source_file *file = nullptr;
    uint8_t room[SOURCE_HEAD_SIZE];
    struct bytes head = {};
    bool ok = source_file_find(location.source, location.path, &file, error) &&
              (!file || source_file_head(file, room, &head, error));
    source_file_close(file);
    /* Of a file that was asked for by name, its reader should say what is wrong; but hbase.id and its like are right.
     */
    enum source_content content = source_recognise(head);
    *counts = content == wanted || (content == CONTENT_OTHER && source_is_single_file(location.source) &&
                                    !bytes_start_with(head, BYTES("PBUF")));
    return ok;
}
