/* Against root directories that real HBase wrote: the case "topology", and tests/fixtures/layout. */
#include "formats/hbase/layout.h"
#include "formats/hbase/messages.h"
#include "tests/unit/source/trees.h"

#define PARENT "ecbc2e7449a650f72f343e51062ceab2"
#define PARENT_FILE "46be18ba13da4743bf0ba1ac4fc0d83b"
#define MOB_FILE                                                                                                       \
    "d41d8cd98f00b204e9800998ecf8427e2027010220a4d1a76e6546c398988ea9065562ad_7584a888b797bdcadfc99885fd81c4a1"
#define TRACKED "data/default/tracked/163f05a0b24cceae7a5488a44f39fb77"

static struct error error;
static source_list sources;
static struct layout *layout;

static void close_layout(void) {
    layout_close(layout);
    layout = nullptr;
    vector_each (source, &sources)
        source_close(*source);
    vector_free(&sources);
}

TestSuite(layout, .fini = close_layout);

/* Takes what the shell makes of the words, in the folder. */
static bool try_layout(const char *folder, const char *words) {
    close_layout();
    char *paths = (char *)run_shell("cd %s && realpath -s %s", folder, words).out;
    for (const char *path; (path = strsep(&paths, "\n")) && *path;)
        *vector_add(&sources) = open_tree(path);
    return layout_open(&sources, &layout, &error);
}

#define open_layout(folder, words) assert_ok(try_layout(folder, words))

static const char *fixture(void) {
    return text_of("%s/layout", unpack_fixture("layout/layout.tar.zst"));
}

static const struct stored_table *table_named(const char *name) {
    const struct stored_table *table = nullptr;
    assert_ok(layout_table(layout, name, &table, &error));
    cr_assert(table, "no table %s", name);
    return table;
}

static const char *table_names(void) {
    const name_list *names = nullptr;
    assert_ok(layout_table_names(layout, &names, &error));
    const char *text = "";
    vector_each (name, names)
        text = text_of("%s%s ", text, *name);
    return text;
}

/* Such as "[,m) bottom:m 46be; ", for each region: its range, then each file's half and the start of its name. */
static const char *describe(const char *name) {
    const char *text = "";
    vector_each (region, &table_named(name)->regions) {
        struct key_range range = region->info.range;
        text =
            text_of("%s[%.*s,%.*s)", text, (int)range.from.size, range.from.size ? (const char *)range.from.data : "",
                    (int)range.to.size, range.to.size ? (const char *)range.to.data : "");
        vector_each (family, &region->families) {
            vector_each (file, &family->files) {
                if (file->half)
                    text = text_of("%s %s:%.*s", text, file->half == HALF_TOP ? "top" : "bottom",
                                   (int)file->split_row.size, file->split_row.data);
                text = text_of("%s %.4s%s%s", text, file->file_name, file->location.source ? "" : "?",
                               file->recovered ? "!" : "");
                struct bytes content;
                if (file->location.source) {
                    assert_ok(read_source_file(file->location.source, file->location.path, &content, &error));
                    cr_assert(content.size == file->size && source_recognise(content) == CONTENT_HFILE);
                }
            }
        }
        text = text_of("%s; ", text);
    }
    return text;
}

static size_t count_of(bool (*list)(struct layout *, const location_list **, struct error *)) {
    const location_list *files = nullptr;
    assert_ok(list(layout, &files, &error));
    return files->count;
}

static void assert_damaged(const char *name, const char *part) {
    const struct stored_table *table = nullptr;
    cr_assert_not(layout_table(layout, name, &table, &error), "wanted: %s", part);
    assert_contains(error.message, part);
    cr_assert_eq(error.status, STATUS_DAMAGED);
}

static const char split_regions[] = "[,) 46be; [,m) bottom:m 46be; [m,) top:m 46be; ";

