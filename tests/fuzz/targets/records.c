/* The JSON that rekindle itself stores: an output's manifest, and a WAL archive's record, which is gzipped here. */
#include "formats/base/disk.h"
#include "rebuild/output/manifest.h"
#include "tests/fuzz/targets/targets.h"
#include "wal/archive/record.h"
#include "wal/survey.h"

#include <isa-l/crc.h>
#include <unistd.h>

#define SEGMENT "h%2C1%2C1.1700000000000"
#define RECORD ARCHIVE_OWN_FOLDER "/" SEGMENT ARCHIVE_RECORD_SUFFIX

/* One stored block. */
static struct bytes gzipped(struct bytes text) {
    struct buffer member = {};
    uint16_t size = (uint16_t)text.size;
    buffer_add(&member, BYTES("\x1f\x8b\x08\0\0\0\0\0\0\3\1"));
    buffer_add_be16(&member, __builtin_bswap16(size));
    buffer_add_be16(&member, __builtin_bswap16((uint16_t)~size));
    buffer_add(&member, (struct bytes){text.data, size});
    buffer_add_be32(&member, __builtin_bswap32(crc32_gzip_refl(0, text.data, size)));
    buffer_add_be32(&member, __builtin_bswap32(size));
    struct bytes copy = {fuzz_copy(buffer_bytes(&member)), member.size};
    buffer_free(&member);
    return copy;
}

static bool survey_record(struct bytes input) {
    fuzz_tree_add(SEGMENT, BYTES("PWAL"));
    fuzz_tree_add(RECORD, bytes_start_with(input, BYTES("{")) ? gzipped(input) : input);
    struct location segment = {fuzz_tree(), SEGMENT};
    struct wal_survey *survey;
    struct error error;
    require(wal_survey_open(&(location_list){&segment, 1, 1}, &fuzz_resources, &survey, &error));
    bool accepted = (wal_survey_finish(survey, &error) || fuzz_rejected(&error)) && survey->regions.count;
    wal_gaps gaps = {};
    vector_each (region, &survey->regions)
        wal_region_gaps(*region, &gaps);
    vector_free(&gaps);
    wal_survey_close(survey);
    return accepted;
}

static bool read_manifest(struct bytes input) {
    char folder[] = "/dev/shm/rekindle-fuzz-XXXXXX";
    require(mkdtemp(folder));
    const char *path = arena_printf(&fuzz_arena, "%s/manifest.json", folder);
    json_t *manifest;
    struct error error;
    require(disk_write_whole(path, input, &error));
    bool accepted = manifest_read(folder, &manifest, &error) || fuzz_rejected(&error);
    json_decref(manifest);
    require(!unlink(path) && !rmdir(folder));
    return accepted;
}

bool fuzz_records(struct bytes input) {
    return input.size && memmem(input.data, input.size, "rekindle", 8) ? read_manifest(input) : survey_record(input);
}
