/* Row keys and cells as the columns and values that SQL shows, and SQL values as ranges of keys. */
#include "rebuild/index/model.h"

enum { NANOS_DIGITS = 6, NANOS_PER_MILLI = 1000000, MAX_TIME_DIGITS = 18, MAX_INFERRED_PREFIX = 1024 };

static const struct table *table_of(const struct table_info *info) {
    return (const struct table *)info;
}

static bool load_decimal(struct phoenix_field field, struct bytes value, struct phoenix_decimal *number) {
    uint8_t ascending[DECIMAL_MAX_SIZE];
    if (field.descending && value.size <= sizeof ascending) {
        phoenix_invert(ascending, value);
        value.data = ascending;
    }
    return phoenix_load_decimal(value, number);
}

/* Views may add to their table's key, and so leave bytes over. */
static bool split_key(const struct table *table, struct bytes key, struct bytes *values, struct bytes *rest) {
    ptrdiff_t left = row_key_split(table->key, key, table->key->count, values);
    *rest = bytes_after(key, left > 0 ? key.size - (size_t)left : key.size);
    return !table->flaw && (left == 0 || (left > 0 && table->extended_by));
}

static bool is_plausible(const struct column *column, struct bytes value) {
    enum phoenix_kind kind = column->field.type->kind;
    struct phoenix_decimal number;
    if (!value.size)
        return column->nullable;
    if (kind == KIND_TEXT)
        return !memchr(value.data, 0x00, value.size) && !memchr(value.data, 0xFF, value.size);
    return kind != KIND_DECIMAL || load_decimal(column->field, value, &number);
}

/* Without the region, try each length of prefix, and accept only if just one leaves a key that makes sense. */
static const struct table *infer_local(const struct describer *home, struct bytes *key) {
    const struct table *owner = nullptr;
    struct bytes whole = *key;
    for (size_t size = 0; size < MIN(whole.size, MAX_INFERRED_PREFIX); size++) {
        struct bytes values[KEY_MAX_FIELDS];
        struct bytes rest;
        const struct table *guest = home_guest(home, bytes_after(whole, size));
        bool fits = guest && split_key(guest, bytes_after(whole, size), values, &rest);
        for (size_t i = 0; fits && i < guest->key->count; i++)
            fits = is_plausible(guest->key_columns[i], values[i]);
        if (!fits)
            continue;
        if (owner)
            return nullptr;
        owner = guest;
        *key = bytes_after(whole, size);
    }
    return owner;
}

bool describe_row(const struct describer *describer, struct bytes key, struct bytes family,
                  const struct key_range *region, struct described_row *row) {
    const struct table *owner = nullptr;
    if (describer->host && !family_is_local_index(family))
        owner = describer->host;
    else if (describer->guests.count && describer->guests.items[0]->info.is_local && !region)
        owner = infer_local(describer, &key);
    else if (describer->guests.count &&
             (!describer->guests.items[0]->info.is_local || region_prefix_remove(*region, &key)))
        owner = home_guest(describer, key);
    *row = (struct described_row){owner ? &owner->info : nullptr, key};
    return owner != nullptr;
}

static void print_name(struct buffer *text, const struct table *table, const struct column *column) {
    if (table->index && !column->origin) {
        const char *expression = column->definition && !column->family ? column->definition : column->name;
        buffer_add(text, bytes_of(expression + strspn(expression, " ")));
        return;
    }
    const char *usual = table->root->default_family ? table->root->default_family : "0";
    column = table->index ? column->origin : column;
    if (column->family && strcmp(column->family, usual) != 0) {
        name_print(text, bytes_of(column->family));
        buffer_add_byte(text, '.');
    }
    name_print(text, bytes_of(column->name));
}

/* An index holds a nullable time as a DECIMAL of milliseconds. */
static bool decimal_to_time(const struct phoenix_decimal *number, struct phoenix_timestamp *time) {
    if (number->exponent < -NANOS_DIGITS || number->count + number->exponent > MAX_TIME_DIGITS)
        return false;
    __int128 nanos = 0;
    for (int at = 0; at < number->count + number->exponent + NANOS_DIGITS; at++)
        nanos = nanos * 10 + (at < number->count ? number->digits[at] - '0' : 0);
    nanos = number->negative ? -nanos : nanos;
    time->nanos = (int32_t)((nanos % NANOS_PER_MILLI + NANOS_PER_MILLI) % NANOS_PER_MILLI);
    time->millis = (int64_t)((nanos - time->nanos) / NANOS_PER_MILLI);
    return true;
}