Test(layout, references_links_and_references_to_links_lead_to_the_hfile) {
    const char *top = fixture();
    open_layout(top, "root");
    cr_expect_str_eq(table_names(), "clone-of.split hbase:namespace mobs ns:split tracked ");
    cr_expect_str_eq(describe("ns:split"), split_regions);
    cr_expect_str_eq(describe("clone-of.split"), split_regions);
    const struct stored_file *file = table_named("clone-of.split")->regions.items[2].families.items[0].files.items;
    cr_expect_str_eq(file->origin, PARENT);
    cr_expect_str_eq(file->parent, "062d3122f3755df6f2cb8d1216501e97");
    cr_expect_eq(table_named("ns:split")->regions.items[1].recorded_sequence, 9);

    shell_ok("cd %s/root && mv data/ns/split/" PARENT "/f/" PARENT_FILE " archive/data/ns/split/" PARENT "/f", top);
    open_layout(top, "root");
    cr_expect_str_eq(describe("clone-of.split"), split_regions);
    shell_ok("rm -r %s/root/archive/data/ns", top);
    open_layout(top, "root");
    cr_expect_str_eq(describe("ns:split"), "[,); [,m) bottom:m 46be?; [m,) top:m 46be?; ");
}

Test(layout, both_kinds_of_snapshot_hold_the_table) {
    const char *top = fixture();
    static const char *const names[] = {"folders", "manifest"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        open_layout(top, "root");
        assert_ok(layout_prefer_snapshot(layout, names[i], &error));
        cr_expect_str_eq(describe("ns:split"), split_regions);
        cr_expect_str_eq(table_named("ns:split")->snapshot, names[i]);
        cr_expect_eq(table_named("ns:split")->snapshot_flushed, i == 0);
        cr_expect_not(layout_prefer_snapshot(layout, names[1 - i], &error));
    }
    cr_expect_not(layout_prefer_snapshot(layout, "absent", &error));
    shell_ok("cd %s/root && cp -r data/ns archive/data && rm -r data/ns", top);
    open_layout(top, "root");
    cr_expect_str_eq(table_named("ns:split")->snapshot, "manifest", "the newest");
    cr_expect_str_eq(describe("ns:split"), split_regions);
}

Test(layout, mob_files_are_found_in_a_root_and_in_an_export) {
    const char *top = fixture();
    shell_ok("cd %s && cp -r root live && mkdir -p live/mobdir/data/default/mobs && mv "
             "live/archive/data/default/mobs/4ee* live/mobdir/data/default/mobs",
             top);
    static const char *const roots[] = {"root", "live", "export", "export/{archive,.hbase-snapshot/mobs}"};
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        open_layout(top, roots[i]);
        cr_expect_str_eq(describe("mobs"), "[,) 5c68; ");
        struct location location;
        assert_ok(layout_mob_file(layout, "mobs", BYTES("f"), BYTES(MOB_FILE), &location, &error));
        assert_contains(location.path, "4ee284aba2d467a91056173f6cda9979/f/" MOB_FILE);
        cr_expect_not(layout_mob_file(layout, "mobs", BYTES("f"), BYTES("../../../../x"), &location, &error));
        cr_expect_not(layout_mob_file(layout, "../..", BYTES(".."), BYTES(MOB_FILE), &location, &error));
    }
}

Test(layout, hadoops_own_side_files_are_verified) {
    const char *top = fixture();
    shell_ok("cd %s/export/.hbase-snapshot/mobs && sed -i s/VERSIONS/VERSIONZ/ data.manifest", top);
    open_layout(top, "export");
    assert_damaged("mobs", "do not match");
}

