/* Large values, which a MOB family keeps in files of their own. */
#pragma once

#include "rebuild/table/model.h"

/* One thread's open MOB file. A zeroed one is ready. */
struct mob_reader {
    struct buffer name;
    struct hfile *file;
    struct hfile_cursor *cursor;
    struct row row;
    struct row current; /* what a reader sees of a row of which a value is gone */
    struct arena values;
};

/* Replaces the references among the row's puts with their values, which last until the next call. A value that
 * is gone is left empty if no reader can see it: it has expired or, unless the row's history is wanted, is hidden. */
bool mob_resolve(struct mob_reader *reader, const struct table *table, struct row *row, bool history,
                 struct error *error);
void mob_reader_free(struct mob_reader *reader);
