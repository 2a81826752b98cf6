#include "rebuild/table/visit.h"

#include "rebuild/table/model.h"
#include "rebuild/table/shelf.h"

enum step visit_find(struct visit *visit, const struct table *table, size_t region, struct bytes key, struct row **row,
                     struct error *error) {
    if (!visit->cursor || visit->region != region) {
        visit_end(visit);
        if (table->shelf && !slice_open(table, region, FAMILIES_DATA, &visit->slice, error))
            return STEP_FAILED;
        visit->region = region;
        visit->cursor = visit->slice ? table_cursor_for_region(visit->slice, 0, FAMILIES_DATA)
                                     : table_cursor_for_region(table, region, FAMILIES_DATA);
    }
    return table_cursor_find(visit->cursor, key, row, error);
}

void visit_end(struct visit *visit) {
    table_cursor_close(visit->cursor);
    slice_close(visit->slice);
    *visit = (struct visit){};
}
