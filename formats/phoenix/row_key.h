/* Row keys: an optional salt byte, then each column's bytes. A variable-width column is followed by a separator, unless
 * it ends the key and is ascending. Trailing NULLs are left out. */
#pragma once

#include "formats/phoenix/types.h"

enum { KEY_MAX_FIELDS = 512, SEPARATOR_MAX_SIZE = 2, SALT_MAX_BUCKETS = 256 };

struct key_schema {
    const struct phoenix_field *fields;
    size_t count;
    uint32_t salt_buckets;
    bool order_optimized; /* ROW_KEY_ORDER_OPTIMIZABLE: a DESC value's separator is inverted too */
};

/* Empty for a fixed-width field. */
struct bytes row_key_separator(const struct key_schema *schema, struct phoenix_field field, bool is_null);
/* `key` is what follows the salt byte. */
uint8_t row_key_salt(struct bytes key, uint32_t buckets);

enum { KEY_MALFORMED = -1 };

/* Finds the first `count` fields as Phoenix does, whatever the bytes. A field that the key ends before gets NULL data.
 * Returns how many bytes are left over, or KEY_MALFORMED if a field is cut short. */
ptrdiff_t row_key_split(const struct key_schema *schema, struct bytes key, size_t count, struct bytes *values);
/* Appends the key that Phoenix makes of a value for each field, without its salt byte. */
void row_key_join(const struct key_schema *schema, const struct bytes *values, size_t count, struct buffer *key);
