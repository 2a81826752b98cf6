/* A segment is a header, entries, and a trailer once it is closed. An entry is a delimited key and as many cells as the
 * key says. Nothing carries a checksum, so damage shows only as bytes that HBase would not have written. */
#include "wal/reader.h"

#include "wal/header.h"

#include <inttypes.h>

/* Most entries cost a look-up, and uthash's own function is slow on 32 bytes. */
#define XXH_INLINE_ALL
#include <xxhash.h>
#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)XXH3_64bits(key, size))
#include "formats/base/hash.h"

enum {
    /* Before HBASE-17471, concurrent writes could be logged out of order, but by no more than were in flight. */
    REORDERING_MAX = 10000,
    /* Keys whose length takes three bytes are too rare to search for. */
    SOUGHT_KEY_MAX_SIZE = 2 + (1 << 14),
    REGION_NAME_SIZE = 32,
    STRAY_TIME_MS = 60 * 60 * 1000,
};

struct known_region {
    struct bytes name, table;
    size_t number;
    uint64_t highest_sequence;
    int64_t latest_time;
    UT_hash_handle hh;
};

struct wal_reader {
    struct wal_decoder decoder;
    uint64_t from, to;
    uint64_t offset; /* of the next entry */
    wal_filter *filter;
    void *context;
    enum wal_depth depth;
    enum wal_ending ending;
    bool owns_file;
    int64_t recent_times[2]; /* of the last two entries with table cells, the later first; 0 for none */
    struct arena names;
    struct known_region *regions, *region; /* all; the latest entry's */
};

/* An MD5 in hexadecimal, or a decimal number for hbase:meta and regions from before HBase 0.90. */
static bool is_region_name(struct bytes name) {
    const char *digits = name.size == REGION_NAME_SIZE ? "0123456789abcdef" : "0123456789";
    return name.size && name.size <= REGION_NAME_SIZE && strspn((const char *)name.data, digits) == name.size;
}

static bool is_table_name(struct bytes name) {
    for (size_t i = 0; i < name.size; i++) {
        uint8_t byte = name.data[i];
        bool letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
        if (!letter && byte < 0x80 && (!byte || !strchr("0123456789_-.:", byte)))
            return false;
    }
    return name.size;
}

static struct known_region *add_region(struct wal_reader *reader, const struct wal_key *key) {
    struct known_region *region = arena_new(&reader->names, struct known_region);
    region->name = (struct bytes){(const uint8_t *)arena_text(&reader->names, key->region), key->region.size};
    region->table = (struct bytes){(const uint8_t *)arena_text(&reader->names, key->table), key->table.size};
    region->number = HASH_COUNT(reader->regions);
    if (!is_region_name(region->name) || !is_table_name(region->table))
        return nullptr;
    HASH_ADD_KEYPTR(hh, reader->regions, region->name.data, region->name.size, region);
    return region;
}

static inline enum decoded recognise_region(struct wal_reader *reader, const struct wal_key *key, struct error *error) {
    struct known_region *region = reader->region;
    if (!region || !bytes_equal(region->name, key->region)) {
        HASH_FIND(hh, reader->regions, key->region.data, key->region.size, region);
        reader->region = region = region ? region : add_region(reader, key);
        if (!region)
            return wal_damaged(&reader->decoder, "its region or table has an impossible name", error);
    }
    if (!bytes_equal(region->table, key->table))
        return wal_damaged(&reader->decoder, "an earlier entry gave its region to another table", error);
    struct wal_entry *entry = &reader->decoder.entry;
    entry->region = region->name;
    entry->table = region->table;
    entry->region_number = region->number;
    return DECODED;
}

static inline enum decoded read_key(struct wal_reader *reader, struct wal_key *key, struct error *error) {
    struct wal_decoder *decoder = &reader->decoder;
    struct scanner scanner = scanner_of(wal_window_bytes(&decoder->window));
    uint64_t size = scan_varint(&scanner);
    if (scanner.failed && wal_window_bytes(&decoder->window).size < 4)
        return DECODE_SHORT;
    if (!size || size > WAL_KEY_MAX_SIZE || (scanner_left(&scanner) && *scanner.at != KEY_REGION))
        return wal_damaged(decoder, "it does not start with a key", error);
    decoder->window.at = decoder->window.buffer.size - scanner_left(&scanner);
    if (!wal_window_fill(&decoder->window, size, error))
        return DECODE_FAILED;
    struct bytes held = wal_window_bytes(&decoder->window);
    if (held.size < size)
        return DECODE_SHORT;
    if (!wal_key_parse((struct bytes){held.data, size}, key))
        return wal_damaged(decoder, "its key does not parse", error);
    decoder->window.at += size;
    decoder->entry.sequence = key->sequence;
    decoder->entry.write_time = key->write_time;
    if (decoder->format.compressed && wal_expand_key(decoder, key, error) != DECODED)
        return DECODE_FAILED;
    return recognise_region(reader, key, error);
}

