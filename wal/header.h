/* The start of a segment: "PWAL" and a delimited message that says how its cells are written. */
#pragma once

#include "wal/decoder.h"

/* Moves the window past the header. Refuses formats that cannot be read. */
enum decoded wal_header_read(struct wal_window *window, struct wal_format *format, struct error *error);
