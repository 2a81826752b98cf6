/* How `wal dump` shows an entry. */
#pragma once

#include "cmd/inspect/page.h"
#include "wal/marker.h"

/* Adds what the settings select of it, if anything. The arena is scratch. The error names no file. */
bool page_add_entry(struct page *page, const struct wal_entry *entry, struct arena *arena, struct error *error);
