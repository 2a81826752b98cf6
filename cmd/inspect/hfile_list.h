/* The HFiles of the sources that --table and --region select. */
#pragma once

#include "formats/hbase/layout.h"

struct listed_hfile {
    struct location location;
    const char *name;  /* for messages */
    const char *table; /* NULL if neither its path nor the options say */
};

typedef VECTOR(struct listed_hfile) hfile_list;

/* Sources without any HFile are a usage error. Strings are put in the arena. */
bool list_hfiles(struct layout *layout, struct arena *arena, hfile_list *files, struct error *error);
