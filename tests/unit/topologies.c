/* Captured clusters, rearranged as operators' copies are. The untouched case gives the expected cells, and cases.c ties
 * those to Phoenix's own. */
#include "tests/unit/support/indexes.h"

#define SERVER_WALS "root/WALs/localhost,*"
#define ORDERS_REGION "root/data/default/SHOP.ORDERS/ae986be65260bfb4fbe0ccd4439155ed"
#define REPLAY "--method replay --overlap 1ms"

static const char *arranged(const char *name, const char *commands) {
    const char *folder = unpack_case(name);
    struct run run = run_shell("set -e; cd '%s'; %s", folder, commands);
    assert_status(run, 0);
    return folder;
}

static struct run rebuild(const char *folder, const char *arguments) {
    return run_shell("cd '%s' && rm -rf out && \"$REKINDLE\" rebuild -o out --no-stats %s", folder, arguments);
}

static void assert_repairs(const char *folder, const char *arguments, const char *table) {
    struct run run = rebuild(folder, arguments);
    assert_status(run, 0);
    cell_list got = {};
    cell_list wanted = {};
    cell_list_add(&got, parse_cells(read_text(text_of("%s/before/%s.cells", folder, table))));
    cell_list_load(&got, text_of("%s/out", folder), table);
    cell_list_add(&wanted, parse_cells(read_text(text_of("%s/after/%s.cells", folder, table))));
    assert_same_index(index_text(&got, true), index_text(&wanted, true), arguments);
    vector_free(&got);
    vector_free(&wanted);
}

static void assert_both_methods_repair(const char *folder, const char *sources, const char *table) {
    assert_repairs(folder, text_of("%s " REPLAY, sources), table);
    assert_repairs(folder, text_of("%s --method reconcile", sources), table);
}

static void assert_refuses(const char *folder, const char *arguments, const char *cause) {
    struct run run = rebuild(folder, arguments);
    assert_status(run, STATUS_REFUSED);
    assert_contains(run.err, cause);
    cr_assert(!path_exists(text_of("%s/out", folder)));
}

Test(topologies, the_wals_of_a_dead_server_that_are_being_split) {
    const char *folder = arranged("first", "mv " SERVER_WALS " $(echo " SERVER_WALS ")-splitting");
    assert_both_methods_repair(folder, "root", "SHOP.BY_CUSTOMER");
}

Test(topologies, recovered_edits_stand_in_for_a_dead_servers_wals) {
    const char *folder = arranged("first", "n=0; for segment in " SERVER_WALS "/*[0-9]; do n=$((n + 1)); "
                                           "for edits in root/data/default/*/*/recovered.edits; do "
                                           "cp $segment $edits/000000000000000099$n; done; rm $segment; done");
    assert_repairs(folder, "root " REPLAY, "SHOP.BY_CUSTOMER");
    assert_repairs(folder, "root --method reconcile", "SHOP.BY_CUSTOMER");
}

Test(topologies, recovered_hfiles_are_part_of_the_table) {
    const char *folder =
        arranged("first-recent", "cd " ORDERS_REGION "/0; mkdir recovered.hfiles; cp c81* recovered.hfiles/ab12");
    assert_repairs(folder, "root --method reconcile", "SHOP.BY_CUSTOMER");
}

Test(topologies, a_wal_root_apart_and_the_same_files_twice) {
    const char *folder = arranged("topology", "mkdir logs; mv root/WALs root/oldWALs logs; cp -r logs again");
    assert_both_methods_repair(folder, "logs root again root logs/oldWALs", "TOP.USERS_NAME");
    assert_refuses(folder, "root", "no WAL");
}

Test(topologies, a_snapshot_is_continued_by_the_wals) {
    const char *folder = arranged("topology", "true");
    assert_both_methods_repair(folder, "root --snapshot events-in-window", "TOP.EVENTS_KIND");
}

#define EXPORT                                                                                                         \
    "mkdir export; cd root; mkdir -p archive/data; cp -r data/default archive/data; rm -r "                            \
    "archive/data/*/*/.tabledesc; mv archive mobdir "                                                                  \
    ".hbase-snapshot ../export"

Test(topologies, exported_snapshots_need_no_wals) {
    const char *folder = arranged("inherited", EXPORT);
    assert_repairs(folder, "export", "INH.TOWNS");
    assert_repairs(folder, "export", "INH.LETTERS_SENDER");
    assert_refuses(folder, "export " REPLAY, "--method reconcile would do instead");
    assert_repairs(folder, "export root/WALs root/oldWALs --index INH.LETTERS_SENDER " REPLAY, "INH.LETTERS_SENDER");
}

