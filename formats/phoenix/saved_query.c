/* The header line is whichever first splits, by some separator and quote, into the query's column names. sqlline's
 * table has '|' and no quotes, its csv has single quotes, its tsv double ones, and psql.py has runs of spaces. */
#include "formats/phoenix/saved_query.h"

#include "formats/base/buffer.h"

#include <csv.h>
#include <ctype.h>
#include <iconv.h>
#include <stdio.h>

enum column { NAME, DATA_TABLE, TYPE, STATE, TIMESTAMP, SCHEMA, TENANT, COLUMN_COUNT };
static constexpr enum column REQUIRED_COLUMNS = SCHEMA;

static const char *const column_names[COLUMN_COUNT] = {
    "TABLE_NAME", "DATA_TABLE_NAME", "INDEX_TYPE", "INDEX_STATE", "INDEX_DISABLE_TIMESTAMP", "TABLE_SCHEM", "TENANT_ID",
};

enum { MOST_LINES_IN_ROW = 16 };

static const char TOO_NARROW[] = "sqlline cuts a table at the terminal's width, so save it after '!outputformat csv'";

struct dialect {
    unsigned char separator, quote;
};

struct header {
    struct dialect dialect;
    size_t field_count, required_found;
    size_t position[COLUMN_COUNT]; /* from 1; 0 if absent */
};

struct reader {
    struct saved_query *query;
    char *rest; /* of the text; NULL once a line without an end has been taken */
    size_t line_number;
    struct header header;  /* the best so far, until one is complete */
    bool in_rows;          /* after a header, and before a row count */
    size_t rows_in_result; /* since that header */
    VECTOR(const char *) fields;
    struct dialect splitting;
    bool row_ended;
    struct arena line_arena;
};

static bool is_utf16(struct bytes content) {
    return bytes_start_with(content, BYTES("\xff\xfe")) || bytes_start_with(content, BYTES("\xfe\xff"));
}

bool saved_query_recognise(struct bytes head) {
    return is_utf16(head) || (head.size && !memchr(head.data, 0, head.size) && !bytes_start_with(head, BYTES("PWAL")));
}

static bool decode_utf16(struct bytes content, struct buffer *text, struct error *error) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return fail(error, STATUS_IO, "cannot convert from UTF-16: %m");
    char *from = (char *)content.data;
    size_t from_left = content.size;
    size_t room = content.size * 2;
    char *to = (char *)buffer_room(text, room);
    bool ok = iconv(converter, &from, &from_left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    text->size = content.size * 2 - room;
    return ok || fail(error, STATUS_DAMAGED, "offset %zu: invalid UTF-16", content.size - from_left);
}

/* Leaves one '\n' per line end, and plain spaces and minus signs; drops byte-order marks and sqlline's colours. */
static void normalise(struct bytes content, struct buffer *text) {
    static const char *const replacements[][2] = {
        {"\r\r\n", "\n"},  {"\r\n", "\n"},        {"\r", "\n"},          {"\xef\xbb\xbf", ""},
        {"\xc2\xa0", " "}, {"\xe2\x80\xaf", " "}, {"\xe2\x88\x92", "-"}, {"\xe2\x80\x99", "'"},
    };
    while (content.size) {
        struct bytes kept = {content.data, 1};
        size_t used = 1;
        for (size_t i = 0; i < COUNT_OF(replacements) && !isprint(content.data[0]); i++)
            if (bytes_start_with(content, bytes_of(replacements[i][0]))) {
                kept = bytes_of(replacements[i][1]);
                used = strlen(replacements[i][0]);
                break;
            }
        if (bytes_start_with(content, BYTES("\033["))) {
            for (used = 2; used < content.size && content.data[used - 1] != '\n';)
                if (isalpha(content.data[used++]))
                    break;
            kept.size = 0;
        }
        buffer_add(text, kept);
        content = bytes_after(content, used);
    }
}

/* Fields */

static void take_field(void *text, size_t size, void *context) {
    struct reader *reader = context;
    struct bytes field = {text, size};
    while (field.size && field.data[0] == ' ')
        field = bytes_after(field, 1);
    while (field.size && field.data[field.size - 1] == ' ')
        field.size--;
    if (field.size || reader->splitting.separator != ' ')
        *vector_add(&reader->fields) = arena_text(&reader->line_arena, field);
}

static void end_row(int, void *context) {
    ((struct reader *)context)->row_ended = true;
}

