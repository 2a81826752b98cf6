/* One region's entries in the WALs, and the ids that are missing from them. */
#pragma once

#include "rebuild/table/model.h"

/* The entries of a region after an id, which cannot have been written before a time. */
struct log_need {
    const char *region;
    uint64_t after;
    int64_t not_before;
};

typedef VECTOR(struct log_need) log_needs;

/* Surveys back until all that is needed has been seen, and at least to `time`. */
bool log_survey(struct cluster *cluster, const log_needs *needs, int64_t time, struct error *error);
/* Surveys the table's recovered edits. */
bool log_survey_recovered(struct table *table, struct error *error);
/* Replaces the log with what is known now. */
void log_collect(const struct table *table, const char *region, struct region_log *log);
void log_free(struct region_log *log);

/* Ids between `last_seen` and `next_seen` that no entry has. */
struct log_hole {
    uint64_t last_seen, next_seen;
    int64_t from_time, to_time;
    const struct log_span *before, *after; /* `before` is NULL at the start of the log, and `after` at its end */
};

typedef VECTOR(struct log_hole) log_holes;

/* Appends, in order, the holes that a lost segment could explain above the id `after`, which was used at `time`. The
 * last is the open one after the newest entry. */
void log_find_holes(const struct region_log *log, uint64_t after, int64_t time, log_holes *holes);

/* The region's newest opening or closing, or NULL. */
const struct wal_marker *log_last_event(const struct region_log *log);
/* Its oldest entry, if that is an opening; otherwise NULL. */
const struct wal_marker *log_first_opening(const struct region_log *log);
/* The span with the newest entry, leaving out recovered edits; NULL if there is none. */
const struct log_span *log_last_span(const struct region_log *log);
/* Whether the log shows that this id had been used before that time. */
bool log_precedes(const struct region_log *log, uint64_t sequence, int64_t time);
/* Whether it may have edits with ids between these two. */
bool log_has_edits_between(const struct region_log *log, uint64_t after, uint64_t before);
