/* The parts of the model that go on a shelf: whatever cursors, the reading of edits and the judging of rows look at.
 * What only the proofs use stays behind. */
#pragma once

#include "formats/base/ferry.h"
#include "rebuild/table/model.h"

void ferry_descriptor(struct ferry *ferry, struct table_descriptor *descriptor);
void ferry_row(struct ferry *ferry, struct row *row);
void ferry_stretch(struct ferry *ferry, const struct cluster *cluster, struct log_span *stretch);
/* With its files and overlays, which come back unopened. */
void ferry_region(struct ferry *ferry, const struct cluster *cluster, struct region *region);
/* When writing, `parents` stands in for the table's stored part. */
void ferry_outline(struct ferry *ferry, struct table *table, struct stored_table *parents);
