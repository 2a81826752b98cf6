/* Names as people read and type them: [SCHEMA.]NAME[@TENANT], where SQL's rules hold for the first two parts. */
#include "formats/base/spelling.h"
#include "rebuild/index/model.h"

#include <ctype.h>
#include <utf8proc.h>

enum { MAX_LISTED = 5 };

void name_print(struct buffer *text, struct bytes name) {
    bool plain = name.size && isupper(name.data[0]);
    for (size_t i = 0; plain && i < name.size; i++)
        plain = isupper(name.data[i]) || isdigit(name.data[i]) || name.data[i] == '_';
    if (!plain)
        buffer_add_byte(text, '"');
    buffer_add(text, name);
    if (!plain)
        buffer_add_byte(text, '"');
}

const char *name_label(struct arena *arena, const char *tenant, const char *schema, const char *name) {
    struct buffer text = {};
    if (*schema) {
        name_print(&text, bytes_of(schema));
        buffer_add_byte(&text, '.');
    }
    name_print(&text, bytes_of(name));
    if (*tenant)
        buffer_printf(&text, "@%s", tenant);
    const char *label = arena_text(arena, buffer_bytes(&text));
    buffer_free(&text);
    return label;
}

/* Takes one letter, or one byte that is none, from text that is not empty. */
static utf8proc_int32_t take_upper(struct bytes *text) {
    utf8proc_int32_t letter;
    utf8proc_ssize_t size = utf8proc_iterate(text->data, (utf8proc_ssize_t)text->size, &letter);
    letter = size > 0 ? utf8proc_toupper(letter) : -text->data[0];
    *text = bytes_after(*text, size > 0 ? (size_t)size : 1);
    return letter;
}

/* Is `name` the upper-case form of `typed`, or with `any_case` the same apart from case? */
static bool same_letters(struct bytes typed, struct bytes name, bool any_case) {
    while (typed.size && name.size) {
        utf8proc_int32_t stored;
        utf8proc_iterate(name.data, (utf8proc_ssize_t)name.size, &stored);
        utf8proc_int32_t upper = take_upper(&name);
        if (take_upper(&typed) != upper || (!any_case && stored != upper))
            return false;
    }
    return !typed.size && !name.size;
}

struct name_part {
    struct bytes text;
    bool quoted;
};

struct typed_name {
    const char *whole;
    struct name_part schema, name;
    const char *tenant; /* NULL if none is given */
    bool valid;
};

static struct name_part take_part(const char **at) {
    *at += strspn(*at, " ");
    bool quoted = **at == '"' && strchr(*at + 1, '"');
    const char *start = *at + quoted;
    size_t size = strcspn(start, quoted ? "\"" : ".:@ ");
    *at = start + size + quoted;
    *at += strspn(*at, " ");
    return (struct name_part){{(const uint8_t *)start, size}, quoted};
}

static struct typed_name parse_name(const char *text) {
    struct typed_name typed = {.whole = text};
    typed.name = take_part(&text);
    if (*text == '.' || *text == ':') {
        text++;
        typed.schema = typed.name;
        typed.name = take_part(&text);
    }
    typed.tenant = *text == '@' ? text + 1 : nullptr;
    typed.valid = typed.tenant || !*text;
    return typed;
}

/* From no match to the best. A lesser match counts only if there is no better one. */
enum match {
    MATCH_NONE,
    MATCH_BARE_NAME, /* only worth suggesting */
    MATCH_ANY_CASE_AND_TENANT,
    MATCH_ANY_CASE,
    MATCH_ANY_TENANT,
    MATCH_HBASE_NAME,
    MATCH_EXACT,
};

static bool part_is(struct name_part part, const char *stored) {
    return part.quoted ? bytes_equal(part.text, bytes_of(stored)) : same_letters(part.text, bytes_of(stored), false);
}

