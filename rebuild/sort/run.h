/* A sorted run of records: an array in memory, or zstd frames in a temporary file. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/buffer.h"
#include "formats/base/error.h"
#include "formats/base/vector.h"
#include "rebuild/sort/radix.h"

#include <zstd.h>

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
    struct bytes first_key;
    uint64_t offset;
    uint32_t packed_size, plain_size;
};

struct sorted_run {
    const struct sort_entry *entries; /* borrowed */
    size_t count;
    struct spill_file *file; /* NULL for a run in memory */
    VECTOR(struct run_frame) frames;
    struct arena keys;
};

/* A file takes one run at a time: records in order, then run_end. */
bool run_append(struct sorted_run *run, struct record record, struct error *error);
bool run_end(struct sorted_run *run, struct error *error);
/* Gives its disk space back too. */
void run_free(struct sorted_run *run);
void spill_file_close(struct spill_file *file);

/* What the readers of one thread share. */
struct run_unpacker {
    ZSTD_DCtx *context;
    struct buffer packed;
};

void run_unpacker_free(struct run_unpacker *unpacker);

struct run_reader {
    const struct sorted_run *run;
    struct run_unpacker *unpacker;
    bool ended;
    struct record record; /* from a file, valid only until the reader moves */
    size_t position;      /* of the entry or frame after the current one */
    struct buffer frame;
};

bool run_reader_seek(struct run_reader *reader, struct bytes key, struct error *error);
bool run_reader_next_frame(struct run_reader *reader, struct error *error);

static inline bool run_reader_next(struct run_reader *reader, struct error *error) {
    enum { FETCH_AHEAD = 8, CACHE_LINE = 64 };
    const struct sorted_run *run = reader->run;
    if (run->file) {
        const uint8_t *next = reader->record.payload.data + reader->record.payload.size;
        if (next == reader->frame.data + reader->frame.size)
            return run_reader_next_frame(reader, error);
        reader->record = record_at(next);
        return true;
    }
    if (reader->position + FETCH_AHEAD < run->count) {
        __builtin_prefetch(run->entries[reader->position + FETCH_AHEAD].record);
        __builtin_prefetch(run->entries[reader->position + FETCH_AHEAD].record + CACHE_LINE);
    }
    reader->ended = reader->position == run->count;
    if (!reader->ended)
        reader->record = record_at(run->entries[reader->position++].record);
    return true;
}
