/* A source is a read-only tree of files: a folder, one file, an archive or a WebHDFS address, perhaps with replicas.
 * Paths are relative to its top, separated by '/'; the top is "". Every function here is thread-safe. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/buffer.h"
#include "formats/base/error.h"
#include "formats/base/parallel.h"
#include "formats/base/vector.h"

struct source;
struct source_file;

enum { SOURCE_DEFAULT_TIMEOUT = 30000, SOURCE_DEFAULT_ATTEMPTS = 4 };

enum { SOURCE_MOST_BEGUN = 64 << 10 };

/* Standard input or a pipe, of which the caller has read the start and keeps the descriptor open. */
struct begun_pipe {
    const char *address; /* NULL if there is none */
    int descriptor;
    struct bytes start; /* at most SOURCE_MOST_BEGUN */
};

/* A zeroed one, with `resources` set, has the defaults. */
struct source_options {
    const struct resources *resources;
    int64_t timeout;     /* milliseconds that a request may go without progress */
    unsigned attempts;   /* per request and copy */
    int64_t hedge_after; /* milliseconds; 0 follows the measured speed */
    struct begun_pipe begun;
    /* For WebHDFS: */
    uint64_t bandwidth;  /* bytes a second, for all sources together */
    const char *user;    /* for simple authentication */
    const char *token;   /* a delegation token */
    const char *ca_file; /* certificates to trust instead of the system's */
};

struct source_entry {
    const char *name;
    bool is_folder;
    uint64_t size; /* as stored: less than the content of a compressed or growing file */
};

typedef VECTOR(struct source_entry) source_listing;
typedef VECTOR(struct source *) source_list;

/* One plain file opens as a tree that holds only it, and "-" is standard input. NAME.zst and NAME.gz appear as NAME,
 * and a file that HBase retires meanwhile is followed to its new place. The options must outlive the source. */
bool source_open(const char *address, const struct source_options *options, struct source **source,
                 struct error *error);
/* One tree that has several copies, the primary first. */
bool source_open_copies(const char *const *addresses, size_t count, const struct source_options *options,
                        struct source **opened, struct error *error);
void source_close(struct source *source);
/* The address, less any secret. */
const char *source_name(const struct source *source);
/* Whether the address named one plain file. */
bool source_is_single_file(const struct source *source);
/* How many requests are worth making at once. */
unsigned source_concurrency(const struct source *source);
/* Source and path, as source_file_name would give them. The caller frees it. */
char *source_path_name(const struct source *source, const char *path);
/* Whether this can be one part of a path: not empty, "." or "..", and without a slash or a zero byte. */
bool source_name_is_plain(struct bytes name);

/* Replaces the listing with the folder's entries, sorted by name, whose names are put in the arena. A folder that does
 * not exist is empty. */
bool source_list_folder(struct source *source, const char *path, struct arena *arena, source_listing *listing,
                        struct error *error);
/* Replaces the buffer's content with the whole of a small file; one above `limit` bytes is damage. */
bool source_read_whole(struct source *source, const char *path, size_t limit, struct buffer *content,
                       struct error *error);

/* Any number of files may be open at once: descriptors are a bounded cache behind them. */
bool source_file_open(struct source *source, const char *path, struct source_file **file, struct error *error);
/* The same, but sets NULL if there is no such file. */
bool source_file_find(struct source *source, const char *path, struct source_file **file, struct error *error);
void source_file_close(struct source_file *file);
/* Source and path, for messages. */
const char *source_file_name(const struct source_file *file);
/* Whether each read costs a round trip, so that few large ones are best. */
bool source_file_is_remote(const struct source_file *file);
/* Fixed when the file is opened. */
uint64_t source_file_size(const struct source_file *file);
/* Reads all `size` bytes or fails. */
bool source_file_read(struct source_file *file, uint64_t offset, void *to, size_t size, struct error *error);

/* Judges bytes just read, and describes the damage if they are bad. */
typedef bool source_check(void *context, struct bytes bytes, struct error *error);
/* As source_file_read, but bytes that fail the check are fetched again from each other copy, until some pass. */
bool source_file_read_checked(struct source_file *file, uint64_t offset, void *to, size_t size, source_check *check,
                              void *context, struct error *error);

/* How many bytes have come over the network for this source and its replicas, headers aside. */
uint64_t source_fetched_bytes(const struct source *source);

/* What one copy of a tree has supplied so far. */
struct copy_report {
    const char *name;
    bool is_authority; /* it said which files exist; not the primary only if that could not be opened */
    uint64_t requests, answers, failures, bytes;
    struct {
        const char **items;
        size_t count;
    } files; /* sorted paths of those that it supplied bytes of, unless it is the authority */
};

/* False if the source has no replicas, or no copy of this number. The report lives in the arena and the source. */
bool source_report_copy(const struct source *source, size_t number, struct arena *arena, struct copy_report *report);

enum { SOURCE_HEAD_SIZE = 8 };
enum source_content { CONTENT_OTHER, CONTENT_WAL, CONTENT_HFILE };
/* Judges a file by its first SOURCE_HEAD_SIZE bytes, or by all if it has fewer. */
enum source_content source_recognise(struct bytes head);
/* Reads those bytes into `room`. */
bool source_file_head(struct source_file *file, uint8_t room[SOURCE_HEAD_SIZE], struct bytes *head,
                      struct error *error);
