#include "rebuild/output/hfiles.h"

#include "formats/hfile/writer.h"

struct table_output {
    char *folder, *name;
    const struct table_descriptor *descriptor;
    enum zstd_framing zstd_framing;
};

struct family_file {
    char *family;
    size_t family_size;
    struct disk_file file;
    struct hfile_writer *writer;
    uint64_t cells;
};

struct piece_output {
    const struct table_output *table;
    size_t number;
    VECTOR(struct family_file *) families;
};

void output_files_free(output_files *files) {
    vector_each (file, files)
        free(file->path);
    vector_free(files);
}

struct table_output *table_output_new(const char *folder, const char *name, const struct table *table) {
    struct table_output *output = memory_new(struct table_output);
    output->folder = memory_printf("%s", folder);
    output->name = memory_printf("%s", name);
    output->descriptor = table ? table_descriptor(table) : nullptr;
    output->zstd_framing = table ? table_zstd_framing(table) : ZSTD_FRAMING_UNKNOWN;
    return output;
}

void table_output_free(struct table_output *output) {
    if (!output)
        return;
    free(output->folder);
    free(output->name);
    free(output);
}

static bool settings_for(const char *name, const struct table_descriptor *descriptor, struct bytes family,
                         struct hfile_settings *settings, struct error *error) {
    const struct family_descriptor *described = descriptor ? descriptor_family(descriptor, family) : nullptr;
    if (!source_name_is_plain(bytes_of(name)) || !source_name_is_plain(family))
        return fail(error, STATUS_REFUSED, "'%s' with family '%.*s' is not a name that HBase allows", name,
                    (int)family.size, (const char *)family.data);
    if (descriptor && !described)
        return fail(error, STATUS_REFUSED,
                    "%s has no family %.*s, which the catalog calls for; copy the table and the catalog again", name,
                    (int)family.size, (const char *)family.data);
    return hfile_settings_for(described, settings, error) || fail_within(error, "%s", name);
}

bool output_check_family(const char *name, const struct table *table, struct bytes family, struct error *error) {
    struct hfile_settings settings;
    return settings_for(name, table ? table_descriptor(table) : nullptr, family, &settings, error);
}

struct piece_output *piece_output_new(const struct table_output *output, size_t number) {
    struct piece_output *piece = memory_new(struct piece_output);
    *piece = (struct piece_output){.table = output, .number = number};
    return piece;
}

static char *relative_path(const struct piece_output *piece, const struct family_file *family) {
    return memory_printf("hfiles/%s/%s/%08zx", piece->table->name, family->family, piece->number);
}

static bool open_family(struct piece_output *piece, struct bytes name, struct family_file **opened,
                        struct error *error) {
    const struct table_output *table = piece->table;
    struct hfile_settings settings;
    if (!settings_for(table->name, table->descriptor, name, &settings, error))
        return false;
    settings.zstd_framing = table->zstd_framing;
    /* A cluster reads only its own framing of zstd, but every cluster reads plain blocks. */
    if (settings.compression == COMPRESSION_ZSTD && settings.zstd_framing == ZSTD_FRAMING_UNKNOWN)
        settings.compression = COMPRESSION_NONE;

    struct family_file *family = memory_new(struct family_file);
    *vector_add(&piece->families) = family;
    family->family = memory_printf("%.*s", (int)name.size, (const char *)name.data);
    family->family_size = name.size;
    char *relative = relative_path(piece, family);
    char *path = memory_printf("%s/%s", table->folder, relative);
    if (disk_file_create(&family->file, path, error))
        family->writer = hfile_writer_new(&family->file, bytes_of(family->family), &settings);
    free(relative);
    free(path);
    *opened = family;
    return family->writer != nullptr;
}

static struct family_file *find_family(const struct piece_output *piece, struct bytes name) {
    vector_each (family, &piece->families) {
        if (bytes_equal(name, (struct bytes){(const uint8_t *)(*family)->family, (*family)->family_size}))
            return *family;
    }
    return nullptr;
}

bool piece_output_add(struct piece_output *piece, const struct row *row, struct error *error) {
    const struct cell *cells = row->cells.items;
    for (size_t first = 0, end = 1; end <= row->cells.count; end++) {
        if (end < row->cells.count && bytes_equal(cells[end].family, cells[first].family))
            continue;
        struct family_file *family = find_family(piece, cells[first].family);
        if ((!family && !open_family(piece, cells[first].family, &family, error)) ||
            !hfile_writer_add(family->writer, row->key, cells + first, end - first, error))
            return false;
        family->cells += end - first;
        first = end;
    }
    return true;
}

bool piece_output_finish(struct piece_output *piece, output_files *files, struct error *error) {
    vector_each (entry, &piece->families) {
        struct family_file *family = *entry;
        if (!hfile_writer_finish(family->writer, error) || !disk_file_close(&family->file, error))
            return false;
        *vector_add(files) =
            (struct output_file){relative_path(piece, family), family->file.size, family->cells, family->file.checksum};
    }
    return true;
}

void piece_output_free(struct piece_output *piece) {
    if (!piece)
        return;
    vector_each (family, &piece->families) {
        if ((*family)->writer)
            hfile_writer_free((*family)->writer);
        disk_file_release(&(*family)->file);
        free((*family)->family);
        free(*family);
    }
    vector_free(&piece->families);
    free(piece);
}

bool output_path_is_of_table(const char *path, const char *table, struct bytes *family) {
    struct bytes rest = bytes_of(path);
    const struct bytes parts[] = {BYTES("hfiles/"), bytes_of(table), BYTES("/")};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!bytes_start_with(rest, parts[i]))
            return false;
        rest = bytes_after(rest, parts[i].size);
    }
    *family = (struct bytes){rest.data, strcspn((const char *)rest.data, "/")};
    return family->size < rest.size && source_name_is_plain(*family) &&
           source_name_is_plain(bytes_after(rest, family->size + 1));
}