/* Shows a time or a BOOLEAN that the index converted as what it was. */
static bool print_as_origin(struct buffer *text, const struct column *column, struct bytes value) {
    enum phoenix_kind kind = column->origin ? column->origin->field.type->kind : KIND_DECIMAL;
    uint8_t bytes[DECIMAL_MAX_SIZE];
    struct phoenix_decimal number;
    struct phoenix_timestamp time;
    if (column->field.type->kind != KIND_DECIMAL ||
        (kind != KIND_DATE && kind != KIND_TIMESTAMP && kind != KIND_BOOLEAN) ||
        !load_decimal(column->field, value, &number) || !decimal_to_time(&number, &time))
        return false;
    if (kind == KIND_BOOLEAN) {
        buffer_add(text, number.count ? BYTES("TRUE") : BYTES("FALSE"));
        return true;
    }
    const struct phoenix_type *type = phoenix_type_of(PHOENIX_TIMESTAMP);
    phoenix_store_timestamp(type, bytes, time);
    phoenix_print_value(text, (struct phoenix_field){.type = type}, (struct bytes){bytes, type->width});
    return true;
}

/* A marker has no value. */
static void visit(struct column_visitor *visitor, const struct table *table, const struct column *column,
                  const struct bytes *value) {
    struct buffer *text = &visitor->scratch;
    text->size = 0;
    print_name(text, table, column);
    size_t name_size = text->size;
    if (value && !print_as_origin(text, column, *value))
        phoenix_print_value(text, column->field, *value);
    visitor->visit(visitor->context, (struct bytes){text->data, name_size}, bytes_after(buffer_bytes(text), name_size));
}

bool describe_key_columns(const struct described_row *row, struct column_visitor *visitor) {
    const struct table *table = table_of(row->table);
    struct bytes values[KEY_MAX_FIELDS];
    struct bytes rest;
    if (!split_key(table, row->key, values, &rest))
        return false;
    for (size_t i = 0; i < table->key->count; i++)
        if ((int)i != table->id_position)
            visit(visitor, table, table->key_columns[i], &values[i]);
    if (rest.size)
        visit(visitor, table, &(struct column){.name = "view key", .field.type = phoenix_type_of(PHOENIX_VARBINARY)},
              &rest);
    return true;
}

/* The position of the first column that is not before this one. */
static size_t seek_column(const struct table *table, struct bytes family, struct bytes qualifier) {
    size_t low = 0;
    for (size_t high = table->cell_columns.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct column *column = table->cell_columns.items[middle];
        int order = bytes_compare(bytes_of(column->family), family);
        if ((order ? order : bytes_compare(column->qualifier, qualifier)) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The columns from `*first` up to the result have this family, and this qualifier unless it is NULL. */
static size_t find_columns(const struct table *table, struct bytes family, const struct bytes *qualifier,
                           size_t *first) {
    size_t low = *first = seek_column(table, family, qualifier ? *qualifier : BYTES(""));
    for (size_t high = table->cell_columns.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct column *column = table->cell_columns.items[middle];
        if (bytes_equal(bytes_of(column->family), family) && (!qualifier || bytes_equal(column->qualifier, *qualifier)))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A NULL visitor only checks the cell. */
static bool visit_packed(const struct table *table, const struct cell *cell, struct column_visitor *visitor) {
    bool any = false;
    size_t at;
    for (size_t end = find_columns(table, cell->family, nullptr, &at); at < end; at++) {
        const struct column *column = table->cell_columns.items[at];
        uint32_t position;
        struct element element;
        if (!single_cell_position(table->encoding, column->qualifier, &position) ||
            !single_cell_element(cell->value, position, table->dialect, &element))
            return false;
        any |= element.present;
        if (element.present && visitor)
            visit(visitor, table, column, &element.bytes);
    }
    return any;
}

bool describe_cell_columns(const struct described_row *row, const struct cell *cell, struct column_visitor *visitor) {
    const struct table *table = table_of(row->table);
    if (table->single_cell)
        return cell->type == CELL_PUT && bytes_equal(cell->qualifier, SINGLE_CELL_QUALIFIER) &&
               visit_packed(table, cell, nullptr) && visit_packed(table, cell, visitor);
    size_t first;
    size_t end = find_columns(table, cell->family, &cell->qualifier, &first);
    /* Views may each give a plain qualifier a type of their own. */
    if (first == end || table->cell_columns.items[first]->field.type != table->cell_columns.items[end - 1]->field.type)
        return false;
    visit(visitor, table, table->cell_columns.items[first], cell->type == CELL_PUT ? &cell->value : nullptr);
    return true;
}

struct listing {
    struct buffer *text;
    size_t start;
};

static void list_column(void *context, struct bytes name, struct bytes value) {
    struct listing *listing = context;
    if (listing->text->size > listing->start)
        buffer_add(listing->text, BYTES(", "));
    buffer_add(listing->text, name);
    if (value.size)
        buffer_add_byte(listing->text, '=');
    buffer_add(listing->text, value);
}

bool describe_key(const struct described_row *row, struct buffer *text) {
    struct column_visitor visitor = {.visit = list_column, .context = &(struct listing){text, text->size}};
    bool described = describe_key_columns(row, &visitor);
    buffer_free(&visitor.scratch);
    return described;
}

bool describe_cell(const struct described_row *row, const struct cell *cell, struct buffer *text) {
    struct column_visitor visitor = {.visit = list_column, .context = &(struct listing){text, text->size}};
    bool described = describe_cell_columns(row, cell, &visitor);
    buffer_free(&visitor.scratch);
    return described;
}
