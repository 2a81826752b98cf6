#include "formats/protobuf.h"

static void *take_from_arena(void *arena, size_t size) {
    return arena_array(arena, 1, size);
}

static void leave_in_arena(void *, void *) {
}

void *message_unpack(const ProtobufCMessageDescriptor *type, struct bytes bytes, struct arena *arena) {
    ProtobufCAllocator allocator = {take_from_arena, leave_in_arena, arena};
    return protobuf_c_message_unpack(type, &allocator, bytes.size, bytes.data);
}

void *message_unpack_marked(const ProtobufCMessageDescriptor *type, struct bytes bytes, struct arena *arena) {
    return bytes_start_with(bytes, PROTOBUF_MARK) ? message_unpack(type, bytes_after(bytes, PROTOBUF_MARK.size), arena)
                                                  : nullptr;
}
