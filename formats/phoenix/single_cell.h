/* SINGLE_CELL_ARRAY_WITH_OFFSETS: all columns of a family in one cell. */
#pragma once

#include "formats/base/arena.h"

#define SINGLE_CELL_QUALIFIER BYTES("1")

enum { SINGLE_CELL_MAX_ELEMENTS = 1 << 16 };

/* An absent column may have a DEFAULT; a present one without bytes is NULL. */
struct element {
    struct bytes bytes;
    bool present;
};

/* Releases 4.10 to 4.13 mark runs of NULLs among the values, and read any value that starts with 00 or FF as NULL. */
enum single_cell_dialect { SINGLE_CELL_CURRENT, SINGLE_CELL_BEFORE_4_14 };

/* Which element holds the column with this qualifier under this ENCODING_SCHEME? False if it is no column's. */
bool single_cell_position(int encoding, struct bytes qualifier, uint32_t *position);
/* Is it in the format that only SINGLE_CELL_CURRENT writes? */
bool single_cell_is_current(struct bytes cell);
/* False if the cell is malformed. */
bool single_cell_element(struct bytes cell, uint32_t position, enum single_cell_dialect dialect,
                         struct element *element);
/* Element 0, which is no column's, is filled in here. */
struct bytes single_cell_pack(struct element *elements, size_t count, enum single_cell_dialect dialect,
                              struct arena *arena);
