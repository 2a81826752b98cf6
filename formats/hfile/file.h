/* What cursors and checks need from an open HFile. */
#pragma once

#include "formats/hfile/reader.h"
#include "formats/hfile/tail.h"

struct source_file *hfile_source_file(const struct hfile *file);
/* Unlike the tail's, its family lasts as long as the file. */
const struct cell_format *hfile_cell_format(const struct hfile *file);

/* The tail lasts until the matching release, and is read again if it had been dropped to save memory. */
bool hfile_acquire_tail(struct hfile *file, const struct hfile_tail **tail, struct error *error);
void hfile_release_tail(struct hfile *file);
/* The file must have cells. */
void hfile_start_walk(const struct hfile *file, const struct hfile_tail *tail, struct index_walk *walk);
