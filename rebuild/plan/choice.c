/* Proves what each method needs, and takes the cheaper of those that hold. */
#include "rebuild/plan/table_job.h"

#include "formats/base/clock.h"
#include "rebuild/output/hfiles.h"
#include "rebuild/table/history.h"

/* Phoenix creates an index's HBase table about when it records the index. */
enum { CREATION_SLACK_MS = 60 * 1000, RESUMING_SLACK_MS = 1000 };

#define for_each_open_job(job, table)                                                                                  \
    vector_each (job, &(table)->jobs)                                                                                  \
        if (!(*(job))->refusal)

/* A failure to read stops the run. Any other only refuses this table's indexes. */
static bool refuse_all(struct plan *plan, struct table_job *table, const struct error *error) {
    const struct error *shared = memcpy(arena_new(&plan->arena, struct error), error, sizeof *error);
    for_each_open_job (job, table)
        (*job)->refusal = shared;
    return error->status != STATUS_IO;
}

static bool find_tables(struct plan *plan, struct table_job *table, struct error *error) {
    bool unlogged = false;
    vector_each (job, &table->jobs)
        unlogged = unlogged || (*job)->index->data_unlogged;
    if (!cluster_table(plan->cluster, table->name, unlogged, &table->data, error))
        return false;
    if (!table->data)
        return fail(error, STATUS_REFUSED, "the sources do not hold the data table %s; add its folder or a snapshot",
                    table->name);
    if (table_fault(table->data)) {
        *error = *table_fault(table->data);
        return false;
    }
    vector_each (entry, &table->jobs) {
        struct index_job *job = *entry;
        job->horizon = cluster_horizon(plan->cluster, table->data);
        if (!cluster_table(plan->cluster, job->index->index_table, job->index->index_unlogged, &job->index_table,
                           error))
            return false;
    }
    return true;
}

static bool check_writable(const struct index_job *job, const struct index_shape *shape, struct error *error) {
    vector_each (family, &shape->families) {
        if (!output_check_family(job->index->index_table, job->index_table, *family, error))
            return false;
    }
    return true;
}

/* load.sh asks for state b after emptying an index, and in any state but these. */
static bool check_key_order(const struct plan *plan, const struct index_info *index, struct error *error) {
    bool will_resume = plan->requested == METHOD_FULL || !strchr("aied", index->state);
    return plan->only_compares || !index->key_order_will_change || !will_resume ||
           fail(error, STATUS_REFUSED,
                "its descending keys are laid out as before Phoenix 4.5, and resuming its maintenance changes that; "
                "run ALTER INDEX ... REBUILD ASYNC first, copy the inputs again, and use --method reconcile");
}

static void check_definitions(struct plan *plan, struct table_job *table, const struct catalog *catalog) {
    struct maintainer *maintainer = maintainer_new(catalog, table_descriptor(table->data), table->path);
    VECTOR(struct index_job *) accepted = {};
    struct error error;
    for_each_open_job (job, table) {
        uint32_t number = 0;
        const struct table_descriptor *descriptor =
            (*job)->index_table ? table_descriptor((*job)->index_table) : nullptr;
        if (maintainer_add(maintainer, (*job)->index, descriptor, &number, &error))
            *vector_add(&accepted) = *job;
        else
            job_refuse(plan, table, *job, &error);
    }
    for (size_t i = 0; i < accepted.count; i++) {
        if (!check_writable(accepted.items[i], maintainer_shape(maintainer, (uint32_t)i), &error) ||
            !check_key_order(plan, accepted.items[i]->index, &error))
            job_refuse(plan, table, accepted.items[i], &error);
    }
    vector_free(&accepted);
    maintainer_free(maintainer);
}

