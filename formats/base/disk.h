/* All writing to local disks, and the only place that syncs. */
#pragma once

#include "formats/base/bytes.h"
#include "formats/base/error.h"

/* A new file, written from start to end. Writes are not buffered. */
struct disk_file {
    char *path;
    int descriptor;
    uint64_t size;
    uint32_t checksum; /* once closed, what cksum(1) prints */
};

/* Creates the file, which must not exist, and any missing folders above it. After success, call disk_file_release. */
bool disk_file_create(struct disk_file *file, const char *path, struct error *error);
bool disk_file_write(struct disk_file *file, struct bytes bytes, struct error *error);
/* The content is on its way to the disk, and is durable after disk_sync_tree. */
bool disk_file_close(struct disk_file *file, struct error *error);
void disk_file_release(struct disk_file *file);

/* Creates, writes and closes. */
bool disk_write_whole(const char *path, struct bytes bytes, struct error *error);
bool disk_make_folders(const char *path, struct error *error);
/* Makes a file, or a folder and all in it, durable. */
bool disk_sync_tree(const char *path, struct error *error);
/* Renames with renameat2's flags, and makes the new name durable. */
bool disk_rename(const char *from, const char *to, unsigned flags, struct error *error);
/* Never follows links. A missing path is no failure. */
bool disk_remove_tree(const char *path, struct error *error);

/* Opens a file without a name that only this user can read, and that vanishes with the process. */
bool disk_scratch_open(const char *folder, int *descriptor, struct error *error);
/* Both transfer every byte or fail. `name` is for messages. */
bool disk_write_at(int descriptor, const char *name, uint64_t offset, struct bytes bytes, struct error *error);
bool disk_read_at(int descriptor, const char *name, uint64_t offset, void *to, size_t size, struct error *error);

/* For a process about to end. Once it returns, no other thread is creating a file or folder, and any that would waits
 * for that end. */
void disk_stop_creating(void);
