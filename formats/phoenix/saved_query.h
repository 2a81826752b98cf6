/* The saved result of SAVED_QUERY_SQL, as sqlline prints it or a spreadsheet saves it. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/error.h"
#include "formats/base/vector.h"

#define SAVED_QUERY_SQL                                                                                                \
    "select TABLE_NAME, DATA_TABLE_NAME, INDEX_TYPE, INDEX_STATE, INDEX_DISABLE_TIMESTAMP from SYSTEM.CATALOG where "  \
    "INDEX_TYPE is not null"

enum { SAVED_QUERY_MAX_SIZE = 64 << 20 };

/* PTable.IndexType */
enum saved_index_type { SAVED_GLOBAL = 1, SAVED_LOCAL, SAVED_UNCOVERED };

struct saved_index {
    const char *name, *data_table;
    const char *schema, *tenant; /* "" unless the query also selected TABLE_SCHEM and TENANT_ID */
    enum saved_index_type type;
    char state;
    int64_t disable_timestamp;
};

/* A zeroed one is empty. */
struct saved_query {
    VECTOR(struct saved_index) indexes; /* in the file's order */
    struct arena arena;
};

/* Do a file's first bytes look like text, rather than a WAL, an HFile or an archive? */
bool saved_query_recognise(struct bytes head);
/* Banners, prompts, titles and the row count are passed over; a row that cannot be read exactly is damage. `name` is
 * for messages. Free the query even after a failure. */
bool saved_query_parse(const char *name, struct bytes content, struct saved_query *query, struct error *error);
void saved_query_free(struct saved_query *query);
