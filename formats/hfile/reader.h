/* Reads HFiles of versions 2 and 3, verifying every block's checksums. Errors name the file and offset. */
#pragma once

#include "formats/cell.h"
#include "formats/compression.h"
#include "formats/source/source.h"

struct hfile;
struct hfile_cursor;

/* From the trailer and the file info. Times are 0 where the file does not say. */
struct hfile_facts {
    uint64_t size, uncompressed_size, cell_count;
    enum compression compression;
    enum zstd_framing zstd_framing;
    uint64_t max_sequence;
    /* INT64_MIN and INT64_MAX if the file does not say. A DeleteColumn or DeleteFamily makes the first 0. */
    int64_t min_timestamp, max_timestamp;
    int64_t create_time, bulk_load_time;
    bool major_compaction;
    bool meta_order;      /* of hbase:meta, whose rows are not in byte order: only the empty key can be sought */
    bool keeps_sequences; /* SKIP_RESET_SEQ_ID */
    struct {
        const char **items; /* the names of the files that the compaction which wrote this one replaced */
        size_t count;
    } replaced;
};

/* Reads only metadata. The file is then thread-safe, and must outlive its cursors. */
bool hfile_open(struct source *source, const char *path, struct hfile **opened, struct error *error);
void hfile_close(struct hfile *file);
const char *hfile_name(const struct hfile *file);
const struct hfile_facts *hfile_facts(const struct hfile *file);

/* A row key at which the file could be cut, and about how many stored bytes lie before it. */
struct hfile_landmark {
    struct bytes row;
    uint64_t offset;
};

typedef VECTOR(struct hfile_landmark) hfile_landmarks;
/* Appends landmarks in order, about `spacing` bytes apart, from the block index alone. Keys are put in the arena. */
bool hfile_find_landmarks(struct hfile *file, uint64_t spacing, struct arena *arena, hfile_landmarks *landmarks,
                          struct error *error);

/* One thread's way through a file, a row at a time. It has no position until the first seek. Every cell gets `origin`.
 * It reads ahead while it is used in sequence, and fetches single blocks when it jumps. */
struct hfile_cursor *hfile_cursor_new(struct hfile *file, uint32_t origin);
void hfile_cursor_free(struct hfile_cursor *cursor);
/* Whether this is the file's family. Cells then borrow it from here, so those of several files compare quickly. */
bool hfile_cursor_share_family(struct hfile_cursor *cursor, struct bytes family);

/* Moves to the first row at or after `key`, in either direction. A short move forward costs only the rows passed. */
bool hfile_cursor_seek(struct hfile_cursor *cursor, struct bytes key, struct error *error);
/* The key of the row that the next read returns, or NULL at the end. Valid until the next seek or read. */
const struct bytes *hfile_cursor_peek(const struct hfile_cursor *cursor);
/* Appends that row's cells to `row`, sets its key, and moves on. The key and cells stay valid until this cursor's next
 * seek or read. Cells of one file share their `family.data`. The row's `plain` then speaks of the new cells alone. */
bool hfile_cursor_read(struct hfile_cursor *cursor, struct row *row, struct error *error);
/* Sets false if the bloom filter or the file's last key rules the row out. It does not move the cursor, and is cheap
 * when the row would be in the block at hand. */
bool hfile_cursor_may_hold(struct hfile_cursor *cursor, struct bytes key, bool *may_hold, struct error *error);