/* Returns false if the line ends inside quotes. */
static bool split(struct reader *reader, const char *line, struct dialect dialect) {
    struct csv_parser parser;
    reader->fields.count = 0;
    reader->splitting = dialect;
    arena_reset(&reader->line_arena);
    reader->row_ended = false;
    (void)csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, dialect.separator);
    csv_set_quote(&parser, dialect.quote);
    csv_set_blk_size(&parser, strlen(line) + 2);
    if (csv_parse(&parser, line, strlen(line), take_field, nullptr, reader) != strlen(line) ||
        csv_parse(&parser, "\n", 1, take_field, end_row, reader) != 1)
        memory_exhausted();
    csv_free(&parser);
    return reader->row_ended;
}

/* Equal but for letter case, and for spaces or hyphens in the place of underscores. */
static bool same_words(const char *typed, const char *name) {
    for (;; typed++, name++) {
        typed += strspn(typed, "_- ");
        name += strspn(name, "_");
        if (toupper((unsigned char)*typed) != *name)
            return false;
        if (!*name)
            return true;
    }
}

static bool names_column(const struct reader *reader, const char *text, enum column column) {
    /* psql.py cuts a name to its column's width. */
    return same_words(text, column_names[column]) ||
           (column == STATE && reader->splitting.separator == ' ' && !strcmp(text, "I"));
}

static struct header read_header(const struct reader *reader) {
    struct header header = {.dialect = reader->splitting, .field_count = reader->fields.count};
    for (size_t i = 0; i < reader->fields.count; i++)
        for (enum column column = NAME; column < COLUMN_COUNT; column++)
            if (!header.position[column] && names_column(reader, reader->fields.items[i], column)) {
                header.position[column] = i + 1;
                header.required_found += column < REQUIRED_COLUMNS;
            }
    return header;
}

/* The query's own echo names every column too. */
static bool is_query(const char *line) {
    return strcasestr(line, "select ") || strcasestr(line, "from system");
}

static void look_for_header(struct reader *reader, const char *line) {
    if (!strcasestr(line, "name") || is_query(line))
        return;
    for (const char *separator = ",;\t| "; *separator; separator++)
        for (const char *quote = "\"'"; *quote; quote++) {
            (void)split(reader, line, (struct dialect){(unsigned char)*separator, (unsigned char)*quote});
            struct header header = read_header(reader);
            reader->in_rows = header.required_found == REQUIRED_COLUMNS;
            if (reader->in_rows || header.required_found > reader->header.required_found)
                reader->header = header;
            if (reader->in_rows) {
                reader->rows_in_result = 0;
                return;
            }
        }
}

/* Values */

static bool is_null(const char *text) {
    return !*text || !strcasecmp(text, "null") || !strcasecmp(text, "<null>");
}

/* A spreadsheet shows a long number as 1.7989E+12, and saves what it shows. */
static bool read_scientific(const char *text, int64_t *value, struct error *error) {
    char plain[40];
    (void)snprintf(plain, sizeof plain, "%s", text);
    char *comma = strchr(plain, ',');
    if (comma)
        *comma = '.';
    char *end;
    double number = strtod(plain, &end);
    if (*end || !(number >= 0 && number < 0x1p53))
        return fail(error, STATUS_DAMAGED, "is not a number");
    enum { DIGITS_TO_THE_CENTISECOND = 12 };
    if (number >= 1000 && strcspn(plain, "eE") - 1 < DIGITS_TO_THE_CENTISECOND)
        return fail(error, STATUS_DAMAGED,
                    "was rounded by a spreadsheet; save sqlline's own output, or format the column as a whole number");
    *value = (int64_t)(number + 0.5);
    return true;
}

/* The column holds whole numbers, so a mark before three digits groups them, and any other starts a fraction of 0. */
static bool read_whole(const char *text, int64_t *value, struct error *error) {
    char plain[40];
    bool bracketed = *text == '(' && text[strlen(text) - 1] == ')';
    bool negative = bracketed || *text == '-';
    text += negative || *text == '+';
    if (!isdigit((unsigned char)*text) || strlen(text) >= sizeof plain)
        return fail(error, STATUS_DAMAGED, "is not a number");
    (void)snprintf(plain, sizeof plain, "%.*s", (int)strlen(text) - bracketed, text);
    *value = 0;
    if (strpbrk(plain, "eE")) {
        if (!read_scientific(plain, value, error))
            return false;
    } else {
        const char *at = plain;
        for (size_t group = strspn(at, "0123456789"); isdigit((unsigned char)*at) && *value < INT64_MAX / 10;) {
            *value = *value * 10 + (*at++ - '0');
            if (group <= 3 && *at && strchr(",. '_\xa0", *at) && strspn(at + 1, "0123456789") == 3)
                at++;
        }
        if (*at && (!strchr(".,", *at) || at[1 + strspn(at + 1, "0")]))
            return fail(error, STATUS_DAMAGED, "is not a whole number");
    }
    *value *= negative ? -1 : 1;
    return true;
}

