#include "formats/source/spool.h"

#include "formats/base/disk.h"

#include <fcntl.h>
#include <unistd.h>

void spool_init(struct spool *spool, const struct source_options *options) {
    const char *folder = options->resources ? options->resources->temporary_folder : nullptr;
    *spool = (struct spool){.folder = folder ? folder : "/tmp", .lock = PTHREAD_MUTEX_INITIALIZER, .descriptor = -1};
}

void spool_free(struct spool *spool) {
    if (spool->descriptor >= 0)
        close(spool->descriptor);
}

bool spool_append(struct spool *spool, struct spooled *content, struct bytes bytes, struct error *error) {
    pthread_mutex_lock(&spool->lock);
    bool ok = spool->descriptor >= 0 || disk_scratch_open(spool->folder, &spool->descriptor, error);
    uint64_t place = spool->end;
    spool->end += bytes.size;
    pthread_mutex_unlock(&spool->lock);
    if (!ok || !disk_write_at(spool->descriptor, spool->folder, place, bytes, error))
        return false;
    struct spool_extent *last = content->extents.count ? vector_last(&content->extents) : nullptr;
    if (last && last->place + last->size == place)
        last->size += bytes.size;
    else
        *vector_add(&content->extents) = (struct spool_extent){content->size, place, bytes.size};
    content->size += bytes.size;
    return true;
}

static int compare_to_extent(const void *key, const void *item) {
    uint64_t offset = *(const uint64_t *)key;
    const struct spool_extent *extent = item;
    return offset < extent->start ? -1 : offset - extent->start >= extent->size;
}

bool spool_read(struct spool *spool, const struct spooled *content, uint64_t offset, void *to, size_t size,
                struct error *error) {
    const struct spool_extent *extent =
        bsearch(&offset, content->extents.items, content->extents.count, sizeof *extent, compare_to_extent);
    for (size_t done = 0; done < size; extent++) {
        uint64_t within = offset + done - extent->start;
        size_t count = MIN(size - done, extent->size - within);
        if (!disk_read_at(spool->descriptor, spool->folder, extent->place + within, (uint8_t *)to + done, count, error))
            return false;
        done += count;
    }
    return true;
}

void spool_discard(struct spool *spool, struct spooled *content) {
    /* A file system that cannot do this frees the room at the end. */
    vector_each (extent, &content->extents) {
        (void)fallocate(spool->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)extent->place,
                        (off_t)extent->size);
    }
    vector_free(&content->extents);
    content->size = 0;
}
