/* A sorted run of records, in frames: plain ones in memory, or zstd-compressed ones in a temporary file. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/buffer.h"
#include "formats/base/error.h"
#include "formats/base/vector.h"
#include "rebuild/sort/record.h"

#include <zstd.h>

/* One thread's memory for runs. Start it as {.largest_slab = ...}. */
struct run_memory {
    size_t largest_slab, held;
    VECTOR(uint8_t *) slabs;
    uint8_t *at;
    size_t left;
};

/* One thread's temporary file, made on first use. Start it as {.folder = ...}. */
struct spill_file {
    const char *folder;
    char *name; /* for messages; NULL until the file exists */
    int descriptor;
    uint64_t size;
    ZSTD_CCtx *compressor;
    struct buffer plain, packed;
};

struct run_frame {
    struct bytes first_key; /* apart from the records, so that a search touches little memory */
    union {
        uint64_t offset;
        const uint8_t *records; /* in memory */
    };
    uint32_t packed_size, plain_size;
};

struct sorted_run {
    struct spill_file *file; /* NULL for a run in memory */
    VECTOR(struct run_frame) frames;
    struct arena keys;
};

/* Both take records in order, each with the first digit in which it differs from the last. A file takes one run at a
 * time, which run_end completes. */
void run_keep(struct sorted_run *run, struct run_memory *memory, struct record record, uint16_t differs_at);
bool run_append(struct sorted_run *run, struct record record, uint16_t differs_at, struct error *error);
bool run_end(struct sorted_run *run, struct error *error);
/* Gives its disk space back too. */
void run_free(struct sorted_run *run);
/* Leaves it ready for more. */
void run_memory_release(struct run_memory *memory);
void spill_file_close(struct spill_file *file);

/* What the readers of one thread share. */
struct run_unpacker {
    ZSTD_DCtx *context;
    struct buffer packed;
};

void run_unpacker_free(struct run_unpacker *unpacker);

struct run_reader {
    const uint8_t *record; /* NULL at the end. From a file, it is valid only until the reader moves */
    const uint8_t *frame_end;
    const struct sorted_run *run;
    struct run_unpacker *unpacker;
    size_t next_frame;
    struct buffer frame;
};

bool run_reader_seek(struct run_reader *reader, struct bytes key, struct error *error);
bool run_reader_next_frame(struct run_reader *reader, struct error *error);

/* Returns false at the end of a frame. */
static inline bool run_reader_step(struct run_reader *reader) {
    enum { FETCH_AHEAD = 192, CACHE_LINE = 64 }; /* a merge reads more runs than the hardware follows */
    reader->record += record_stored_size(record_at(reader->record));
    __builtin_prefetch(reader->record + FETCH_AHEAD);
    __builtin_prefetch(reader->record + FETCH_AHEAD + CACHE_LINE);
    return reader->record != reader->frame_end;
}
