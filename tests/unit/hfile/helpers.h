#pragma once

#include "formats/hfile/inspect.h"
#include "formats/hfile/writer.h"
#include "tests/unit/support/support.h"

struct opened_hfile {
    struct source *source;
    struct hfile *file;
};

bool try_open_hfile(const char *path, struct opened_hfile *opened, struct error *error);
struct opened_hfile open_hfile(const char *path);
void close_hfile(struct opened_hfile opened);
bool check_hfile(struct hfile *file, struct hfile_tally *tally, struct error *error);
/* NULL if there is none. */
const char *hfile_property(struct hfile *file, const char *name);

/* Appends a line in the form of a listing. */
void list_cell(struct buffer *text, struct bytes row, const struct cell *cell);
/* Replaces the text with a listing of the whole file. */
bool list_hfile(struct hfile *file, struct buffer *text, struct error *error);
/* Seeks, asks and reads at random, and compares every answer with the listing. */
void assert_seeks_agree(struct hfile *file, struct cell_listing listing, uint64_t seed);
