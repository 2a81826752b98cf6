/* What Phoenix's planner makes of guide posts: the estimate for a query's key ranges, and its parallel scans.
 *
 * Posts and region boundaries cut a table into chunks. The estimate adds up the posts that close the chunks that a
 * query touches, so what follows a region's last post is never counted. Where a query has one start key and one stop
 * key, the planner looks only between them: it adds a post at the start key, and none from the stop key on. */
#pragma once

#include "formats/guideposts/reader.h"

struct post_query {
    const struct guideposts *posts;
    const struct post_family *family;
    const struct key_range *ranges; /* in order, and apart, as key_ranges_unite leaves them */
    size_t range_count;
    bool repeated; /* the ranges recur in each salt bucket, or for a local index in each region: no one start or stop */
};

typedef VECTOR(struct key_range) key_ranges;
/* Sorts the ranges, drops empty ones, and joins those that touch. */
void key_ranges_unite(key_ranges *ranges);

/* Reads only the leaves in which a range starts or ends: none for the whole table. */
bool guideposts_estimate(const struct post_query *query, struct post_sum *estimate, struct error *error);

struct post_scan {
    size_t region;
    struct key_range range; /* may span a gap between the query's ranges */
    struct post_sum estimate;
};

enum scan_cut { CUT_AT_REGIONS, CUT_AT_POSTS };
/* The scan's keys last until it returns. */
typedef void scan_visitor(void *context, const struct post_scan *scan);
/* Visits the scans in key order. Their estimates add up to the query's. CUT_AT_REGIONS reads no more leaves than
 * guideposts_estimate does. */
bool guideposts_scans(const struct post_query *query, enum scan_cut cut, scan_visitor *visit, void *context,
                      struct error *error);
