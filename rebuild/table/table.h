/* A table as one sorted stream of rows: the live regions' HFiles merged with the WAL edits that they lack. */
#pragma once

#include "formats/cell.h"
#include "formats/compression.h"
#include "formats/hbase/descriptor.h"
#include "formats/source/source.h"

enum family_choice { FAMILIES_DATA = 1, FAMILIES_LOCAL_INDEX = 2, FAMILIES_ALL = 3 };

/* Writes that arrived from `since` up to but not including `until`. */
struct time_window {
    int64_t since, until;
};

struct table;
struct table_cursor;

const char *table_name(const struct table *table);
/* NULL where only WALs were given. */
const struct table_descriptor *table_descriptor(const struct table *table);
/* The live regions, which are in key order and leave no hole. */
size_t table_region_count(const struct table *table);
const struct region_info *table_region(const struct table *table, size_t region);
/* The number of the region that holds this row. */
size_t table_region_of(const struct table *table, struct bytes key);

/* Why the table's rows cannot be read, such as a lost WAL segment, or NULL if they can. Its regions may be known even
 * so; if not, there are none. */
const struct error *table_fault(const struct table *table);
/* The time up to which its inputs reach, with no allowance for writes in flight; 0 if only the operator could say. */
int64_t table_complete_until(const struct table *table);
/* The same for one region. */
int64_t table_region_complete_until(const struct table *table, size_t region);
/* Whether a write at this time could be missing without a trace: a few sequence ids are absent there, as they often
 * are in a healthy log. */
bool table_may_lack_write(const struct table *table, int64_t time);
/* The name of the snapshot that it was read from, or NULL. */
const char *table_snapshot(const struct table *table);
/* The stored bytes that a scan reads: files, and unflushed edits. */
uint64_t table_size(const struct table *table, enum family_choice families);
/* The framing of its zstd files, or else of those of any table opened so far. */
enum zstd_framing table_zstd_framing(const struct table *table);
/* Whether all its regions were created after this time, other than by splits and merges. */
bool table_emptied_after(const struct table *table, int64_t time);
/* Whether the surveyed WALs show a region going back to earlier files at or after this time. */
bool table_restored_since(const struct table *table, int64_t time);
/* Whether a region still reads local index rows from the files of one that was split or merged. */
bool table_inherits_local_rows(const struct table *table);
/* Whether the surveyed WALs hold records of the legacy Indexer for it. */
bool table_logs_index_records(const struct table *table);

/* Reads and sorts the edits that the files lack, which cursors need. Does nothing if they are loaded. */
bool table_load_edits(struct table *table, struct error *error);
/* Gives their memory back. No cursor may be open. */
void table_release_edits(struct table *table);

/* Lays an HFile over the table as a bulk load would. The source must outlive the table's cursors, of which none may be
 * open now. */
bool table_overlay(struct table *table, struct source *source, const char *path, struct bytes family,
                   struct error *error);
/* From now on these families hold only what is laid over them. If that is all of them, any fault is forgotten. */
void table_empty(struct table *table, enum family_choice families);
/* Undoes table_overlay, but not table_empty. */
void table_remove_overlays(struct table *table);

/* A part of one region that is worth a task of its own. */
struct table_piece {
    size_t region;
    struct key_range range;
    uint64_t size; /* stored bytes, roughly */
};

typedef VECTOR(struct table_piece) table_pieces;
/* Appends pieces in key order that cover the table, whatever the number of threads. The table owns their keys. */
bool table_cut(struct table *table, enum family_choice families, table_pieces *pieces, struct error *error);

/* One thread's way through a piece, starting at its first row. */
bool table_cursor_open(const struct table *table, const struct table_piece *piece, enum family_choice families,
                       struct table_cursor **cursor, struct error *error);
/* The same for the whole of a region, but without a position until the first seek or find. */
struct table_cursor *table_cursor_for_region(const struct table *table, size_t region, enum family_choice families);
void table_cursor_close(struct table_cursor *cursor);
/* Every stored cell of the next row, markers and old versions too. The caller may drop cells from the row, which is
 * valid until the cursor's next call. */
enum step table_cursor_next(struct table_cursor *cursor, struct row **row, struct error *error);
/* Moves within the piece, in either direction, so that the next row is the first at or after `key`. */
bool table_cursor_seek(struct table_cursor *cursor, struct bytes key, struct error *error);
/* Only this row, or STEP_END if it has no cells. The cursor then needs a seek before its next row. */
enum step table_cursor_find(struct table_cursor *cursor, struct bytes key, struct row **row, struct error *error);
