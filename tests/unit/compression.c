#include "formats/compression.h"

#include "tests/unit/support/support.h"

Test(compression, damaged_or_missized_data_fails) {
    struct error error;
    struct compressor *compressor = compressor_new();
    struct bytes plain = BYTES("ember ember ember ember flint ember ember");
    uint8_t room[64];
    for (enum compression code = 0; code <= COMPRESSION_BROTLI; code++) {
        if (code == COMPRESSION_LZMA)
            continue;
        struct buffer stored = {};
        assert_ok(compressor_shrink(compressor, code, ZSTD_FRAMING_BLOCKS, plain, &stored, &error));
        assert_ok(compressor_expand(compressor, code, buffer_bytes(&stored), room, plain.size, &error));
        cr_assert_arr_eq(room, plain.data, plain.size);
        cr_assert_not(compressor_expand(compressor, code, buffer_bytes(&stored), room, plain.size - 1, &error));
        cr_assert_not(compressor_expand(compressor, code, buffer_bytes(&stored), room, plain.size + 1, &error));
        while (stored.size--) {
            cr_assert_not(compressor_expand(compressor, code, buffer_bytes(&stored), room, plain.size, &error));
            cr_assert_eq(error.status, STATUS_DAMAGED);
        }
        buffer_free(&stored);
    }
    compressor_free(compressor);
}

Test(compression, refuses_what_it_cannot_do_exactly) {
    struct error error;
    struct compressor *compressor = compressor_new();
    struct buffer stored = {};
    uint8_t room[1];
    cr_assert_not(compressor_expand(compressor, COMPRESSION_LZMA, BYTES("x"), room, 1, &error));
    assert_contains(error.message, "LZMA");
    cr_assert_not(compressor_shrink(compressor, COMPRESSION_ZSTD, ZSTD_FRAMING_UNKNOWN, BYTES("x"), &stored, &error));
    assert_contains(error.message, "framings");
    /* A frame that names dictionary 7. */
    cr_assert_not(compressor_expand(compressor, COMPRESSION_ZSTD, from_hex("28b52ffd21070109000078"), room, 1, &error));
    cr_assert_eq(error.status, STATUS_REFUSED);
    assert_contains(error.message, "dictionary");
    compressor_free(compressor);
}

/* HBase's LZO codec expands each chunk into a buffer of 64 KiB. */
Test(compression, lzo_chunks_fit_the_reader) {
    static const uint8_t zeros[(64 << 10) + 1];
    struct error error;
    struct compressor *compressor = compressor_new();
    struct buffer stored = {};
    assert_ok(compressor_shrink(compressor, COMPRESSION_LZO, ZSTD_FRAMING_UNKNOWN, (struct bytes){zeros, sizeof zeros},
                                &stored, &error));
    cr_assert_lt(8 + load_be32(stored.data + 4), stored.size, "there is only one chunk");
    buffer_free(&stored);
    compressor_free(compressor);
}