static enum match match_name(const struct typed_name *typed, const char *tenant, const char *schema, const char *name) {
    if (!typed->valid || !same_letters(typed->name.text, bytes_of(name), true))
        return MATCH_NONE;
    if (!same_letters(typed->schema.text, bytes_of(schema), true) ||
        (typed->tenant && strcmp(typed->tenant, tenant) != 0))
        return MATCH_BARE_NAME;
    bool tenant_fits = typed->tenant || !*tenant;
    if (part_is(typed->schema, schema) && part_is(typed->name, name))
        return tenant_fits ? MATCH_EXACT : MATCH_ANY_TENANT;
    return tenant_fits ? MATCH_ANY_CASE : MATCH_ANY_CASE_AND_TENANT;
}

struct search {
    struct typed_name typed;
    enum match best;
    size_t count; /* of the best matches */
    const char *labels[MAX_LISTED];
    const void *found;
    struct suggestion suggestion;
};

static void offer(struct search *search, enum match match, const char *label, const void *item) {
    if (!strcmp(label, search->typed.whole) && match < MATCH_HBASE_NAME)
        match = MATCH_HBASE_NAME;
    if (match > search->best) {
        search->best = match;
        search->count = 0;
        search->found = item;
    }
    if (match == MATCH_NONE && search->best == MATCH_NONE)
        suggestion_offer(&search->suggestion, label);
    else if (match == search->best && search->count++ < MAX_LISTED)
        search->labels[search->count - 1] = label;
}

static bool conclude(const struct search *search, const char *what, struct error *error) {
    if (search->best > MATCH_BARE_NAME && search->count == 1)
        return true;
    struct buffer list = {};
    for (size_t i = 0; i < MIN(search->count, MAX_LISTED); i++)
        buffer_printf(&list, "%s%s", i ? ", " : "", search->labels[i]);
    if (search->count > MAX_LISTED)
        buffer_printf(&list, " and %zu more", search->count - MAX_LISTED);
    const char *meant = list.size ? buffer_text(&list) : search->suggestion.best;
    if (search->best > MATCH_BARE_NAME)
        error_set(error, STATUS_USAGE, "%s is ambiguous: name one of %s", search->typed.whole, meant);
    else if (meant)
        error_set(error, STATUS_USAGE, "the catalog has no %s %s; did you mean %s?", what, search->typed.whole, meant);
    else
        error_set(error, STATUS_USAGE, "the catalog has no %s %s", what, search->typed.whole);
    buffer_free(&list);
    return false;
}

static enum match match_table(const struct typed_name *typed, const struct table *table) {
    enum match match = match_name(typed, table->tenant, table->schema, table->name);
    bool by_hbase_name = table->home->host == table && !strcmp(table->home->name, typed->whole);
    return by_hbase_name && match < MATCH_HBASE_NAME ? MATCH_HBASE_NAME : match;
}

bool catalog_find_index(const struct catalog *catalog, const char *name, const struct index_info **index,
                        struct error *error) {
    struct search search = {.typed = parse_name(name), .suggestion.typed = name};
    vector_each (item, &catalog->indexes) {
        const struct table *table = (*item)->definition->table;
        enum match match = table ? match_table(&search.typed, table) : match_name(&search.typed, "", "", (*item)->name);
        offer(&search, match, (*item)->label, *item);
    }
    *index = search.found;
    return conclude(&search, "index", error);
}

bool catalog_find_table(const struct catalog *catalog, const char *name, const struct table_info **table,
                        struct error *error) {
    struct search search = {.typed = parse_name(name), .suggestion.typed = name};
    vector_each (item, &catalog->tables)
        offer(&search, match_table(&search.typed, *item), (*item)->info.label, &(*item)->info);
    const struct table_info *shared = catalog_table_in(catalog, name);
    if (shared && search.best < MATCH_HBASE_NAME)
        offer(&search, MATCH_HBASE_NAME, name, shared);
    *table = search.found;
    return conclude(&search, "table", error);
}
