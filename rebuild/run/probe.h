/* `replay` takes the index to be right outside the window. An index that was never finished, or has been erased since,
 * is not, so a few rows from across the table are looked up in it. */
#pragma once

#include "rebuild/run/wanted.h"

/* Adds probes for the first rows of this piece, if it is one of those sampled. */
bool probe_piece(struct wanted_sink sink, const table_pieces *pieces, size_t number, struct error *error);
