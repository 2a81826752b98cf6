/* Small conveniences for walking a source. Private to this folder; new paths and names are put in the arena. */
#pragma once

#include "formats/hbase/layout.h"

#define DIGITS "0123456789"
#define HEX_DIGITS "0123456789abcdef"

/* A sorted listing that lives in an arena. */
struct folder {
    struct location location;
    const struct source_entry *items;
    size_t count;
};

struct location location_child(struct location parent, const char *name, struct arena *arena);
const char *location_name(struct location location, struct arena *arena);
bool location_list_folder(struct location location, struct arena *arena, struct folder *folder, struct error *error);
bool location_read(struct location location, size_t limit, struct arena *arena, struct bytes *content,
                   struct error *error);
/* Puts the location's name before the message, and returns false. */
bool location_blame(struct location location, struct error *error);
#define fail_at(location, error, status, ...)                                                                          \
    (error_set(error, status, __VA_ARGS__), location_blame(location, error), false)

/* NULL if absent. */
const struct source_entry *folder_find(const struct folder *folder, const char *name);
/* Lists a subfolder, without asking the source if the parent shows that there is none. */
bool folder_enter(const struct folder *parent, const char *name, struct arena *arena, struct folder *child,
                  struct error *error);

/* Whether the text is not empty and consists of these characters. */
bool text_consists_of(const char *text, const char *characters);
