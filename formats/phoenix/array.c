/* An array of fixed-width elements is just those. Any other is:
 *
 *     elements  each followed by a separator; a run of NULLs is 00 and a count, unless it ends the array
 *     end       two separators
 *     offsets   one per element: int16 less 32767, or int32
 *     int32     where the offsets start
 *     int32     the count of elements, negated if the offsets are int32
 *     01        the version
 */
#include "formats/phoenix/types.h"

enum { TRAILER_SIZE = 9, VERSION = 1, END_SIZE = 2 };

bool phoenix_array_open(struct phoenix_field field, struct bytes bytes, struct phoenix_array *array) {
    field.type = field.type->element;
    *array = (struct phoenix_array){.bytes = bytes, .width = phoenix_field_width(field)};
    if (!bytes.size)
        return true;
    if (field.type->fixed) {
        array->count = array->width ? bytes.size / array->width : 0;
        return array->count * array->width == bytes.size;
    }
    if (bytes.size < TRAILER_SIZE || bytes.data[bytes.size - 1] != VERSION)
        return false;
    const uint8_t *trailer = bytes.data + bytes.size - TRAILER_SIZE;
    uint64_t start = load_be32(trailer);
    int64_t count = (int32_t)load_be32(trailer + 4);
    array->wide_offsets = count < 0;
    array->count = (size_t)(count < 0 ? -count : count);
    if (start + (uint64_t)array->count * (array->wide_offsets ? 4 : 2) != bytes.size - TRAILER_SIZE)
        return false;
    array->offsets = bytes.data + start;
    return true;
}

static int64_t offset_of(const struct phoenix_array *array, size_t position) {
    if (position == array->count)
        return array->offsets - array->bytes.data - END_SIZE;
    return array->wide_offsets ? (int32_t)load_be32(array->offsets + 4 * position)
                               : (int16_t)load_be16(array->offsets + 2 * position) + INT16_MAX;
}

bool phoenix_array_element(const struct phoenix_array *array, size_t position, struct bytes *element) {
    if (array->width) {
        *element = (struct bytes){array->bytes.data + position * array->width, array->width};
        return true;
    }
    int64_t limit = array->offsets - array->bytes.data;
    int64_t start = offset_of(array, position);
    int64_t end = offset_of(array, position + 1) - 1;
    if (start < 0 || start >= limit)
        return false;
    *element = (struct bytes){array->bytes.data + start, 0};
    if (element->data[0] == 0x00 || element->data[0] == 0xFF)
        return true; /* Phoenix takes whatever starts with a separator for NULL */
    if (end < start || end > limit)
        return false;
    element->size = (size_t)(end - start);
    return true;
}
