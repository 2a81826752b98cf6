/* What the WALs hold, learnt by skimming them from the newest backwards and no further than a job needs.
 *
 * A chain is the segments that one server wrote one after another (a server has one per WAL group, and another for
 * hbase:meta). A stretch is a part of a segment that can be decoded by itself: some megabytes of a plain segment, or
 * the whole of a compressed one. All of it is owned by the survey; pointers last until it is extended. */
#pragma once

#include "formats/hbase/layout.h"
#include "wal/marker.h"

/* HBase leaves some sequence ids unlogged. Between segments, no healthy log is known to skip more than this. */
enum { WAL_HARMLESS_SKIP = 16 };

/* Its location, size and ending are known once the survey has reached it. */
struct wal_segment {
    struct location location; /* the longest copy, if there are several */
    const char *name;         /* without a compressor's suffix */
    int64_t create_time;      /* from its name, or 0 */
    uint64_t size;
    bool closed;                   /* it ends in a trailer; known once its end is surveyed */
    bool torn;                     /* it ends inside an entry */
    bool abandoned;                /* it is in corrupt/ */
    uint64_t entries;              /* those surveyed */
    int64_t first_time, last_time; /* the write times of the first and last of those */
    const struct error *fault;     /* only in a thorough survey: why it cannot be read to its end */
};

struct wal_chain {
    const char *server; /* "host,port,startcode", or the file's name if that does not follow HBase's pattern */
    const char *name;   /* what its segments' names share */
    bool meta;
    VECTOR(struct wal_segment) segments; /* oldest first */
    bool exhausted;                      /* all of it is surveyed */
    int64_t surveyed_from;               /* the write time of the oldest entry surveyed, or INT64_MAX */
    int64_t end_time; /* the later of its newest entry's write time and its newest segment's creation */
};

/* One region's entries within one stretch. If the region is opened there again, that starts another span of the same
 * stretch, because other servers may have had it in between. */
struct wal_span {
    size_t chain, segment; /* indexes */
    uint64_t from, to;     /* the stretch, for wal_reader_open */
    uint64_t first_sequence, last_sequence;
    int64_t first_time, last_time; /* the least and greatest write times */
    int64_t max_timestamp;         /* of its table cells, or INT64_MIN */
    uint64_t entries, edits;       /* all of them; those with table cells */
    uint64_t edit_bytes;           /* the stored size of the latter */
    uint64_t last_edit_sequence;   /* 0 if there is none */
    bool index_records;            /* the legacy Indexer wrote some */
    bool opens;                    /* its first entry is the region's opening */
};

struct wal_region {
    const char *name, *table;
    VECTOR(struct wal_span) spans;     /* by first sequence id */
    VECTOR(struct wal_marker) markers; /* by sequence id, each once */
};

/* Sequence ids that a region skips between two segments, or between two stays on one server. */
struct wal_gap {
    const struct wal_region *region;
    const struct wal_span *before, *after;
    uint64_t last_seen, next_seen;
};

typedef VECTOR(struct wal_gap) wal_gaps;

struct wal_survey {
    VECTOR(struct wal_chain) chains;
    VECTOR(struct wal_region *) regions; /* by table, then name */
    /* These may be changed before the first step. A thorough survey also expands values, trusts no archive's records,
     * and notes damage in the segment rather than fail. */
    uint64_t stretch_size;
    bool thorough;
    struct wal_survey_state *state;
};

/* Sorts segments into chains. Nothing is surveyed yet. Borrows the resources. */
bool wal_survey_open(const location_list *segments, const struct resources *resources, struct wal_survey **survey,
                     struct error *error);
void wal_survey_close(struct wal_survey *survey);

/* Takes one step back, on all threads, in each chain of the kind asked for that is not exhausted and whose
 * `surveyed_from` is not before `time`. Sets `extended` to false if there was none. A step is as many stretches as keep
 * the threads busy, and grows with what has been surveyed. Damage in a stretch is a failure. */
bool wal_survey_extend(struct wal_survey *survey, bool meta, int64_t time, bool *extended, struct error *error);
/* Surveys all that is left, of both kinds. */
bool wal_survey_finish(struct wal_survey *survey, struct error *error);
/* Opens the longest copy of a segment, whether it is surveyed or not. The caller closes the file. */
bool wal_survey_open_segment(const struct wal_survey *survey, size_t chain, size_t segment, struct source_file **file,
                             struct error *error);

/* NULL if no surveyed entry belongs to the region. */
const struct wal_region *wal_survey_region(const struct wal_survey *survey, const char *name);
/* Appends every skip of the region's ids from one segment to another, however small, in order. */
void wal_region_gaps(const struct wal_region *region, wal_gaps *gaps);
/* Whether any of its surveyed entries has table cells. */
bool wal_region_logs_edits(const struct wal_region *region);
/* Whether a gap is too wide for HBase's habits, in a region that logs its edits. One that does not, as under Phoenix's
 * DISABLE_WAL, skips an id for each. */
bool wal_gap_is_loss(const struct wal_gap *gap);
/* Whether ids that no marker explains are missing after a segment that was cut short. A server that went on to another
 * segment gave that one a trailer, unless writing to it had failed, so no such gap is taken for harmless. */
bool wal_gap_follows_cut(const struct wal_survey *survey, const struct wal_gap *gap);
