/* load.sh is the shell scripts of this folder, bundled at build time, with the manifest put in as variables. */
#include "rebuild/playbook/playbook.h"

#include "formats/base/buffer.h"
#include "formats/base/disk.h"

#include <sys/stat.h>

static const char script[] = {
#embed "bundled/load.sh" suffix(, 0)
};
static const char variables_mark[] = "# bundle: manifest\n";
static const char files_folder[] = "hfiles/";

/* Each field becomes the array PREFIX_FIELD. */
static const char *const index_fields[] = {"label",
                                           "tenant",
                                           "schema",
                                           "name",
                                           "parent",
                                           "kind",
                                           "on_view",
                                           "data_table",
                                           "index_table",
                                           "state",
                                           "state_time",
                                           "sequence_number",
                                           "parent_sequence_number",
                                           "cache_ms",
                                           "maintained",
                                           "neighbour",
                                           "method",
                                           "window_start",
                                           "horizon",
                                           "table_number",
                                           nullptr};
static const char *const table_fields[] = {"name", "regions", "must_be_empty", "newest_region", nullptr};
static const char *const posts_fields[] = {"table", "replaces_until", "timestamp", nullptr};
static const char *const file_fields[] = {"path", "size", "cksum", "table_number", nullptr};

/* Within $'...' only the backslash and the quote are special. Escaping all but printable ASCII as well keeps each value
 * on one line, and the script the same in every locale. */
static void add_quoted(struct buffer *out, const char *text) {
    buffer_printf(out, "$'");
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        if (*next < ' ' || *next > '~' || *next == '\\' || *next == '\'')
            buffer_printf(out, "\\x%02x", *next);
        else
            buffer_add_byte(out, *next);
    }
    buffer_add_byte(out, '\'');
}

/* As cluster.rb lists them: x,x61,x62. */
static void add_start_keys(struct buffer *out, const json_t *keys) {
    struct buffer list = {};
    for (size_t i = 0; i < json_array_size(keys); i++)
        buffer_printf(&list, "%sx%s", i ? "," : "", json_string_value(json_array_get(keys, i)));
    add_quoted(out, buffer_text(&list));
    buffer_free(&list);
}

static void add_value(struct buffer *out, const json_t *value) {
    if (json_is_string(value))
        add_quoted(out, json_string_value(value));
    else if (json_is_integer(value))
        buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_array(value))
        add_start_keys(out, value);
    else
        buffer_printf(out, json_is_true(value) ? "1" : "''");
}

static void add_variable(struct buffer *out, const json_t *manifest, const char *field) {
    buffer_printf(out, "%s=", field);
    add_value(out, json_object_get(manifest, field));
    buffer_add_byte(out, '\n');
}

static void add_arrays(struct buffer *out, const char *prefix, const char *const *fields, const json_t *objects) {
    for (; *fields; fields++) {
        buffer_printf(out, "%s_%s=(", prefix, *fields);
        for (size_t i = 0; i < json_array_size(objects); i++) {
            if (i)
                buffer_add_byte(out, ' ');
            add_value(out, json_object_get(json_array_get(objects, i), *fields));
        }
        buffer_printf(out, ")\n");
    }
}

/* The tables that load.sh touches: those of accepted indexes, and those that get files. */
struct table_list {
    json_t *described; /* the manifest's, by name */
    json_t *numbers;   /* by name */
    json_t *tables;
};

static bool assign_table(struct table_list *list, json_t *owner, const char *name, size_t length) {
    if (!json_object_getn(list->numbers, name, length)) {
        json_t *table = json_incref(json_object_getn(list->described, name, length));
        json_t *number = json_integer((json_int_t)json_array_size(list->tables));
        if (json_object_setn_new(list->numbers, name, length, number) ||
            json_array_append_new(list->tables, table ? table : json_pack("{s:s%}", "name", name, length)))
            return false;
    }
    return json_object_set(owner, "table_number", json_object_getn(list->numbers, name, length)) == 0;
}

static bool number_tables(const json_t *manifest, struct table_list *list) {
    size_t i = 0;
    json_t *item = nullptr;
    json_array_foreach(json_object_get(manifest, "tables"), i, item) {
        if (json_object_set(list->described, json_string_value(json_object_get(item, "name")), item))
            return false;
    }
    json_array_foreach(json_object_get(manifest, "indexes"), i, item) {
        const char *name = json_string_value(json_object_get(item, "index_table"));
        if (json_is_string(json_object_get(item, "method")) && !(name && assign_table(list, item, name, strlen(name))))
            return false;
    }
    json_array_foreach(json_object_get(manifest, "files"), i, item) {
        const char *path = json_string_value(json_object_get(item, "path"));
        if (!path || strncmp(path, files_folder, strlen(files_folder)) != 0)
            continue;
        const char *name = path + strlen(files_folder);
        if (!assign_table(list, item, name, strcspn(name, "/")))
            return false;
    }
    return true;
}

static bool add_variables(struct buffer *out, const json_t *original) {
    json_t *manifest = json_deep_copy(original);
    struct table_list list = {json_object(), json_object(), json_array()};
    bool ok = manifest && list.described && list.numbers && list.tables && number_tables(manifest, &list);
    if (ok) {
        add_variable(out, manifest, "created");
        add_variable(out, manifest, "catalog_table");
        add_arrays(out, "index", index_fields, json_object_get(manifest, "indexes"));
        add_arrays(out, "table", table_fields, list.tables);
        add_arrays(out, "posts", posts_fields, json_object_get(manifest, "statistics"));
        add_arrays(out, "file", file_fields, json_object_get(manifest, "files"));
    }
    json_decref(list.described);
    json_decref(list.numbers);
    json_decref(list.tables);
    json_decref(manifest);
    return ok;
}

/* Whoever may read the script may run it. */
static bool make_executable(const char *path, struct error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || chmod(path, (status.st_mode & 0777) | (status.st_mode & 0444) >> 2) != 0)
        return fail(error, STATUS_IO, "%s: %m", path);
    return true;
}

bool playbook_write(const json_t *manifest, const char *folder, struct error *error) {
    const char *mark = strstr(script, variables_mark);
    struct buffer text = {};
    struct buffer path = {};
    buffer_printf(&path, "%s/load.sh", folder);
    buffer_printf(&text, "%.*s", (int)(mark - script), script);
    bool ok = add_variables(&text, manifest) || fail(error, STATUS_IO, "%s: out of memory", buffer_text(&path));
    buffer_printf(&text, "%s", mark + strlen(variables_mark));
    ok = ok && disk_write_whole(buffer_text(&path), buffer_bytes(&text), error) &&
         make_executable(buffer_text(&path), error);
    buffer_free(&text);
    buffer_free(&path);
    return ok;
}
