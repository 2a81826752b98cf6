#include "cmd/inspect/page.h"

#include "cmd/common/print.h"
#include "rebuild/output/manifest.h"

/* What stands for each byte in the chosen format. */
static struct spelling {
    uint8_t text[7];
    uint8_t size;
} spellings[256];

static bool in_json(void) {
    return inspect_settings.format == FORMAT_JSON;
}

static void add_json_escaped(struct buffer *to, struct bytes printable) {
    for (size_t i = 0; i < printable.size; i++) {
        if (printable.data[i] == '"' || printable.data[i] == '\\')
            buffer_add_byte(to, '\\');
        buffer_add_byte(to, printable.data[i]);
    }
}

static void choose_spellings(void) {
    struct buffer escaped = {};
    struct buffer text = {};
    for (unsigned byte = 0; byte < COUNT_OF(spellings); byte++) {
        escaped.size = text.size = 0;
        buffer_add_escaped(&escaped, (struct bytes){&(uint8_t){(uint8_t)byte}, 1});
        if (inspect_settings.format == FORMAT_CELLS)
            buffer_printf(&text, "%02x", byte);
        else if (in_json())
            add_json_escaped(&text, buffer_bytes(&escaped));
        else
            buffer_add(&text, buffer_bytes(&escaped));
        bytes_copy(spellings[byte].text, buffer_bytes(&text));
        spellings[byte].size = (uint8_t)text.size;
    }
    buffer_free(&escaped);
    buffer_free(&text);
}

struct page *pages_new(unsigned count) {
    choose_spellings();
    return memory_apart(count, sizeof(struct page));
}

void pages_free(struct page *pages, unsigned count) {
    for (struct page *page = pages; page < pages + count; page++) {
        buffer_free(&page->text);
        buffer_free(&page->timestamp_text);
        buffer_free(&page->row);
        buffer_free(&page->row_text);
        buffer_free(&page->visitor.scratch);
        buffer_free(&page->scratch);
    }
    free(pages);
}

void page_set_describer(struct page *page, const struct describer *describer) {
    page->describer = describer;
    page->row.size = 0;
}

static inline void add_number(struct buffer *to, int64_t number) {
    uint8_t digits[20];
    uint8_t *first = digits + sizeof digits;
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--first = (uint8_t)('0' + magnitude % 10);
    while (magnitude /= 10);
    if (number < 0)
        *--first = '-';
    buffer_add(to, (struct bytes){first, (size_t)(digits + sizeof digits - first)});
}

void page_add_number(struct page *page, int64_t number) {
    add_number(&page->text, number);
}

void page_add_time(struct page *page, int64_t time) {
    if (time != page->time || !*page->time_text.text)
        page->time_text = show_time(time);
    page->time = time;
    buffer_add(&page->text, bytes_of(page->time_text.text));
}

static inline void add_bytes(struct page *page, struct bytes bytes) {
    uint8_t *start = buffer_room(&page->text, 5 * bytes.size + sizeof(struct spelling));
    uint8_t *to = start;
    for (size_t i = 0; i < bytes.size; i++) {
        const struct spelling *spelling = &spellings[bytes.data[i]];
        memcpy(to, spelling, sizeof *spelling);
        to += spelling->size;
    }
    page->text.size += (size_t)(to - start);
}

void page_add_bytes(struct page *page, struct bytes bytes) {
    add_bytes(page, bytes);
}

static inline void add_timestamp(struct page *page, int64_t timestamp) {
    if (timestamp != page->timestamp || !page->timestamp_text.size) {
        page->timestamp = timestamp;
        page->timestamp_text.size = 0;
        add_number(&page->timestamp_text, timestamp);
    }
    buffer_add(&page->text, buffer_bytes(&page->timestamp_text));
}

static inline void add_type(struct page *page, uint8_t type) {
    if (type == CELL_PUT)
        page_add(page, "Put");
    else if (type == CELL_DELETE)
        page_add(page, "Delete");
    else if (type == CELL_DELETE_COLUMN)
        page_add(page, "DeleteColumn");
    else if (type == CELL_DELETE_FAMILY)
        page_add(page, "DeleteFamily");
    else
        page_add(page, "DeleteFamilyVersion");
}

static void add_fields(struct page *page, json_t *fields) {
    const char *name;
    json_t *value;
    json_object_foreach(fields, name, value) {
        char *text = json_is_string(value) ? nullptr : memory_checked(json_dumps(value, JSON_ENCODE_ANY));
        page_add(page, "#   ");
        buffer_add_printable(&page->text, bytes_of(name));
        page_add(page, ": ");
        buffer_add_printable(&page->text, bytes_of(text ? text : json_string_value(value)));
        page_add(page, "\n");
        free(text);
    }
}

