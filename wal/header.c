#include "wal/header.h"

#include "formats/protobuf.h"
#include "wal/wal.pb-c.h"

enum { HEADER_MAX_SIZE = 2048 };

static bool names_class(const char *name, const char *simple_name) {
    const char *dot = strrchr(name, '.');
    return !strcmp(dot ? dot + 1 : name, simple_name);
}

static bool interpret(const WalPb__Header *header, struct wal_format *format, struct error *error) {
    if (header->has_encryption_key)
        return fail(error, STATUS_REFUSED,
                    "the WAL is encrypted, and only the cluster has its keys; flush the tables or take a snapshot, "
                    "and give their files without the WALs");
    const char *codec = header->codec;
    /* A header from before HBase 0.98.4 names no codec. Uncompressed, Phoenix's reads whatever HBase's writes. */
    bool indexed = codec ? names_class(codec, "IndexedWALEditCodec") : !header->compressed;
    if (codec && !indexed && !names_class(codec, "WALCellCodec") && !names_class(codec, "SecureWALCellCodec"))
        return fail(error, STATUS_REFUSED,
                    "the WAL's cells are written by %s, an unknown codec; flush the tables or take a snapshot, and "
                    "give their files without the WALs",
                    codec);
    *format = (struct wal_format){.compressed = header->compressed,
                                  .tags_compressed = header->compressed && header->tags_compressed,
                                  .value_compression = COMPRESSION_NONE,
                                  .indexed = indexed,
                                  .strict_order = header->has_values_compressed /* HBase 2.5 added the field */};
    if (!header->compressed || !header->values_compressed)
        return true;
    uint32_t code = header->has_value_compression ? header->value_compression : COMPRESSION_GZ;
    if (code > COMPRESSION_BROTLI)
        return fail(error, STATUS_DAMAGED, "the header at offset 4 names an unknown compression, %u", code);
    if (!compression_require(code, error))
        return fail(error, STATUS_REFUSED,
                    "the WAL's values are compressed with %s, which is not supported; flush the tables or take a "
                    "snapshot, and give their files without the WALs",
                    compression_name(code));
    format->values_delimited = true;
    format->value_compression = code;
    return true;
}

static bool parse(struct scanner *scanner, struct wal_format *format, struct error *error) {
    struct bytes start = {scanner->at, MIN(scanner_left(scanner), 4)};
    if (bytes_start_with(start, BYTES("SEQ")))
        return fail(error, STATUS_REFUSED,
                    "this is a SequenceFile, the WAL format from before HBase 0.96; let the cluster replay and flush "
                    "it, and give the tables' files instead");
    if (!bytes_start_with(BYTES("PWAL"), start))
        return fail(error, STATUS_DAMAGED, "not a WAL: there is no \"PWAL\" at offset 0");
    scan_bytes(scanner, 4);
    uint64_t size = scan_varint(scanner);
    if (size > HEADER_MAX_SIZE)
        return fail(error, STATUS_DAMAGED, "the header at offset 4 has an impossible length");
    struct bytes message = scan_bytes(scanner, size);
    if (scanner->failed)
        return true;
    struct arena arena = {};
    const WalPb__Header *header = message_unpack(&wal_pb__header__descriptor, message, &arena);
    bool ok =
        header ? interpret(header, format, error) : fail(error, STATUS_DAMAGED, "the header at offset 4 is damaged");
    arena_free(&arena);
    return ok;
}

enum decoded wal_header_read(struct wal_window *window, struct wal_format *format, struct error *error) {
    *format = (struct wal_format){.value_compression = COMPRESSION_NONE};
    if (!wal_window_fill(window, 4 + VARINT_MAX_SIZE + HEADER_MAX_SIZE, error))
        return DECODE_FAILED;
    struct scanner scanner = scanner_of(wal_window_bytes(window));
    if (!parse(&scanner, format, error)) {
        error_prefix(error, "%s", source_file_name(window->input.file));
        return DECODE_FAILED;
    }
    if (scanner.failed)
        return DECODE_SHORT;
    window->at = window->buffer.size - scanner_left(&scanner);
    return DECODED;
}
