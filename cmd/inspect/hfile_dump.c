#include "cmd/inspect/dump.h"
#include "cmd/inspect/hfile_list.h"
#include "formats/hfile/inspect.h"
#include "rebuild/output/manifest.h"

enum { PIECE_SIZE = 256 << 10 };

struct file_dump {
    struct dump *dump;
    struct hfile *file;
    const struct describer *describer;
    hfile_landmarks cuts; /* between pieces */
};

static void add_row(struct page *page, const struct row *row) {
    bool json = inspect_settings.format == FORMAT_JSON;
    vector_each (cell, &row->cells) {
        if (!time_is_selected(cell->timestamp))
            continue;
        if (json)
            page_add(page, "{\"kind\":\"cell\",");
        page_add_cell(page, row->key, cell, true);
        if (json)
            page_add(page, "}\n");
    }
}

static bool format_rows(const struct file_dump *file, size_t number, struct page *page, struct error *error) {
    /* Except in hbase:meta, the rows that --row selects lie together. The only piece then starts at them. */
    bool in_order = !hfile_facts(file->file)->meta_order;
    struct key_range range = {};
    if (in_order)
        range.from = number ? file->cuts.items[number - 1].row : buffer_bytes(&inspect_settings.row);
    if (number < file->cuts.count)
        range.to = file->cuts.items[number].row;
    struct hfile_cursor *cursor = hfile_cursor_new(file->file, 0);
    struct row row = {};
    bool ok = hfile_cursor_seek(cursor, range.from, error);
    for (const struct bytes *key; ok && (key = hfile_cursor_peek(cursor)) && key_range_ends_after(range, *key);) {
        bool selected = row_is_selected(*key);
        if (!selected && in_order)
            break;
        row.cells.count = 0;
        ok = hfile_cursor_read(cursor, &row, error);
        if (ok && selected)
            add_row(page, &row);
        ok = ok && dump_relieve(file->dump, number, page, error);
    }
    vector_free(&row.cells);
    hfile_cursor_free(cursor);
    return ok;
}

static bool print_piece(void *context, size_t number, unsigned worker, struct error *error) {
    const struct file_dump *file = context;
    struct page *page = &file->dump->pages[worker];
    page_set_describer(page, file->describer);
    bool ok = format_rows(file, number, page, error);
    dump_await_turn(file->dump, number);
    return dump_pass_turn(file->dump, page, ok, error);
}

static bool print_metadata(const struct file_dump *file, struct arena *arena, struct error *error) {
    if (inspect_settings.format == FORMAT_CELLS)
        return true;
    hfile_properties properties = {};
    bool ok = hfile_describe(file->file, arena, &properties, error);
    if (ok) {
        json_t *fields = json_object();
        vector_each (property, &properties)
            json_object_set_new(fields, property->name,
                                property->is_number ? json_integer(strtoll(property->value, nullptr, 10))
                                                    : json_text(property->value));
        page_add_metadata(&file->dump->pages[0], "hfile", hfile_name(file->file), fields);
        file->dump->pages[0].items += inspect_settings.without_cells;
    }
    vector_free(&properties);
    return ok && dump_print(&file->dump->pages[0], error);
}

static bool print_cells(struct file_dump *file, struct arena *arena, struct error *error) {
    const struct hfile_facts *facts = hfile_facts(file->file);
    if (inspect_settings.without_cells || facts->max_timestamp < inspect_settings.since ||
        facts->min_timestamp > inspect_settings.until)
        return true;
    return (inspect_settings.row.size || hfile_find_landmarks(file->file, PIECE_SIZE, arena, &file->cuts, error)) &&
           dump_pieces(file->dump, file->cuts.count + 1, print_piece, file, error);
}

static bool print_file(struct dump *dump, const struct listed_hfile *listed, struct error *error) {
    struct file_dump file = {.dump = dump};
    if (!hfile_open(listed->location.source, listed->location.path, &file.file, error))
        return false;
    if (dump->catalog && listed->table)
        file.describer = catalog_describer(dump->catalog, listed->table);
    struct arena arena = {};
    bool ok = print_metadata(&file, &arena, error) && print_cells(&file, &arena, error);
    arena_free(&arena);
    vector_free(&file.cuts);
    hfile_close(file.file);
    return ok;
}

static bool print_files(struct dump *dump, struct error *error) {
    hfile_list files = {};
    bool ok = list_hfiles(dump->layout, &dump->invocation->arena, &files, error);
    for (size_t i = 0; ok && i < files.count; i++)
        ok = print_file(dump, &files.items[i], error) || dump_goes_on(dump, error);
    vector_free(&files);
    return ok;
}

static bool run(struct invocation *invocation, struct error *error) {
    return dump_run(invocation, print_files, error);
}

const struct command hfile_dump_command = {
    .name = "hfile dump",
    .operands = "SOURCE...",
    .summary = "Print the metadata and cells of HFiles",
    .description = "Prints each file's metadata, then its cells as they are stored: old versions and delete markers "
                   "too. If the sources hold SYSTEM.CATALOG, rows are also shown as Phoenix's columns and values.\n\n"
                   "A damaged file is printed up to the damage, the others follow, and the exit status is 65.",
    .examples = {{"See every stored version of one row",
                  "rekindle hfile dump /mnt/hbase --table SHOP.ORDERS --row 'ann\\x00\\x80\\x00\\x00\\x07'"},
                 {"See how a table's files are encoded",
                  "rekindle hfile dump /mnt/hbase --table SHOP.ORDERS --metadata"},
                 {"Decode a repair before loading it", "rekindle hfile dump repair --catalog /mnt/hbase"}},
    .groups = {&format_options, &place_options, &hfile_dump_options, &source_options, &resource_options},
    .run = run,
};
