#include "cmd/inspect/dump.h"

#include "cmd/common/print.h"

enum { LARGE_PAGE = 256 << 10 };

static bool only_single_files(const source_list *sources) {
    vector_each (source, sources)
        if (!source_is_single_file(*source))
            return false;
    return true;
}

static bool find_catalog(struct dump *dump, struct error *error) {
    struct invocation *invocation = dump->invocation;
    const source_list *sources = &invocation->sources;
    if (inspect_settings.raw || inspect_settings.without_cells || inspect_settings.format == FORMAT_CELLS)
        return true;
    if (inspect_settings.catalog_address) {
        if (!source_open(inspect_settings.catalog_address, &invocation->source_options, &dump->catalog_source, error))
            return false;
        dump->catalog_sources = (source_list){&dump->catalog_source, 1, 1};
        sources = &dump->catalog_sources;
    } else if (only_single_files(sources)) {
        return true;
    }
    if (!cluster_open(sources, &invocation->cluster_options, &invocation->resources, &dump->cluster, error) ||
        !cluster_catalog(dump->cluster, &dump->catalog, error)) {
        dump->catalog = nullptr;
        tell_note("rows are not decoded, as the catalog cannot be read: %s", error->message);
    }
    return true;
}

bool dump_run(struct invocation *invocation, dump_files *print_files, struct error *error) {
    inspect_settle_format(invocation, true);
    unsigned threads = invocation->resources.threads;
    struct dump dump = {.invocation = invocation,
                        .pages = pages_new(threads),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .turn_passed = PTHREAD_COND_INITIALIZER};
    bool ok = open_sources(invocation, error) && layout_open(&invocation->sources, &dump.layout, error) &&
              find_catalog(&dump, error) && print_files(&dump, error);
    uint64_t items = 0;
    for (unsigned i = 0; i < threads; i++)
        items += dump.pages[i].items;
    if (dump.fault.status && ok) {
        *error = dump.fault;
        ok = false;
    } else if (dump.fault.status) {
        tell_error("%s", dump.fault.message);
    } else if (ok && !items &&
               (inspect_settings.tables.count || inspect_settings.regions.count || inspect_settings.row.size)) {
        tell_note("nothing matches the filters");
    }
    pages_free(dump.pages, threads);
    if (dump.cluster)
        cluster_close(dump.cluster);
    source_close(dump.catalog_source);
    layout_close(dump.layout);
    return ok;
}

bool dump_goes_on(struct dump *dump, const struct error *error) {
    if (error->status == STATUS_IO)
        return false;
    if (dump->fault.status)
        tell_error("%s", dump->fault.message);
    dump->fault = *error;
    return true;
}

bool dump_pieces(struct dump *dump, size_t count, parallel_task *run, void *context, struct error *error) {
    dump->turn = 0;
    dump->broken = false;
    return parallel_for(dump->invocation->resources.threads, count, run, context, error);
}

bool dump_await_turn(struct dump *dump, size_t piece) {
    pthread_mutex_lock(&dump->lock);
    while (dump->turn != piece)
        pthread_cond_wait(&dump->turn_passed, &dump->lock);
    pthread_mutex_unlock(&dump->lock);
    return !dump->broken;
}

bool dump_print(struct page *page, struct error *error) {
    bool ok = print_bytes(buffer_bytes(&page->text), error);
    page->text.size = 0;
    return ok;
}

bool dump_relieve(struct dump *dump, size_t piece, struct page *page, struct error *error) {
    return page->text.size < LARGE_PAGE || dump->turn != piece || dump->broken || dump_print(page, error);
}

bool dump_pass_turn(struct dump *dump, struct page *page, bool ok, struct error *error) {
    if (dump->broken)
        page->text.size = 0;
    ok = dump_print(page, error) && ok;
    pthread_mutex_lock(&dump->lock);
    dump->broken |= !ok;
    dump->turn++;
    pthread_cond_broadcast(&dump->turn_passed);
    pthread_mutex_unlock(&dump->lock);
    return ok;
}
