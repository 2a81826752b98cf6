/* A table as one sorted stream of rows: the live regions' HFiles merged with the WAL edits that they lack. */
#pragma once

#include "formats/cell.h"
#include "formats/hbase/descriptor.h"
#include "formats/source/source.h"

enum family_choice { FAMILIES_DATA = 1, FAMILIES_LOCAL_INDEX = 2, FAMILIES_ALL = 3 };

struct table;
struct table_cursor;

const char *table_name(const struct table *table);
/* NULL where only WALs were given. */
const struct table_descriptor *table_descriptor(const struct table *table);
/* The live regions, which are in key order and leave no hole. */
size_t table_region_count(const struct table *table);
const struct region_info *table_region(const struct table *table, size_t region);

/* A part of one region that is worth a task of its own. */
struct table_piece {
    size_t region;
    struct key_range range;
    uint64_t size; /* stored bytes, roughly */
};

typedef VECTOR(struct table_piece) table_pieces;
/* Appends pieces in key order that cover the table, whatever the number of threads. The table owns their keys. */
bool table_cut(struct table *table, enum family_choice families, table_pieces *pieces, struct error *error);

/* One thread's way through a piece, starting at its first row. */
bool table_cursor_open(const struct table *table, const struct table_piece *piece, enum family_choice families,
                       struct table_cursor **cursor, struct error *error);
void table_cursor_close(struct table_cursor *cursor);
/* Every stored cell of the next row, markers and old versions too. The caller may drop cells from the row, which is
 * valid until the cursor's next call. */
enum step table_cursor_next(struct table_cursor *cursor, struct row **row, struct error *error);
/* Moves within the piece, in either direction, so that the next row is the first at or after `key`. */
bool table_cursor_seek(struct table_cursor *cursor, struct bytes key, struct error *error);
