/* Made-up plain segments, for the shapes that a real cluster cannot be asked for. */
#pragma once

#include "tests/unit/support/support.h"
#include "wal/survey.h"

#define SERVER "rs1.example.com%2C16020%2C1700000000000"
#define OTHER_SERVER "rs2.example.com%2C16020%2C1700000000000"
#define EPOCH INT64_C(1700000000000)

/* It has one cell: a put, unless `marker` gives a marker's qualifier. */
struct made_entry {
    unsigned region;
    uint64_t sequence;
    int64_t time;      /* EPOCH plus the sequence id, if 0 */
    const char *table; /* "T" if NULL */
    const char *marker;
    struct bytes value;
};

#define OPENING .marker = "HBASE::REGION_EVENT", .value = BYTES("\x08\x00")

const char *made_region(unsigned number);
/* `modern` gives the header of HBase 2.5 and later. */
struct buffer begin_segment(bool modern);
void add_entry(struct buffer *segment, struct made_entry entry);
/* One entry of the region for each id, both included. */
void add_run(struct buffer *segment, unsigned region, uint64_t first, uint64_t last);
/* Writes and frees it, and returns the path. */
const char *save_segment(struct buffer *segment, bool closed, const char *path);
/* A segment of SERVER with a run of region 0, created at EPOCH plus `first`. */
const char *save_run(const char *folder, uint64_t first, uint64_t last, bool closed);

/* The caller closes it. */
struct source *open_source(const char *address);
const struct resources *test_resources(void);
