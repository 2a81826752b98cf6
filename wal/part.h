/* One segment's share of a survey: its copies, its stretches, and the seams between them. Private to wal/.
 *
 * Nothing in a plain segment marks where an entry starts, so each stretch but the first starts from a guess. A guess
 * is confirmed when the stretch before it ends exactly there. The oldest stretch skimmed so far has none before it: it
 * only serves to confirm the next, and counts from the following step on. */
#pragma once

#include "wal/archive/record.h"

struct wal_part {
    struct wal_segment *segment;
    wal_copies copies;
    struct source_file *file; /* the longest copy, from wal_part_open until all of it is confirmed */
    bool divisible;
    wal_stretches stretches; /* newest first */
    size_t skimmed;          /* how many of them have been given to a thread */
    size_t confirmed;        /* how many of them count */
};

/* Chooses among the copies. A fault may be left in the segment if the survey is thorough. */
bool wal_part_open(struct wal_part *part, const struct wal_survey *survey, struct arena *arena, struct error *error);
/* Adds the next older stretch, and returns its size. */
uint64_t wal_part_cut(struct wal_part *part, uint64_t stretch_size);
/* Checks the seams, skims again where a guess was wrong, and brings the segment's description up to date. */
bool wal_part_confirm(struct wal_part *part, const struct wal_survey *survey, struct arena *arena, struct error *error);
/* Whether the survey goes on past this failure, as a thorough one does past damage. It is then noted in the segment. */
bool wal_part_tolerate(struct wal_part *part, const struct wal_survey *survey, struct arena *arena,
                       const struct error *error);
void wal_part_free(struct wal_part *part);

static inline bool wal_part_is_cut_up(const struct wal_part *part) {
    return part->stretches.count && !vector_last(&part->stretches)->from;
}
