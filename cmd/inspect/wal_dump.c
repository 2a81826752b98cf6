/* A plain segment is formatted in pieces that each start from a guessed entry boundary. When a piece's turn comes, the
 * true boundary is known, and the piece is formatted again if the guess was wrong. */
#include "cmd/common/print.h"
#include "cmd/inspect/dump.h"
#include "cmd/inspect/wal_entry.h"
#include "wal/survey.h"

#include <inttypes.h>

enum { PIECE_SIZE = 512 << 10 };
#define GUESS UINT64_MAX

struct segment_dump {
    struct dump *dump;
    struct source_file *file;
    size_t pieces;
    /* Where the pieces printed so far end. */
    uint64_t boundary;
    enum wal_ending ending;
};

struct region_view {
    bool selected;
    const struct describer *describer;
};

struct piece {
    const struct segment_dump *segment;
    size_t number;
    struct page *page;
    uint64_t start, end;
    enum wal_ending ending;
    VECTOR(struct region_view) regions; /* by the reader's numbers */
    bool entry_selected;
};

static bool select_entry(void *context, const struct wal_entry *entry) {
    struct piece *piece = context;
    if (entry->region_number == piece->regions.count) {
        const char *table = (const char *)entry->table.data;
        const struct catalog *catalog = piece->segment->dump->catalog;
        *vector_add(&piece->regions) =
            (struct region_view){table_is_selected(table) && region_is_selected((const char *)entry->region.data),
                                 catalog ? catalog_describer(catalog, table) : nullptr};
    }
    const struct region_view *region = &piece->regions.items[entry->region_number];
    page_set_describer(piece->page, region->describer);
    piece->entry_selected = region->selected && time_is_selected(entry->write_time) &&
                            (!inspect_settings.has_sequence || entry->sequence == inspect_settings.sequence);
    return piece->entry_selected;
}

static bool format_entries(struct piece *piece, struct wal_reader *reader, bool confirmed, struct error *error) {
    struct arena arena = {};
    const struct wal_entry *entry;
    enum step step = STEP_ITEM;
    bool ok = true;
    while (ok && (step = wal_reader_next(reader, &entry, error)) == STEP_ITEM) {
        if (piece->entry_selected && !page_add_entry(piece->page, entry, &arena, error))
            ok = fail_within(error, "%s", source_file_name(piece->segment->file));
        else if (confirmed)
            ok = dump_relieve(piece->segment->dump, piece->number, piece->page, error);
    }
    arena_free(&arena);
    return ok && step == STEP_END;
}

static bool format_piece(struct piece *piece, uint64_t start, struct error *error) {
    const struct segment_dump *segment = piece->segment;
    uint64_t cut = (uint64_t)piece->number * PIECE_SIZE;
    uint64_t to = piece->number + 1 < segment->pieces ? cut + PIECE_SIZE : UINT64_MAX;
    struct wal_reader *reader;
    piece->page->text.size = piece->regions.count = 0;
    piece->start = start;
    if (!wal_reader_borrow((struct wal_input){.file = segment->file}, start == GUESS ? cut : start, to, &reader, error))
        return false;
    wal_reader_filter(reader, select_entry, piece);
    if (inspect_settings.without_cells)
        wal_reader_skim(reader);
    bool ok = start != GUESS || wal_reader_guess_start(reader, error);
    if (ok && start == GUESS)
        piece->start = wal_reader_offset(reader);
    ok = ok && format_entries(piece, reader, start != GUESS, error);
    piece->end = wal_reader_offset(reader);
    piece->ending = wal_reader_ending(reader);
    wal_reader_close(reader);
    return ok;
}

static bool print_piece(void *context, size_t number, unsigned worker, struct error *error) {
    struct segment_dump *segment = context;
    struct piece piece = {.segment = segment, .number = number, .page = &segment->dump->pages[worker]};
    bool ok = format_piece(&piece, number ? GUESS : 0, error);
    if (!dump_await_turn(segment->dump, number) || segment->ending != WAL_GOES_ON) {
        piece.page->text.size = 0;
        ok = true;
    } else {
        if (piece.start != segment->boundary)
            ok = format_piece(&piece, segment->boundary, error);
        segment->boundary = piece.end;
        segment->ending = piece.ending;
    }
    vector_free(&piece.regions);
    return dump_pass_turn(segment->dump, piece.page, ok, error);
}

static bool print_heading(struct segment_dump *segment, struct error *error) {
    struct wal_reader *reader;
    if (!wal_reader_borrow((struct wal_input){.file = segment->file}, 0, 0, &reader, error))
        return false;
    const struct wal_format *format = wal_reader_format(reader);
    uint64_t size = source_file_size(segment->file);
    segment->pieces = format->compressed ? 1 : MAX(size / PIECE_SIZE, 1);
    struct page *page = &segment->dump->pages[0];
    page_add_metadata(page, "segment", source_file_name(segment->file),
                      json_pack("{sI ss sb ss}", "size", size, "codec",
                                format->indexed ? "IndexedWALEditCodec" : "WALCellCodec", "dictionaries",
                                format->compressed, "value_compression", compression_name(format->value_compression)));
    wal_reader_close(reader);
    return dump_print(page, error);
}

static bool print_segment(struct dump *dump, const struct wal_survey *survey, size_t chain, size_t number,
                          struct error *error) {
    struct segment_dump segment = {.dump = dump};
    if (!wal_survey_open_segment(survey, chain, number, &segment.file, error))
        return false;
    bool ok = print_heading(&segment, error) && dump_pieces(dump, segment.pieces, print_piece, &segment, error);
    if (ok && segment.ending == WAL_ENDS_TORN && source_file_size(segment.file))
        tell_note("%s: ends inside what starts at offset %" PRIu64 ", as after a crash or while being written",
                  source_file_name(segment.file), segment.boundary);
    source_file_close(segment.file);
    return ok;
}

static bool print_segments(struct dump *dump, struct error *error) {
    const location_list *files;
    struct wal_survey *survey;
    if (!layout_wal_segments(dump->layout, &files, error))
        return false;
    if (!files->count)
        return fail(error, STATUS_USAGE, NO_SEGMENTS);
    if (!wal_survey_open(files, &dump->invocation->resources, &survey, error))
        return false;
    bool ok = true;
    for (size_t chain = 0; chain < survey->chains.count; chain++)
        for (size_t i = 0; ok && i < survey->chains.items[chain].segments.count; i++)
            ok = print_segment(dump, survey, chain, i, error) || dump_goes_on(dump, error);
    wal_survey_close(survey);
    return ok;
}

static bool run(struct invocation *invocation, struct error *error) {
    return dump_run(invocation, print_segments, error);
}

const struct command wal_dump_command = {
    .name = "wal dump",
    .operands = "SOURCE...",
    .summary = "Print the entries of WAL segments",
    .description = "Prints each server's segments, oldest first: every entry with its cells and markers. If the "
                   "sources hold SYSTEM.CATALOG, rows are also shown as Phoenix's columns and values.\n\n"
                   "A damaged segment is printed up to the damage, the others follow, and the exit status is 65.",
    .examples = {{"See the last hour's writes to a table",
                  "rekindle wal dump /mnt/hbase --table SHOP.ORDERS --since 1h"},
                 {"List flushes and compactions", "rekindle wal dump /mnt/hbase --markers"},
                 {"Count entries by table",
                  "rekindle wal dump /mnt/hbase --raw --json | jq -r '.table // empty' | sort | uniq -c"}},
    .groups = {&format_options, &place_options, &wal_dump_options, &source_options, &resource_options},
    .run = run,
};