Test(layout, a_tracker_overrides_the_folder) {
    const char *top = fixture();
    const char *store = text_of("%s/root/" TRACKED "/f", top);
    shell_ok("cd %s && cp 217b* aaaa && head -c 20 .filelist/f2 >.filelist/f1.99 && mv .filelist/f2 .filelist/f2.7",
             store);
    open_layout(top, "root");
    cr_expect_eq(strlen(describe("tracked")), strlen("[,) 217b 6df1; "));
    assert_lacks(describe("tracked"), "aaaa");

    shell_ok("cd %s && sed -i s/217b/317b/ .filelist/f2.7", store);
    open_layout(top, "root");
    assert_damaged("tracked", "f2.7: the list of store files is damaged");
    shell_ok("rm -r %s/.filelist", store);
    open_layout(top, "root");
    assert_damaged("tracked", "no whole list");
}

Test(layout, a_stale_list_does_not_count_under_the_default_tracker) {
    const char *top = fixture();
    shell_ok("cd %s/root && cp -r " TRACKED "/f/.filelist data/ns/split/" PARENT "/f", top);
    open_layout(top, "root");
    cr_expect_str_eq(describe("ns:split"), split_regions);
}

Test(layout, recovery_leaves_files_under_both_roots) {
    const char *top = fixture();
    shell_ok("cd %s && edits=data/ns/split/" PARENT "/recovered.edits && mkdir -p wal/$edits wal/WALs && "
             "touch wal/$edits/{31.seqid,0000000000000000020,0000000000000000030.temp,0000000000000000010.17} && "
             "touch root/$edits/00000000000000000{20,25} && cd root/data/ns/split/" PARENT "/f && "
             "mkdir recovered.hfiles && cp 46be* recovered.hfiles/bbbb && touch recovered.hfiles/cccc",
             top);
    open_layout(top, "wal root");
    const struct stored_region *region = table_named("ns:split")->regions.items;
    cr_expect_eq(region->recorded_sequence, 31);
    cr_expect_eq(region->recovered_edits.count, 2);
    assert_contains(describe("ns:split"), "[,) 46be bbbb!; ");
    cr_expect_eq(count_of(layout_wal_segments), 0);
    open_layout(top, "wal");
    cr_expect_str_eq(table_names(), "");
}

Test(layout, the_first_copy_of_a_table_is_taken_whole) {
    const char *top = fixture();
    shell_ok("cd %s && cp -r root other && rm -r other/data/ns/split/{2a41*,0afa*}", top);
    open_layout(top, "other root");
    cr_expect_str_eq(describe("ns:split"), "[,) 46be; ");
    open_layout(top, "root other");
    cr_expect_str_eq(describe("ns:split"), split_regions);
}

Test(layout, what_is_missing_from_a_table_is_an_error) {
    static const char *const changes[][2] = {
        {"rm " PARENT "/.regioninfo", "no .regioninfo"},
        {"truncate -s 20 " PARENT "/.regioninfo", ".regioninfo: is not a region's description"},
        {"cp 2a41*/.regioninfo " PARENT, "describes another region"},
        {"rm -r .tabledesc", "descriptor, .tabledesc/.tableinfo.*, is missing"},
        {"rm -r .tabledesc */.regioninfo ../../../hbase.*", "descriptor, .tabledesc/.tableinfo.*, is missing"},
        {"truncate -s 99 .tabledesc/.t*; rm ../../../hbase.*", "unlike what its name says"},
        {"cp ../../default/clone*/.tabledesc/.t* .tabledesc", "is that of clone-of.split"},
        {"truncate -s 0 2a41*/f/*", "is damaged"},
        {"touch " PARENT "/f/notes.txt", "notes.txt is not the name of an HFile"},
        {"touch " PARENT "/f/x=..=aa-bb", "leads outside"},
        {"rm -r " PARENT "/f; ln -s nowhere " PARENT "/f", "should be a column family's folder"},
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        const char *top = fixture();
        shell_ok("cd %s/root/data/ns/split && %s", top, changes[i][0]);
        open_layout(top, "root");
        assert_contains(table_names(), "ns:split");
        cr_expect_str_not_empty(describe("tracked"), "other tables stay readable");
        assert_damaged("ns:split", changes[i][1]);
    }
}