/* A region's ids rise. An entry written again after a failed sync repeats its time as well as its id, and a marker may
 * start the count afresh, as when a snapshot is restored. */
static inline enum decoded check_order(struct wal_reader *reader, enum wal_depth depth, struct error *error) {
    const struct wal_entry *entry = &reader->decoder.entry;
    struct known_region *region = reader->region;
    uint64_t tolerance = reader->decoder.format.strict_order ? 0 : REORDERING_MAX;
    if (entry->sequence > region->highest_sequence || depth == DEPTH_SKIP || entry->markers.count)
        region->highest_sequence = entry->sequence;
    else if (entry->sequence + tolerance < region->highest_sequence && entry->write_time > region->latest_time)
        return wal_damaged(&reader->decoder, "its sequence id is below that of an earlier entry of its region", error);
    region->latest_time = MAX(region->latest_time, entry->write_time);
    return DECODED;
}

/* A clock may be set, but not far away for a single edit and then back. */
static inline enum decoded check_time(struct wal_reader *reader, struct error *error) {
    const struct wal_entry *entry = &reader->decoder.entry;
    if (!entry->cell_count)
        return DECODED;
    int64_t before = reader->recent_times[1];
    int64_t middle = reader->recent_times[0];
    reader->recent_times[1] = middle;
    reader->recent_times[0] = entry->write_time;
    bool strays = MIN(before, entry->write_time) - middle > STRAY_TIME_MS ||
                  middle - MAX(before, entry->write_time) > STRAY_TIME_MS;
    if (before && strays && llabs(entry->write_time - before) < STRAY_TIME_MS)
        return wal_damaged(&reader->decoder, "the edit before it has a write time far from both its neighbours'",
                           error);
    return DECODED;
}

static inline enum decoded read_entry(struct wal_reader *reader, struct error *error) {
    struct wal_decoder *decoder = &reader->decoder;
    struct wal_key key = {};
    enum decoded result = read_key(reader, &key, error);
    if (result != DECODED)
        return result;
    wal_entry_clear(&decoder->entry);
    bool wanted =
        reader->offset >= reader->from && (!reader->filter || reader->filter(reader->context, &decoder->entry));
    enum wal_depth depth = wanted ? reader->depth : DEPTH_SKIP;
    result = decoder->format.compressed ? wal_decode_compressed(decoder, key.cell_count, depth, error)
                                        : wal_decode_plain(decoder, key.cell_count, depth, error);
    if (result == DECODED)
        result = check_order(reader, depth, error);
    return result == DECODED && !reader->filter ? check_time(reader, error) : result;
}

static bool starts_with_key(struct bytes bytes, int64_t earliest_time) {
    struct scanner scanner = scanner_of((struct bytes){bytes.data, MIN(bytes.size, SOUGHT_KEY_MAX_SIZE)});
    struct wal_key key;
    return wal_key_parse(scan_delimited(&scanner), &key) && key.write_time >= earliest_time;
}

/* Moves the window to the next bytes before `limit` that parse as a key written no earlier than the given time. */
static enum step find_key(struct wal_window *window, uint64_t limit, int64_t earliest_time, struct error *error) {
    for (; wal_window_offset(window) < limit; window->at++) {
        if (!wal_window_fill(window, SOUGHT_KEY_MAX_SIZE, error))
            return STEP_FAILED;
        struct bytes held = wal_window_bytes(window);
        if (held.size < 3)
            break;
        if (held.data[held.data[0] < 0x80 ? 1 : 2] == KEY_REGION && starts_with_key(held, earliest_time))
            return STEP_ITEM;
    }
    return STEP_END;
}

/* The file ends inside an entry or its header. That is how a crash leaves it, but also how a damaged length looks. */
static bool accept_torn_end(struct wal_reader *reader, struct error *error) {
    struct wal_window *window = &reader->decoder.window;
    const char *name = source_file_name(window->input.file);
    if (window->closed)
        return fail(error, STATUS_DAMAGED,
                    "%s: damaged at offset %" PRIu64 ": what starts there is cut short, yet the "
                    "segment ends in a trailer",
                    name, reader->offset);
    wal_window_seek(window, reader->offset + 2); /* past a length of two bytes, whose second might pass for one */
    enum step later = find_key(window, UINT64_MAX, reader->decoder.entry.write_time, error);
    if (later == STEP_ITEM)
        return fail(error, STATUS_DAMAGED,
                    "%s: damaged at offset %" PRIu64 ": what starts there runs past the end of "
                    "the file, yet an entry follows at offset %" PRIu64,
                    name, reader->offset, wal_window_offset(window));
    reader->ending = WAL_ENDS_TORN;
    return later == STEP_END;
}

