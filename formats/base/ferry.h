/* Carries structures between processes of one build of this program. One function describes a structure for both
 * directions, so that writing and reading cannot drift apart:
 *
 *     static void ferry_pair(struct ferry *ferry, struct pair *pair) {
 *         ferry_text(ferry, &pair->name);
 *         ferry_value(ferry, &pair->size);
 *     }
 *
 * Sealed, the content stands between a header with the format's version and a checksum. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/buffer.h"
#include "formats/base/error.h"
#include "formats/base/scanner.h"
#include "formats/base/vector.h"

enum { FERRY_VERSION = 2 };

/* A zeroed one writes. */
struct ferry {
    struct buffer written;
    struct scanner unread;
    struct arena *arena; /* when reading: it holds what is read */
    const char *name;    /* when reading: for messages */
};

static inline bool ferry_reads(const struct ferry *ferry) {
    return ferry->arena != nullptr;
}

void ferry_raw(struct ferry *ferry, void *data, size_t size);
/* For anything without pointers or padding. */
#define ferry_value(ferry, address) ferry_raw(ferry, address, sizeof *(address))
void ferry_bytes(struct ferry *ferry, struct bytes *bytes);
/* The text may be NULL. */
void ferry_text(struct ferry *ferry, const char **text);
/* Returns the number of the items that follow, each of at least a byte. */
size_t ferry_count(struct ferry *ferry, size_t count);

void *ferry_items(struct ferry *ferry, void *items, size_t *count, size_t *capacity, size_t item_size);
/* Both carry only the number of items, and when reading make as many zeroed ones: in a vector that the caller frees,
 * or in an array of `items` and `count` in the arena. */
#define ferry_vector(ferry, vector)                                                                                    \
    ((vector)->items =                                                                                                 \
         ferry_items(ferry, (vector)->items, &(vector)->count, &(vector)->capacity, sizeof *(vector)->items))
#define ferry_array(ferry, array)                                                                                      \
    ((array)->items = ferry_items(ferry, (array)->items, &(array)->count, nullptr, sizeof *(array)->items))

/* Hands over what was written, sealed. */
struct buffer ferry_seal(struct ferry *ferry);
/* Writes that to a new file. */
bool ferry_save(struct ferry *ferry, const char *path, struct error *error);

/* Both begin reading, and borrow the name or path. As only this program writes them, any fault is STATUS_IO. */
bool ferry_unseal(struct ferry *ferry, struct bytes sealed, const char *name, struct arena *arena, struct error *error);
bool ferry_load(struct ferry *ferry, const char *path, struct arena *arena, struct error *error);
/* Fails unless exactly what was written has been read. */
bool ferry_end(const struct ferry *ferry, struct error *error);
