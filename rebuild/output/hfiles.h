/* The loadable files of an output folder: hfiles/TABLE/FAMILY/HEXNAME. */
#pragma once

#include "formats/cell.h"
#include "rebuild/table/cluster.h"

struct output_file {
    char *path; /* relative to the folder */
    uint64_t size, cells;
    uint32_t checksum; /* as cksum(1) prints it */
};

/* Owns the paths. */
typedef VECTOR(struct output_file) output_files;
void output_files_free(output_files *files);
/* Whether a relative path is that of one of this table's HFiles; if so, of which family. */
bool output_path_is_of_table(const char *path, const char *table, struct bytes *family);

/* One HBase table's part of the output, with the file settings that its families ask for. */
struct table_output;
/* The files for one key range within one region: one per family that gets a cell. */
struct piece_output;

/* Refuses a family that cannot be written, such as an encrypted one. `table` may be NULL. */
bool output_check_family(const char *name, const struct table *table, struct bytes family, struct error *error);

/* `table` is NULL where the sources lack it, which gives Phoenix's defaults. */
struct table_output *table_output_new(const char *folder, const char *name, const struct table *table);
void table_output_free(struct table_output *output);

/* Pieces of one table may be written on different threads. `number` is unique in the table, and names the files. */
struct piece_output *piece_output_new(const struct table_output *output, size_t number);
/* Rows come in order, and so do their cells. */
bool piece_output_add(struct piece_output *piece, const struct row *row, struct error *error);
/* Appends what was written to `files`. */
bool piece_output_finish(struct piece_output *piece, output_files *files, struct error *error);
void piece_output_free(struct piece_output *piece);