static void judge_reconcile(struct plan *plan, const struct table_job *table, struct index_job *job) {
    const struct table *index = job->index_table;
    struct method_verdict *verdict = &job->reconcile;
    int64_t last_maintained = job->maintained ? index_failure_time(job->index) : job->index->state_time;
    verdict->considered = true;
    if (!index) {
        verdict->reason = arena_printf(&plan->arena, "the sources do not hold the index table %s; add its folder",
                                       job->index->index_table);
    } else if (table_fault(index)) {
        verdict->reason = table_fault(index)->message;
    } else if (table_snapshot(index) && table_complete_until(index) < last_maintained) {
        verdict->reason =
            arena_printf(&plan->arena, "the snapshot %s is from %s, so it lacks rows that the index had when it failed",
                         table_snapshot(index), show_time(table_complete_until(index)).text);
    } else {
        verdict->proven = true;
        verdict->reason = "the data table and the index table are both complete";
        verdict->cost = table_size(table->data, FAMILIES_DATA) + table_size(index, index_families(job->index));
    }
}

static int64_t oldest_region(const struct table *table) {
    int64_t oldest = INT64_MAX - CREATION_SLACK_MS;
    for (size_t i = 0; i < table_region_count(table); i++)
        oldest = MIN(oldest, table_region(table, i)->id);
    return oldest;
}

/* Why the index may be wrong outside its window, as far as metadata shows; or NULL. */
static const char *doubt_about(const struct table_job *table, const struct index_job *job) {
    const struct index_info *index = job->index;
    int64_t failure = index_failure_time(index);
    /* REBUILD ASYNC records its time just after the state. A plain REBUILD erases the index, and records nothing. */
    bool resumed = index->async_rebuild_time && index->async_rebuild_time >= index->state_time - RESUMING_SLACK_MS;
    if (!job->window_start)
        return "no window is on record, as INDEX_DISABLE_TIMESTAMP is 0; --since would give one";
    if (job->window_end && job->window_end <= job->window_start)
        return "--until is not after the start of the window";
    if (index->where_ignored)
        return "clients ignore the WHERE of an index on an immutable table, so it holds rows that no history explains";
    if (index->state == 'c')
        return "the index was created disabled, and never built";
    if ((index->state == 'b' || index->state == 'r') && !resumed)
        return "the index is building, and not after ALTER INDEX ... REBUILD ASYNC, so it may be unfinished or erased";

    if (index->key_order_time >= job->window_start && index->key_order_time - CREATION_SLACK_MS > index->create_time)
        return "Phoenix may have changed the layout of its descending keys in the window, without rewriting them";

    int64_t created = index->create_time ? index->create_time : oldest_region(table->data) + CREATION_SLACK_MS;
    if (job->index_table && job->index_table != table->data &&
        table_emptied_after(job->index_table, MAX(failure ? failure : job->window_start, created)))
        return "the index table's regions are newer than the window, so it has been emptied since";
    if (job->index_table && job->index_table != table->data &&
        table_restored_since(job->index_table, job->window_start))
        return "the index table has gone back to earlier files since the window opened, as from a snapshot";
    if (index->kind == INDEX_LOCAL && index->on_view && table_inherits_local_rows(table->data))
        return "the table was split or merged, where Phoenix loses the rows of a view's local index";
    return nullptr;
}

