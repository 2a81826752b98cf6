#include "rebuild/stats/rules.h"

#include "rebuild/table/visibility.h"

bool next_family_run(const struct count_rules *rules, const struct row *row, struct family_run *run) {
    if (!row->cells.count)
        return false;
    const struct cell *end = row->cells.items + row->cells.count;
    run->start = run->end = run->end ? run->end : row->cells.items;
    while (run->end < end && run->family < rules->families.count) {
        struct bytes family = run->start->family;
        int order = bytes_compare(rules->families.items[run->family].name, family);
        if (order < 0) {
            run->family++;
            continue;
        }
        while (run->end < end && bytes_equal(run->end->family, family))
            run->end++;
        if (!order)
            return true;
        run->start = run->end;
    }
    return false;
}

static bool is_scanned_whole(const struct family_rules *family, const struct row *row) {
    return !family->unscanned && family->versions >= (row->plain ? 1 : UINT32_MAX) &&
           family->expired_before == INT64_MIN;
}

/* Moves the cells that HBase's scan returns down to `kept`, and returns their end. */
static struct cell *keep_scanned(const struct family_rules *family, struct family_run run, struct cell *kept) {
    struct bytes qualifier = {};
    uint32_t version = 0;
    for (const struct cell *cell = run.start; cell < run.end; cell++) {
        version = bytes_equal(cell->qualifier, qualifier) ? version + 1 : 1;
        qualifier = cell->qualifier;
        if (version > family->versions || (cell->timestamp < family->expired_before && version > family->min_versions))
            continue;
        if (kept != cell)
            *kept = *cell;
        kept++;
    }
    return kept;
}

static bool apply_checker(const struct count_rules *rules, struct row *row) {
    if (rules->newest_write_only)
        row_drop_older_than(row, row_newest_timestamp(row));
    const struct cell *empty = row_find(row, rules->empty_family, rules->empty_qualifier);
    if (!empty)
        return false;
    bool verified = bytes_equal(empty->value, BYTES("\1"));
    size_t at = (size_t)(empty - row->cells.items);
    if (rules->hides_empty_cell && row->cells.count > 1)
        memmove(&row->cells.items[at], empty + 1, (--row->cells.count - at) * sizeof *empty);
    return verified;
}

static bool row_has_expired(const struct count_rules *rules, const struct row *row) {
    const struct cell *empty = row_find(row, rules->empty_family, rules->empty_qualifier);
    return empty && empty->timestamp < rules->rows_expired_before;
}

[[gnu::noinline]] static void keep_scanned_families(const struct count_rules *rules, struct row *row) {
    struct cell *kept = row->cells.items;
    for (struct family_run run = {}; next_family_run(rules, row, &run);) {
        const struct family_rules *family = &rules->families.items[run.family];
        if (is_scanned_whole(family, row) && kept == run.start)
            kept += run.end - run.start;
        else if (!family->unscanned)
            kept = keep_scanned(family, run, kept);
    }
    row->cells.count = (size_t)(kept - row->cells.items);
}

bool count_rules_apply(const struct count_rules *rules, struct row *row) {
    row_keep_unhidden(row);
    if (!row->cells.count)
        return true;
    const struct family_rules *first = rules->families.items;
    struct bytes family = row->cells.items[0].family;
    if (!rules->families.count || !is_scanned_whole(first, row) || !bytes_equal(family, first->name) ||
        !bytes_equal(family, vector_last(&row->cells)->family))
        keep_scanned_families(rules, row);
    if (rules->rows_expired_before && row_has_expired(rules, row))
        row->cells.count = 0;
    return !rules->checked || !row->cells.count || apply_checker(rules, row);
}
