#include "wal/marker.h"

#include "formats/protobuf.h"
#include "wal/wal.pb-c.h"

#include <inttypes.h>

const char *marker_kind_name(enum marker_kind kind) {
    static const char *const names[] = {
        [MARKER_OTHER] = "other",
        [MARKER_FLUSH_START] = "flush-start",
        [MARKER_FLUSH_COMMIT] = "flush-commit",
        [MARKER_FLUSH_ABORT] = "flush-abort",
        [MARKER_FLUSH_EMPTY] = "flush-empty",
        [MARKER_COMPACTION] = "compaction",
        [MARKER_OPEN] = "open",
        [MARKER_CLOSE] = "close",
        [MARKER_BULK_LOAD] = "bulk-load",
        [MARKER_REPLICATION] = "replication",
    };
    return names[kind];
}

/* The marker must have room for the files. */
static void add_files(struct wal_marker *marker, ProtobufCBinaryData family, char *const *paths, size_t count,
                      bool removed, struct arena *arena) {
    struct bytes kept_family = arena_copy(arena, (struct bytes){family.data, family.len});
    for (size_t i = 0; i < count; i++) {
        const char *slash = strrchr(paths[i], '/');
        const char *name = arena_text(arena, bytes_of(slash ? slash + 1 : paths[i]));
        marker->files.items[marker->files.count++] = (struct marker_file){kept_family, name, removed};
    }
}

static void add_stores(struct wal_marker *marker, WalPb__Store *const *stores, size_t count, struct arena *arena) {
    size_t files = 0;
    for (size_t i = 0; i < count; i++)
        files += stores[i]->n_files;
    marker->files.items = arena_array(arena, files, sizeof *marker->files.items);
    for (size_t i = 0; i < count; i++)
        add_files(marker, stores[i]->family, stores[i]->files, stores[i]->n_files, false, arena);
}

/* HBase writes -1 for "no id". */
static uint64_t named(uint64_t sequence) {
    return sequence > INT64_MAX ? 0 : sequence;
}

/* The kinds from `first` to `last` are in the order of HBase's codes. */
static bool decode_event(struct bytes value, struct arena *scratch, enum marker_kind first, enum marker_kind last,
                         struct arena *arena, struct wal_marker *marker) {
    const WalPb__Event *event = message_unpack(&wal_pb__event__descriptor, value, scratch);
    if (!event)
        return false;
    bool known = event->action <= last - first;
    marker->kind = known ? first + event->action : MARKER_OTHER;
    marker->named_sequence = named(event->sequence);
    add_stores(marker, event->stores, event->n_stores, arena);
    return known;
}

static bool decode_compaction(struct bytes value, struct arena *scratch, struct arena *arena,
                              struct wal_marker *marker) {
    const WalPb__Compaction *compaction = message_unpack(&wal_pb__compaction__descriptor, value, scratch);
    if (!compaction)
        return false;
    marker->kind = MARKER_COMPACTION;
    marker->files.items = arena_array(arena, compaction->n_inputs + compaction->n_outputs, sizeof *marker->files.items);
    add_files(marker, compaction->family, compaction->inputs, compaction->n_inputs, true, arena);
    add_files(marker, compaction->family, compaction->outputs, compaction->n_outputs, false, arena);
    return true;
}

static bool decode_bulk_load(struct bytes value, struct arena *scratch, struct arena *arena,
                             struct wal_marker *marker) {
    const WalPb__BulkLoad *load = message_unpack(&wal_pb__bulk_load__descriptor, value, scratch);
    if (!load)
        return false;
    marker->kind = MARKER_BULK_LOAD;
    marker->named_sequence = named(load->sequence);
    add_stores(marker, load->stores, load->n_stores, arena);
    return true;
}

bool wal_marker_decode(const struct wal_entry *entry, const struct wal_cell *cell, struct arena *arena,
                       struct wal_marker *marker, struct error *error) {
    *marker = (struct wal_marker){.sequence = entry->sequence, .write_time = entry->write_time};
    struct bytes qualifier = cell->cell.qualifier;
    struct bytes value = cell->cell.value;
    struct arena scratch = {};
    bool ok = true;
    if (bytes_equal(qualifier, BYTES("HBASE::FLUSH")))
        ok = decode_event(value, &scratch, MARKER_FLUSH_START, MARKER_FLUSH_EMPTY, arena, marker);
    else if (bytes_start_with(qualifier, BYTES("HBASE::REGION_EVENT")))
        ok = decode_event(value, &scratch, MARKER_OPEN, MARKER_CLOSE, arena, marker);
    else if (bytes_equal(qualifier, BYTES("HBASE::COMPACTION")))
        ok = decode_compaction(value, &scratch, arena, marker);
    else if (bytes_equal(qualifier, BYTES("HBASE::BULK_LOAD")))
        ok = decode_bulk_load(value, &scratch, arena, marker);
    else if (bytes_equal(qualifier, BYTES("HBASE::REPLICATION_MARKER")))
        marker->kind = MARKER_REPLICATION;
    arena_free(&scratch);
    return ok ||
           fail(error, STATUS_DAMAGED, "the marker in the entry at offset %" PRIu64 " does not parse", entry->offset);
}
