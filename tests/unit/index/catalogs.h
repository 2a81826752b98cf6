/* Catalogs and rows for the tests of indexes. What these return lasts until the test ends. */
#pragma once

#include "rebuild/index/describe.h"
#include "rebuild/index/maintainer.h"
#include "tests/unit/support/support.h"

struct rows {
    struct row *items;
    size_t count;
};

/* What a reader sees of a listing: the newest put of each column. */
struct rows visible_rows(struct cell_listing listing);

/* An unfinished catalog of a case's SYSTEM.CATALOG, or of nothing if `folder` is NULL, with more cells on top. Each
 * line of those is a row: its key with | for 00, then ;COLUMN=VALUE for each cell, and perhaps @TIMESTAMP. Later lines
 * win. */
struct catalog *open_catalog(const char *folder, const char *lines);
/* The same, finished. */
const struct catalog *make_catalog(const char *folder, const char *lines);

/* Freed when the test ends. */
struct maintainer *new_maintainer(const struct catalog *catalog, const struct table_descriptor *data,
                                  enum write_path path);
struct maintainer_worker *new_worker(const struct maintainer *maintainer);

const struct index_info *index_named(const struct catalog *catalog, const char *name);
/* A maintainer of this index alone, on the consistent path. */
struct maintainer *maintainer_of(const struct catalog *catalog, const char *name);
/* The message with which the index is refused. */
const char *refusal_of(const struct catalog *catalog, const char *name);

/* A row from hex: "KEY FAMILY:QUALIFIER=VALUE ...", in which only the families are text. */
const struct row *row_of(const char *text);
/* The index rows of such a row in the same form, joined by " | ", with "fault" for each fault. */
const char *index_rows_of(const struct maintainer *maintainer, const char *row);

const char *hex_of(struct bytes bytes);
/* Frees the buffer. */
const char *text_from(struct buffer *buffer);
