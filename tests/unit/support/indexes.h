/* What a query would see of a table's cells, worked out naively and apart from the code under test. */
#pragma once

#include "tests/unit/support/support.h"

typedef VECTOR(struct listed_cell) cell_list;

void cell_list_add(cell_list *list, struct cell_listing listing);
/* Appends the cells of OUT/hfiles/TABLE, as if loaded: they win ties. The files must be fit for the loader. */
void cell_list_load(cell_list *list, const char *output, const char *table);

/* Of equal keys, the later in the list wins. Appends the newest visible put of each column, in order. */
void visible_cells(const cell_list *cells, cell_list *visible);
/* One line for each visible cell of an index. Empty cells count by their meaning, and a consistent index's readers
 * ignore what is older than those. `repairs` counts an unverified row as verified, as a read would make it. */
const char *index_text(const cell_list *cells, bool repairs);
/* Fails the test at the first line that differs. */
void assert_same_index(const char *got, const char *wanted, const char *what);
