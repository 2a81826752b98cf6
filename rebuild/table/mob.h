/* Large values, which a MOB family keeps in files of their own. */
#pragma once

#include "rebuild/table/model.h"

/* One thread's open MOB file. A zeroed one is ready. */
struct mob_reader {
    struct buffer name;
    struct hfile *file;
    struct hfile_cursor *cursor;
    struct row row;
    struct arena values;
};

/* Replaces the references among the row's puts with their values, which last until the next call. */
bool mob_resolve(struct mob_reader *reader, const struct table *table, struct row *row, struct error *error);
void mob_reader_free(struct mob_reader *reader);
