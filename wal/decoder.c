#include "wal/decoder.h"

#include <inttypes.h>

enum decoded wal_damaged(const struct wal_decoder *decoder, const char *problem, struct error *error) {
    error_set(error, STATUS_DAMAGED, "%s: the entry at offset %" PRIu64 " is damaged: %s",
              source_file_name(decoder->window.input.file), decoder->entry.offset, problem);
    return DECODE_FAILED;
}

enum decoded wal_too_large(const struct wal_decoder *decoder, struct error *error) {
    error_set(error, STATUS_REFUSED, "%s: the entry at offset %" PRIu64 " is larger than the limit of %d MiB",
              source_file_name(decoder->window.input.file), decoder->entry.offset, WAL_ENTRY_MAX_SIZE >> 20);
    return DECODE_FAILED;
}

bool wal_tags_are_valid(struct bytes tags) {
    struct scanner scanner = scanner_of(tags);
    while (scanner_left(&scanner))
        if (!scan_bytes(&scanner, scan_be16(&scanner)).size)
            return false;
    return true;
}
