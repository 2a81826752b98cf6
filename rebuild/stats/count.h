/* One HBase table's guide posts, from the catalog's rules to the finished tree. */
#pragma once

#include "formats/guideposts/reader.h"
#include "rebuild/index/describe.h"
#include "rebuild/stats/tally.h"
#include "rebuild/table/cluster.h"

enum { WIDTH_FROM_CATALOG = -1 };

struct count_request {
    struct cluster *cluster;
    const struct catalog *catalog;
    const char *name; /* of an HBase table that the catalog knows */
    struct table *table;
    enum family_choice families;
    int64_t width;
    int64_t horizon;          /* when TTL is judged */
    bool presumed_consistent; /* whether an index's rows have a status, if there is no descriptor to say */
    bool repairs_unverified;  /* from the data table, if the sources hold it */
};

/* A tree in memory. A zeroed one is empty. */
struct table_posts {
    struct buffer image;
    struct guideposts tree;
    struct row_total *region_totals; /* all that was counted; NULL for posts that were only read */
    uint64_t unverified;             /* index rows that were counted as they are stored */
};

void table_posts_free(struct table_posts *posts);

/* Borrows from the catalog and the table. Free the rules' families afterwards. */
struct count_rules count_rules_for(const struct count_request *request);
/* Resolves a tally that was fed the request's table. */
bool posts_from_tally(const struct count_request *request, struct post_tally *tally, struct table_posts *posts,
                      struct error *error);
/* Makes a pass over the table, whose edits are loaded. */
bool posts_from_table(const struct count_request *request, struct table_posts *posts, struct error *error);
/* Joins posts that were counted apart, one part for each region. */
bool posts_from_regions(const struct count_request *request, const struct table_posts *parts, struct table_posts *posts,
                        struct error *error);
/* Reads what the sources' SYSTEM.STATS holds for an HBase table. If they lack its regions, it is taken to have one. */
bool posts_from_system_stats(struct cluster *cluster, const char *name, struct table_posts *posts, struct error *error);
