/* A WAL segment: read in full, skimmed, and surveyed in small stretches. All three must agree. */
#include "tests/fuzz/targets/targets.h"
#include "wal/survey.h"

#define SEGMENT "WALs/h,1,1/h%2C1%2C1.1700000000000"

struct reading {
    bool whole;
    uint64_t entries, cells;
};

static void touch_entry(const struct wal_entry *entry) {
    fuzz_touch(entry->region);
    fuzz_touch(entry->table);
    vector_each (item, &entry->cells) {
        require(item->row.size <= ROW_KEY_MAX_SIZE && cell_type_is_valid(item->cell.type));
        struct bytes parts[] = {item->row, item->cell.family, item->cell.qualifier, item->cell.value,
                                cell_tags(&item->cell)};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            fuzz_touch(parts[i]);
    }
    vector_each (item, &entry->markers) {
        struct wal_marker marker;
        struct error error;
        if (!wal_marker_decode(entry, item, &fuzz_arena, &marker, &error))
            fuzz_rejected(&error);
    }
}

static struct reading read_segment(const char *path, bool skim) {
    struct reading reading = {};
    struct wal_reader *reader;
    struct error error;
    if (!wal_reader_open(fuzz_tree(), path, 0, UINT64_MAX, nullptr, nullptr, &reader, &error))
        return (struct reading){fuzz_rejected(&error), 0, 0};
    if (skim)
        wal_reader_skim(reader);
    const struct wal_entry *entry;
    enum step step;
    for (uint64_t end = 0; (step = wal_reader_next(reader, &entry, &error)) == STEP_ITEM; reading.entries++) {
        require(entry->size && entry->offset >= end);
        end = entry->offset + entry->size;
        reading.cells += entry->cell_count;
        touch_entry(entry);
    }
    reading.whole = step == STEP_END || fuzz_rejected(&error);
    wal_reader_close(reader);
    return reading;
}

static void survey_segment(struct reading reading, uint64_t stretch_size) {
    struct location segment = {fuzz_tree(), SEGMENT};
    struct wal_survey *survey;
    struct error error;
    require(wal_survey_open(&(location_list){&segment, 1, 1}, &fuzz_resources, &survey, &error));
    survey->stretch_size = stretch_size;
    survey->thorough = stretch_size % 2;
    if (wal_survey_finish(survey, &error) || fuzz_rejected(&error)) {
        const struct wal_segment *surveyed = &survey->chains.items[0].segments.items[0];
        require(!reading.whole || surveyed->fault || surveyed->entries == reading.entries);
        wal_gaps gaps = {};
        vector_each (region, &survey->regions)
            wal_region_gaps(*region, &gaps);
        vector_each (gap, &gaps)
            (void)wal_gap_is_loss(gap);
        vector_free(&gaps);
    }
    wal_survey_close(survey);
}

bool fuzz_wal(struct bytes input) {
    fuzz_tree_add(SEGMENT, input);
    fuzz_tree_add("recovered.edits/1", input);
    struct reading full = read_segment(SEGMENT, false), skimmed = read_segment(SEGMENT, true);
    require(!full.whole || (skimmed.whole && skimmed.entries == full.entries && skimmed.cells == full.cells));
    survey_segment(full, 256 + input.size / 3);
    if (input.size % 4 == 0)
        read_segment("recovered.edits/1", false);
    return full.whole && full.entries;
}
