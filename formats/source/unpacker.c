#include "formats/source/unpacker.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

enum { BLOCK_SIZE = 256 << 10, GZIP_WINDOW_BITS = 16 + MAX_WBITS };
static_assert((size_t)SOURCE_MOST_BEGUN <= BLOCK_SIZE, "a pipe's start must fit into the first block");

struct unpacker {
    struct packed_input input;
    struct archive *archive;
    locale_t utf8;
    uint64_t position; /* in the input */
    uint64_t expanded;
    int64_t entry_end;  /* in the decompressed input */
    struct error fault; /* of a callback, which knows more than libarchive will */

    /* libarchive's own gzip filter ignores the checksum, and WALs have no other. */
    bool is_gzip, within_member;
    z_stream gzip;

    struct packed_entry entry;
    uint64_t entry_read;
    bool is_sparse, is_exhausted; /* the entry; libarchive has given all that it has of it */
    size_t waiting;               /* bytes at the start of `packed` that libarchive has yet to see */
    uint8_t head[SOURCE_HEAD_SIZE];
    uint8_t *packed, *inflated, *content; /* a block each */
};

const char *const packed_suffixes[] = {".zst", ".gz", ".xz", ".bz2", ".lz4", nullptr};

size_t unpacked_name_length(const char *name) {
    const char *dot = strrchr(name, '.');
    for (const char *const *suffix = packed_suffixes; dot && dot > name && *suffix; suffix++)
        if (!strcmp(dot, *suffix))
            return (size_t)(dot - name);
    return strlen(name);
}

/* Fills the block unless the input ends. */
static bool read_input(struct unpacker *unpacker, size_t *size) {
    struct packed_input *input = &unpacker->input;
    *size = unpacker->waiting;
    unpacker->waiting = 0;
    if (*size)
        return true;
    if (input->file) {
        uint64_t end = source_file_size(input->file);
        *size = MIN(end - unpacker->position, BLOCK_SIZE);
        if (!source_file_read(input->file, unpacker->position, unpacker->packed, *size, &unpacker->fault))
            return false;
    }
    if (!input->file && !unpacker->position) {
        bytes_copy(unpacker->packed, input->start);
        *size = input->start.size;
    }
    for (ssize_t count = 1; !input->file && count && *size < BLOCK_SIZE; *size += (size_t)count) {
        count = TEMP_FAILURE_RETRY(read(input->pipe, unpacker->packed + *size, BLOCK_SIZE - *size));
        if (count < 0)
            return fail(&unpacker->fault, STATUS_IO, "%s: cannot read: %m", input->name);
    }
    unpacker->position += *size;
    return true;
}

static bool fail_at_position(const struct unpacker *unpacker, const char *problem, struct error *error) {
    return fail(error, STATUS_DAMAGED, "%s: cannot unpack what lies before offset %" PRIu64 ": %s",
                unpacker->input.name, unpacker->position, problem ? problem : "damaged data");
}

static bool inflate_input(struct unpacker *unpacker, size_t *size) {
    z_stream *gzip = &unpacker->gzip;
    gzip->next_out = unpacker->inflated;
    gzip->avail_out = BLOCK_SIZE;
    while (gzip->avail_out) {
        if (!gzip->avail_in) {
            if (!read_input(unpacker, size))
                return false;
            gzip->next_in = unpacker->packed;
            gzip->avail_in = (uInt)*size;
            if (!*size && !unpacker->within_member)
                break;
        }
        /* tar pads what it writes to a pipe or a tape with zeros. */
        if (!unpacker->within_member && !*gzip->next_in) {
            gzip->next_in++;
            gzip->avail_in--;
            continue;
        }
        int result = inflate(gzip, Z_NO_FLUSH);
        if (result == Z_MEM_ERROR)
            memory_exhausted();
        unpacker->within_member = result == Z_OK;
        if (result != Z_OK && (result != Z_STREAM_END || inflateReset(gzip) != Z_OK))
            return fail_at_position(unpacker, result == Z_BUF_ERROR ? "it is cut short" : gzip->msg, &unpacker->fault);
    }
    *size = BLOCK_SIZE - gzip->avail_out;
    return true;
}

static bool check_expansion(const struct unpacker *unpacker, uint64_t expanded, struct error *error) {
    uint64_t packed = unpacker->input.file ? source_file_size(unpacker->input.file) : unpacker->position;
    return expanded <= UNPACK_ALLOWANCE + packed * UNPACK_RATIO ||
           fail(error, STATUS_DAMAGED, "%s: expands past the limit of %d MiB plus %d times its size; unpack it first",
                unpacker->input.name, UNPACK_ALLOWANCE >> 20, UNPACK_RATIO);
}

static la_ssize_t supply(struct archive *archive, void *context, const void **block) {
    struct unpacker *unpacker = context;
    size_t size = 0;
    *block = unpacker->is_gzip ? unpacker->inflated : unpacker->packed;
    /* Headers and padding expand too. */
    if (!check_expansion(unpacker, (uint64_t)MAX(archive_filter_bytes(archive, 0), 0), &unpacker->fault))
        return ARCHIVE_FATAL;
    return (unpacker->is_gzip ? inflate_input : read_input)(unpacker, &size) ? (la_ssize_t)size : ARCHIVE_FATAL;
}

