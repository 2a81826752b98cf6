/* The WALKey message that opens every entry, parsed by hand because a skim does little else.
 *
 * Protobuf writes fields in the order of their numbers: 1 region, 2 table, 3 sequence id, 4 write time, 6 replication
 * scopes, 7 cell count, 8 to 11 cluster ids, nonces and an original id, 12 attributes. Insisting on that order catches
 * most damage, and makes a key recognisable in the middle of a file. */
#pragma once

#include "formats/base/scanner.h"

enum { WAL_KEY_MAX_SIZE = 16 << 20 };

enum wal_key_tag {
    KEY_REGION = 1 << 3 | 2,
    KEY_TABLE = 2 << 3 | 2,
    KEY_SEQUENCE = 3 << 3,
    KEY_WRITE_TIME = 4 << 3,
    KEY_SCOPE = 6 << 3 | 2,
    KEY_CELL_COUNT = 7 << 3,
    KEY_ATTRIBUTE = 12 << 3 | 2,
};

struct wal_key {
    struct bytes region, table; /* dictionary items in a compressed segment */
    uint64_t sequence, cell_count;
    int64_t write_time;
    struct bytes later_fields; /* those after the write time */
};

struct proto_field {
    uint64_t tag, number;
    struct bytes bytes;
};

/* Knows only varints and delimited fields: a key has no others. */
static inline struct proto_field scan_proto_field(struct scanner *scanner) {
    struct proto_field field = {.tag = scan_varint(scanner)};
    field.number = scan_varint(scanner);
    if (field.tag % 8 == 2)
        field.bytes = scan_bytes(scanner, field.number);
    else if (field.tag % 8)
        scanner->failed = true;
    return field;
}

static inline bool wal_key_parse(struct bytes message, struct wal_key *key) {
    struct scanner scanner = scanner_of(message);
    bool ok = scan_byte(&scanner) == KEY_REGION;
    key->region = scan_delimited(&scanner);
    ok &= scan_byte(&scanner) == KEY_TABLE;
    key->table = scan_delimited(&scanner);
    ok &= scan_byte(&scanner) == KEY_SEQUENCE;
    key->sequence = scan_varint(&scanner);
    ok &= scan_byte(&scanner) == KEY_WRITE_TIME;
    key->write_time = (int64_t)scan_varint(&scanner);
    key->later_fields = (struct bytes){scanner.at, scanner_left(&scanner)};
    key->cell_count = UINT64_MAX;
    for (uint64_t last_tag = KEY_WRITE_TIME + 8; ok && scanner_left(&scanner);) {
        struct proto_field field = scan_proto_field(&scanner);
        if (field.tag == KEY_CELL_COUNT)
            key->cell_count = field.number;
        ok = field.tag >= last_tag;
        last_tag = field.tag;
    }
    return ok && !scanner.failed && key->cell_count <= INT32_MAX && key->sequence <= INT64_MAX && key->write_time >= 0;
}
