/* From the protobuf messages of stored.proto to our own structs. Private to this folder; errors name no file. */
#pragma once

#include "formats/hbase/descriptor.h"
#include "formats/hbase/stored.pb-c.h"
#include "formats/protobuf.h"

/* Both results borrow from the message. */
bool descriptor_from_message(const Stored__Table *message, struct arena *arena, struct table_descriptor *table,
                             struct error *error);
bool region_info_from_message(const Stored__Region *message, struct arena *arena, struct region_info *info,
                              struct error *error);

/* The content of a .tableinfo file, and of a .regioninfo file. */
bool descriptor_from_file(struct bytes content, struct arena *arena, struct table_descriptor *table,
                          struct error *error);
bool region_info_from_file(struct bytes content, struct arena *arena, struct region_info *info, struct error *error);

#define MOB_REGION_START BYTES(".mob")
/* The pseudo-region that a table's MOB files are filed under. */
const char *mob_region_name(const char *table, struct arena *arena);
