/* The features whose index rows cannot be worked out from a data row alone. */
#include "rebuild/index/compiled.h"

#define REMEDY "; rebuild it with Phoenix's IndexTool"

/* Release 5.3 repeats a table's plain TTL in the catalog. The descriptor's is the one that gets applied here. */
static bool descriptor_has_ttl(const struct table_descriptor *data, const struct table *table) {
    const struct family_descriptor *family = data ? descriptor_family(data, table->info.empty_family) : nullptr;
    const char *ttl = family ? settings_find(family->settings, "TTL") : nullptr;
    return ttl && !strcmp(ttl, table->ttl);
}

static bool check_ttl(const struct compile_context *context, const struct table *table, struct error *error) {
    if (!table_has_own_ttl(table) || table->index)
        return true;
    if (table->info.is_view)
        return fail(error, STATUS_REFUSED, "%s has a view-level TTL" REMEDY, table->info.label);
    if (table->ttl[strspn(table->ttl, "0123456789")])
        return fail(error, STATUS_REFUSED, "%s has a conditional TTL, %s" REMEDY, table->info.label, table->ttl);
    if (table->relaxed_ttl)
        return fail(error, STATUS_REFUSED,
                    "%s has a TTL with IS_STRICT_TTL=false, so its rows expire whenever a compaction runs" REMEDY,
                    table->info.label);
    return descriptor_has_ttl(context->data, table) ||
           fail(error, STATUS_REFUSED,
                "the catalog gives %s a TTL of %s seconds, but the inputs hold no table descriptor that agrees; supply "
                "the table's files, or set the TTL again with ALTER TABLE",
                table->info.label, table->ttl);
}

static bool check_lineage(const struct compile_context *context, const struct table *index, struct error *error) {
    for (const struct table *table = index; table; table = table->parent) {
        /* A flaw in a parent is the cause of any in its child. */
        if (table->flaw && !(table->parent && table->parent->flaw))
            return fail(error, STATUS_REFUSED,
                        "the catalog's entry for %s cannot be used: %s; supply all of "
                        "SYSTEM.CATALOG's files and WALs",
                        table->info.label, table->flaw);
        if (table->transformed)
            return fail(error, STATUS_REFUSED,
                        "%s is being transformed to another storage scheme, or has been, and its new table may hold "
                        "unverified rows" REMEDY,
                        table->info.label);
        if (!check_ttl(context, table, error))
            return false;
    }
    return true;
}

static bool check_ownership(const struct table *index, struct error *error) {
    const struct table *data = index->parent;
    if (index->info.is_local ? !index->index_id.size : index->home == data->home)
        return fail(error, STATUS_REFUSED, "the catalog does not set its rows apart from the data's");
    if (index->rival)
        return fail(error, STATUS_REFUSED,
                    "its rows in %s cannot be told from those of %s, since their keys start alike; drop one of the two "
                    "and create it again",
                    index->home->name, index->rival->info.label);
    /* ScanUtil.getTenantIdBytes does not invert it. */
    if (index->tenant_value.size && data->key->fields[0].descending)
        return fail(
            error, STATUS_REFUSED,
            "its table's tenant column is DESC, which a tenant's connections store differently from others" REMEDY);
    if (data->extended_by)
        return fail(
            error, STATUS_REFUSED,
            "the view %s adds key columns that the index lacks, so several data rows may share one index row" REMEDY,
            data->extended_by->info.label);
    return true;
}

bool check_features(const struct compile_context *context, const struct table *index, struct error *error) {
    if (index->info.transactional ||
        (context->data &&
         descriptor_coprocessor(context->data, "org.apache.phoenix.index.PhoenixTransactionalIndexer")))
        return fail(
            error, STATUS_REFUSED,
            "its table is transactional, and only the transaction manager knows which cells were committed" REMEDY);
    if (bytes_start_with(bytes_of(index->name), BYTES("PHOENIX_CDC_INDEX_")))
        return fail(error, STATUS_REFUSED, "it is a CDC index, which records changes rather than the table's state");
    if (index->eventual)
        return fail(error, STATUS_REFUSED,
                    "it is an eventually consistent index, which lags its table by design" REMEDY);
    if (!check_lineage(context, index, error))
        return false;
    if (index->parent->expiring_view)
        return fail(error, STATUS_REFUSED, "%s has a view-level TTL" REMEDY, index->parent->expiring_view->info.label);
    return check_ownership(index, error);
}
