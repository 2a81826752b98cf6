/* Looking up a few rows in one region of a table, or of an outline, whose region is then opened for the purpose. */
#pragma once

#include "rebuild/table/table.h"

/* One thread's. A zeroed one is ready. */
struct visit {
    struct table_cursor *cursor;
    struct table *slice;
    size_t region;
};

/* As table_cursor_find, among the data families. It is quickest while the region stays the same. */
enum step visit_find(struct visit *visit, const struct table *table, size_t region, struct bytes key, struct row **row,
                     struct error *error);
void visit_end(struct visit *visit);
