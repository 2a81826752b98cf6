/* Protobuf messages, parsed into an arena. */
#pragma once

#include "formats/base/arena.h"

#include <protobuf-c/protobuf-c.h>

#define PROTOBUF_MARK BYTES("PBUF")

static inline struct bytes message_bytes(ProtobufCBinaryData data) {
    return (struct bytes){data.data, data.len};
}

/* NULL if the bytes are not such a message. It is put in the arena, and borrows nothing. */
void *message_unpack(const ProtobufCMessageDescriptor *type, struct bytes bytes, struct arena *arena);
/* The same for bytes that must start with "PBUF". */
void *message_unpack_marked(const ProtobufCMessageDescriptor *type, struct bytes bytes, struct arena *arena);
