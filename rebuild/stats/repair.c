#include "rebuild/stats/repair.h"

bool read_repair_open(struct read_repair *repair, struct cluster *cluster, const char *index_label,
                      const struct table *index_table, struct error *error) {
    *repair = (struct read_repair){};
    const struct catalog *catalog = nullptr;
    const struct index_info *index = nullptr;
    if (!cluster_catalog(cluster, &catalog, error) || !catalog_find_index(catalog, index_label, &index, error) ||
        !cluster_read_table(cluster, index->data_table, &repair->data, error))
        return false;
    if (!repair->data)
        return fail(error, STATUS_REFUSED, "the sources do not hold %s", index->data_table);
    uint32_t number = 0;
    repair->maintainer = maintainer_new(catalog, table_descriptor(repair->data), WRITE_PATH_CONSISTENT);
    if (!maintainer_add(repair->maintainer, index, table_descriptor(index_table), &number, error))
        return false;
    const struct index_shape *shape = maintainer_shape(repair->maintainer, number);
    repair->expiry = expiry_of(table_descriptor(repair->data), shape->expiry_family, shape->expiry_qualifier);
    repair->horizon = cluster_horizon(cluster, repair->data);
    return true;
}

void read_repair_close(struct read_repair *repair) {
    expiry_free(&repair->expiry);
    if (repair->maintainer)
        maintainer_free(repair->maintainer);
    if (repair->data)
        table_release_edits(repair->data);
}

static enum step find_data_row(const struct read_repair *repair, struct repair_room *room, struct row **state,
                               struct error *error) {
    size_t region = table_region_of(repair->data, buffer_bytes(&room->data_key));
    enum step step = visit_find(&room->visit, repair->data, region, buffer_bytes(&room->data_key), state, error);
    if (step != STEP_ITEM)
        return step;
    row_keep_current(*state, &repair->expiry, repair->horizon);
    return (*state)->cells.count ? STEP_ITEM : STEP_END;
}

bool read_repair_row(const struct read_repair *repair, struct repair_room *room, struct row *row, struct error *error) {
    row_clear(row);
    if (!maintainer_data_key(repair->maintainer, 0, row->key, (struct key_range){}, &room->data_key))
        return true;
    struct row *state = nullptr;
    enum step step = find_data_row(repair, room, &state, error);
    if (step != STEP_ITEM)
        return step == STEP_END;
    if (!room->worker)
        room->worker = maintainer_worker_new(repair->maintainer);
    const struct index_shape *shape = maintainer_shape(repair->maintainer, 0);
    const struct index_rows *implied =
        maintainer_apply(room->worker, state, table_region(repair->data, room->visit.region)->range);
    vector_each (wanted, &implied->rows) {
        for (size_t i = 0; bytes_equal(wanted->key, row->key) && i < wanted->cell_count; i++) {
            const struct index_cell *cell = &wanted->cells[i];
            *vector_add(&row->cells) = (struct cell){.family = shape->families.items[cell->family],
                                                     .qualifier = cell->qualifier,
                                                     .value = cell->value,
                                                     .timestamp = INT64_MAX,
                                                     .type = CELL_PUT};
        }
    }
    return true;
}

void repair_room_free(struct repair_room *room) {
    if (room->worker)
        maintainer_worker_free(room->worker);
    visit_end(&room->visit);
    buffer_free(&room->data_key);
}
