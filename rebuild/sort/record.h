/* A record as the sorter stores it, in memory and in spilled runs: a header, the key, then the payload. */
#pragma once

#include "formats/base/bytes.h"

struct record {
    struct bytes key, payload;
};

struct __attribute__((packed, may_alias)) record_header {
    uint32_t payload_size;
    uint16_t key_size, lane;
};

static inline struct record record_at(const uint8_t *stored) {
    const struct record_header *header = (const struct record_header *)stored;
    const uint8_t *key = stored + sizeof *header;
    return (struct record){{key, header->key_size}, {key + header->key_size, header->payload_size}};
}

static inline size_t record_stored_size(struct record record) {
    return sizeof(struct record_header) + record.key.size + record.payload.size;
}

static inline struct bytes record_stored(struct record record) {
    return (struct bytes){record.key.data - sizeof(struct record_header), record_stored_size(record)};
}
