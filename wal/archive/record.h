/* What an archive knows about a segment without expanding it. docs/wal-archive.md describes the format. */
#pragma once

#include "wal/stretch.h"

enum { ARCHIVE_FORMAT = 1 };

/* Hidden, so that nothing in it is taken for a segment. */
#define ARCHIVE_OWN_FOLDER ".rekindle"
#define ARCHIVE_SEGMENT_SUFFIX ".zst"
#define ARCHIVE_RECORD_SUFFIX ".record"

/* A file that holds a segment. */
struct wal_copy {
    struct location location;
    const char *record_path; /* in the same source; NULL if it has no record */
    uint64_t stored_size;    /* known if it has one */
};

typedef VECTOR(struct wal_copy) wal_copies;

struct wal_record {
    bool exists;
    uint64_t size, stored_size;
    bool abandoned;
    wal_stretches stretches; /* oldest first; none if the segment cannot be decoded. The caller frees them. */
};

/* Appends a copy for each file, with its strings in the arena. */
bool wal_copies_find(const location_list *files, struct arena *arena, wal_copies *copies, struct error *error);
/* Opens the copy. It replaces `file`, which may be NULL, and `chosen`, which may be too, if it is longer. */
bool wal_copy_open_if_longer(struct location copy, struct source_file **file, struct location *chosen,
                             struct error *error);
/* A record that is damaged, of another format, or made for another state of the file does not exist. */
bool wal_record_read(const struct wal_copy *copy, struct arena *arena, struct wal_record *record, struct error *error);
bool wal_record_write(const struct wal_record *record, const char *path, struct error *error);
