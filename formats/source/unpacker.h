/* One pass over an archive or a compressed file, through libarchive. Private to this folder. It creates no files, so no
 * entry's name can lead anywhere. */
#pragma once

#include "formats/source/spool.h"

/* Content may expand to this many bytes, and this many more for each packed byte. */
enum { UNPACK_ALLOWANCE = 256 << 20, UNPACK_RATIO = 1000 };

struct unpacker;

struct packed_input {
    const char *name;
    struct source_file *file; /* or NULL, for the pipe */
    int pipe;
    struct bytes start; /* what has been read from the pipe already */
    bool is_one_file;   /* it is not to be taken for an archive, only decompressed */
};

enum packed_kind { PACKED_FILE, PACKED_FOLDER, PACKED_HARD_LINK, PACKED_OTHER };

/* Valid until the next one. */
struct packed_entry {
    enum packed_kind kind;
    const char *path;   /* NULL if the input is no archive, and this is its whole content */
    const char *target; /* of a hard link */
    bool is_compressed; /* whether the input as a whole is */
    int64_t size;       /* as declared, or -1 */
    struct bytes head;  /* the first SOURCE_HEAD_SIZE bytes, or all if there are fewer */
};

/* Borrows what the input points to. Close the unpacker even after a failure. */
bool unpacker_open(struct packed_input input, struct unpacker **opened, struct error *error);
void unpacker_close(struct unpacker *unpacker);
enum step unpacker_next(struct unpacker *unpacker, struct packed_entry *entry, struct error *error);
/* One of these two follows each entry. Skipping sets the entry's true size. */
bool unpacker_keep(struct unpacker *unpacker, struct spool *spool, struct spooled *content, struct error *error);
bool unpacker_skip(struct unpacker *unpacker, uint64_t *size, struct error *error);

/* ".zst", ".gz" and so on, ending with NULL. */
extern const char *const packed_suffixes[];
/* The length of a name without such a suffix. */
size_t unpacked_name_length(const char *name);
