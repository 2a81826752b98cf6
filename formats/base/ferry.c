#include "formats/base/ferry.h"

#include "formats/base/disk.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define MAGIC BYTES("rekindle-work")

void ferry_raw(struct ferry *ferry, void *data, size_t size) {
    if (ferry_reads(ferry))
        bytes_copy(memset(data, 0, size), scan_bytes(&ferry->unread, size));
    else
        buffer_add(&ferry->written, (struct bytes){data, size});
}

size_t ferry_count(struct ferry *ferry, size_t count) {
    if (!ferry_reads(ferry)) {
        buffer_add_varint(&ferry->written, count);
        return count;
    }
    count = scan_varint(&ferry->unread);
    return scanner_has(&ferry->unread, count) ? count : 0;
}

void ferry_bytes(struct ferry *ferry, struct bytes *bytes) {
    size_t size = ferry_count(ferry, ferry_reads(ferry) ? 0 : bytes->size);
    if (ferry_reads(ferry))
        *bytes = scan_bytes(&ferry->unread, size);
    else
        buffer_add(&ferry->written, *bytes);
}

void ferry_text(struct ferry *ferry, const char **text) {
    struct bytes terminated = {};
    if (!ferry_reads(ferry) && *text)
        terminated = (struct bytes){(const uint8_t *)*text, strlen(*text) + 1};
    ferry_bytes(ferry, &terminated);
    if (ferry_reads(ferry))
        *text = terminated.size && !terminated.data[terminated.size - 1] ? (const char *)terminated.data : nullptr;
}

void *ferry_items(struct ferry *ferry, void *items, size_t *count, size_t *capacity, size_t item_size) {
    *count = ferry_count(ferry, *count);
    if (!ferry_reads(ferry))
        return items;
    if (!capacity)
        return arena_array(ferry->arena, *count, item_size);
    *capacity = *count;
    return *count ? memory_zeroed(*count, item_size) : nullptr;
}

struct buffer ferry_seal(struct ferry *ferry) {
    struct buffer sealed = {};
    buffer_add(&sealed, MAGIC);
    buffer_add_be32(&sealed, FERRY_VERSION);
    buffer_add(&sealed, buffer_bytes(&ferry->written));
    buffer_add_be64(&sealed, XXH3_64bits(ferry->written.data, ferry->written.size));
    buffer_free(&ferry->written);
    return sealed;
}

bool ferry_save(struct ferry *ferry, const char *path, struct error *error) {
    struct buffer sealed = ferry_seal(ferry);
    bool ok = disk_write_whole(path, buffer_bytes(&sealed), error);
    buffer_free(&sealed);
    return ok;
}

bool ferry_unseal(struct ferry *ferry, struct bytes sealed, const char *name, struct arena *arena,
                  struct error *error) {
    struct scanner scanner = scanner_of(sealed);
    bool ours = bytes_equal(scan_bytes(&scanner, MAGIC.size), MAGIC);
    uint32_t version = scan_be32(&scanner);
    if (ours && !scanner.failed && version != FERRY_VERSION)
        return fail(error, STATUS_IO, "%s has format version %u, not %d; every machine must run the same rekindle",
                    name, version, FERRY_VERSION);
    struct bytes content = scan_bytes(&scanner, scanner_left(&scanner) - sizeof(uint64_t));
    if (!ours || scanner.failed || scan_be64(&scanner) != XXH3_64bits(content.data, content.size))
        return fail(error, STATUS_IO, "%s does not read back as it was written", name);
    *ferry = (struct ferry){.unread = scanner_of(content), .arena = arena, .name = name};
    return true;
}

bool ferry_load(struct ferry *ferry, const char *path, struct arena *arena, struct error *error) {
    struct stat status = {};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (descriptor >= 0 && !fstat(descriptor, &status)) || fail(error, STATUS_IO, "%s: cannot open: %m", path);
    size_t size = (size_t)status.st_size;
    uint8_t *sealed = arena_take(arena, size);
    ok = ok && disk_read_at(descriptor, path, 0, sealed, size, error);
    if (descriptor >= 0)
        close(descriptor);
    return ok && ferry_unseal(ferry, (struct bytes){sealed, size}, path, arena, error);
}

bool ferry_end(const struct ferry *ferry, struct error *error) {
    return (!ferry->unread.failed && !scanner_left(&ferry->unread)) ||
           fail(error, STATUS_IO, "%s was written by another build; every machine must run the same rekindle",
                ferry->name);
}
