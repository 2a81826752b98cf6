/* The events that a region writes among its edits. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/error.h"
#include "wal/reader.h"

enum marker_kind {
    MARKER_OTHER,
    MARKER_FLUSH_START,
    MARKER_FLUSH_COMMIT,
    MARKER_FLUSH_ABORT,
    MARKER_FLUSH_EMPTY,
    MARKER_COMPACTION,
    MARKER_OPEN,
    MARKER_CLOSE,
    MARKER_BULK_LOAD,
    MARKER_REPLICATION, /* a heartbeat, under a region that does not exist */
};

struct marker_file {
    struct bytes family;
    const char *name; /* without any folder */
    bool removed;     /* a compaction's input */
};

struct wal_marker {
    enum marker_kind kind;
    uint64_t sequence; /* its entry's */
    int64_t write_time;
    uint64_t named_sequence; /* the id of the flush, opening, closing or load; 0 if none */
    struct {
        struct marker_file *items; /* what it added and removed; for an opening or closing, all that the region has */
        size_t count;
    } files;
};

/* A flush names its files only once it is committed. */
static inline bool marker_commits_files(const struct wal_marker *marker) {
    return marker->kind != MARKER_FLUSH_START && marker->kind != MARKER_FLUSH_ABORT;
}

/* Decodes one of the entry's markers into the arena. The error names no file. */
bool wal_marker_decode(const struct wal_entry *entry, const struct wal_cell *cell, struct arena *arena,
                       struct wal_marker *marker, struct error *error);
/* Such as "flush-commit". */
const char *marker_kind_name(enum marker_kind kind);
