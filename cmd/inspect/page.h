/* Text that one thread prepares for a dump. Bulk JSON is spelt out here because building values for Jansson would cost
 * ten times as much as all the rest. */
#pragma once

#include "cmd/common/values.h"
#include "cmd/inspect/settings.h"
#include "rebuild/index/describe.h"

enum { DUMP_JSON_VERSION = 1 };

/* Set it up with pages_new. */
struct page {
    MEMORY_APART struct buffer text;
    uint64_t items; /* cells and markers on it */
    /* How to decode the next cells; NULL for not at all. */
    const struct describer *describer;

    int64_t timestamp; /* cells mostly share theirs */
    struct buffer timestamp_text;
    int64_t time; /* and entries theirs */
    struct shown time_text;
    struct buffer row, row_text; /* the row decoded last */
    bool row_is_local, row_is_known;
    struct described_row described;
    struct column_visitor visitor;
    struct buffer scratch;
};

struct page *pages_new(unsigned count);
void pages_free(struct page *pages, unsigned count);
void page_set_describer(struct page *page, const struct describer *describer);

#define page_add(page, literal) buffer_add(&(page)->text, BYTES(literal))
#define add_either(page, json, in_text, in_json) ((json) ? page_add(page, in_json) : page_add(page, in_text))
void page_add_number(struct page *page, int64_t number);
void page_add_time(struct page *page, int64_t time);
/* As HBase's printers show bytes, and in JSON fit to stand between quotes. */
void page_add_bytes(struct page *page, struct bytes bytes);
/* Takes the object, and adds it: as a line of JSON, or as a heading and "name: value" lines. */
void page_add_metadata(struct page *page, const char *kind, const char *path, json_t *fields);
/* A whole line; but in JSON only the members of an object. */
void page_add_cell(struct page *page, struct bytes row, const struct cell *cell, bool with_sequence);
