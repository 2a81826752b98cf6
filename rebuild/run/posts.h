/* The guide posts of a pass's targets, as each will be once its output is loaded. */
#pragma once

#include "rebuild/run/pass.h"

/* The count of one target while it is being written. */
struct target_count {
    struct pass *pass;
    struct target *target;
    struct count_request request;
    struct count_rules rules;
    struct post_tally *tally; /* NULL unless the emitter is to feed it */
    struct table *table;      /* NULL if the existing posts are kept */
};

/* Borrows the pieces in which the target is written. */
void target_count_begin(struct target_count *count, struct pass *pass, size_t lane, const table_pieces *pieces);
/* Takes a row as it is stored and what is written over it, either of which may be NULL or empty. It may drop cells
 * from them. `merged` is room for the two together. */
void target_count_row(const struct target_count *count, size_t piece, struct row *stored, struct row *written,
                      struct row *merged);
/* Leaves the posts in the target. Its files are the pass's from `first_file` on. Posts are only hints, so it fails only
 * for I/O, and otherwise notes why the existing ones are kept. */
bool target_count_finish(struct target_count *count, size_t first_file, struct error *error);
void target_count_free(struct target_count *count);

/* Writes the posts of a pass that stands, and tells each job what became of them. */
bool pass_publish_posts(struct pass *pass, struct arena *arena, struct error *error);