static bool read_type(const char *text, enum saved_index_type *type, struct error *error) {
    static const char *const names[] = {nullptr, "GLOBAL", "LOCAL", "UNCOVERED_GLOBAL"};
    int64_t number = 0;
    if (!read_whole(text, &number, error))
        number = 0;
    for (*type = SAVED_GLOBAL; *type <= SAVED_UNCOVERED; ++*type)
        if (number == *type || same_words(text, names[*type]))
            return true;
    return fail(error, STATUS_DAMAGED, "INDEX_TYPE '%s' is not 1, 2 or 3", text);
}

static bool read_state(const char *text, char *state, struct error *error) {
    /* JDBC's metadata, and so sqlline's !tables, spell the state out. */
    static const char *const names[] = {"aACTIVE",          "bBUILDING", "cCREATE_DISABLE", "dUNUSABLE",
                                        "eUSABLE",          "iINACTIVE", "pPENDING_ACTIVE", "rREBUILD",
                                        "wPENDING_DISABLE", "xDISABLE"};
    *state = (char)tolower((unsigned char)*text);
    if (isalpha((unsigned char)*text) && !text[1])
        return true;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (same_words(text, names[i] + 1)) {
            *state = names[i][0];
            return true;
        }
    return fail(error, STATUS_DAMAGED, "INDEX_STATE '%s' is not a state's letter", text);
}

/* Rows */

static const char *field(const struct reader *reader, enum column column) {
    size_t position = reader->header.position[column];
    return position && position <= reader->fields.count ? reader->fields.items[position - 1] : "";
}

static const char *keep_name(const struct reader *reader, enum column column) {
    const char *text = field(reader, column);
    return column >= REQUIRED_COLUMNS && !strcmp(text, "null") ? "" : arena_text(&reader->query->arena, bytes_of(text));
}

static bool check_shape(const struct reader *reader, struct error *error) {
    const struct header *header = &reader->header;
    size_t count = reader->fields.count;
    bool framed = header->dialect.separator == '|' && !*reader->fields.items[0];
    if (framed && count < header->field_count)
        return fail(error, STATUS_DAMAGED, "the row is cut short; %s", TOO_NARROW);
    /* A spreadsheet may leave out empty cells at the end of a row. */
    if (count < header->position[TIMESTAMP] && !reader->rest)
        return fail(error, STATUS_DAMAGED, "the file ends inside this row");
    for (size_t i = header->field_count - (framed && count > header->field_count); i < count; i++)
        if (*reader->fields.items[i])
            return fail(error, STATUS_DAMAGED, "the row has more fields than the header");
    return (*field(reader, NAME) && *field(reader, DATA_TABLE)) ||
           fail(error, STATUS_DAMAGED, "TABLE_NAME or DATA_TABLE_NAME is empty");
}

static bool add_row(struct reader *reader, struct error *error) {
    struct saved_index index = {
        .name = keep_name(reader, NAME),
        .data_table = keep_name(reader, DATA_TABLE),
        .schema = keep_name(reader, SCHEMA),
        .tenant = keep_name(reader, TENANT),
    };
    const char *timestamp = field(reader, TIMESTAMP);
    if (!check_shape(reader, error) || !read_type(field(reader, TYPE), &index.type, error) ||
        !read_state(field(reader, STATE), &index.state, error))
        return false;
    if (!is_null(timestamp) && !read_whole(timestamp, &index.disable_timestamp, error))
        return fail(error, STATUS_DAMAGED, "INDEX_DISABLE_TIMESTAMP '%s' %s", timestamp, error->message);
    *vector_add(&reader->query->indexes) = index;
    reader->rows_in_result++;
    return true;
}

/* "4 rows selected (0.05 seconds)", "1 row selected", "No rows selected" */
static bool read_row_count(const char *line, int64_t *count) {
    line += strspn(line, "\"' ");
    const char *words = strcasestr(line, " rows selected");
    if (!words)
        words = strcasestr(line, " row selected");
    char number[24];
    struct error ignored;
    *count = 0;
    return words && snprintf(number, sizeof number, "%.*s", (int)(words - line), line) > 0 &&
           (!strcasecmp(number, "no") || read_whole(number, count, &ignored));
}

