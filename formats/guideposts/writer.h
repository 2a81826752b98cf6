/* Builds a TABLE.guideposts file in memory. The same calls always give the same bytes. */
#pragma once

#include "formats/guideposts/post.h"

struct guideposts_writer;

/* There is at least one region, and together they cover every key; they are borrowed. `notes` are kept for readers
 * and mean nothing here. */
struct guideposts_writer *guideposts_writer_new(const char *table, struct bytes notes, const struct key_range *regions,
                                                size_t region_count);
/* Starts a family. If it gets no posts, a width above 0 stands for Phoenix's empty marker. */
void guideposts_writer_family(struct guideposts_writer *writer, struct bytes name, uint64_t width);
/* Keys rise strictly within a family, and none is empty. */
void guideposts_writer_add(struct guideposts_writer *writer, const struct guide_post *post);
/* Frees the writer, and hands over the file's bytes. */
struct buffer guideposts_writer_finish(struct guideposts_writer *writer);