static la_int64_t seek(struct archive *, void *context, la_int64_t offset, int whence) {
    struct unpacker *unpacker = context;
    uint64_t end = source_file_size(unpacker->input.file);
    uint64_t from = whence == SEEK_SET ? 0 : whence == SEEK_END ? end : unpacker->position;
    if (from + (uint64_t)offset > end)
        return ARCHIVE_FATAL;
    unpacker->position = from + (uint64_t)offset;
    return (la_int64_t)unpacker->position;
}

static bool fail_unpacking(const struct unpacker *unpacker, struct error *error) {
    if (unpacker->fault.status) {
        *error = unpacker->fault;
        return false;
    }
    if (archive_errno(unpacker->archive) == ENOMEM)
        memory_exhausted();
    return fail_at_position(unpacker, archive_error_string(unpacker->archive), error);
}

/* Not "all": some filters run other programs, and the mtree format reads the files that it names. */
static void choose_formats(struct archive *archive, bool is_one_file) {
    static int (*const always[])(struct archive *) = {
        archive_read_support_filter_zstd, archive_read_support_filter_xz,       archive_read_support_filter_bzip2,
        archive_read_support_filter_lz4,  archive_read_support_filter_compress, archive_read_support_filter_lzip,
        archive_read_support_format_raw,  archive_read_support_format_empty};
    static int (*const containers[])(struct archive *) = {
        archive_read_support_format_tar,    archive_read_support_format_zip, archive_read_support_format_cpio,
        archive_read_support_format_7zip,   archive_read_support_format_rar, archive_read_support_format_rar5,
        archive_read_support_format_iso9660};
    for (size_t i = 0; i < COUNT_OF(always); i++)
        (void)always[i](archive);
    for (size_t i = 0; !is_one_file && i < COUNT_OF(containers); i++)
        (void)containers[i](archive);
    /* Reading past a tar file's end marker also reaches the compressor's checksum. */
    if (!is_one_file)
        (void)archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
}

bool unpacker_open(struct packed_input input, struct unpacker **opened, struct error *error) {
    struct unpacker *unpacker = *opened = memory_new(struct unpacker);
    unpacker->input = input;
    unpacker->entry_end = -1;
    unpacker->packed = memory_resize(nullptr, 3, BLOCK_SIZE);
    unpacker->inflated = unpacker->packed + BLOCK_SIZE;
    unpacker->content = unpacker->inflated + BLOCK_SIZE;
    unpacker->archive = memory_checked(archive_read_new());
    size_t size = 0;
    if (!read_input(unpacker, &size))
        return fail_unpacking(unpacker, error);
    unpacker->waiting = size;
    unpacker->is_gzip = bytes_start_with((struct bytes){unpacker->packed, size}, BYTES("\x1f\x8b\x08"));
    if (unpacker->is_gzip && inflateInit2(&unpacker->gzip, GZIP_WINDOW_BITS) != Z_OK)
        memory_exhausted();
    choose_formats(unpacker->archive, input.is_one_file);
    if (input.file && !unpacker->is_gzip)
        (void)archive_read_set_seek_callback(unpacker->archive, seek);
    return archive_read_open(unpacker->archive, unpacker, nullptr, supply, nullptr) == ARCHIVE_OK ||
           fail_unpacking(unpacker, error);
}

void unpacker_close(struct unpacker *unpacker) {
    archive_read_free(unpacker->archive);
    if (unpacker->is_gzip)
        inflateEnd(&unpacker->gzip);
    if (unpacker->utf8)
        freelocale(unpacker->utf8);
    free(unpacker->packed);
    free(unpacker);
}

/* Fills the room unless the entry ends. */
static bool read_content(struct unpacker *unpacker, uint8_t *to, size_t room, size_t *size, struct error *error) {
    *size = 0;
    while (!unpacker->is_exhausted && *size < room) {
        la_ssize_t count = archive_read_data(unpacker->archive, to + *size, room - *size);
        if (count < 0)
            return fail_unpacking(unpacker, error);
        unpacker->is_exhausted = !count;
        *size += (size_t)count;
    }
    /* libarchive drops the hole that a sparse file ends in. */
    if (unpacker->is_sparse && unpacker->entry_read + *size < (uint64_t)unpacker->entry.size) {
        size_t filled = MIN(room, (uint64_t)unpacker->entry.size - unpacker->entry_read);
        memset(to + *size, 0, filled - *size);
        *size = filled;
    }
    unpacker->entry_read += *size;
    unpacker->expanded += *size;
    return check_expansion(unpacker, unpacker->expanded, error);
}

static bool has_format(const struct unpacker *unpacker, int format) {
    return (archive_format(unpacker->archive) & ARCHIVE_FORMAT_BASE_MASK) == format;
}

