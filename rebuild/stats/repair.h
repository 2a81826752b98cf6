/* Phoenix reads a consistent index through a checker, for statistics too. In place of an unverified row it returns
 * what the data row implies, or nothing. */
#pragma once

#include "rebuild/index/maintainer.h"
#include "rebuild/table/cluster.h"
#include "rebuild/table/expiry.h"
#include "rebuild/table/visit.h"

struct read_repair {
    struct table *data;
    struct maintainer *maintainer;
    struct expiry expiry;
    int64_t horizon;
};

/* One thread's state. A zeroed one is ready. */
struct repair_room {
    struct maintainer_worker *worker;
    struct visit visit;
    struct buffer data_key;
};

/* Refuses if the sources lack the data table, or the index cannot be reproduced. Close it even then. */
bool read_repair_open(struct read_repair *repair, struct cluster *cluster, const char *index_label,
                      const struct table *index_table, struct error *error);
void read_repair_close(struct read_repair *repair);

/* Replaces the row's cells with ones that last until the room's next use. */
bool read_repair_row(const struct read_repair *repair, struct repair_room *room, struct row *row, struct error *error);
void repair_room_free(struct repair_room *room);