static int compare_times(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

struct history_proof {
    int64_t since; /* the earliest window that holds, or INT64_MAX */
    struct history_facts facts;
    struct error refusal; /* of the latest that does not */
};

/* A later window needs less, so the earliest that holds serves every index from there on. */
static bool prove_earliest(struct table *data, const int64_t *starts, size_t count, int64_t until,
                           struct history_proof *proof, struct error *error) {
    proof->since = INT64_MAX;
    for (size_t low = 0, high = count; low < high;) {
        size_t next = low ? low + (high - low) / 2 : 0;
        struct history_facts facts;
        if (table_prove_history(data, (struct time_window){starts[next], until ? until : INT64_MAX}, &facts, error)) {
            proof->since = starts[next];
            proof->facts = facts;
            high = next;
        } else if (error->status == STATUS_IO) {
            return false;
        } else {
            proof->refusal = *error;
            low = next + 1;
        }
    }
    return true;
}

static bool judge_replay(struct plan *plan, struct table_job *table, struct error *error) {
    VECTOR(int64_t) starts = {};
    for_each_open_job (job, table) {
        (*job)->replay = (struct method_verdict){.considered = true, .reason = doubt_about(table, *job)};
        if (!(*job)->replay.reason)
            *vector_add(&starts) = (*job)->window_start;
    }
    vector_sort(&starts, compare_times);
    struct history_proof proof = {};
    bool ok = prove_earliest(table->data, starts.items, starts.count, cluster_until(plan->cluster), &proof, error);
    table->history_has_holes = proof.facts.has_small_holes;
    const char *missing = arena_text(&plan->arena, bytes_of(proof.refusal.message));
    for_each_open_job (job, table) {
        struct method_verdict *verdict = &(*job)->replay;
        if (verdict->reason)
            continue;
        verdict->proven = (*job)->window_start >= proof.since;
        verdict->cost = verdict->proven ? proof.facts.cost : 0;
        verdict->reason =
            verdict->proven ? "the inputs hold every write of the window, and each row's state before it" : missing;
    }
    vector_free(&starts);
    return ok;
}

/* One pass serves all of a table's indexes, so they take the same method where they can. */
static const char *why_reconcile_all(const struct table_job *table) {
    uint64_t replay = 0;
    uint64_t data = table_size(table->data, FAMILIES_DATA);
    uint64_t reconcile = data;
    bool replay_needed = false;
    const struct table *counted = nullptr;
    for_each_open_job (entry, table) {
        const struct index_job *job = *entry;
        if (job->reconcile.proven && !job->replay.proven)
            return "another index of the table needs the same pass over it";
        replay_needed = replay_needed || (job->replay.proven && !job->reconcile.proven);
        replay = MAX(replay, job->replay.cost);
        if (job->reconcile.proven && job->index_table != counted)
            reconcile += job->reconcile.cost - MIN(data, job->reconcile.cost);
        counted = job->index_table;
    }
    if (table->history_has_holes)
        return "the WALs skip a few sequence ids between segments, which is most likely harmless, and it does not "
               "depend on them";
    return !replay_needed && reconcile <= replay ? "it reads no more than replay would, and checks every row" : nullptr;
}

static void refuse_reconcile(struct plan *plan, struct table_job *table, struct index_job *job) {
    const struct error *fault = job->index_table ? table_fault(job->index_table) : nullptr;
    struct error error;
    error_set(&error, fault ? fault->status : STATUS_REFUSED, "%s. --method full needs none of the index's files",
              job->reconcile.reason);
    job_refuse(plan, table, job, &error);
}

static void choose(struct plan *plan, struct table_job *table) {
    const char *why_reconcile = plan->requested == METHOD_DEFAULT ? why_reconcile_all(table) : nullptr;
    for_each_open_job (entry, table) {
        struct index_job *job = *entry;
        job->method = plan->requested;
        job->reason = job->neighbour ? "it shares its table with an index that was asked for" : "it was asked for";
        if (plan->requested == METHOD_FULL)
            continue;
        if (plan->requested == METHOD_RECONCILE) {
            if (!job->reconcile.proven)
                refuse_reconcile(plan, table, job);
        } else if (!job->replay.proven) {
            job_rule_out_replay(plan, table, job, job->replay.reason);
        } else if (why_reconcile && job->reconcile.proven) {
            job->method = METHOD_RECONCILE;
            job->reason = why_reconcile;
        } else if (plan->requested == METHOD_DEFAULT) {
            job->method = METHOD_REPLAY;
            job->reason =
                job->reconcile.proven ? "it reads less than reconcile would" : "reconcile cannot be proved right";
        }
    }
}

bool table_job_choose(struct plan *plan, struct table_job *table, struct error *error) {
    const struct catalog *catalog = nullptr;
    if (!cluster_catalog(plan->cluster, &catalog, error) || !find_tables(plan, table, error) ||
        !table_job_find_path(table, error))
        return refuse_all(plan, table, error);
    check_definitions(plan, table, catalog);
    for_each_open_job (job, table) {
        if (plan->requested != METHOD_FULL)
            judge_reconcile(plan, table, *job);
    }
    if ((plan->requested == METHOD_DEFAULT || plan->requested == METHOD_REPLAY) && !judge_replay(plan, table, error))
        return false;
    choose(plan, table);
    return true;
}