Test(topologies, a_missing_mob_file_is_damage) {
    struct run run = rebuild(arranged("inherited", "rm -r root/mobdir"), "root --index INH.LETTERS_SENDER");
    assert_status(run, STATUS_DAMAGED);
}

Test(topologies, a_hole_between_regions_is_refused) {
    const char *folder = arranged("topology", "rm -r root/data/default/TOP.USERS/7b7692*");
    assert_refuses(folder, "root --index TOP.USERS_NAME", "its regions do not fit together");
    /* The other table's index is done, and the exit status still tells. */
    struct run run = rebuild(folder, "root");
    assert_status(run, STATUS_REFUSED);
    cr_assert(path_exists(text_of("%s/out/hfiles/TOP.EVENTS_KIND", folder)));
    cr_assert(!path_exists(text_of("%s/out/hfiles/TOP.USERS_NAME", folder)));
}

Test(topologies, a_parent_whose_files_are_gone_is_refused) {
    const char *folder = arranged("topology", "rm -r root/data/default/TOP.EVENTS/c86d5b*");
    assert_refuses(folder, "root --index TOP.EVENTS_KIND", "neither data/ nor archive/");
}

Test(topologies, a_table_copied_before_its_split_is_refused) {
    const char *folder = arranged("topology", "rm -r root/data/default/TOP.EVENTS/{3ff599,a072fc}*");
    assert_refuses(folder, "root --index TOP.EVENTS_KIND", "copy the table's folder again");
}

Test(topologies, a_missing_file_that_a_marker_names_is_refused) {
    const char *folder = arranged("topology", "rm root/data/default/TOP.EVENTS/c086e6*/0/4f5b11*");
    assert_refuses(folder, "root --index TOP.EVENTS_KIND --method full", "4f5b11");
}

Test(topologies, a_server_without_wals_is_refused) {
    const char *folder = arranged("topology", "rm -r root/WALs/localhost,38093,*");
    cr_assert_eq(rebuild(folder, "root").status, STATUS_REFUSED);
}

Test(topologies, a_lost_segment_is_not_taken_for_a_healthy_catalog) {
    assert_refuses(arranged("first-gap", "true"), "root", "lost WAL segment");
    assert_refuses(arranged("first-gap", "rm " SERVER_WALS "/*.1798896689666"), "root", "lost WAL segment");
}

Test(topologies, files_alone_need_the_operators_word) {
    const char *folder = arranged("first", "rm -r root/WALs");
    assert_refuses(folder, "root --index SHOP.BY_CUSTOMER", "--until");
    struct run run = run_shell("cd '%s' && \"$REKINDLE\" verify root --until 1798896723000", folder);
    assert_status(run, 0); /* the files were flushed before the failure */
}

Test(topologies, replay_needs_no_index_files_but_reconcile_does) {
    const char *folder = arranged("first-recent", "rm -r root/data/default/SHOP.BY_CUSTOMER");
    assert_repairs(folder, "root --overlap 1ms", "SHOP.BY_CUSTOMER");
    assert_refuses(folder, "root --method reconcile", "--method full");
}

Test(topologies, replay_refuses_an_index_that_has_lost_its_rows) {
    const char *folder = arranged("first-recent", "rm root/data/default/SHOP.BY_CUSTOMER/*/0/*");
    assert_refuses(folder, "root " REPLAY, "never finished or has been erased");
    /* Left to choose, it reconciles. */
    struct run run = rebuild(folder, "root --overlap 1ms --json");
    assert_status(run, 0);
    assert_contains(run.out, "\"reconcile\"");
}

Test(topologies, a_marker_that_only_the_horizon_would_beat_is_refused) {
    const char *folder = arranged("drift-tombstone", "true");
    const char *markers = run_shell("cut -f4 '%s/before/DT.BY_MAKER.cells' | sort -n | tail -1", folder).out;
    int64_t marker = strtoll(markers, nullptr, 10);
    assert_refuses(folder, text_of("root --index DT.BY_MAKER --until %lld", (long long)marker + 1), "major-compact");
    assert_repairs(folder, text_of("root --index DT.BY_MAKER --until %lld", (long long)marker + 2), "DT.BY_MAKER");
}