Test(layout, regions_are_those_that_the_cluster_listed) {
    const char *top = unpack_case("topology");
    open_layout(top, ".");
    const char *starts = "";
    struct arena arena = {};
    vector_each (region, &table_named("TOP.USERS")->regions) {
        for (size_t i = 0; i < region->info.range.from.size; i++)
            starts = text_of("%s%02x", starts, region->info.range.from.data[i]);
        starts = text_of("%s\n", starts);
        struct bytes file = read_file(text_of("%s/root/data/default/TOP.USERS/%s/.regioninfo", top, region->info.name));
        struct buffer cell = {};
        buffer_add(&cell, BYTES("PBUF"));
        buffer_add(&cell, bytes_after(file, 5));
        struct region_info info;
        assert_ok(region_info_from_cell(buffer_bytes(&cell), &arena, &info, &error));
        cr_expect_str_eq(info.name, region->info.name);
        buffer_free(&cell);
    }
    arena_free(&arena);
    cr_expect_str_eq(starts, read_text(text_of("%s/before/TOP.USERS.regions", top)));

    const struct table_descriptor *descriptor = nullptr;
    assert_ok(layout_descriptor(layout, "TOP.EVENTS", &descriptor, &error));
    struct settings settings = descriptor_family(descriptor, BYTES("0"))->settings;
    cr_expect_str_eq(settings_find(settings, "DATA_BLOCK_ENCODING"), "FAST_DIFF");
    cr_expect_eq(settings_number(settings, "BLOCKSIZE", 0), 65536);
    cr_expect_eq(settings_number(settings, "DATA_BLOCK_ENCODING", 7), 7);
    cr_expect_not(settings_flag(settings, "IN_MEMORY", true));
    assert_contains(descriptor_coprocessor(descriptor, "org.apache.phoenix.coprocessor.ScanRegionObserver"),
                    "Observer|");
    cr_expect_null(descriptor_coprocessor(descriptor, "org.apache.phoenix.coprocessor.Scan"));
    assert_ok(layout_descriptor(layout, "ABSENT", &descriptor, &error));
    cr_expect_null(descriptor);
}

Test(layout, a_root_may_be_given_in_many_ways) {
    const char *top = unpack_case("topology");
    open_layout(top, "root");
    const char *names = table_names();
    const char *events = describe("TOP.EVENTS");
    shell_ok("cd %s && mkdir -p deep/data/x/y/" PARENT " && cp -r root/. deep/data/x/y/" PARENT
             " && cp -r root bare && rm bare/hbase.*",
             top);
    static const char *const ways[] = {"root", "root root", "root/*", "deep", "bare", "root/{data,WALs,oldWALs}"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        open_layout(top, ways[i]);
        cr_expect_str_eq(table_names(), names, "%s", ways[i]);
        cr_expect_str_eq(describe("TOP.EVENTS"), events, "%s", ways[i]);
        cr_expect_eq(count_of(layout_wal_segments), 9, "%s", ways[i]);
        cr_expect_eq(count_of(layout_hfiles), 19, "%s", ways[i]);
    }
    open_layout(top, "root/data/default/TOP.EVENTS");
    cr_expect_str_eq(describe("TOP.EVENTS"), events);
    shell_ok("cd %s && ln -s . root/oldWALs/again", top);
    cr_expect_not(try_layout(top, "root"));
    assert_contains(error.message, "folders deep");
}

Test(layout, loose_files_are_known_by_content_and_segments_by_name) {
    const char *top = scratch_folder();
    shell_ok(
        "cd %s && printf PWAL >a && printf 'DATABLK*' >b && echo notes >c && : >empty && ln -s nowhere dangling && "
        "echo damaged >'h%%2C1%%2C2.3' && printf PWAL >'h%%2C1%%2C2.4$masterlocalwal$'",
        top);
    open_layout(top, ".");
    cr_expect_eq(count_of(layout_wal_segments), 2);
    cr_expect_eq(count_of(layout_hfiles), 1);
    open_layout(top, "empty b");
    cr_expect_eq(count_of(layout_wal_segments), 1);
    cr_expect_eq(count_of(layout_hfiles), 2);
}