enum step wal_reader_next(struct wal_reader *reader, const struct wal_entry **entry, struct error *error) {
    struct wal_window *window = &reader->decoder.window;
    struct wal_entry *next = &reader->decoder.entry;
    while (reader->ending == WAL_GOES_ON && reader->offset < reader->to) {
        if (!wal_window_fill(window, VARINT_MAX_SIZE + 1, error))
            return STEP_FAILED;
        struct bytes held = wal_window_bytes(window);
        if (held.size < WAL_TRAILER.size && bytes_start_with(WAL_TRAILER, held) && !(window->closed && held.size)) {
            reader->ending = window->closed ? WAL_ENDS_CLOSED : WAL_ENDS_OPEN;
            break;
        }
        next->offset = reader->offset;
        enum decoded result = read_entry(reader, error);
        if (result != DECODED)
            return result == DECODE_SHORT && accept_torn_end(reader, error) ? STEP_END : STEP_FAILED;
        reader->offset = wal_window_offset(window);
        next->size = reader->offset - next->offset;
        if (next->offset >= reader->from) {
            *entry = next;
            return STEP_ITEM;
        }
    }
    return STEP_END;
}

static bool start(struct wal_reader *reader, struct error *error) {
    struct wal_decoder *decoder = &reader->decoder;
    enum decoded result = wal_header_read(&decoder->window, &decoder->format, error);
    if (result != DECODED)
        return result == DECODE_SHORT && accept_torn_end(reader, error);
    if (decoder->format.compressed)
        wal_dictionaries_start(decoder);
    else if (reader->from > wal_window_offset(&decoder->window))
        wal_window_seek(&decoder->window, reader->from);
    decoder->window.expected_end = reader->to;
    reader->offset = wal_window_offset(&decoder->window);
    return true;
}

bool wal_reader_borrow(struct wal_input input, uint64_t from, uint64_t to, struct wal_reader **reader,
                       struct error *error) {
    struct wal_reader *opened = memory_new(struct wal_reader);
    opened->decoder.window =
        (struct wal_window){.input = input, .end = source_file_size(input.file), .expected_end = from ? 0 : to};
    opened->from = from;
    opened->to = to;
    opened->depth = DEPTH_READ;
    if (!start(opened, error)) {
        wal_reader_close(opened);
        return false;
    }
    *reader = opened;
    return true;
}

bool wal_reader_open(struct source *source, const char *path, uint64_t from, uint64_t to, wal_filter *filter,
                     void *context, struct wal_reader **reader, struct error *error) {
    struct source_file *file;
    if (!source_file_open(source, path, &file, error))
        return false;
    uint64_t size = source_file_size(file);
    bool ok = to == UINT64_MAX || to <= size ||
              fail(error, STATUS_IO, "%s: ends at offset %" PRIu64 ", so it shrank while being read",
                   source_file_name(file), size);
    if (!ok || !wal_reader_borrow((struct wal_input){.file = file}, from, to, reader, error)) {
        source_file_close(file);
        return false;
    }
    (*reader)->owns_file = true;
    wal_reader_filter(*reader, filter, context);
    return true;
}

void wal_reader_close(struct wal_reader *reader) {
    if (!reader)
        return;
    struct wal_decoder *decoder = &reader->decoder;
    for (size_t i = 0; i < DICTIONARY_COUNT; i++)
        lru_dictionary_free(&decoder->dictionaries[i]);
    if (decoder->compressor)
        compressor_free(decoder->compressor);
    if (reader->owns_file)
        source_file_close(decoder->window.input.file);
    arena_free(&decoder->arena);
    buffer_free(&decoder->window.buffer);
    vector_free(&decoder->entry.cells);
    vector_free(&decoder->entry.markers);
    HASH_CLEAR(hh, reader->regions);
    arena_free(&reader->names);
    free(reader);
}

void wal_reader_filter(struct wal_reader *reader, wal_filter *filter, void *context) {
    reader->filter = filter;
    reader->context = context;
}

void wal_reader_skim(struct wal_reader *reader) {
    reader->depth = DEPTH_SKIM;
}

bool wal_reader_guess_start(struct wal_reader *reader, struct error *error) {
    enum step found = find_key(&reader->decoder.window, reader->to, 0, error);
    reader->offset = found == STEP_ITEM ? wal_window_offset(&reader->decoder.window) : reader->to;
    return found != STEP_FAILED;
}

const struct wal_format *wal_reader_format(const struct wal_reader *reader) {
    return &reader->decoder.format;
}

uint64_t wal_reader_offset(const struct wal_reader *reader) {
    return reader->offset;
}

enum wal_ending wal_reader_ending(const struct wal_reader *reader) {
    return reader->ending;
}
