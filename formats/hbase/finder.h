/* Finds an HFile by table, region, family and name, wherever it has moved. Private to this folder, and thread-safe. */
#pragma once

#include "formats/hbase/inventory.h"

#include <pthread.h>

struct finder {
    const struct inventory *inventory;
    pthread_mutex_t lock;
    struct arena arena;
    struct known_folder *folders; /* each is listed once */
};

struct file_address {
    const char *table, *region, *family, *name;
};

void finder_init(struct finder *finder, const struct inventory *inventory);
void finder_free(struct finder *finder);
/* Sets the longest copy, whose path the finder owns; its source is NULL if there is none. */
bool finder_find(struct finder *finder, struct file_address address, struct location *location, uint64_t *size,
                 struct error *error);
