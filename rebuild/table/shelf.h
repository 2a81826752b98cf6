/* Proved tables, written down so that other processes read exactly the same cells without planning again. A table's
 * shelf is a folder:
 *
 *     outline       all that is known of it, but for its files and logs
 *     region-N      one region, with its files
 *     stretches-N   a batch of the WAL stretches that hold its edits
 *     edits-N       one region's edits, sorted, once tasks have gathered them
 *
 * Read back, an outline answers for the whole table but has no rows. A slice is a table of just one of its regions. */
#pragma once

#include "rebuild/sort/sorter.h"
#include "rebuild/table/cluster.h"

/* The catalog's rows and the operator's word, in one new file. */
bool cluster_save(struct cluster *cluster, const char *path, struct error *error);
/* A cluster that knows only those, and the outlines opened later. Borrows the sources, which are in the same order. */
bool cluster_restore(const char *path, const source_list *sources, const struct resources *resources,
                     struct cluster **cluster, struct error *error);

enum shelved_edits { EDITS_NONE, EDITS_CURRENT, EDITS_WITH_HISTORY };

/* What is left to do before slices can be opened. */
struct gathering {
    size_t batches; /* to read */
    size_t regions; /* whose edits to shelve: all or none */
};

/* Fails as table_load_edits would for a table with a fault, unless no edits are asked for. */
bool table_shelve(struct table *table, const char *folder, enum shelved_edits edits, struct gathering *gathering,
                  struct error *error);

/* The cluster owns the outline, and finds it by name from now on. */
bool outline_open(struct cluster *cluster, const char *folder, struct table **outline, struct error *error);
/* Sorts the edits of one batch. The outline owns the sorter. */
bool outline_read_batch(struct table *outline, size_t batch, const struct sorter **edits, struct error *error);
/* Takes over an unfinished sorter with all the batches' edits of one region, and writes the new file `draft`. */
bool outline_sort_edits(const struct table *outline, size_t region, struct sorter *edits, const char *draft,
                        struct error *error);
/* Where that file then belongs. The caller frees the path. */
char *outline_edits_path(const struct table *outline, size_t region);

/* Opens only the files of the chosen families. The slice's edits are loaded. This one is thread-safe. */
bool slice_open(const struct table *outline, size_t region, enum family_choice families, struct table **slice,
                struct error *error);
void slice_close(struct table *slice);
