#include "tests/unit/wal/segments.h"

static const char *root_of(const char *name) {
    return text_of("%s/root", unpack_case(name));
}

static size_t count_in(const char *text, const char *part) {
    size_t count = 0;
    for (const char *end = text + strlen(text); (text = memmem(text, (size_t)(end - text), part, strlen(part))); text++)
        count++;
    return count;
}

/* Parses every line, and returns the first that holds `part`. */
static const json_t *json_line_with(const char *text, const char *part) {
    const json_t *found = nullptr;
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        json_t *line = json_loadb(text, (size_t)(end - text), 0, nullptr);
        if (!line)
            cr_assert_fail("not JSON: %.*s", (int)(end - text), text);
        json_decref(line);
        if (!found && memmem(text, (size_t)(end - text), part, strlen(part)))
            found = parse_json(text_of("%.*s", (int)(end - text), text));
    }
    cr_assert_not_null(found, "no line with %s", part);
    return found;
}

Test(inspect, wal_cells_are_hbases_listing) {
    for (const char *const *listing = matching_paths(text_of("%s/wal/*.cells", unpack_fixture("wal.tar.zst")));
         *listing; listing++) {
        const char *path = text_of("%.*s", (int)strlen(*listing) - 6, *listing);
        struct run run = run_rekindle("wal", "dump", "--format", "cells", path);
        assert_status(run, 0);
        cr_assert(!strcmp(run.out, read_text(*listing)), "%s", path);
        json_line_with(run_rekindle("wal", "dump", "--json", path).out, "\"segment\"");
    }
}

Test(inspect, wal_pieces_come_in_order_and_ignore_entries_inside_values) {
    struct buffer value = {};
    add_run(&value, 9, 1, 20);
    struct buffer segment = begin_segment(true);
    for (uint64_t sequence = 1; sequence <= 1500; sequence++)
        add_entry(&segment, (struct made_entry){0, sequence, .value = buffer_bytes(&value)});
    buffer_free(&value);
    const char *path = save_segment(&segment, true, scratch_path("segment"));
    struct run run = run_shell("\"$REKINDLE\" wal dump --threads 4 %s | grep ^entry | cut -d ' ' -f 4 | "
                               "cmp - <(seq -f sequence=%%g 1500)",
                               path);
    assert_status(run, 0);
}

