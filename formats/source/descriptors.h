/* A process-wide cache of read-only file descriptors, so that any number of files can count as open. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

struct cached_descriptor {
    char *path;
    _Atomic int users; /* negative while closed */
    int number;
    size_t slot;
};

/* Takes the path, which must come from malloc. */
void descriptor_init(struct cached_descriptor *descriptor, char *path);
/* Opens the file if need be, and keeps `number` valid until descriptor_unpin. Takes no lock if the file is still open.
 * On failure, errno says why. */
bool descriptor_pin(struct cached_descriptor *descriptor);
void descriptor_unpin(struct cached_descriptor *descriptor);
void descriptor_release(struct cached_descriptor *descriptor);
