/* Works out what UPDATE STATISTICS would scan, from Phoenix's release, the catalog and the HBase descriptor. */
#include "rebuild/index/scans.h"
#include "rebuild/stats/count.h"

static int compare_families(const void *a, const void *b) {
    return bytes_compare(((const struct family_rules *)a)->name, ((const struct family_rules *)b)->name);
}

static void add_family(struct count_rules *rules, enum family_choice choice, struct bytes name) {
    if (!(choice & (family_is_local_index(name) ? FAMILIES_LOCAL_INDEX : FAMILIES_DATA)))
        return;
    vector_each (family, &rules->families)
        if (bytes_equal(family->name, name))
            return;
    *vector_add(&rules->families) = (struct family_rules){.name = name};
}

static void add_declared_families(struct count_rules *rules, const struct count_request *request) {
    table_list residents = {};
    catalog_tables_in(request->catalog, request->name, &residents);
    vector_each (resident, &residents) {
        struct scan_traits traits = table_scan_traits(*resident);
        add_family(rules, request->families, (*resident)->empty_family);
        vector_each (family, &traits.families)
            add_family(rules, request->families, *family);
        vector_free(&traits.families);
    }
    vector_free(&residents);
}

/* The time before which a family's cells have expired, or 0 if they never do. */
static int64_t expiry_time(struct settings settings, int64_t horizon) {
    int64_t seconds = settings_number(settings, "TTL", INT32_MAX);
    return seconds >= 0 && seconds < INT32_MAX ? MAX(horizon - seconds * 1000, 0) : 0;
}

static uint32_t version_count(struct settings settings, const char *name, int64_t fallback) {
    return (uint32_t)MIN(MAX(settings_number(settings, name, fallback), fallback), INT32_MAX);
}

/* The scan asks for every version from 4.15 on. From 5.2 on Phoenix takes expiry away from HBase, and 5.2 lifts the
 * family's limit on versions too. */
static void set_retention(struct family_rules *family, struct settings settings, int release, int64_t horizon) {
    family->versions = release < RELEASE_4_15                            ? 1
                       : release >= RELEASE_5_2 && release < RELEASE_5_3 ? UINT32_MAX
                                                                         : version_count(settings, "VERSIONS", 1);
    family->min_versions = version_count(settings, "MIN_VERSIONS", 0);
    int64_t expired_before = release < RELEASE_5_2 ? expiry_time(settings, horizon) : 0;
    family->expired_before = expired_before ? expired_before : INT64_MIN;
}

static void set_projection(struct family_rules *family, const struct scan_traits *traits) {
    family->unscanned = traits->families.count && !family_is_local_index(family->name);
    vector_each (declared, &traits->families)
        family->unscanned = family->unscanned && !bytes_equal(*declared, family->name);
}

static bool is_checked(const struct count_request *request, const struct table_descriptor *descriptor) {
    return descriptor ? descriptor_coprocessor(descriptor, "org.apache.phoenix.index.GlobalIndexChecker") != nullptr
                      : request->presumed_consistent;
}

struct count_rules count_rules_for(const struct count_request *request) {
    const struct table_info *owner = catalog_scanned_as(request->catalog, request->name);
    const struct table_descriptor *descriptor = table_descriptor(request->table);
    int release = catalog_release(request->catalog);
    int64_t width = request->width >= 0 ? request->width : owner->guide_posts_width;
    struct count_rules rules = {
        .width = width >= 0 ? (uint64_t)width : DEFAULT_GUIDE_POST_WIDTH,
        .empty_family = owner->empty_family,
        .empty_qualifier = owner->empty_qualifier,
    };
    for (size_t i = 0; descriptor && i < descriptor->families.count; i++)
        add_family(&rules, request->families, descriptor->families.items[i].name);
    if (!descriptor)
        add_declared_families(&rules, request);
    vector_sort(&rules.families, compare_families);

    struct scan_traits traits = table_scan_traits(owner);
    vector_each (family, &rules.families) {
        struct settings settings =
            descriptor ? descriptor_family(descriptor, family->name)->settings : (struct settings){};
        set_retention(family, settings, release, request->horizon);
        set_projection(family, &traits);
    }
    if (traits.covered_global_index && is_checked(request, descriptor)) {
        rules.checked = true;
        rules.newest_write_only = checker_hides_older_cells(release, traits.immutable);
        rules.hides_empty_cell = release < RELEASE_5_2;
    }
    if (owner->is_index && release >= RELEASE_5_2 && descriptor && descriptor->families.count)
        rules.rows_expired_before = expiry_time(descriptor->families.items[0].settings, request->horizon);
    vector_free(&traits.families);
    return rules;
}