void page_add_metadata(struct page *page, const char *kind, const char *path, json_t *fields) {
    if (in_json()) {
        json_t *line = json_pack("{ss si so sO}", "kind", kind, "version", DUMP_JSON_VERSION, "path", json_text(path),
                                 "metadata", fields);
        char *text = memory_checked(json_dumps(line, JSON_COMPACT | JSON_ENSURE_ASCII));
        buffer_printf(&page->text, "%s\n", text);
        free(text);
        json_decref(line);
    } else if (inspect_settings.format == FORMAT_TEXT) {
        buffer_printf(&page->text, "# %s ", kind);
        buffer_add_printable(&page->text, bytes_of(path));
        page_add(page, "\n");
        add_fields(page, fields);
    }
    json_decref(fields);
}

/* Phoenix's columns: " | A=1, B='x'" in text, and ,"title":{"A":"1","B":"'x'"} in JSON. */

struct columns {
    struct page *page;
    struct buffer *to;
    const char *title;
    size_t count;
};

static void add_column_text(struct columns *columns, struct bytes text) {
    if (!in_json()) {
        buffer_add_printable(columns->to, text);
        return;
    }
    struct buffer *printable = &columns->page->scratch;
    printable->size = 0;
    buffer_add_printable(printable, text);
    buffer_add_byte(columns->to, '"');
    add_json_escaped(columns->to, buffer_bytes(printable));
    buffer_add_byte(columns->to, '"');
}

static void add_column(void *context, struct bytes name, struct bytes value) {
    struct columns *columns = context;
    if (columns->count++)
        buffer_add(columns->to, in_json() ? BYTES(",") : BYTES(", "));
    else
        buffer_add(columns->to, in_json() ? bytes_of(columns->title) : BYTES(" | "));
    add_column_text(columns, name);
    if (in_json() || value.size)
        buffer_add_byte(columns->to, in_json() ? ':' : '=');
    add_column_text(columns, value);
}

/* Those of the key if `cell` is NULL. */
static void add_columns(struct page *page, const struct cell *cell, struct buffer *to) {
    struct columns columns = {page, to, cell ? ",\"columns\":{" : ",\"key\":{", 0};
    page->visitor.visit = add_column;
    page->visitor.context = &columns;
    if (cell)
        describe_cell_columns(&page->described, cell, &page->visitor);
    else
        describe_key_columns(&page->described, &page->visitor);
    page->visitor.context = nullptr;
    if (columns.count && in_json())
        buffer_add_byte(to, '}');
}

static void add_decoded(struct page *page, struct bytes row, const struct cell *cell) {
    bool is_local = family_is_local_index(cell->family);
    if (!bytes_equal(row, buffer_bytes(&page->row)) || is_local != page->row_is_local) {
        buffer_set(&page->row, row);
        page->row_is_local = is_local;
        page->row_text.size = 0;
        page->row_is_known =
            describe_row(page->describer, buffer_bytes(&page->row), cell->family, nullptr, &page->described);
        if (page->row_is_known)
            add_columns(page, nullptr, &page->row_text);
    }
    buffer_add(&page->text, buffer_bytes(&page->row_text));
    if (page->row_is_known)
        add_columns(page, cell, &page->text);
}

static inline void add_bare_cell(struct page *page, struct bytes row, const struct cell *cell) {
    add_bytes(page, row);
    page_add(page, "\t");
    buffer_add_printable(&page->text, cell->family);
    page_add(page, "\t");
    add_bytes(page, cell->qualifier);
    page_add(page, "\t");
    add_timestamp(page, cell->timestamp);
    page_add(page, "\t");
    add_type(page, cell->type);
    page_add(page, "\t");
    add_bytes(page, cell->value);
    page_add(page, "\n");
}

void page_add_cell(struct page *page, struct bytes row, const struct cell *cell, bool with_sequence) {
    page->items++;
    if (inspect_settings.format == FORMAT_CELLS) {
        add_bare_cell(page, row, cell);
        return;
    }
    bool json = in_json();
    add_either(page, json, "row=", "\"row\":\"");
    add_bytes(page, row);
    add_either(page, json, " column=", "\",\"family\":\"");
    add_bytes(page, cell->family);
    add_either(page, json, ":", "\",\"qualifier\":\"");
    add_bytes(page, cell->qualifier);
    add_either(page, json, " timestamp=", "\",\"timestamp\":");
    add_timestamp(page, cell->timestamp);
    if (with_sequence) {
        add_either(page, json, " sequence=", ",\"sequence\":");
        add_number(&page->text, (int64_t)cell->sequence);
    }
    add_either(page, json, " type=", ",\"type\":\"");
    add_type(page, cell->type);
    if (cell->tags_size) {
        add_either(page, json, " tags=", "\",\"tags\":\"");
        add_bytes(page, cell_tags(cell));
    }
    add_either(page, json, " value=", "\",\"value\":\"");
    add_bytes(page, cell->value);
    if (json)
        page_add(page, "\"");
    if (page->describer)
        add_decoded(page, row, cell);
    if (!json)
        page_add(page, "\n");
}
