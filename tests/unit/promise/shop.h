/* One table and its index on the simulator, maintained as Phoenix's legacy write path does it:
 *
 *     CREATE TABLE S.T (ID VARCHAR PRIMARY KEY, K VARCHAR, V VARCHAR, B.W VARCHAR)
 *     CREATE INDEX I ON S.T (K) INCLUDE (V, B.W) */
#pragma once

#include "tests/unit/promise/simulator.h"

#define DATA_TABLE "S.T"
#define INDEX_TABLE "S.I"
#define CATALOG_TABLE "SYSTEM.CATALOG"

struct shop {
    struct sim sim;
    bool maintained;
    bool backdates, bulk_loads; /* while it is not */
    bool index_compacts;
    int64_t failure;
};

void shop_open(struct shop *shop, const char *root, uint64_t seed);
/* 'x' records a failure now; another state resumes maintenance. */
void shop_set_state(struct shop *shop, char state);
/* A random upsert or delete. */
void shop_write(struct shop *shop);
/* Something random that HBase does by itself. */
void shop_housekeep(struct shop *shop);

/* As index_text: what the data calls for now, and what the index shows with these cells loaded. */
const char *shop_wanted_index(const struct shop *shop);
const char *shop_index_with(const struct shop *shop, const cell_list *loaded);
