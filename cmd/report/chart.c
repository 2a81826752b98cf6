#include "cmd/report/chart.h"

#include "cmd/common/print.h"
#include "cmd/common/values.h"

#include <math.h>

enum { MOST_BARS = 40, BAR_WIDTH = 20, MOST_LABEL_WIDTH = 28, SKEW_FACTOR = 2 };

struct bar {
    size_t region;
    struct row_total total;
};

static int compare_heaviest_first(const void *a, const void *b) {
    const struct bar *first = a;
    const struct bar *second = b;
    int order = COMPARE(second->total.bytes, first->total.bytes);
    return order ? order : COMPARE(first->region, second->region);
}

static int compare_regions(const void *a, const void *b) {
    return COMPARE(((const struct bar *)a)->region, ((const struct bar *)b)->region);
}

static const char *label_of(struct bytes start, struct buffer *label) {
    label->size = 0;
    buffer_add_escaped(label, start.size ? start : BYTES("(first)"));
    if (label->size > MOST_LABEL_WIDTH) {
        label->size = MOST_LABEL_WIDTH - 3;
        buffer_add(label, BYTES("..."));
    }
    return buffer_text(label);
}

static void print_bar(enum style style, uint64_t value, uint64_t largest, int padded_width) {
    static const char full[BAR_WIDTH + 1] = "####################";
    int length = value ? MAX(1, (int)lround((double)value / (double)largest * BAR_WIDTH)) : 0;
    print_part(style, "%s%-*.*s", length || padded_width ? " " : "", padded_width, length, full);
}

void chart_print(const struct region_chart *chart) {
    VECTOR(struct bar) bars = {};
    struct row_total largest = {};
    double mean_bytes = 0;
    for (size_t region = 0; region < chart->count; region++) {
        struct row_total total = chart->totals[region];
        *vector_add(&bars) = (struct bar){region, total};
        largest = (struct row_total){MAX(largest.rows, total.rows), MAX(largest.bytes, total.bytes)};
        mean_bytes += (double)total.bytes / (double)chart->count;
    }
    if (bars.count > MOST_BARS && print_verbosity() != VERBOSITY_VERBOSE) {
        vector_sort(&bars, compare_heaviest_first);
        bars.count = MOST_BARS;
        vector_sort(&bars, compare_regions);
    }

    struct buffer label = {};
    int label_width = (int)strlen("region from");
    vector_each (bar, &bars)
        label_width = MAX(label_width, (int)strlen(label_of(chart->regions[bar->region].from, &label)));
    int rows_width = MAX((int)strlen("rows"), (int)strlen(show_count(largest.rows).text));
    print_line("  %-*s  %*s %*s %10s", label_width, "region from", rows_width, "rows", BAR_WIDTH, "", "bytes");
    vector_each (bar, &bars) {
        enum style style = (double)bar->total.bytes > SKEW_FACTOR * mean_bytes ? STYLE_WARNING : STYLE_GOOD;
        print_part(STYLE_PLAIN, "  %-*s  %*s", label_width, label_of(chart->regions[bar->region].from, &label),
                   rows_width, show_count(bar->total.rows).text);
        print_bar(style, bar->total.rows, largest.rows, BAR_WIDTH);
        print_part(STYLE_PLAIN, " %10s", show_size(bar->total.bytes).text);
        print_bar(style, bar->total.bytes, largest.bytes, 0);
        print_blank_line();
    }
    if (bars.count < chart->count)
        print_line("  These are the heaviest of %s regions; --verbose shows all.", show_count(chart->count).text);
    if ((double)largest.bytes > SKEW_FACTOR * mean_bytes)
        print_part(STYLE_WARNING, "  The heaviest region has %.1f times the mean.\n",
                   (double)largest.bytes / mean_bytes);
    buffer_free(&label);
    vector_free(&bars);
}

json_t *key_json(struct bytes key) {
    struct buffer text = {};
    buffer_add_escaped(&text, key);
    json_t *json = memory_checked(json_string(buffer_text(&text)));
    buffer_free(&text);
    return json;
}

json_t *chart_json(const struct region_chart *chart) {
    json_t *regions = memory_checked(json_array());
    for (size_t i = 0; i < chart->count; i++)
        json_array_append_new(
            regions, memory_checked(json_pack("{so so sI sI}", "start", key_json(chart->regions[i].from), "end",
                                              key_json(chart->regions[i].to), "rows", (json_int_t)chart->totals[i].rows,
                                              "bytes", (json_int_t)chart->totals[i].bytes)));
    return regions;
}