/* Rules, blank rows, notes, prompts and lines of a log are not rows. A row cut short is. */
static bool looks_like_row(const struct reader *reader, const char *line) {
    if (!line[strspn(line, "+-=:|,;\t\"' ")])
        return false;
    struct error ignored;
    enum saved_index_type type;
    char state;
    if (read_type(field(reader, TYPE), &type, &ignored) || read_state(field(reader, STATE), &state, &ignored))
        return true;
    size_t filled = 0;
    vector_each (text, &reader->fields) {
        filled += **text != '\0';
    }
    return reader->header.dialect.separator != ' ' && filled > 2 && !is_query(line);
}

static const char *next_line(struct reader *reader) {
    reader->line_number++;
    return strsep(&reader->rest, "\n");
}

/* Fed from a pipe, sqlline starts its output on the line of its prompt, "0: jdbc:phoenix:host> ". */
static const char *after_prompt(const char *line) {
    const char *end = strstr(line, "> ");
    return end && !strncmp(line + strspn(line, "0123456789"), ": jdbc:", 7) ? end + 2 : line;
}

/* Splits a row, taking in more lines while a quoted name goes on. */
static bool split_row(struct reader *reader, const char *line, struct error *error) {
    for (int lines = 1; !split(reader, line, reader->header.dialect); lines++) {
        if (!reader->rest || lines == MOST_LINES_IN_ROW)
            return fail(error, STATUS_DAMAGED, "a quote is never closed");
        reader->rest[-1] = '\n';
        (void)next_line(reader);
    }
    return true;
}

static bool read_line(struct reader *reader, const char *line, struct error *error) {
    if (!reader->in_rows) {
        look_for_header(reader, line);
        return true;
    }
    int64_t count;
    if (read_row_count(line, &count)) {
        reader->in_rows = false;
        return count == (int64_t)reader->rows_in_result ||
               fail(error, STATUS_DAMAGED, "sqlline counted %lld rows, but there are %zu above", (long long)count,
                    reader->rows_in_result);
    }
    if (!split_row(reader, line, error))
        return false;
    /* sqlline repeats the header in a long table. */
    if (read_header(reader).required_found == REQUIRED_COLUMNS || !looks_like_row(reader, line))
        return true;
    return add_row(reader, error);
}

static bool explain_missing_header(const struct header *best, struct error *error) {
    if (best->required_found < 2)
        return fail(error, STATUS_DAMAGED, "is text, but has no header line of the result of: %s", SAVED_QUERY_SQL);
    size_t column = 0;
    while (column < REQUIRED_COLUMNS - 1 && best->position[column])
        column++;
    return fail(error, STATUS_DAMAGED, "the header has no column %s; %s", column_names[column],
                best->dialect.separator == '|' ? TOO_NARROW : "the query is: " SAVED_QUERY_SQL);
}

static bool read_lines(struct reader *reader, struct buffer *text, struct error *error) {
    reader->rest = (char *)buffer_text(text);
    if (strlen(reader->rest) != text->size)
        return fail(error, STATUS_DAMAGED, "holds a zero byte, so it is not text");
    while (reader->rest) {
        const char *line = after_prompt(next_line(reader));
        size_t number = reader->line_number;
        if (*line && !read_line(reader, line, error))
            return fail_within(error, "line %zu", number);
    }
    return reader->header.required_found == REQUIRED_COLUMNS || explain_missing_header(&reader->header, error);
}

bool saved_query_parse(const char *name, struct bytes content, struct saved_query *query, struct error *error) {
    if (content.size > SAVED_QUERY_MAX_SIZE)
        return fail(error, STATUS_DAMAGED, "%s: is above %d MiB, too large for the query's result", name,
                    SAVED_QUERY_MAX_SIZE >> 20);
    struct reader reader = {.query = query};
    struct buffer decoded = {};
    struct buffer text = {};
    bool ok = !is_utf16(content) || decode_utf16(content, &decoded, error);
    if (ok) {
        normalise(is_utf16(content) ? buffer_bytes(&decoded) : content, &text);
        ok = read_lines(&reader, &text, error);
    }
    buffer_free(&decoded);
    buffer_free(&text);
    vector_free(&reader.fields);
    arena_free(&reader.line_arena);
    return ok || fail_within(error, "%s", name);
}

void saved_query_free(struct saved_query *query) {
    vector_free(&query->indexes);
    arena_free(&query->arena);
}
