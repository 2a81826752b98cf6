#include "rebuild/tasks/parcels.h"

#include "formats/base/scanner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { PARCEL_SIZE = 1 << 20, LARGEST_PARCEL = SORTER_MAX_PAYLOAD + (16 << 20), COMPRESSION_LEVEL = 1 };

static void sum_record(struct parcel_sum *sum, struct record record) {
    sum->records++;
    sum->hash += XXH3_64bits(record.key.data, record.key.size + record.payload.size) + record.key.size;
}

struct sender {
    FILE *stream;
    ZSTD_CCtx *compressor;
    struct buffer plain, packed;
    struct parcel_sum held, *sent;
};

static bool write_parcel(FILE *stream, size_t receiver, struct bytes content, struct error *error) {
    uint8_t header[2 * sizeof(uint32_t)];
    store_be32(header, (uint32_t)receiver);
    store_be32(header + sizeof(uint32_t), (uint32_t)content.size);
    return (fwrite(header, sizeof header, 1, stream) &&
            (!content.size || fwrite(content.data, content.size, 1, stream))) ||
           fail(error, STATUS_IO, "cannot pass records to the scheduler: %m");
}

static bool send_held(struct sender *sender, size_t first, size_t count, struct error *error) {
    size_t bound = ZSTD_compressBound(sender->plain.size);
    uint8_t *packed = buffer_room(&sender->packed, bound);
    size_t size =
        ZSTD_compressCCtx(sender->compressor, packed, bound, sender->plain.data, sender->plain.size, COMPRESSION_LEVEL);
    if (ZSTD_isError(size))
        memory_exhausted();
    for (size_t i = 0; i < count; i++) {
        if (!write_parcel(sender->stream, first + i, (struct bytes){packed, size}, error))
            return false;
        sender->sent->records += sender->held.records;
        sender->sent->hash += sender->held.hash;
    }
    return true;
}

/* Takes the next records of the range, of which there is one at least. */
static bool fill_parcel(struct sender *sender, struct merge *merge, size_t lane, struct key_range range,
                        struct error *error) {
    sender->plain.size = 0;
    sender->held = (struct parcel_sum){};
    buffer_add_be32(&sender->plain, (uint32_t)lane);
    do {
        struct record record;
        if (!merge_read(merge, &record, error))
            return false;
        buffer_add(&sender->plain, record_stored(record));
        sum_record(&sender->held, record);
    } while (sender->plain.size < PARCEL_SIZE && merge_peek(merge) && key_range_ends_after(range, *merge_peek(merge)));
    return sender->plain.size <= LARGEST_PARCEL ||
           fail(error, STATUS_REFUSED,
                "the writes to one row take %zu bytes, and a task can pass on %d; flush the table", sender->plain.size,
                SORTER_MAX_PAYLOAD);
}

bool parcels_send(FILE *stream, const struct sorter *sorter, size_t lane, struct receivers receivers,
                  struct parcel_sum *sum, struct error *error) {
    struct sender sender = {.stream = stream, .compressor = memory_checked(ZSTD_createCCtx()), .sent = sum};
    bool by_region = receivers.table && receivers.count > 1;
    struct merge *merge = sorter_read(sorter, lane);
    bool ok = merge_seek(merge, (struct bytes){}, error);
    while (ok && merge_peek(merge)) {
        size_t region = by_region ? table_region_of(receivers.table, *merge_peek(merge)) : 0;
        struct key_range range = by_region ? table_region(receivers.table, region)->range : (struct key_range){};
        ok = fill_parcel(&sender, merge, lane, range, error) &&
             send_held(&sender, receivers.first + region, by_region ? 1 : receivers.count, error);
    }
    merge_free(merge);
    ZSTD_freeCCtx(sender.compressor);
    buffer_free(&sender.plain);
    buffer_free(&sender.packed);
    return ok;
}

bool parcels_end(FILE *stream, struct error *error) {
    return write_parcel(stream, 0, (struct bytes){}, error) &&
           (!fflush(stream) || fail(error, STATUS_IO, "cannot pass records to the scheduler: %m"));
}

static bool fail_garbled(struct error *error) {
    return fail(error, STATUS_IO, "the records from the scheduler are cut short or garbled");
}

static bool add_records(struct bytes plain, struct sorter *sorter, size_t lanes, struct parcel_sum *sum,
                        struct error *error) {
    struct scanner scanner = scanner_of(plain);
    size_t lane = scan_be32(&scanner);
    while (lane < lanes && scanner_left(&scanner) >= sizeof(struct record_header)) {
        struct record record = record_at(scanner.at);
        scan_bytes(&scanner, record_stored_size(record));
        if (scanner.failed || record.key.size > ROW_KEY_MAX_SIZE)
            return fail_garbled(error);
        uint8_t *payload = sorter_begin(sorter, 0, lane, record.key, record.payload.size, error);
        if (!payload)
            return false;
        sorter_end(sorter, 0, bytes_copy(payload, record.payload));
        sum_record(sum, record);
    }
    return (!scanner.failed && !scanner_left(&scanner)) || fail_garbled(error);
}

static enum step read_parcel(FILE *stream, size_t receiver, ZSTD_DCtx *context, struct buffer *packed,
                             struct buffer *plain, struct error *error) {
    uint8_t header[2 * sizeof(uint32_t)];
    bool ok = fread(header, sizeof header, 1, stream);
    size_t size = ok ? load_be32(header + sizeof(uint32_t)) : 0;
    if (ok && !size)
        return STEP_END;
    ok = ok && load_be32(header) == receiver && size <= ZSTD_compressBound(LARGEST_PARCEL) &&
         fread(buffer_room(packed, size), size, 1, stream);
    uint64_t plain_size = ok ? ZSTD_getFrameContentSize(packed->data, size) : 0;
    plain->size = 0;
    ok = ok && plain_size <= LARGEST_PARCEL &&
         ZSTD_decompressDCtx(context, buffer_extend(plain, plain_size), plain_size, packed->data, size) == plain_size;
    return ok || fail_garbled(error) ? STEP_ITEM : STEP_FAILED;
}

bool parcels_receive(FILE *stream, size_t receiver, struct sorter *sorter, size_t lanes, struct parcel_sum *sum,
                     struct error *error) {
    ZSTD_DCtx *context = memory_checked(ZSTD_createDCtx());
    struct buffer packed = {};
    struct buffer plain = {};
    enum step step;
    while ((step = read_parcel(stream, receiver, context, &packed, &plain, error)) == STEP_ITEM &&
           add_records(buffer_bytes(&plain), sorter, lanes, sum, error))
        continue;
    ZSTD_freeDCtx(context);
    buffer_free(&packed);
    buffer_free(&plain);
    return step == STEP_END;
}