/* libarchive gives up on names that the thread's locale cannot spell. */
static int read_header(struct unpacker *unpacker, struct archive_entry **header, struct packed_entry *entry) {
    if (!unpacker->utf8 && !unpacker->input.is_one_file)
        unpacker->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    locale_t usual = uselocale(unpacker->utf8);
    int result = archive_read_next_header(unpacker->archive, header);
    if (result == ARCHIVE_WARN || result == ARCHIVE_OK) {
        entry->path = archive_entry_pathname(*header);
        entry->target = archive_entry_hardlink(*header);
        result = entry->path ? ARCHIVE_OK : ARCHIVE_FAILED;
    }
    uselocale(usual);
    return result;
}

static enum step finish(struct unpacker *unpacker, struct error *error) {
    if (unpacker->fault.status)
        (void)fail_unpacking(unpacker, error);
    else if (has_format(unpacker, ARCHIVE_FORMAT_TAR) &&
             archive_filter_bytes(unpacker->archive, 0) == unpacker->entry_end)
        (void)fail_at_position(unpacker, "it has no end marker, so it is cut short", error);
    else
        return STEP_END;
    return STEP_FAILED;
}

enum step unpacker_next(struct unpacker *unpacker, struct packed_entry *entry, struct error *error) {
    *entry = (struct packed_entry){.kind = PACKED_FILE, .head.data = unpacker->head};
    entry->is_compressed = unpacker->is_gzip || archive_filter_count(unpacker->archive) > 1;
    bool is_first = unpacker->entry_end < 0;
    if (!is_first && has_format(unpacker, ARCHIVE_FORMAT_EMPTY))
        return STEP_END;
    struct archive_entry *header = nullptr;
    int result = read_header(unpacker, &header, entry);
    if (result == ARCHIVE_EOF && is_first && has_format(unpacker, ARCHIVE_FORMAT_EMPTY) && !unpacker->fault.status) {
        unpacker->entry = *entry;
        return STEP_ITEM;
    }
    if (result == ARCHIVE_EOF)
        return finish(unpacker, error);
    if (result != ARCHIVE_OK) {
        (void)fail_unpacking(unpacker, error);
        return STEP_FAILED;
    }
    if (has_format(unpacker, ARCHIVE_FORMAT_RAW))
        entry->path = nullptr;
    entry->size = archive_entry_size_is_set(header) ? archive_entry_size(header) : -1;
    if (entry->target && entry->size <= 0)
        entry->kind = PACKED_HARD_LINK;
    else if (archive_entry_filetype(header) != AE_IFREG)
        entry->kind = archive_entry_filetype(header) == AE_IFDIR ? PACKED_FOLDER : PACKED_OTHER;
    unpacker->entry = *entry;
    unpacker->entry_read = 0;
    unpacker->is_exhausted = false;
    unpacker->is_sparse = entry->size > 0 && archive_entry_sparse_count(header);
    if (entry->kind == PACKED_FILE &&
        !read_content(unpacker, unpacker->head, sizeof unpacker->head, &entry->head.size, error))
        return STEP_FAILED;
    unpacker->entry = *entry;
    return STEP_ITEM;
}

static bool end_entry(struct unpacker *unpacker, struct error *error) {
    if (!has_format(unpacker, ARCHIVE_FORMAT_EMPTY) && archive_read_data_skip(unpacker->archive) != ARCHIVE_OK)
        return fail_unpacking(unpacker, error);
    unpacker->entry_end = archive_filter_bytes(unpacker->archive, 0);
    return true;
}

/* Reads the rest of the entry, into `content` unless that is NULL. */
static bool drain(struct unpacker *unpacker, struct spool *spool, struct spooled *content, uint64_t *total,
                  struct error *error) {
    size_t size = unpacker->entry.head.size;
    memcpy(unpacker->content, unpacker->head, size);
    *total = 0;
    for (bool more = size == SOURCE_HEAD_SIZE; size || more; size = 0) {
        size_t count = 0;
        if (more && !read_content(unpacker, unpacker->content + size, BLOCK_SIZE - size, &count, error))
            return false;
        size += count;
        more = size == BLOCK_SIZE;
        *total += size;
        if (content && size && !spool_append(spool, content, (struct bytes){unpacker->content, size}, error))
            return false;
    }
    if (unpacker->entry.kind == PACKED_FILE && unpacker->entry.size > 0 && *total != (uint64_t)unpacker->entry.size)
        return fail_at_position(unpacker, "an entry is not of its declared size", error);
    return end_entry(unpacker, error);
}

bool unpacker_keep(struct unpacker *unpacker, struct spool *spool, struct spooled *content, struct error *error) {
    return drain(unpacker, spool, content, &(uint64_t){}, error);
}

bool unpacker_skip(struct unpacker *unpacker, uint64_t *size, struct error *error) {
    if (unpacker->entry.size < 0 || unpacker->entry.is_compressed || !unpacker->input.file)
        return drain(unpacker, nullptr, nullptr, size, error);
    *size = (uint64_t)unpacker->entry.size;
    return end_entry(unpacker, error);
}