Test(layout, another_clusters_wals_are_read_only_if_asked_for) {
    const char *top = scratch_folder();
    shell_ok("cd %s && mkdir -p WALs/h,1,2 remoteWALs/peer remoteWALs/peer-replay && "
             "touch WALs/h,1,2/h%%2C1%%2C2-3-peer.4.syncrep remoteWALs/peer/far%%2C1%%2C2-3-peer.6.syncrep "
             "remoteWALs/peer-replay/far%%2C1%%2C2-3-peer.5.syncrep",
             top);
    static const char *const ways[] = {".", "WALs remoteWALs", "remoteWALs/peer"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        open_layout(top, ways[i]);
        cr_expect_eq(count_of(layout_wal_segments), 1, "%s", ways[i]);
    }
}

Test(layout, ten_thousand_regions) {
    const char *top = fixture();
    struct arena arena = {};
    Stored__TableName name = {.base = PROTOBUF_C_MESSAGE_INIT(&stored__table_name__descriptor),
                              {7, (uint8_t *)"default"},
                              {7, (uint8_t *)"tracked"}};
    for (int i = 10000; i > 0; i--) {
        Stored__Region region = STORED__REGION__INIT;
        region.table = &name;
        region.has_start = true;
        region.start = (ProtobufCBinaryData){5, (uint8_t *)text_of("%05d", i)};
        uint8_t file[100] = "PBUF";
        file[4] = (uint8_t)stored__region__pack(&region, file + 5);
        struct region_info info;
        assert_ok(region_info_from_message(&region, &arena, &info, &error));
        write_file(text_of("%s/root/data/default/tracked/%s/.regioninfo", top, info.name),
                   (struct bytes){file, 5U + file[4]});
    }
    arena_free(&arena);
    open_layout(top, "root");
    const struct stored_table *table = table_named("tracked");
    cr_assert_eq(table->regions.count, 10001);
    for (int i = 1; i <= 10000; i += 99)
        cr_assert(bytes_equal(table->regions.items[i].info.range.from, bytes_of(text_of("%05d", i))));
}

static bool read_every_table(void) {
    const name_list *names = nullptr;
    const struct stored_table *table = nullptr;
    if (!layout_table_names(layout, &names, &error))
        return false;
    vector_each (name, names) {
        if (!layout_table(layout, *name, &table, &error))
            return false;
    }
    return true;
}

Test(layout, damaged_metadata_is_reported_or_survived) {
    static const char *const patterns[] = {
        "data/ns/split/.tabledesc/.t*", "data/ns/split/2a41*/.regioninfo",    "data/ns/split/2a41*/f/*",
        (TRACKED "/f/.filelist/f2"),    ".hbase-snapshot/mobs/.snapshotinfo", ".hbase-snapshot/mobs/data.manifest"};
    const char *root = text_of("%s/root", fixture());
    struct random random = {1};
    *vector_add(&sources) = open_tree(root);
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        const char *path = matching_paths(text_of("%s/%s", root, patterns[i]))[0];
        struct bytes whole = read_file(path);
        int reported = 0;
        for (int round = 0; round < 100; round++) {
            uint8_t copy[2000];
            cr_assert_leq(whole.size, sizeof copy);
            bytes_copy(copy, whole);
            size_t at = random_below(&random, whole.size);
            copy[at] = (uint8_t)random_next(&random);
            write_file(path, (struct bytes){copy, round % 4 ? whole.size : at});
            layout_close(layout);
            assert_ok(layout_open(&sources, &layout, &error));
            if (read_every_table())
                continue;
            cr_assert(error.status == STATUS_DAMAGED || error.status == STATUS_REFUSED, "%s", error.message);
            assert_contains(error.message, root);
            reported++;
        }
        cr_expect_gt(reported, 20, "%s", path);
        write_file(path, whole);
    }
}