Test(topologies, rows_newer_than_the_horizon_are_left_alone) {
    const char *folder = arranged("drift", "true");
    struct run run = rebuild(folder, "root --index DR.BY_CITY");
    assert_status(run, 0);
    const json_t *index = json_at(parse_json(read_text(text_of("%s/out/manifest.json", folder))), "indexes.0");
    /* The ghost and the failed write have no data row to vouch for them; the erased and the moved one do. */
    cr_assert_eq(json_integer_value(json_at(index, "rows_unjudged")), 2);
    cr_assert_eq(json_integer_value(json_at(index, "rows_deleted")), 2);
}

Test(topologies, a_healthy_index_yields_no_files) {
    const char *folder = arranged("layouts", "true");
    struct run run = rebuild(folder, "root --index LAY.UNHARMED");
    assert_status(run, 0);
    cr_assert(!path_exists(text_of("%s/out/hfiles", folder)));
}

Test(topologies, column_groups_replay_backdated_writes_by_arrival) {
    static const char *const tables[] = {"by_author", "by_shelf", "by_tags", "by_misc"};
    const char *folder = arranged("column-groups", "true");
    /* The roll just before the coprocessor was taken off. */
    const char *since =
        run_shell("ls '%s'/root/*WALs/*/* | grep -v meta | sed 's/.*\\.//' | sort -n | tail -1", folder).out;
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        assert_repairs(folder, text_of("root $(cat args) --method replay --since %lld", strtoll(since, nullptr, 10)),
                       tables[i]);
}

Test(topologies, a_broken_snapshot_stops_only_a_run_that_needs_it) {
    static const char *const harms[] = {"rm .snapshotinfo", "echo x >.snapshotinfo", "rm data.manifest",
                                        "rm .snapshotinfo; echo x >data.manifest"};
    for (size_t i = 0; i < COUNT_OF(harms); i++) {
        const char *folder =
            arranged("inherited", text_of("cd root/.hbase-snapshot/towns; rm -f .*.crc; %s", harms[i]));
        assert_repairs(folder, "root", "INH.TOWNS");
        assert_status(rebuild(folder, "root --snapshot towns"), STATUS_DAMAGED);
        assert_status(run_shell("cd '%s'; rm -r root/data/default/INH.TOWNS", folder), 0);
        assert_repairs(folder, "root --index INH.LETTERS_SENDER --snapshot letters", "INH.LETTERS_SENDER");
        struct run run = rebuild(folder, "root/.hbase-snapshot/towns");
        cr_assert_neq(run.status, 0);
        if (i == COUNT_OF(harms) - 1)
            assert_contains(run.err, "lacks its .snapshotinfo");
        else
            assert_contains(rebuild(folder, "root --index INH.TOWNS_NAME").err, ".hbase-snapshot/towns");
    }
}

Test(topologies, a_restored_table_needs_files_from_after_that_and_has_no_history) {
    const char *folder = arranged("restored", "tar -xf others.tar");
    assert_refuses(folder, "unrestored/data root/WALs root/oldWALs --index RST.QUIET_V", "without its file");
    assert_refuses(folder, "root/WALs root/oldWALs --index RST.QUIET_V", "went back to earlier files");
    assert_refuses(folder, "root $(cat args) --index RST.QUIET_V " REPLAY, "went back to earlier files");
    assert_refuses(folder, "root $(cat args) --index RST.FLUSHED_V " REPLAY, "went back to earlier files");
    assert_repairs(folder, "root $(cat args) --snapshot quiet", "RST.QUIET_V");
}

Test(topologies, a_clone_under_the_tables_own_name_uses_sequence_ids_again) {
    const char *folder = text_of("%s/cloned", arranged("restored", "tar -xf others.tar"));
    assert_repairs(folder, "root $(cat args)", "RST.QUIET_V");
    assert_refuses(folder, "root $(cat args) " REPLAY, "went back to earlier files");
}

Test(topologies, a_split_rules_out_replay_only_for_a_views_local_index) {
    const char *folder = unpack_case("local-splits");
    assert_refuses(folder, "root --index SPL.MIXED_VIEW_W " REPLAY, "a view's local index");
    assert_repairs(folder, "root --index SPL.MIDDLE_V " REPLAY, "SPL.MIDDLE");
    assert_repairs(folder, "root --index SPL.JOINED_V " REPLAY, "SPL.JOINED");
    assert_repairs(folder, "root --index SPL.CLONED_V " REPLAY, "SPL.CLONED");
}
