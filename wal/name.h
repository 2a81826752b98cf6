/* What a segment's file name says: HOST%2CPORT%2CSTARTCODE, perhaps a group, a creation time, perhaps a kind.
 *
 *   h%2C16020%2C1700000000000.1700000000123                  h%2C16020%2C1700000000000.default.1700000000123
 *   h%2C16020%2C1700000000000.regiongroup-0.1700000000123    h%2C16020%2C1700000000000.null0.1700000000123
 *   h%2C16020%2C1700000000000.meta.1700000000123.meta h%2C16020%2C1700000000000-1700000000100-p.1700000000123.syncrep
 */
#pragma once

#include "formats/base/arena.h"

struct wal_name {
    const char *segment; /* the file's name, less any ".zst" or ".gz" */
    const char *server;  /* "host,port,startcode"; NULL if the name does not follow the pattern */
    const char *chain;   /* the decoded name without its creation time; NULL likewise */
    int64_t create_time;
    bool meta;
};

struct wal_name wal_name_parse(const char *path, struct arena *arena);
/* Whether one of the path's folders has this name. */
bool wal_path_is_under(const char *path, const char *folder);