Test(inspect, wal_filters) {
    struct buffer segment = begin_segment(true);
    add_run(&segment, 0, 1, 30);
    add_entry(&segment, (struct made_entry){1, 40, .table = "NS:U", OPENING});
    add_entry(&segment, (struct made_entry){1, 41, .table = "NS:U", .value = BYTES("\"\\\n\xFF")});
    const char *path = save_segment(&segment, true, scratch_path("segment"));
    const struct {
        const char *option, *value;
        size_t entries;
    } cases[] = {
        {"--table", "NS:U", 2},
        {"--table", "ns.u", 2},
        {"--table", "default:T", 30},
        {"--table", "NS", 0},
        {"--region", made_region(1), 2},
        {"--region", text_of("NS:U,,1.%s.", made_region(1)), 2},
        {"--row", "row0000001\\x32", 1},
        {"--row", "row0000001", 0},
        {"--row-prefix", "row0000001", 10},
        {"--since", "1700000000030", 3},
        {"--until", "1700000000005", 5},
        {"--sequence", "41", 1},
        {"--markers", nullptr, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run run = run_rekindle("wal", "dump", path, cases[i].option, cases[i].value);
        assert_status(run, 0);
        cr_assert_eq(count_in(run.out, "\nentry "), cases[i].entries, "%s %s", cases[i].option, cases[i].value);
    }
    struct run run = run_rekindle("wal", "dump", path, "--sequence", "41", "--format", "json");
    cr_assert_str_eq(json_string_value(json_at(json_line_with(run.out, "\"entry\""), "cells.0.value")),
                     "\"\\x5C\\x0A\\xFF");
}

Test(inspect, a_dump_goes_on_after_damage_and_then_fails) {
    const char *folder = scratch_folder();
    struct buffer segment = begin_segment(true);
    add_run(&segment, 0, 1, 5);
    segment.size--;
    save_segment(&segment, true, text_of("%s/%s.1", folder, SERVER));
    save_run(folder, 6, 8, false);
    struct run run = run_rekindle("wal", "dump", folder);
    assert_status(run, STATUS_DAMAGED);
    cr_assert_eq(count_in(run.out, "\nentry "), 7);
    assert_contains(run.err, SERVER ".1: damaged at offset");

    run = run_rekindle("wal", "check", folder, "--json");
    assert_status(run, 1);
    cr_assert_str_eq(json_string_value(json_at(parse_json(run.out), "findings.0.kind")), "damage");
    cr_assert_eq(json_integer_value(json_at(parse_json(run.out), "entries")), 7);
}

Test(inspect, wal_check_tells_healthy_from_lost_and_encrypted) {
    struct run run = run_rekindle("wal", "check", root_of("topology"));
    assert_status(run, 0);
    assert_contains(run.out, "####");
    run = run_rekindle("wal", "check", root_of("first-gap"));
    assert_status(run, 1);
    assert_contains(run.out, "#?");
    assert_contains(run.out, "gap: entries are missing between");
    run = run_rekindle("wal", "check", text_of("%s/wal/2.6-encrypted", unpack_fixture("wal.tar.zst")));
    assert_status(run, STATUS_REFUSED);
}

/* As in rebuild, any jump counts after a segment that was cut short. */
Test(inspect, wal_check_takes_a_small_jump_for_a_loss_only_after_a_cut) {
    static const struct {
        bool closed;
        uint64_t next;
        const char *finding;
    } cases[] = {{true, 13, "nothing wrong"}, {false, 11, "note: "}, {false, 12, "gap: entries are missing"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *folder = scratch_folder();
        save_run(folder, 1, 10, cases[i].closed);
        save_run(folder, cases[i].next, 20, false);
        struct run run = run_rekindle("wal", "check", folder);
        assert_status(run, !strncmp(cases[i].finding, "gap", 3));
        assert_contains(run.out, cases[i].finding);
    }
}

Test(inspect, nothing_to_look_at_is_not_success) {
    for (int i = 0; i < 4; i++) {
        struct run run = run_rekindle(i % 2 ? "wal" : "hfile", i / 2 ? "dump" : "check", scratch_folder());
        assert_status(run, STATUS_USAGE);
    }
}

/* This table was flushed before the cluster listed it, and never compacted. */
Test(inspect, hfile_cells_are_what_the_cluster_held) {
    struct run run =
        run_shell("cd %s && test -s before/SHOP.BY_CUSTOMER.cells && diff <(sort -u before/SHOP.BY_CUSTOMER.cells) "
                  "<(\"$REKINDLE\" hfile dump root --table shop.by_customer --format cells | sort -u)",
                  unpack_case("first"));
    assert_status(run, 0);
}

Test(inspect, hfile_filters) {
    const char *root = root_of("first");
    struct run all = run_rekindle("hfile", "dump", root, "-t", "SHOP.ORDERS", "--json");
    const json_t *cell = json_line_with(all.out, "\"kind\":\"cell\"");
    const char *row = json_string_value(json_at(cell, "row"));
    const char *row_field = text_of("\"row\":%s", run_shell("printf '\"%%s\"' '%s' | sed 's/\\\\/&&/g'", row).out);
    struct run run = run_rekindle("hfile", "dump", root, "-t", "SHOP.ORDERS", "--json", "--row", row);
    cr_assert_gt(count_in(all.out, row_field), 0);
    cr_assert_eq(count_in(run.out, "\"row\":"), count_in(all.out, row_field));

    const char *time = text_of("%lld", json_integer_value(json_at(cell, "timestamp")));
    run = run_rekindle("hfile", "dump", root, "-t", "SHOP.ORDERS", "--since", time, "--until", time);
    cr_assert_eq(count_in(run.out, "\nrow="), count_in(all.out, text_of("\"timestamp\":%s", time)));

    run = run_rekindle("hfile", "dump", root, "--region", "ae986be65260bfb4fbe0ccd4439155ed", "--metadata");
    cr_assert_eq(count_in(run.out, "# hfile "), count_in(all.out, "\"kind\":\"hfile\""));
    assert_contains(run.out, "#   DATA_BLOCK_ENCODING: FAST_DIFF\n");
    assert_lacks(run.out, "\nrow=");
}

Test(inspect, rows_are_decoded_with_the_catalog) {
    const char *root = root_of("first");
    struct run run = run_rekindle("wal", "dump", root, "-t", "SHOP.ORDERS", "-s", "5");
    assert_contains(run.out, " value=north | ID=-19040488418 | CUSTOMER='north'\n");
    run = run_rekindle("wal", "dump", root, "-t", "SHOP.ORDERS", "-s", "5", "--raw");
    assert_contains(run.out, " value=north\n");
    run = run_rekindle("wal", "dump", root, "--json");
    const json_t *entry = json_line_with(run.out, "\"ID\":\"-19040488418\"");
    cr_assert_str_eq(json_string_value(json_at(entry, "cells.0.columns.CUSTOMER")), "'north'");

    const char *file = *matching_paths(text_of("%s/data/default/SHOP.ORDERS/*/0/*", root));
    const char *loose = write_file(scratch_path("loose"), read_file(file));
    assert_lacks(run_rekindle("hfile", "dump", file).out, " | ID=");
    assert_contains(run_rekindle("hfile", "dump", file, "--catalog", root).out, " | ID=");
    assert_contains(run_rekindle("hfile", "dump", loose, "--catalog", root, "-t", "SHOP.ORDERS").out, " | ID=");
}

Test(inspect, an_unreadable_catalog_does_not_stop_a_dump) {
    struct run run = run_rekindle("wal", "dump", root_of("first-gap"), "-t", "SHOP.ORDERS");
    assert_status(run, 0);
    assert_contains(run.err, "not decoded");
    assert_contains(run.out, "value=north\n");
}

Test(inspect, hfile_check_names_the_damaged_file) {
    struct run run = run_rekindle("hfile", "check", root_of("first"));
    assert_status(run, 0);
    const char *root = root_of("first-damaged");
    run = run_rekindle("hfile", "check", root);
    assert_status(run, 1);
    cr_assert_eq(count_in(run.out, "damage: "), 1);
    assert_contains(run.out, "c814bd53cf584fe0ab698693b35da9bb");
    run = run_rekindle("hfile", "dump", root, "--raw");
    assert_status(run, STATUS_DAMAGED);
}
