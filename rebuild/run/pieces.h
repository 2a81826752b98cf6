/* Where an index table's output is cut into files: at its regions' boundaries, and inside large regions so that every
 * core has work. The cuts depend only on the inputs. */
#pragma once

#include "rebuild/run/pass.h"

/* Appends pieces in key order. They borrow from the table and from the finished sorter. */
void output_pieces(const struct pass *pass, size_t lane, table_pieces *pieces);
