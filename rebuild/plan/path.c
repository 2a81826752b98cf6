/* The catalog does not say which write path a table uses. Its coprocessors do; without its descriptor, what Phoenix
 * wrote does. */
#include "rebuild/plan/table_job.h"

#include "rebuild/table/visibility.h"

enum { ROWS_TO_ASK = 1000, STATUS_VERIFIED = 1, STATUS_UNVERIFIED = 2 };

struct evidence {
    bool found;
    int64_t timestamp;
    enum write_path path;
};

static void weigh_row(const struct row *row, struct evidence *evidence) {
    vector_each (cell, &row->cells) {
        bool is_empty_cell =
            bytes_equal(cell->qualifier, BYTES("_0")) || bytes_equal(cell->qualifier, BYTES("\0\0\0\0"));
        if (cell->type != CELL_PUT || !is_empty_cell || (evidence->found && cell->timestamp <= evidence->timestamp))
            continue;
        bool is_status = cell->value.size == 1 &&
                         (cell->value.data[0] == STATUS_VERIFIED || cell->value.data[0] == STATUS_UNVERIFIED);
        *evidence = (struct evidence){true, cell->timestamp, is_status ? WRITE_PATH_CONSISTENT : WRITE_PATH_LEGACY};
    }
}

static bool weigh_index(struct table *index, struct evidence *evidence, struct error *error) {
    if (!index || table_fault(index))
        return true;
    enum step step = table_load_edits(index, error) ? STEP_END : STEP_FAILED;
    size_t asked = 0;
    for (size_t region = 0; step == STEP_END && region < table_region_count(index); region++) {
        struct table_cursor *cursor = table_cursor_for_region(index, region, FAMILIES_DATA);
        struct row *row = nullptr;
        step = table_cursor_seek(cursor, (struct bytes){}, error) ? STEP_ITEM : STEP_FAILED;
        while (step == STEP_ITEM && asked++ < ROWS_TO_ASK &&
               (step = table_cursor_next(cursor, &row, error)) == STEP_ITEM)
            weigh_row(row, evidence);
        table_cursor_close(cursor);
    }
    table_release_edits(index);
    return step != STEP_FAILED;
}

static bool has_coprocessor(const struct table *table, const char *class_name) {
    return table && table_descriptor(table) && descriptor_coprocessor(table_descriptor(table), class_name);
}

bool table_job_find_path(struct table_job *table, struct error *error) {
    bool consistent = has_coprocessor(table->data, "org.apache.phoenix.hbase.index.IndexRegionObserver");
    bool needed = false;
    vector_each (job, &table->jobs) {
        consistent = consistent || has_coprocessor((*job)->index_table, "org.apache.phoenix.index.GlobalIndexChecker");
        needed = needed || (*job)->index->kind == INDEX_GLOBAL || (*job)->index->kind == INDEX_UNCOVERED;
    }
    table->path = consistent ? WRITE_PATH_CONSISTENT : WRITE_PATH_LEGACY;
    if (consistent || !needed || table_descriptor(table->data))
        return true;

    struct evidence evidence = {};
    const struct table *asked = nullptr;
    vector_each (job, &table->jobs) {
        if ((*job)->index_table != asked && (*job)->index->kind != INDEX_LOCAL &&
            !weigh_index((*job)->index_table, &evidence, error))
            return false;
        asked = (*job)->index_table;
    }
    table->path = evidence.found ? evidence.path : WRITE_PATH_LEGACY;
    return evidence.found || table_logs_index_records(table->data) ||
           fail(error, STATUS_REFUSED,
                "%s: the WALs do not show which of Phoenix's write paths maintains it; supply the table's folder",
                table->name);
}
