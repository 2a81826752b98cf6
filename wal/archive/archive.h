/* Keeps compressed copies of WAL segments in a local folder, which is itself a source. */
#pragma once

#include "formats/hbase/layout.h"

enum archive_event_kind {
    ARCHIVE_COPIED,
    ARCHIVE_PRUNED,
    ARCHIVE_LOST,       /* it, its end or a predecessor vanished before being copied */
    ARCHIVE_DAMAGED,    /* copied as it is */
    ARCHIVE_UNDECODED,  /* copied, but of a format that cannot be summarised */
    ARCHIVE_UNREADABLE, /* the next run tries again */
};

struct archive_event {
    enum archive_event_kind kind;
    const char *segment;
    const char *message;        /* NULL for the first two kinds */
    uint64_t size, stored_size; /* of a copy */
};

/* A zeroed one is empty. */
struct archive_report {
    VECTOR(struct archive_event) events;
    size_t segments; /* in the archive afterwards */
    struct arena arena;
};

/* Copies the new and grown ones among `segments`. Those that ended before `keep_from` are removed, or not copied.
 * Trouble with single segments is an event, and no failure. */
bool archive_update(const location_list *segments, const char *path, int64_t keep_from,
                    const struct resources *resources, struct archive_report *report, struct error *error);
void archive_report_free(struct archive_report *report);
